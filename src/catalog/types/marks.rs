//! Attributes that mean something when they hold certain values, such as a protection that is on.

use std::collections::BTreeMap;

use serde_json::Value;

/// Attributes, each with the values that count.
pub type Marks = BTreeMap<String, Vec<toml::Value>>;

/// The first of `marks` that `value` bears, in a nested block too.
pub fn find_mark<'a>(marks: &'a Marks, value: &Value) -> Option<&'a str> {
    match value {
        Value::Array(items) => items.iter().find_map(|item| find_mark(marks, item)),
        Value::Object(attributes) => attributes.iter().find_map(|(name, value)| {
            let mark = marks.get_key_value(name);
            mark.filter(|(_, counted)| counted.iter().any(|one| is_same(one, value)))
                .map(|(name, _)| name.as_str())
                .or_else(|| find_mark(marks, value))
        }),
        _ => None,
    }
}

/// Compares as text, since providers store `true` and `"true"` alike.
fn is_same(counted: &toml::Value, stored: &Value) -> bool {
    let counted = (counted.as_str()).map_or_else(|| counted.to_string(), str::to_owned);
    match stored {
        Value::String(text) => text.eq_ignore_ascii_case(&counted),
        Value::Bool(_) | Value::Number(_) => stored.to_string().eq_ignore_ascii_case(&counted),
        _ => false,
    }
}
