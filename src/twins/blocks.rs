//! The `moved` blocks for a set of twins.

use std::collections::{HashMap, HashSet};
use std::fmt;

use super::twin::Twin;
use crate::model::{Action, Address};
use crate::plan::Plan;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct MovedBlock<'a> {
    pub from: &'a str,
    pub to: &'a str,
}

/// As `terraform fmt` writes it.
impl fmt::Display for MovedBlock<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { from, to } = self;
        writeln!(f, "moved {{\n  from = {from}\n  to   = {to}\n}}")
    }
}

/// One block for each object.
pub fn narrow_blocks(twins: &[Twin]) -> Vec<MovedBlock<'_>> {
    (twins
        .iter()
        .map(|Twin { from, to, .. }| MovedBlock { from, to }))
    .collect()
}

/// One block for a whole module or resource wherever all its objects move alike, so that it also
/// serves a workspace with other instances. `plan` is the one without the blocks.
pub fn wide_blocks<'a>(twins: &'a [Twin], plan: &Plan) -> Vec<MovedBlock<'a>> {
    let mut held = HashMap::<&str, usize>::new();
    let existing =
        (plan.changes.iter()).filter(|c| c.action != Action::Create && c.deposed.is_none());
    for change in existing.filter(|change| !Address::new(&change.address).is_data_source()) {
        for (prefix, _) in prefixes(&change.address) {
            *held.entry(prefix).or_default() += 1;
        }
    }
    let choices = Vec::from_iter(twins.iter().map(choices));
    let mut moved = HashMap::<MovedBlock, usize>::new();
    (choices.iter().flatten()).for_each(|block| *moved.entry(*block).or_default() += 1);
    let is_whole = |b: &&MovedBlock| held.get(b.from) == moved.get(*b) && !held.contains_key(b.to);
    let widest = (choices.iter()).filter_map(|all| all.iter().find(is_whole).or(all.last()));
    let mut seen = HashSet::new();
    widest
        .copied()
        .filter(|block| seen.insert(*block))
        .collect()
}

/// The blocks that would make this move, widest first.
fn choices(twin: &Twin) -> Vec<MovedBlock<'_>> {
    let targets = prefixes(&twin.to);
    let with_same_rest = |(from, rest)| {
        let (to, _) = targets.iter().find(|(_, own)| *own == rest)?;
        Some(MovedBlock { from, to })
    };
    (prefixes(&twin.from).into_iter().filter_map(with_same_rest)).collect()
}

/// Each start of an address that a block can name, with the rest. The rest says whether a key of a
/// module or of a resource follows, since only the former has more after it.
fn prefixes(address: &str) -> Vec<(&str, &str)> {
    let (mut ends, mut end) = (Vec::new(), 0);
    for (position, (name, key)) in Address::new(address).parts().enumerate() {
        end += usize::from(position > 0) + name.len();
        // `module.NAME` and `TYPE.NAME` are two names each.
        if position % 2 == 1 {
            ends.push(end);
            end += key.map_or(0, str::len);
            ends.extend(key.map(|_| end));
        }
    }
    (ends
        .into_iter()
        .filter_map(|end| address.split_at_checked(end)))
    .collect()
}
