//! Sorts the objects of one type into groups that their values cannot tell apart.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::iter::repeat;

use serde_json::Value;

use super::likeness::{Closeness, Likeness};
use super::objects::OneType;
use super::shape::Shape;
use crate::model::Address;
use crate::plan::{State, StoredObject};

/// How many objects are compared one by one where the index cannot narrow them down.
const MOST_SEARCHED: usize = 64;

/// Objects to be destroyed, and those to be created that fit them best.
pub struct Alike<'a> {
    pub destroyed: Vec<(&'a str, &'a Shape)>,
    pub created: Vec<(&'a str, &'a Shape)>,
    /// Another group has a claim to some of the destroyed ones.
    pub is_contested: bool,
    pub is_telling: bool,
    pub is_near: bool,
}

/// The created objects that have one shape, and the position of each destroyed one that fits it.
struct Contender<'a> {
    created: Vec<(&'a str, &'a Shape)>,
    claims: Vec<(usize, Strength)>,
}

/// Ordered so that an object whose values are unknown does not compete with one that agrees.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Strength {
    agreed: usize,
    fit: Closeness,
    is_telling: bool,
}

/// The destroyed objects that have each value.
type ValueIndex<'a> = HashMap<(&'a str, &'a Value), Vec<usize>>;

pub fn sort<'a>(objects: &'a OneType) -> Vec<Alike<'a>> {
    let mut contenders = contenders(objects);
    let mut groups = Vec::new();
    // The strongest claim to each object wins it, and the losers go on with what is left.
    while !contenders.is_empty() {
        let mut strongest = HashMap::<usize, Strength>::new();
        for (old, strength) in contenders.iter().flat_map(Contender::best) {
            let known = strongest.entry(old).or_insert(strength);
            *known = strength.max(*known);
        }
        let mut winners = BTreeMap::<Vec<usize>, Vec<Contender>>::new();
        for contender in std::mem::take(&mut contenders) {
            let won = contender.best().filter(|(old, own)| strongest[old] == *own);
            match Vec::from_iter(won.map(|(old, _)| old)) {
                none if none.is_empty() => contenders.push(contender),
                won => winners.entry(won).or_default().push(contender),
            }
        }
        // Of equal claims, that of whoever has the fewest others wins.
        let mut fewest = HashMap::<usize, usize>::new();
        for (old, count) in (winners.keys()).flat_map(|won| won.iter().zip(repeat(won.len()))) {
            let known = fewest.entry(*old).or_insert(count);
            *known = count.min(*known);
        }
        winners.retain(|won, waiting| {
            let is_first = won.iter().all(|old| fewest[old] == won.len());
            contenders.extend(waiting.extract_if(.., |_| !is_first));
            is_first
        });
        let mut shares = HashMap::<usize, usize>::new();
        (winners.keys().flatten()).for_each(|old| *shares.entry(*old).or_default() += 1);
        for (won, winners) in winners {
            let destroyed = won.iter().map(|old| &objects.destroyed[*old]);
            groups.push(Alike {
                destroyed: destroyed.map(|(from, shape)| (*from, shape)).collect(),
                created: winners.into_iter().flat_map(|each| each.created).collect(),
                is_contested: won.iter().any(|old| shares[old] > 1),
                is_telling: won.iter().any(|old| strongest[old].is_telling),
                is_near: won.iter().any(|old| strongest[old].fit == Closeness::Near),
            });
        }
        contenders.retain_mut(|contender| {
            (contender.claims).retain(|(old, _)| !shares.contains_key(old));
            !contender.claims.is_empty()
        });
    }
    groups
}

impl Alike<'_> {
    /// Leaves out the destroyed objects that were built from others of the group, if that evens its
    /// sides. Their twins are not in it, since a copy of a value that is to be created is unknown.
    pub fn leave_out_copies(&mut self, state: &State) {
        let block = |address| Address::new(address).block();
        let blocks = HashSet::<_>::from_iter(self.destroyed.iter().map(|(from, _)| block(from)));
        let mut originals = self.destroyed.clone();
        originals.retain(|(from, _)| {
            let mut sources = state.at(from).flat_map(StoredObject::dependencies);
            !sources.any(|source| blocks.contains(&source))
        });
        if originals.len() == self.created.len() {
            self.destroyed = originals;
        }
    }
}

impl Contender<'_> {
    fn best(&self) -> impl Iterator<Item = (usize, Strength)> {
        let best = self.claims.iter().map(|(_, strength)| *strength).max();
        (self.claims.iter().copied()).filter(move |(_, strength)| Some(*strength) == best)
    }
}

fn contenders<'a>(objects: &'a OneType) -> Vec<Contender<'a>> {
    let mut index = ValueIndex::new();
    for (old, (_, shape)) in objects.destroyed.iter().enumerate() {
        for leaf in leaves(shape) {
            let holders = index.entry(leaf).or_default();
            holders.extend((holders.last() != Some(&old)).then_some(old));
        }
    }
    let (mut contenders, mut by_shape) = (Vec::<Contender>::new(), HashMap::new());
    for (to, shape) in &objects.created {
        let position = *by_shape.entry(shape).or_insert_with(|| {
            let claim = |old: usize| {
                let likeness = Likeness::of(&objects.destroyed[old].1, shape);
                let strength = likeness.fit().map(|fit| Strength {
                    agreed: likeness.agreed,
                    fit,
                    is_telling: likeness.is_telling(),
                });
                Some((old, strength?))
            };
            let candidates = candidates(shape, &index, objects.destroyed.len());
            contenders.push(Contender {
                created: Vec::new(),
                claims: candidates.into_iter().filter_map(claim).collect(),
            });
            contenders.len() - 1
        });
        contenders[position].created.push((to, shape));
    }
    contenders
}

/// The positions of the destroyed objects that are worth comparing, in order. Among many, those are
/// the ones that share its rarest value.
fn candidates(shape: &Shape, index: &ValueIndex, count: usize) -> Vec<usize> {
    let holders = Vec::from_iter(leaves(shape).iter().map(|leaf| index.get(leaf)));
    let rarest = holders.iter().flatten().min_by_key(|all| all.len());
    match rarest {
        _ if count <= MOST_SEARCHED || holders.is_empty() => (0..count).collect(),
        Some(few) if few.len() <= MOST_SEARCHED || !holders.contains(&None) => few.to_vec(),
        _ => Vec::new(),
    }
}

fn leaves(shape: &Shape) -> Vec<(&str, &Value)> {
    let mut found = Vec::new();
    shape.leaves("", &mut found);
    found
}
