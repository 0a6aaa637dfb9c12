//! `tfw <engine arguments>`: runs the engine, under watch or in tfw's place.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use super::arguments::find_option;
use super::output::warn;
use crate::engine::{Engine, Invocation, NotFound, Workdir, is_under_terragrunt};
use crate::policy::approach::is_watched;
use crate::policy::stop::StopReason;
use crate::report::history::{History, PastRun, RunStart};
use crate::report::{Console, Outcome, Record, Redactor};
use crate::report::{directory_in_repository, is_file_of_run, publish};
use crate::settings::{Layer, Settings};

/// Runs the command. `linked_as` is the engine's name, if tfw was called through a link of that
/// name.
pub fn run(options: Layer, linked_as: Option<&str>, arguments: Vec<OsString>) -> Result<u8> {
    let invocation = Invocation::parse(arguments, |name| std::env::var_os(name));
    let is_watched = is_watched(&invocation);
    let mut settings = match is_watched {
        true => Settings::load(options, invocation.directory())?,
        false => Settings::load_engine(options, invocation.directory()),
    };
    if let Some(path) = (settings.report).take_if(|path| is_file_of_run(path, &invocation)) {
        let refusal = format!("the run record is not written to {}", path.display());
        (settings.warnings).push(format!("{refusal}: the engine uses that file."));
    }
    warn(&settings.warnings);
    settings.annotates_failure_on_stdout =
        is_under_terragrunt(invocation.directory()) && !invocation.is_on("json");
    settings.engine = (settings.engine).or(linked_as.map(|name| Path::new(name).into()));
    let engine = Engine::find(settings.engine.as_deref(), &invocation).inspect_err(|error| {
        if is_watched {
            record_missing_engine(error, &settings, &invocation);
        }
    })?;
    if engine.is_behind_tfw() || !is_watched {
        return Err(engine.exec(invocation.arguments()).into());
    }
    let misplaced = (invocation.unmodelled_flag().map(str::to_owned))
        .filter(|name| linked_as.is_none() && find_option(name).is_some());
    let exit_code = crate::run::run(engine, invocation, &settings)?;
    if let Some(name) = misplaced.filter(|_| exit_code != 0) {
        let hint = format!("--{name} is an option of tfw's own, so it goes before the command.");
        Console::default().tell(&hint);
    }
    Ok(exit_code)
}

fn record_missing_engine(error: &NotFound, settings: &Settings, invocation: &Invocation) {
    let record = Record {
        outcome: Some(Outcome::Failed),
        exit_code: Some(NotFound::EXIT_CODE),
        attempts: Some(Vec::new()),
        stop_reason: Some(StopReason::EngineMissing),
        stop_detail: Some(error.to_string()),
        directory: directory_in_repository(invocation.directory()),
        ..Record::default()
    };
    warn(&publish(&record, settings));
    let workdir = Workdir::of(invocation);
    if let Some(history) = History::open(settings, invocation, &workdir) {
        let start = RunStart::now(invocation, &workdir);
        let _ = history.add(PastRun::new(start, record, &Redactor::default(), None));
    }
}
