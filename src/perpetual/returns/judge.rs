//! Decides which repeated changes have come back, and which are ordinary or meant to recur.

use std::cell::OnceCell;
use std::collections::HashSet;

use serde_json::Value;

use super::repeats::{PlanComparison, RepeatedChange, RepeatedWrite};
use super::words::{NAMES, is_only_stored};
use super::writes::{AttributeWrite, WrittenValue};
use crate::model::{Action, Address, Reason};
use crate::parse::value_changes::{flatten, tree};
use crate::parse::{AnnouncedChange, PrintedValues, ValueChange};
use crate::perpetual::causes::changing_call;
use crate::perpetual::comparison::{self, AttributeDiff, DiffKind};
use crate::plan::parse_path;
use crate::source::{Configuration, ExprShape, Place, ResourceBlock};

/// Two edits of white space print alike, so it takes this many more to count.
const DOUBT_OF_SPACING: usize = 2;

/// A change that was applied and has come back, in whole or in part.
pub struct ReturnedChange<'a> {
    pub(super) change: &'a AnnouncedChange,
    /// The attributes that have come back. None for a create, a delete or a triggered replacement.
    pub(super) differences: Vec<AttributeDiff>,
    /// Nothing else is changed along with them.
    is_whole: bool,
}

struct Judge<'a> {
    configuration: &'a Configuration,
    changes: &'a [AnnouncedChange],
    /// The state shows that no other apply came between.
    has_seen_all_applies: bool,
    /// The resources that fire a trigger of another, as their own module calls them.
    trigger_sources: OnceCell<HashSet<String>>,
}

impl<'a> PlanComparison<'a> {
    pub fn returns(
        &self,
        configuration: &Configuration,
        has_seen_all_applies: bool,
    ) -> Vec<ReturnedChange<'a>> {
        let judge = Judge {
            configuration,
            changes: self.changes,
            has_seen_all_applies,
            trigger_sources: OnceCell::new(),
        };
        let mut found = Vec::from_iter(self.repeats.iter().filter_map(|r| judge.change(r)));
        let (roots, others) = judge.split_resources(&found);
        if !roots.is_empty() {
            let follow = |repeat| judge.follower(repeat, &roots, &others);
            found.extend(self.repeats.iter().filter_map(follow));
        }
        found
    }
}

