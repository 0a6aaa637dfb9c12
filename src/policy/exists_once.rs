//! Whether a create that may have gone through can be repeated, because its object cannot exist
//! twice: the arguments that identify it are set, known, and the same as the first time.

#[cfg(test)]
mod tests;

use serde_json::Value;

use super::evidence::Evidence;
use super::outside_changes::is_printed_as;
use super::timeline::FileAge;
use super::uncertain_create::MAY_HAVE_GONE_THROUGH;
use crate::catalog::{Identity, IdentityPart, argument_at};
use crate::model::Action;
use crate::plan::{Change, Segment, Side, differences};
use crate::source::inputs::{Input, ResourceInputs};

/// Whether the approved plan and the configuration suggest so. Only a new plan can prove it, since
/// the approved one may show no values, or unknown ones.
pub fn is_likely(identity: &Identity, approved: Option<&Change>, trace: &ResourceInputs) -> bool {
    let is_given = |keys: &Vec<String>| {
        let inputs = inputs_at(trace, keys);
        let awaits_object = || inputs.iter().flatten().any(is_object);
        match approved_value(approved, keys) {
            _ if inputs.iter().flatten().any(is_changing) => false,
            ApprovedValue::Known(value) => is_set(value),
            ApprovedValue::Unknown => awaits_object(),
            ApprovedValue::NotShown => inputs.is_some(),
        }
    };
    let mut required = identity.parts.iter().filter(|part| !part.is_optional);
    required.all(|part| part.arguments.iter().any(is_given))
        && !approved.is_some_and(|change| identity.repeats_work(&change.planned_values()))
}

/// Whether a retry's plan proves it of the create at `address`.
pub fn is_proven(identity: &Identity, address: &str, evidence: &Evidence) -> bool {
    let retry = evidence.objects.planned(address);
    let retry = retry.filter(|change| change.action.creates());
    let values = retry.and_then(|change| change.values.as_ref());
    let Some((values, trace)) = values.zip(evidence.traces.get(address)) else {
        return false;
    };
    let approved = evidence.approved.at(address);
    let now = |keys: &Vec<String>| argument_at(values.after(), keys);
    let is_unchanged = |keys: &Vec<String>| {
        let (now, inputs) = (now(keys), inputs_at(trace, keys));
        match approved_value(approved, keys) {
            ApprovedValue::Known(was) if was.is_array() || was.is_object() => {
                differences(Side::plain(was), now).is_empty()
            }
            ApprovedValue::Known(was) => !now.holds_unknown() && is_printed_as(now.value, was),
            // What is not written is left to the provider's fixed default.
            _ => inputs.is_none_or(|inputs| {
                !now.holds_unknown() && inputs.iter().all(|input| is_steady(input, evidence))
            }),
        }
    };
    let is_given = |keys: &Vec<String>| !now(keys).holds_unknown() && is_set(now(keys).value);
    let holds = |part: &&IdentityPart| {
        part.arguments.iter().all(is_unchanged)
            && (part.is_optional || part.arguments.iter().any(is_given))
    };
    is_likely(identity, approved, trace)
        && !identity.repeats_work(&values.after)
        && identity.parts.iter().all(holds)
}

/// The step that tells of such a create, for whoever finds the run stopped.
pub fn caution(identity: &Identity) -> String {
    let spell = |part: &&IdentityPart| {
        let names = part.arguments.iter().map(|keys| keys.join("."));
        Vec::from_iter(names.map(|name| format!("`{name}`"))).join(" or ")
    };
    let required = identity.parts.iter().filter(|part| !part.is_optional);
    let condition = match Vec::from_iter(required.map(spell)).join(" and ") {
        names if names.is_empty() => "As there is only one such object".to_owned(),
        names => format!("As long as it has the same {names}"),
    };
    let result = match identity.is_idempotent {
        true => "only overwrites the first",
        false => "cannot make a second object, but may fail if the first exists",
    };
    format!("{MAY_HAVE_GONE_THROUGH} {condition}, another create {result}.")
}

/// What the approved plan says of an argument.
enum ApprovedValue<'a> {
    Known(&'a Value),
    Unknown,
    NotShown,
}

fn approved_value<'a>(approved: Option<&'a Change>, keys: &[String]) -> ApprovedValue<'a> {
    if let Some(values) = approved.and_then(|change| change.values.as_ref()) {
        let planned = argument_at(values.after(), keys);
        return match planned.holds_unknown() {
            true => ApprovedValue::Unknown,
            false => ApprovedValue::Known(planned.value),
        };
    }
    let Some(printed) = approved.and_then(|change| change.printed.as_ref()) else {
        return ApprovedValue::NotShown;
    };
    match printed.scalars.iter().find(|scalar| scalar.keys == keys) {
        Some(scalar) => ApprovedValue::Known(&scalar.after),
        None if matches!(keys, [name] if printed.holds_unknown(name)) => ApprovedValue::Unknown,
        None => ApprovedValue::NotShown,
    }
}

/// The inputs of an argument. None if the configuration does not write it.
fn inputs_at<'a>(trace: &'a ResourceInputs, keys: &[String]) -> Option<Vec<&'a Input>> {
    let overlaps = |written: &[String]| written.iter().zip(keys).all(|(a, b)| a == b);
    let arguments = trace.arguments.iter().filter(|a| overlaps(&a.keys));
    let arguments: Vec<_> = arguments.collect();
    (!arguments.is_empty()).then(|| arguments.iter().flat_map(|a| &a.inputs).collect())
}

/// Whether the input is now what it was when the create began.
fn is_steady(input: &Input, evidence: &Evidence) -> bool {
    match input {
        Input::ChangingFunction(_) => false,
        Input::File(read) => (evidence.files.get(&read.path))
            .is_some_and(|file| matches!(file.age, FileAge::Unchanged | FileAge::Unknown)),
        Input::Object {
            reference,
            attribute,
        } => {
            let path = Vec::from_iter(attribute.clone().map(Segment::Key));
            let objects = &evidence.objects;
            let has_drifted = |address| {
                objects.drift(address).is_some_and(|(left, found)| {
                    Side::plain(&left).at(&path).value != Side::plain(&found).at(&path).value
                })
            };
            // One that is still to be created cannot have fed a create that has begun.
            let will_change = |address| {
                let change = objects.planned(address);
                let change = change.filter(|c| c.is_pending() && c.action != Action::Create);
                let values = change.and_then(|change| change.values.as_ref());
                values.is_some_and(|values| values.changes_at(&path))
            };
            let mut addresses = objects.addresses.matching(reference).into_iter();
            !addresses.any(|address| has_drifted(address) || will_change(address))
        }
    }
}

fn is_set(value: &Value) -> bool {
    match value {
        Value::Null => false,
        Value::String(text) => !text.is_empty(),
        Value::Array(items) => !items.is_empty(),
        _ => true,
    }
}

fn is_object(input: &&Input) -> bool {
    matches!(input, Input::Object { .. })
}

fn is_changing(input: &&Input) -> bool {
    matches!(input, Input::ChangingFunction(_))
}
