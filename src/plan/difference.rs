//! Where two values of one object differ.

use serde_json::{Map, Value};

use super::Segment;

/// An object's attributes before and after a change, with the engine's marks on them.
#[derive(Debug, Clone, Default)]
pub struct Values {
    pub before: Value,
    pub after: Value,
    pub after_unknown: Value,
    pub before_sensitive: Value,
    pub after_sensitive: Value,
    /// The paths of the attributes that force a replacement.
    pub replace_paths: Vec<Vec<Segment>>,
}

/// A value beside the engine's two marks on it. A mark is `true`, or mirrors the value's shape.
#[derive(Debug, Clone, Copy)]
pub struct Side<'a> {
    pub value: &'a Value,
    unknown: &'a Value,
    sensitive: &'a Value,
}

/// One place where two values differ.
#[derive(Debug, Clone)]
pub struct Difference<'a> {
    pub path: Vec<Segment>,
    pub old: Side<'a>,
    pub new: Side<'a>,
}

impl Values {
    pub fn before(&self) -> Side<'_> {
        Side {
            sensitive: &self.before_sensitive,
            ..Side::plain(&self.before)
        }
    }

    pub fn after(&self) -> Side<'_> {
        Side {
            value: &self.after,
            unknown: &self.after_unknown,
            sensitive: &self.after_sensitive,
        }
    }

    pub fn changes_at(&self, path: &[Segment]) -> bool {
        !differences(self.before().at(path), self.after().at(path)).is_empty()
    }
}

impl<'a> Side<'a> {
    /// A value that is known and not sensitive.
    pub fn plain(value: &'a Value) -> Self {
        Self {
            value,
            unknown: &Value::Null,
            sensitive: &Value::Null,
        }
    }

    pub fn at(self, path: &[Segment]) -> Self {
        path.iter().fold(self, Self::child)
    }

    pub fn child(self, segment: &Segment) -> Self {
        let mark = |mark: &'a Value| match mark {
            Value::Bool(true) => mark,
            _ => segment.select(mark).unwrap_or(&Value::Null),
        };
        Self {
            value: segment.select(self.value).unwrap_or(&Value::Null),
            unknown: mark(self.unknown),
            sensitive: mark(self.sensitive),
        }
    }

    pub fn is_unknown(self) -> bool {
        self.unknown == &Value::Bool(true)
    }

    pub fn is_sensitive(self) -> bool {
        self.sensitive == &Value::Bool(true)
    }

    pub fn holds_unknown(self) -> bool {
        holds_true(self.unknown)
    }

    pub fn holds_sensitive(self) -> bool {
        holds_true(self.sensitive)
    }

    /// The keys of an object. An unknown attribute is missing from the value, and stands only in its
    /// mark.
    pub fn keys(self) -> impl Iterator<Item = &'a String> {
        let objects = [self.value.as_object(), self.unknown.as_object()];
        objects.into_iter().flatten().flat_map(Map::keys)
    }
}

impl Difference<'_> {
    pub fn is_sensitive(&self) -> bool {
        self.old.holds_sensitive() || self.new.holds_sensitive()
    }
}

fn holds_true(mark: &Value) -> bool {
    match mark {
        Value::Bool(set) => *set,
        Value::Array(marks) => marks.iter().any(holds_true),
        Value::Object(marks) => marks.values().any(holds_true),
        _ => false,
    }
}

/// The deepest places where `new` is not what `old` says. What is unknown in `old` may be
/// anything in `new`; what is known in `old` differs from an unknown.
pub fn differences<'a>(old: Side<'a>, new: Side<'a>) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    compare(old, new, &mut Vec::new(), &mut found);
    found
}

