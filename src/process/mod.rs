//! Supervises one child at a time: its pipes, its terminal and its signals.
//!
//! All code that depends on the operating system is in this folder.

mod closing_line;
mod job;
mod neighbours;
mod owners;
pub mod platform;
pub mod private_files;
mod private_folder;
mod relay;
mod signals;
mod supervisor;
mod watchdog;

pub use neighbours::{Neighbour, neighbours, user_at_host};
pub use owners::Owners;
pub use platform::{discard_typed_input, disregard_idle_signals, last_change, terminal_width};
pub use private_folder::PrivateFolder;
pub use relay::{OutputMode, PromptNote};
pub use supervisor::{Exit, Finished, Supervisor};
