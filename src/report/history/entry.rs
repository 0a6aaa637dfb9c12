//! One run as the history keeps it. Its JSON is a stored format: fields are added, and never renamed
//! or removed.

use std::io;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::report::sanitise::printable;
use crate::report::{Record, parse};

pub const FORMAT_VERSION: u32 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PastRun<R = Record> {
    pub format_version: u32,
    /// In UTC, such as `2027-01-04T16:33:34Z`.
    pub started_at: String,
    pub duration_ms: u64,
    /// The engine's subcommand, such as `apply`.
    pub command: String,
    pub workspace: String,
    pub record: R,
}

impl PastRun {
    pub(super) fn parse(bytes: &[u8]) -> io::Result<Self> {
        let stored: PastRun<Box<RawValue>> = serde_json::from_slice(bytes)?;
        Ok(Self {
            format_version: stored.format_version,
            started_at: printable(&stored.started_at),
            duration_ms: stored.duration_ms,
            command: printable(&stored.command),
            workspace: printable(&stored.workspace),
            record: parse(stored.record.get().as_bytes()).map_err(io::Error::other)?,
        })
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        serde_json::to_vec(self).unwrap_or_default()
    }
}
