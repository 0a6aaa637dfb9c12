//! Which address already holds an object. With two, a destroy of either takes it from the other.

use std::collections::HashMap;

use serde_json::Value;

use crate::catalog::TypeFacts;
use crate::model::{Action, Address};
use crate::plan::{Plan, State};

pub struct Holder {
    pub address: String,
    /// It is not in the state yet.
    pub is_import: bool,
    attributes: Value,
}

/// The objects that a state holds or a plan imports, by their ids.
pub struct Holders<'a> {
    types: &'a TypeFacts,
    by_id: HashMap<String, Vec<Holder>>,
}

impl<'a> Holders<'a> {
    /// The state is needed, since a plan with targets leaves objects out. One that the plan forgets
    /// is free to be imported.
    pub fn new(state: &State, plan: &Plan, types: &'a TypeFacts) -> Self {
        let forgotten = plan.pending().filter(|c| c.action == Action::Forget);
        let forgotten: Vec<_> = forgotten.map(|change| change.stored_address()).collect();
        let stored = (state.objects.iter()).filter(|o| !forgotten.contains(&o.address.as_str()));
        let stored = stored.map(|object| (&object.address, false, object.attributes()));
        let imported = plan.pending().filter(|change| change.importing);
        let imported =
            imported.filter_map(|c| Some((&c.address, true, c.values.as_ref()?.before.clone())));
        let mut by_id = HashMap::<_, Vec<_>>::new();
        for (address, is_import, attributes) in stored.chain(imported) {
            for id in ids(address, &attributes, types) {
                by_id.entry(id).or_default().push(Holder {
                    address: address.clone(),
                    is_import,
                    attributes: attributes.clone(),
                });
            }
        }
        Self { types, by_id }
    }

    /// Another holder of the object with these attributes, which is meant for `address`.
    pub fn of(&self, address: &str, attributes: &Value) -> Option<&Holder> {
        let ids = ids(address, attributes, self.types);
        ids.iter().find_map(|id| self.at(id, address, attributes))
    }

    /// The same for the object with this id.
    pub fn at(&self, id: &str, address: &str, attributes: &Value) -> Option<&Holder> {
        self.by_id.get(id)?.iter().find(|other| {
            other.address != address
                && other.is_like(address, attributes)
                && !other.is_elsewhere(id, attributes)
        })
    }
}

impl Holder {
    /// Whether the two are of one type, which may have two names or a version in its name.
    fn is_like(&self, address: &str, attributes: &Value) -> bool {
        let keys = |all: &Value| Some(Vec::from_iter(all.as_object()?.keys().cloned()));
        family(&self.address) == family(address) || keys(&self.attributes) == keys(attributes)
    }

    /// Whether a longer name that ends in the id, as an ARN or a link does, shows the two to be
    /// namesakes in different accounts or regions.
    fn is_elsewhere(&self, id: &str, attributes: &Value) -> bool {
        let is_long_name = |value: &Value| {
            let start = value.as_str().and_then(|text| text.strip_suffix(id));
            start.is_some_and(|start| start.ends_with([':', '/']))
        };
        let mut own = self.attributes.as_object().into_iter().flatten();
        own.any(|(name, value)| {
            is_long_name(value) && is_long_name(&attributes[name]) && *value != attributes[name]
        })
    }
}

fn ids(address: &str, attributes: &Value, types: &TypeFacts) -> Vec<String> {
    let kind = Address::new(address).resource_type().unwrap_or_default();
    let own = attributes["id"].as_str().filter(|id| !id.is_empty());
    let own = own.map(str::to_owned).into_iter();
    let mut ids: Vec<_> = own.chain(types.import_id(kind, attributes)).collect();
    ids.dedup();
    ids
}

/// The type without a suffix such as `_v1`.
fn family(address: &str) -> &str {
    let kind = Address::new(address).resource_type().unwrap_or_default();
    let versioned = kind.rsplit_once("_v");
    let versioned = versioned.filter(|(_, end)| end.starts_with(|c: char| c.is_ascii_digit()));
    versioned.map_or(kind, |(family, _)| family)
}
