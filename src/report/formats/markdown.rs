//! The summary for a job, a pull request or a ticket: one screen, and then the details, folded.

use std::time::Duration;

use crate::catalog::PatternAction;
use crate::model::around_difference;
use crate::policy::approval::AppliedValue;
use crate::report::group::{Group, MOST_VARIANTS, is_unknown};
use crate::report::markup::{self, MarkdownPage, block, code, item, paragraphs};
use crate::report::prose::{capped, clipped, counted};
use crate::report::summary::{self, Status, StatusGroup};
use crate::report::{Attempt, Record, Verdict};

/// How many of a kind the first screen shows, and how many the details do.
const FEW: usize = 4;
const MANY: usize = 200;
const LONGEST_QUOTE: usize = 2000;

pub fn render(record: &Record) -> String {
    let entries = summary::groups_by_status(record);
    let mut page = MarkdownPage::default();
    page.add(&heading(record));
    // If every error was curable, the cause of the failure is whatever stopped the retry.
    let first = entries.first();
    let error_leads = first.is_some_and(|entry| entry.group.first.action == PatternAction::Stop);
    let mut opening = [stop(record), first.map(lead).unwrap_or_default()];
    if error_leads || record.outcome.is_none() {
        opening.reverse();
    }
    page.add_all(opening.concat());
    page.add(&others(entries.get(1..).unwrap_or_default()));
    page.add(&new_values(record));

    page.add_folded("Where things stand", changes(record));
    page.add_folded("Attempts and versions", attempts(record));
    page.add_folded("Every finding in full", entries.iter().map(details));
    page.finish()
}

fn heading(record: &Record) -> String {
    let place = match record.directory.as_deref() {
        None | Some(".") => String::new(),
        Some(directory) => format!(" in {}", code(directory)),
    };
    format!("### tfw{place}: {}", summary::ending(record))
}

fn stop(record: &Record) -> Vec<String> {
    if record.outcome.is_none() && record.verdict == Verdict::Retry {
        return vec!["**Verdict: retry.** A new plan and another attempt should cure this.".into()];
    }
    let word = record.outcome.map_or("Verdict: stop", |_| "Stopped");
    let has_stopped = record.verdict == Verdict::Stop || record.stop_detail.is_some();
    let label = match record.stop_reason {
        Some(reason) => format!("**{word}** (`{reason}`)."),
        None if has_stopped => format!("**{word}.**"),
        None => String::new(),
    };
    let why = record.why_stopped().unwrap_or_default();
    let (first, rest) = why.split_once('\n').unwrap_or((why, ""));
    let mut parts = vec![format!("{label} {}", markup::line(first)).trim().to_owned()];
    let is_long = rest.lines().count() > 3 * FEW;
    if !is_long {
        parts.push(paragraphs(rest));
    }
    if !record.next_commands.is_empty() {
        parts.push("**Next**, review what is left, and then apply it".into());
        parts.push(block("sh", &record.next_commands.join("\n")));
    }
    if is_long {
        let lines: Vec<_> = rest.lines().map(str::to_owned).collect();
        let rest = block("", &capped(&lines, MANY).join("\n"));
        let title = counted(lines.len(), "more line");
        let folded = format!("<details><summary>{title}</summary>\n\n{rest}\n\n</details>");
        parts.push(folded);
    }
    parts
}

/// The most pressing finding: its cause and its next steps.
fn lead(entry: &StatusGroup) -> Vec<String> {
    let finding = entry.group.first;
    let mut parts = vec![headline(entry, "**"), member_lines(&entry.group, FEW)];
    if is_unknown(finding) {
        let error = format!("Error: {}", clipped(&finding.summary, 400));
        parts.push(block("", &error));
    }
    parts.extend(advice(&entry.group, 1));
    parts
}

fn others(entries: &[StatusGroup]) -> String {
    let (shown, rest) = entries.split_at(entries.len().min(FEW));
    let mut items: Vec<_> = shown.iter().map(|entry| item(&mention(entry))).collect();
    if !rest.is_empty() {
        let count = rest.iter().map(|entry| entry.group.members.len()).sum();
        items.push(format!("- and {}", counted(count, "more finding")));
    }
    titled_list("Also", &items)
}

/// Items under a title, or nothing if there are none.
fn titled_list(title: &str, items: &[String]) -> String {
    match items {
        [] => String::new(),
        _ => format!("**{title}**\n\n{}", items.join("\n")),
    }
}

fn new_values(record: &Record) -> String {
    let line = |value: &AppliedValue| {
        let [old, new] = around_difference(&value.old, &value.new).map(|text| code(&text));
        let place = [&value.address, &value.attribute].into_iter();
        let place: Vec<_> = place.filter(|p| !p.is_empty()).map(|p| code(p)).collect();
        let cause = value.cause.as_deref().map(markup::line);
        let cause = cause.map_or_else(String::new, |cause| format!(", from {cause}"));
        item(&format!("{}: {old} to {new}{cause}", place.join(" ")))
    };
    let values = record.attempts.iter().flatten().flat_map(|a| &a.new_values);
    let lines: Vec<_> = values.map(line).collect();
    titled_list("Applied without review", &capped(&lines, 50))
}

