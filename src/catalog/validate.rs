//! What a pattern file must satisfy, short of its examples.

use std::path::Path;

use super::mistake::{Mistakes, nearest};
use super::pattern::Pattern;
use super::run_values::{is_run_value, unlisted_blanks};
use super::template::{FILTERS, NAMES, Placeholder};
use super::{PatternAction, Tier};

const SHORTEST_PHRASE: usize = 3;
const TOO_BROAD: &str =
    "this matches too much: each branch needs a literal phrase of three or more characters";
const TOP_PRIORITY: u8 = 100;

/// What a run insists on. It compiles nothing.
pub fn usable(pattern: &Pattern, mistakes: &mut Mistakes) {
    let is_plain = |b: u8| b.is_ascii_lowercase() || b.is_ascii_digit();
    let is_word = |word: &str| !word.is_empty() && word.bytes().all(is_plain);
    if !pattern.id().split('-').all(is_word) {
        let message = "write the id in kebab case, such as \"vault-sealed\"";
        mistakes.add(&pattern.id, message);
    }
    if let Some(priority) = &pattern.priority
        && *priority.get_ref() > TOP_PRIORITY
    {
        mistakes.add(priority, "give a priority from 0 to 100");
    }
    let conditions = pattern.conditions();
    let lack = match (pattern.action(), &conditions.kind) {
        (PatternAction::Advise, None) => Some("an `advise` pattern needs a `kind`"),
        (PatternAction::Advise, Some(_)) => None,
        (_, Some(_)) => Some("`kind` is only for an `advise` pattern"),
        (_, None) if conditions.any.is_empty() => Some("`any` needs at least one expression"),
        (_, None) => None,
    };
    if let Some(lack) = lack {
        mistakes.add(&pattern.conditions, lack);
    }
    for expression in conditions.expressions() {
        if let Err(cause) = expression.required() {
            let message = format!("this is no regular expression: {cause}");
            mistakes.add(&expression.source, message);
        }
    }
    for expression in &conditions.any {
        if let Ok(required) = expression.required()
            && (required.clone().rarest().iter()).any(|phrase| phrase.len() < SHORTEST_PHRASE)
        {
            mistakes.add(&expression.source, TOO_BROAD);
        }
    }
    if let Some(of) = pattern.versions.as_ref().map(|versions| &versions.of)
        && !matches!(of.get_ref().as_str(), "terraform" | "opentofu")
        && !of.get_ref().contains('/')
    {
        let message = "give \"terraform\", \"opentofu\" or a provider such as \"hashicorp/aws\"";
        mistakes.add(of, message);
    }
}

/// What `tfw patterns check` asks beyond that.
pub fn complete(pattern: &Pattern, file: &Path, mistakes: &mut Mistakes) {
    let id = pattern.id();
    if file.file_stem().is_none_or(|stem| stem != id) {
        let message = format!("name the file after its id: {id}.toml");
        mistakes.add(&pattern.id, message);
    }
    if pattern.steps().next().is_none() {
        mistakes.add(&pattern.id, "say what to do, in `next_steps`");
    }
    if pattern.examples.hits.is_empty() {
        mistakes.add(&pattern.id, "give an example under `[examples] match`");
    }
    for expression in pattern.conditions().expressions() {
        if let Err(cause) = expression.regex() {
            mistakes.add(&expression.source, cause.to_string());
        }
    }
    for prose in pattern.prose().filter(|p| p.get_ref().trim().is_empty()) {
        mistakes.add(prose, "this text is empty");
    }
    well_filled(pattern, mistakes);
}

/// What the check asks of a built-in pattern beyond that.
pub fn built_in(pattern: &Pattern, mistakes: &mut Mistakes) {
    if pattern.examples.misses.is_empty() {
        mistakes.add(&pattern.id, "give a near miss under `[examples] no_match`");
    }
    if let Some(priority) = &pattern.priority {
        let message = "a built-in pattern has `tier` and `overrides`, and no `priority`";
        mistakes.add(priority, message);
    }
    match (pattern.tier, pattern.action()) {
        (None, _) => mistakes.add(&pattern.id, "give a `tier`, such as \"specific\""),
        (Some(Tier::Absolute), PatternAction::Retry | PatternAction::Advise) => {
            mistakes.add(&pattern.action, "an `absolute` pattern must be a stop");
        }
        _ => {}
    }
    // Otherwise a group could be deleted, and its placeholder would pass for plain text.
    for (prose, Placeholder { name, asks_run, .. }) in pattern.placeholders() {
        if !asks_run && !pattern.has_placeholder(name) {
            mistakes.add(prose, lacks_group(name));
        }
    }
    for prose in pattern.prose() {
        for blank in unlisted_blanks(prose.get_ref()) {
            let message = format!(
                "fill <{blank}> from the error or as {{run.NAME}}, or list it in run-values.toml"
            );
            mistakes.add(prose, message);
        }
    }
}

fn well_filled(pattern: &Pattern, mistakes: &mut Mistakes) {
    let expressions = pattern.conditions().expressions();
    let groups = expressions.flat_map(|expression| expression.group_names());
    let names: Vec<&str> = groups.chain(NAMES).collect();
    for (prose, placeholder) in pattern.placeholders() {
        let name = placeholder.name;
        if placeholder.asks_run && !is_run_value(name) {
            mistakes.add(prose, format!("no run gives {{run.{name}}}"));
        } else if placeholder.asks_run || names.contains(&name) {
            for filter in placeholder.filters.iter().filter(|f| !FILTERS.contains(f)) {
                let known = FILTERS.join(", ");
                let message = format!("`{filter}` is no filter: give {known} or or:WORDS");
                mistakes.add(prose, message);
            }
        } else if let Some(meant) = nearest(name, names.iter().copied()) {
            let message = format!("nothing fills {{{name}}}; did you mean {{{meant}}}?");
            mistakes.add(prose, message);
        } else if placeholder.fallback.is_some() || !placeholder.filters.is_empty() {
            mistakes.add(prose, lacks_group(name));
        }
    }
}

fn lacks_group(name: &str) -> String {
    format!("nothing fills {{{name}}}: add a group (?<{name}>...)")
}
