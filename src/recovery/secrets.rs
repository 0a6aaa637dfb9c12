//! Collects the values that a run was given, so that none of them is shown.

use crate::engine::{Flag, Invocation, Workdir};
use crate::report::Redactor;
use crate::source::{RootModule, is_named_like_a_secret, read_values};

/// Hides all that flags and `TF_VAR_*` give. A variables file mostly holds names that make an
/// explanation readable, so there it hides what is declared sensitive or is named like a secret.
pub fn hide_inputs(redactor: &mut Redactor, invocation: &Invocation, workdir: &Workdir) {
    let from_flags = invocation.flags().iter().filter_map(Flag::assignment);
    for (_, text) in from_flags.chain(environment_variables()) {
        redactor.hide(&text);
        for part in crate::source::strings_in_expression(&text) {
            redactor.hide(&part);
        }
    }
    let files = workdir.value_files(invocation);
    if files.is_empty() {
        return;
    }
    let root = RootModule::read(invocation.directory());
    for (name, strings) in files.iter().flat_map(|file| read_values(file)) {
        if is_secret_variable(&name, &root) {
            strings.iter().for_each(|secret| redactor.hide(secret));
        }
    }
}

pub fn environment_variables() -> impl Iterator<Item = (String, String)> {
    std::env::vars_os().filter_map(|(name, value)| {
        let name = name.to_str()?.strip_prefix("TF_VAR_")?.to_owned();
        Some((name, value.to_string_lossy().into_owned()))
    })
}

/// Whether the value of this root variable must not be shown.
pub fn is_secret_variable(name: &str, root: &RootModule) -> bool {
    root.is_sensitive(name) || is_named_like_a_secret(name)
}

/// A job that explains its own log has the run's variables in its environment.
pub fn redactor_for_explaining(_directory: &std::path::Path) -> Redactor {
    let mut redactor = Redactor::default();
    environment_variables().for_each(|(_, value)| redactor.hide(&value));
    redactor
}
