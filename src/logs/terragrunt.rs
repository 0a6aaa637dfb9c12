//! Which Terragrunt unit each line of a log comes from.

use std::collections::HashMap;

use crate::model::{Diagnostic, TERRAGRUNT_CACHE};
use crate::parse::collector::NumberedError;

/// A run of the engine by Terragrunt, as far as a log shows it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TerragruntCall {
    /// The unit's folder. None for the one that Terragrunt was started in.
    pub folder: Option<String>,
    /// What Terragrunt ran, if that is an engine or tfw under its usual name.
    pub program: Option<&'static str>,
}

#[derive(Default)]
pub struct TerragruntLines {
    /// The numbers of the lines at which the call changes.
    changes: Vec<(usize, Option<TerragruntCall>)>,
    /// The call whose errors Terragrunt's summary is repeating.
    repeated: Option<TerragruntCall>,
}

impl TerragruntLines {
    pub fn note(&mut self, line: &str, number: usize) {
        if let Some(call) = in_summary(line) {
            self.repeated = Some(call);
        } else if self.repeated.is_some() && line.ends_with("  exit status 1") {
            self.repeated = None;
        }
        let call = in_prefix(line).or_else(|| self.repeated.clone());
        if self.changes.last().and_then(|(_, last)| last.as_ref()) != call.as_ref() {
            self.changes.push((number, call));
        }
    }

    /// The call of each error, by its line. One with no prefix takes that of its copies in the
    /// summary, if they agree.
    pub fn calls(&self, errors: &[NumberedError]) -> HashMap<usize, TerragruntCall> {
        if self.changes.is_empty() {
            return HashMap::new();
        }
        let own = |error: &NumberedError| {
            let after = (self.changes).partition_point(|(line, _)| *line <= error.line_number);
            self.changes.get(after.checked_sub(1)?)?.1.as_ref()
        };
        let key = |e: &Diagnostic| (e.summary.clone(), e.address.clone(), e.line);
        let mut of_copies = HashMap::new();
        for (error, call) in errors.iter().filter_map(|e| Some((e, own(e)?))) {
            let agreed = of_copies
                .entry(key(&error.diagnostic))
                .or_insert(Some(call));
            agreed.take_if(|first| *first != call);
        }
        let call = |error: &NumberedError| {
            let call = own(error).or_else(|| *of_copies.get(&key(&error.diagnostic))?)?;
            Some((error.line_number, call.clone()))
        };
        errors.iter().filter_map(call).collect()
    }
}

/// Reads `12:00:00.000 STDERR [app] tofu: `.
fn in_prefix(line: &str) -> Option<TerragruntCall> {
    let (before, rest) = (line.split_once(" STDERR ")).or_else(|| line.split_once(" ERROR  "))?;
    let time = before.rsplit([' ', '\t']).next()?.as_bytes();
    let (folder, rest) = match rest.strip_prefix('[') {
        Some(rest) => rest.split_once("] ")?,
        None => (".", rest),
    };
    let (program, _) = rest.split_once(':')?;
    let is_time = matches!(time, [_, _, b':', _, _, b':', _, _, b'.', _, _, _]);
    (is_time && !program.contains(' ')).then(|| call(folder, program))
}

/// Reads `* Failed to execute "tofu apply" in ./app/.terragrunt-cache/...`.
fn in_summary(line: &str) -> Option<TerragruntCall> {
    let (_, rest) = line.split_once("* Failed to execute \"")?;
    let (command, folder) = rest.rsplit_once("\" in ")?;
    let program = command.split(' ').next()?.rsplit('/').next()?;
    Some(call(folder.split_once(TERRAGRUNT_CACHE)?.0, program))
}

fn call(folder: &str, program: &str) -> TerragruntCall {
    let folder = folder.trim_start_matches("./").trim_end_matches('/');
    let usual = ["terraform", "tofu", "tfw"];
    TerragruntCall {
        folder: (!matches!(folder, "" | ".")).then(|| folder.to_owned()),
        program: usual.into_iter().find(|name| *name == program),
    }
}
