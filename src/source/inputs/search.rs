//! One search for inputs: what it knows, what it has found, and its limits.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::input::{Input, SourceLine};
use crate::plan::Reference;

/// Limits that end a cycle of locals, and a search that would take too long.
const MOST_STEPS: usize = 200_000;
const DEEPEST: usize = 64;

/// What a run knows of values, which it takes to work out an instance key or a file's path.
pub trait KnownValues {
    fn variables(&self) -> &Map<String, Value>;
    fn workspace(&self) -> &str;
    /// The attributes of each instance that `reference` stands for.
    fn objects(&self, reference: &Reference) -> Vec<Value>;

    /// What `fileset` returns. Only a search for files needs this and the two folders.
    fn fileset(&self, _folder: &Path, _pattern: &str) -> Vec<String> {
        Vec::new()
    }

    /// What `path.cwd` stands for.
    fn current_folder(&self) -> Option<PathBuf> {
        None
    }

    /// What `~` stands for.
    fn home_folder(&self) -> Option<PathBuf> {
        None
    }
}

pub struct InputSearch<'k> {
    pub known: &'k dyn KnownValues,
    pub found: Vec<(Input, SourceLine)>,
    steps: usize,
    depth: usize,
}

impl<'k> InputSearch<'k> {
    pub fn new(known: &'k dyn KnownValues) -> Self {
        Self {
            known,
            found: Vec::new(),
            steps: 0,
            depth: 0,
        }
    }

    pub fn bounded<T: Default>(&mut self, step: impl FnOnce(&mut Self) -> T) -> T {
        self.steps += 1;
        if self.steps > MOST_STEPS || self.depth > DEEPEST {
            return T::default();
        }
        self.depth += 1;
        let found = step(self);
        self.depth -= 1;
        found
    }
}

/// For a search that asks only what refers to what. A key that takes a value to work out then
/// stands for every instance.
#[derive(Default)]
pub struct NothingKnown(Map<String, Value>);

impl KnownValues for NothingKnown {
    fn variables(&self) -> &Map<String, Value> {
        &self.0
    }

    fn workspace(&self) -> &str {
        ""
    }

    fn objects(&self, _: &Reference) -> Vec<Value> {
        Vec::new()
    }
}
