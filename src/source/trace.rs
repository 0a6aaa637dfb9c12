//! Follows a value back to where it is written. Nothing is evaluated, so every branch of a
//! conditional counts as a possible origin.

use std::collections::HashSet;
use std::rc::Rc;

use serde_json::Value;

use super::scope::{Binding, Place, Scope};
use super::syntax::{Expr, For, Kind};
use crate::plan::Segment;

/// These end a cycle of locals, and a tangle that would take too long.
const MOST_STEPS: usize = 20_000;
const DEEPEST: usize = 48;

/// One element of a collection.
pub struct Element<'a> {
    pub key: Option<Segment>,
    pub value: Place<'a>,
}

#[derive(Default)]
pub struct Tracer {
    steps: usize,
    depth: usize,
}

impl<'a> Place<'a> {
    /// The expressions that may supply this one's value, those that are least removed first.
    pub fn origins(&self) -> Vec<Self> {
        Tracer::default().origins(self)
    }

    /// This expression and all that it is computed from, through variables and locals.
    pub fn ingredients(&self) -> Vec<Self> {
        let mut tracer = Tracer::default();
        let mut found = vec![self.clone()];
        let mut seen = HashSet::new();
        let mut next = 0;
        while let Some(place) = found.get(next).filter(|_| next < MOST_STEPS).cloned() {
            next += 1;
            let children = place.expr.children().into_iter();
            let parts = match tracer.referents(&place) {
                Some(referents) if !referents.is_empty() => referents,
                _ => children.map(|child| place.at(child)).collect(),
            };
            let is_new = |part: &Place| seen.insert(std::ptr::from_ref(part.expr));
            found.extend(parts.into_iter().filter(is_new));
        }
        found
    }
}

