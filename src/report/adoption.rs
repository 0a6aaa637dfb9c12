//! What a terminal says of objects outside the state: one command, and not a block for each.

use std::collections::HashSet;

use super::Record;
use super::prose::counted;
use crate::catalog::Finding;

/// The message that leads to `command`, which is the record's `fix_command`, redacted.
pub fn offer(record: &Record, command: &str) -> String {
    let objects = counted(strays(record), "object");
    format!("to look for {objects} outside the state, and import what is there:\n  {command}")
}

/// The findings without their import blocks, where one command stands for several. The record keeps
/// the blocks, since whoever reads a report may have no history to work from.
pub fn shortened<'a>(record: &Record, findings: impl Iterator<Item = &'a Finding>) -> Vec<Finding> {
    let mut findings: Vec<_> = findings.cloned().collect();
    if record.fix_command.is_some() && strays(record) > 1 {
        findings.iter_mut().for_each(shorten);
    }
    findings
}

fn strays(record: &Record) -> usize {
    let strays = record.findings.iter().filter_map(|f| f.import.as_ref());
    HashSet::<_>::from_iter(strays.filter_map(|stray| stray.address.as_ref())).len()
}

fn shorten(finding: &mut Finding) {
    let Some(stray) = &finding.import else {
        return;
    };
    // A step that gives part of an unknown id says more than `tfw fix` can.
    let is_replaced = |step: &String| {
        let parts: Vec<_> = step.split('`').collect();
        let is_command = matches!(parts[..], [_, words, _] if words.contains(" import "));
        (is_command || step.contains("import {"))
            && (stray.id.is_some() || step.contains("<its id>"))
    };
    if let Some(first) = finding.next_steps.iter().position(is_replaced) {
        finding.next_steps.retain(|step| !is_replaced(step));
        let step = match finding.next_steps.iter().any(|s| s.starts_with("If not,")) {
            true => "If it exists, import it with the `tfw fix` command below.",
            false => "To manage it here, import it with the `tfw fix` command below.",
        };
        finding.next_steps.insert(first, step.to_owned());
    }
}
