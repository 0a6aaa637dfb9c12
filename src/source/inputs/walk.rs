//! Collects the inputs of an expression. The steps that a reader takes into the value are carried
//! along, so that `local.all.a` does not count what only `local.all.b` is built from.

use std::collections::HashSet;
use std::path::Path;

use super::names::{Referent, Site, Step, after_first, module_address, split_name};
use super::{FileRead, Holder, Input, Search};
use crate::plan::{Reference, Segment};
use crate::source::normalised;
use crate::source::syntax::{Expr, Kind};

const CHANGING: [&str; 4] = ["timestamp", "plantimestamp", "uuid", "bcrypt"];

/// These return one of their arguments, or its parts under the same keys.
pub const PASSING_ON: [&str; 9] = [
    "try",
    "coalesce",
    "merge",
    "tomap",
    "tolist",
    "tostring",
    "sensitive",
    "nonsensitive",
    "ephemeralasnull",
];

impl Search<'_> {
    pub(super) fn inputs_of(&mut self, site: &Site) -> Vec<Input> {
        self.walk(site, &[]);
        self.take_found()
    }

    /// What decides which elements a collection has.
    pub(super) fn members_of(&mut self, collection: &Site) -> Vec<Input> {
        self.walk_members(collection);
        self.take_found()
    }

    /// The objects in a list such as that of `depends_on`, where a module stands for all in it.
    pub(super) fn dependencies<'a>(
        &mut self,
        holder: &Holder<'a>,
        list: Option<&'a Expr>,
    ) -> Vec<Input> {
        for item in list.into_iter().flat_map(Expr::children) {
            match &item.children()[..] {
                [root, call, ..] if matches!(&root.kind, Kind::Name(name) if name == "module") => {
                    let mut address = module_address(&holder.scope);
                    let names = ["module"].into_iter().chain(call.as_str());
                    address.extend(names.map(|name| (name.to_owned(), None)));
                    self.found.push(Input::Object {
                        reference: Reference(address),
                        attribute: None,
                    });
                }
                _ => self.walk(&holder.site(item), &[]),
            }
        }
        self.take_found()
    }

    fn take_found(&mut self) -> Vec<Input> {
        let mut seen = HashSet::new();
        let found = self.found.drain(..);
        found.filter(|input| seen.insert(input.clone())).collect()
    }

    /// A resource's instances come and go with their ids, so no other attribute is counted.
    fn walk_members(&mut self, collection: &Site) {
        self.walk(collection, &[None, Some(Segment::Key("id".to_owned()))]);
    }

    fn walk(&mut self, site: &Site, steps: &[Step]) {
        self.bounded(|search| search.walk_expression(site, steps));
    }

    fn walk_expression(&mut self, site: &Site, steps: &[Step]) {
        let (wanted, rest) = (steps.first().and_then(Option::as_ref), after_first(steps));
        match &site.place.expr.kind {
            Kind::Name(root) => self.walk_name(site, root, steps),
            Kind::Access(base, indexes) => {
                indexes.iter().for_each(|i| self.walk(&site.at(i), &[]));
                let steps = self.steps_of(site, indexes, steps);
                self.walk(&site.at(base), &steps);
            }
            Kind::List(items) => {
                for (index, item) in items.iter().enumerate() {
                    if !matches!(wanted, Some(Segment::Index(other)) if *other != index) {
                        self.walk(&site.at(item), rest);
                    }
                }
            }
            Kind::Object(members) => {
                for (key, value) in members {
                    let names = key.as_str().zip(split_name(steps));
                    if names.is_none_or(|(name, (wanted, _))| name == wanted) {
                        self.walk(&site.at(key), &[]);
                        self.walk(&site.at(value), rest);
                    }
                }
            }
            Kind::Conditional(parts) => {
                self.walk(&site.at(&parts[0]), &[]);
                (parts[1..].iter()).for_each(|branch| self.walk(&site.at(branch), steps));
            }
            Kind::For(each) => {
                self.walk_members(&site.at(&each.collection));
                self.walk(&site.inside(each, &each.value), rest);
                for part in each.key.iter().chain(&each.condition) {
                    self.walk(&site.inside(each, part), &[]);
                }
            }
            Kind::Call(name, arguments) => self.walk_call(site, name, arguments, steps),
            Kind::Scalar(_) | Kind::Template(_) | Kind::Heredoc(_) | Kind::Other(_) => {
                let parts = site.place.expr.children().into_iter();
                parts.for_each(|part| self.walk(&site.at(part), &[]));
            }
        }
    }

    fn walk_name(&mut self, site: &Site, root: &str, steps: &[Step]) {
        for referent in self.resolve(site, root, steps) {
            match referent {
                Referent::Expression(site, steps) => self.walk(&site, &steps),
                Referent::KeysOf(collection) => self.walk_members(&collection),
                Referent::Object(reference, steps) => self.found.push(Input::Object {
                    reference,
                    attribute: split_name(&steps).map(|(name, _)| name.to_owned()),
                }),
                Referent::Value(..) => {}
            }
        }
    }

    fn walk_call(&mut self, site: &Site, name: &str, arguments: &[Expr], steps: &[Step]) {
        let any_element = [&[None], after_first(steps)].concat();
        let inner: &[Step] = match (name, arguments) {
            ("lookup" | "element", [collection, key, default @ ..]) => {
                let known_key = self.step_of(&site.at(key)).filter(|_| name == "lookup");
                self.walk(&site.at(collection), &[&[known_key], steps].concat());
                self.walk(&site.at(key), &[]);
                return default.iter().for_each(|d| self.walk(&site.at(d), steps));
            }
            ("length" | "keys", [collection]) => return self.walk_members(&site.at(collection)),
            ("one", _) => &[&[None], steps].concat(),
            ("values" | "concat" | "toset" | "distinct", _) if !steps.is_empty() => &any_element,
            _ if PASSING_ON.contains(&name) => steps,
            _ => &[],
        };
        for argument in arguments {
            self.walk(&site.at(argument), inner);
        }
        if CHANGING.contains(&name) {
            self.found.push(Input::ChangingFunction(name.to_owned()));
        } else if name.starts_with("file") || name == "templatefile" {
            self.add_files(site, name, arguments);
        }
    }

    fn add_files(&mut self, site: &Site, function: &str, arguments: &[Expr]) {
        let Some(first) = arguments.first().map(|argument| site.at(argument)) else {
            return;
        };
        let mut paths = self.strings(&first);
        if function == "fileset" {
            let names = self.strings_at(site, &[None]);
            let below = |folder| names.iter().map(move |name| format!("{folder}/{name}"));
            paths = paths.iter().flat_map(below).collect();
        }
        let home = self.known.home_folder();
        let located = |path: &String| match (path.strip_prefix("~/"), &home) {
            (Some(rest), Some(home)) => Some(home.join(rest)),
            _ => Some(normalised(Path::new(path))),
        };
        let mut paths: Vec<_> = paths.iter().map(located).collect();
        // Files that have left a set cannot be named.
        if paths.is_empty() || function == "fileset" {
            paths.push(None);
        }
        let file = site.place.file;
        let before = file.text.bytes().take(site.place.span().start);
        let line = u32::try_from(before.filter(|byte| *byte == b'\n').count() + 1).unwrap_or(0);
        self.found.extend(paths.into_iter().map(|path| {
            Input::File(FileRead {
                path,
                is_by_name: matches!(function, "fileset" | "fileexists"),
                call: (file.name.clone(), line),
            })
        }));
        // A data source that gives a file's path, as an archive does, also makes the file.
        let start = self.found.len();
        self.walk(&first, &[]);
        for input in self.found.iter_mut().skip(start) {
            if let Input::Object {
                reference,
                attribute,
            } = input
            {
                attribute.take_if(|_| reference.is_data_source());
            }
        }
    }
}
