//! The forms of a type's import id, and how an object's values fill them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use super::identity::{alternatives, argument_at};
use crate::plan::Side;

/// What stands in for attributes that an object lacks.
pub type ScopeValues<'a> = BTreeMap<&'a str, &'a str>;

/// One form or a list of them. The first is the id, and the others are worth a try.
#[derive(Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct ImportIds(pub Vec<ImportId>);

/// A text with placeholders.
#[derive(Debug)]
pub struct ImportId {
    /// Each placeholder, with the text before it.
    slots: Vec<(String, IdSlot)>,
    end: String,
}

/// `{name}`, `{a|b}`, `{cluster:last}` or `{qualifier?:}`.
#[derive(Debug)]
struct IdSlot {
    alternatives: Vec<Vec<String>>,
    is_last_part: bool,
    /// What goes before each value of an attribute that may have none or many.
    separator: Option<String>,
}

impl TryFrom<toml::Value> for ImportIds {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let forms = value
            .as_array()
            .map_or(std::slice::from_ref(&value), |all| all);
        let parse = |form: &toml::Value| {
            ImportId::parse((form.as_str()).ok_or("`import_id` is a text or a list of texts")?)
        };
        forms.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }
}

impl ImportId {
    pub fn parse(text: &str) -> Result<Self, String> {
        let (mut slots, mut rest) = (Vec::new(), text);
        while let Some((before, inside)) = rest.split_once('{') {
            let (slot, after) = inside.split_once('}').ok_or("a `{` is not closed")?;
            slots.push((before.to_owned(), IdSlot::parse(slot)?));
            rest = after;
        }
        let end = rest.to_owned();
        Ok(Self { slots, end })
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        let paths = self.slots.iter().flat_map(|(_, slot)| &slot.alternatives);
        paths.filter_map(|keys| Some(keys.first()?.as_str()))
    }

    /// The id of this object, if its values give all of it and none of those is secret.
    pub fn fill(&self, object: Side, scope: &ScopeValues) -> Option<String> {
        let mut id = String::new();
        for (before, slot) in &self.slots {
            id += before;
            id += &slot.fill(object, scope)?;
        }
        Some(id + &self.end).filter(|id| !id.is_empty())
    }
}

impl IdSlot {
    fn parse(text: &str) -> Result<Self, String> {
        let (names, separator) = match text.split_once('?') {
            Some((names, separator)) => (names, Some(separator.to_owned())),
            None => (text, None),
        };
        let whole = names.strip_suffix(":last");
        Ok(Self {
            alternatives: alternatives(whole.unwrap_or(names))?,
            is_last_part: whole.is_some(),
            separator,
        })
    }

    fn fill(&self, object: Side, scope: &ScopeValues) -> Option<String> {
        let separator = self.separator.as_deref();
        for keys in &self.alternatives {
            let attribute = argument_at(object, keys);
            if attribute.holds_sensitive() {
                return None;
            }
            let name = keys.join(".");
            let mut texts = match (attribute.value, separator) {
                (Value::Null, _) => Vec::from_iter(scope.get(&*name).map(|&text| text.to_owned())),
                (Value::Array(items), Some(_)) => {
                    items.iter().map(text_of).collect::<Option<_>>()?
                }
                (Value::Bool(is_on), Some(_)) => Vec::from_iter(is_on.then_some(name)),
                (value, _) => Vec::from_iter(text_of(value)),
            };
            if self.is_last_part {
                texts.iter_mut().for_each(keep_last_part);
            }
            if !texts.is_empty() {
                let separator = separator.unwrap_or_default();
                return Some(separator.to_owned() + &texts.join(separator));
            }
        }
        separator.map(|_| String::new())
    }
}

fn text_of(value: &Value) -> Option<String> {
    match value {
        Value::String(text) if !text.is_empty() => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// A text with a control character stands for one that may not be told, and must stay so.
fn keep_last_part(text: &mut String) {
    if let Some(slash) = text.rfind('/').filter(|_| !text.contains(char::is_control)) {
        text.drain(..=slash);
    }
}
