//! Compares a printed plan with the digests of what was applied.

use std::collections::HashMap;

use super::digests::{
    self, AppliedChanges, AttributeDigest, Digester, ObjectDigest, ObjectDigests,
};
use super::words::names_a_trigger;
use super::writes::{self, AttributeWrite, WrittenValue};
use crate::model::{Action, Operation, Reason};
use crate::parse::{AnnouncedChange, Reading};

/// The values of new objects are many, and only serve to see a later diff one apply sooner.
const MOST_NEW_VALUES: usize = 5_000;

/// A plan, beside what was applied before.
#[derive(Default)]
pub struct PlanComparison<'a> {
    /// What to remember of each change, once it is applied.
    pub planned: ObjectDigests,
    pub(super) changes: &'a [AnnouncedChange],
    pub(super) repeats: Vec<RepeatedChange<'a>>,
}

/// A change to an object whose last change was of the same kind.
pub(super) struct RepeatedChange<'a> {
    pub change: &'a AnnouncedChange,
    /// How many of that kind were applied in a row.
    pub times: u8,
    /// The last one held for a while, so one return is mere drift.
    pub had_settled: bool,
    /// All that an update writes, or what forces a replacement.
    pub writes: Vec<RepeatedWrite>,
}

pub(super) struct RepeatedWrite {
    pub write: AttributeWrite,
    /// How many changes in a row have written the same value here, or one that was not shown.
    pub times: u8,
    /// The last change altered this attribute, in any way.
    pub was_altered: bool,
    /// It also started from the same value.
    pub has_same_start: bool,
}

impl<'a> PlanComparison<'a> {
    pub fn new(reading: &'a Reading, applied: &AppliedChanges, digest: Digester) -> Self {
        let changes = reading.announcement.as_ref().map(|plan| &plan.changes[..]);
        let mut comparison = Self {
            changes: changes.unwrap_or_default(),
            ..Self::default()
        };
        let mut room = MOST_NEW_VALUES;
        for change in comparison.changes.iter().filter(|c| c.deposed.is_none()) {
            let address = &change.address;
            let mut object = ObjectDigest::new(match change.action {
                Action::Update => Operation::Update,
                Action::Delete => Operation::Delete,
                action if action.creates() => Operation::Create,
                _ => continue,
            });
            let (key, is_new) = (digests::of_address(digest, address), is_new(change));
            let stored_id = reading.ids.refreshed(address);
            object.id = digests::of_id(digest, address, stored_id);
            let last = applied.objects.get(&key).filter(|last| {
                let is_another = last.id.is_some() && object.id.is_some() && last.id != object.id;
                let has_arrived = change.importing || change.previous_address.is_some();
                // An object that the state did not hold was destroyed, or never made.
                !(is_another || has_arrived || is_new && stored_id.is_none())
            });
            let alike = last.filter(|last| last.operation == object.operation);
            let times = alike.map_or(0, |last| last.times);
            object.times = times.saturating_add(1);
            let mut writes = Vec::new();
            if !is_new {
                let earlier = last.map_or(&[][..], |last| &last.attributes);
                (writes, object.attributes) = compare_writes(change, earlier, digest);
            } else if room > 0 {
                object.attributes = new_values(change, digest);
                room = room.saturating_sub(object.attributes.len());
            }
            if times > 0 || writes.iter().any(|w| w.times > 0 || w.was_altered) {
                comparison.repeats.push(RepeatedChange {
                    change,
                    times,
                    had_settled: last.is_some_and(|last| last.has_settled),
                    writes,
                });
            }
            comparison.planned.insert(key, object);
        }
        digests::keep_within_bounds(&mut comparison.planned);
        comparison
    }