fn mention(entry: &StatusGroup) -> String {
    let (finding, headline) = (entry.group.first, headline(entry, ""));
    match is_unknown(finding) {
        true => format!("{headline}: {}", code(&clipped(&finding.summary, 80))),
        false => match &finding.origin_detail {
            Some(origin) => format!("{headline}. {}", markup::line(origin)),
            None => headline,
        },
    }
}

fn headline(entry: &StatusGroup, emphasis: &str) -> String {
    let finding = entry.group.first;
    let subject = match entry.group.addresses()[..] {
        [address] => format!("{}: ", code(address)),
        _ => (entry.group.subject()).map_or(String::new(), |count| count + ": "),
    };
    let note = match entry.status {
        Status::Failed => None,
        Status::Retried => Some("retried".to_owned()),
        Status::Advice => Some("advice".to_owned()),
    };
    let pattern = finding.pattern.as_deref().map(code);
    let notes: Vec<_> = pattern.into_iter().chain(note).collect();
    let title = markup::line(&entry.group.title());
    let headline = format!("{emphasis}{subject}{title}{emphasis}");
    if notes.is_empty() {
        return headline;
    }
    format!("{headline} ({})", notes.join(", "))
}

fn member_lines(group: &Group, most: usize) -> String {
    let mut shown = capped_code(&group.member_lines(), most);
    shown.extend(group.place().map(|place| format!("at {}", code(&place))));
    shown.join(", ")
}

fn capped_code(items: &[String], most: usize) -> Vec<String> {
    capped(&Vec::from_iter(items.iter().map(|item| code(item))), most)
}

fn advice(group: &Group, variants: usize) -> Vec<String> {
    let finding = group.first;
    let cause = finding.origin_detail.iter().chain([&finding.explanation]);
    let mut parts: Vec<_> = cause.map(|text| paragraphs(text)).collect();
    parts.extend(group.snippets(variants).map(|snippet| block("", snippet)));
    let (label, steps) = group.steps(variants);
    if !steps.is_empty() {
        parts.push(format!("**{label}**"));
        let steps = steps.into_iter().map(|step| item(&paragraphs(step)));
        parts.push(steps.collect::<Vec<_>>().join("\n"));
    }
    let link = finding.links.first();
    parts.extend(link.map(|link| format!("See {}", markup::link(link))));
    parts
}

fn details(entry: &StatusGroup) -> String {
    let finding = entry.group.first;
    let heading = format!("#### {}", headline(entry, ""));
    let mut parts = vec![heading, member_lines(&entry.group, MANY)];
    if entry.status != Status::Advice {
        let others = entry.group.summaries().skip(1);
        let others: String = others.map(|s| format!("\n\nError: {s}")).collect();
        let error = format!("Error: {}\n\n{}{others}", finding.summary, finding.detail);
        parts.push(block("", &clipped(&error, LONGEST_QUOTE)));
    }
    parts.extend(advice(&entry.group, MOST_VARIANTS));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn changes(record: &Record) -> Vec<String> {
    let lists = record.changes.iter().flat_map(|changes| changes.by_fate());
    let list = |(fate, addresses): (&str, &[String])| {
        let shown = capped_code(addresses, 50).join(", ");
        format!("**{fate}** ({}): {shown}", addresses.len())
    };
    lists.map(list).collect()
}

fn attempts(record: &Record) -> Vec<String> {
    let Some(attempts) = &record.attempts else {
        return Vec::new();
    };
    let versioned = |name: &str, version: &str| code(&format!("{name} {version}"));
    let engine = record.engine.iter();
    let engine = engine.map(|e| versioned(&e.name, e.version.as_deref().unwrap_or_default()));
    let providers = (record.providers.iter()).map(|(source, version)| versioned(source, version));
    let tfw = versioned("tfw", &record.tfw_version);
    let versions: Vec<_> = engine.chain(providers).chain([tfw]).collect();
    let lines: Vec<_> = (1..).zip(attempts).map(attempt).collect();
    vec![lines.join("\n"), versions.join(", ")]
}

fn attempt((number, attempt): (usize, &Attempt)) -> String {
    let seconds = |ms: u64| humantime::format_duration(Duration::from_secs(ms.div_ceil(1000)));
    let mut facts = vec![format!("exit code {}", attempt.exit_code)];
    if attempt.duration_ms > 0 {
        facts.push(format!("took {}", seconds(attempt.duration_ms)));
    }
    if attempt.wait_ms > 0 {
        facts.push(format!("after a wait of {}", seconds(attempt.wait_ms)));
    }
    if !attempt.changes_done.is_empty() {
        facts.push(counted(attempt.changes_done.len(), "change") + " done");
    }
    format!("{number}. {} {}", code(&attempt.command), facts.join(", "))
}
