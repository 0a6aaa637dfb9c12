//! The values that an expression may have, as far as paths and keys need. It knows the functions
//! that people build paths with, and gives nothing for the rest.

use std::path::Path;

use serde_json::Value;

use super::Search;
use super::names::{Referent, Site, Step, after_first, split_name};
use super::walk::PASSING_ON;
use crate::plan::Segment;
use crate::source::syntax::{Expr, Kind};

const MOST_VALUES: usize = 5_000;

impl Search<'_> {
    pub(super) fn strings(&mut self, site: &Site) -> Vec<String> {
        self.strings_at(site, &[])
    }

    pub(super) fn strings_at(&mut self, site: &Site, steps: &[Step]) -> Vec<String> {
        let text = |value| match value {
            Value::String(text) => Some(text),
            Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
            _ => None,
        };
        let values = self.values(site, steps).into_iter();
        values.filter_map(text).collect()
    }

    /// The steps of an access, and then `more`.
    pub(super) fn steps_of(&mut self, site: &Site, indexes: &[Expr], more: &[Step]) -> Vec<Step> {
        let own = indexes.iter().map(|index| self.step_of(&site.at(index)));
        own.chain(more.iter().cloned()).collect()
    }

    pub(super) fn step_of(&mut self, site: &Site) -> Step {
        match &self.values(site, &[])[..] {
            [only] => Segment::from_json(only),
            _ => None,
        }
    }

    fn values(&mut self, site: &Site, steps: &[Step]) -> Vec<Value> {
        let mut values = self.bounded(|search| search.evaluate(site, steps));
        values.dedup();
        values.truncate(MOST_VALUES);
        values
    }

    fn evaluate(&mut self, site: &Site, steps: &[Step]) -> Vec<Value> {
        let rest = after_first(steps);
        match &site.place.expr.kind {
            Kind::Name(root) => (self.resolve(site, root, steps).into_iter())
                .flat_map(|referent| self.values_of(referent))
                .collect(),
            Kind::Access(base, indexes) => {
                let steps = self.steps_of(site, indexes, steps);
                self.values(&site.at(base), &steps)
            }
            Kind::List(items) if !steps.is_empty() => match steps.first() {
                Some(Some(Segment::Index(index))) => self.all(site, items.get(*index), rest),
                _ => self.all(site, items, rest),
            },
            Kind::Object(members) if !steps.is_empty() => {
                let wanted = split_name(steps).map(|(name, _)| name);
                let is_wanted = |key: &Expr| key.as_str().zip(wanted).is_none_or(|(a, b)| a == b);
                let chosen = members.iter().filter(|(key, _)| is_wanted(key));
                self.all(site, chosen.map(|(_, value)| value), rest)
            }
            Kind::For(each) if !steps.is_empty() => {
                self.values(&site.inside(each, &each.value), rest)
            }
            Kind::Conditional(parts) => match self.values(&site.at(&parts[0]), &[])[..] {
                [Value::Bool(holds)] => self.all(site, parts.get(2 - usize::from(holds)), steps),
                _ => self.all(site, &parts[1..], steps),
            },
            Kind::Template(parts) => {
                let texts = self.combinations(site, parts).into_iter();
                texts.map(|parts| parts.concat().into()).collect()
            }
            Kind::Call(name, arguments) => self.call(site, name, arguments, steps),
            _ => (site.place.expr.literal()).map_or_else(Vec::new, |value| select(&value, steps)),
        }
    }

    fn values_of(&mut self, referent: Referent) -> Vec<Value> {
        match referent {
            Referent::Expression(site, steps) => self.values(&site, &steps),
            Referent::Value(value, steps) => select(&value, &steps),
            Referent::Object(reference, steps) => (self.known.objects(&reference).iter())
                .flat_map(|object| select(object, &steps))
                .collect(),
            Referent::KeysOf(_) => Vec::new(),
        }
    }

    fn call(&mut self, site: &Site, name: &str, arguments: &[Expr], steps: &[Step]) -> Vec<Value> {
        match (name, arguments, steps) {
            ("lookup", [collection, key, default @ ..], _) => {
                let key = self.step_of(&site.at(key));
                let found = self.values(&site.at(collection), &[&[key], steps].concat());
                match found.is_empty() {
                    true => self.all(site, default, steps),
                    false => found,
                }
            }
            // The elements of a set are their own keys.
            ("toset" | "fileset", _, [Some(Segment::Key(key))]) => vec![key.as_str().into()],
            ("toset" | "sort" | "concat" | "distinct" | "values", _, [_, rest @ ..]) => {
                self.all(site, arguments, &[&[None], rest].concat())
            }
            ("join", [separator, list], []) => match &list.kind {
                Kind::List(items) => {
                    let separator = self.strings(&site.at(separator)).concat();
                    let all = self.combinations(site, items).into_iter();
                    all.map(|parts| parts.join(&separator).into()).collect()
                }
                _ => Vec::new(),
            },
            _ if PASSING_ON.contains(&name) => self.all(site, arguments, steps),
            _ => (self.combinations(site, arguments).iter())
                .filter_map(|texts| self.apply(name, texts))
                .flat_map(|value| select(&value, steps))
                .collect(),
        }
    }

    fn apply(&self, function: &str, arguments: &[String]) -> Option<Value> {
        let text = |path: &Path| Value::from(path.to_string_lossy());
        Some(match (function, arguments) {
            ("fileset", [folder, pattern]) => self.known.fileset(Path::new(folder), pattern).into(),
            // Either names the same file as its argument does.
            ("abspath" | "pathexpand", [path]) => path.as_str().into(),
            ("dirname", [path]) => text(Path::new(path).parent()?),
            ("basename", [path]) => text(Path::new(path).file_name()?.as_ref()),
            ("lower", [word]) => word.to_lowercase().into(),
            ("trimsuffix", [word, end]) => word.strip_suffix(end).unwrap_or(word).into(),
            ("format", [form, values @ ..]) => {
                let mut pieces = form.split('%');
                let mut result = pieces.next()?.to_owned();
                let mut values = values.iter();
                for piece in pieces {
                    result.extend([values.next()?, piece.strip_prefix(['s', 'd', 'v'])?]);
                }
                result.into()
            }
            _ => return None,
        })
    }

    fn all<'a>(
        &mut self,
        site: &Site<'a>,
        exprs: impl IntoIterator<Item = &'a Expr>,
        steps: &[Step],
    ) -> Vec<Value> {
        (exprs.into_iter())
            .flat_map(|expr| self.values(&site.at(expr), steps))
            .collect()
    }

    /// Each way of giving every one of `parts` a text.
    fn combinations(&mut self, site: &Site, parts: &[Expr]) -> Vec<Vec<String>> {
        let mut all = vec![Vec::new()];
        for part in parts {
            let texts = self.strings(&site.at(part));
            let longer = all.iter().flat_map(|start: &Vec<String>| {
                (texts.iter()).map(|text| [&start[..], std::slice::from_ref(text)].concat())
            });
            all = longer.take(MOST_VALUES).collect();
        }
        all
    }
}

fn select(value: &Value, steps: &[Step]) -> Vec<Value> {
    let Some((step, rest)) = steps.split_first() else {
        return vec![value.clone()];
    };
    let parts: Vec<_> = match (step, value) {
        (Some(Segment::Key(key)), Value::Array(set)) => {
            set.iter().filter(|item| *item == key).collect()
        }
        (Some(segment), _) => segment.select(value).into_iter().collect(),
        (None, Value::Array(items)) => items.iter().collect(),
        (None, Value::Object(members)) => members.values().collect(),
        (None, _) => Vec::new(),
    };
    parts.into_iter().flat_map(|p| select(p, rest)).collect()
}
