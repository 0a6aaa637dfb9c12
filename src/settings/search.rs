//! Finds the nearest `.tfw.toml` and the nearest patterns that tfw may obey.

use std::path::{Path, PathBuf};

use super::owners::Owners;

pub struct Search {
    directory: PathBuf,
    owners: Owners,
    /// One for each file or folder that was passed over.
    pub warnings: Vec<String>,
}

impl Search {
    /// `directory` is the configuration's.
    pub fn new(directory: &Path) -> Self {
        Self {
            directory: directory.canonicalize().unwrap_or(directory.to_owned()),
            owners: Owners::of(directory),
            warnings: Vec::new(),
        }
    }

    pub fn settings_file(&mut self) -> Option<PathBuf> {
        self.upwards(".tfw.toml").into_iter().find(|file| {
            let foreign = self.owners.is_foreign(file).then(|| file.clone());
            self.admit(file, foreign)
        })
    }

    pub fn patterns_folder(&mut self) -> Option<PathBuf> {
        self.upwards(".tfw/patterns").into_iter().find(|folder| {
            let holder = folder.parent().filter(|tfw| self.owners.is_foreign(tfw));
            self.admit(folder, holder.map(Path::to_owned)) && self.admit_patterns(folder)
        })
    }

    pub fn admit_patterns(&mut self, folder: &Path) -> bool {
        self.admit(folder, self.owners.foreign_patterns(folder))
    }

    fn upwards(&self, name: &str) -> Vec<PathBuf> {
        let candidates = self.directory.ancestors().map(|folder| folder.join(name));
        candidates.filter(|path| path.exists()).collect()
    }

    /// `foreign` is the part of `path` that someone else owns.
    fn admit(&mut self, path: &Path, foreign: Option<PathBuf>) -> bool {
        let Some(foreign) = foreign else { return true };
        let culprit = match foreign == path {
            true => "it".to_owned(),
            false => foreign.display().to_string(),
        };
        self.warnings.push(format!(
            "{} is ignored: {culprit} belongs to neither you, root nor the configuration's owner.",
            path.display()
        ));
        false
    }
}
