//! Words the errors of a Terragrunt log for their units.

use std::collections::{HashMap, VecDeque};

use crate::catalog::Finding;
use crate::logs::Log;
use crate::model::{in_terragrunt_unit, terragrunt_command};

/// Names each error's unit, and has Terragrunt run the commands that start with `engine`. The
/// errors are those of the log that were cured, or else the others.
pub fn name_units(errors: &mut [Finding], log: &Log, are_cured: bool, engine: &str) {
    let mut calls = HashMap::<_, VecDeque<_>>::new();
    for (position, (error, call)) in (log.reading.diagnostics.iter().zip(&log.calls)).enumerate() {
        if log.cured.binary_search(&position).is_ok() == are_cured {
            let key = (error.summary.clone(), error.detail.clone());
            calls.entry(key).or_default().push_back(call);
        }
    }
    for error in errors {
        let queue = calls.get_mut(&(error.summary.clone(), error.detail.clone()));
        let Some(Some(call)) = queue.and_then(VecDeque::pop_front) else {
            continue;
        };
        let folder = call.folder.as_deref();
        error.explanation.extend(folder.map(in_terragrunt_unit));
        let command = terragrunt_command(folder, call.program);
        for step in &mut error.next_steps {
            *step = step.replace(&format!("`{engine} "), &format!("`{command} "));
        }
    }
}
