//! Which objects the engine found in the state, and which it wrote, by the ids that it printed.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::progress::{ProgressEvent, ProgressLine};
use crate::model::Operation::{Create, Update};

const MOST_OBJECTS: usize = 20_000;
/// Long ids are paths, which differ in their ends.
const KEPT_ID_BYTES: usize = 64;

/// An id is empty where the engine printed none.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct ObjectIds {
    /// Both are by the hash of the address, since a state may hold many.
    refreshed: HashMap<u64, Box<str>>,
    written: HashMap<u64, Box<str>>,
}

impl ObjectIds {
    pub(super) fn note(&mut self, line: &ProgressLine) {
        let ids = match line.event {
            ProgressEvent::Refreshing => &mut self.refreshed,
            ProgressEvent::Finished(Create | Update) => &mut self.written,
            _ => return,
        };
        if ids.len() < MOST_OBJECTS && line.deposed.is_none() {
            let id = line.message.split_once(" [").map_or("", |(_, id)| id);
            let id = id.trim_ascii_end();
            let mut starts = id.len().saturating_sub(KEPT_ID_BYTES)..;
            let end = starts.find_map(|start| id.get(start..));
            ids.insert(hash(&line.address), end.unwrap_or_default().into());
        }
    }

    /// The id that the state had at this address, if the plan read the object again.
    pub fn refreshed(&self, address: &str) -> Option<&str> {
        self.refreshed.get(&hash(address)).map(|id| &**id)
    }

    /// The id that a finished create or update left at this address.
    pub fn written(&self, address: &str) -> Option<&str> {
        self.written.get(&hash(address)).map(|id| &**id)
    }
}

fn hash(address: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(address)
}
