//! Gathers what the lines say into a [`Reading`], within the limits.

use std::collections::HashSet;

use super::errors::fields::for_each_diagnostic;
use super::errors::raw::RawError;
use super::limits::{Limits, VALUE_CHANGES};
use super::text::{contains_any, starts_with_any};
use super::{Reading, ValueChange, loses_state};
use crate::model::Diagnostic;

/// Past the limit on errors nothing is retried, so only enough are kept to show what went wrong.
const KEPT_PAST_LIMIT: usize = 1_000;

const INTERRUPTS: [&str; 3] = [
    "Interrupt received",
    "Two interrupts received",
    "Stopping operation...",
];

/// An error with the number of its first line.
pub struct NumberedError {
    pub line_number: usize,
    pub diagnostic: Diagnostic,
}

/// What has been read so far, and the limits that are left.
#[derive(Default)]
pub struct Collector {
    pub limits: Limits,
    pub reading: Reading,
    /// The number of the latest line.
    pub line_number: usize,
    /// The line from which Terragrunt prints errors a second time.
    pub repeats_from: Option<usize>,
    changed_values: HashSet<(String, String)>,
}

impl Collector {
    /// Adds the diagnostics of one error to `errors`, as far as the limits allow.
    pub fn add_error(
        &mut self,
        error: RawError,
        line_number: usize,
        errors: &mut Vec<NumberedError>,
    ) {
        for_each_diagnostic(error, &mut |diagnostic| {
            let is_admitted = self.limits.admit_error(size(&diagnostic));
            if is_admitted {
                errors.push(NumberedError {
                    line_number,
                    diagnostic,
                });
            } else {
                self.reading.state_not_saved |= loses_state(&diagnostic);
            }
            is_admitted
        });
    }

    /// Adds each attribute's change once, however often it was printed.
    pub fn add_value_changes(&mut self, changes: Vec<ValueChange>) {
        for change in changes {
            let key = (change.address.clone(), change.attribute.clone());
            if self.changed_values.len() < VALUE_CHANGES && self.changed_values.insert(key) {
                self.reading.value_changes.push(change);
            }
        }
    }

    /// Notes a line in which the engine may name itself, or say that it was interrupted.
    pub fn note_remark(&mut self, text: &str) {
        self.reading.interrupted |= starts_with_any(text, &INTERRUPTS);
        let opentofu = text.strip_prefix("OpenTofu ");
        self.reading.names_opentofu |= opentofu.is_some();
        if let Some(rest) = opentofu.or_else(|| text.strip_prefix("Terraform "))
            && let Some(rest) = (rest.strip_prefix("version: ")).or_else(|| rest.strip_prefix('v'))
        {
            self.note_version(rest.split_whitespace().next().unwrap_or_default());
        }
    }

    /// Notes a line of stdout that may belong to an old engine's notice of a failed unlock.
    pub fn note_unlock(&mut self, text: &str) {
        const LONGEST_NOTICE: usize = 4096;
        const LAST_WORDS: &str = "Terraform acquires a lock";
        match &mut self.reading.unlock_notice {
            None if text == "Error releasing the state lock!" => {
                self.reading.unlock_notice = Some(Diagnostic {
                    summary: text.to_owned(),
                    ..Diagnostic::default()
                });
            }
            Some(Diagnostic { detail, .. })
                if detail.len() < LONGEST_NOTICE && !detail.contains(LAST_WORDS) =>
            {
                detail.extend((!detail.is_empty()).then_some('\n'));
                detail.push_str(text);
            }
            _ => {}
        }
    }

    pub fn note_version(&mut self, version: &str) {
        let is_version_char = |c: char| c.is_ascii_alphanumeric() || ".-+".contains(c);
        if version.starts_with(|c: char| c.is_ascii_digit()) && version.chars().all(is_version_char)
        {
            self.reading.engine_version = Some(version.to_owned());
        }
    }

    /// Sorts the errors by line, and drops the repeats and the surplus.
    pub fn put_in_order(&self, errors: &mut Vec<NumberedError>) {
        errors.sort_by_key(|error| error.line_number);
        if let Some(from) = self.repeats_from {
            let mut seen = HashSet::new();
            errors.retain(|e| seen.insert(identity(&e.diagnostic)) || e.line_number < from);
        }
        if self.limits.refused_an_error() {
            let mut room = 0..KEPT_PAST_LIMIT;
            errors.retain(|error| loses_state(&error.diagnostic) || room.next().is_some());
        }
    }

    pub fn into_reading(self, errors: Vec<NumberedError>) -> Reading {
        let mut reading = self.reading;
        reading.diagnostics = errors.into_iter().map(|error| error.diagnostic).collect();
        for error in &reading.diagnostics {
            reading.state_not_saved |= loses_state(error);
            reading.interrupted |=
                matches!(&*error.summary, "execution halted" | "operation canceled");
            reading.names_opentofu |= contains_any(&error.detail, &["OpenTofu", ".opentofu.org/"]);
        }
        reading.incomplete = self.limits.into_reason();
        reading
    }
}

/// What two copies of an error share. Terragrunt drops blank lines from the first copy only, so
/// white space is left out.
fn identity(error: &Diagnostic) -> (Option<String>, String) {
    let words = error.summary.split_whitespace();
    let text = words.chain(error.detail.split_whitespace()).collect();
    (error.address.clone(), text)
}

/// The number of bytes of text that an error holds.
fn size(error: &Diagnostic) -> usize {
    let optional = [
        &error.address,
        &error.attribute,
        &error.provider,
        &error.old_value,
        &error.new_value,
        &error.file,
        &error.block,
    ];
    let optional: usize = optional.into_iter().flatten().map(String::len).sum();
    error.summary.len() + error.detail.len() + optional
}
