//! Renders earlier runs: one in full, or the list of them.

use std::collections::BTreeSet;
use std::time::Duration;

use anstyle::Style;

use super::page::Page;
use super::{Detail, changes, message, stop, write_findings};
use crate::catalog::Finding;
use crate::policy::stop::spell;
use crate::report::adoption;
use crate::report::group::distinct;
use crate::report::history::{FindingTally, PastRun, RetryCost, RunLine, Tally};
use crate::report::prose::{capped, counted};
use crate::report::summary::{Status, ending, findings_by_status, retried};

const MOST_RUNS: usize = 15;
const MOST_KINDS: usize = 10;
const MOST_NAMED: usize = 3;

/// One sentence on when the run was, what it was, and how it ended.
pub fn account(run: &PastRun) -> String {
    let (command, ended) = (&run.command, ending(&run.record));
    let (when, workspace) = (moment(&run.started_at), &run.workspace);
    let took = millis(run.duration_ms);
    format!("`{command}` at {when}, in the workspace {workspace}: {ended} ({took}).")
}

/// Renders a run as it ended, with the engine's words, which are no longer on the screen.
pub fn run(run: &PastRun, label: &str, width: Option<usize>) -> String {
    let record = &run.record;
    let opening = format!("{label} was {}\n  {}", account(run), run.command_line);
    let mut parts = vec![message(&opening, width)];
    let all = findings_by_status(record);
    let of = |wanted: Status| -> Vec<Finding> {
        let matching = all.iter().filter(|(status, _)| *status == wanted);
        adoption::shortened(record, matching.map(|(_, finding)| *finding))
    };
    let render = |status| write_findings(&of(status), Detail::Recalled, width).finish();
    parts.push(render(Status::Failed));
    let earlier = render(Status::Retried);
    if !earlier.is_empty() {
        parts.push(message(&format!("{}:", retried(record)), width) + &earlier);
    }
    parts.push(render(Status::Advice));
    let mut closing = String::from_iter(record.changes.as_ref().map(|c| changes(c, width)));
    // A "no" at the prompt has no detail.
    let stop = stop(record).or(record.why_stopped().map(str::to_owned));
    let offer = (record.fix_command.as_ref()).map(|command| adoption::offer(record, command));
    closing.extend(
        offer
            .into_iter()
            .chain(stop)
            .map(|text| message(&text, width)),
    );
    parts.push(closing);
    if run.is_shortened {
        let note = "the run was too large to keep whole, so its lists and counts are cut short.";
        parts.push(message(note, width));
    }
    parts.retain(|part| !part.is_empty());
    parts.join("\n")
}

/// Renders the recent runs, and the findings that they had.
pub fn tally(tally: &Tally, width: Option<usize>) -> String {
    let mut page = Page::new(width);
    let (count, workspace) = (counted(tally.runs.len(), "run"), &tally.workspace);
    let headline = format!("{count} in the workspace {workspace}, newest first:");
    page.headline(&headline, Style::new().bold(), None);
    write_runs(&mut page, &tally.runs);
    page.blank_line();
    let headline = match (&tally.findings[..], tally.cost.retries) {
        ([], 0) => "none had a finding.".to_owned(),
        (_, 0) => "findings, the most frequent first. No run was retried.".to_owned(),
        _ => format!(
            "findings, the most frequent first. In all, {}.",
            cost(tally.cost)
        ),
    };
    page.headline(&headline, Style::new().bold(), None);
    for finding in tally.findings.iter().take(MOST_KINDS) {
        write_finding(&mut page, finding);
    }
    write_rest(&mut page, tally.findings.len().saturating_sub(MOST_KINDS));
    page.finish()
}

/// Lists the latest runs. Beyond the first few, those with nothing to tell make room for the others.
fn write_runs(page: &mut Page, runs: &[RunLine]) {
    let is_news = |run: &RunLine| run.stop_reason.is_some() || !run.findings.is_empty();
    let mut room = MOST_RUNS.saturating_sub(runs.iter().filter(|run| is_news(run)).count());
    room = room.max(MOST_NAMED);
    let mut rows = vec![["started (UTC)", "command", "outcome", "took", "why"].map(str::to_owned)];
    for run in runs {
        if rows.len() > MOST_RUNS || !is_news(run) && room == 0 {
            continue;
        }
        room -= usize::from(!is_news(run));
        let outcome = run.outcome.map(|outcome| outcome.to_string());
        rows.push([
            moment(&run.started_at).replace(" UTC", ""),
            run.command.clone(),
            outcome.unwrap_or_default(),
            millis(run.duration_ms),
            why(run),
        ]);
    }
    let widest = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
    let [a, b, c, d] = [0, 1, 2, 3].map(widest);
    for [started, command, outcome, took, why] in &rows {
        page.verbatim(&format!(
            "{started:a$}  {command:b$}  {outcome:c$}  {took:>d$}  {why}"
        ));
    }
    write_rest(page, runs.len() + 1 - rows.len());
}

/// The run's patterns, or else the reason that it stopped.
fn why(run: &RunLine) -> String {
    let ids = run
        .findings
        .iter()
        .map(|f| f.pattern.as_deref().unwrap_or("unknown"));
    let mut names = distinct(ids.map(str::to_owned));
    let statuses: BTreeSet<_> = run.findings.iter().map(|f| f.status).collect();
    if !statuses.contains(&Status::Failed) {
        names.splice(0..0, run.stop_reason.map(|reason| reason.to_string()));
    }
    capped(&names, MOST_NAMED).join(", ")
}

fn write_finding(page: &mut Page, finding: &FindingTally) {
    let id = finding.pattern.as_deref().unwrap_or("unknown");
    page.prose("- ", &format!("{} [{id}]", finding.title));
    let (runs, last) = (counted(finding.runs, "run"), moment(&finding.last_seen));
    let mut facts = format!("In {runs}, last at {last}.");
    if finding.failed_runs > 0 {
        facts += &format!(" It ended {}.", counted(finding.failed_runs, "run"));
    }
    if finding.cost.retries > 0 {
        facts += &format!(" Its {}.", cost(finding.cost));
    }
    page.prose("  ", &facts);
    let mut addresses = Vec::from_iter(&finding.addresses);
    addresses.sort_by_key(|(_, runs)| std::cmp::Reverse(**runs));
    let addresses: Vec<_> = addresses.into_iter().map(|(a, _)| a.clone()).collect();
    page.list("  ", &capped(&addresses, MOST_NAMED));
}

fn write_rest(page: &mut Page, count: usize) {
    if count > 0 {
        page.prose(
            "",
            &format!("and {count} more; `--format json` gives them all."),
        );
    }
}

fn cost(cost: RetryCost) -> String {
    let noun = if cost.retries == 1 {
        "retry"
    } else {
        "retries"
    };
    let all = format!("{} {noun} cost {}", cost.retries, millis(cost.retry_ms));
    match cost.wait_ms {
        0 => all,
        wait => format!("{all}, with {} of waiting", millis(wait)),
    }
}

fn millis(count: u64) -> String {
    spell(Duration::from_millis(count))
}

fn moment(rfc3339: &str) -> String {
    rfc3339.replace('T', " ").replace('Z', " UTC")
}
