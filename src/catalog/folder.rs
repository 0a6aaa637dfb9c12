//! Reads a folder of patterns and of facts about types.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::entry::{Entry, ranked};
use super::mistake::Mistake;
use super::names::NamedExpressions;
use super::{TypeFacts, files};

/// What is sound in a folder, and what is wrong with the rest.
#[derive(Default)]
pub struct PatternFolder {
    pub entries: Vec<Entry>,
    pub types: TypeFacts,
    pub mistakes: Vec<Mistake>,
}

impl PatternFolder {
    /// Only the built-in patterns have `names`.
    pub fn read(
        folder: &Path,
        ignored: &[PathBuf],
        names: Option<&NamedExpressions>,
    ) -> anyhow::Result<Self> {
        anyhow::ensure!(
            folder.is_dir(),
            "{} is not a folder\nName the folder that holds the patterns.",
            folder.display()
        );
        let paths = files::pattern_files(folder).map_err(|error| {
            anyhow::anyhow!("cannot read the patterns in {}: {error}", folder.display())
        })?;
        let mut read = Self::default();
        let is_obeyed = |path: &PathBuf| !ignored.iter().any(|part| path.starts_with(part));
        for path in paths.into_iter().filter(is_obeyed) {
            if let Err(found) = read.add(folder, &path, names) {
                read.mistakes.extend(found);
            }
        }
        read.entries = ranked(read.entries);
        let entries = &read.entries;
        (read.mistakes).extend(entries.iter().filter_map(|e| circular_override(e, entries)));
        Ok(read)
    }

    /// tfw's own `patterns/`.
    pub fn read_built_in(folder: &Path, names: &NamedExpressions) -> anyhow::Result<Self> {
        Self::read(folder, &files::shared_data(folder), Some(names))
    }

    fn add(
        &mut self,
        folder: &Path,
        path: &Path,
        names: Option<&NamedExpressions>,
    ) -> Result<(), Vec<Mistake>> {
        let mut text = std::fs::read_to_string(path)
            .map_err(|error| vec![Mistake::at(path, "", 0, format!("cannot read it: {error}"))])?;
        if files::holds_type_facts(&text) {
            let facts = TypeFacts::parse(&text);
            let facts = facts.map_err(|(start, why)| vec![Mistake::at(path, &text, start, why)])?;
            self.types.add(facts);
            return Ok(());
        }
        if let Some(names) = names {
            text = (names.write_out(&text))
                .map_err(|why| vec![Mistake::at(path, &text, why.span().start, why.get_ref())])?;
        }
        let entry = Entry::read(folder, path, text, &self.entries)?;
        self.entries.push(entry);
        Ok(())
    }
}

/// An override that leads back to its own pattern. In such a circle no pattern could win.
fn circular_override(start: &Entry, entries: &[Entry]) -> Option<Mistake> {
    let leads_back = |first: &str| {
        let (mut seen, mut pending) = (HashSet::new(), vec![first]);
        while let Some(id) = pending.pop() {
            let entry = entries.iter().find(|entry| entry.id == id);
            if let Some(pattern) = entry.and_then(Entry::pattern).filter(|_| seen.insert(id)) {
                pending.extend(pattern.overrides.iter().map(|id| id.get_ref().as_str()));
            }
        }
        seen.contains(start.id.as_ref())
    };
    let first = (start.pattern()?.overrides.iter()).find(|id| leads_back(id.get_ref()))?;
    let message = format!("the overrides go in a circle, through `{first}`: remove one of them");
    Some(start.mistake(first, message))
}
