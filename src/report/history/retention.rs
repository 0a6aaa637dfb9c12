//! The names of the runs' files, and the bounds on what is kept. A name says all that pruning needs,
//! so no file is read for it.

use std::io;
use std::time::{Duration, SystemTime};

use super::entry::PastRun;
use super::folder::{DRAFT_PREFIX, OwnFolder};
use super::key::HistoryKey;
use crate::report::Outcome;

/// Each kind of run is counted apart, so that no number of successes pushes a failure out.
const KINDS: [&str; 3] = ["succeeded", "recovered", "failed"];
const MOST_OF_A_KIND: usize = 30;
const MOST_BYTES_OF_A_KIND: u64 = 2 * 1024 * 1024;
/// A file up to this size is not worth measuring the others for.
const SMALL_FILE: usize = 4096;
const MOST_CONFIGURATIONS: usize = 1000;
const STALE_AFTER: Duration = Duration::from_secs(90 * 24 * 3600);
/// Bounds the time that one run gives to the others' folders.
const MOST_PRUNED_AT_ONCE: usize = 8;
const ABANDONED_AFTER: Duration = Duration::from_secs(3600);

/// A file named `ORDER-RANDOM-KIND.json`.
pub struct RunFile {
    pub name: String,
    order: u64,
    kind: &'static str,
}

impl RunFile {
    /// A name that comes after all of `earlier`, even if the clock was set back.
    pub fn after(earlier: &[Self], run: &PastRun) -> Self {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let next = earlier.first().map_or(0, |f| f.order.saturating_add(1));
        let order = u64::try_from(now.as_micros()).unwrap_or_default().max(next);
        let kind = match run.record.outcome {
            Some(Outcome::Succeeded) => KINDS[0],
            Some(Outcome::Recovered) => KINDS[1],
            _ => KINDS[2],
        };
        let name = format!("{order:016}-{:08x}-{kind}.json", fastrand::u32(..));
        Self { name, order, kind }
    }

    fn named(name: String) -> Option<Self> {
        let mut parts = name.strip_suffix(".json")?.splitn(3, '-');
        let (order, kind) = (parts.next()?.parse().ok()?, parts.nth(1)?);
        let kind = KINDS.into_iter().find(|known| *known == kind)?;
        Some(Self { name, order, kind })
    }
}

/// The runs' files, newest first. On the way, it removes the drafts of runs that were killed.
pub fn run_files(folder: &OwnFolder) -> io::Result<Vec<RunFile>> {
    let mut files = Vec::new();
    for name in folder.names()? {
        if name.starts_with(DRAFT_PREFIX) && age(folder, &name) > ABANDONED_AFTER {
            folder.remove(&name);
        }
        files.extend(RunFile::named(name));
    }
    files.sort_by(|a, b| (b.order, &b.name).cmp(&(a.order, &a.name)));
    Ok(files)
}

/// Removes the oldest runs of the new one's kind that are beyond its bounds.
pub fn prune_runs(folder: &OwnFolder, new: &RunFile, size: usize, earlier: &[RunFile]) {
    let mut bytes = size as u64;
    let of_kind = earlier.iter().filter(|file| file.kind == new.kind);
    for (file, count) in of_kind.zip(2..) {
        if size > SMALL_FILE {
            let found = folder.path().join(&file.name).symlink_metadata();
            bytes = bytes.saturating_add(found.map_or(0, |file| file.len()));
        }
        if count > MOST_OF_A_KIND || bytes > MOST_BYTES_OF_A_KIND {
            folder.remove(&file.name);
        }
    }
}

/// The configurations' folders with the time since each was written, the latest first.
pub fn configurations(store: &OwnFolder) -> Vec<(Duration, HistoryKey)> {
    let names = store.names().into_iter().flatten();
    let aged = |name: String| HistoryKey::from_name(&name).map(|key| (age(store, &name), key));
    let mut found: Vec<_> = names.filter_map(aged).collect();
    found.sort_by_key(|(age, _)| *age);
    found
}

/// Makes room for one more configuration, and removes those that are stale.
pub fn prune_configurations(store: &OwnFolder) {
    let oldest_first = configurations(store).into_iter().enumerate().rev();
    let surplus = oldest_first
        .filter(|(newer, (age, _))| *age > STALE_AFTER || newer + 1 >= MOST_CONFIGURATIONS);
    for (_, (_, key)) in surplus.take(MOST_PRUNED_AT_ONCE) {
        if let Ok(folder) = store.child(&key.name()) {
            let is_own = |name: &String| {
                name.ends_with(".json") || name == "salt" || name.starts_with(DRAFT_PREFIX)
            };
            let names = folder.names().into_iter().flatten();
            names.filter(is_own).for_each(|name| folder.remove(&name));
            store.remove(&key.name());
        }
    }
}

fn age(folder: &OwnFolder, name: &str) -> Duration {
    let written = (folder.path().join(name).symlink_metadata()).and_then(|file| file.modified());
    (written.ok().and_then(|time| time.elapsed().ok())).unwrap_or_default()
}
