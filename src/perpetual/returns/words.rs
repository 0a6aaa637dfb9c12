//! The names in `patterns/returns.toml`.

use std::collections::HashMap;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::model::Address;

#[derive(Deserialize)]
pub struct RecurringNames {
    trigger_words: Vec<String>,
    pub trigger_arguments: Vec<String>,
    pub renewals: Vec<String>,
    stored_types: Vec<String>,
    pub expiring: HashMap<String, Vec<String>>,
}

pub static NAMES: LazyLock<RecurringNames> = LazyLock::new(|| {
    toml::from_str(include_str!("../../../patterns/returns.toml")).expect("a valid built-in file")
});

pub fn names_a_trigger(attribute: &str) -> bool {
    let attribute = attribute.to_lowercase();
    NAMES.trigger_words.iter().any(|w| attribute.contains(w))
}

/// Whether the object lives in the state alone.
pub fn is_only_stored(address: &str) -> bool {
    let kind = Address::new(address).resource_type().unwrap_or_default();
    NAMES.stored_types.iter().any(|s| kind.starts_with(s))
}
