//! All that a run shows about a retry's plan, gathered once.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::Value;

use super::approved::Approved;
use super::progress::ApplyProgress;
use super::timeline::FileAge;
use crate::plan::{Addresses, Change, State, StoredObject};
use crate::source::inputs::ResourceInputs;

pub struct Evidence<'a> {
    pub approved: &'a Approved,
    pub progress: &'a ApplyProgress,
    pub objects: Objects<'a>,
    /// The inputs of each resource, by address. One that is missing could not be traced.
    pub traces: HashMap<&'a str, ResourceInputs>,
    /// The files among those inputs. `None` stands for any whose path could not be worked out.
    pub files: HashMap<Option<PathBuf>, FileFacts>,
}

#[derive(Debug, Clone)]
pub struct FileFacts {
    pub age: FileAge,
    /// The content, if this run wrote the file and it is not large.
    pub text: String,
}

/// Each object as the run left it, as a refresh then found it, and as the new plan would have it.
pub struct Objects<'a> {
    pub changes: &'a [Change],
    pub addresses: Addresses<'a>,
    planned: HashMap<&'a str, &'a Change>,
    pub left: HashMap<&'a str, &'a StoredObject>,
    pub refreshed: HashMap<&'a str, &'a StoredObject>,
}

impl<'a> Objects<'a> {
    pub fn new(changes: &'a [Change], left: &'a State, refreshed: &'a State) -> Self {
        let current = changes.iter().filter(|change| change.deposed.is_none());
        let planned: HashMap<_, _> = current.map(|c| (c.address.as_str(), c)).collect();
        let (left, refreshed) = (left.by_address(), refreshed.by_address());
        let all = planned.keys().chain(left.keys()).chain(refreshed.keys());
        Self {
            changes,
            addresses: Addresses::new(all.copied()),
            planned,
            left,
            refreshed,
        }
    }

    pub fn planned(&self, address: &str) -> Option<&'a Change> {
        self.planned.get(address).copied()
    }

    /// The attributes before and after the refresh, if it changed any.
    pub fn drift(&self, address: &str) -> Option<(Value, Value)> {
        let (left, now) = (self.left.get(address)?, self.refreshed.get(address)?);
        (!left.has_same_attributes(now)).then(|| (left.attributes(), now.attributes()))
    }

    /// The attributes that the new plan gives to those who refer to the object.
    pub fn attributes(&self, address: &str) -> Value {
        match self.planned(address).and_then(|c| c.values.as_ref()) {
            Some(values) => values.after_value(),
            None => (self.refreshed.get(address)).map_or(Value::Null, |now| now.attributes()),
        }
    }
}
