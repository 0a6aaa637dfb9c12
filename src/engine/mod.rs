//! Finds the engine, models its command line, runs it, and reads what it keeps on disk.

mod call;
mod closing_line;
mod flags;
mod identity;
mod invocation;
mod job;
mod locate;
mod platform;
mod private_folder;
mod relay;
mod saved_plan;
mod side_files;
mod signals;
mod supervisor;
mod watchdog;
mod workdir;

pub use call::{Call, Output};
pub use flags::{Flag, Role};
pub use identity::Product;
pub use invocation::{Invocation, Mode, chdir_of};
pub use locate::{Engine, NotFound, known_name};
pub use platform::{discard_typed_input, disregard_idle_signals, last_change, terminal_width};
pub use private_folder::PrivateFolder;
pub use saved_plan::SavedPlan;
pub use side_files::{Backup, EventFile};
pub use supervisor::{Exit, Finished, Supervisor};
pub use workdir::{Fingerprint, Workdir, is_configuration_file};
