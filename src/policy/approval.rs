//! Whether a retry's plan stays inside what was approved. `docs/retries.md` states the rules.

mod describe;
#[cfg(test)]
mod tests;

use super::approved::Approved;
use super::ledger::{History, Ledger, Progress};
use crate::output::{Action, Reason};
use crate::plan::{Change, Difference, differences};
use crate::settings::Scope;

/// A retry's plan, change by change.
#[derive(Debug)]
pub struct Review<'a> {
    pub scope: Scope,
    pub items: Vec<Item<'a>>,
}

#[derive(Debug)]
pub struct Item<'a> {
    pub change: &'a Change,
    pub approved: Option<&'a Change>,
    pub standing: Standing,
    /// Values that differ from the approved ones or, in a further update, from the present ones.
    pub new_values: Vec<Difference<'a>>,
}

/// How a change of the retry relates to the approved plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// Approved and not yet done, or the remaining half of a replacement.
    Approved,
    /// Approved, with new values that this run may have settled.
    Settled,
    /// Approved, with new values that nothing in this run accounts for.
    OtherValues,
    /// An update where a replacement was approved.
    Milder,
    /// A replacement that now deletes before it creates.
    Reordered,
    /// Replaces an object that this run left tainted.
    ReplacesOwnTainted,
    /// Updates an object that this run created or updated.
    UpdatesOwn,
    /// Replaces an object that this run created.
    ReplacesOwn,
    /// A create or an update that was not approved.
    Addition,
    /// Creates what this run has already created, which could leave two.
    CreatesAgain,
    /// Deletes, imports or forgets an object without approval, or does something unknown to it.
    Forbidden,
}

impl Standing {
    fn least_scope(self) -> Scope {
        match self {
            Self::Approved => Scope::Exact,
            Self::Settled | Self::Milder | Self::ReplacesOwnTainted | Self::UpdatesOwn => {
                Scope::Settled
            }
            Self::OtherValues | Self::Reordered | Self::ReplacesOwn | Self::Addition => {
                Scope::NoNewDeletes
            }
            Self::CreatesAgain | Self::Forbidden => Scope::Any,
        }
    }
}

impl<'a> Review<'a> {
    pub fn refused(&self) -> impl Iterator<Item = &Item<'a>> {
        (self.items.iter()).filter(|item| item.standing.least_scope() > self.scope)
    }

    pub fn is_accepted(&self) -> bool {
        self.refused().next().is_none()
    }
}

pub fn check<'a>(
    approved: &'a Approved,
    retry: &'a [Change],
    ledger: &Ledger,
    scope: Scope,
) -> Review<'a> {
    let pending = retry.iter().filter(|change| change.is_pending());
    let items = pending.map(|change| review(change, approved.counterpart(change), ledger));
    Review {
        scope,
        items: items.collect(),
    }
}

fn review<'a>(change: &'a Change, approved: Option<&'a Change>, ledger: &Ledger) -> Item<'a> {
    // A move that is still pending has not reached the address that the run's steps would name.
    let address = change.previous_address.as_ref().unwrap_or(&change.address);
    let history = ledger.of(address);
    let mut standing = standing_of_action(change, approved, history);
    let new_values = match (standing, approved) {
        _ if change.action == Action::Delete => Vec::new(),
        (Standing::Approved | Standing::Milder | Standing::ReplacesOwnTainted, Some(approved)) => {
            departures(approved, change)
        }
        (Standing::UpdatesOwn, _) => change.known_differences(),
        _ => Vec::new(),
    };
    if standing != Standing::UpdatesOwn && !new_values.is_empty() {
        let is_accounted_for =
            |new: &Difference| history.was_skipped() || history.was_inconsistent_at(&new.path);
        if !ledger.may_have_settled(address) || !new_values.iter().all(is_accounted_for) {
            standing = Standing::OtherValues;
        } else if standing == Standing::Approved {
            standing = Standing::Settled;
        }
    }
    Item {
        change,
        approved,
        standing,
        new_values,
    }
}

fn standing_of_action(change: &Change, approved: Option<&Change>, history: &History) -> Standing {
    let was = approved.map_or(Action::NoOp, |approved| approved.action);
    let allowed_if = |condition| {
        if condition {
            Standing::Approved
        } else {
            Standing::Forbidden
        }
    };
    // The engine creates only at an address that its plan empties or replaces. So once a create
    // has begun, what stands there is this run's own, or was approved for deletion.
    let create_began = history.create != Progress::NotBegun;
    if change.importing && !approved.is_some_and(|approved| approved.importing) {
        return Standing::Forbidden;
    }
    match change.action {
        Action::NoOp | Action::Read => Standing::Approved,
        Action::Other => Standing::Forbidden,
        Action::Forget => allowed_if(was == Action::Forget),
        // A create-first replacement puts the old object aside before its create begins.
        Action::Delete if change.deposed.is_some() => allowed_if(was.deletes() || create_began),
        Action::Delete => allowed_if(was == Action::Delete && !create_began),
        Action::Create if history.is_created() => Standing::CreatesAgain,
        Action::Create if was.creates() => Standing::Approved,
        Action::Update if history.is_created() || history.is_updated() => Standing::UpdatesOwn,
        Action::Update if was == Action::Update => Standing::Approved,
        Action::Update if was.replaces() => Standing::Milder,
        Action::Create | Action::Update => Standing::Addition,
        Action::DeleteThenCreate | Action::CreateThenDelete | Action::Replace => {
            if create_began && change.reason == Some(Reason::Tainted) {
                Standing::ReplacesOwnTainted
            } else if history.is_created() {
                Standing::ReplacesOwn
            } else if (was, change.action) == (Action::CreateThenDelete, Action::DeleteThenCreate) {
                Standing::Reordered
            } else if was == Action::Delete {
                Standing::Addition
            } else {
                allowed_if(was.replaces())
            }
        }
    }
}

/// Where the retry would write something other than what was approved. A value that drifted, and
/// that neither plan touches, is no such place.
fn departures<'a>(approved: &'a Change, retry: &'a Change) -> Vec<Difference<'a>> {
    let (Some(old), Some(new)) = (&approved.values, &retry.values) else {
        return Vec::new();
    };
    let mut found = differences(old.after(), new.after());
    if retry.action == Action::Update {
        found.retain(|difference| {
            old.changes_at(&difference.path) || new.changes_at(&difference.path)
        });
    }
    found
}
