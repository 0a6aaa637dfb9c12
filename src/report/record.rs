//! The run record. Its JSON is a contract: fields are added, and never renamed or removed.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::catalog::Finding;

pub const FORMAT_VERSION: u32 = 1;

/// A run, or, without `outcome`, `exit_code` and `attempts`, what `tfw explain` read in a log.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub format_version: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub outcome: Option<Outcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exit_code: Option<u8>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attempts: Option<Vec<Attempt>>,
    /// That of the last failure.
    pub verdict: Verdict,
    #[serde(default)]
    pub stop_reason: Option<StopReason>,
    /// Why the run stopped, in this run's own terms. A refused plan's changes are lines of it.
    #[serde(default)]
    pub stop_detail: Option<String>,
    /// Commands that review and continue a stopped run, quoted for a shell.
    #[serde(default)]
    pub next_commands: Vec<String>,
    /// Those of every attempt.
    pub findings: Vec<Finding>,
    /// Where a failed apply left things.
    #[serde(default)]
    pub changes: Option<Changes>,
    #[serde(default)]
    pub tfw_version: String,
    #[serde(default)]
    pub engine: Option<EngineInfo>,
    /// Selected versions, by the provider's source address.
    #[serde(default)]
    pub providers: BTreeMap<String, String>,
    /// The configuration's folder, from the repository's root. Findings' files start there.
    #[serde(default)]
    pub directory: Option<String>,
}

impl Default for Record {
    fn default() -> Self {
        Self {
            format_version: FORMAT_VERSION,
            outcome: None,
            exit_code: None,
            attempts: None,
            verdict: Verdict::None,
            stop_reason: None,
            stop_detail: None,
            next_commands: Vec::new(),
            findings: Vec::new(),
            changes: None,
            tfw_version: env!("CARGO_PKG_VERSION").to_owned(),
            engine: None,
            providers: BTreeMap::new(),
            directory: None,
        }
    }
}

impl Record {
    /// Why the run stopped, in this run's own terms if the record has them.
    pub fn why_stopped(&self) -> Option<&str> {
        (self.stop_detail.as_deref()).or(self.stop_reason.map(StopReason::meaning))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Succeeded,
    Recovered,
    Failed,
    NeedsApproval,
    Interrupted,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    Retry,
    Stop,
    None,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum StopReason {
    /// The engine could not store the state.
    StateNotSaved,
    Interrupted,
    /// A signal ended the engine.
    EngineKilled,
    /// The engine could not be started.
    EngineMissing,
    /// Part of the output went unread.
    IncompleteReading,
    UnknownError,
    NotCurable,
    /// A failed create may have gone through.
    UncertainCreate,
    /// The same attribute was inconsistent twice.
    NotConverging,
    MaxAttempts,
    /// The wait would pass `--retry-budget`.
    RetryBudget,
    /// The command, one of its flags or a kind of change is not one that tfw retries.
    NotRetryable,
    /// An input can be read only once.
    ReadOnceInput,
    /// The plan or the state cannot be read, so a retry cannot be checked.
    PlanUnreadable,
    /// The new plan goes beyond the retry scope.
    BeyondScope,
    ConfigurationChanged,
    /// Someone else wrote the state between two attempts.
    StateChanged,
    /// The prompt was not answered with `yes`.
    Declined,
    /// The retry exited 0, but did not make the change.
    VerificationFailed,
    /// `--fail-on-changes` found changes.
    ChangesRemain,
}

/// The stable code.
impl std::fmt::Display for StopReason {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

impl StopReason {
    pub fn meaning(self) -> &'static str {
        match self {
            Self::StateNotSaved => "The state was not saved. Rescue it before any other run.",
            Self::Interrupted => "The run was interrupted.",
            Self::EngineKilled => "The engine was killed, and may not have saved the state.",
            Self::EngineMissing => "The engine could not be started.",
            Self::IncompleteReading => "Part of the output went unread, and may hold any error.",
            Self::UnknownError => "An error is unknown, so a retry may not be safe.",
            Self::NotCurable => "Another attempt would not cure this.",
            Self::UncertainCreate => {
                "A failed create may have gone through, so a retry could make a duplicate."
            }
            Self::NotConverging => "The same value changed again, so it will not settle.",
            Self::MaxAttempts => "The last attempt that `--max-attempts` allows has failed.",
            Self::RetryBudget => "The next wait would pass `--retry-budget`.",
            Self::NotRetryable => "This command is not one that tfw retries.",
            Self::ReadOnceInput => "An input can be read only once, so a new plan would differ.",
            Self::PlanUnreadable => "The plan or the state cannot be read to check a retry.",
            Self::BeyondScope => "The new plan holds changes that were not approved.",
            Self::ConfigurationChanged => "The configuration is not the one that was approved.",
            Self::StateChanged => "Someone else changed the state between two attempts.",
            Self::Declined => "The plan was not approved.",
            Self::VerificationFailed => "The retry exited 0, but did not make the change.",
            Self::ChangesRemain => "A further plan still holds changes.",
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub exit_code: u8,
    /// The engine's command line, quoted for a shell, without the values of variables.
    pub command: String,
    pub duration_ms: u64,
    /// The back-off before this attempt.
    pub wait_ms: u64,
    /// Such as `aws_vpc.main: created`.
    pub changes_done: Vec<String>,
    pub new_values: Vec<AppliedValue>,
}

/// A value that a retry applied although the approved plan did not show it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct AppliedValue {
    pub address: String,
    pub attribute: String,
    /// The approved value, or else the one that the object had. Both are spelt as JSON, or say
    /// `(sensitive value)`, `(known after apply)` or `(not shown)`.
    pub old: String,
    pub new: String,
    /// What it comes from, where that is something that this run changed.
    pub cause: Option<String>,
}

/// Addresses, by what became of them over all attempts.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Changes {
    /// Created, updated or replaced.
    pub finished: Vec<String>,
    pub failed: Vec<String>,
    pub not_started: Vec<String>,
    pub tainted: Vec<String>,
    pub deposed: Vec<String>,
    /// Gone, and not replaced (yet).
    pub destroyed: Vec<String>,
}

impl Changes {
    /// The lists that are not empty, labelled, with the most worrying first.
    pub fn by_fate(&self) -> Vec<(&'static str, &[String])> {
        let lists: [(_, &[String]); 6] = [
            ("destroyed", &self.destroyed),
            ("failed", &self.failed),
            ("tainted", &self.tainted),
            ("deposed", &self.deposed),
            ("not started", &self.not_started),
            ("finished", &self.finished),
        ];
        let filled = lists.into_iter().filter(|(_, list)| !list.is_empty());
        filled.collect()
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct EngineInfo {
    /// `terraform` or `tofu`.
    pub name: String,
    pub version: Option<String>,
}
