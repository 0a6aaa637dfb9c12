//! The command line, from which the help, the man page and the completions are made.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::builder::PossibleValue;
use clap::{ArgGroup, Args, Parser, Subcommand, ValueEnum, ValueHint};

use crate::report::{FORMATS, Format};
use crate::settings::Layer;

const AFTER_HELP: &str = "\
Any other command is the engine's, and takes the engine's flags:
  tfw plan -out=tfplan
  tfw --max-attempts 3 apply tfplan
  tfw -help                  the engine's own help

Options come before the command. Each is also a variable (TFW_MAX_ATTEMPTS) and
a key of .tfw.toml (max-attempts).";

/// Runs Terraform or OpenTofu, retries what a new plan cures, and explains the rest
#[derive(Debug, Parser)]
#[command(
    name = "tfw",
    bin_name = "tfw",
    version,
    override_usage = "tfw [OPTIONS] <ENGINE ARGUMENTS>...\n       tfw [OPTIONS] <COMMAND>",
    after_help = AFTER_HELP,
    disable_help_subcommand = true,
    args_override_self = true,
    max_term_width = 100
)]
pub struct Cli {
    #[command(flatten)]
    pub options: Layer,
    #[command(subcommand)]
    pub command: Option<OwnCommand>,
}

#[derive(Debug, Subcommand)]
pub enum OwnCommand {
    /// Explain the errors in a log, the perpetual diffs in a plan, or the last run
    Explain(ExplainArgs),
    /// List this configuration's recent runs, and the findings that recur
    History {
        /// What to print
        #[arg(long, value_enum, default_value = "text")]
        format: HistoryFormat,
        #[command(flatten)]
        choice: StateChoice,
    },
    /// Show or write imports, moved blocks and edits that end perpetual diffs; never applies
    Fix(FixArgs),
    /// List, show and check the errors that tfw knows
    #[command(subcommand)]
    Patterns(PatternsCommand),
    /// Turn a run record into Markdown, JUnit, SARIF or CI annotations
    Report {
        /// A run record, or what `tfw explain --format json` printed; `-` is stdin
        file: PathBuf,
        /// What to print
        #[arg(long, value_enum, default_value = "markdown")]
        format: Format,
    },
    /// Print the completion script for bash, zsh or fish
    #[command(after_help = COMPLETIONS_HELP)]
    Completions {
        /// The shell to print a script for
        shell: Shell,
        /// Print what could end this command line, in the form that the shell's script reads
        #[arg(long, hide = true)]
        line: Option<String>,
    },
}

#[derive(Debug, Args)]
#[command(group = ArgGroup::new("past").conflicts_with("file"))]
#[command(mut_arg("state", |state| state.requires("past")))]
pub struct ExplainArgs {
    /// A log, a printed plan or plan JSON; - or nothing reads stdin
    pub file: Option<PathBuf>,
    /// Explain the last run of this configuration and workspace
    #[arg(long, group = "past")]
    pub last: bool,
    /// Explain the last of its runs that did not end well
    #[arg(long, group = "past")]
    pub last_failure: bool,
    /// What to print
    #[arg(long, value_enum, default_value = "text")]
    pub format: ExplainFormat,
    #[command(flatten)]
    pub choice: StateChoice,
}

#[derive(Debug, Args)]
pub struct StateChoice {
    /// Look among the runs that were given this -state
    #[arg(long, value_name = "FILE")]
    pub state: Option<PathBuf>,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum HistoryFormat {
    Text,
    Json,
}

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum ExplainFormat {
    Text,
    Json,
    Markdown,
}

#[derive(Debug, Args)]
pub struct FixArgs {
    /// The run record to work from; - is stdin [default: the recent runs of this configuration]
    #[arg(long, value_name = "RECORD")]
    pub from: Option<PathBuf>,
    /// Plan with the edits, and make those that work
    #[arg(long)]
    pub write: bool,
    /// Also edits that could undo what you meant, such as letter case, and to values that something else reads
    #[arg(long = "unsafe")]
    pub allow_unsafe: bool,
    /// Exit 1 if there is something to fix
    #[arg(long)]
    pub check: bool,
    /// Arguments for the plan, such as -var-file=prod.tfvars
    #[arg(last = true, value_name = "PLAN ARGUMENTS")]
    pub plan_arguments: Vec<OsString>,
}

const PATTERN_HELP: &str = r#"A pattern is one file, such as .tfw/patterns/vault-sealed.toml:

  id = "vault-sealed"
  title = "Vault is sealed"
  action = "retry"
  explanation = "Vault seals itself on a restart, and unseals within a minute."
  next_steps = ["If it lasts, run `vault status`."]

  [match]
  any = ['Vault is sealed']

  [examples]
  match = ['Error: reading secret: Code: 503. Errors: * Vault is sealed']

`tfw patterns show ID --toml` prints a built-in one to start from."#;

#[derive(Debug, Clone, Subcommand)]
pub enum PatternsCommand {
    /// List every pattern, with its action
    List {
        /// Print the list as a Markdown page
        #[arg(long)]
        markdown: bool,
    },
    /// Show one pattern's cause and remedy
    Show {
        /// The id, which a finding gives in brackets
        id: String,
        /// Print the pattern's file, as a start for one of your own
        #[arg(long)]
        toml: bool,
    },
    /// Run the examples of your team's patterns, and point at any mistake
    #[command(after_long_help = PATTERN_HELP)]
    Check {
        /// The folder to check [default: that of --patterns]
        #[arg(value_hint = ValueHint::DirPath)]
        dir: Option<PathBuf>,
    },
}

impl ValueEnum for Format {
    fn value_variants<'a>() -> &'a [Self] {
        FORMATS
    }

    fn to_possible_value(&self) -> Option<PossibleValue> {
        Some(PossibleValue::new(self.name).help(self.about))
    }
}

const COMPLETIONS_HELP: &str = "\
To load it in every new shell:
  bash   echo 'eval \"$(tfw completions bash)\"' >> ~/.bashrc
  zsh    echo 'eval \"$(tfw completions zsh)\"' >> ~/.zshrc    (after compinit)
  fish   tfw completions fish > ~/.config/fish/completions/tfw.fish";

#[derive(Debug, Clone, Copy, ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
    // The man page is printed here, since a subcommand of its own could shadow one of the engine's.
    #[value(hide = true)]
    Man,
}