impl Judge<'_> {
    fn change<'a>(&self, repeat: &RepeatedChange<'a>) -> Option<ReturnedChange<'a>> {
        let change = repeat.change;
        let has_returned = match change.action {
            Action::Create => repeat.times > u8::from(repeat.had_settled) && !has_expired(change),
            // Mostly it takes another apply to put an object back into the state.
            Action::Delete => {
                repeat.times > u8::from(repeat.had_settled || !self.has_seen_all_applies)
            }
            _ => return self.attributes(repeat),
        };
        has_returned.then_some(ReturnedChange {
            change,
            differences: Vec::new(),
            is_whole: true,
        })
    }

    fn attributes<'a>(&self, repeat: &RepeatedChange<'a>) -> Option<ReturnedChange<'a>> {
        let change = repeat.change;
        let source = self.configuration.resource(&change.address);
        let source = source.as_ref();
        let printed = flatten::changes("", &tree::parse(change.body.as_deref()?));
        let spellings = comparison::spellings(comparison::printed(&printed));
        let spellings_of = |write: &AttributeWrite| {
            let path = parse_path(&write.attribute);
            let all = spellings.iter().map(|(_, difference)| difference);
            all.filter(move |d| d.path.starts_with(&path) || path.starts_with(&d.path))
        };
        // What the provider computes only follows from the rest.
        let is_cause = |w: &&RepeatedWrite| {
            w.write.value != WrittenValue::Unknown || may_set(source, &w.write.attribute)
        };
        let mut causes = Vec::from_iter(repeat.writes.iter().filter(is_cause));
        if !causes.iter().all(|w| w.write.swaps_empty_values()) {
            causes.retain(|w| !w.write.swaps_empty_values());
        }
        let (mut written, mut computed, mut edited) = (Vec::new(), Vec::new(), HashSet::new());
        for each in causes {
            let is_spelling = spellings_of(&each.write).next().is_some();
            if self.is_written_again(repeat, source, each, is_spelling) {
                written.push(each);
            } else if self.is_computed_afresh(change, source, each) {
                computed.push(each);
            } else {
                edited.insert(&each.write.attribute);
            }
        }
        let is_whole = edited.is_empty();
        if !is_whole || !computed.is_empty() {
            written.retain(|each| match edited.contains(&each.write.attribute) {
                true => each.write.alters_plain_member(),
                false => !may_come_along(source, each),
            });
        }
        let mut differences = Vec::new();
        for RepeatedWrite { write, .. } in written.into_iter().chain(computed) {
            // Of a document that is edited too, only a part has come back.
            let part = (edited.contains(&write.attribute)).then(|| write.as_part_of_document());
            let write = part.as_ref().unwrap_or(write);
            let mut own = Vec::from_iter(spellings_of(write).cloned());
            own.extend(own.is_empty().then(|| difference(write, &printed)));
            own.retain(|new| {
                differences
                    .iter()
                    .all(|d: &AttributeDiff| d.path != new.path)
            });
            (own.iter_mut()).for_each(|each| each.forces_replacement = write.forces_replacement);
            differences.extend(own);
        }
        comparison::without_noise(&mut differences);
        (!differences.is_empty()).then_some(ReturnedChange {
            change,
            differences,
            is_whole,
        })
    }

    /// Whether this very value was applied here, and is needed again for no reason in the
    /// configuration.
    fn is_written_again(
        &self,
        repeat: &RepeatedChange,
        source: Option<&ResourceBlock>,
        each: &RepeatedWrite,
        is_spelling: bool,
    ) -> bool {
        let (change, write) = (repeat.change, &each.write);
        let mut doubt = match &write.value {
            WrittenValue::Plain(..) => 0,
            WrittenValue::Elements { unknown, .. } => {
                if unknown.iter().any(|part| may_set(source, part)) {
                    return false;
                }
                0
            }
            WrittenValue::Spacing => DOUBT_OF_SPACING,
            WrittenValue::Unknown | WrittenValue::Hidden => return false,
        };
        if write.is_in_nameless_block {
            doubt += hidden_rivals(change, source, write);
        }
        // A value that strays once is mere drift, unless it goes straight back to where it was.
        let is_removed_again = write.removes() && each.was_altered;
        let is_undone = each.has_same_start || is_spelling || is_removed_again;
        doubt += usize::from(repeat.had_settled || !is_undone);
        usize::from(each.times) > doubt
            && (self.has_seen_all_applies || !is_only_stored(&change.address))
            && !NAMES.renewals.contains(&write.attribute)
    }

    /// Whether a function gives it a new value in every run, although it is no trigger.
    fn is_computed_afresh(
        &self,
        change: &AnnouncedChange,
        source: Option<&ResourceBlock>,
        each: &RepeatedWrite,
    ) -> bool {
        let is_known = match &each.write.value {
            WrittenValue::Elements { unknown, .. } => unknown.is_empty(),
            _ => each.is_shown(),
        };
        let was_applied = each.was_altered && (each.is_shown() || each.times > 0);
        let fires_a_trigger = || {
            let resource = Address::new(&change.address).resource();
            is_only_stored(&change.address) && self.trigger_sources().contains(resource)
        };
        was_applied
            && !each.is_trigger()
            && changing_call(&ingredients(source, &each.write.attribute), is_known).is_some()
            && !fires_a_trigger()
    }

    fn trigger_sources(&self) -> &HashSet<String> {
        self.trigger_sources.get_or_init(|| {
            let (mut blocks, mut found) = (HashSet::new(), HashSet::new());
            let addresses = self.changes.iter().map(|change| &change.address);
            for address in addresses.filter(|a| blocks.insert(Address::new(a).block())) {
                let source = self.configuration.resource(address);
                for argument in &NAMES.trigger_arguments {
                    found.extend(references(source.as_ref(), argument));
                }
            }
            found
        })
    }

    /// The resources whose changes have all come back, and the others that change.
    fn split_resources(&self, found: &[ReturnedChange]) -> (HashSet<&str>, HashSet<&str>) {
        let whole = found.iter().filter(|returned| returned.is_whole);
        let whole: HashSet<_> = whole.map(|returned| &returned.change.address).collect();
        let (mut roots, mut others) = (HashSet::new(), HashSet::new());
        for AnnouncedChange { address, .. } in self.changes {
            let resource = Address::new(address).resource();
            match whole.contains(address) {
                true => roots.insert(resource),
                false => others.insert(resource),
            };
        }
        (roots, others)
    }

    /// A replacement that is repeated only because another change has come back.
    fn follower<'a>(
        &self,
        repeat: &RepeatedChange<'a>,
        roots: &HashSet<&str>,
        others: &HashSet<&str>,
    ) -> Option<ReturnedChange<'a>> {
        let change = repeat.change;
        let resource = Address::new(&change.address).resource();
        if !change.action.replaces() || repeat.times == 0 || roots.contains(resource) {
            return None;
        }
        let source = self.configuration.resource(&change.address);
        let follows = |attribute: &str| {
            let named = references(source.as_ref(), attribute);
            let meets = |all: &HashSet<&str>| named.iter().any(|name| all.contains(&**name));
            meets(roots) && !meets(others)
        };
        let unknown = |w: &&RepeatedWrite| w.write.value == WrittenValue::Unknown && w.times > 0;
        let following = repeat.writes.iter().filter(unknown).map(|w| &w.write);
        let following = following.filter(|write| follows(&write.attribute));
        let differences = Vec::from_iter(following.map(|write| difference(write, &[])));
        let is_triggered = change.reason == Some(Reason::Triggered)
            && repeat.times > 1
            && follows("lifecycle.replace_triggered_by");
        (is_triggered || !differences.is_empty()).then_some(ReturnedChange {
            change,
            differences,
            is_whole: false,
        })
    }
}

