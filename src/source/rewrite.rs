//! Writes revisions over the files that they were made from.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result, bail};
use tempfile::NamedTempFile;

use super::splice::Revision;
use crate::process::platform::copy_owner;

/// Swaps each file's text in one step. No file is touched until all are known to be as they were
/// loaded, and all new texts are on disk.
pub fn rewrite(revisions: &[Revision]) -> Result<()> {
    let failure = |revision: &Revision| format!("cannot write {}", revision.file.name);
    let drafts = (revisions.iter())
        .map(|revision| draft(revision).with_context(|| failure(revision)))
        .collect::<Result<Vec<_>>>()?;
    for Revision { file, .. } in revisions {
        let name = &file.name;
        let is_as_loaded = match file.is_new {
            true => fs::symlink_metadata(&file.path).is_err(),
            false => fs::read(&file.path).is_ok_and(|now| now == file.text.as_bytes()),
        };
        if !is_as_loaded {
            bail!("cannot write {name}: something else changed it meanwhile");
        }
    }
    for (revision, draft) in revisions.iter().zip(drafts) {
        let renamed = draft.persist(&revision.file.path);
        (renamed.map_err(|error| error.error)).with_context(|| failure(revision))?;
    }
    Ok(())
}

fn draft(revision: &Revision) -> Result<NamedTempFile> {
    let path = &revision.file.path;
    let folder = path.parent().context("it has no folder")?;
    // Made like any other file, so that a new one gets the mode that the umask allows.
    let create = |path: &Path| File::create_new(path);
    let mut draft = (tempfile::Builder::new().prefix(".tfw-")).make_in(folder, create)?;
    if !revision.file.is_new {
        let metadata = fs::metadata(path)?;
        copy_owner(&metadata, draft.as_file());
        draft.as_file().set_permissions(metadata.permissions())?;
    }
    draft.write_all(revision.text.as_bytes())?;
    draft.as_file().sync_all()?;
    Ok(draft)
}
