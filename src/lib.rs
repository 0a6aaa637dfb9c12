//! tfw runs Terraform or OpenTofu, cures the errors that a new plan cures, and explains the rest.
//!
//! The library exists for tfw's own tests and is no stable interface. `docs/architecture.md`
//! gives the order in which these modules may use one another.

pub mod catalog;
pub mod cli;
pub mod diagnose;
pub mod engine;
pub mod explain;
pub mod fix;
pub mod logs;
mod mend;
pub mod model;
pub mod parse;
pub mod perpetual;
pub mod plan;
pub mod policy;
pub mod process;
pub mod report;
pub mod run;
pub mod settings;
pub mod source;
pub mod spelling;
pub mod twins;
