//! A change's values, which stay text until something looks into them.

use std::borrow::Cow;
use std::ops::Deref;
use std::sync::OnceLock;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::shared_json::SharedJson;
use super::{Segment, Values};

/// Stands for `Values`, which it parses on first use and then keeps. So code that visits every
/// object of a plan, those left alone included, asks for `after_value` instead.
#[derive(Debug, Clone, Default)]
pub struct LazyValues {
    text: RawChange,
    is_all_sensitive: bool,
    parsed: OnceLock<Box<Values>>,
}

/// The `change` member of a plan's entry.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default)]
pub(super) struct RawChange {
    pub actions: Vec<String>,
    pub importing: Option<IgnoredAny>,
    before: SharedJson,
    after: SharedJson,
    after_unknown: SharedJson,
    before_sensitive: SharedJson,
    after_sensitive: SharedJson,
    replace_paths: SharedJson,
}

impl LazyValues {
    pub(super) fn new(text: RawChange) -> Self {
        Self {
            text,
            ..Self::default()
        }
    }

    /// Those of an object that stays as it is.
    pub(super) fn unchanged(attributes: &SharedJson) -> Self {
        Self::new(RawChange {
            before: attributes.clone(),
            after: attributes.clone(),
            ..RawChange::default()
        })
    }

    /// The attributes after the change, without keeping them.
    pub fn after_value(&self) -> Value {
        (self.parsed.get()).map_or_else(|| self.text.after.parse(), |values| values.after.clone())
    }

    pub(super) fn mark_all_if_unmarked(&mut self) {
        if self.text.before_sensitive.is_null() && self.text.after_sensitive.is_null() {
            self.is_all_sensitive = true;
            self.parsed.take();
        }
    }

    /// The values, without keeping them. None if it is certain that none is sensitive.
    pub(super) fn if_sensitive(&self) -> Option<Cow<'_, Values>> {
        let marks = [&self.text.before_sensitive, &self.text.after_sensitive];
        let is_marked = || self.is_all_sensitive || marks.iter().any(|m| m.mentions("true"));
        let parsed = self.parsed.get().map(|values| Cow::Borrowed(&**values));
        parsed.or_else(|| is_marked().then(|| Cow::Owned(self.parse())))
    }

    fn parse(&self) -> Values {
        fn items(list: &Value) -> impl Iterator<Item = &Value> {
            list.as_array().into_iter().flatten()
        }
        let mut values = Values {
            before: self.text.before.parse(),
            after: self.text.after.parse(),
            after_unknown: self.text.after_unknown.parse(),
            before_sensitive: self.text.before_sensitive.parse(),
            after_sensitive: self.text.after_sensitive.parse(),
            replace_paths: items(&self.text.replace_paths.parse())
                .map(|path| items(path).filter_map(Segment::from_json).collect())
                .collect(),
        };
        if self.is_all_sensitive {
            let sides = [values.before.as_object(), values.after.as_object()];
            let names = sides.into_iter().flatten().flat_map(|side| side.keys());
            values.after_sensitive = names.map(|name| (name.clone(), true)).collect();
            values.before_sensitive = values.after_sensitive.clone();
        }
        values
    }
}

impl Deref for LazyValues {
    type Target = Values;

    fn deref(&self) -> &Values {
        self.parsed.get_or_init(|| Box::new(self.parse()))
    }
}

impl From<Values> for LazyValues {
    fn from(values: Values) -> Self {
        Self {
            parsed: Box::new(values).into(),
            ..Self::default()
        }
    }
}

#[cfg(test)]
impl std::ops::DerefMut for LazyValues {
    fn deref_mut(&mut self) -> &mut Values {
        self.parsed.get_or_init(|| Box::new(self.parse()));
        self.parsed.get_mut().unwrap()
    }
}
