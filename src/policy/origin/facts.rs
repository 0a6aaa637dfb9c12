//! What one apply shows about the inputs of the resources that it failed on.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;

use serde_json::Value;

use crate::model::Operation;
use crate::parse::ApplyStep;
use crate::plan::Addresses;
use crate::policy::approved::Approved;
use crate::policy::evidence::FileFacts;
use crate::source::inputs::{FileRead, ResourceInputs, SourceLine};

pub struct ApplyFacts<'a> {
    /// The plan that it carried out, as far as that is known.
    pub plan: &'a Approved,
    /// The addresses of its finished steps. No other object can have changed.
    pub addresses: Addresses<'a>,
    /// The inputs that it created, updated or read.
    pub written: HashMap<&'a str, WrittenObject>,
    /// The inputs of the failed resources, and of the data sources in `written`.
    pub traces: HashMap<String, ResourceInputs>,
    /// The files whose paths a failed resource gives to its provider.
    pub named_files: HashMap<String, Vec<FileRead>>,
    /// What is read on each line where a function's result changed.
    pub calls: HashMap<SourceLine, Vec<FileRead>>,
    /// Every file among these, dated by this apply and its plan.
    pub files: HashMap<Option<PathBuf>, FileFacts>,
    /// The selected versions, by the provider's source address.
    pub versions: BTreeMap<String, String>,
}

pub struct WrittenObject {
    pub operation: Operation,
    /// Null if the state could not be read.
    pub attributes: Value,
    pub provider: Option<String>,
}

/// The steps that gave an object new values.
pub fn writes(steps: &[ApplyStep]) -> impl Iterator<Item = (&str, Operation)> {
    (steps.iter())
        .filter(|step| step.finished && step.operation != Operation::Delete)
        .map(|step| (step.address.as_str(), step.operation))
}
