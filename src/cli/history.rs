//! `tfw history` and `tfw explain --last`: the runs that are kept of this configuration.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use anyhow::{Context, Result, bail};

use super::definition::{ExplainFormat, HistoryFormat, StateChoice};
use super::output::warn;
use crate::engine::{Flag, Invocation, Workdir};
use crate::model::TERRAGRUNT_CACHE;
use crate::process::terminal_width;
use crate::report::history::{History, PastRun, PastRuns, Tally};
use crate::report::text::{self, past};
use crate::report::{Outcome, json, markdown, markup};
use crate::settings::Settings;

const MOST_WARNINGS: usize = 3;

/// The runs of one configuration and workspace.
pub struct Kept {
    past: PastRuns,
    workspace: String,
    /// Why there is no run, if there is none.
    absence: Option<String>,
}

pub fn list(kept: Kept, format: HistoryFormat) -> String {
    let mut tally = Tally::of(&kept.past.runs, kept.past.skipped.len());
    if kept.absence.is_some() {
        tally.workspace = kept.workspace;
    }
    let width = terminal_width(io::stdout());
    match format {
        HistoryFormat::Text => match kept.absence {
            Some(why) => text::message(&why, width),
            None => past::tally(&tally, width),
        },
        HistoryFormat::Json => json(&tally),
    }
}

/// The last run, or with `only_failed` the last that did not end well.
pub fn last(kept: Kept, only_failed: bool, format: ExplainFormat) -> Result<String> {
    let Kept { past, absence, .. } = kept;
    if let Some(why) = absence {
        bail!(why);
    }
    let has_failed = |run: &&PastRun| {
        !matches!(
            run.record.outcome,
            Some(Outcome::Succeeded | Outcome::Recovered)
        )
    };
    let failure = past.runs.iter().find(has_failed);
    let run = if only_failed {
        failure
    } else {
        past.runs.first()
    };
    let run = run.context("none of the runs that are kept failed\n`tfw history` lists them.")?;
    let label = match (only_failed, past.skipped.first()) {
        (true, _) => "the last failure",
        (_, Some(skipped)) if skipped.newer_runs == 0 => "the last run that can be read",
        _ => "the last run",
    };
    let pointer = failure.filter(|_| !has_failed(&run)).map(|failure| {
        let account = past::account(failure);
        format!("last failure was {account} `--last-failure` explains it.")
    });
    let width = terminal_width(io::stdout());
    Ok(match format {
        ExplainFormat::Json => json(&run.record),
        ExplainFormat::Text => {
            let pointer =
                pointer.map(|p| format!("\n{}", text::message(&format!("the {p}"), width)));
            past::run(run, label, width) + &pointer.unwrap_or_default()
        }
        ExplainFormat::Markdown => {
            let mut note = format!("T{} was {}", &label[1..], past::account(run));
            note.extend(pointer.map(|pointer| format!(" The {pointer}")));
            format!(
                "{}\n{}\n",
                markdown::render(&run.record),
                markup::line(&note)
            )
        }
    })
}

/// The runs of the configuration in `directory`.
pub fn read(settings: &Settings, directory: &Path, choice: StateChoice) -> Result<Kept> {
    let Some(root) = &settings.history else {
        bail!(
            "the history is off, so no run is kept\n\
             Either `history` is set to `off`, or neither XDG_STATE_HOME nor HOME is set. Name a \
             folder with --history or TFW_HISTORY."
        );
    };
    let invocation = apply_in(directory, choice);
    let workdir = Workdir::of(&invocation);
    let history = History::open(settings, &invocation, &workdir);
    let history = history.with_context(|| format!("there is no folder {}", directory.display()))?;
    let all = history.on_all_states();
    let is_unit = directory.join(TERRAGRUNT_CACHE).is_dir();
    let past = is_unit.then(|| of_unit(&all)).flatten();
    let (past, root) = (past.map_or_else(|| history.read(), Ok), root.display());
    let past = past.with_context(|| format!("cannot read the history in {root}"))?;
    warn_of_skipped(&past);
    let remedy = match (past.skipped.is_empty(), all.is_empty()) {
        (false, _) => "Only what was skipped is there. The next run starts it afresh.",
        (_, true) => {
            "A run is kept when tfw runs a command such as `plan` or `apply` here, and can write \
             to that folder."
        }
        (_, false) => {
            "It has runs of this configuration on another state. Choose their workspace, run \
             `init` for their backend, or name their state's file with --state."
        }
    };
    let workspace = workdir.workspace();
    let absence = past.runs.is_empty().then(|| {
        format!("{root} holds no run of this configuration in the workspace {workspace}\n{remedy}")
    });
    Ok(Kept {
        past,
        workspace: workspace.to_string(),
        absence,
    })
}

/// The runs on the state that a Terragrunt unit used last. Only its copy knows the backend.
fn of_unit(all: &[History]) -> Option<PastRuns> {
    let wanted = std::env::var("TF_WORKSPACE").unwrap_or_default();
    let is_wanted = |run: &PastRun| wanted.is_empty() || run.workspace == wanted;
    let mut readable = all.iter().filter_map(|history| history.read().ok());
    readable.find(|past| past.runs.first().is_some_and(is_wanted))
}

/// The command whose state is meant, `TF_CLI_ARGS` included.
fn apply_in(directory: &Path, choice: StateChoice) -> Invocation {
    let mut words = vec![
        Flag::new("chdir", directory).to_argument(),
        OsString::from("apply"),
    ];
    words.extend(
        choice
            .state
            .map(|file| Flag::new("state", file).to_argument()),
    );
    Invocation::parse(words, |name| std::env::var_os(name))
}

fn warn_of_skipped(past: &PastRuns) {
    let named = past.skipped.iter().take(MOST_WARNINGS);
    let mut warnings =
        Vec::from_iter(named.map(|s| format!("skipped {}: {}", s.path.display(), s.cause)));
    let rest = past.skipped.len() - warnings.len();
    warnings.extend((rest > 0).then(|| format!("skipped {rest} more that cannot be read.")));
    warn(&warnings);
}
