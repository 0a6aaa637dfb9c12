//! How a run ended, as the record and the exit code say it.

use serde::{Deserialize, Serialize};

use super::stop::StopReason;
use crate::engine::NotFound;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Outcome {
    Succeeded,
    Recovered,
    Failed,
    NeedsApproval,
    Interrupted,
}

impl Outcome {
    pub fn of(stop: Option<StopReason>, attempts: u32) -> Self {
        match stop {
            None if attempts > 1 => Self::Recovered,
            None => Self::Succeeded,
            Some(StopReason::Interrupted) => Self::Interrupted,
            Some(reason) if reason.needs_approval() => Self::NeedsApproval,
            Some(_) => Self::Failed,
        }
    }
}

/// The stable code.
impl std::fmt::Display for Outcome {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.serialize(f)
    }
}

/// tfw's exit code. It is the engine's `last` one, unless that would pass for a success.
pub fn exit_code(stop: Option<StopReason>, last: Option<u8>) -> u8 {
    match (stop, last) {
        (None, last) => last.unwrap_or(0),
        (Some(StopReason::EngineMissing), _) => NotFound::EXIT_CODE,
        (Some(reason), _) if reason.needs_approval() => 1,
        (Some(_), None | Some(0)) | (Some(StopReason::Interrupted), Some(2)) => 1,
        (Some(_), Some(code)) => code,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stop_never_exits_as_a_success() {
        use StopReason::*;
        for (stop, last, expected) in [
            (None, Some(2), 2),
            (Some(NotCurable), Some(1), 1),
            (Some(EngineKilled), Some(137), 137),
            (Some(EngineMissing), None, 127),
            (Some(VerificationFailed), Some(0), 1),
            (Some(BeyondScope), Some(2), 1),
            (Some(Interrupted), Some(2), 1),
            (Some(Interrupted), None, 1),
        ] {
            assert_eq!(exit_code(stop, last), expected, "{stop:?} after {last:?}");
        }
    }
}
