//! Removes what stands between the engine and its work: a lock of this run's own, or a missing
//! `init`. Both a run and `tfw fix` call it.

pub mod init;
pub mod lock;
