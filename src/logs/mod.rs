//! Reads CI logs and damaged pastes, for `tfw explain` and the catalog's examples. All guessing is
//! done here, on top of the strict parser in `parse`, and no live run depends on it.
//!
//! [`Log::read`] decodes the bytes and takes out plan `documents`. The `router` then strips each line of
//! what was put around it, and hands it to the `unit` of the engine that printed it.

mod boxes;
mod controls;
mod cures;
mod documents;
mod envelope;
mod error_end;
mod log;
mod pasted_error;
mod pasted_location;
mod plan_excerpt;
mod prefix;
mod repair;
mod router;
mod stack_names;
mod terragrunt;
#[cfg(test)]
mod tests;
mod trailers;
mod unit;

pub use log::Log;
