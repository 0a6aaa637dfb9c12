//! One id that is tried for one address, and what can come of it.

use super::leads::Lead;

/// One id to try for a lead.
#[derive(Debug, Clone)]
pub struct Import<'a> {
    pub lead: &'a Lead,
    pub id: String,
}

/// How the plan would change an object once it is imported.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Mismatch {
    /// Each `path: old -> new`, redacted. With none, the object is as configured.
    pub lines: Vec<String>,
    /// The object has no value for any of those arguments.
    pub is_only_unset: bool,
    pub is_own: bool,
}

/// Why an object is not imported.
#[derive(Debug, Clone, PartialEq)]
pub enum Declined {
    NoId,
    Untargeted,
    /// The create is the first half of a replacement.
    Replacing,
    Absent,
    /// The engine's error.
    Failed(String),
    /// The id is that of an object which the configuration no longer describes.
    Renamed,
    /// The state holds the object at this address.
    Held(String),
    /// The import to this address is of the same object.
    Shared(String),
    /// With the arguments that force it.
    Replaced(Vec<String>),
    /// The object at this address would be destroyed or replaced.
    Harms(String),
    Differs(Mismatch),
}

impl Declined {
    /// Whether the right object was found, so that no other id is worth a try.
    pub fn is_final(&self) -> bool {
        self.weight() == 2
    }

    /// How much it says. Where several ids were tried, the first that says most is told.
    pub fn weight(&self) -> i8 {
        match self {
            Self::NoId => -1,
            Self::Absent | Self::Failed(_) => 0,
            Self::Renamed | Self::Replaced(_) => 1,
            _ => 2,
        }
    }
}
