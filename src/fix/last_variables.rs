//! The variables of the last run, for a `tfw fix` that is given none. With other values its plans
//! would be of another stack.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use crate::engine::{Invocation, Role};
use crate::report::{Console, Record};

/// Gives the plans the last run's variables files, and names the variables that no record keeps.
pub fn carry_over(invocation: &mut Invocation, past: &[Record], console: &mut Console) {
    let has_own = !invocation.flags_for(&[Role::Variable]).is_empty();
    let Some(last) = last_to_plan(past).filter(|_| !has_own) else {
        return;
    };
    let text = |value: &OsStr| value.to_string_lossy().into_owned();
    // A pipe, as from `-var-file=<(...)`, went with its run.
    let is_there = |file: &String| invocation.directory().join(Path::new(file)).is_file();
    let (files, gone): (Vec<_>, Vec<_>) = last.values("var-file").map(text).partition(is_there);
    let name = |pair: String| format!("-var {}", pair.split('=').next().unwrap_or_default());
    let missing = (last.values("var").map(text).map(name))
        .chain(gone.iter().map(|file| format!("-var-file={file}")));
    let missing = Vec::from_iter(missing).join(", ");
    if !files.is_empty() {
        let flags = Vec::from_iter(files.iter().map(|file| format!("-var-file={file}"))).join(" ");
        console.comment(&format!("planning with {flags}, as the last run did."));
        invocation.set_flag("var-file", files);
    }
    if !missing.is_empty() {
        console.tell(&format!(
            "the last run also had {missing}, which tfw cannot repeat. If that matters, give all \
             its variables after `--`."
        ));
    }
}

/// The newest command that made a plan of its own.
fn last_to_plan(past: &[Record]) -> Option<Invocation> {
    past.iter().find_map(|record| {
        let words = shell_words::split(&record.attempts.as_ref()?.first()?.command).ok()?;
        let arguments = words.into_iter().skip(1).map(OsString::from);
        let command = Invocation::parse(arguments.collect(), |_| None);
        let plans = command.applies() || command.subcommand() == Some("plan");
        (plans && command.operands().is_empty()).then_some(command)
    })
}
