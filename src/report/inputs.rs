//! Sorts the values that a run was given into those that must not be shown, and the rest.

use std::path::Path;

use serde_json::Value;

use crate::engine::{Flag, Invocation, Workdir, environment_variables};
use crate::plan::scalars;
use crate::report::Redactor;
use crate::source::{RootModule, is_named_like_a_secret, names_a_credential};
use crate::source::{read_values, value_of_flag};

/// Whether the value of this root variable, or a part of it, must not be shown.
pub fn is_secret_variable(name: &str, root: &RootModule) -> bool {
    root.is_sensitive(name) || is_named_like_a_secret(name)
}

/// Teaches the redactor every value of every variable and backend setting, overridden or not.
pub fn hide_inputs(redactor: &mut Redactor, invocation: &Invocation, workdir: &Workdir) {
    let root = RootModule::read(invocation.directory());
    let flags = |name| invocation.flags().iter().filter(move |f| f.name == name);
    let backend_files: Vec<_> = (flags("backend-config").filter_map(Flag::input_file))
        .map(|file| invocation.directory().join(file))
        .collect();

    let mut variables: Vec<_> = root.defaults().collect();
    let mut settings: Vec<_> = (flags("backend-config").filter_map(Flag::assignment))
        .map(|(name, text)| (name, Value::String(text)))
        .collect();
    for file in workdir.value_files(invocation) {
        match backend_files.contains(&file) {
            true => settings.extend(read_values(&file)),
            false => variables.extend(read_values(&file)),
        }
    }
    for (name, text) in (flags("var").filter_map(Flag::assignment)).chain(environment_variables()) {
        // Only the variable's type says whether this is a collection or a string.
        let value = value_of_flag(&text);
        if is_secret_variable(&name, &root) && root.secret_parts(&name, &value).contains(&&value) {
            redactor.hide(&text);
        }
        variables.push((name, value));
    }

    for (name, value) in &variables {
        learn(redactor, value, &root.secret_parts(name, value));
    }
    for (name, value) in &settings {
        let secret = names_a_credential(name).then_some(value);
        learn(redactor, value, secret.as_slice());
    }
    (root.secret_literals().iter()).for_each(|secret| redactor.hide(secret));
}

fn learn(redactor: &mut Redactor, value: &Value, secret_parts: &[&Value]) {
    let secrets: Vec<_> = secret_parts.iter().flat_map(|part| scalars(part)).collect();
    for text in scalars(value) {
        match secrets.contains(&text) {
            true => redactor.hide(&text),
            false => redactor.show(&text),
        }
    }
}

/// A job that explains its own log has the run's configuration and environment.
pub fn redactor_for_explaining(directory: &Path) -> Redactor {
    let chdir = Flag::new("chdir", directory).to_argument();
    let mut redactor = Redactor::default();
    let apply = Invocation::parse(vec![chdir, "apply".into()], |name| std::env::var_os(name));
    hide_inputs(&mut redactor, &apply, &Workdir::of(&apply));
    redactor
}
