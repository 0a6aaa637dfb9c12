//! A change's values, which stay text until something looks into them.

use std::borrow::Cow;
use std::io::Read;
use std::ops::Deref;
use std::sync::OnceLock;

use serde_json::{Result, Value};

use super::shared_json::SharedJson;
use super::stream::JsonStream;
use super::{Segment, Values};

/// Stands for `Values`, which it parses on first use and then keeps. So code that visits every
/// object of a plan, those left alone included, asks for `after_value` instead.
#[derive(Debug, Clone, Default)]
pub struct LazyValues {
    before: SharedJson,
    after: SharedJson,
    after_unknown: SharedJson,
    before_sensitive: SharedJson,
    after_sensitive: SharedJson,
    replace_paths: SharedJson,
    is_all_sensitive: bool,
    parsed: OnceLock<Box<Values>>,
}

impl LazyValues {
    /// Reads one member of a change's JSON, or skips it if it is not among the values.
    pub(super) fn read_member(
        &mut self,
        json: &mut JsonStream<impl Read>,
        key: &str,
    ) -> Result<()> {
        let member = match key {
            "before" => &mut self.before,
            "after" => &mut self.after,
            "after_unknown" => &mut self.after_unknown,
            "before_sensitive" => &mut self.before_sensitive,
            "after_sensitive" => &mut self.after_sensitive,
            "replace_paths" => &mut self.replace_paths,
            _ => return json.skip(),
        };
        SharedJson::read(json).map(|text| *member = text)
    }

    /// The attributes after the change, without keeping them.
    pub fn after_value(&self) -> Value {
        (self.parsed.get()).map_or_else(|| self.after.parse(), |values| values.after.clone())
    }

    pub(super) fn mark_all_if_unmarked(&mut self) {
        if self.before_sensitive.is_null() && self.after_sensitive.is_null() {
            self.is_all_sensitive = true;
            self.parsed.take();
        }
    }

    /// The values, without keeping them. None if it is certain that none is sensitive.
    pub(super) fn if_sensitive(&self) -> Option<Cow<'_, Values>> {
        let marks = [&self.before_sensitive, &self.after_sensitive];
        let is_marked = || self.is_all_sensitive || marks.iter().any(|m| m.mentions("true"));
        let parsed = self.parsed.get().map(|values| Cow::Borrowed(&**values));
        parsed.or_else(|| is_marked().then(|| Cow::Owned(self.parse())))
    }

    fn parse(&self) -> Values {
        fn items(list: &Value) -> impl Iterator<Item = &Value> {
            list.as_array().into_iter().flatten()
        }
        let mut values = Values {
            before: self.before.parse(),
            after: self.after.parse(),
            after_unknown: self.after_unknown.parse(),
            before_sensitive: self.before_sensitive.parse(),
            after_sensitive: self.after_sensitive.parse(),
            replace_paths: items(&self.replace_paths.parse())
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

#[cfg(test)]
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
