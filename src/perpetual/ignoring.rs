//! The edits for a value that something else sets: the value itself, or else the narrowest entry
//! of `ignore_changes`.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use serde_json::Value;

use super::causes::DiffCause;
use super::comparison::{AttributeDiff, DiffKind};
use super::known::{KnownDiff, Proof};
use super::map_entries::{self, may_be_a_map};
use super::remedies::SourceRemedy;
use super::search::Proposal;
use crate::model::{Action, Address, is_identifier};
use crate::plan::{Change, Plan, Segment, Values, format_path};
use crate::source::{
    Addition, Configuration, ExprShape, ResourceBlock, is_named_like_a_secret, spell,
};

/// Why a value cannot be ignored.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum NoEntry {
    /// The value or its key may be a secret.
    Hidden,
    /// It is computed from what the last apply may have changed, and has not been applied since.
    MaySettle,
    /// It was seen once, and the entry would be this whole collection.
    TooWide(String),
    /// With the entry, and the pending change that it would hide.
    Hides(String, String),
    /// With the entry that the block has already, or has no place for.
    Unwritable(String),
}

pub struct Ignorer<'a, 'p> {
    configuration: &'a Configuration,
    /// By the file and the offset of each block that has such a value.
    blocks: HashMap<(&'a Path, usize), BlockChanges<'p>>,
    redact: &'p dyn Fn(&str) -> String,
    /// Whether a plan will try each edit.
    will_prove: bool,
}

/// What the plan does with all instances of one block, in every call of its module.
#[derive(Default)]
struct BlockChanges<'p> {
    instances: Vec<&'p Change>,
    /// The differences that may be the user's own, each with its address.
    pending: Vec<(&'p str, AttributeDiff)>,
}

impl KnownDiff {
    /// Whether it is a value that a service, a controller or a person sets.
    pub fn is_set_elsewhere(&self) -> bool {
        matches!(
            self.cause,
            DiffCause::ServerDefault | DiffCause::Unexplained
        ) && !self.paths.is_empty()
    }
}

impl<'a, 'p> Ignorer<'a, 'p> {
    pub fn new(
        plan: &'p Plan,
        diffs: &[KnownDiff],
        configuration: &'a Configuration,
        redact: &'p dyn Fn(&str) -> String,
        will_prove: bool,
    ) -> Self {
        let diffs = diffs.iter().filter(|diff| diff.is_set_elsewhere());
        let names = diffs.clone().map(|d| Address::new(&d.address).resource());
        let names: HashSet<_> = names.collect();
        let foreign: HashSet<_> = (diffs.filter(|diff| diff.values.is_some()))
            .flat_map(|diff| diff.paths.iter().map(|path| (&diff.address, path)))
            .collect();
        let mut blocks: HashMap<_, BlockChanges> = HashMap::new();
        for change in plan.changes.iter().filter(|c| c.action != Action::Delete) {
            let is_named = names.contains(Address::new(&change.address).resource());
            let source = is_named.then(|| configuration.resource(&change.address));
            let Some(key) = source.flatten().as_ref().and_then(key_of) else {
                continue;
            };
            let may_be_own = |difference: &AttributeDiff| {
                let is_afresh = difference.kind == DiffKind::Unknown && change.action.replaces();
                let is_foreign = foreign.contains(&(&change.address, &difference.path));
                !(is_afresh || is_foreign || difference.is_empty_vs_null())
            };
            let pending = map_entries::all(change).into_iter().filter(may_be_own);
            let block = blocks.entry(key).or_default();
            block.instances.push(change);
            (block.pending).extend(pending.map(|difference| (&*change.address, difference)));
        }
        Self {
            configuration,
            blocks,
            redact,
            will_prove,
        }
    }

