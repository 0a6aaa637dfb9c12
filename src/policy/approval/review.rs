//! What the check finds in a retry's plan, and which scope allows each finding.

use crate::model::Reason;
use crate::plan::{Change, Difference};
use crate::policy::cause::Cause;
use crate::policy::outside_changes::Undoing;
use crate::settings::Scope;

/// What a retry's plan is held to.
#[derive(Debug, Clone, Copy)]
pub struct Rules {
    pub scope: Scope,
    /// The user named the scope. Only then does `no-new-deletes` allow a value without a cause.
    pub is_chosen: bool,
}

/// A retry's plan, change by change.
#[derive(Debug)]
pub struct Review<'a> {
    pub rules: Rules,
    pub items: Vec<ReviewedChange<'a>>,
}

#[derive(Debug)]
pub struct ReviewedChange<'a> {
    pub change: &'a Change,
    pub approved: Option<&'a Change>,
    pub kind: ChangeKind,
    /// Values that differ from the approved ones or, in a further change, from the present ones.
    pub new_values: Vec<NewValue<'a>>,
    pub objection: Option<Objection>,
}

/// A value that nobody reviewed.
#[derive(Debug)]
pub struct NewValue<'a> {
    pub value: Difference<'a>,
    pub cause: Cause,
}

/// What is wrong with a change, whatever its action.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Objection {
    RunsScriptAgain,
    /// It deletes an object whose name then stays taken.
    HoldsName,
    /// It deletes an object that this attribute protects.
    Protected(String),
    Undoes(Undoing),
    /// Nothing in this run accounts for an attribute or, with none, for the change itself.
    NoCause {
        attribute: Option<String>,
        /// What it comes from instead, where that is known.
        source: Option<String>,
    },
}

/// How a change of the retry relates to the approved plan.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ChangeKind {
    /// Approved and not yet done, or the remaining half of a replacement.
    Approved,
    /// Approved, with new values.
    Settled,
    /// An update where a replacement was approved.
    Milder,
    /// A replacement that now deletes before it creates.
    Reordered,
    /// Replaces an object that this run left tainted.
    ReplacesOwnTainted,
    /// Gives an object that this run untainted the rest of its approved values.
    FinishesKept,
    /// Updates an object that this run created or updated.
    UpdatesOwn,
    /// Replaces an object that this run created.
    ReplacesOwn,
    /// A create or an update that was not approved.
    Addition,
    /// Creates what this run has already created, which could leave two.
    CreatesAgain,
    /// Deletes, imports or forgets an object without approval, or does something unknown to it.
    Forbidden,
}

impl ChangeKind {
    /// Whether it is a create, an update or a replacement beyond those that the approved plan had to make.
    pub(super) fn is_further(self) -> bool {
        matches!(self, Self::Addition | Self::UpdatesOwn | Self::ReplacesOwn)
    }

    pub(super) fn least_scope(self) -> Scope {
        match self {
            Self::Approved => Scope::Exact,
            Self::Settled
            | Self::Milder
            | Self::FinishesKept
            | Self::ReplacesOwnTainted
            | Self::UpdatesOwn => Scope::Settled,
            Self::Reordered | Self::ReplacesOwn | Self::Addition => Scope::NoNewDeletes,
            Self::CreatesAgain | Self::Forbidden => Scope::Any,
        }
    }
}

impl Rules {
    pub(super) fn allow(self, item: &ReviewedChange) -> bool {
        let is_excused = |objection: &Objection| match objection {
            Objection::NoCause { .. } if self.is_chosen => self.scope >= Scope::NoNewDeletes,
            _ => self.scope == Scope::Any,
        };
        item.kind.least_scope() <= self.scope && item.objection.as_ref().is_none_or(is_excused)
    }
}

impl<'a> Review<'a> {
    pub fn refused(&self) -> impl Iterator<Item = &ReviewedChange<'a>> {
        self.items.iter().filter(|item| !self.rules.allow(item))
    }

    /// The tainted objects that must be kept, since deleting them cannot be undone.
    pub fn to_untaint(&self) -> impl Iterator<Item = &'a str> {
        let must_stay = |item: &&ReviewedChange| {
            use Objection::{HoldsName, Protected};
            item.change.reason == Some(Reason::Tainted)
                && matches!(item.objection, Some(HoldsName | Protected(_)))
        };
        (self.refused().filter(must_stay)).map(|item| item.change.address.as_str())
    }
}
