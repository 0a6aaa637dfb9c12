//! Which of a plan's differences are no edit of the user's: those that the plan itself gives away,
//! those that an earlier run named, and those that something else has made.

mod case;
mod evidence;

use std::collections::HashMap;

use super::advice::in_plan;
use super::causes::{CauseFinder, DiffCause};
use super::remedies::point_at_source;
use super::returns::{is_only_stored, names_a_trigger};
use super::subject::Advisor;
use crate::catalog::Finding;
use crate::model::Address;
use crate::plan::Plan;
use case::ChangeCase;
pub use evidence::{KnownDiff, Proof, Witnesses};

/// The diffs of this plan that tfw knows of. An ordinary change is not among them.
pub fn known_diffs(plan: &Plan, witnesses: &Witnesses) -> Vec<KnownDiff> {
    let Witnesses {
        configuration,
        catalog,
        context,
        ..
    } = witnesses;
    let advisor: Advisor = &|kind, subject| catalog.advise(kind, subject, context);
    let finder = CauseFinder::new(plan, configuration, advisor);
    let drift: HashMap<_, _> = plan.drift.iter().map(|c| (&c.address, c)).collect();
    let mut spelt = in_plan(plan, catalog, context);
    let (mut known, mut followers) = (Vec::new(), Vec::new());
    for change in plan.pending().filter(|change| change.deposed.is_none()) {
        let is_own = |finding: &Finding| finding.address.as_ref() == Some(&change.address);
        let case = ChangeCase {
            change,
            drift: drift.get(&change.address).copied(),
            spelt: spelt.extract_if(.., |finding| is_own(finding)).collect(),
            returned: witnesses.returned.iter().filter(|f| is_own(f)).collect(),
            earlier: (witnesses.earlier.iter().copied().filter(|f| is_own(f))).collect(),
            witnesses,
        };
        for diff in case.diffs(&finder) {
            match (&diff.cause, diff.proof) {
                (DiffCause::Follows(_), Proof::Plan) => followers.push(diff),
                _ => known.push(diff),
            }
        }
    }
    for diff in known
        .iter_mut()
        .filter(|diff| fires_a_trigger(diff, &followers))
    {
        diff.proof = Proof::Trigger;
    }
    add_followers(&mut known, followers);
    let mut findings: Vec<_> = known.iter().map(|diff| diff.finding.clone()).collect();
    point_at_source(&mut findings, configuration);
    let located = |(diff, finding)| KnownDiff { finding, ..diff };
    known.into_iter().zip(findings).map(located).collect()
}

/// Whether an object that lives in the state alone is new in every run so that another is replaced.
fn fires_a_trigger(diff: &KnownDiff, followers: &[KnownDiff]) -> bool {
    let is_triggered = |follower: &KnownDiff| {
        follows(follower, diff)
            && (follower.finding.attribute.as_deref()).is_none_or(names_a_trigger)
    };
    matches!(diff.cause, DiffCause::ChangingFunction(_))
        && is_only_stored(&diff.address)
        && followers.iter().any(is_triggered)
}

/// A change that follows another is as perpetual, or as intended, as that one is.
fn add_followers(known: &mut Vec<KnownDiff>, mut followers: Vec<KnownDiff>) {
    let mut next = 0;
    while let Some(leader) = known.get(next) {
        next += 1;
        if leader.proof == Proof::Drift {
            continue;
        }
        let proof = match leader.proof {
            Proof::Trigger => Proof::Trigger,
            _ => Proof::Plan,
        };
        let found = Vec::from_iter(followers.extract_if(.., |diff| follows(diff, leader)));
        known.extend(found.into_iter().map(|diff| KnownDiff { proof, ..diff }));
    }
}

/// The leader may be in a module that calls the follower's, and passes it a value.
fn follows(follower: &KnownDiff, leader: &KnownDiff) -> bool {
    let DiffCause::Follows(resource) = &follower.cause else {
        return false;
    };
    let module = leader.address.rsplit_once(resource);
    Address::new(&leader.address).resource() == resource
        && module.is_some_and(|(module, _)| follower.address.starts_with(module))
}
