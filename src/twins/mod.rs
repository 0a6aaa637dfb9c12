//! Twins: an object that a plan destroys, and the one that it creates in its image. A `moved` block
//! would keep the object.

mod advice;
mod blocks;
mod likeness;
mod matching;
mod namesakes;
mod objects;
mod proof;
mod shape;
mod twin;

pub use advice::{advise, note_before_prompt, run_example};
pub use blocks::{MovedBlock, narrow_blocks, wide_blocks};
pub use objects::Turnover;
pub use proof::{gained_change, objections};
pub use twin::{Lookalikes, Twin, Twins};

#[cfg(test)]
mod tests;
