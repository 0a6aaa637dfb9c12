//! GitLab's Code Quality report, and a section for its job log.

use serde_json::json;

use crate::report::group::Group;
use crate::report::prose::{capped, first_lines, on_one_line};
use crate::report::sanitise::escape_markers;
use crate::report::summary::{self, Status};
use crate::report::{Record, json, text};

pub fn render(record: &Record) -> String {
    let record = &summary::with_run_finding(record);
    let mut fingerprint = summary::fingerprints(record);
    let issue = |(status, finding)| {
        let (path, line) = summary::anchor(record, finding);
        let (severity, note) = match status {
            Status::Failed => ("major", String::new()),
            Status::Retried => ("minor", format!(" ({})", summary::retried(record))),
            Status::Advice => ("info", String::new()),
        };
        let headline = Group::of(finding).headline();
        let cause = match finding.pattern {
            Some(_) => &finding.explanation,
            None => &finding.summary,
        };
        let origin = finding.origin_detail.iter().map(|text| format!("{text} "));
        let cause = origin.collect::<String>() + cause;
        json!({
            "description": format!("{headline}{note}. {}", first_lines(&cause, 2048)).trim_end(),
            "check_name": summary::rule(finding),
            "fingerprint": fingerprint(finding),
            "severity": severity,
            "location": { "path": path, "lines": { "begin": line } },
        })
    };
    let findings = summary::findings_by_status(record);
    json(&findings.into_iter().map(issue).collect::<Vec<_>>())
}

/// A section for the end of the job's log, with each finding's headline. GitLab has no annotations.
pub fn log_section(record: &Record, unix_time: u64) -> String {
    let headline = |entry: &summary::StatusGroup| {
        let rule = summary::rule(entry.group.first);
        let origin = entry.group.first.origin_detail.iter();
        let origin: String = origin
            .map(|text| format!("\n{}", on_one_line(text)))
            .collect();
        format!("{}  [{rule}]{origin}", entry.group.headline())
    };
    let entries = summary::groups_by_status(record);
    let headlines: Vec<_> = entries.iter().map(headline).collect();
    let lines = [capped(&headlines, 10).join("\n"), text::plain_stop(record)].join("\n");
    let body = escape_markers(&textwrap::indent(lines.trim(), "     "));
    let marker = |edge| format!("\x1b[0Ksection_{edge}:{unix_time}:tfw\r\x1b[0K");
    let (start, end) = (marker("start"), marker("end"));
    format!("{start}tfw: {}\n{body}\n{end}\n", summary::ending(record))
}
