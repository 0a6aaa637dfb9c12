//! What `tfw history` makes of the runs: what failed, what recurs, and what its retries cost. Its
//! JSON is a contract: fields are added, and never renamed or removed.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::entry::{FORMAT_VERSION, PastRun};
use crate::catalog::{Finding, PatternAction};
use crate::policy::stop::StopReason;
use crate::report::group::{is_unknown, title};
use crate::report::prose::{clipped, on_one_line};
use crate::report::summary::{Status, findings_by_status};
use crate::report::{Attempt, Outcome, Record, errors};

#[derive(Debug, Serialize)]
pub struct Tally {
    pub format_version: u32,
    pub workspace: String,
    /// Newest first.
    pub runs: Vec<RunLine>,
    /// Those in the most runs first.
    pub findings: Vec<FindingTally>,
    #[serde(flatten)]
    pub cost: RetryCost,
    /// How many files could not be read.
    pub skipped: usize,
}

#[derive(Debug, Serialize)]
pub struct RunLine {
    pub started_at: String,
    pub duration_ms: u64,
    pub command: String,
    pub command_line: String,
    pub outcome: Option<Outcome>,
    pub exit_code: Option<u8>,
    pub stop_reason: Option<StopReason>,
    pub attempts: usize,
    #[serde(flatten)]
    pub cost: RetryCost,
    /// The most pressing first.
    pub findings: Vec<Sighting>,
}

/// A finding of one run. One that several attempts met is given once.
#[derive(Debug, Serialize)]
pub struct Sighting {
    pub pattern: Option<String>,
    pub title: String,
    pub address: Option<String>,
    pub attribute: Option<String>,
    pub status: Status,
}

/// One kind of finding, over all runs.
#[derive(Debug, Default, Serialize)]
pub struct FindingTally {
    pub pattern: Option<String>,
    /// That of its latest sighting.
    pub title: String,
    pub action: PatternAction,
    pub runs: usize,
    /// The runs that ended on it.
    pub failed_runs: usize,
    pub first_seen: String,
    pub last_seen: String,
    #[serde(flatten)]
    pub cost: RetryCost,
    /// In how many runs it was about each address.
    pub addresses: BTreeMap<String, usize>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize)]
pub struct RetryCost {
    pub retries: usize,
    /// The waits, and the attempts that followed them.
    pub retry_ms: u64,
    /// The waits alone.
    pub wait_ms: u64,
}

/// A pattern's id, or else the wording of an error that has none.
type FindingKind = (Option<String>, String);

impl RetryCost {
    /// Adds one of `shares` equal parts of a retry. The parts add up to the whole.
    fn add(&mut self, retry: &Attempt, index: usize, shares: usize) {
        let (index, shares) = (index as u64, shares as u64);
        let share = |whole: u64| whole / shares + u64::from(index < whole % shares);
        let wait = share(retry.wait_ms);
        self.retries += 1;
        self.wait_ms = self.wait_ms.saturating_add(wait);
        self.retry_ms =
            (self.retry_ms.saturating_add(wait)).saturating_add(share(retry.duration_ms));
    }

    fn of<'a>(retries: impl Iterator<Item = &'a Attempt>) -> Self {
        let mut cost = Self::default();
        retries.for_each(|retry| cost.add(retry, 0, 1));
        cost
    }
}

impl Tally {
    /// `runs` are newest first.
    pub fn of(runs: &[PastRun], skipped: usize) -> Self {
        let mut kinds = BTreeMap::new();
        runs.iter().rev().for_each(|run| count(run, &mut kinds));
        let mut findings: Vec<_> = kinds.into_values().collect();
        findings.sort_by_key(|f| Reverse((f.runs, f.cost.retry_ms, f.last_seen.clone())));
        Self {
            format_version: FORMAT_VERSION,
            workspace: runs
                .first()
                .map(|r| r.workspace.clone())
                .unwrap_or_default(),
            runs: runs.iter().map(RunLine::of).collect(),
            findings,
            cost: RetryCost::of(runs.iter().flat_map(|run| retries(&run.record))),
            skipped,
        }
    }
}

