//! Finds an attribute's expression in the HCL, and splices edits into it.

pub mod inputs;
mod json_syntax;
mod modules;
mod resource;
mod rewrite;
mod root_module;
mod scope;
mod secret_names;
pub mod snippet;
mod splice;
mod syntax;
mod trace;

pub use modules::{Configuration, File, normalised};
pub use resource::{Resource, Setting};
pub use rewrite::Rewrite;
pub use root_module::{RootModule, read_values, strings_in_expression};
pub use scope::{Place, Shape};
pub use secret_names::{is_named_like_a_secret, names_a_credential, parts_named_like_secrets};
pub use splice::{Revision, Splice, revise, spell};
