//! What tfw says of twins that no plan has proved.

use super::objects::Turnover;
use super::twin::{Lookalikes, Twins};
use crate::catalog::{Catalog, Context, Finding};
use crate::logs::Log;
use crate::model::Diagnostic;
use crate::plan::State;
use crate::source::Configuration;

const MOST_NAMED: usize = 5;

/// One finding for each pair and each ambiguous group, at the address to be created.
pub fn advise(twins: &Twins, catalog: &Catalog, context: &Context) -> Vec<Finding> {
    ask(twins, &|kind, about| catalog.advise(kind, about, context))
}

fn ask(twins: &Twins, advisor: &dyn Fn(&str, &Diagnostic) -> Option<Finding>) -> Vec<Finding> {
    let mut findings = Vec::new();
    for twin in &twins.pairs {
        let mut finding = advisor("twin", &subject(&twin.to, &twin.from, &twin.to));
        // One block shows how, and a step for each of many would bury the question.
        if let Some(finding) = finding.as_mut().filter(|_| !findings.is_empty()) {
            (finding.next_steps).retain(|step| !step.contains("\n  moved {"));
        }
        findings.extend(finding);
    }
    findings.extend(twins.ambiguous.iter().filter_map(|group| {
        let [from, to] = sides(group);
        advisor("ambiguous-twin", &subject(group.to.first()?, &from, &to))
    }));
    findings
}

/// A few lines to stand between a plan and the engine's own question. They hold only addresses that
/// the engine has just printed.
pub fn note_before_prompt(twins: &Twins) -> Option<String> {
    let pairs = (twins.pairs.iter()).map(|twin| format!("{} -> {}", twin.from, twin.to));
    let groups = twins
        .ambiguous
        .iter()
        .map(|group| sides(group).join(" -> "));
    let lines = named(pairs.chain(groups).collect()).join("\n  ");
    (!twins.is_empty()).then(|| {
        format!(
            "probably renamed, but planned to be destroyed and created again:\n  {lines}\n\
             To keep them, answer no and add `moved` blocks."
        )
    })
}

/// Runs the example of an `advise` pattern, if it is a printed plan.
pub fn run_example(
    example: &str,
    advisor: &dyn Fn(&str, &Diagnostic) -> Option<Finding>,
) -> Vec<Finding> {
    let plan = Log::of_text(example)
        .destructive_plans
        .pop()
        .unwrap_or_default();
    let twins = Twins::among(
        Turnover::printed(&plan),
        &Configuration::default(),
        &State::default(),
    );
    ask(&twins.likely(), advisor)
}

fn subject(address: &str, from: &str, to: &str) -> Diagnostic {
    Diagnostic {
        summary: format!("{from} will be destroyed, and {to} created"),
        address: Some(address.to_owned()),
        old_value: Some(from.to_owned()),
        new_value: Some(to.to_owned()),
        ..Diagnostic::default()
    }
}

fn sides(group: &Lookalikes) -> [String; 2] {
    [&group.from, &group.to].map(|all| named(all.clone()).join(", "))
}

fn named(mut all: Vec<String>) -> Vec<String> {
    if all.len() > MOST_NAMED + 1 {
        let rest = all.split_off(MOST_NAMED);
        all.push(format!("and {} more", rest.len()));
    }
    all
}