impl RunLine {
    pub fn of(run: &PastRun) -> Self {
        let record = &run.record;
        let sighting = |(status, finding): (Status, &Finding)| Sighting {
            pattern: finding.pattern.clone(),
            title: name(finding),
            address: finding.address.clone(),
            attribute: finding.attribute.clone(),
            status,
        };
        Self {
            started_at: run.started_at.clone(),
            duration_ms: run.duration_ms,
            command: run.command.clone(),
            command_line: run.command_line.clone(),
            outcome: record.outcome,
            exit_code: record.exit_code,
            stop_reason: record.stop_reason,
            attempts: record.attempts.as_ref().map_or(0, Vec::len),
            cost: RetryCost::of(retries(record)),
            findings: findings_by_status(record)
                .into_iter()
                .map(sighting)
                .collect(),
        }
    }
}

fn retries(record: &Record) -> impl Iterator<Item = &Attempt> {
    record.attempts.iter().flatten().skip(1)
}

/// Adds a run that is later than all before it.
fn count(run: &PastRun, kinds: &mut BTreeMap<FindingKind, FindingTally>) {
    let record = &run.record;
    let mut seen = BTreeMap::<_, Vec<_>>::new();
    for finding in &record.findings {
        seen.entry(kind(finding)).or_default().push(finding);
    }
    let statuses = findings_by_status(record).into_iter();
    let fatal = statuses.filter(|(status, _)| *status == Status::Failed);
    let fatal: BTreeSet<_> = fatal.map(|(_, finding)| kind(finding)).collect();
    for (kind, findings) in seen {
        let has_failed = fatal.contains(&kind);
        let known = kinds.entry(kind).or_insert_with_key(|kind| FindingTally {
            pattern: kind.0.clone(),
            first_seen: run.started_at.clone(),
            ..FindingTally::default()
        });
        known.runs += 1;
        known.failed_runs += usize::from(has_failed);
        known.last_seen.clone_from(&run.started_at);
        if let Some(latest) = findings.last() {
            (known.title, known.action) = (name(latest), latest.action);
        }
        for address in BTreeSet::from_iter(findings.iter().filter_map(|f| f.address.clone())) {
            *known.addresses.entry(address).or_default() += 1;
        }
    }
    // The kinds of error that one attempt met share the retry that followed it.
    for (retry, attempt) in retries(record).zip(1..) {
        let causes = errors(record).filter(|error| error.attempt == attempt);
        let causes: BTreeSet<_> = causes.map(kind).collect();
        for (index, cause) in causes.iter().enumerate() {
            if let Some(known) = kinds.get_mut(cause) {
                known.cost.add(retry, index, causes.len());
            }
        }
    }
}

fn kind(finding: &Finding) -> FindingKind {
    if finding.pattern.is_some() {
        return (finding.pattern.clone(), String::new());
    }
    // The id of a request differs every time, but a status code tells two errors apart.
    let is_id = |word: &str| {
        word.contains(|c: char| c.is_ascii_digit())
            && !word.parse().is_ok_and(|n: u16| (400..600).contains(&n))
    };
    let wording = if is_unknown(finding) {
        &finding.summary
    } else {
        &finding.title
    };
    let words = wording.split(|c: char| !c.is_alphanumeric() && c != '-');
    (
        None,
        Vec::from_iter(words.filter(|word| !is_id(word))).join(" "),
    )
}

/// tfw's headline, or the engine's for an error that tfw does not know.
fn name(finding: &Finding) -> String {
    match is_unknown(finding) && !finding.summary.is_empty() {
        true => clipped(&on_one_line(&finding.summary), 200).into_owned(),
        false => title(finding),
    }
}
