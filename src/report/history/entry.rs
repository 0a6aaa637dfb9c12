//! One run as the history keeps it. Its JSON is a stored format: fields are added, and never renamed
//! or removed.

use std::collections::BTreeMap;
use std::io;
use std::time::SystemTime;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::values::{without_import_id, without_values};
use crate::engine::{Invocation, Workdir};
use crate::plan::State;
use crate::report::prose::clipped;
use crate::report::sanitise::printable;
use crate::report::{Record, Redactor, parse};

pub const FORMAT_VERSION: u32 = 1;
const LARGEST_RUN: usize = 512 * 1024;
const LONGEST_TEXT: usize = 4000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct PastRun<R = Record> {
    pub format_version: u32,
    /// In UTC, such as `2027-01-04T16:33:34Z`.
    pub started_at: String,
    pub duration_ms: u64,
    /// The engine's subcommand, such as `apply`.
    pub command: String,
    /// The user's command, quoted for a shell, without the values of variables.
    pub command_line: String,
    pub workspace: String,
    /// Whether parts of the record were left out for its size.
    #[serde(default)]
    pub is_shortened: bool,
    /// Of the old and the new value in each piece of advice, by the digest of its attribute.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub value_digests: BTreeMap<String, [String; 2]>,
    pub record: R,
}

#[derive(Deserialize)]
struct StoredVersion {
    format_version: u64,
}

/// What is noted before a run, which may rewrite its own command.
pub struct RunStart {
    time: SystemTime,
    command: String,
    command_line: String,
    workspace: String,
}

impl RunStart {
    pub fn now(invocation: &Invocation, workdir: &Workdir) -> Self {
        Self {
            time: SystemTime::now().max(SystemTime::UNIX_EPOCH),
            command: invocation.subcommand().unwrap_or_default().to_owned(),
            command_line: invocation.as_typed().to_shell("tfw"),
            workspace: printable(workdir.workspace()),
        }
    }
}

impl PastRun {
    /// A run that ends now. `redactor` has redacted the record, and `state` is what a failed apply
    /// left.
    pub fn new(
        start: RunStart,
        record: Record,
        redactor: &Redactor,
        state: Option<&State>,
    ) -> Self {
        let duration = start.time.elapsed().unwrap_or_default();
        let mut run = Self {
            format_version: FORMAT_VERSION,
            started_at: humantime::format_rfc3339_seconds(start.time).to_string(),
            duration_ms: duration.as_millis().try_into().unwrap_or(u64::MAX),
            command: start.command,
            command_line: redactor.command(&start.command_line),
            workspace: start.workspace,
            is_shortened: false,
            value_digests: BTreeMap::new(),
            record: without_values(record, state),
        };
        if run.command == "import" {
            let attempts = run.record.attempts.iter_mut().flatten();
            let lines = attempts.map(|attempt| &mut attempt.command);
            (lines.chain([&mut run.command_line])).for_each(without_import_id);
        }
        run
    }

    pub(super) fn parse(bytes: &[u8]) -> io::Result<Self> {
        let damaged = |error| io::Error::other(format!("it is damaged ({error})"));
        let StoredVersion { format_version } = serde_json::from_slice(bytes).map_err(damaged)?;
        if format_version != u64::from(FORMAT_VERSION) {
            return Err(io::Error::other(format!(
                "its format_version is {format_version}, and this tfw reads only {FORMAT_VERSION}"
            )));
        }
        let stored: PastRun<Box<RawValue>> = serde_json::from_slice(bytes).map_err(damaged)?;
        let record = parse(stored.record.get().as_bytes()).map_err(io::Error::other)?;
        if record.outcome.is_none() || humantime::parse_rfc3339(&stored.started_at).is_err() {
            return Err(io::Error::other("it lacks the run's outcome or its time"));
        }
        Ok(Self {
            format_version: stored.format_version,
            started_at: stored.started_at,
            duration_ms: stored.duration_ms,
            command: printable(&stored.command),
            command_line: Redactor::default().command(&stored.command_line),
            workspace: printable(&stored.workspace),
            is_shortened: stored.is_shortened,
            value_digests: stored.value_digests,
            record,
        })
    }

    /// The file's content. A run that is too large loses the ends of its long texts, and then half
    /// of its longest lists at a time.
    pub(super) fn into_bytes(mut self) -> Vec<u8> {
        let mut most = usize::MAX;
        loop {
            let bytes = serde_json::to_vec(&self).unwrap_or_default();
            if bytes.len() <= LARGEST_RUN || most == 1 {
                return bytes;
            }
            self.is_shortened = true;
            most = (shorten(&mut self.record, most) / 2).max(1);
        }
    }
}

/// Cuts each list to `most` items, and returns the length of the longest. Of the findings, the last
/// are kept, since the run ended on them.
fn shorten(record: &mut Record, most: usize) -> usize {
    let surplus = record.findings.len().saturating_sub(most);
    record.findings.drain(..surplus);
    let mut longest = record.findings.len();
    let findings = record.findings.iter_mut();
    let texts = findings.flat_map(|f| [&mut f.summary, &mut f.detail, &mut f.explanation]);
    for text in texts.chain(&mut record.stop_detail) {
        *text = clipped(text, LONGEST_TEXT).into_owned();
    }
    let mut lists = Vec::new();
    for attempt in record.attempts.iter_mut().flatten() {
        attempt.new_values.truncate(most);
        longest = longest.max(attempt.new_values.len());
        lists.push(&mut attempt.changes_done);
    }
    if let Some(c) = &mut record.changes {
        lists.extend([&mut c.finished, &mut c.failed, &mut c.not_started]);
        lists.extend([&mut c.tainted, &mut c.deposed, &mut c.destroyed]);
    }
    for list in lists {
        list.truncate(most);
        longest = longest.max(list.len());
    }
    longest
}
