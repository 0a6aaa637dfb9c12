//! Finds the resource that undoes another's change, from the values in the plan.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde_json::Value;

use super::comparison::AttributeDiff;
use crate::model::{Action, Address};
use crate::plan::{Change, LazyValues, Plan, Segment};
use crate::source::Configuration;

/// So many fields in common make an element of a list look like a resource of its own.
const ALIKE: usize = 2;

/// Looks for conflicts among the managed objects that a plan means to exist.
pub struct Conflicts<'a> {
    objects: Vec<PlannedObject<'a>>,
    /// Positions in `objects`, by address.
    positions: HashMap<&'a str, usize>,
}

/// An object's values are parsed only once its texts tie it to a change, since a plan holds every
/// object of the state.
struct PlannedObject<'a> {
    address: &'a str,
    kind: &'a str,
    values: &'a LazyValues,
    /// The digests of each text attribute's name and value.
    texts: Vec<(u64, u64)>,
    /// The digests of its id and its name, unless they are empty.
    id: Option<u64>,
    name: Option<u64>,
}

impl<'a> Conflicts<'a> {
    pub fn new(plan: &'a Plan) -> Self {
        let managed = plan.changes.iter().filter(|c| c.action != Action::Read);
        let objects: Vec<_> = managed.filter_map(PlannedObject::of).collect();
        let positions = objects.iter().map(|o| o.address).zip(0..).collect();
        Self { objects, positions }
    }

    /// The kind of conflict behind an update, and the other's address.
    pub fn of_difference(
        &self,
        change: &Change,
        difference: &AttributeDiff,
    ) -> Option<(&'static str, &'a str)> {
        let this = self.object(change)?;
        let (old, new) = difference.values.as_ref()?;
        let wants_old = |other: &&PlannedObject| {
            let value = match difference.path.split_first() {
                Some((Segment::Key(name), rest)) => (other.values.after.get(name))
                    .and_then(|top| rest.iter().try_fold(top, |value, step| step.select(value))),
                _ => None,
            };
            value.unwrap_or(&Value::Null) == old
        };
        let is_same_object = |other: &&PlannedObject| {
            other.kind == this.kind && this.id.is_some() && other.id == this.id
        };
        let mut twins = self.others(change).filter(is_same_object);
        if let Some(found) = twins.find(wants_old) {
            return Some(("shared-object", found.address));
        }
        let kept = new.as_array().map_or(&[][..], Vec::as_slice);
        let removed: Vec<&Value> = (old.as_array()?.iter().filter(|e| !kept.contains(e))).collect();
        let mut children = self.others(change).filter(|other| other.points_to(this));
        let child = children.find(|child| removed.iter().any(|element| child.declares(element)))?;
        Some(("inline-and-separate", child.address))
    }

    /// Each text attribute that another resource of the same type has too, with that one's address.
    /// The catalog knows which of them names an object.
    pub fn shared_values(&self, change: &Change) -> impl Iterator<Item = (&'a str, &'a str)> {
        self.object(change).into_iter().flat_map(move |this| {
            this.attributes().filter_map(move |(name, value)| {
                let text = (digest(name), digest(value.as_str()?));
                let mut alike = self.others(change).filter(|other| other.kind == this.kind);
                let found = alike.find(|other| other.texts.contains(&text))?;
                Some((name.as_str(), found.address))
            })
        })
    }

    /// The resource that this one belongs to, if that lists such objects in its own block too.
    pub fn inline_parent(&self, change: &Change, configuration: &Configuration) -> Option<&'a str> {
        let this = self.object(change)?;
        let lists_its_like = |parent: &&PlannedObject| {
            let source = configuration.resource(parent.address);
            parent.attributes().any(|(name, value)| {
                let shares = |key: &&String| this.values.after.get(*key).is_some();
                let element = value.get(0).and_then(Value::as_object);
                element.is_some_and(|e| e.keys().filter(shares).count() >= ALIKE.max(e.len() / 2))
                    && source.as_ref().is_some_and(|source| source.sets(name))
            })
        };
        let mut parents = self.others(change).filter(|other| this.points_to(other));
        parents.find(lists_its_like).map(|parent| parent.address)
    }

    fn object(&self, change: &Change) -> Option<&PlannedObject<'a>> {
        let position = self.positions.get(change.address.as_str());
        self.objects
            .get(*position.filter(|_| change.deposed.is_none())?)
    }

    fn others(&self, change: &Change) -> impl Iterator<Item = &PlannedObject<'a>> {
        (self.objects.iter()).filter(|object| object.address != change.address)
    }
}

fn digest(text: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(text)
}

impl<'a> PlannedObject<'a> {
    fn of(change: &'a Change) -> Option<Self> {
        let (address, values) = (change.address.as_str(), change.values.as_ref()?);
        let after = values.after_value();
        let text = |(name, value): (&String, &Value)| Some((digest(name), digest(value.as_str()?)));
        let filled = |name| after[name].as_str().filter(|v| !v.is_empty()).map(digest);
        Some(Self {
            address,
            kind: Address::new(address).resource_type()?,
            values,
            texts: after.as_object()?.iter().filter_map(text).collect(),
            id: filled("id"),
            name: filled("name"),
        })
    }

    fn attributes(&self) -> impl Iterator<Item = (&'a String, &'a Value)> {
        self.values.after.as_object().into_iter().flatten()
    }

    fn points_to(&self, parent: &PlannedObject) -> bool {
        let is_name = |(_, text): &(u64, u64)| [parent.id, parent.name].contains(&Some(*text));
        self.kind != parent.kind && self.texts.iter().any(is_name)
    }

    /// Whether this resource says the same as an element of its parent's list.
    fn declares(&self, element: &Value) -> bool {
        let Some(fields) = element.as_object() else {
            return element.is_string() && self.attributes().any(|(_, value)| value == element);
        };
        let says_something = |value: &Value| match value {
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            other => other.is_number(),
        };
        let pairs = fields.iter().filter_map(|(key, field)| {
            let own = self.values.after.get(key)?;
            (says_something(field) && says_something(own)).then_some(field == own)
        });
        let agreements: Vec<bool> = pairs.collect();
        agreements.len() >= ALIKE && !agreements.contains(&false)
    }
}
