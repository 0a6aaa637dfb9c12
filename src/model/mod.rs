//! The words that all of tfw shares, each defined once.

mod action;
mod address;
mod diagnostic;
mod excerpt;
mod terragrunt;
#[cfg(test)]
pub mod testing;
mod version;

pub use action::{Action, Operation, Reason};
pub use address::{Address, after_quoted, is_identifier, is_identifier_char, join_path};
pub use diagnostic::{Diagnostic, is_lock_failure};
pub use excerpt::{LONGEST_QUOTED, around_difference, with_values_cut};
pub use terragrunt::{TERRAGRUNT_CACHE, in_terragrunt_unit, terragrunt_command};
pub use version::Version;
