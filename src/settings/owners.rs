//! Whose files tfw obeys. It looks upwards for them, and so reaches folders that others can write.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

const ROOT: u32 = 0;

/// The user, root, and the owner of the configuration, who can make the engine run anything anyway.
pub struct Owners([u32; 3]);

impl Owners {
    pub fn of(configuration: &Path) -> Self {
        // SAFETY: `geteuid` takes nothing and cannot fail.
        let user = unsafe { nix::libc::geteuid() };
        let owner = configuration.metadata().map_or(user, |folder| folder.uid());
        Self([user, ROOT, owner])
    }

    /// Whether someone else owns the file, or the link that leads to it.
    pub fn is_foreign(&self, path: &Path) -> bool {
        let mut both = [path.symlink_metadata(), path.metadata()].into_iter();
        both.any(|file| file.is_ok_and(|file| !self.0.contains(&file.uid())))
    }

    /// The first folder or pattern file that someone else owns, from `folder` downwards.
    pub fn foreign_patterns(&self, folder: &Path) -> Option<PathBuf> {
        let is_read = |entry: &walkdir::DirEntry| {
            let name = entry.file_name().as_encoded_bytes();
            let is_pattern = entry.file_type().is_dir() || name.ends_with(b".toml");
            entry.depth() == 0 || is_pattern && !name.starts_with(b".")
        };
        let walk = WalkDir::new(folder).follow_links(true).sort_by_file_name();
        let entries = walk.into_iter().filter_entry(is_read).flatten();
        (entries.map(walkdir::DirEntry::into_path)).find(|path| self.is_foreign(path))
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
        assert_eq!(Owners::of(folder.path()).foreign_patterns(&file), None);
        let others = Owners([file.metadata().unwrap().uid() + 1; 3]);
        assert!(others.is_foreign(&file));
        assert_eq!(
            others.foreign_patterns(folder.path()).as_deref(),
            Some(folder.path())
        );
    }
}