/// Whether the object has left the state because its time was up, as it is meant to.
fn has_expired(change: &AnnouncedChange) -> bool {
    let kind = Address::new(&change.address).resource_type();
    let pins = kind.and_then(|kind| NAMES.expiring.get(kind));
    pins.is_some_and(|pins| {
        let printed = PrintedValues::parse(change.body.as_deref().unwrap_or_default());
        let values = printed.after(&Value::Null);
        pins.iter().all(|name| values[name].is_null())
    })
}

/// Whether a provider may show this write in any change, without its being a cause of one.
fn may_come_along(source: Option<&ResourceBlock>, each: &RepeatedWrite) -> bool {
    let write = &each.write;
    match write.value {
        WrittenValue::Elements { are_blocks, .. } if are_blocks => true,
        _ if write.removes() => !(each.has_same_start || write.is_nested()),
        _ => !may_set(source, &write.attribute),
    }
}

/// How many other blocks the same printed change could have been made to.
fn hidden_rivals(
    change: &AnnouncedChange,
    source: Option<&ResourceBlock>,
    write: &AttributeWrite,
) -> usize {
    let count = |line: &str| {
        let (count, _) = (line.trim().strip_prefix("# (")?).split_once(" unchanged block")?;
        count.parse::<u16>().ok().map(usize::from)
    };
    let lines = change.body.as_deref().unwrap_or_default().lines();
    let hidden: usize = lines.filter_map(count).sum();
    let written = source.and_then(|source| source.most_blocks_along(&write.blocks));
    written.map_or(hidden, |written| hidden.min(written.saturating_sub(1)))
}

fn difference(write: &AttributeWrite, printed: &[ValueChange]) -> AttributeDiff {
    let same = printed.iter().find(|c| c.attribute == write.attribute);
    let values = match (&write.value, same) {
        (WrittenValue::Unknown | WrittenValue::Hidden, _) => None,
        (_, Some(same)) => Some((same.before.clone(), same.after.clone())),
        (WrittenValue::Plain(old, new), _) => Some((old.clone(), new.clone())),
        _ => None,
    };
    AttributeDiff {
        path: parse_path(&write.attribute),
        kind: match write.value {
            WrittenValue::Unknown => DiffKind::Unknown,
            _ => DiffKind::Real,
        },
        values,
        forces_replacement: write.forces_replacement,
        has_placeholder: false,
    }
}

/// Whether the configuration sets the attribute, or cannot be read.
fn may_set(source: Option<&ResourceBlock>, attribute: &str) -> bool {
    source.is_none_or(|source| source.setting(&parse_path(attribute), None).is_some())
}

fn ingredients<'a>(source: Option<&ResourceBlock<'a>>, attribute: &str) -> Vec<Place<'a>> {
    let setting = source.and_then(|source| source.setting(&parse_path(attribute), None));
    setting.map_or_else(Vec::new, |setting| setting.place.ingredients())
}

/// The resources that an attribute is computed from, as their own module calls them.
fn references(source: Option<&ResourceBlock>, attribute: &str) -> Vec<String> {
    let resource = |place: Place| match place.shape() {
        ExprShape::Reference { resource, .. } => Some(resource),
        _ => None,
    };
    let places = ingredients(source, attribute).into_iter();
    places.filter_map(resource).collect()
}
