//! Recognises the errors which say that the engine could not store the state.

use super::errors::openings::{is_about_migration, quotes_a_script};
use super::operation::named_by_opening;
use super::text::{contains_any, starts_with_any};
use crate::model::Diagnostic;

/// Whether this error says that the engine could not store the state.
pub fn loses_state(error: &Diagnostic) -> bool {
    if quotes_a_script(&error.summary) {
        return false;
    }
    let is_unmistakable = error.summary.contains("Failed to persist state to backend")
        || error.summary == "Failed to save state"
            && error.detail.starts_with("Error saving state")
        || error.detail.contains("state push errored.tfstate");
    // The engine lays its failure to store the state on no resource.
    let is_providers = error.address.is_some() || error.block.is_some();
    let in_detail = || {
        starts_with_state_not_saved(&error.detail)
            && says_state_not_saved(&format!("{}: {}", error.summary, error.detail))
    };
    is_unmistakable || !is_providers && (says_state_not_saved(&error.summary) || in_detail())
}

/// The error without the engine's words for a lost state, which leaves the backend's own. None for
/// the notice that only says where the state was put instead.
pub fn cause_of_unsaved_state(error: &Diagnostic) -> Option<Diagnostic> {
    if error.summary.contains("Failed to persist state to backend") {
        return None;
    }
    let clauses = error.summary.split(": ").chain(error.detail.split(": "));
    let own = clauses.filter(|clause| !clause.is_empty() && !starts_with_state_not_saved(clause));
    Some(Diagnostic {
        summary: own.collect::<Vec<_>>().join(": ").replace('\n', " "),
        ..Diagnostic::default()
    })
}

/// Whether a chain of causes says that the engine could not store the state. Providers and
/// backends use the same words for other things, so what leads up to them decides.
pub fn says_state_not_saved(text: &str) -> bool {
    if !text.contains("state") || quotes_a_script(text) {
        return false;
    }
    let clauses: Vec<_> = text.split(": ").collect();
    let says_so = |clause: &&str| starts_with_state_not_saved(clause);
    let Some(at) = clauses.iter().position(says_so) else {
        return false;
    };
    let (lead, rest) = clauses.split_at(at);
    let lead = lead.strip_prefix(&["Error"]).unwrap_or(lead);
    let is_a_run = |clause: &&str| {
        let words = [
            "terraform",
            "tofu",
            "terragrunt",
            "apply",
            "backend",
            "exit status",
        ];
        contains_any(&clause.to_ascii_lowercase(), &words)
    };
    let is_other_work =
        |clause: &&str| is_about_migration(clause) || named_by_opening(clause).is_some();
    let is_capitalised = matches!(rest, [clause, ..] if clause.starts_with(char::is_uppercase));
    !lead.iter().any(is_other_work)
        && (lead.is_empty() || is_capitalised || lead.iter().any(is_a_run))
}

/// Whether the text starts with "Failed to persist state to backend" or one of its kin.
pub fn starts_with_state_not_saved(text: &str) -> bool {
    const VERBS: [&str; 7] = [
        "persist", "sav", "writ", "upload", "serializ", "stor", "push",
    ];
    const FILLERS: [&str; 12] = [
        "the", "new", "current", "imported", "updated", "local", "remote", "resource", "instance",
        "output", "value", "in",
    ];
    let failures = [
        "Failed to ",
        "failed to ",
        "Also failed to ",
        "Error ",
        "error ",
    ];
    let Some(rest) = failures.iter().find_map(|start| text.strip_prefix(start)) else {
        return false;
    };
    if rest.starts_with("create local state file") {
        return true;
    }
    let mut words = rest.split_ascii_whitespace();
    if !starts_with_any(words.next().unwrap_or_default(), &VERBS) {
        return false;
    }
    let mut words = words.skip_while(|word| FILLERS.contains(word));
    match words.next() {
        Some("state:" | "state." | "state,") => true,
        // A provider can fail to write a "state machine".
        Some("state") => words.next().is_none_or(|next| {
            let next = next.trim_end_matches([':', '.']);
            matches!(next, "to" | "file" | "after" | "in" | "MD5") || next.contains("tfstate")
        }),
        _ => false,
    }
}
