//! What is remembered of applied changes. These types are a part of the history's format.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::model::Operation;
use crate::parse::Reading;
use crate::plan::StateMark;

/// Gives the hexadecimal digits of a keyed digest.
pub type Digester<'a> = &'a dyn Fn(&[&str]) -> String;

/// A change is forgotten once this many later applies have changed other things.
const REMEMBERED_APPLIES: u64 = 8;
/// Counts objects and attributes alike, each of which takes under 100 bytes.
const MOST_ENTRIES: usize = 20_000;

/// The last change that was applied to each object.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct AppliedChanges {
    /// The state that the last apply left, where that is a file.
    state: Option<StateDigest>,
    /// How many applies have changed something.
    applies: u64,
    pub objects: ObjectDigests,
}

/// By the digest of the address.
pub type ObjectDigests = BTreeMap<String, ObjectDigest>;

#[derive(Debug, Serialize, Deserialize)]
struct StateDigest {
    lineage: String,
    serial: u64,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ObjectDigest {
    /// The call that completes the change, which for a replacement is the create.
    pub operation: Operation,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    /// How many changes in a row have ended in that call.
    pub times: u8,
    /// The number of the apply.
    pub apply: u64,
    /// A later plan had no changes at all.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_settled: bool,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub attributes: Vec<AttributeDigest>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AttributeDigest {
    /// Of the attribute's place. None in a new object.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<String>,
    /// Of the place and the old value. None in a new object, and for a value that is not shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    /// Of the place and the new value. For a value that is not shown, of the place alone.
    pub to: String,
    /// How many changes in a row have written `to`.
    pub times: u8,
}

/// The digest that an object is found by.
pub fn of_address(digest: Digester, address: &str) -> String {
    digest(&[address]).chars().take(16).collect()
}

/// A digest that is only compared with those of the same object, and so can be short.
pub fn within(digest: Digester, address: &str, parts: &[&str]) -> String {
    let digits = digest(&[&[address], parts].concat());
    digits.chars().take(8).collect()
}

pub fn of_id(digest: Digester, address: &str, id: Option<&str>) -> Option<String> {
    let id = id.filter(|id| !id.is_empty())?;
    Some(within(digest, address, &["id", id]))
}

impl AppliedChanges {
    /// Forgets everything if the state is another one, or was written by a run that is not known
    /// here. That run may have undone any change.
    pub fn as_of(mut self, state: Option<&StateMark>, digest: Digester) -> Self {
        let is_continued = match (&self.state, state) {
            (Some(left), Some(found)) => {
                left.lineage == of_address(digest, &found.lineage) && found.serial <= left.serial
            }
            (left, found) => left.is_none() && found.is_none(),
        };
        if !is_continued {
            self.objects.clear();
        }
        self
    }

    /// Takes in one apply of the `planned` changes, and the state that it left.
    pub fn record(
        &mut self,
        planned: &ObjectDigests,
        apply: &Reading,
        state: Option<&StateMark>,
        digest: Digester,
    ) {
        self.state = state.map(|state| StateDigest {
            lineage: of_address(digest, &state.lineage),
            serial: state.serial,
        });
        let steps = apply.steps.iter();
        let steps =
            steps.filter(|step| step.operation != Operation::Read && step.deposed.is_none());
        let steps = Vec::from_iter(steps.map(|step| (of_address(digest, &step.address), step)));
        self.applies = self.applies.saturating_add(u64::from(!steps.is_empty()));
        for (key, _) in &steps {
            self.objects.remove(key);
        }
        for (key, step) in steps.into_iter().filter(|(_, step)| step.finished) {
            let known = (planned.get(&key)).filter(|object| object.operation == step.operation);
            let mut object = match (known, step.operation) {
                (Some(object), _) => object.clone(),
                (None, Operation::Create) => ObjectDigest::new(Operation::Create),
                (None, _) => continue,
            };
            if step.operation != Operation::Delete {
                object.id = of_id(digest, &step.address, apply.ids.written(&step.address));
            }
            object.apply = self.applies;
            self.objects.insert(key, object);
        }
        let applies = self.applies;
        (self.objects).retain(|_, o| applies.saturating_sub(o.apply) < REMEMBERED_APPLIES);
        keep_within_bounds(&mut self.objects);
    }
}

impl ObjectDigest {
    pub fn new(operation: Operation) -> Self {
        Self {
            operation,
            id: None,
            times: 1,
            apply: 0,
            has_settled: false,
            attributes: Vec::new(),
        }
    }
}

/// Drops the oldest changes, and among those of one apply, new objects first.
pub fn keep_within_bounds(objects: &mut ObjectDigests) {
    let size = |object: &ObjectDigest| 1 + object.attributes.len();
    let mut surplus = (objects.values().map(size).sum::<usize>()).saturating_sub(MOST_ENTRIES);
    if surplus > 0 {
        let mut all = Vec::from_iter(std::mem::take(objects));
        all.sort_by_key(|(_, o)| (o.apply, o.attributes.iter().any(|a| a.at.is_some())));
        objects.extend(all.into_iter().skip_while(|(_, object)| {
            let is_dropped = surplus > 0;
            surplus = surplus.saturating_sub(size(object));
            is_dropped
        }));
    }
}
