//! What a plan with `moved` blocks says of them. The answers are clauses, and hold no value.

use std::collections::{BTreeSet, HashMap};

use super::likeness::is_respelling;
use super::shape::Shape;
use super::twin::Twin;
use crate::model::{Action, Reason};
use crate::parse::provider_words::WORDS;
use crate::plan::{Change, Difference, Plan, Values, differences, format_path};

/// For each twin, what `trial` has against it. `plan` is the one without its block.
pub fn objections(twins: &[Twin], plan: &Plan, trial: &Plan) -> Vec<Option<String>> {
    let [before, after] = [plan, trial].map(|plan| {
        let current = plan.changes.iter().filter(|c| c.deposed.is_none());
        HashMap::<_, _>::from_iter(current.map(|change| (&change.address, change)))
    });
    let judge = |twin: &Twin| match before.get(&twin.from).zip(after.get(&twin.to)) {
        Some((old, new)) if !after.contains_key(&twin.from) => objection(twin, old, new),
        _ => Some("the plan does not make that move".to_owned()),
    };
    twins.iter().map(judge).collect()
}

fn objection(twin: &Twin, old: &Change, new: &Change) -> Option<String> {
    let none = Values::default();
    let [old_values, values] = [old, new].map(|change| change.values.as_deref().unwrap_or(&none));
    // Another region or account may have an object of the same name.
    let is_other = (WORDS.identifying_attributes.iter())
        .any(|name| old_values.before[name] != values.before[name]);
    if new.action == Action::Create || is_other {
        return Some("the new address's provider does not find that object".to_owned());
    }
    if new.reason == Some(Reason::Tainted) {
        return Some("it is tainted, so the plan would replace it anyway".to_owned());
    }
    let all = differences(values.before(), values.after());
    let (unknown, known): (Vec<_>, Vec<_>) = all.iter().partition(|d| d.new.holds_unknown());
    let is_real = |d: &&Difference| {
        let is_unset = [d.old, d.new].map(|side| Shape::planned(side).is_unset());
        twin.is_near() || is_unset != [true; 2] && !is_respelling(d.old.value, d.new.value)
    };
    let real = Vec::from_iter(known.into_iter().filter(is_real));
    // Values that are still unknown prove nothing, so those that are known must.
    let is_unproved = !unknown.is_empty() && (twin.is_near() || !twin.likeness.is_telling());
    let named = match new.action {
        Action::NoOp => return None,
        Action::Update if real.is_empty() && !is_unproved => return None,
        _ if !values.replace_paths.is_empty() => values.replace_paths.iter().collect(),
        _ if !real.is_empty() => Vec::from_iter(real.iter().map(|d| &d.path)),
        _ => unknown.iter().map(|d| &d.path).collect(),
    };
    let tops = named.iter().filter_map(|path| path.get(..1));
    let tops = Vec::from_iter(BTreeSet::from_iter(tops.map(format_path)));
    let cause = match &tops[..] {
        [] => String::new(),
        tops => format!(", over {}", tops[..tops.len().min(3)].join(", ")),
    };
    Some(format!("the plan would still {} it{cause}", new.verb()))
}

/// The first object or output, other than a twin, to which `trial` does more than `plan`.
pub fn gained_change(twins: &[Twin], plan: &Plan, trial: &Plan) -> Option<String> {
    let moved = BTreeSet::from_iter(twins.iter().map(|twin| &twin.to));
    // A deposed object is destroyed wherever it is, and moves along with its resource.
    let current = |change: &&Change| change.deposed.is_none();
    let planned = plan.pending().filter(current);
    let planned: HashMap<_, _> = planned.map(|c| (&c.address, c.action)).collect();
    let is_gained = |change: &&Change| match planned.get(&change.address) {
        _ if moved.contains(&change.address) => false,
        Some(action) if action.replaces() => false,
        action => action != Some(&change.action),
    };
    let object = trial.pending().filter(current).find(is_gained);
    let output = (trial.changed_outputs.iter()).find(|name| !plan.changed_outputs.contains(name));
    (object.map(|change| change.address.clone())).or(output.map(|name| format!("output.{name}")))
}
