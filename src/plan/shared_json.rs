//! JSON that is kept as text, since its parsed form takes many times the memory.
//!
//! A run holds several states and plans, which say the same of nearly every object. So equal texts
//! are stored once.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

/// The length from which an attribute is stored apart from the rest of its object.
const LARGE_BYTES: usize = 256;

/// A value's text, in pieces. With none, it is `null`.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(from = "Box<RawValue>")]
pub struct SharedJson(Option<Interned<[Interned<str>]>>);

/// The one copy of something, which is therefore compared by its address.
#[derive(Debug)]
struct Interned<T: ?Sized>(Arc<T>);

/// All that is interned.
#[derive(Default)]
struct JsonStore {
    pieces: HashSet<Arc<str>>,
    values: HashSet<Arc<[Interned<str>]>>,
}

impl From<Box<RawValue>> for SharedJson {
    fn from(raw: Box<RawValue>) -> Self {
        let text = raw.get();
        if text == "null" {
            return Self::default();
        }
        let mut cuts = vec![0, text.len()];
        for attribute in large_attributes(text) {
            let start = attribute.as_ptr().addr() - text.as_ptr().addr();
            cuts.extend([start, start + attribute.len()]);
        }
        cuts.sort_unstable();
        let pieces = cuts.windows(2).map(|ends| &text[ends[0]..ends[1]]);
        let mut store = JsonStore::lock();
        let pieces = Vec::from_iter(pieces.map(|piece| Interned::of(piece, &mut store.pieces)));
        Self(Some(Interned::of(&pieces[..], &mut store.values)))
    }
}

/// Engines and backends indent one value differently.
impl PartialEq for SharedJson {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.parse() == other.parse()
    }
}

impl SharedJson {
    /// The value. One that is nested too deeply to parse gives a digest, which must not pass for
    /// `null` or for any other such value.
    pub fn parse(&self) -> Value {
        let text = match self.pieces() {
            [] => return Value::Null,
            [only] => Cow::from(&*only.0),
            several => several.iter().map(|piece| &*piece.0).collect(),
        };
        serde_json::from_str(&text).unwrap_or_else(|_| {
            let mut digest = DefaultHasher::new();
            text.hash(&mut digest);
            format!("(unreadable value {:x})", digest.finish()).into()
        })
    }

    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    /// Whether its text has this word, as a value or in a string.
    pub fn mentions(&self, word: &str) -> bool {
        self.pieces().iter().any(|piece| piece.0.contains(word))
    }

    /// Frees the texts that nothing holds any longer.
    pub fn free_unused() {
        let mut store = JsonStore::lock();
        store.values.retain(|value| Arc::strong_count(value) > 1);
        store.pieces.retain(|piece| Arc::strong_count(piece) > 1);
    }

    fn pieces(&self) -> &[Interned<str>] {
        self.0.as_ref().map_or(&[], |pieces| &pieces.0)
    }
}

impl JsonStore {
    fn lock() -> MutexGuard<'static, Self> {
        static STORE: LazyLock<Mutex<JsonStore>> = LazyLock::new(Mutex::default);
        STORE.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The texts of an object's large attributes, less the type that a state stores with some.
fn large_attributes(object: &str) -> impl Iterator<Item = &str> {
    fn large_members(text: &str) -> impl Iterator<Item = (&str, &str)> {
        let is_large = |text: &str| text.len() >= LARGE_BYTES;
        let members = (is_large(text) && text.starts_with('{'))
            .then(|| serde_json::from_str::<BTreeMap<&str, &RawValue>>(text).ok());
        let members = members.flatten().into_iter().flatten();
        (members.map(|(name, value)| (name, value.get()))).filter(move |(_, text)| is_large(text))
    }
    large_members(object).map(|(_, text)| {
        let value = large_members(text).find(|(name, _)| *name == "value");
        value.map_or(text, |(_, value)| value)
    })
}

impl<T: ?Sized + Eq + Hash> Interned<T> {
    fn of<'a>(value: &'a T, all: &mut HashSet<Arc<T>>) -> Self
    where
        Arc<T>: From<&'a T>,
    {
        Self(all.get(value).cloned().unwrap_or_else(|| {
            let copy = Arc::from(value);
            all.insert(Arc::clone(&copy));
            copy
        }))
    }
}

impl<T: ?Sized> Clone for Interned<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T: ?Sized> PartialEq for Interned<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T: ?Sized> Eq for Interned<T> {}

impl<T: ?Sized> Hash for Interned<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        Arc::as_ptr(&self.0).addr().hash(hasher);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> SharedJson {
        serde_json::from_reader(text.as_bytes()).unwrap()
    }

    #[test]
    fn a_state_and_a_plan_share_a_large_attribute() {
        let large = format!("\"{}\"", "é".repeat(LARGE_BYTES));
        let stored = format!(r#"{{"z": {{"value": {large}, "type": "string"}}, "id": "a"}}"#);
        let planned = format!(r#"{{"z": {large}}}"#);
        let [stored, planned] = [stored, planned].map(|text| {
            let json = read(&text);
            assert_eq!(json.parse(), text.parse::<Value>().unwrap());
            json
        });
        assert_eq!(*stored.pieces()[1].0, large);
        assert_eq!(stored.pieces()[1], planned.pieces()[1]);
    }

    #[test]
    fn white_space_counts_only_within_a_string() {
        let one = read(r#"{"a":["b c"]}"#);
        SharedJson::free_unused();
        assert_eq!(one, read("{ \"a\": [\n \"b c\"\n] }"));
        assert_ne!(one, read(r#"{"a":["bc"]}"#));
    }

    #[test]
    fn what_does_not_parse_passes_for_nothing_else() {
        let deep = |inside| read(&format!("{}{inside}{}", "[".repeat(200), "]".repeat(200)));
        assert_ne!(deep(1), deep(2));
        assert_ne!(deep(1), read("null"));
    }
}
