//! Changes that no apply will settle, and the edits that end them.

mod advice;
mod causes;
mod comparison;
mod conflicts;
mod free_text;
mod ignoring;
mod known;
mod map_entries;
mod placeholders;
mod remedies;
pub mod returns;
mod search;
mod splices;
mod subject;

pub use advice::{after_apply, in_plan, in_printed_plan, may_be_perpetual, run_example};
pub use causes::{DiffCause, may_call_changing_function};
pub use ignoring::{Ignorer, NoEntry};
pub use known::{KnownDiff, Proof, Witnesses, known_diffs};
pub use remedies::{SourceRemedy, point_at_source, remedies};
pub use search::{Problem, Proposal, Rejection, Search, revisions};

#[cfg(test)]
mod tests;
