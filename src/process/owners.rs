//! Whose files tfw obeys. It looks upwards for them, and so reaches folders that others can write.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

const ROOT: u32 = 0;

/// The user, root, and the owner of the configuration, who can make the engine run anything anyway.
pub struct Owners([u32; 3]);

impl Owners {
    pub fn of(configuration: &Path) -> Self {
        let user = nix::unistd::geteuid().as_raw();
        let owner = configuration.metadata().map_or(user, |folder| folder.uid());
        Self([user, ROOT, owner])
    }

    /// Whether someone else owns the file, or the link that leads to it.
    pub fn is_foreign(&self, path: &Path) -> bool {
        let mut both = [path.symlink_metadata(), path.metadata()].into_iter();
        both.any(|file| file.is_ok_and(|file| !self.0.contains(&file.uid())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_files_of_the_named_owners_are_trusted() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("a.toml");
        std::fs::write(&file, "").unwrap();
        assert!(!Owners::of(folder.path()).is_foreign(&file));
        let others = Owners([file.metadata().unwrap().uid() + 1; 3]);
        assert!(others.is_foreign(&file));
    }
}
