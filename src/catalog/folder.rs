//! Reads a folder of patterns and of facts about types.

use std::path::{Path, PathBuf};

use super::entry::ranked;
use super::mistake::{Mistake, Mistakes};
use super::{Entry, TypeFacts, files};

/// What is sound in a folder, and what is wrong with the rest.
#[derive(Default)]
pub struct Folder {
    pub entries: Vec<Entry>,
    pub types: TypeFacts,
    pub mistakes: Vec<Mistake>,
}

impl Folder {
    pub fn read(folder: &Path, ignored: &[PathBuf]) -> anyhow::Result<Self> {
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
            if let Err(found) = read.add(folder, &path) {
                read.mistakes.extend(found);
            }
        }
        read.entries = ranked(read.entries);
        Ok(read)
    }

    fn add(&mut self, folder: &Path, path: &Path) -> Result<(), Vec<Mistake>> {
        let text = std::fs::read_to_string(path)
            .map_err(|error| Mistakes::new(path, "").only(0, format!("cannot read it: {error}")))?;
        if files::holds_type_facts(&text) {
            let facts = TypeFacts::parse(&text);
            let facts = facts.map_err(|error| Mistakes::new(path, &text).malformed(&error))?;
            self.types.add(facts);
        } else {
            let entry = Entry::read(folder, path, text, &self.entries)?;
            self.entries.push(entry);
        }
        Ok(())
    }
}
