//! Collects the inputs of an expression. The steps that a reader takes into the value are carried
//! along, so that `local.all.a` does not count what only `local.all.b` is built from.

use std::collections::hash_map::Entry;
use std::path::Path;

use super::evaluate::passes_on;
use super::input::{Argument, FileRead, Input, SourceLine};
use super::names::{Referent, Selector, after_first, chosen, module_address, resolve, split_name};
use super::search::InputSearch;
use crate::plan::{Reference, Segment};
use crate::source::modules::normalised;
use crate::source::scope::Place;
use crate::source::syntax::{Expr, Kind};

/// The functions whose result is new in every plan.
const CHANGING: [&str; 4] = ["timestamp", "plantimestamp", "uuid", "bcrypt"];

impl InputSearch<'_> {
    pub fn inputs_of(&mut self, place: &Place) -> Argument {
        self.walk(place, &[]);
        self.take_found()
    }

    /// The inputs that decide which elements a collection has.
    pub fn members_of(&mut self, collection: &Place) -> Argument {
        self.walk_members(collection);
        self.take_found()
    }

    /// The objects in a list such as that of `depends_on`, where a module stands for all in it.
    pub fn dependencies(&mut self, list: Option<Place>) -> Vec<Input> {
        let Some(list) = list else {
            return Vec::new();
        };
        for item in list.expr.children() {
            match &item.children()[..] {
                [root, call, ..] if matches!(&root.kind, Kind::Name(name) if name == "module") => {
                    let mut address = module_address(&list.scope);
                    let names = ["module"].into_iter().chain(call.as_str());
                    address.extend(names.map(|name| (name.to_owned(), None)));
                    let module = Input::Object {
                        reference: Reference(address),
                        attribute: None,
                    };
                    self.found.push((module, line_of(&list)));
                }
                _ => self.walk(&list.at(item), &[]),
            }
        }
        self.take_found().inputs
    }

    /// What has been found, as an argument that has no keys yet.
    fn take_found(&mut self) -> Argument {
        let mut argument = Argument::default();
        for (input, line) in self.found.drain(..) {
            if let Entry::Vacant(first) = argument.lines.entry(input.clone()) {
                first.insert(line);
                argument.inputs.push(input);
            }
        }
        argument
    }

    /// Walks what decides a collection's elements. A resource's instances come and go with their
    /// ids, so no other attribute is counted.
    fn walk_members(&mut self, collection: &Place) {
        self.walk(collection, &[None, Some(Segment::Key("id".to_owned()))]);
    }

    fn walk(&mut self, place: &Place, steps: &[Selector]) {
        self.bounded(|search| search.walk_expression(place, steps));
    }

    fn walk_expression(&mut self, place: &Place, steps: &[Selector]) {
        let rest = after_first(steps);
        match &place.expr.kind {
            Kind::Name(root) => self.walk_name(place, root, steps),
            Kind::Access(base, indexes) => {
                indexes.iter().for_each(|i| self.walk(&place.at(i), &[]));
                let steps = self.steps_of(place, indexes, steps);
                self.walk(&place.at(base), &steps);
            }
            Kind::List(_) | Kind::Object(_) => {
                for (key, value) in chosen(place.expr, steps) {
                    key.iter().for_each(|key| self.walk(&place.at(key), &[]));
                    self.walk(&place.at(value), rest);
                }
            }
            Kind::Conditional(parts) => {
                self.walk(&place.at(&parts[0]), &[]);
                (parts[1..].iter()).for_each(|branch| self.walk(&place.at(branch), steps));
            }
            Kind::For(each) => {
                self.walk_members(&place.at(&each.collection));
                let result = place.result_of(each, None);
                self.walk(&result, rest);
                for part in each.key.iter().chain(&each.condition) {
                    self.walk(&result.at(part), &[]);
                }
            }
            Kind::Call(name, args) => self.walk_call(place, name, args, steps),
            Kind::Scalar(_) | Kind::Template(_) | Kind::Heredoc(_) | Kind::Other(_) => {
                let parts = place.expr.children().into_iter();
                parts.for_each(|part| self.walk(&place.at(part), &[]));
            }
        }
    }

    fn walk_name(&mut self, place: &Place, root: &str, steps: &[Selector]) {
        for referent in resolve(&place.scope, self.known, root, steps) {
            match referent {
                Referent::Expression(place, steps) => self.walk(&place, &steps),
                Referent::KeysOf(collection) => self.walk_members(&collection),
                Referent::Object(reference, steps) => {
                    let attribute = split_name(&steps).map(|(name, _)| name.to_owned());
                    let object = Input::Object {
                        reference,
                        attribute,
                    };
                    self.found.push((object, line_of(place)));
                }
                Referent::Value(..) => {}
            }
        }
    }

    fn walk_call(&mut self, place: &Place, name: &str, args: &[Expr], steps: &[Selector]) {
        let any_element = [&[None], after_first(steps)].concat();
        let inner: &[Selector] = match (name, args) {
            ("lookup" | "element", [collection, key, default @ ..]) => {
                let known_key = self.step_of(&place.at(key)).filter(|_| name == "lookup");
                self.walk(&place.at(collection), &[&[known_key], steps].concat());
                self.walk(&place.at(key), &[]);
                return default.iter().for_each(|d| self.walk(&place.at(d), steps));
            }
            ("length" | "keys", [collection]) => return self.walk_members(&place.at(collection)),
            ("one", _) => &[&[None], steps].concat(),
            ("values" | "concat" | "toset" | "distinct", _) if !steps.is_empty() => &any_element,
            _ if passes_on(name) => steps,
            _ => &[],
        };
        for argument in args {
            self.walk(&place.at(argument), inner);
        }
        let reads_files = name.starts_with("file") || name == "templatefile";
        if CHANGING.contains(&name) {
            let function = Input::ChangingFunction(name.to_owned());
            self.found.push((function, line_of(place)));
        } else if let Some(first) = args.first().filter(|_| reads_files) {
            self.add_files(place, name, &place.at(first));
        }
    }

    fn add_files(&mut self, place: &Place, function: &str, first: &Place) {
        let mut paths = self.strings(first, &[]);
        if function == "fileset" {
            let names = self.strings(place, &[None]);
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
        let line = line_of(place);
        let reads = paths.into_iter().map(|path| FileRead {
            path,
            is_by_name: matches!(function, "fileset" | "fileexists"),
            call: line.clone(),
        });
        self.found
            .extend(reads.map(|read| (Input::File(read), line.clone())));
        // A data source that gives a file's path, as an archive does, also makes the file.
        let start = self.found.len();
        self.walk(first, &[]);
        for (input, _) in self.found.iter_mut().skip(start) {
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

pub fn line_of(place: &Place) -> SourceLine {
    (
        place.file.name.clone(),
        place.file.line_at(place.span().start),
    )
}
