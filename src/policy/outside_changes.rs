//! Whether a change would undo work that was done outside this run.

use serde_json::Value;

use super::evidence::Evidence;
use super::progress::Stage;
use crate::model::{Action, Reason};
use crate::plan::{Change, Difference, Segment, Side, StoredObject, differences, format_path};
use crate::spelling;

/// Others' work that a change would undo, with the attribute that holds it, or none for all of it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Undoing {
    /// A change to the real object, which a refresh found.
    #[error("This would undo a change made to {} outside this run.", .0.as_deref().unwrap_or("it"))]
    Drift(Option<String>),
    /// What another run wrote to the state.
    #[error("This would undo a change made to {} by another run.", .0.as_deref().unwrap_or("it"))]
    OtherRun(Option<String>),
    /// A value that a failed update may have left, or else a change by hand.
    #[error(
        "{0} has changed since the first plan, and tfw cannot tell the failed update's work from a \
         change by hand."
    )]
    Unsure(String),
}

/// The work of others that a change in a retry's plan would undo.
pub fn undone_by(change: &Change, approved: Option<&Change>, all: &Evidence) -> Option<Undoing> {
    let done = all.progress.of(change.stored_address());
    let was = approved.map_or(Action::NoOp, |approved| approved.action);
    let left = all.objects.left.get(change.stored_address());
    let refreshed = all.objects.refreshed.get(change.address.as_str());
    let is_untouched = [done.create, done.update, done.delete] == [Stage::NotBegun; 3];
    if is_untouched && left.is_some() {
        if was == Action::Create {
            return Some(Undoing::OtherRun(None));
        }
        if let Some(path) = approved.zip(left).and_then(|(a, left)| rewritten(a, left)) {
            return Some(Undoing::OtherRun(Some(attribute_name(&path))));
        }
    }
    // An object that was approved for deletion, or is half made, holds nothing worth keeping.
    let is_doomed = was.deletes() && change.action != Action::Update && !done.is_created();
    if is_doomed || done.is_kept || change.reason == Some(Reason::Tainted) {
        return None;
    }
    let Some(refreshed) = refreshed else {
        let is_gone = left.is_some() && change.action == Action::Create;
        return (is_gone && done.create == Stage::NotBegun).then_some(Undoing::Drift(None));
    };
    let drifted = left.filter(|left| !left.has_same_attributes(refreshed));
    let drifted = drifted.and_then(|left| {
        let (left, refreshed) = (left.attributes(), refreshed.attributes());
        let overwritten = reverted(change, &left, &refreshed);
        Some(attribute_name(&overwritten.first()?.path))
    });
    match done.update {
        Stage::Begun => after_failed_update(change, approved, drifted),
        _ => drifted.map(|name| Undoing::Drift(Some(name))),
    }
}

/// What the retry of a failed update would undo. The provider may have stored its values or read
/// the object again, so the object is compared with the approved plan and not with the state.
fn after_failed_update(
    retry: &Change,
    approved: Option<&Change>,
    drifted: Option<String>,
) -> Option<Undoing> {
    let (planned, printed) = approved.map_or((&None, &None), |c| (&c.values, &c.printed));
    let name = match (planned, printed.as_ref().zip(retry.printed.as_ref())) {
        (Some(planned), _) => {
            let now = &retry.values.as_ref()?.before;
            attribute_name(&reverted(retry, &planned.before, now).first()?.path)
        }
        (None, Some((first, again))) => {
            let written = retry.known_differences().into_iter();
            let mut names = written.map(|value| attribute_name(&value.path));
            names.find(|name| !first.covers(again, name))?
        }
        (None, None) => drifted?,
    };
    Some(match approved.and_then(|c| c.changes_attribute(&name)) {
        Some(false) => Undoing::Drift(Some(name)),
        _ => Undoing::Unsure(name),
    })
}

/// The differences between `earlier` and `later` at places that `change` then overwrites.
pub fn reverted<'v>(change: &Change, earlier: &'v Value, later: &'v Value) -> Vec<Difference<'v>> {
    let mut found = differences(Side::plain(earlier), Side::plain(later));
    found.retain(|difference| {
        let path = &difference.path;
        let is_overwritten = change.values.as_ref().is_none_or(|values| {
            let planned = differences(values.before().at(path), values.after().at(path));
            let is_forced = values.replace_paths.iter().any(|p| overlap(p, path));
            is_forced || planned.iter().any(|value| !value.new.is_unknown())
        });
        is_overwritten && !is_same_value(difference.old.value, difference.new.value)
    });
    found
}

/// The attribute's name alone, since the keys below it may be sensitive.
pub fn attribute_name(path: &[Segment]) -> String {
    format_path(path.get(..1).unwrap_or_default())
}

/// Where the state no longer has the value that the printed plan started from. Against a plan file,
/// the states themselves are compared.
fn rewritten(approved: &Change, stored: &StoredObject) -> Option<Vec<Segment>> {
    let scalars = &approved.printed.as_ref()?.scalars;
    let attributes = stored.attributes();
    let telling = scalars.iter();
    let telling = telling.filter(|s| approved.action == Action::Update || s.keys == ["id"]);
    let mut paths = telling.map(|scalar| (path_of(&scalar.keys), &scalar.before));
    let (path, _) = paths
        .find(|(path, before)| !is_printed_as(Side::plain(&attributes).at(path).value, before))?;
    Some(path)
}

/// Whether they are equal, or two spellings of one value.
pub fn is_same_value(a: &Value, b: &Value) -> bool {
    a == b || spelling::relation(a, b).is_some()
}

fn overlap(a: &[Segment], b: &[Segment]) -> bool {
    a.starts_with(b) || b.starts_with(a)
}

pub fn path_of(keys: &[String]) -> Vec<Segment> {
    keys.iter().cloned().map(Segment::Key).collect()
}

/// Whether a plan would print the value so. It loses white space and control characters, and shows
/// an empty value as none.
pub fn is_printed_as(value: &Value, printed: &Value) -> bool {
    fn visible(text: &str) -> impl Iterator<Item = char> {
        text.chars()
            .filter(|c| !c.is_whitespace() && !c.is_control())
    }
    match (value, printed) {
        (Value::String(a), Value::String(b)) => visible(a).eq(visible(b)),
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Null, other) | (other, Value::Null) => other.is_null() || other == "",
        _ => value == printed,
    }
}
