//! One redacted run record, and its renderings.

mod digest;
mod formats;
mod group;
mod inert;
mod json;
mod markup;
mod prose;
mod publish;
mod record;
mod redact;
pub mod text;

pub use formats::{FORMATS, Format, markdown};
pub use json::{ReadError, json, parse};
pub use publish::publish;
pub use record::{
    AppliedValue, Attempt, Changes, EngineInfo, Outcome, Record, StopReason, Verdict,
};
pub use redact::Redactor;
