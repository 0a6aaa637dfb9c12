//! Failed creates that may have made their object. A server can store one and still answer with an
//! error; the next plan then looks the same, and makes a second.

#[cfg(test)]
mod tests;

use std::collections::HashSet;

use super::approved::Approved;
use super::progress::{ApplyProgress, Stage};
use crate::catalog::{Doubt, Finding, PatternAction, Request, import_block};
use crate::diagnose::{
    first_unclaimed, follows_a_create, may_have_gone_through, unfinished_creates,
};
use crate::model::{Address, Operation};
use crate::parse::ApplyStep;
use crate::plan::{State, StoredObject};
use crate::settings::RetryUncertain;

pub const MAY_HAVE_GONE_THROUGH: &str = "The create may have gone through.";

/// A create that must not be repeated.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UncertainCreate {
    /// The position of the error that tells of it.
    pub error: usize,
    pub cause: Uncertainty,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Uncertainty {
    /// The error is the create's own, and does not prove that the call was refused.
    Unproven(Option<Doubt>),
    /// The create at this address printed no error, as when the engine folds similar ones.
    Unreported(String),
}

impl UncertainCreate {
    /// Its address, if that is not its error's.
    pub fn other_address(&self) -> Option<&str> {
        match &self.cause {
            Uncertainty::Unreported(address) => Some(address),
            _ => None,
        }
    }
}

/// The uncertain creates of an attempt. `recorded` are the addresses whose new object is in the
/// state.
pub fn in_run(
    errors: &[Finding],
    steps: &[ApplyStep],
    recorded: &HashSet<&str>,
) -> Vec<UncertainCreate> {
    let touched: HashSet<&str> = steps.iter().map(|step| step.address.as_str()).collect();
    let lost = || unfinished_creates(steps).filter(|address| !recorded.contains(address));
    let unclaimed = first_unclaimed(errors, lost());
    let lost: HashSet<&str> = lost().collect();
    let is_among =
        |set: &HashSet<&str>, e: &Finding| e.address.as_deref().is_some_and(|a| set.contains(a));
    // Old engines name no resource, so their errors may belong to any create that failed.
    let found = unproven(errors, |error| {
        is_among(&lost, error) || (unclaimed.is_some() && !is_among(&touched, error))
    });
    let is_another =
        |error: &Finding| error.action == PatternAction::Retry && is_among(&touched, error);
    let are_all_others = found.is_empty() && !errors.is_empty() && errors.iter().all(is_another);
    let Some(address) = unclaimed.filter(|_| are_all_others) else {
        return found;
    };
    let cause = Uncertainty::Unreported(address.to_owned());
    vec![UncertainCreate { error: 0, cause }]
}

/// The creates of an attempt that left nothing in the state, and that no error of their own shows
/// to have been refused.
pub fn doubted<'a>(
    errors: &[Finding],
    steps: &'a [ApplyStep],
    recorded: &HashSet<&str>,
) -> Vec<&'a str> {
    let with = |test: fn(&&Finding) -> bool| -> HashSet<_> {
        let errors = errors.iter().filter(test);
        errors.filter_map(|e| e.address.as_deref()).collect()
    };
    let (named, unproven) = (with(|_| true), with(|error| may_have_gone_through(error)));
    let lost = unfinished_creates(steps).filter(|address| !recorded.contains(address));
    (lost.filter(|address| unproven.contains(address) || !named.contains(address))).collect()
}

/// The uncertain creates of a log, which shows neither the state nor, at times, what the call was.
pub fn in_log(errors: &[Finding], accepted: &RetryUncertain) -> Vec<UncertainCreate> {
    unproven(errors, |error| match error.operation {
        _ if is_accepted(error.address.as_deref(), accepted) => false,
        Some(operation) => operation == Operation::Create,
        None => follows_a_create(error),
    })
}

/// Whether the settings accept a duplicate of the object at this address.
pub fn is_accepted(address: Option<&str>, accepted: &RetryUncertain) -> bool {
    accepted.allows(address.and_then(|address| Address::new(address).resource_type()))
}

fn unproven(errors: &[Finding], is_create: impl Fn(&Finding) -> bool) -> Vec<UncertainCreate> {
    let errors = errors.iter().enumerate();
    (errors.filter(|(_, error)| may_have_gone_through(error) && is_create(error)))
        .map(|(position, error)| UncertainCreate {
            error: position,
            cause: Uncertainty::Unproven(error.cure.as_ref().and_then(|cure| cure.doubt)),
        })
        .collect()
}

