//! Old and new attribute values in a printed plan.

pub mod flatten;
pub mod legacy;
mod printed;
pub mod scanner;
#[cfg(test)]
pub mod tests;
pub mod tree;

pub use flatten::ValueChange;
pub use printed::{PrintedValue, PrintedValues};
