//! Files and folders that outlive a run, and that only the user may read, whatever the umask.

use std::fs::{self, DirBuilder, File, Metadata, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use nix::fcntl::OFlag;

use super::platform::owner_only;

/// Makes the folder, and any that are missing above it. Those that exist keep their mode.
pub fn make_folders(path: &Path) -> io::Result<()> {
    let is_missing = |path: &&Path| *path != Path::new("") && !path.exists();
    let missing: Vec<_> = path.ancestors().take_while(is_missing).collect();
    // `sudo` may keep the user's HOME, where root's folders would shut the user out for good.
    let above = missing.last().and_then(|top| top.parent()?.metadata().ok());
    let caller = std::env::var("SUDO_UID").unwrap_or_default();
    if above.is_some_and(|above| !is_own(&above) && above.uid().to_string() == caller) {
        return Err(ErrorKind::PermissionDenied.into());
    }
    for folder in missing.into_iter().rev() {
        match DirBuilder::new().mode(0o700).create(folder) {
            Ok(()) => fs::set_permissions(folder, owner_only())?,
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
    }
    Ok(())
}

/// Checks that this is a folder of the user's and no link, and closes it to others.
pub fn claim_folder(path: &Path) -> io::Result<()> {
    let folder = path.symlink_metadata()?;
    let fault = |what| io::Error::other(format!("{} {what}", path.display()));
    if !folder.is_dir() {
        return Err(fault("is not a folder"));
    }
    if !is_own(&folder) {
        return Err(fault("belongs to another user"));
    }
    if folder.mode() & 0o077 != 0 {
        // A read-only or a foreign file system can still be read.
        let _ = fs::set_permissions(path, Permissions::from_mode(folder.mode() & 0o700));
    }
    Ok(())
}

/// Opens an ordinary file of the user's for reading. It follows no link, and waits for no pipe.
pub fn open(path: &Path) -> io::Result<File> {
    let flags = OFlag::O_NONBLOCK | OFlag::O_NOFOLLOW | OFlag::O_NOCTTY;
    let file = (File::options().read(true).custom_flags(flags.bits())).open(path)?;
    match file.metadata()? {
        found if !found.is_file() => Err(io::Error::other("it is not a file")),
        found if !is_own(&found) => Err(io::Error::other("it belongs to another user")),
        _ => Ok(file),
    }
}

pub fn restrict(file: &File) -> io::Result<()> {
    file.set_permissions(Permissions::from_mode(0o600))
}

fn is_own(file: &Metadata) -> bool {
    file.uid() == nix::unistd::geteuid().as_raw()
}
