//! A server can store an object and still answer with an error. The next plan then looks the same,
//! and makes a second one.

use std::collections::HashSet;

use super::approved::Approved;
use super::ledger::{Ledger, Progress};
use crate::catalog::{Action, Finding, Request};
use crate::output::{Operation, Step};
use crate::plan::{State, StoredObject};

/// Turns the errors of a live attempt that may hide a created object into stops. `is_recorded`
/// says whether the state holds the object that was being created at an address.
pub fn stop_in_run(errors: &mut [Finding], steps: &[Step], is_recorded: impl Fn(&str) -> bool) {
    let touched: HashSet<&str> = steps.iter().map(|step| step.address.as_str()).collect();
    let lost: HashSet<&str> = (steps.iter())
        .filter(|step| step.operation == Operation::Create && !step.finished)
        .map(|step| step.address.as_str())
        .filter(|address| !is_recorded(address))
        .collect();
    let named: HashSet<_> = errors.iter().filter_map(|e| e.address.as_deref()).collect();
    // Old engines name no resource, so their errors may belong to any create that failed.
    let has_unclaimed_create = lost.iter().any(|address| !named.contains(address));
    for error in errors
        .iter_mut()
        .filter(|error| may_have_gone_through(error))
    {
        match error.address.as_deref().filter(|a| touched.contains(a)) {
            Some(address) if lost.contains(address) => stop(error),
            None if has_unclaimed_create => stop(error),
            _ => {}
        }
    }
}

/// The addresses where a failed create left its object in the state. A tainted object may also be
/// the old one, put back after a create-first replacement failed. `before` is the state that the
/// attempt started from, where a plan file gives it.
pub fn half_made<'a>(
    state: &'a State,
    before: Option<&State>,
    approved: Option<&Approved>,
    ledger: &Ledger,
) -> HashSet<&'a str> {
    let is_new = |object: &&StoredObject| {
        if let Some(before) = before {
            return !before.holds(object);
        }
        let address = object.address.as_str();
        let is_deposed_here =
            |other: &&StoredObject| other.address == address && other.deposed.is_some();
        let deposed_now = state.objects.iter().filter(is_deposed_here).count();
        ledger.of(address).delete == Progress::Finished
            || approved.is_some_and(|approved| match approved.at(address) {
                Some(change) if change.action.replaces() => {
                    deposed_now > approved.deposed_count(address)
                }
                change => change.is_some_and(|change| change.action.creates()),
            })
    };
    let tainted = state
        .objects
        .iter()
        .filter(|o| o.tainted && o.deposed.is_none());
    tainted
        .filter(is_new)
        .map(|object| object.address.as_str())
        .collect()
}

/// As `stop_in_run`, for a log, which shows neither the state nor, at times, what the call was.
pub fn stop_in_log(errors: &mut [Finding]) {
    for error in errors
        .iter_mut()
        .filter(|error| may_have_gone_through(error))
    {
        let request = error.cure.as_ref().map(|cure| cure.request);
        match (error.operation, request) {
            (Some(Operation::Create), _) | (None, Some(Request::Accepted)) => stop(error),
            (None, _) => error.next_steps.push(
                "If this call was a create, check first whether the object exists: a second \
                 apply would make another."
                    .to_owned(),
            ),
            (Some(_), _) => {}
        }
    }
}

/// Says so where an object to import is probably this run's own.
pub fn note_earlier_creates(errors: &mut [Finding], earlier: &[Finding]) {
    let may_have_created = |e: &&Finding| {
        may_have_gone_through(e) && e.operation == Some(Operation::Create) && e.address.is_some()
    };
    let suspects: Vec<_> = earlier.iter().filter(may_have_created).collect();
    for error in errors
        .iter_mut()
        .filter(|e| e.cure.is_none() && advises_import(e))
    {
        if let Some(suspect) = suspects.iter().find(|e| e.address == error.address) {
            error.explanation += &format!(
                " Attempt {} of this run probably created it, although that call failed.",
                suspect.attempt
            );
        }
    }
}

fn may_have_gone_through(error: &Finding) -> bool {
    let request = error.cure.as_ref().map(|cure| cure.request);
    error.action == Action::Retry && request != Some(Request::Refused)
}

fn advises_import(error: &Finding) -> bool {
    error.next_steps.iter().any(|step| step.contains("import"))
}

fn stop(error: &mut Finding) {
    error.action = Action::Stop;
    let address = error.address.as_deref().unwrap_or("<address>");
    let steps = [
        "The create may have gone through. Before you apply again, look for the object in the \
         provider's console or API."
            .to_owned(),
        format!(
            "If it exists, import it:\n  import {{\n    to = {address}\n    id = \"<its id>\"\n  }}"
        ),
        "If not, apply again. Where a duplicate would do no harm, `--retry-uncertain` retries such \
         creates."
            .to_owned(),
    ];
    error.next_steps.splice(0..0, steps);
}

#[cfg(test)]
mod tests {
    use super::super::decision::tests::curable;
    use super::*;
    use crate::catalog::Cure;

    fn error(address: &str, request: Request) -> Finding {
        let cure = Cure {
            request,
            ..Cure::default()
        };
        curable(address, cure)
    }

    fn action_in_run(error: Finding, operation: Operation, is_recorded: bool) -> Action {
        let step = Step {
            address: "a.a".to_owned(),
            deposed: None,
            operation,
            finished: false,
            ran_script: false,
        };
        let mut errors = [error];
        stop_in_run(&mut errors, &[step], |_| is_recorded);
        errors[0].action
    }

    #[test]
    fn only_a_create_that_left_no_trace_and_no_proof_of_refusal_stops() {
        use {Action::*, Operation::*, Request::*};
        assert_eq!(action_in_run(error("a.a", Unknown), Create, false), Stop);
        assert_eq!(action_in_run(error("", Unknown), Create, false), Stop);
        assert_eq!(action_in_run(error("a.a", Unknown), Create, true), Retry);
        assert_eq!(action_in_run(error("a.a", Refused), Create, false), Retry);
        assert_eq!(action_in_run(error("a.a", Accepted), Update, false), Retry);
    }

    #[test]
    fn a_log_that_does_not_show_the_call_gets_a_caution() {
        let mut errors = [
            error("a.a", Request::Unknown),
            error("a.a", Request::Accepted),
        ];
        stop_in_log(&mut errors);
        assert_eq!(
            errors.each_ref().map(|e| e.action),
            [Action::Retry, Action::Stop]
        );
        assert!(errors[0].next_steps[0].starts_with("If this call was a create"));
    }
}
