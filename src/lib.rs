//! tfw runs Terraform or OpenTofu, cures the errors that a new plan cures, and explains the rest.
//!
//! The library exists for tfw's own tests and is no stable interface. `docs/architecture.md`
//! gives the order in which these modules may use one another.

pub mod catalog;
pub mod cli;
pub mod engine;
pub mod output;
pub mod perpetual;
pub mod plan;
pub mod policy;
pub mod recovery;
pub mod report;
pub mod settings;
pub mod source;
