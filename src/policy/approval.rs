//! Whether a retry's plan stays inside what was approved. `docs/retries.md` states the rules.

mod describe;
mod recurring;
mod review;
#[cfg(test)]
mod tests;
mod values;

use super::cause::Causes;
use super::evidence::Evidence;
use super::outside_changes::undone_by;
use super::progress::{ObjectProgress, Stage};
use crate::catalog::TypeFacts;
use crate::model::{Action, Address, Reason};
use crate::plan::Change;
use crate::settings::Scope;
pub use describe::{AppliedValue, describe_value};
pub use recurring::recurring;
pub use review::{ChangeKind, Objection, Review, ReviewedChange, Rules};

/// Reviews each change of a retry's plan.
pub fn check<'a>(evidence: &Evidence<'a>, types: &TypeFacts, rules: Rules) -> Review<'a> {
    let mut causes = Causes::new(evidence);
    let pending = evidence.objects.changes.iter().filter(|c| c.is_pending());
    let items = pending.map(|change| review(change, evidence, types, &mut causes));
    Review {
        rules,
        items: items.collect(),
    }
}

fn review<'a>(
    change: &'a Change,
    evidence: &Evidence<'a>,
    types: &TypeFacts,
    causes: &mut Causes,
) -> ReviewedChange<'a> {
    let approved = evidence.approved.counterpart(change);
    let done = evidence.progress.of(change.stored_address());
    let mut item = ReviewedChange {
        change,
        approved,
        kind: kind_of_action(change, approved, done),
        new_values: Vec::new(),
        objection: None,
    };
    item.new_values = values::new_values(&item, evidence, causes);
    if item.kind == ChangeKind::Approved && !item.new_values.is_empty() {
        item.kind = ChangeKind::Settled;
    }
    if item.kind.least_scope() < Scope::Any && change.deposed.is_none() {
        item.objection = (irreversible(&item, types))
            .or_else(|| runs_script_again(change, done).then_some(Objection::RunsScriptAgain))
            .or_else(|| undone_by(change, approved, evidence).map(Objection::Undoes))
            .or_else(|| values::missing_cause(&item, evidence, causes));
    }
    item
}

/// Whether a provisioner that has begun would begin again. None runs when a tainted object is deleted.
fn runs_script_again(change: &Change, done: &ObjectProgress) -> bool {
    let runs_destroy_script = change.action.deletes() && change.reason != Some(Reason::Tainted);
    (change.action.creates() && done.ran_create_script)
        || (runs_destroy_script && done.ran_destroy_script)
}

/// The objection to deleting an object of this run for good. The deletion of any other was approved,
/// or is refused anyway.
fn irreversible(item: &ReviewedChange, types: &TypeFacts) -> Option<Objection> {
    use ChangeKind::{ReplacesOwn, ReplacesOwnTainted};
    if !matches!(item.kind, ReplacesOwnTainted | ReplacesOwn) {
        return None;
    }
    let address = Address::new(&item.change.address);
    let kind = address.resource_type().unwrap_or_default();
    // A create that failed may have stored few of its attributes, so the planned ones count too.
    let values = item.change.values.as_ref()?;
    let mut sides = [&values.before, &values.after].into_iter();
    match sides.clone().find_map(|side| types.protection(kind, side)) {
        Some(attribute) => Some(Objection::Protected(attribute.to_owned())),
        None => (sides.any(|side| types.holds_name(kind, side))).then_some(Objection::HoldsName),
    }
}

fn kind_of_action(change: &Change, approved: Option<&Change>, done: &ObjectProgress) -> ChangeKind {
    let was = approved.map_or(Action::NoOp, |approved| approved.action);
    let allowed_if = |condition| match condition {
        true => ChangeKind::Approved,
        false => ChangeKind::Forbidden,
    };
    // The engine creates only at an address that its plan empties or replaces. So once a create
    // has begun, what stands there is this run's own, or was approved for deletion.
    let create_began = done.create != Stage::NotBegun;
    if change.importing && !approved.is_some_and(|approved| approved.importing) {
        return ChangeKind::Forbidden;
    }
    match change.action {
        Action::NoOp | Action::Read => ChangeKind::Approved,
        Action::Other => ChangeKind::Forbidden,
        Action::Forget => allowed_if(was == Action::Forget),
        // A create-first replacement puts the old object aside before its create begins.
        Action::Delete if change.deposed.is_some() => allowed_if(was.deletes() || create_began),
        Action::Delete => allowed_if(was == Action::Delete && !create_began),
        Action::Create if done.has_own_object() => ChangeKind::CreatesAgain,
        Action::Create if was.creates() => ChangeKind::Approved,
        Action::Update if done.is_kept => ChangeKind::FinishesKept,
        Action::Update if done.is_created() || done.is_updated() => ChangeKind::UpdatesOwn,
        Action::Update if was == Action::Update => ChangeKind::Approved,
        Action::Update if was.replaces() => ChangeKind::Milder,
        Action::Create | Action::Update => ChangeKind::Addition,
        Action::DeleteThenCreate | Action::CreateThenDelete | Action::Replace => {
            if create_began && change.reason == Some(Reason::Tainted) {
                ChangeKind::ReplacesOwnTainted
            } else if done.has_own_object() {
                ChangeKind::ReplacesOwn
            } else if (was, change.action) == (Action::CreateThenDelete, Action::DeleteThenCreate) {
                ChangeKind::Reordered
            } else if was == Action::Delete {
                ChangeKind::Addition
            } else {
                allowed_if(was.replaces())
            }
        }
    }
}
