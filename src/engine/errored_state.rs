//! `errored.tfstate`, where the engine leaves a state that it could not store.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use serde_json::value::{RawValue, to_raw_value};

use super::side_files::stamp;
use super::{Client, Flag, Invocation, Selection};
use crate::parse::Reading;
use crate::plan::{State, StateMark};
use crate::process::OutputMode;

pub const ERRORED_STATE: &str = "errored.tfstate";

/// The file, as it was when it was found. Two are equal if nothing wrote it in between.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ErroredFile {
    path: PathBuf,
    stamp: (SystemTime, u64),
}

/// The members of a state file, each as it is written.
type StateMembers<'a> = BTreeMap<&'a str, &'a RawValue>;

impl ErroredFile {
    pub fn find(invocation: &Invocation) -> Option<Self> {
        let path = invocation.directory().join(ERRORED_STATE);
        let stamp = stamp(&path).filter(|_| path.is_file())?;
        Some(Self { path, stamp })
    }

    pub fn read(&self) -> Result<State> {
        let text = self.text()?;
        ensure!(!text.trim().is_empty(), "it is empty");
        // The parser's own words may quote a value.
        (State::read(text.as_bytes()).ok()).context("it is not a whole state")
    }

    /// Its lineage and serial if it is encrypted, which leaves only those readable.
    pub fn encrypted_mark(&self) -> Option<StateMark> {
        let text = self.text().ok()?;
        let members: StateMembers = serde_json::from_str(&text).ok()?;
        members.get("encrypted_data")?;
        Some(StateMark {
            lineage: serde_json::from_str(members.get("lineage")?.get()).ok()?,
            serial: members.get("serial")?.get().parse().ok()?,
        })
    }

    pub fn remove(&self) -> Result<()> {
        self.require_unchanged()?;
        Ok(std::fs::remove_file(&self.path)?)
    }

    /// The same state under another lineage and serial.
    fn marked(&self, mark: &StateMark) -> Result<Vec<u8>> {
        let text = self.text()?;
        let (lineage, serial) = (to_raw_value(&mark.lineage)?, to_raw_value(&mark.serial)?);
        let mut members: StateMembers = serde_json::from_str(&text)?;
        members.extend([("lineage", &*lineage), ("serial", &*serial)]);
        Ok(serde_json::to_vec(&members)?)
    }

    fn text(&self) -> Result<String> {
        let mut text = std::fs::read_to_string(&self.path)?;
        self.require_unchanged()?;
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(text)
    }

    fn require_unchanged(&self) -> Result<()> {
        let is_unchanged = stamp(&self.path) == Some(self.stamp);
        ensure!(is_unchanged, "{ERRORED_STATE} changed while tfw used it");
        Ok(())
    }
}

impl Client {
    /// Pushes a copy of the file that bears `mark`, silently. The push takes the lock even under
    /// `-lock=false`, and does not wait for it: whoever holds it is about to write.
    pub async fn push_state(
        &mut self,
        selection: &Selection,
        file: &ErroredFile,
        mark: &StateMark,
    ) -> Result<Reading> {
        let copy = self.store_privately(ERRORED_STATE, &file.marked(mark)?)?;
        let mut flags = vec![Flag::new("lock", "true")];
        flags.extend(self.opentofus_variable_flags(selection).await);
        let operands = [copy.as_os_str().to_owned()];
        let call = (self.invocation).call("state push", &flags, &operands, OutputMode::Silent);
        // A silent call is repeated if another workspace is selected meanwhile, too late for a write.
        let call = match self.workdir.has_workspaces() {
            true => call.with_variable("TF_WORKSPACE", self.workdir.workspace()),
            false => call,
        };
        let finished = self.run(&call).await;
        // The private folder goes at the end of the run in any case.
        let _ = std::fs::remove_file(copy);
        Ok(finished?.reading)
    }
}