    /// The edits for a value that is set elsewhere, best first, and why there are no more. None if
    /// its block is not found.
    pub fn proposals(&self, diff: &KnownDiff) -> Option<(Vec<Proposal<'a>>, Option<NoEntry>)> {
        let source = self.configuration.resource(&diff.address)?;
        let block = self.blocks.get(&key_of(&source)?)?;
        let change = block.instances.iter().find(|c| c.address == diff.address)?;
        let target = IgnoreTarget {
            diff,
            path: diff.paths.first()?,
            values: change.values.as_ref()?,
            source,
            block,
        };
        let Some((stored, configured)) = (diff.values.as_ref()).filter(|_| self.may_write(&target))
        else {
            return Some((Vec::new(), Some(NoEntry::Hidden)));
        };
        let is_untried = diff.proof == Proof::Stored && !diff.has_returned;
        if is_untried && target.may_have_moved(configured) {
            return Some((Vec::new(), Some(NoEntry::MaySettle)));
        }
        let value = target.value(stored).filter(|_| {
            let written = format!("{} = {}", format_path(target.path), spell(stored));
            (self.redact)(&written) == written
        });
        let (mut proposals, mut obstacle) = (Vec::from_iter(value), None);
        for choice in target.choices(stored, self.will_prove) {
            match target.ignoring(&choice) {
                Ok(proposal) if proposals.contains(&proposal) => {}
                Ok(proposal) => proposals.push(proposal),
                Err(_) if choice.keys == MapKeys::None => {}
                Err(why) => obstacle = obstacle.or(Some(why)),
            }
        }
        Some((proposals, obstacle))
    }

    fn may_write(&self, target: &IgnoreTarget) -> bool {
        let entry = target.entry(target.path, MapKeys::Last);
        (self.redact)(&entry) == entry
    }
}

fn key_of<'a>(source: &ResourceBlock<'a>) -> Option<(&'a Path, usize)> {
    let (file, span) = source.start()?;
    Some((&file.path, span.start))
}

/// One value in one instance.
struct IgnoreTarget<'a, 't> {
    diff: &'t KnownDiff,
    path: &'t [Segment],
    values: &'t Values,
    source: ResourceBlock<'a>,
    block: &'t BlockChanges<'t>,
}

/// Paths to ignore together.
struct IgnoreChoice<'t> {
    paths: Vec<&'t [Segment]>,
    keys: MapKeys,
    /// It covers a list or a set, with whatever is added to that later.
    is_wide: bool,
}

/// Which steps of a path are taken for a map's keys, of those that may be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum MapKeys {
    None,
    Last,
    All,
}

