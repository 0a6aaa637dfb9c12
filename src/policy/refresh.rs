//! Which objects a retry and its verification read again. Like `apply FILE`, they do not go
//! looking for drift in the others.

use std::collections::BTreeSet;

use super::approved::Approved;
use super::progress::ApplyProgress;
use crate::model::{Action, Address};
use crate::plan::{Change, State};

/// The objects that the state may misdescribe, since a call on them failed.
pub fn in_doubt<'a>(left: &'a State, progress: &ApplyProgress) -> BTreeSet<&'a str> {
    let stored = left.objects.iter().map(|object| object.address.as_str());
    let has_failed = |address: &&str| progress.of(address).has_open_call();
    stored.filter(has_failed).filter(|a| is_real(a)).collect()
}

/// The objects in which these changes could overwrite a change by hand.
pub fn overwritten<'a>(changes: impl Iterator<Item = &'a Change>) -> impl Iterator<Item = &'a str> {
    let writing = changes.filter(|c| c.action == Action::Update || c.action.replaces());
    writing.map(|c| c.address.as_str()).filter(|a| is_real(a))
}

/// The objects that the run touched, or should have.
pub fn concerned<'a>(approved: &'a Approved, progress: &'a ApplyProgress) -> BTreeSet<&'a str> {
    let approved = approved.changes().iter().map(|c| c.address.as_str());
    let touched = progress.objects().map(|(address, _)| address);
    approved.chain(touched).collect()
}

/// Whether there is anything to read. The engine's own type lives in the state alone.
pub fn is_real(address: &str) -> bool {
    Address::new(address).resource_type() != Some("terraform_data")
}
