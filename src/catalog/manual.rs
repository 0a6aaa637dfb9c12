//! The catalog as people read it, with no error at hand: a list, an index and one pattern's page.

use std::time::SystemTime;

use humantime::format_duration;

use super::pattern::Pattern;
use super::template::{self, Lookup, Placeholder, Prose};
use super::versions::Versions;
use super::{Catalog, Entry, PatternAction, Request, RetryKind};

const WIDTH: usize = 80;

const INDEX_HEADING: &str = "\
# Catalog

The errors and perpetual diffs that tfw knows. `tfw patterns show ID` gives the cause and the remedy
of each, and [Patterns](patterns.md) says how to add one. Ids are permanent.

This page is generated: `cargo run -q -- patterns list --markdown > docs/catalog.md`.
";

/// One line a pattern.
pub fn list(catalog: &Catalog) -> String {
    let rows = rows(catalog);
    let width = rows.iter().map(|(_, p)| p.id().len()).max().unwrap_or(0);
    let line = |(area, pattern): &(Option<&str>, &Pattern)| {
        let (id, action) = (pattern.id(), name(catalog.action(pattern)));
        let mark = area.map_or(" (your team's)", |_| "");
        let title = general(pattern, &pattern.title);
        format!("{id:width$}  {action:6}  {title}{mark}\n")
    };
    rows.iter().map(line).collect()
}

/// `docs/catalog.md`.
pub fn index(catalog: &Catalog) -> String {
    let mut text = INDEX_HEADING.to_owned();
    let mut last_area = None;
    for (area, pattern) in rows(catalog) {
        if last_area.replace(area) != Some(area) {
            let heading = area.unwrap_or("your team's");
            text += &format!("\n## {heading}\n\n| id | action | what happened |\n|---|---|---|\n");
        }
        let title = general(pattern, &pattern.title);
        let title = title.replace('|', "\\|").replace('<', "&lt;");
        let action = name(catalog.action(pattern));
        text += &format!("| `{}` | {action} | {title} |\n", pattern.id());
    }
    text
}

pub fn page(catalog: &Catalog, entry: &Entry) -> String {
    let Some(pattern) = entry.pattern() else {
        return entry.text.to_string();
    };
    let title = general(pattern, &pattern.title);
    let mut parts = vec![
        wrapped(&format!("{}: {title}", pattern.id()), ""),
        wrapped(&general(pattern, &pattern.explanation), ""),
        wrapped(&what_tfw_does(catalog, pattern), ""),
    ];
    let mut section = |heading: &str, items: Vec<String>| {
        if !items.is_empty() {
            let items: Vec<_> = items.iter().map(|item| wrapped(item, "  - ")).collect();
            parts.push(format!("{heading}:\n{}", items.join("\n")));
        }
    };
    let steps = |steps: &[Prose]| steps.iter().map(|step| general(pattern, step)).collect();
    if let Some(versions) = &pattern.versions {
        section(&affected(versions), steps(&versions.affected_steps));
        section("On other versions", steps(&versions.fixed_steps));
    }
    section("Next steps", steps(&pattern.next_steps));
    section("Runbook", pattern.runbook.iter().cloned().collect());
    section("Sources", pattern.links.clone());
    if let Some(example) = entry.examples().hits.first() {
        let example = textwrap::indent(example.get_ref().trim_matches('\n'), "    ");
        parts.push(format!("Example:\n{example}"));
    }
    if let Some(file) = &entry.file {
        parts.push(format!("Defined in {}", file.display()));
    }
    parts.join("\n\n") + "\n"
}

/// By area and id. A team's own patterns come first, with no area.
fn rows(catalog: &Catalog) -> Vec<(Option<&str>, &Pattern)> {
    let mut rows = Vec::new();
    for entry in catalog.entries() {
        let area = entry.file.is_none().then_some(entry.area.as_ref());
        rows.extend(entry.pattern().map(|pattern| (area, pattern)));
    }
    rows.sort_by_key(|(area, pattern)| (*area, pattern.id()));
    rows
}

fn what_tfw_does(catalog: &Catalog, pattern: &Pattern) -> String {
    let (action, retry) = (catalog.action(pattern), &pattern.retry);
    let mut text = match (action, retry.kind()) {
        (PatternAction::Advise, _) => "This is no error, so tfw only advises.".to_owned(),
        (PatternAction::Stop, _) => "tfw stops, and does not retry.".to_owned(),
        (PatternAction::Retry, RetryKind::Replan) => {
            "tfw plans again at once, and retries.".to_owned()
        }
        (PatternAction::Retry, RetryKind::Backoff(wait)) => format!(
            "tfw retries after about {}, doubling the wait up to {}.",
            format_duration(wait.first),
            format_duration(wait.max)
        ),
    };
    if catalog.leaves_to_evidence(pattern) {
        text = format!(
            "If the run has just made an object that the error names, or a grant that the resource \
             depends on, tfw retries for a few minutes. Otherwise it {}.",
            match action {
                PatternAction::Retry => "makes one more attempt",
                _ => "stops",
            }
        );
    }
    if action == PatternAction::Retry {
        if retry.lower_parallelism {
            text += " It halves -parallelism for the retry.";
        }
        if retry.request != Request::Refused {
            text += " A create may have gone through, so one that left nothing in the state is \
                     retried only if its object cannot exist twice, or under --retry-uncertain.";
        } else if retry.kind() != RetryKind::Replan && !catalog.is_teams(pattern.id()) {
            text += " A create that left nothing in the state is retried only if its object cannot \
                     exist twice, or the error shows that the create call itself was refused.";
        }
    }
    if action != pattern.action() {
        let default = name(pattern.action());
        text += &format!(" That is set in .tfw.toml; the default is `{default}`.");
    }
    text
}

fn affected(versions: &Versions) -> String {
    let mut text = format!("On {}", versions.of);
    text.extend(versions.since.iter().map(|v| format!(" from {v}")));
    text.extend(versions.fixed_in.iter().map(|v| format!(" before {v}")));
    text
}

/// The prose with its fallbacks, and `<name>` for what only an error can fill.
fn general(pattern: &Pattern, prose: &Prose) -> String {
    let lookup = |placeholder: &Placeholder| match placeholder.name {
        "engine" => Lookup::Value("terraform".to_owned()),
        "tfw" => Lookup::Value("tfw".to_owned()),
        name if placeholder.asks_run || pattern.has_placeholder(name) => Lookup::Missing,
        _ => Lookup::NoSuchName,
    };
    let text = prose.get_ref().trim_start().trim_start_matches('?');
    template::fill(text, lookup, SystemTime::UNIX_EPOCH).text
}

fn name(action: PatternAction) -> &'static str {
    match action {
        PatternAction::Retry => "retry",
        PatternAction::Stop => "stop",
        PatternAction::Advise => "advise",
    }
}

/// Wraps at spaces, but never inside backticks: a command must survive being copied.
fn wrapped(text: &str, bullet: &str) -> String {
    const HELD_SPACE: &str = "\u{a0}";
    let hold =
        |(n, part): (usize, &str)| part.replace(' ', if n % 2 == 1 { HELD_SPACE } else { " " });
    let held: Vec<_> = text.split('`').enumerate().map(hold).collect();
    let indent = " ".repeat(bullet.len());
    let options = textwrap::Options::new(WIDTH)
        .initial_indent(bullet)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_splitter(textwrap::WordSplitter::NoHyphenation);
    textwrap::fill(&held.join("`"), options).replace(HELD_SPACE, " ")
}
