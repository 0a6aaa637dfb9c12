//! Finds the engine, models its command line, calls it, and reads what it keeps on disk.

mod call;
mod client;
mod errored_state;
mod flags;
mod identity;
mod inventory;
mod invocation;
mod locate;
mod lock_failure;
mod locking;
mod obstacle;
mod planning;
mod saved_plan;
mod selection;
pub mod shell;
mod side_files;
mod state_head;
mod terragrunt;
mod workdir;

pub use call::Call;
pub use client::{Client, PlannedVariable};
pub use errored_state::{ERRORED_STATE, ErroredFile};
pub use flags::{Flag, Role};
pub use identity::Product;
pub use inventory::Inventory;
pub use invocation::{Invocation, Mode, chdir_of};
pub use locate::{Engine, NotFound, known_name};
pub use lock_failure::LockFailure;
pub use obstacle::Obstacle;
pub use planning::{FailedCall, NewPlan, PlanFailure, PlanFile, UnreadPlan};
pub use saved_plan::SavedPlan;
pub use selection::Selection;
pub use side_files::{backup_of, is_descriptor};
pub use terragrunt::{TerragruntUnit, is_under_terragrunt, terragrunt_copy};
pub use workdir::{Fingerprint, Workdir, environment_variables};
