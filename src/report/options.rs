//! The variables and flags that a printed command needs, in a shell that has none of the run's.

use serde_json::Value;

use super::inputs::is_secret_variable;
use super::live::Secrets;
use crate::engine::shell;
use crate::engine::{Client, Flag, PlannedVariable, Role, TerragruntUnit, environment_variables};
use crate::source::{RootModule, read_values};

pub struct Options<'a> {
    client: &'a Client,
    secrets: &'a Secrets,
    root: RootModule,
    /// The variables of the plan file that the user named. They outrank what the run was given.
    planned: &'a [PlannedVariable],
    /// The `TF_VAR_` values that come from a Terragrunt unit's inputs, and that it will give again.
    inputs: Vec<(String, String)>,
}

impl<'a> Options<'a> {
    pub fn new(client: &'a Client, secrets: &'a Secrets) -> Self {
        let names_a_plan = !client.invocation.operands().is_empty();
        let planned = (client.planned_variables.as_deref()).filter(|_| names_a_plan);
        let unit = TerragruntUnit::of(client.invocation.directory());
        let is_input = |(name, _): &(String, String)| unit.as_ref().is_some_and(|u| u.sets(name));
        Self {
            inputs: environment_variables().filter(is_input).collect(),
            client,
            secrets,
            root: RootModule::read(client.invocation.directory()),
            planned: planned.unwrap_or_default(),
        }
    }

    pub fn words(&self, flags: &[Flag]) -> Vec<String> {
        let mut lost = 0..;
        let word = |flag: &Flag| match flag.assignment() {
            Some((name, value)) if self.can_show(&name, &value) => {
                shell::assignment(&flag.name, &name, &value)
            }
            _ if self.client.is_copy(flag) => {
                shell::lost_file(&flag.name, lost.next().unwrap_or_default())
            }
            _ => flag.to_shell(),
        };
        flags.iter().map(word).collect()
    }

    /// The words for those of the run's flags that have one of these names.
    pub fn named(&self, names: &[&str]) -> Vec<String> {
        let mut flags = self.client.invocation.flags().to_vec();
        flags.retain(|flag| names.contains(&flag.name.as_str()));
        self.words(&flags)
    }

    /// The `TF_VAR_` values that this configuration reads, and the words that empty
    /// `TF_CLI_ARGS*`, whose flags are among the printed ones already.
    pub fn environment(&self, subcommand: &str) -> Vec<String> {
        let mut given: Vec<_> = environment_variables().collect();
        given.retain(|(name, _)| !self.is_planned(name) && self.root.declares(name));
        given.retain(|variable| !self.inputs.contains(variable));
        given.sort();
        let word = |(name, value): &(String, String)| {
            let shown = self.can_show(name, value).then_some(value.as_str());
            shell::environment(&format!("TF_VAR_{name}"), shown)
        };
        let mut words: Vec<_> = given.iter().map(word).collect();
        for name in ["TF_CLI_ARGS", &format!("TF_CLI_ARGS_{subcommand}")] {
            words.extend(std::env::var_os(name).map(|_| shell::environment(name, Some(""))));
        }
        words
    }

    /// The flags that give variables their values.
    pub fn variables(&self) -> Vec<String> {
        let mut flags = self.client.invocation.flags_for(&[Role::Variable]);
        flags.retain(|flag| flag.assignment().is_none_or(|(n, _)| !self.is_planned(&n)));
        let mut words = self.words(&flags);
        let mut typed = Vec::new();
        for PlannedVariable { name, value, .. } in self.otherwise_lost() {
            let is_secret = !self.root.secret_parts(name, value).is_empty()
                || !self.can_show(name, &value.to_string());
            match value {
                _ if is_secret => words.push(Flag::new("var", format!("{name}=")).to_shell()),
                Value::String(text) if self.can_show(name, text) => {
                    words.push(shell::assignment("var", name, text));
                }
                _ => typed.push((name.as_str(), value)),
            }
        }
        words.extend((!typed.is_empty()).then(|| shell::inline_file(&typed)));
        words
    }

    /// The planned values that neither a default nor a variables file would give again.
    fn otherwise_lost(&self) -> impl Iterator<Item = &'a PlannedVariable> {
        let files = self.client.workdir.value_files(&self.client.invocation);
        let in_files: Vec<_> = files.iter().flat_map(|file| read_values(file)).collect();
        let inputs = self.inputs.clone();
        self.planned.iter().filter(move |variable| {
            let is_named = |name: &String| *name == variable.name;
            let given = || in_files.iter().filter(|(name, _)| is_named(name));
            match given().next() {
                Some(_) => given().any(|(_, value)| *value != variable.value),
                None if inputs.iter().any(|input| gives(input, variable)) => false,
                None => !variable.is_default || environment_variables().any(|(n, _)| is_named(&n)),
            }
        })
    }

    fn is_planned(&self, name: &str) -> bool {
        self.planned.iter().any(|variable| variable.name == name)
    }

    fn can_show(&self, name: &str, value: &str) -> bool {
        !is_secret_variable(name, &self.root)
            && shell::survives_printing(value)
            && self.secrets.may_show(value)
    }
}

/// Whether this `TF_VAR_` spells the planned value. Terragrunt writes all but a string as JSON.
fn gives((name, text): &(String, String), planned: &PlannedVariable) -> bool {
    let is_json_of_it = || serde_json::from_str(text).is_ok_and(|own: Value| own == planned.value);
    *name == planned.name && (planned.value == **text || is_json_of_it())
}
