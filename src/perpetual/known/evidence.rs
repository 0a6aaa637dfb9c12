//! A known diff, and what tfw has to go by.

use serde_json::Value;

use crate::catalog::{Catalog, Context, Finding};
use crate::perpetual::causes::DiffCause;
use crate::plan::Segment;
use crate::source::Configuration;

#[derive(Debug, Clone)]
pub struct KnownDiff {
    pub address: String,
    /// The attribute, and any map that repeats its entry. None where it is the whole object.
    pub paths: Vec<Vec<Segment>>,
    /// The stored and the configured value, where both may be shown.
    pub values: Option<(Value, Value)>,
    pub cause: DiffCause,
    pub proof: Proof,
    /// This very change was applied, and has come back.
    pub has_returned: bool,
    pub finding: Finding,
}

/// How tfw knows of a diff.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    /// The new plan is enough.
    Plan,
    /// The new plan is enough, and the change is meant to be in every plan.
    Trigger,
    /// The refresh found it, which says nothing of whether it will happen again.
    Drift,
    /// It has outlasted an apply, and the state already holds the other value.
    Stored,
    /// It has outlasted an apply, and the refresh found it anew.
    DriftAgain,
}

/// Whether the old and the new value of a finding that has lost them were these, if that is known.
type ValueRecall<'w> = &'w dyn Fn(&Finding, [&str; 2]) -> Option<[bool; 2]>;

/// What there is to go by, beside the plan.
pub struct Witnesses<'w> {
    pub configuration: &'w Configuration,
    pub catalog: &'w Catalog,
    pub context: &'w Context,
    /// The advice on this plan's changes that were applied and have come back.
    pub returned: &'w [Finding],
    /// What earlier runs advised about objects that no later run has changed.
    pub earlier: Vec<&'w Finding>,
    pub had_values: ValueRecall<'w>,
    /// Masks secrets, as was done to `earlier`.
    pub redact: &'w dyn Fn(&str) -> String,
}
