//! The files beside the state that each engine call writes afresh, kept as one call would leave them.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::{Invocation, Workdir};
use crate::process::platform;

/// A local state and its backup, as they were before a call.
pub struct Backup {
    state: PathBuf,
    path: PathBuf,
    had_state: bool,
    stamp: Option<(SystemTime, u64)>,
}

impl Backup {
    /// The backup as it is now. None where the engine keeps none.
    pub fn before_call(invocation: &Invocation, workdir: &Workdir) -> Option<Self> {
        let state = workdir.local_state(invocation)?;
        let path = match invocation.values("backup").last() {
            Some(named) if named == "-" => return None,
            Some(named) if !named.is_empty() => invocation.directory().join(named),
            _ => backup_of(&state),
        };
        Some(Self {
            had_state: has_content(&state),
            stamp: stamp(&path),
            state,
            path,
        })
    }

    /// Whether a later backup would no longer be of the state from before the run: the call has
    /// made that one, or there was no state to back up and now there is.
    pub fn is_final(&self) -> bool {
        stamp(&self.path) != self.stamp || (!self.had_state && has_content(&self.state))
    }
}

/// Where the engine keeps the backup of a local state, unless `-backup` says otherwise.
pub fn backup_of(state: &Path) -> PathBuf {
    let mut backup = state.as_os_str().to_owned();
    backup.push(".backup");
    backup.into()
}

pub(super) fn stamp(path: &Path) -> Option<(SystemTime, u64)> {
    let file = path.metadata().ok()?;
    Some((file.modified().ok()?, file.len()))
}

fn has_content(path: &Path) -> bool {
    path.metadata().is_ok_and(|file| file.len() > 0)
}

/// The file of OpenTofu's `-json-into`, which every call truncates. In it, as on stdout under
/// `-json`, the calls' streams are to follow one another.
pub struct EventFile {
    path: PathBuf,
    has_been_written: bool,
    /// Keeps the reader of a named pipe from leaving after the first call.
    _held_open: Option<File>,
}

impl EventFile {
    pub fn of(invocation: &Invocation) -> Option<Self> {
        let path = (invocation.directory()).join(invocation.values("json-into").last()?);
        let open = || OpenOptions::new().read(true).write(true).open(&path).ok();
        let is_named_pipe = platform::is_pipe(&path) && !is_descriptor(&path);
        Some(Self {
            _held_open: is_named_pipe.then(open).flatten(),
            has_been_written: false,
            path,
        })
    }

    /// Takes this run's events out of the file, before a call that writes it.
    pub fn set_aside(&mut self) -> io::Result<Vec<u8>> {
        let is_ours = std::mem::replace(&mut self.has_been_written, true);
        if !is_ours || !self.path.is_file() || is_descriptor(&self.path) {
            return Ok(Vec::new());
        }
        let events = fs::read(&self.path)?;
        fs::write(&self.path, "")?;
        Ok(events)
    }

    pub fn put_back(&self, earlier: Vec<u8>) -> io::Result<()> {
        match earlier.is_empty() {
            true => Ok(()),
            false => fs::write(&self.path, [earlier, fs::read(&self.path)?].concat()),
        }
    }
}

/// Whether it is a path such as `/dev/stdout`, which is another file for tfw than for the engine.
pub fn is_descriptor(path: &Path) -> bool {
    let folders = ["/dev/fd", "/dev/stdout", "/dev/stderr", "/proc"];
    folders.iter().any(|folder| path.starts_with(folder))
}
