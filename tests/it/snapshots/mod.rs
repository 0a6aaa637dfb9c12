//! What a person reads, kept word for word in the `.snap` files of the folders beside this one.
//!
//! Any test can compare one, with `Run::told` or `Run::answered`. The tests here stage what no test
//! of behaviour does.
//!
//! A snapshot is the same on every engine. One that differs or is missing fails its test. To accept
//! a change, run that test with `INSTA_UPDATE=always`, and read `git diff`.

mod compare;
mod coverage;
mod explain;

mod help;
mod history;
mod patterns;
mod reports;
mod stops;
mod successes;

pub use compare::assert_snapshot;
pub use coverage::codes;
