//! From changes that have come back to advice, with their causes where those show.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::judge::ReturnedChange;
use crate::catalog::Finding;
use crate::model::Action;
use crate::parse::PrintedValues;
use crate::perpetual::causes::{CauseFinder, DiffCause, with_detail};
use crate::perpetual::comparison::{AttributeDiff, DiffKind};
use crate::perpetual::remedies::point_at_source;
use crate::perpetual::subject::{self, Advisor};
use crate::plan::{Change, Plan, State, Values, format_path};
use crate::source::{Configuration, ResourceBlock};

/// So many attributes with no known cause are enough to name a resource's change.
const MOST_UNEXPLAINED: usize = 3;
const RETURNED: &str = "returned";
/// What the patterns say of a single plan, and what takes its place.
const UPGRADES: [(&str, &str); 3] = [
    ("If you did not just change this", "Since it came back"),
    ("if you did not just change this", "since it came back"),
    ("unless you just changed this, or", "unless you"),
];

/// A finding for each change, or for each of its attributes. `state` shows the objects that may
/// undo them, and can be empty.
pub fn advise(
    returns: &[ReturnedChange],
    state: &State,
    configuration: &Configuration,
    advisor: Advisor,
) -> Vec<Finding> {
    let advisor: Advisor = &|kind, subject| match kind {
        "vanished" => advisor(kind, &with_detail(subject, "It came back.".to_owned())),
        "unexplained" => None,
        _ => advisor(kind, subject),
    };
    let plan = as_plan(returns, state);
    let finder = CauseFinder::new(&plan, configuration, advisor);
    let mut findings = Vec::new();
    for (returned, change) in returns.iter().zip(&plan.changes) {
        let source = configuration.resource(&change.address);
        let mut unexplained = 0..MOST_UNEXPLAINED;
        let attribute = |difference: &AttributeDiff| {
            let subject = subject::attribute(&change.address, None, difference);
            let qualified = |finding| subject::qualified(finding, difference);
            let cause = match difference.kind {
                DiffKind::Spelling(kind) => {
                    advisor(kind, &with_detail(&subject, "It is confirmed.".to_owned()))
                        .map(qualified)
                }
                _ => (finder.attribute(change, source.as_ref(), difference))
                    .filter(|(cause, _)| fits(cause, source.as_ref(), difference))
                    .map(|(_, finding)| finding),
            };
            let unknown_cause = || advisor(RETURNED, &subject).map(qualified);
            cause.or_else(|| unexplained.next().and_then(|_| unknown_cause()))
        };
        findings.extend(returned.differences.iter().filter_map(attribute));
        if returned.differences.is_empty() {
            findings.extend(match change.action {
                Action::Delete => advisor("returned-delete", &subject::resource(change)),
                _ => finder
                    .whole(change, source.as_ref())
                    .map(|(_, found)| found),
            });
        }
    }
    findings.iter_mut().for_each(confirm);
    point_at_source(&mut findings, configuration);
    findings
}

/// A block too many is no value that the configuration leaves out.
fn fits(cause: &DiffCause, source: Option<&ResourceBlock>, difference: &AttributeDiff) -> bool {
    let keeps_some = |(_, new): &(Value, Value)| new.as_array().is_some_and(|a| !a.is_empty());
    let is_written = |source: &ResourceBlock| source.sets(&format_path(&difference.path));
    *cause != DiffCause::ServerDefault
        || !(source.is_some_and(is_written) || difference.values.as_ref().is_some_and(keeps_some))
}

/// Words a cause that is known from a single plan, or from the one after an apply, for a return.
fn confirm(finding: &mut Finding) {
    finding.title = finding.title.replace("still planned:", "perpetual diff:");
    for (hedge, certainty) in UPGRADES {
        finding.explanation = finding.explanation.replace(hedge, certainty);
    }
    let proof = "An earlier run applied this, and it has come back. ";
    finding.explanation.insert_str(0, proof);
}

/// The returned changes in their order, and then the other objects of the state.
fn as_plan(returns: &[ReturnedChange], state: &State) -> Plan {
    let current = state.objects.iter().filter(|o| o.deposed.is_none());
    let mut stored: HashMap<_, _> = current.clone().map(|o| (&o.address, o)).collect();
    let planned = |ReturnedChange { change, .. }: &ReturnedChange| {
        let object = stored.remove(&change.address);
        let object = object.filter(|_| change.action != Action::Create);
        let before = object.map_or_else(|| json!({}), |object| object.attributes());
        let body = change.body.as_deref().unwrap_or_default();
        let printed = PrintedValues::parse(body).after(&Value::Null);
        let members = [&before, &printed].map(Value::as_object);
        let after = members.into_iter().flatten().flat_map(Clone::clone);
        let values = Values {
            after: after.collect(),
            after_sensitive: json!(body.contains("(sensitive")),
            before,
            ..Values::default()
        };
        Change {
            reason: change.reason,
            values: Some(values.into()),
            ..Change::bare(&change.address, change.action)
        }
    };
    let mut changes = Vec::from_iter(returns.iter().map(planned));
    let others = current.filter(|object| stored.contains_key(&object.address));
    changes.extend(others.map(|object| Change {
        values: Some(object.unchanged_values()),
        ..Change::bare(&object.address, Action::NoOp)
    }));
    Plan {
        changes,
        ..Plan::default()
    }
}
