//! Which address already holds an object. With two, a destroy of either takes it from the other.

use std::collections::HashMap;

use serde_json::Value;

use super::attempt::Declined;
use crate::catalog::{TypeFacts, argument_at, provider_key};
use crate::model::{Action, Address};
use crate::plan::{Difference, Plan, Side, State, differences};

struct Claimant {
    address: String,
    /// It is not in the state yet.
    is_import: bool,
    attributes: Value,
}

/// The objects that a state holds or a plan imports.
pub struct Holders<'a> {
    types: &'a TypeFacts,
    plan: &'a Plan,
    all: Vec<Claimant>,
    /// Their positions, by each of their ids.
    by_id: HashMap<String, Vec<usize>>,
}

impl<'a> Holders<'a> {
    /// The state is needed, since a plan with targets leaves objects out. One that the plan forgets
    /// is free to be imported.
    pub fn new(state: &State, plan: &'a Plan, types: &'a TypeFacts) -> Self {
        let mut holders = Self {
            types,
            plan,
            all: Vec::new(),
            by_id: HashMap::new(),
        };
        let forgotten = plan.pending().filter(|c| c.action == Action::Forget);
        let forgotten: Vec<_> = forgotten.map(|change| change.stored_address()).collect();
        for object in &state.objects {
            if !forgotten.contains(&object.address.as_str()) {
                holders.add(&object.address, false, object.attributes());
            }
        }
        // An import that leads to a replacement is dropped, and may be of the wrong object.
        for change in (plan.pending()).filter(|c| c.importing && !c.action.replaces()) {
            let found = change.values.as_ref().map(|values| values.before.clone());
            holders.add(&change.address, true, found.unwrap_or_default());
        }
        holders
    }

    pub fn add(&mut self, address: &str, is_import: bool, attributes: Value) {
        for id in self.ids(address, &attributes) {
            self.by_id.entry(id).or_default().push(self.all.len());
        }
        self.all.push(Claimant {
            address: address.to_owned(),
            is_import,
            attributes,
        });
    }

    /// Why the object with these attributes cannot go to `address`, if another address has it.
    pub fn objection(&self, address: &str, attributes: &Value) -> Option<Declined> {
        let other = self.of(address, attributes)?;
        Some(match other.is_import {
            true => Declined::Shared(other.address.clone()),
            false => Declined::Held(other.address.clone()),
        })
    }

    /// Another holder of the object with these attributes, which is meant for `address`. One with
    /// the same id counts, unless something shows it to be a namesake.
    fn of(&self, address: &str, attributes: &Value) -> Option<&Claimant> {
        let ids = self.ids(address, attributes);
        let positions = ids.iter().filter_map(|id| self.by_id.get(id)).flatten();
        let mut others = positions.filter_map(|&position| self.all.get(position));
        others.find(|other| {
            other.address != address
                && other.is_of_type(address, attributes)
                && !other.has_other_long_name(&ids, attributes)
                && !self.has_other_name(other, attributes)
                && !self.is_on_other_server(other, address, attributes)
        })
    }

    fn ids(&self, address: &str, attributes: &Value) -> Vec<String> {
        let own = text(&attributes["id"]).map(str::to_owned).into_iter();
        let built = self.types.import_id(kind(address), attributes);
        own.chain(built).collect()
    }

    /// Whether the two differ in an argument that names them. Some ids are unique only in a parent.
    fn has_other_name(&self, other: &Claimant, attributes: &Value) -> bool {
        let identity = self.types.identity(kind(&other.address));
        let parts = identity.iter().flat_map(|identity| &identity.parts);
        parts.flat_map(|part| &part.arguments).any(|keys| {
            let at = |all| text(argument_at(Side::plain(all), keys).value);
            let both = at(&other.attributes).zip(at(attributes));
            both.is_some_and(|(a, b)| !may_spell_out(a, b) && !may_spell_out(b, a))
        })
    }

    /// Whether two provider configurations read different objects in this one plan.
    fn is_on_other_server(&self, other: &Claimant, address: &str, attributes: &Value) -> bool {
        let [own, others] = [address, &other.address].map(|at| provider_key(self.plan, at));
        let is_other_text = |d: &Difference| text(d.old.value).and(text(d.new.value)).is_some();
        let differs = || {
            let mut changes = self.plan.changes.iter();
            let change = changes.find(|c| c.address == other.address && c.deposed.is_none())?;
            let found = differences(change.values.as_ref()?.before(), Side::plain(attributes));
            Some(found.iter().any(is_other_text))
        };
        own.zip(others).is_some_and(|(a, b)| a != b) && differs() == Some(true)
    }
}

impl Claimant {
    /// A provider may have two names for one type, or a version in its name.
    fn is_of_type(&self, address: &str, attributes: &Value) -> bool {
        let keys = |all: &Value| Some(Vec::from_iter(all.as_object()?.keys().cloned()));
        let [own, other] = [&self.address, address].map(|at| without_version(kind(at)));
        own == other
            || own.split('_').next() == other.split('_').next()
                && keys(&self.attributes) == keys(attributes)
    }

    /// Whether a name that ends in an id, as an ARN or a link does, puts the two in different
    /// accounts or regions.
    fn has_other_long_name(&self, ids: &[String], attributes: &Value) -> bool {
        let is_long_name = |value: &Value| {
            text(value).is_some_and(|own| ids.iter().any(|id| is_long_for(own, id)))
        };
        let mut own = self.attributes.as_object().into_iter().flatten();
        own.any(|(name, value)| {
            is_long_name(value) && is_long_name(&attributes[name]) && *value != attributes[name]
        })
    }
}

/// Whether `long` may be the same name in full: its ARN or link, or with its domain.
fn may_spell_out(long: &str, short: &str) -> bool {
    let (long, short) = (long.to_lowercase(), short.to_lowercase());
    long.match_indices(&short).any(|(start, _)| {
        let (before, after) = (&long[..start], &long[start + short.len()..]);
        (before.is_empty() || before.ends_with([':', '/']))
            && (after.is_empty() || after.starts_with([':', '.']))
    })
}

/// Whether `long` is a path or an ARN that ends in `short`.
fn is_long_for(long: &str, short: &str) -> bool {
    (long.strip_suffix(short)).is_some_and(|start| start.ends_with([':', '/']))
}

fn text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.is_empty())
}

fn kind(address: &str) -> &str {
    Address::new(address).resource_type().unwrap_or_default()
}

/// The type without a suffix such as `_v1`.
fn without_version(kind: &str) -> &str {
    let versioned = kind.rsplit_once("_v");
    let versioned = versioned.filter(|(_, end)| end.starts_with(|c: char| c.is_ascii_digit()));
    versioned.map_or(kind, |(family, _)| family)
}
