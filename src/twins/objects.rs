//! The objects of a plan among which there may be twins.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::shape::Shape;
use crate::model::{Action, Address};
use crate::parse::Announcement;
use crate::plan::Plan;

/// What a plan destroys and creates, of the types of which it does both.
#[derive(Default)]
pub struct Turnover<'a> {
    pub(super) groups: Vec<OneType<'a>>,
    /// How many objects it creates, of any type.
    pub(super) creates: usize,
    /// For a block with a created instance, the values of one that stays as it is.
    pub(super) siblings: HashMap<String, Shape>,
}

#[derive(Default)]
pub(super) struct OneType<'a> {
    pub destroyed: Vec<(&'a str, Shape)>,
    pub created: Vec<(&'a str, Shape)>,
}

/// What either kind of plan says of a change, short of its values.
struct Outlined<'a> {
    address: &'a str,
    action: Action,
    provider: Option<&'a str>,
}

impl<'a> Turnover<'a> {
    pub fn planned(plan: &'a Plan) -> Self {
        let current = Vec::from_iter(plan.changes.iter().filter(|c| c.deposed.is_none()));
        let outlined = current.iter().map(|change| Outlined {
            address: &change.address,
            action: change.action,
            provider: change.provider.as_deref(),
        });
        let shape = |index: usize| {
            let values = current[index].values.as_ref()?;
            Some(Shape::planned(match current[index].action {
                Action::Create => values.after(),
                _ => values.before(),
            }))
        };
        let mut turnover = Self::of(outlined, shape);
        let created = turnover.groups.iter().flat_map(|group| &group.created);
        let mut blocks: HashSet<_> = created.map(|(to, _)| Address::new(to).block()).collect();
        for (index, change) in current.iter().enumerate() {
            if change.action == Action::NoOp && !blocks.is_empty() {
                let block = blocks.take(&Address::new(&change.address).block());
                (turnover.siblings).extend(block.and_then(|block| Some((block, shape(index)?))));
            }
        }
        turnover
    }

    pub fn printed(plan: &'a Announcement) -> Self {
        if !plan.changes.iter().any(|c| c.action == Action::Delete) {
            return Self::default();
        }
        let current = Vec::from_iter(plan.changes.iter().filter(|c| c.deposed.is_none()));
        let outlined = current.iter().map(|change| Outlined {
            address: &change.address,
            action: change.action,
            provider: None,
        });
        Self::of(outlined, |index| {
            current[index].body.as_deref().map(Shape::printed)
        })
    }

    /// `shape` reads the values of the change at a position, which few plans need.
    fn of(
        changes: impl Iterator<Item = Outlined<'a>>,
        shape: impl Fn(usize) -> Option<Shape>,
    ) -> Self {
        let mut by_type = BTreeMap::<_, [Vec<(usize, &str)>; 2]>::new();
        for (index, change) in changes.enumerate() {
            let address = Address::new(change.address);
            if matches!(change.action, Action::Delete | Action::Create) && !address.is_data_source()
            {
                let sides = by_type.entry((address.resource_type(), change.provider));
                let side = usize::from(change.action == Action::Create);
                sides.or_default()[side].push((index, change.address));
            }
        }
        let creates = by_type.values().map(|[_, created]| created.len()).sum();
        by_type.retain(|_, sides| sides.iter().all(|side| !side.is_empty()));
        let groups = by_type.into_values().map(|sides| {
            let read = |(index, address)| Some((address, shape(index)?));
            let [destroyed, created] = sides.map(|s| s.into_iter().filter_map(read).collect());
            OneType { destroyed, created }
        });
        Self {
            groups: groups.collect(),
            creates,
            siblings: HashMap::new(),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.groups.is_empty()
    }

    /// Leaves out the destroyed objects that no block should keep.
    pub fn without(mut self, is_ruled_out: impl Fn(&str) -> bool) -> Self {
        for group in &mut self.groups {
            (group.destroyed).retain(|(address, _)| !is_ruled_out(address));
        }
        self
    }
}
