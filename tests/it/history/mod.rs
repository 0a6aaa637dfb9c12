//! The history: what is kept of a run, where, and what is made of it.

mod belonging;
mod damage;
mod reading;
mod secrets;

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use walkdir::WalkDir;

use crate::support::*;

impl Project {
    /// An engine that fails with `$FAIL` if that is set, for tests that are not about the engine.
    fn scripted() -> Self {
        let mut project = Self::empty(&Engine::any());
        project.script_engine(r#"[ -z "$FAIL" ] || { echo "Error: $FAIL" >&2; exit 1; }"#);
        // A record that is asked for takes a success off its short path.
        project.set_env("TFW_REPORT", "");
        project
    }

    pub fn history_folder(&self) -> PathBuf {
        self.beside("home/.local/state/tfw")
    }

    /// The files of the runs, oldest first.
    fn kept_runs(&self) -> Vec<PathBuf> {
        let mut files = everything_in(&self.history_folder());
        files.retain(|path| {
            path.file_name()
                .unwrap()
                .to_string_lossy()
                .ends_with("ed.json")
        });
        files
    }

    /// Checks that no name and no byte in the history holds any of these.
    #[track_caller]
    pub fn keeps_none_of(&self, values: &[&str]) {
        assert!(!self.kept_runs().is_empty());
        for path in everything_in(&self.history_folder()) {
            let bytes = fs::read(&path).unwrap_or_default();
            let text = format!("{}\n{}", path.display(), String::from_utf8_lossy(&bytes));
            for value in values {
                assert!(!text.contains(value), "{value} is in {text}");
            }
        }
    }

    /// Makes the history hold the stored runs of format version 1, and nothing else.
    pub fn with_stored_history(engine: &Engine) -> Self {
        let project = Self::empty(engine);
        project.tfw("validate").run().exited(0);
        let own = &project.kept_runs()[0];
        fs::remove_file(own).unwrap();
        let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/history-v1");
        for file in fs::read_dir(fixture).unwrap().flatten() {
            fs::copy(file.path(), own.with_file_name(file.file_name())).unwrap();
        }
        project
    }
}

fn everything_in(folder: &Path) -> Vec<PathBuf> {
    let entries = WalkDir::new(folder).sort_by_file_name().into_iter();
    entries.flatten().map(|entry| entry.into_path()).collect()
}

#[track_caller]
pub fn answer(command: Cmd) -> Value {
    let run = command.arg("--format=json").run();
    run.exited(0).stdout.parse().unwrap()
}

/// The errors that `tfw history` lists, newest first.
#[track_caller]
fn errors_in(history: Cmd) -> Vec<String> {
    let runs = answer(history)["runs"].as_array().cloned().unwrap();
    let titles = runs
        .iter()
        .filter_map(|run| run["findings"][0]["title"].as_str());
    titles.map(str::to_owned).collect()
}

#[track_caller]
fn fail(command: Cmd, error: &str) {
    command.env("FAIL", error).run().exited(1);
}
