//! What a name in an expression stands for.

use std::rc::Rc;

use serde_json::Value;

use super::Search;
use crate::plan::{AddressStep, Reference, Segment};
use crate::source::scope::{Place, Scope};
use crate::source::syntax::{Expr, For};

/// One step into a value. None takes every element, for a splat or a key that is not known.
pub type Step = Option<Segment>;

/// An expression, with the variables of the `for` expressions and `dynamic` blocks around it.
#[derive(Clone)]
pub struct Site<'a> {
    pub place: Place<'a>,
    pub bound: Vec<(&'a str, Bound<'a>)>,
}

/// Each holds the collection that it runs over.
#[derive(Clone)]
pub enum Bound<'a> {
    Key(Rc<Site<'a>>),
    Element(Rc<Site<'a>>),
    Iterator(Rc<Site<'a>>),
}

/// Where a reference leads, with the steps that are still to be taken there.
pub enum Referent<'a> {
    Expression(Site<'a>, Vec<Step>),
    KeysOf(Site<'a>),
    Object(Reference, Vec<Step>),
    Value(Value, Vec<Step>),
}

impl<'a> Site<'a> {
    pub fn at(&self, expr: &'a Expr) -> Self {
        Self {
            place: self.place.at(expr),
            bound: self.bound.clone(),
        }
    }

    /// The site of one part of a `for` expression.
    pub fn inside(&self, each: &'a For, part: &'a Expr) -> Self {
        let collection = Rc::new(self.at(&each.collection));
        let mut site = self.at(part);
        let key = each.key_name.as_deref();
        (site.bound).extend(key.map(|name| (name, Bound::Key(Rc::clone(&collection)))));
        (site.bound).push((&each.value_name, Bound::Element(collection)));
        site
    }
}

impl<'a> From<Place<'a>> for Site<'a> {
    fn from(place: Place<'a>) -> Self {
        let bound = Vec::new();
        Self { place, bound }
    }
}

impl Search<'_> {
    /// Empty where the name leads to nothing that can be followed.
    pub(super) fn resolve<'a>(
        &self,
        site: &Site<'a>,
        root: &str,
        steps: &[Step],
    ) -> Vec<Referent<'a>> {
        let bound = site.bound.iter().rfind(|(name, _)| *name == root);
        let scope = &*site.place.scope;
        let referent = match (bound, root, split_name(steps)) {
            (Some((_, Bound::Key(collection))), ..)
            | (Some((_, Bound::Iterator(collection))), _, Some(("key", _))) => {
                Some(Referent::KeysOf(Site::clone(collection)))
            }
            (Some((_, Bound::Element(collection))), ..) => {
                Some(element(Site::clone(collection), None, steps))
            }
            (Some((_, Bound::Iterator(collection))), _, Some((_, rest))) => {
                Some(element(Site::clone(collection), None, rest))
            }
            (None, "module", Some((call, rest))) => return outputs(scope, call, rest),
            (None, _, Some((name, rest))) => self.resolve_in(scope, root, name, rest),
            (_, _, None) => None,
        };
        referent.into_iter().collect()
    }

    fn resolve_in<'a>(
        &self,
        scope: &Scope<'a>,
        root: &str,
        name: &str,
        rest: &[Step],
    ) -> Option<Referent<'a>> {
        let expression = |place: Place<'a>| Referent::Expression(place.into(), rest.to_vec());
        let value = |value: Value| Referent::Value(value, rest.to_vec());
        let in_module = |found| scope.of_module().place(found);
        let folder = |path: &std::path::Path| value(path.to_string_lossy().into());
        Some(match (root, name) {
            ("local", _) => expression(in_module(scope.module.attribute("locals", &[], name)?)),
            ("var", _) => match &scope.call {
                None => value(self.known.variables().get(name)?.clone()),
                Some((call, caller)) => match caller.module.attribute("module", &[call], name) {
                    Some(given) => expression(Scope::clone(caller).place(given)),
                    None => expression(in_module(scope.module.attribute(
                        "variable",
                        &[name],
                        "default",
                    )?)),
                },
            },
            ("each", "value") => {
                element(in_module(scope.for_each?).into(), scope.key.clone(), rest)
            }
            ("each" | "count", _) => match &scope.key {
                Some(Segment::Key(key)) => value(key.as_str().into()),
                Some(Segment::Index(index)) => value((*index).into()),
                None => Referent::KeysOf(in_module(scope.for_each?).into()),
            },
            ("path", "module") => folder(&std::path::Path::new(".").join(&scope.module.folder)),
            ("path", "root") => value(".".into()),
            ("path", _) => folder(&self.known.current_folder()?),
            ("terraform" | "tofu", "workspace") => value(self.known.workspace().into()),
            ("terraform" | "tofu" | "self" | "ephemeral", _) => return None,
            ("data", _) => {
                let (label, rest) = split_name(rest)?;
                object(scope, "data", [name, label], rest)
            }
            _ => object(scope, "resource", [root, name], rest),
        })
    }
}

fn element<'a>(collection: Site<'a>, key: Step, rest: &[Step]) -> Referent<'a> {
    Referent::Expression(collection, [&[key], rest].concat())
}

fn object<'a>(scope: &Scope, kind: &str, labels: [&str; 2], steps: &[Step]) -> Referent<'a> {
    let (key, rest) = split_key(scope, kind, &labels, steps);
    let mut address = module_address(scope);
    address.extend((kind == "data").then(|| (kind.to_owned(), None)));
    address.extend([(labels[0].to_owned(), None), (labels[1].to_owned(), key)]);
    Referent::Object(Reference(address), rest.to_vec())
}

fn outputs<'a>(scope: &Scope<'a>, call: &str, steps: &[Step]) -> Vec<Referent<'a>> {
    let (key, steps) = split_key(scope, "module", &[call], steps);
    let Some(inner) = scope.of_call(call, key) else {
        return Vec::new();
    };
    let (names, rest) = match split_name(steps) {
        Some((name, rest)) => (vec![name], rest),
        None => (inner.module.labels("output"), after_first(steps)),
    };
    let values =
        (names.iter()).filter_map(|name| inner.module.attribute("output", &[name], "value"));
    values
        .map(|found| Referent::Expression(inner.clone().place(found).into(), rest.to_vec()))
        .collect()
}

/// The instance key among `steps`, if the block has instances, and the steps after it.
fn split_key<'s>(
    scope: &Scope,
    kind: &str,
    labels: &[&str],
    steps: &'s [Step],
) -> (Step, &'s [Step]) {
    let has = |word| scope.module.attribute(kind, labels, word).is_some();
    match steps {
        [key, rest @ ..] if has("count") || has("for_each") => (key.clone(), rest),
        _ => (None, steps),
    }
}

pub fn module_address(scope: &Scope) -> Vec<AddressStep> {
    let Some((name, caller)) = &scope.call else {
        return Vec::new();
    };
    let mut address = module_address(caller);
    address.push(("module".to_owned(), None));
    address.push(((*name).to_owned(), caller.key.clone()));
    address
}

pub fn split_name(steps: &[Step]) -> Option<(&str, &[Step])> {
    match steps {
        [Some(Segment::Key(name)), rest @ ..] => Some((name, rest)),
        _ => None,
    }
}

pub fn after_first(steps: &[Step]) -> &[Step] {
    steps.get(1..).unwrap_or_default()
}
