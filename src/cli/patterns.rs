//! `tfw patterns`: list, show and check what tfw knows.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::{Subcommand, ValueHint};

use super::print;
use crate::catalog::{Catalog, check_folder, manual};
use crate::settings::Settings;

const HOW_TO: &str = r#"A pattern is one file, such as .tfw/patterns/vault-sealed.toml:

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
pub enum Command {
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
    #[command(after_long_help = HOW_TO)]
    Check {
        /// The folder to check [default: that of --patterns]
        #[arg(value_hint = ValueHint::DirPath)]
        dir: Option<PathBuf>,
    },
}

pub fn run(command: Command, settings: &Settings) -> Result<u8> {
    let text = match command {
        Command::Check { dir } => return check(dir.as_deref(), settings),
        Command::List { markdown: true } => manual::index(&Catalog::load(settings)?),
        Command::List { markdown: false } => manual::list(&Catalog::load(settings)?),
        Command::Show { id, toml } => {
            let catalog = Catalog::load(settings)?;
            let entry = catalog.entry(&id)?;
            if toml {
                entry.text.to_string()
            } else {
                manual::page(&catalog, entry)
            }
        }
    };
    print(&text)?;
    Ok(0)
}

fn check(folder: Option<&Path>, settings: &Settings) -> Result<u8> {
    let folder = folder.or(settings.patterns.as_deref()).context(
        "there is no .tfw/patterns folder here or above\n\
         Name the folder to check, or see `tfw patterns check --help` for how to write a pattern.",
    )?;
    let checked = check_folder(folder)?;
    ensure!(
        checked.patterns + checked.types + checked.mistakes.len() > 0,
        "there is no *.toml file in {}\nSee `tfw patterns check --help` for how to write a pattern.",
        folder.display()
    );
    let mut text = String::new();
    for mistake in &checked.mistakes {
        writeln!(text, "{mistake}")?;
    }
    let (patterns, examples) = (checked.patterns, checked.examples);
    let mistakes = checked.mistakes.len();
    writeln!(
        text,
        "patterns: {patterns}, examples: {examples}, mistakes: {mistakes}"
    )?;
    print(&text)?;
    if mistakes > 0 {
        return Ok(1);
    }
    // A run would refuse an `[actions]` line whose pattern is gone, so say it now.
    if settings.patterns.as_deref() == Some(folder) {
        Catalog::load(settings)?;
    }
    Ok(0)
}