/// The addresses where a failed create left its object in the state. A tainted object may also be
/// the old one, put back after a create-first replacement failed. `before` is the state that the
/// attempt started from, where a plan file gives it.
pub fn half_made<'a>(
    state: &'a State,
    before: Option<&State>,
    approved: &Approved,
    progress: &ApplyProgress,
) -> HashSet<&'a str> {
    let is_new = |object: &&StoredObject| {
        if let Some(before) = before {
            return !before.holds(object);
        }
        let address = object.address.as_str();
        let deposed_now = state.at(address).filter(|o| o.deposed.is_some()).count();
        progress.of(address).delete == Stage::Finished
            || match approved.at(address) {
                Some(change) if change.action.replaces() => {
                    deposed_now > approved.deposed_count(address)
                }
                change => change.is_some_and(|change| change.action.creates()),
            }
    };
    let is_tainted = |object: &&StoredObject| object.tainted && object.deposed.is_none();
    let made = state.objects.iter().filter(is_tainted).filter(is_new);
    made.map(|object| object.address.as_str()).collect()
}

/// Turns their errors into stops, with the steps that check for the object and import it.
pub fn advise(errors: &mut [Finding], creates: &[UncertainCreate]) {
    for create in creates {
        let Some(error) = errors.get_mut(create.error) else {
            continue;
        };
        let unreported =
            |other| format!("The create of {other} failed too, with no error of its own.");
        let reason = match &create.cause {
            Uncertainty::Unproven(doubt) => describe(*doubt).to_owned(),
            Uncertainty::Unreported(other) => unreported(other),
        };
        let address = create.other_address().or(error.address.as_deref());
        let block = import_block(address, None);
        let steps = [
            format!(
                "{MAY_HAVE_GONE_THROUGH} {reason} Before you apply again, look for the object \
                 in the provider's console or API."
            ),
            format!("If it exists, import it:\n{block}"),
            format!(
                "If not, apply again. Where a duplicate would do no harm, `--retry-uncertain{}` \
                 retries such creates.",
                (address.and_then(|own| Address::new(own).resource_type()))
                    .map_or(String::new(), |t| format!("={t}"))
            ),
        ];
        error.action = PatternAction::Stop;
        error.next_steps.splice(0..0, steps);
    }
}

/// The same for the creates at these addresses, which only a retry's plan showed to be unsafe.
pub fn advise_late(findings: &mut [Finding], addresses: &[String]) {
    for address in addresses {
        let is_its = |f: &Finding| f.address.as_ref() == Some(address) && f.cure.is_some();
        let Some(error) = findings.iter().rposition(is_its) else {
            continue;
        };
        let finding = &mut findings[error];
        (finding.next_steps).retain(|step| !step.starts_with(MAY_HAVE_GONE_THROUGH));
        let cause = Uncertainty::Unproven(finding.cure.as_ref().and_then(|cure| cure.doubt));
        advise(findings, &[UncertainCreate { error, cause }]);
    }
}

fn describe(doubt: Option<Doubt>) -> &'static str {
    match doubt {
        Some(Doubt::LaterStep) => "The call that failed may have come after the create.",
        Some(Doubt::EarlierTry) => {
            "This is the last of several tries, and hides how the others ended."
        }
        Some(Doubt::UnnamedCall) => "The error does not show which call failed.",
        Some(Doubt::NoRefusal) | None => "Such an error can come after the work is done.",
    }
}

/// Adds a caution to a log's curable error that does not show whether its call was a create.
pub fn caution(error: &mut Finding, accepted: &RetryUncertain) {
    if is_accepted(error.address.as_deref(), accepted) {
        return;
    }
    // Most refusals that name no resource are about a download or a backend.
    let may_be_a_create = error.cure.as_ref().is_some_and(|cure| {
        cure.request != Request::Refused
            || error.address.is_some()
            || cure.doubt == Some(Doubt::NoRefusal)
    });
    if may_be_a_create && error.operation.is_none() && may_have_gone_through(error) {
        let step = "If this call was a create, check first whether the object exists: a second \
                    apply would make another.";
        error.next_steps.push(step.to_owned());
    }
}
