//! What a call shows of its trouble with the state lock.

use std::ops::Range;
use std::time::SystemTime;

use super::Call;
use crate::model::Diagnostic;
use crate::parse::loses_state;
use crate::process::Finished;

/// An engine's failure to take or to release the lock.
#[derive(Debug, Clone)]
pub struct LockFailure {
    pub error: Diagnostic,
    /// When that engine dated its lock: after its start, and before it began to plan or apply.
    pub dated: Range<SystemTime>,
    /// tfw fell behind the engine, so `dated` may reach past its unlock, and fit the next lock too.
    pub is_dated_loosely: bool,
    /// What that engine gave as its lock's `Operation`, where that is known.
    pub operation: Option<&'static str>,
    /// The same call's errors about a state that it could not store.
    pub failed_uploads: Vec<Diagnostic>,
}

impl LockFailure {
    /// That of a call which has just ended. An engine that was killed or told twice to stop has
    /// none: its providers may still be at work, and its lock is the warning of that.
    pub(super) fn of(call: &Call, finished: &Finished, start: SystemTime) -> Option<Self> {
        let reading = &finished.reading;
        let mut errors = reading.diagnostics.iter().chain(&reading.unlock_notice);
        let is_aborted = (errors.clone()).any(|error| error.summary == "operation canceled");
        let error = errors.find(|error| error.is_lock_failure() || error.is_unlock_failure())?;
        (!is_aborted && !finished.exit.was_killed()).then(|| Self {
            error: error.clone(),
            dated: start..reading.work_began.unwrap_or_else(SystemTime::now),
            is_dated_loosely: reading.saw_work_late,
            operation: call.lock_operation,
            failed_uploads: (reading.diagnostics.iter().filter(|e| loses_state(e)))
                .cloned()
                .collect(),
        })
    }
}
