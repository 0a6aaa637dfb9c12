//! A change's differences with one for each entry of a map, since each entry has its own owner.

use serde_json::Value;

use super::comparison::{self, AttributeDiff, DiffKind};
use crate::plan::{Change, Segment};

/// Those that make the change necessary.
pub fn planned(change: &Change) -> Vec<AttributeDiff> {
    by_entry(change, comparison::planned(change))
}

pub fn all(change: &Change) -> Vec<AttributeDiff> {
    by_entry(change, comparison::all(change))
}

/// Plan JSON writes maps and objects alike, but a map's values are all of one type.
pub fn may_be_a_map(sides: [&Value; 2]) -> bool {
    let members = sides.into_iter().filter_map(Value::as_object);
    let types: Vec<_> = (members
        .flat_map(|all| all.values())
        .map(std::mem::discriminant))
    .collect();
    !types.is_empty() && types.windows(2).all(|pair| pair[0] == pair[1])
}

fn by_entry(change: &Change, differences: Vec<AttributeDiff>) -> Vec<AttributeDiff> {
    let split = |mut whole: AttributeDiff| match (&whole.values, whole.kind) {
        (Some((old @ Value::Object(entries), Value::Null)), DiffKind::Real)
            if may_be_a_map([old, &Value::Null]) =>
        {
            let entry = |(key, value): (&String, &Value)| AttributeDiff {
                path: [&whole.path[..], &[Segment::Key(key.clone())]].concat(),
                values: Some((value.clone(), Value::Null)),
                ..whole
            };
            entries.iter().map(entry).collect()
        }
        // An entry with an empty value is still an entry.
        (Some((Value::String(_), Value::Null)), _) if is_absent(change, &whole.path) => {
            whole.kind = DiffKind::Real;
            vec![whole]
        }
        _ => vec![whole],
    };
    differences.into_iter().flat_map(split).collect()
}

/// Whether the planned value lacks the last step, which an object's attribute never does.
fn is_absent(change: &Change, path: &[Segment]) -> bool {
    let found = change.values.as_ref().zip(path.split_last());
    found.is_some_and(|(values, (last, parent))| {
        !parent.is_empty() && last.select(values.after().at(parent).value).is_none()
    })
}
