//! The state lock: the calls that failed on it, and those that look at it and release it.

use std::ops::Range;
use std::time::SystemTime;

use serde_json::Value;

use super::workdir::backend_in;
use super::{Client, Flag, Selection};
use crate::model::Diagnostic;
use crate::process::{Finished, Neighbour, OutputMode, neighbours};

/// An engine's failure to take or to release the lock.
#[derive(Debug, Clone)]
pub struct LockFailure {
    pub error: Diagnostic,
    /// When that engine dated its lock: after its start, and before it began to plan or apply.
    pub dated: Range<SystemTime>,
}

impl LockFailure {
    /// That of a call which has just ended. An engine that was killed or told twice to stop has
    /// none: its providers may still be at work, and its lock is the warning of that.
    pub(super) fn of(finished: &Finished, start: SystemTime) -> Option<Self> {
        let reading = &finished.reading;
        let mut errors = reading.diagnostics.iter().chain(&reading.unlock_notice);
        let is_aborted = (errors.clone()).any(|error| error.summary == "operation canceled");
        let error = errors.find(|error| error.is_lock_failure() || error.is_unlock_failure())?;
        (!is_aborted && !finished.exit.was_killed()).then(|| Self {
            error: error.clone(),
            dated: start..reading.work_began.unwrap_or_else(SystemTime::now),
        })
    }
}

impl Client {
    /// Takes the lock and releases it, and changes nothing. An engine names a lock's holder only
    /// when it is refused the lock. False if the call failed.
    pub async fn try_lock(&mut self, selection: &Selection) -> bool {
        let switch = "allow-missing";
        (self.succeeds("untaint", switch, "tfw_lock_check.none", selection)).await
    }

    pub async fn force_unlock(&mut self, selection: &Selection, id: &str) -> bool {
        self.succeeds("force-unlock", "force", id, selection).await
    }

    async fn succeeds(
        &mut self,
        command: &str,
        switch: &str,
        operand: &str,
        selection: &Selection,
    ) -> bool {
        let mut flags = vec![Flag::switch("no-color"), Flag::switch(switch)];
        flags.extend(self.opentofus_variable_flags(selection).await);
        let call = (self.invocation).call(command, &flags, &[operand.into()], OutputMode::Silent);
        (self.run(&call).await).is_ok_and(|finished| finished.exit.code() == 0)
    }

    /// When each other engine on this machine started that may be using this state. None if tfw
    /// cannot see the machine's processes.
    pub fn rival_starts(&self) -> Option<Vec<SystemTime>> {
        let own_name = self.engine.path.file_name()?.to_string_lossy();
        let backend = self.workdir.backend();
        let is_rival = |process: &Neighbour| {
            may_be_engine(&process.name, &own_name)
                && (process.path_in("TF_DATA_DIR", ".terraform"))
                    .is_none_or(|data| may_share_state(&backend, &backend_in(&data)))
                && !process.has_ended()
        };
        let rivals = neighbours()?.into_iter().filter(is_rival);
        Some(rivals.map(|process| process.started).collect())
    }
}

fn may_be_engine(name: &str, own_name: &str) -> bool {
    let is_helper = name.starts_with("terraform-provi") || name.ends_with("-ls");
    let is_named_so = name.contains("terraform") || name.contains("tofu");
    (is_named_so && !is_helper) || own_name.bytes().take(15).eq(name.bytes())
}

/// Two backends are apart only if both give a part of the state's place, and differ in it.
fn may_share_state(one: &Value, other: &Value) -> bool {
    const PLACE: [&str; 5] = ["address", "bucket", "key", "prefix", "secret_suffix"];
    let differs = |key: &&str| match (one["config"][key].as_str(), other["config"][key].as_str()) {
        (Some(one), Some(other)) => one.trim_matches('/') != other.trim_matches('/'),
        _ => false,
    };
    one["type"] == other["type"] && !PLACE.iter().any(differs)
}
