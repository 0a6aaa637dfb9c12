//! The decisions of a run, as pure functions: whether to retry, how long to wait, and what a retry
//! may apply.

pub mod approval;
pub mod approved;
pub mod backoff;
pub mod decision;
pub mod ledger;
pub mod lost_create;
pub mod shortfall;