impl<'a, 't> IgnoreTarget<'a, 't> {
    /// Writes a default that the service filled in during an apply, if every instance has it. A
    /// value that a refresh brought may be a controller's, or set by hand.
    fn value(&self, stored: &Value) -> Option<Proposal<'a>> {
        let has_it = |change: &&Change| {
            (change.values.as_ref()).is_some_and(|v| v.before().at(self.path).value == stored)
        };
        let is_default =
            (&self.diff.cause, self.diff.proof) == (&DiffCause::ServerDefault, Proof::Stored);
        let is_plain = !is_collection(stored)
            && !matches!(self.path.last(), Some(Segment::Key(name)) if is_named_like_a_secret(name));
        let is_shared = self.block.instances.iter().all(has_it);
        (is_default && is_plain && is_shared && self.hidden_by(self.path).is_none())
            .then_some(())?;
        let title = format!("set `{}` as the service does", format_path(self.path));
        let mut proposal = self.proposal(title, self.source.assigning(self.path, stored)?)?;
        proposal.remedy.keeps_meaning = true;
        proposal.remedy.shared.take_if(|_| !self.source.is_reused());
        Some(proposal)
    }

    /// Whether its expression reads a file, or takes this value from another object.
    fn may_have_moved(&self, configured: &Value) -> bool {
        let setting = self.source.setting(self.path, None);
        let mut parts = setting.into_iter().flat_map(|s| s.place.ingredients());
        parts.any(|part| match part.shape() {
            ExprShape::Call(name) => name.contains("file"),
            shape => matches!(shape, ExprShape::Reference { .. }) && !configured.is_null(),
        })
    }

    /// The narrowest first.
    fn choices(&self, stored: &Value, will_prove: bool) -> Vec<IgnoreChoice<'t>> {
        let (path, mut choices) = (self.path, Vec::new());
        let mut add = |paths: Vec<&'t [Segment]>, keys, is_wide| {
            choices.push(IgnoreChoice {
                paths,
                keys,
                is_wide,
            });
        };
        let (last, parent) = path.split_last().unzip();
        let parent = parent.unwrap_or_default();
        let [before, after] = self.sides(parent);
        // The index of an element that has moved means another one in the state.
        if self.values.before().at(path).value == stored {
            let is_in_both = [before, after].map(|side| last.and_then(|last| last.select(side)));
            // On an object, `a["b"]` ignores all of `a`. On a map, `a.b` does nothing, which shows.
            if will_prove && is_in_both.iter().all(Option::is_some) {
                add(vec![path], MapKeys::None, is_collection(stored));
            }
            add(vec![path], MapKeys::Last, is_collection(stored));
            add(vec![path], MapKeys::All, is_collection(stored));
            let twins = self.diff.paths.iter().map(Vec::as_slice);
            add(twins.collect(), MapKeys::Last, is_collection(stored));
        }
        // Old engines cannot ignore a key of a map that is not set.
        if before.is_object() && after.as_object().is_none_or(|map| map.is_empty()) {
            add(vec![parent], MapKeys::Last, false);
        }
        // A set has no indexes.
        let indexes = (0..path.len()).filter(|at| matches!(path[*at], Segment::Index(_)));
        (indexes.rev()).for_each(|at| add(vec![&path[..at]], MapKeys::Last, true));
        choices
    }

    fn ignoring(&self, choice: &IgnoreChoice) -> Result<Proposal<'a>, NoEntry> {
        let entry = |path: &&[Segment]| self.entry(path, choice.keys);
        let entries: Vec<_> = choice.paths.iter().map(entry).collect();
        let named = entries.join("` and `");
        if let Some(pending) = choice.paths.iter().find_map(|path| self.hidden_by(path)) {
            return Err(NoEntry::Hides(named, pending));
        }
        if choice.is_wide && self.diff.proof == Proof::Drift {
            return Err(NoEntry::TooWide(named));
        }
        let title = format!("add `{named}` to `ignore_changes`");
        let proposal = (self.source.ignoring(&entries)).and_then(|a| self.proposal(title, a));
        proposal.ok_or(NoEntry::Unwritable(named))
    }

    fn proposal(&self, title: String, addition: Addition<'a>) -> Option<Proposal<'a>> {
        let shared = match self.block.instances.len() {
            _ if self.source.is_reused() => Some("its module is called more than once".to_owned()),
            0 | 1 => None,
            count => Some(format!("that covers all {count} instances")),
        };
        let is_near = |(_, pending): &&(&str, AttributeDiff)| {
            pending.kind != DiffKind::Unknown && pending.path.first() == self.path.first()
        };
        let near = self.block.pending.iter().filter(is_near);
        Some(Proposal {
            remedy: SourceRemedy {
                title,
                splices: Addition::splices(&[&addition])?,
                keeps_meaning: false,
                shared,
            },
            addition: Some(addition),
            spares: (near.map(|(at, d)| ((*at).to_owned(), d.path.clone()))).collect(),
        })
    }

    /// A pending change at or around this path, in any instance.
    fn hidden_by(&self, path: &[Segment]) -> Option<String> {
        let meets = |other: &[Segment]| other.starts_with(path) || path.starts_with(other);
        let (address, pending) = self.block.pending.iter().find(|(_, d)| meets(&d.path))?;
        Some(format!("{address}.{}", format_path(&pending.path)))
    }

    /// A path as `ignore_changes` takes it, with a map's key in brackets.
    fn entry(&self, path: &[Segment], keys: MapKeys) -> String {
        let step = |(at, segment): (usize, &Segment)| {
            let is_in_map = || {
                let is_in_block = matches!(path[..at], [.., Segment::Index(_)]);
                let is_key =
                    keys == MapKeys::All || (keys == MapKeys::Last && at + 1 == path.len());
                is_key && !is_in_block && may_be_a_map(self.sides(&path[..at]))
            };
            match segment {
                Segment::Index(index) => format!("[{index}]"),
                Segment::Key(name) if at == 0 => name.clone(),
                Segment::Key(name) if is_identifier(name) && !is_in_map() => format!(".{name}"),
                Segment::Key(key) => format!("[{}]", spell(&key.as_str().into())),
            }
        };
        path.iter().enumerate().map(step).collect()
    }

    fn sides(&self, path: &[Segment]) -> [&'t Value; 2] {
        [self.values.before(), self.values.after()].map(|side| side.at(path).value)
    }
}

fn is_collection(value: &Value) -> bool {
    value.is_array() || value.is_object()
}
