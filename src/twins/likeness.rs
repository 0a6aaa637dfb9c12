//! How well the values of an object to be created fit those of one to be destroyed.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::shape::Shape;
use crate::spelling;

/// A longer list is compared only in its order.
const LONGEST_REORDERED: usize = 200;

static TWIN_WORDS: LazyLock<TwinWords> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../patterns/words/twins.json")).unwrap_or_default()
});

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct TwinWords {
    /// The attributes and tags that name an object.
    names: Vec<String>,
    /// The attributes that a provider's settings give to all its objects, related or not.
    ambient: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Closeness {
    /// They differ a little. Only a plan can show that the provider or `ignore_changes` takes them
    /// for the same.
    Near,
    /// They differ in spelling, in order, or in what a provider fills in.
    Loose,
    Exact,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Likeness {
    /// How many values both have, not counting the ambient ones.
    pub agreed: usize,
    /// One of those names the object.
    pub has_same_name: bool,
    /// The old object has a secret that could not be compared.
    pub has_secret: bool,
    /// The top-level attributes that differ.
    pub differing: BTreeSet<String>,
    has_other_name: bool,
    has_unknown_name: bool,
    is_loose: bool,
    is_respelt: bool,
    /// The old object has a value that the new one leaves out.
    drops_value: bool,
    drops_block: bool,
}

/// The top-level attribute that a value is in, and the name nearest above it.
#[derive(Clone, Copy)]
struct Position<'a> {
    attribute: &'a str,
    name: &'a str,
}

impl Likeness {
    pub fn of(old: &Shape, new: &Shape) -> Self {
        let mut likeness = Self::default();
        for (name, old, new) in members(old, new) {
            let attribute = name;
            likeness.compare(old, new, Position { attribute, name });
        }
        likeness
    }

    /// None if they are different objects.
    pub fn fit(&self) -> Option<Closeness> {
        let own = self.differing.iter().filter(|name| !is_ambient(name));
        if self.has_other_name || own.count() > 1 {
            None
        } else if !self.differing.is_empty() {
            self.has_same_name.then_some(Closeness::Near)
        } else if self.agreed == 0 && (self.drops_value || self.drops_block) {
            None
        } else if self.drops_value || self.agreed == 0 && self.is_respelt {
            Some(Closeness::Near)
        } else if self.is_loose || self.is_respelt || self.drops_block {
            Some(Closeness::Loose)
        } else {
            Some(Closeness::Exact)
        }
    }

    /// Whether the values speak for one object, and do not merely fail to speak against it.
    pub fn is_telling(&self) -> bool {
        self.has_same_name || self.agreed > 0 && !self.has_unknown_name && !self.drops_value
    }

    fn compare(&mut self, old: &Shape, new: &Shape, at: Position) {
        use Shape::{Empty, List, Map, Scalar, Secret, Unknown};
        match (old, new) {
            (Empty, Empty | Unknown | Secret) => {}
            (Secret, Unknown) | (_, Secret) => self.has_secret = true,
            // A value seldom stops being sensitive, so something else must agree.
            (Secret, _) => self.is_respelt = true,
            (Unknown, _) | (_, Unknown) => self.has_unknown_name |= is_name(at.name),
            _ if old.is_unset() && new.is_unset() => self.is_loose |= old != new,
            (Scalar(old), Scalar(new)) => self.compare_scalars(old, new, at),
            (Map(_) | Empty, Map(_) | Empty) => {
                for (name, old, new) in members(old, new) {
                    self.compare(old, new, Position { name, ..at });
                }
            }
            (List(old), List(new)) if old.len() == new.len() => self.compare_lists(old, new, at),
            (List(old), Empty) if matches!(old.first(), Some(Map(_))) => self.drops_block = true,
            (_, Empty) => self.drops_value = true,
            _ => self.differ(at),
        }
    }

    fn compare_scalars(&mut self, old: &Value, new: &Value, at: Position) {
        if old == new {
            let is_own = !is_ambient(at.attribute);
            self.agreed += usize::from(is_own);
            self.has_same_name |= is_own && is_name(at.name);
        } else if is_name(at.name) {
            self.has_other_name = true;
        } else if is_respelling(old, new) {
            self.is_respelt = true;
        } else {
            self.differ(at);
        }
    }

    /// A set is written as a list, whose order changes with its unknowns and defaults.
    fn compare_lists(&mut self, old: &[Shape], new: &[Shape], at: Position) {
        let fits = |old: &Shape, new: &Shape| {
            let mut alone = Self::default();
            alone.compare(old, new, at);
            alone.differing.is_empty() && !alone.has_other_name && !alone.drops_value
        };
        let mut pairs = Vec::from_iter(old.iter().zip(new));
        let may_be_set = (2..=LONGEST_REORDERED).contains(&old.len());
        if may_be_set && !pairs.iter().all(|(old, new)| fits(old, new)) {
            let (mut free, mut wanted) = (Vec::from_iter(old), Vec::from_iter(new));
            // An unknown goes last, so that it does not take a known element's only match.
            wanted.sort_by_key(|new| new.is_unset());
            let take = |new| {
                let index = free.iter().position(|old| fits(old, new))?;
                Some((free.swap_remove(index), new))
            };
            if let Some(reordered) = wanted.into_iter().map(take).collect() {
                (pairs, self.is_loose) = (reordered, true);
            }
        }
        (pairs.into_iter()).for_each(|(old, new)| self.compare(old, new, at));
    }

    fn differ(&mut self, at: Position) {
        self.differing.insert(at.attribute.to_owned());
    }
}

/// Whether two values are spellings of one, or texts of several lines that differ in white space.
pub fn is_respelling(old: &Value, new: &Value) -> bool {
    let letters = |text| str::chars(text).filter(|c| !c.is_whitespace());
    let is_relaid = |(a, b): (_, _)| {
        (str::contains(a, '\n') || str::contains(b, '\n')) && letters(a).eq(letters(b))
    };
    spelling::relation(old, new).is_some() || old.as_str().zip(new.as_str()).is_some_and(is_relaid)
}

/// The members of two maps, side by side.
fn members<'a>(old: &'a Shape, new: &'a Shape) -> Vec<(&'a str, &'a Shape, &'a Shape)> {
    static NONE: BTreeMap<String, Shape> = BTreeMap::new();
    let [old, new] = [old, new].map(|shape| match shape {
        Shape::Map(members) => members,
        _ => &NONE,
    });
    let names = (old.keys()).chain(new.keys().filter(|name| !old.contains_key(*name)));
    let both = |name: &'a String| {
        let [old, new] = [old, new].map(|side| side.get(name).unwrap_or(&Shape::Empty));
        (name.as_str(), old, new)
    };
    names.map(both).collect()
}

fn is_name(key: &str) -> bool {
    (TWIN_WORDS.names.iter()).any(|name| name.eq_ignore_ascii_case(key))
}

fn is_ambient(attribute: &str) -> bool {
    TWIN_WORDS.ambient.iter().any(|name| name == attribute)
}
