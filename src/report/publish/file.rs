//! Writes a file so that no reader ever sees half of it.

use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::fcntl::{FcntlArg, OFlag, fcntl};

use super::precious;

/// Replaces a regular file, through any links. A device or a pipe is written to instead, and a file
/// of the engine's is left alone.
pub fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
    let target = follow_links(path);
    if let Some(kind) = precious::by_name(path)
        .or_else(|| precious::by_name(&target))
        .or_else(|| precious::on_disk(&target))
    {
        return Err(io::Error::other(format!("it is {kind}")));
    }
    let path = target;
    let existing = fs::metadata(&path).ok();
    match path.to_str() {
        Some("/dev/stdout" | "/dev/fd/1") => return io::stdout().write_all(contents),
        Some("/dev/stderr" | "/dev/fd/2") => return io::stderr().write_all(contents),
        _ if is_descriptor(&path) || existing.as_ref().is_some_and(|file| !file.is_file()) => {
            return append(&path, contents);
        }
        _ => {}
    }
    let folder = path
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    let mode = existing
        .as_ref()
        .map_or(Permissions::from_mode(0o666), |file| file.permissions());
    let mut builder = tempfile::Builder::new();
    let draft =
        (builder.prefix(".tfw-").permissions(mode)).tempfile_in(folder.unwrap_or(".".as_ref()));
    let renamed = match draft {
        Ok(mut draft) => {
            draft.write_all(contents)?;
            draft.persist(&path).map(drop).map_err(io::Error::from)
        }
        // The draft's own name would only puzzle.
        Err(error) => Err(error.kind().into()),
    };
    match renamed {
        // A file that is mounted into a container, or in a closed folder, cannot be replaced.
        Err(_) if existing.is_some() => fs::write(&path, contents),
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            Err(io::Error::other("its folder does not exist"))
        }
        result => result,
    }
}

fn is_descriptor(path: &Path) -> bool {
    let folders = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc"];
    folders.iter().any(|folder| path.starts_with(folder))
}

/// Stops at a descriptor, whose file is someone's log and must not be replaced.
fn follow_links(path: &Path) -> PathBuf {
    const MOST_LINKS: usize = 16;
    let mut path = path.to_owned();
    for _ in 0..MOST_LINKS {
        match fs::read_link(&path) {
            Ok(target) if !is_descriptor(&path) => path = path.with_file_name("").join(target),
            _ => break,
        }
    }
    path
}

fn append(path: &Path, contents: &[u8]) -> io::Result<()> {
    // Opening a pipe that nobody reads would otherwise never return.
    let mut options = OpenOptions::new();
    let mut file = (options.append(true).custom_flags(OFlag::O_NONBLOCK.bits())).open(path)?;
    fcntl(&file, FcntlArg::F_SETFL(OFlag::O_APPEND))?;
    file.write_all(contents)
}
