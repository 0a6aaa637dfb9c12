//! The files that are read on one line, or that a resource names for its provider to read.

use std::path::Path;

use super::collect::line_of;
use super::input::{Argument, FileRead, Input, SourceLine};
use super::search::{InputSearch, KnownValues};
use crate::source::modules::{Configuration, normalised};
use crate::source::scope::{NameScope, ScopedBlock};

impl Configuration {
    /// What the calls on this line read, in any kind of block and every use of its module. A path
    /// that is built from an instance's key is worked out for each of `instances`.
    pub fn files_read_at<'a>(
        &self,
        line: &SourceLine,
        instances: impl Iterator<Item = &'a str>,
        known: &dyn KnownValues,
    ) -> Vec<FileRead> {
        let mut search = InputSearch::new(known);
        let (mut modules, mut arguments) = (vec![NameScope::root(self)], Vec::new());
        while let Some(module) = modules.pop() {
            let calls = module.module.calls.keys();
            modules.extend(calls.filter_map(|name| module.of_call(name, None)));
            let before = module.module.all_blocks().filter(|(file, block)| {
                file.name == line.0 && file.line_at(block.span.start) <= line.1
            });
            if let Some((file, block)) = before.last() {
                let labels: Vec<_> = block.labels.iter().map(String::as_str).collect();
                let scope = module.of_block(&block.kind, &labels, None);
                // Below a key, the engine's own arguments and provisioners count too.
                let keys = [block.kind.clone()];
                search.add_block(&ScopedBlock { file, block, scope }, &keys, &mut arguments);
            }
        }
        let on_line = |arguments: Vec<Argument>| {
            let inputs = arguments.into_iter().flat_map(|argument| argument.inputs);
            inputs.filter_map(|input| match input {
                Input::File(read) if read.call == *line => Some(read),
                _ => None,
            })
        };
        let mut reads: Vec<_> = on_line(arguments).collect();
        if reads.iter().any(|read| read.path.is_none()) {
            let keyed = instances.filter(|address| address.contains('['));
            let traces = keyed.filter_map(|address| self.trace(address, known));
            reads.extend(traces.flat_map(|trace| on_line(trace.arguments)));
        }
        reads
    }

    /// The text of each of a resource's arguments, taken as a path. Most name no file.
    pub fn paths_named_by(&self, address: &str, known: &dyn KnownValues) -> Vec<FileRead> {
        let mut search = InputSearch::new(known);
        let mut paths = Vec::new();
        for block in self.resource(address).iter().flat_map(|r| &r.blocks) {
            for (_, expr) in &block.block.body.attributes {
                let place = block.place(expr);
                paths.extend(search.strings(&place, &[]).iter().map(|text| FileRead {
                    path: Some(normalised(Path::new(text))),
                    is_by_name: false,
                    call: line_of(&place),
                }));
            }
        }
        paths
    }
}