    /// Whether any change may have come back. It needs no catalog and no HCL, and asks only where
    /// it matters whether the configuration calls a function such as `timestamp()`.
    pub fn may_hold_returns(&self, calls_changing_function: impl FnOnce() -> bool) -> bool {
        let is_whole = |r: &RepeatedChange| is_new(r.change) || r.change.action == Action::Delete;
        let writes = || self.repeats.iter().flat_map(|repeat| &repeat.writes);
        let may_be_computed = |w: &RepeatedWrite| w.was_altered && !w.is_trigger();
        self.repeats.iter().any(is_whole)
            || writes().any(|w| w.times > 0 && w.is_shown())
            || writes().any(may_be_computed) && calls_changing_function()
    }
}

impl RepeatedWrite {
    pub fn is_shown(&self) -> bool {
        !matches!(
            self.write.value,
            WrittenValue::Unknown | WrittenValue::Hidden
        )
    }

    pub fn is_trigger(&self) -> bool {
        names_a_trigger(&self.write.attribute)
    }
}

fn is_new(change: &AnnouncedChange) -> bool {
    change.action == Action::Create
}

fn compare_writes(
    change: &AnnouncedChange,
    earlier: &[AttributeDigest],
    digest: Digester,
) -> (Vec<RepeatedWrite>, Vec<AttributeDigest>) {
    let by_value: HashMap<_, _> = earlier.iter().map(|each| (&each.to, each)).collect();
    let by_place: HashMap<_, _> = earlier.iter().map(|each| (&each.at, each)).collect();
    let compare = |write: AttributeWrite| {
        let of = |side, value: &str| {
            digests::within(digest, &change.address, &[side, &write.place, value])
        };
        let (from, to) = match &write.value {
            WrittenValue::Plain(old, new) | WrittenValue::Elements { old, new, .. } => {
                (Some(old.to_string()), new.to_string())
            }
            WrittenValue::Spacing => (Some(String::new()), "spacing".to_owned()),
            WrittenValue::Unknown => (None, "unknown".to_owned()),
            WrittenValue::Hidden => (None, "hidden".to_owned()),
        };
        let (at, to) = (Some(of("at", "")), of("to", &to));
        let from = from.map(|old| of("from", &old));
        let last = by_value.get(&to);
        let repeated = RepeatedWrite {
            times: last.map_or(0, |last| last.times),
            was_altered: by_place.contains_key(&at),
            has_same_start: last.is_some_and(|last| last.from == from),
            write,
        };
        let times = repeated.times.saturating_add(1);
        let attribute = AttributeDigest {
            at,
            from,
            to,
            times,
        };
        (repeated, attribute)
    };
    causes_of(change).into_iter().map(compare).unzip()
}

/// The writes that make a change necessary. All else in a replacement is planned afresh.
fn causes_of(change: &AnnouncedChange) -> Vec<AttributeWrite> {
    let is_forced = change.action.replaces() && change.reason == Some(Reason::CannotUpdate);
    let body = change.body.as_deref();
    let body = body.filter(|_| is_forced || change.action == Action::Update);
    let mut found = body.map(writes::in_block).unwrap_or_default();
    if found.iter().any(|write| write.forces_replacement) {
        found.retain(|write| write.forces_replacement);
    } else if is_forced {
        // The engine marks nothing when the forcing attribute is dynamically typed.
        found.retain(|w| matches!(w.value, WrittenValue::Plain(..)) && !w.removes());
    }
    found
}

fn new_values(change: &AnnouncedChange, digest: Digester) -> Vec<AttributeDigest> {
    let written = change.body.as_deref().map(writes::in_new_block);
    let value = |write: AttributeWrite| {
        let (WrittenValue::Plain(_, new) | WrittenValue::Elements { new, .. }) = write.value else {
            return None;
        };
        let parts = ["to", &write.place, &new.to_string()];
        Some(AttributeDigest {
            at: None,
            from: None,
            to: digests::within(digest, &change.address, &parts),
            times: 1,
        })
    };
    written.into_iter().flatten().filter_map(value).collect()
}