impl Tracer {
    pub fn origins<'a>(&mut self, place: &Place<'a>) -> Vec<Place<'a>> {
        self.bounded(|tracer| {
            let referents = tracer.referents(place).unwrap_or_default();
            let mut ranked = Vec::new();
            for referent in &referents {
                let is_direct = |origin: &Place| std::ptr::eq(origin.expr, referent.expr);
                let origins = tracer.origins(referent).into_iter();
                ranked.extend(origins.map(|origin| (!is_direct(&origin), origin)));
            }
            ranked.sort_by_key(|(is_removed, _)| *is_removed);
            match ranked.is_empty() {
                true => vec![place.clone()],
                false => ranked.into_iter().map(|(_, origin)| origin).collect(),
            }
        })
    }

    /// The elements under `key`, or all of them where that is not known.
    pub fn select<'a>(&mut self, place: &Place<'a>, key: Option<&Segment>) -> Vec<Place<'a>> {
        let elements = self.elements(place);
        let Some(key) = key else {
            return elements.into_iter().map(|each| each.value).collect();
        };
        let has_key = elements.iter().any(|each| each.key.as_ref() == Some(key));
        let wanted = has_key.then_some(key);
        let chosen = elements.into_iter().filter(|e| e.key.as_ref() == wanted);
        chosen.map(|each| each.value).collect()
    }

    pub fn elements<'a>(&mut self, place: &Place<'a>) -> Vec<Element<'a>> {
        self.bounded(|tracer| {
            let origins = tracer.origins(place);
            (origins
                .iter()
                .flat_map(|origin| tracer.own_elements(origin)))
            .collect()
        })
    }

    fn bounded<T>(&mut self, step: impl FnOnce(&mut Self) -> Vec<T>) -> Vec<T> {
        self.steps += 1;
        if self.steps > MOST_STEPS || self.depth > DEEPEST {
            return Vec::new();
        }
        self.depth += 1;
        let found = step(self);
        self.depth -= 1;
        found
    }

    fn own_elements<'a>(&mut self, place: &Place<'a>) -> Vec<Element<'a>> {
        let element = |key, expr| Element {
            key,
            value: place.at(expr),
        };
        match &place.expr.kind {
            Kind::List(items) => (items.iter().enumerate())
                .map(|(index, item)| element(Some(Segment::Index(index)), item))
                .collect(),
            Kind::Object(members) => (members.iter())
                .map(|(key, value)| element(self.key(&place.at(key)), value))
                .collect(),
            Kind::For(each) => self.produced(place, each),
            Kind::Call(name, arguments) if matches!(&**name, "merge" | "concat" | "toset") => {
                let parts = arguments.iter().rev();
                let mut all: Vec<_> = parts.flat_map(|a| self.elements(&place.at(a))).collect();
                for each in all.iter_mut().filter(|_| name != "merge") {
                    each.key = (name == "toset").then(|| self.key(&each.value)).flatten();
                }
                all
            }
            _ => Vec::new(),
        }
    }

    fn produced<'a>(&mut self, place: &Place<'a>, each: &'a For) -> Vec<Element<'a>> {
        let inputs = self.elements(&place.at(&each.collection));
        let produce = |input: Element<'a>| {
            let mut scope = (place.scope).with(&each.value_name, Binding::Value(Some(input.value)));
            if let Some(name) = &each.key_name {
                scope = scope.with(name, Binding::Key(input.key));
            }
            let value = scope.place((place.file, &each.value));
            let key = each.key.as_ref().and_then(|key| self.key(&value.at(key)));
            Element { key, value }
        };
        inputs.into_iter().map(produce).collect()
    }

    /// The one value of an index or a key, where that can be told.
    fn key(&mut self, place: &Place) -> Option<Segment> {
        let origins = self.origins(place);
        let [origin] = &origins[..] else {
            return None;
        };
        let scope = &origin.scope;
        match (&origin.expr.kind, named(origin.expr)) {
            (Kind::Scalar(Value::String(key)), _) => Some(Segment::Key(key.clone())),
            (Kind::Scalar(index), _) => Some(Segment::Index(index.as_u64()?.try_into().ok()?)),
            (_, Some((root, steps))) => match (scope.binding(root), root, first_name(steps)) {
                (Some(Binding::Key(key)), _, None)
                | (Some(Binding::Iterator(key, _)), _, Some("key")) => key.clone(),
                (None, "each", Some("key")) | (None, "count", Some("index")) => scope.key.clone(),
                _ => None,
            },
            _ => None,
        }
    }

    /// The expressions that this one merely passes on. None if it makes a value of its own.
    fn referents<'a>(&mut self, place: &Place<'a>) -> Option<Vec<Place<'a>>> {
        let all = |exprs: &'a [Expr]| Some(exprs.iter().map(|expr| place.at(expr)).collect());
        match &place.expr.kind {
            Kind::Conditional(parts) => all(&parts[1..]),
            Kind::Call(name, arguments) => match (name.as_str(), &arguments[..]) {
                ("try" | "tostring" | "tolist" | "tomap", arguments) => all(arguments),
                ("lookup" | "element", [collection, key, default @ ..]) => {
                    let key = self.key(&place.at(key));
                    let mut found = self.select(&place.at(collection), key.as_ref());
                    if found.is_empty() || key.is_none() {
                        found.extend(all(default)?);
                    }
                    Some(found)
                }
                _ => None,
            },
            Kind::Access(base, steps) if !matches!(base.kind, Kind::Name(_)) => {
                Some(self.walk(vec![place.at(base)], steps, place))
            }
            _ => {
                let (root, steps) = named(place.expr)?;
                self.definition(place, root, steps)
            }
        }
    }

    fn definition<'a>(
        &mut self,
        place: &Place<'a>,
        root: &str,
        steps: &'a [Expr],
    ) -> Option<Vec<Place<'a>>> {
        let scope = &place.scope;
        if let Some(Binding::Value(value)) = scope.binding(root) {
            return Some(self.walk(vec![value.clone()?], steps, place));
        }
        let (name, rest) = (first_name(steps)?, steps.get(1..)?);
        let start = match (scope.binding(root), root, name) {
            (Some(Binding::Iterator(_, value)), _, "value") => vec![value.clone()?],
            (None, "each", "value") => {
                let collection = scope.of_module().place(scope.for_each?);
                self.select(&collection, scope.key.as_ref())
            }
            (None, "local", _) => {
                let local = scope.module.attribute("locals", &[], name)?;
                vec![scope.of_module().place(local)]
            }
            (None, "var", _) => return Some(self.variable(place, name, rest)),
            (None, "module", _) => return self.output(place, name, rest),
            _ => return None,
        };
        Some(self.walk(start, rest, place))
    }

    fn variable<'a>(&mut self, place: &Place<'a>, name: &str, steps: &'a [Expr]) -> Vec<Place<'a>> {
        let scope = &place.scope;
        let declared = |attribute| {
            let found = scope.module.attribute("variable", &[name], attribute);
            found.map(|found| scope.of_module().place(found))
        };
        if declared("sensitive").is_some_and(|mark| mark.expr.literal() != Some(false.into())) {
            return Vec::new();
        }
        let value = given(scope, name).or_else(|| declared("default"));
        let found = self.walk(value.into_iter().collect(), steps, place);
        let typed = declared("type").zip(steps.last().and_then(Expr::as_str));
        match typed {
            Some((constraint, key)) if found.is_empty() => optional_defaults(&constraint, key),
            _ => found,
        }
    }

    fn output<'a>(
        &mut self,
        place: &Place<'a>,
        call: &str,
        steps: &'a [Expr],
    ) -> Option<Vec<Place<'a>>> {
        let repeats = |word| place.scope.module.attribute("module", &[call], word);
        let (key, steps) = match (repeats("count").or(repeats("for_each")), steps) {
            (Some(_), [key, rest @ ..]) => (self.key(&place.at(key)), rest),
            _ => (None, steps),
        };
        let scope = place.scope.of_call(call, key)?;
        let value = (scope.module).attribute("output", &[first_name(steps)?], "value")?;
        Some(self.walk(vec![scope.place(value)], steps.get(1..)?, place))
    }

    /// Applies the steps of an access, whose indexes are expressions at `user`.
    fn walk<'a>(
        &mut self,
        mut places: Vec<Place<'a>>,
        steps: &'a [Expr],
        user: &Place<'a>,
    ) -> Vec<Place<'a>> {
        for step in steps {
            let key = self.key(&user.at(step));
            places = (places.iter().flat_map(|p| self.select(p, key.as_ref()))).collect();
        }
        places
    }
}

