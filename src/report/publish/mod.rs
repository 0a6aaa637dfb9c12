//! Delivers a run's record: to the file that `--report` names, and to the CI system.

mod ci;
mod engine_files;
mod file;

use std::env;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::sanitise::printable;
use super::summary::ended_well;
use super::{Outcome, Record, json};
use crate::engine::TerragruntUnit;
use crate::settings::{Ci, Settings};
pub use engine_files::{has_json_key, is_file_of_run};

/// Writes the redacted record wherever the settings and the CI system ask, and returns warnings.
pub fn publish(record: &Record, settings: &Settings) -> Vec<String> {
    let host = ci::CiSystem::detect().filter(|_| is_news(record) && settings.ci == Ci::Auto);
    let mut warnings = Vec::new();
    if let Some(path) = &settings.report
        && let Err(error) = file::replace(path, json(record).as_bytes())
    {
        let path = path.display();
        warnings.push(format!("could not write the run record to {path}: {error}"));
    }
    let log: &mut dyn Write = match !ended_well(record) && settings.annotates_failure_on_stdout {
        true => &mut io::stdout(),
        false => &mut io::stderr(),
    };
    warnings.extend(host.and_then(|host| host.tell(record, log).err()));
    warnings
}

/// Whether the run was more than a plain success.
pub fn is_news(record: &Record) -> bool {
    record.outcome != Some(Outcome::Succeeded) || !record.findings.is_empty()
}

/// The record's `directory`, for the configuration that the engine ran in.
pub fn directory_in_repository(directory: &Path) -> Option<String> {
    let unit = TerragruntUnit::of(directory);
    within_repository(unit.as_ref().map_or(directory, |unit| &unit.folder))
}

/// The directory's path from the root of its checkout, or else from the working directory.
fn within_repository(directory: &Path) -> Option<String> {
    let directory = Path::new(".").join(directory).canonicalize().ok()?;
    let workspaces: Vec<PathBuf> = (ci::WORKSPACES.iter())
        .filter_map(|name| Path::new(&env::var_os(name)?).canonicalize().ok())
        .collect();
    let is_root = |path: &&Path| workspaces.iter().any(|w| w == path) || path.join(".git").is_dir();
    // In a submodule or a linked work tree, `.git` is a file.
    let has_git_file = |path: &&Path| path.join(".git").exists();
    let current = Path::new(".").canonicalize().ok();
    let root = (directory.ancestors().find(is_root))
        .or_else(|| directory.ancestors().find(has_git_file))
        .or(current.as_deref())?;
    Some(match directory.strip_prefix(root).ok()?.to_str()? {
        "" => ".".to_owned(),
        path => printable(path),
    })
}
