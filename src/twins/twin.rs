//! The twins of a plan, and how sure each is.

use super::likeness::{Closeness, Likeness};
use super::matching::{self, Alike};
use super::namesakes;
use super::objects::Turnover;
use super::shape::Shape;
use crate::model::Address;
use crate::plan::State;
use crate::source::Configuration;

#[derive(Debug, Clone, PartialEq)]
pub struct Twin {
    pub from: String,
    pub to: String,
    /// Why they may be two objects although no plan would show it, as a clause.
    pub doubt: Option<&'static str>,
    /// There is reason enough to speak of it even without proof.
    pub is_notable: bool,
    pub(super) likeness: Likeness,
}

/// Objects that could be paired in more than one way.
#[derive(Debug, Clone, PartialEq)]
pub struct Lookalikes {
    pub from: Vec<String>,
    pub to: Vec<String>,
    pub is_notable: bool,
    /// That of the first two.
    likeness: Likeness,
}

#[derive(Debug, Default)]
pub struct Twins {
    pub pairs: Vec<Twin>,
    pub ambiguous: Vec<Lookalikes>,
}

impl Turnover<'_> {
    /// Whether [`Twins::among`] may find any. It needs no catalog and no HCL.
    pub fn may_hold_twins(&self) -> bool {
        let mut groups = self.groups.iter().flat_map(matching::sort);
        groups.any(|group| !group.is_near)
    }
}

impl Twins {
    /// `state` is empty where it is not at hand.
    pub fn among(turnover: Turnover, configuration: &Configuration, state: &State) -> Self {
        let removed = configuration.removed();
        let turnover = turnover.without(|address| {
            let block = Address::new(address).block() + ".";
            (removed.iter()).any(|gone| block.starts_with(&format!("{gone}.")))
        });
        let mut groups = Vec::new();
        for objects in &turnover.groups {
            for mut group in matching::sort(objects) {
                if (group.created.len() + 1..=objects.created.len())
                    .contains(&group.destroyed.len())
                {
                    group.leave_out_copies(state);
                }
                groups.push(group);
            }
        }
        // Where all that is created has a twin, an unknown value comes from no really new object.
        let matched = groups.iter().filter(|group| !group.is_near);
        let matched = matched.map(|group| group.created.len().min(group.destroyed.len()));
        let is_all_matched = matched.sum::<usize>() == turnover.creates;
        let modules = namesakes::module_moves(groups.iter().filter_map(only_pair));

        let mut twins = Self::default();
        for group in &groups {
            let is_notable = group.is_telling || is_all_matched && !group.is_near;
            let [from, to] = [&group.destroyed, &group.created]
                .map(|side| Vec::from_iter(side.iter().map(|(address, _)| *address)));
            let order = match (&from[..], &to[..]) {
                _ if group.is_contested => None,
                ([_], [_]) => Some(vec![0]),
                _ => namesakes::pair(&from, &to, &modules),
            };
            let Some(order) = order else {
                let [from, to] = [from, to].map(|all| all.into_iter().map(String::from).collect());
                let first = group.destroyed.first().zip(group.created.first());
                let first = first.filter(|_| !group.is_near);
                twins.ambiguous.extend(first.map(|(old, new)| Lookalikes {
                    from,
                    to,
                    is_notable,
                    likeness: Likeness::of(old.1, new.1),
                }));
                continue;
            };
            for ((from, old), position) in group.destroyed.iter().zip(order) {
                let (to, new) = group.created[position];
                let mut twin = Twin::new(from, to, is_notable, Likeness::of(old, new));
                let sibling = turnover.siblings.get(&Address::new(to).block());
                twin.doubt = twin.find_doubt(new, sibling, configuration);
                twins.pairs.push(twin);
            }
        }
        twins.pairs.sort_by(|a, b| a.from.cmp(&b.from));
        twins
    }

    /// Those that deserve a word although no plan has proved them.
    pub fn likely(mut self) -> Self {
        self.pairs.retain(Twin::is_likely);
        self.ambiguous.retain(|group| group.is_notable);
        self
    }

    pub fn is_empty(&self) -> bool {
        self.pairs.is_empty() && self.ambiguous.is_empty()
    }
}

impl Twin {
    fn new(from: &str, to: &str, is_notable: bool, likeness: Likeness) -> Self {
        Self {
            from: from.to_owned(),
            to: to.to_owned(),
            doubt: None,
            is_notable,
            likeness,
        }
    }

    fn is_likely(&self) -> bool {
        self.is_notable && self.doubt.is_none() && !self.is_near()
    }

    pub(super) fn is_near(&self) -> bool {
        self.likeness.fit() <= Some(Closeness::Near)
    }

    /// `sibling` is another instance of the new object's block.
    fn find_doubt(
        &self,
        new: &Shape,
        sibling: Option<&Shape>,
        configuration: &Configuration,
    ) -> Option<&'static str> {
        let (from, to) = (Address::new(&self.from), Address::new(&self.to));
        let is_blank = self.likeness.agreed == 0;
        let is_word = |key: Option<&str>| key.is_some_and(|key| key.starts_with("[\""));
        let mut keys = from.parts().zip(to.parts()).map(|(a, b)| (a.1, b.1));
        let is_rekeyed =
            from.block() == to.block() && keys.any(|(a, b)| a != b && is_word(a) && is_word(b));
        let fits_any = |other| Likeness::of(other, new).fit() > Some(Closeness::Near);
        let is_anonymous = !self.likeness.has_same_name && (is_blank || self.likeness.has_secret);
        // The password of `["alice"]` has the arguments of that of `["bob"]`.
        if is_rekeyed && (is_anonymous || sibling.is_some_and(fits_any)) {
            return Some("only its key says what it is for, and that changed");
        }
        let has_script =
            || (configuration.resource(&self.to)).is_some_and(|r| r.has_create_script());
        (is_blank && from.resource() != to.resource() && has_script())
            .then_some("no argument links the two, and the new one's provisioner would never run")
    }
}

impl Lookalikes {
    /// Each way to pair them all, if there are few.
    pub fn pairings(&self) -> Vec<Vec<Twin>> {
        let orders: &[&[usize]] = match (self.from.len(), self.to.len()) {
            (2, 2) => &[&[0, 1], &[1, 0]],
            (3, 3) => &[
                &[0, 1, 2],
                &[0, 2, 1],
                &[1, 0, 2],
                &[1, 2, 0],
                &[2, 0, 1],
                &[2, 1, 0],
            ],
            _ => &[],
        };
        let twin = |(from, to): (&String, &usize)| {
            Twin::new(from, &self.to[*to], false, self.likeness.clone())
        };
        let pairing = |order: &&[usize]| self.from.iter().zip(*order).map(twin).collect();
        orders.iter().map(pairing).collect()
    }
}

fn only_pair<'a>(group: &Alike<'a>) -> Option<(&'a str, &'a str)> {
    match (&group.destroyed[..], &group.created[..]) {
        ([(from, _)], [(to, _)]) if group.is_telling && !group.is_contested => Some((from, to)),
        _ => None,
    }
}