/// The value from the module's caller, or from a variable file.
pub fn given<'a>(scope: &Scope<'a>, name: &str) -> Option<Place<'a>> {
    let Some((call, caller)) = &scope.call else {
        let mut files = scope.configuration.variable_files.iter().rev();
        let found = files.find_map(|file| Some((file, file.body.attribute(name)?)))?;
        return Some(scope.of_module().place(found));
    };
    let (file, expr) = caller.module.attribute("module", &[call], name)?;
    let scope = Rc::clone(caller);
    Some(Place { file, expr, scope })
}

/// The default of each `key = optional(type, default)` in a type constraint.
fn optional_defaults<'a>(constraint: &Place<'a>, key: &str) -> Vec<Place<'a>> {
    let mut found = Vec::new();
    let mut open = vec![constraint.expr];
    while let Some(expr) = open.pop() {
        open.extend(expr.children());
        let Kind::Object(members) = &expr.kind else {
            continue;
        };
        for (_, member) in members.iter().filter(|(k, _)| k.as_str() == Some(key)) {
            if let Kind::Call(function, arguments) = &member.kind
                && let ("optional", [_, default]) = (function.as_str(), &arguments[..])
            {
                found.push(constraint.at(default));
            }
        }
    }
    found
}

/// The name that a reference starts with, and its steps.
fn named(expr: &Expr) -> Option<(&str, &[Expr])> {
    match &expr.kind {
        Kind::Name(name) => Some((name, &[])),
        Kind::Access(base, steps) => match &base.kind {
            Kind::Name(name) => Some((name, steps)),
            _ => None,
        },
        _ => None,
    }
}

fn first_name(steps: &[Expr]) -> Option<&str> {
    steps.first()?.as_str()
}
