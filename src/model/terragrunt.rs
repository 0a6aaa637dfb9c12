//! How to speak of a Terragrunt unit, in a live run and in a log.

use shell_words::quote;

/// The folder in which Terragrunt keeps the copy of a unit that the engine runs in.
pub const TERRAGRUNT_CACHE: &str = ".terragrunt-cache";

/// The start of a command that has Terragrunt run `program` for the unit in `folder`. Without
/// them, Terragrunt takes the current folder and chooses an engine.
pub fn terragrunt_command(folder: Option<&str>, program: Option<&str>) -> String {
    let options = [("--working-dir", folder), ("--tf-path", program)].into_iter();
    let options = options.filter_map(|(name, value)| Some(format!(" {name} {}", quote(value?))));
    let options: String = options.collect();
    format!("terragrunt run{options} --no-auto-retry --")
}

/// The sentence that follows the explanation of an error in this unit.
pub fn in_terragrunt_unit(folder: &str) -> String {
    format!(" This is in the Terragrunt unit {folder}.")
}
