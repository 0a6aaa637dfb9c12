//! The known errors in `patterns/`, and what they say about a diagnostic.

mod check;
mod conditions;
mod context;
mod edit;
mod entry;
mod expression;
mod files;
mod finding;
mod folder;
mod input;
mod keywords;
mod lookup;
pub mod manual;
mod mistake;
mod names;
mod pattern;
mod rewording;
mod run_values;
mod template;
mod text;
mod tier;
mod time;
mod types;
mod validate;
mod values;
mod versions;
mod wording;

pub use check::{Checked, check_folder};
pub use context::Context;
pub use edit::Edit;
pub use entry::Entry;
pub use finding::{AssumedOrigin, Awaited, Guess, Origin};
pub use finding::{Backoff, Cure, Doubt, Finding, PatternAction, Request, RetryKind, Stray};
pub use lookup::Catalog;
pub use pattern::Pattern;
pub use run_values::named_argument;
pub use tier::Tier;
pub use types::{Identity, IdentityPart, TypeFacts, argument_at, provider_key};
pub use wording::{id_in_steps, import_block};

#[cfg(test)]
mod tests;
