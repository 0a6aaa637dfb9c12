//! The values in a retry's change that nobody reviewed, and whether each has a cause.

use serde_json::Value;

use super::review::{ChangeKind, NewValue, Objection, ReviewedChange};
use crate::model::Action;
use crate::parse::{PrintedValue, PrintedValues};
use crate::plan::{Change, Difference, Segment, Side, Values, differences, format_path};
use crate::policy::cause::Causes;
use crate::policy::evidence::Evidence;
use crate::policy::outside_changes::{is_printed_as, is_same_value, path_of};
use crate::policy::progress::Stage;
use crate::source::inputs::Argument;

pub fn new_values<'a>(
    item: &ReviewedChange<'a>,
    evidence: &Evidence,
    causes: &mut Causes,
) -> Vec<NewValue<'a>> {
    let change = item.change;
    let Some(values) = change.values.as_ref().filter(|_| writes_values(change)) else {
        return Vec::new();
    };
    let is_further = item.kind.is_further();
    let mut found = match (item.kind, item.approved) {
        (ChangeKind::CreatesAgain | ChangeKind::Forbidden, _) => Vec::new(),
        _ if is_presumed_approved(item, evidence) => Vec::new(),
        _ if is_further => further_values(change, values, evidence),
        (_, None) => Vec::new(),
        (_, Some(approved)) => match (&approved.values, &approved.printed) {
            (Some(old), _) => departures(old, change, values),
            (None, Some(printed)) => departures_from_print(printed, item, values),
            (None, None) => Vec::new(),
        },
    };
    // The service has filled in much that the create's plan left empty, and the update leaves alone.
    if item.kind == ChangeKind::FinishesKept {
        found.retain(|value| values.changes_at(&value.path));
    }
    let judge = |value: Difference<'a>| NewValue {
        cause: match change.action {
            Action::Create if item.kind == ChangeKind::Addition => causes.of_instance(change),
            // The approved value was written once, so something has come in between.
            _ if is_further && is_approved_value(item.approved, &value) => Err(None),
            _ => causes.of_value(change, &value, is_further),
        },
        value,
    };
    let mut judged: Vec<_> = found.into_iter().map(judge).collect();
    judged.retain(|new| new.cause.is_ok() || !is_perpetual(item, &new.value));
    judged
}

pub fn missing_cause(
    item: &ReviewedChange,
    evidence: &Evidence,
    causes: &mut Causes,
) -> Option<Objection> {
    let change = item.change;
    let no_cause = |attribute, source| Some(Objection::NoCause { attribute, source });
    let whole = match (item.kind, change.action) {
        _ if is_presumed_approved(item, evidence) => None,
        (ChangeKind::Addition, Action::Create) => causes.of_instance(change).err(),
        // A further change that shows no value to judge it by.
        (ChangeKind::Addition | ChangeKind::ReplacesOwn, _) if item.new_values.is_empty() => {
            causes.of_computed_value(change).err()
        }
        _ => None,
    };
    if let Some(source) = whole {
        return no_cause(None, source);
    }
    for new in &item.new_values {
        if let Err(source) = &new.cause {
            return no_cause(Some(format_path(&new.value.path)), source.clone());
        }
    }
    let values = change.values.as_ref().filter(|_| writes_values(change));
    // Where the approved plan shows no value to compare, the inputs are all there is to go by.
    let (values, trace) = values.zip(evidence.traces.get(change.address.as_str()))?;
    let is_unseen = |argument: &&Argument| {
        let name = path_of(argument.keys.get(..1).unwrap_or_default());
        (change.action != Action::Update || values.changes_at(&name))
            && !item.approved.is_some_and(|old| shows(old, &argument.keys))
    };
    let mut unseen = trace.arguments.iter().filter(is_unseen);
    unseen.find_map(|argument| {
        let source = causes.foreign_input(&argument.inputs)?;
        no_cause(Some(argument.keys.join(".")), Some(source))
    })
}

fn writes_values(change: &Change) -> bool {
    change.action == Action::Update || change.action.creates()
}

/// Whether a change counts as approved although no plan showed it. Terraform 0.12 and 0.13 print
/// none under `-auto-approve`, so a create does, and so does a change that the run had reached.
fn is_presumed_approved(item: &ReviewedChange, evidence: &Evidence) -> bool {
    let done = evidence.progress.of(item.change.stored_address());
    let was_reached = done.update == Stage::Begun || !done.inconsistent.is_empty();
    evidence.approved.is_unannounced
        && item.kind == ChangeKind::Addition
        && (item.change.action == Action::Create || was_reached)
}

