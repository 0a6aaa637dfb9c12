//! The attempt loop, over the decisions of `policy`.

mod approach;
mod console;
mod diagnosis;
mod explain;
mod fix;
mod planner;
mod prompt;
mod run;
mod secrets;
mod summary;

pub use approach::is_watched;
pub use console::Console;
pub use diagnosis::Diagnostician;
pub use explain::{explain_log, explain_plan};
pub use fix::{FixOptions, fix};
pub use planner::{Made, PlanFailure, Planner, Selection};
pub use run::run;
pub use secrets::hide_inputs;