fn compare<'a>(
    old: Side<'a>,
    new: Side<'a>,
    path: &mut Vec<Segment>,
    found: &mut Vec<Difference<'a>>,
) {
    if old.is_unknown() || (old.value == new.value && !new.holds_unknown()) {
        return;
    }
    // The keys of a sensitive map are secret too, so the comparison stops above them.
    let is_secret = old.is_sensitive() || new.is_sensitive();
    let first_found = found.len();
    let children: Vec<Segment> = match (old.value, new.value) {
        _ if new.is_unknown() => Vec::new(),
        (Value::Object(_), Value::Object(_)) => {
            let keys: std::collections::BTreeSet<_> = old.keys().chain(new.keys()).collect();
            keys.into_iter().cloned().map(Segment::Key).collect()
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            (0..a.len()).map(Segment::Index).collect()
        }
        _ => Vec::new(),
    };
    let is_leaf = children.is_empty();
    for segment in children {
        let (old, new) = (old.child(&segment), new.child(&segment));
        path.push(segment);
        compare(old, new, path, found);
        path.pop();
    }
    let differs_inside = found.len() > first_found;
    if differs_inside && is_same_set(old, new) {
        found.truncate(first_found);
    } else if is_leaf || (differs_inside && is_secret) {
        found.truncate(first_found);
        let path = path.clone();
        found.push(Difference { path, old, new });
    }
}

/// Whether two lists may be one set. Plan JSON writes a set as a list, and its elements change places
/// as they become known.
fn is_same_set(old: Side, new: Side) -> bool {
    const LARGEST_COMPARED: usize = 200;
    let Some(length) = old.value.as_array().map(Vec::len) else {
        return false;
    };
    if !old.holds_unknown() || length > LARGEST_COMPARED {
        return false;
    }
    let elements = |side| (0..length).map(move |index| Side::child(side, &Segment::Index(index)));
    let mut unmatched: Vec<Side> = elements(new).collect();
    let mut wanted: Vec<Side> = elements(old).collect();
    // The choosiest go first, so that an unknown does not take a known element's only match.
    wanted.sort_by_key(|side| (side.is_unknown(), side.holds_unknown()));
    wanted.into_iter().all(|element| {
        let matches = |candidate: &Side| differences(element, *candidate).is_empty();
        let position = unmatched.iter().position(matches);
        position.map(|index| unmatched.swap_remove(index)).is_some()
    })
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::plan::format_path;

    fn planned(after: Value, after_unknown: Value) -> Values {
        Values {
            after,
            after_unknown,
            ..Values::default()
        }
    }

    fn paths(old: &Values, new: &Values) -> Vec<String> {
        let found = differences(old.after(), new.after());
        found.iter().map(|d| format_path(&d.path)).collect()
    }

    #[test]
    fn an_unknown_may_become_anything_but_a_known_may_not_change() {
        let old = planned(json!({"a": 1, "n": [{"x": 1}]}), json!({"id": true}));
        let new = planned(json!({"a": 1, "id": "i", "n": [{"x": 2}]}), json!({}));
        assert_eq!(paths(&old, &new), ["n[0].x"]);
    }

    #[test]
    fn a_known_value_differs_from_an_unknown() {
        let old = planned(json!({"a": null, "b": 1}), json!({}));
        let new = planned(json!({}), json!({"a": true, "b": true}));
        assert_eq!(paths(&old, &new), ["a", "b"]);
    }

    #[test]
    fn set_elements_may_change_places_as_they_become_known() {
        let old = planned(json!({"s": ["b", null]}), json!({"s": [false, true]}));
        let settled = planned(json!({"s": ["a", "b"]}), json!({}));
        let changed = planned(json!({"s": ["a", "c"]}), json!({}));
        assert!(paths(&old, &settled).is_empty());
        assert_eq!(paths(&old, &changed), ["s[0]"]);
    }

    #[test]
    fn numbers_differ_beyond_the_precision_of_a_float() {
        let number = |digits| serde_json::from_str(&format!("{{\"n\":{digits}}}")).unwrap();
        let old = planned(number("12345678901234567890123"), json!({}));
        let new = planned(number("12345678901234567890124"), json!({}));
        assert_eq!(paths(&old, &new), ["n"]);
    }

    #[test]
    fn the_keys_of_a_sensitive_map_stay_out_of_the_path() {
        let old = planned(json!({"m": {"key-one": 1}}), json!({}));
        let mut new = planned(json!({"m": {"key-two": 1}}), json!({}));
        new.after_sensitive = json!({"m": true});
        assert_eq!(paths(&old, &new), ["m"]);
    }
}