pub fn is_approved_value(approved: Option<&Change>, value: &Difference) -> bool {
    let is_given = |approved: &Change| match &approved.values {
        Some(values) => {
            let given = values.after().at(&value.path);
            !given.holds_unknown() && given.value == value.new.value
        }
        None => printed_at(approved, &value.path).any(|p| is_printed_as(value.new.value, &p.after)),
    };
    !value.new.holds_unknown() && approved.is_some_and(is_given)
}

/// The values that a printed plan showed at this place.
fn printed_at<'a>(change: &'a Change, path: &[Segment]) -> impl Iterator<Item = &'a PrintedValue> {
    let scalars = change.printed.iter().flat_map(|printed| &printed.scalars);
    scalars.filter(move |scalar| path_of(&scalar.keys) == path)
}

/// Whether the approved plan gave the whole value of an argument.
pub fn shows(approved: &Change, keys: &[String]) -> bool {
    let path = path_of(keys);
    match &approved.values {
        Some(values) => !(values.after().at(path.get(..1).unwrap_or_default())).holds_unknown(),
        None => printed_at(approved, &path).next().is_some(),
    }
}

/// Where the retry would write something other than what was approved. A value that drifted, and
/// that neither plan touches, is no such place.
fn departures<'a>(old: &'a Values, retry: &Change, new: &'a Values) -> Vec<Difference<'a>> {
    let mut found = differences(old.after(), new.after());
    if retry.action == Action::Update {
        found.retain(|value| old.changes_at(&value.path) || new.changes_at(&value.path));
    }
    found
}

/// The same, as far as a printed plan shows it.
fn departures_from_print<'a>(
    printed: &'a PrintedValues,
    item: &ReviewedChange<'a>,
    values: &'a Values,
) -> Vec<Difference<'a>> {
    let mut found = Vec::new();
    for scalar in &printed.scalars {
        let path = path_of(&scalar.keys);
        let (old, new) = (Side::plain(&scalar.after), values.after().at(&path));
        if !new.is_unknown() && !is_printed_as(new.value, old.value) {
            found.push(Difference { path, old, new });
        }
    }
    if item.change.action == Action::Update {
        let was_left_alone = |value: &Difference| match value.path.first() {
            Some(Segment::Key(name)) => !printed.changes(name),
            _ => true,
        };
        let written = item.change.known_differences().into_iter();
        found.extend(written.filter(was_left_alone));
    }
    found
}

/// What a change that the approved plan lacked would write. Attributes that the provider leaves
/// unknown, or empty in another way, only follow from the others.
pub fn further_values<'a>(
    change: &Change,
    values: &'a Values,
    evidence: &Evidence,
) -> Vec<Difference<'a>> {
    let trace = evidence.traces.get(change.address.as_str());
    let is_set = |path: &[Segment]| trace.is_some_and(|t| t.arguments_at(path).next().is_some());
    let mut found = differences(values.before(), values.after());
    if values.before.is_null() {
        let names = values.after.as_object().into_iter().flatten();
        let paths = names.map(|(name, _)| vec![Segment::Key(name.clone())]);
        let whole = |path: Vec<_>| Difference {
            old: values.before().at(&path),
            new: values.after().at(&path),
            path,
        };
        found = paths.filter(|path| is_set(path)).map(whole).collect();
    }
    found.retain(|value| {
        let is_empty_twice = || is_empty(value.old.value) && is_empty(value.new.value);
        match value.new.holds_unknown() {
            true => is_set(&value.path),
            false => change.action == Action::Update || !is_empty_twice(),
        }
    });
    found
}

fn is_empty(value: &Value) -> bool {
    *value == false || is_same_value(&Value::Null, value)
}

/// Whether a further update only writes what this run has written already, because the provider
/// stores it differently. Any other value in the state may be another run's.
fn is_perpetual(item: &ReviewedChange, value: &Difference) -> bool {
    item.kind == ChangeKind::UpdatesOwn && is_written_again(item.approved, value)
}

/// Whether it is the stored value in another spelling, or the approved change all over again.
pub fn is_written_again(approved: Option<&Change>, value: &Difference) -> bool {
    let (path, old) = (&value.path, value.old.value);
    let had_it_before = |approved: &Change| match &approved.values {
        Some(values) => values.before().at(path).value == old,
        None => printed_at(approved, path).any(|printed| is_printed_as(old, &printed.before)),
    };
    is_same_value(old, value.new.value)
        || (is_approved_value(approved, value) && approved.is_some_and(had_it_before))
}
