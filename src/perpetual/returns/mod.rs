//! Changes that were applied and have come back, whatever the provider.
//!
//! `writes` reads a printed change, `repeats` compares it with the `digests` of what was applied,
//! `judge` sets the ordinary repeats aside, and `advice` words the rest.

mod advice;
mod digests;
mod judge;
mod repeats;
mod words;
mod writes;

pub use advice::advise;
pub use digests::{AppliedChanges, Digester, ObjectDigests};
pub use judge::ReturnedChange;
pub use repeats::PlanComparison;
pub use words::{is_only_stored, names_a_trigger};

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::subject::Advisor;
use crate::catalog::Finding;
use crate::parse::{Channel, Reader, Reading};
use crate::plan::State;
use crate::source::Configuration;

/// The line that ends each applied run of a pattern's example.
pub const APPLIED: &str = "Apply complete!";

/// The advice on the last of several printed runs.
pub fn run_example(example: &str, configuration: &Configuration, advisor: Advisor) -> Vec<Finding> {
    let digest: Digester = &|parts| {
        let hash = BuildHasherDefault::<DefaultHasher>::new().hash_one(parts);
        format!("{hash:016x}")
    };
    let (mut applied, mut advice) = (AppliedChanges::default(), Vec::new());
    for run in example.split_inclusive(APPLIED) {
        let reading = read(run);
        let comparison = PlanComparison::new(&reading, &applied, digest);
        let returns = comparison.returns(configuration, true);
        advice = advise(&returns, &State::default(), configuration, advisor);
        applied.record(&comparison.planned, &reading, None, digest);
    }
    advice
}

fn read(output: &str) -> Reading {
    let mut reader = Reader::new(Channel::Stdout);
    reader.feed(output.as_bytes());
    reader.finish()
}

#[cfg(test)]
mod tests;
