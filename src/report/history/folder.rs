//! A folder of the history, which is the user's alone. It may have been damaged, or restored from a
//! cache, so nothing in it is taken on trust.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::process::private_files;

pub const LARGEST_FILE: usize = 2 * 1024 * 1024;
/// Starts the name of a file that is not yet whole.
pub const DRAFT_PREFIX: &str = ".draft-";

pub struct OwnFolder(PathBuf);

impl OwnFolder {
    pub fn open(path: PathBuf) -> io::Result<Self> {
        private_files::claim_folder(&path).map(|()| Self(path))
    }

    /// Opens the folder, after making it and any that are missing above it.
    pub fn make(path: PathBuf) -> io::Result<Self> {
        private_files::make_folders(&path)?;
        Self::open(path)
    }

    pub fn child(&self, name: &str) -> io::Result<Self> {
        Self::open(self.0.join(name))
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    pub fn names(&self) -> io::Result<impl Iterator<Item = String>> {
        let entries = fs::read_dir(&self.0)?.flatten();
        Ok(entries.filter_map(|entry| entry.file_name().into_string().ok()))
    }

    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        let (file, mut bytes) = (private_files::open(&self.0.join(name))?, Vec::new());
        file.take(LARGEST_FILE as u64 + 1).read_to_end(&mut bytes)?;
        require_small(&bytes).map(|()| bytes)
    }

    /// Replaces the file in one step.
    pub fn write(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let path = self.0.join(name);
        // An empty folder in the file's place would block it for good.
        let _ = fs::remove_dir(&path);
        Ok(self.draft(bytes)?.persist(path).map(drop)?)
    }

    /// Writes the file in one step, unless there is one already.
    pub fn write_new(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let draft = self.draft(bytes)?;
        Ok(draft.persist_noclobber(self.0.join(name)).map(drop)?)
    }

    /// Removes a file, or an empty folder in its place.
    pub fn remove(&self, name: &str) {
        let path = self.0.join(name);
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir(&path));
    }

    fn draft(&self, bytes: &[u8]) -> io::Result<NamedTempFile> {
        require_small(bytes)?;
        let mut draft = (tempfile::Builder::new().prefix(DRAFT_PREFIX)).tempfile_in(&self.0)?;
        private_files::restrict(draft.as_file())?;
        draft.write_all(bytes)?;
        Ok(draft)
    }
}

fn require_small(bytes: &[u8]) -> io::Result<()> {
    match bytes.len() <= LARGEST_FILE {
        true => Ok(()),
        false => Err(io::Error::new(ErrorKind::FileTooLarge, "it is too large")),
    }
}
