//! Why a change is still planned after a successful apply.

use std::collections::HashSet;
use std::path::Path;

use memchr::memmem;
use serde_json::Value;

use super::comparison::{self, AttributeDiff, DiffKind};
use super::conflicts::Conflicts;
use super::remedies::{point_at, point_at_source};
use super::subject::{self, Advisor};
use crate::catalog::Finding;
use crate::model::{Action, Address, Diagnostic, Reason};
use crate::plan::{Change, Plan, Segment, parse_path};
use crate::source::{Configuration, ExprShape, Place, ResourceBlock, any_file_holds};

/// The language's functions whose result is new in every run.
const CHANGING_FUNCTIONS: [&str; 4] = ["timestamp", "plantimestamp", "uuid", "bcrypt"];
/// So many unexplained attributes are enough to name a resource's change.
const MOST_UNEXPLAINED: usize = 3;
const UNEXPLAINED: &str = "unexplained";

/// What keeps a change in the plan, supposing that it has been applied.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum DiffCause {
    Spelling,
    /// With the function's name.
    ChangingFunction(String),
    /// With the resource that it is computed from, as its own module calls it.
    Follows(String),
    InheritedEntry,
    /// Another resource undoes it.
    Conflict,
    ServerDefault,
    Vanished,
    Unexplained,
}

/// A finding for each change in the plan.
pub fn find(plan: &Plan, configuration: &Configuration, advisor: Advisor) -> Vec<Finding> {
    let finder = CauseFinder::new(plan, configuration, advisor);
    let mut findings: Vec<_> = plan.pending().flat_map(|c| finder.change(c)).collect();
    point_at_source(&mut findings, configuration);
    findings
}

pub struct CauseFinder<'a> {
    advisor: Advisor<'a>,
    configuration: &'a Configuration,
    conflicts: Conflicts<'a>,
    /// The resources with a change or a deferred read, as their own module calls them.
    unsettled: HashSet<String>,
}

impl<'a> CauseFinder<'a> {
    pub fn new(plan: &'a Plan, configuration: &'a Configuration, advisor: Advisor<'a>) -> Self {
        let unsettled = plan.changes.iter().filter(|c| c.action != Action::NoOp);
        Self {
            advisor,
            configuration,
            conflicts: Conflicts::new(plan),
            unsettled: unsettled
                .map(|c| Address::new(&c.address).resource().to_owned())
                .collect(),
        }
    }

    fn change(&self, change: &Change) -> Vec<Finding> {
        let source = self.configuration.resource(&change.address);
        let mut differences = comparison::planned(change);
        comparison::without_noise(&mut differences);
        let found = (differences.iter()).filter_map(|d| self.attribute(change, source.as_ref(), d));
        let (unexplained, mut all): (Vec<_>, Vec<_>) =
            found.partition(|(cause, _)| *cause == DiffCause::Unexplained);
        all.extend(unexplained.into_iter().take(MOST_UNEXPLAINED));
        if all.is_empty() {
            all.extend(self.whole(change, source.as_ref()));
        }
        all.into_iter().map(|(_, finding)| finding).collect()
    }

    /// The cause of one difference. An unknown value that nothing explains only comes along.
    pub fn attribute(
        &self,
        change: &Change,
        source: Option<&ResourceBlock>,
        difference: &AttributeDiff,
    ) -> Option<(DiffCause, Finding)> {
        let subject = subject::attribute(&change.address, change.provider.as_deref(), difference);
        let found = self.explained(change, source, difference, &subject);
        let (cause, finding) = match found {
            None if difference.kind == DiffKind::Unknown => return None,
            None => (
                DiffCause::Unexplained,
                (self.advisor)(UNEXPLAINED, &subject)?,
            ),
            Some(found) => found,
        };
        Some((cause, subject::qualified(finding, difference)))
    }

    fn explained(
        &self,
        change: &Change,
        source: Option<&ResourceBlock>,
        difference: &AttributeDiff,
        subject: &Diagnostic,
    ) -> Option<(DiffCause, Finding)> {
        let advise = |kind: &str, detail| (self.advisor)(kind, &with_detail(subject, detail));
        if let DiffKind::Spelling(kind) = difference.kind {
            let mut finding = advise(kind, "It is confirmed.".to_owned())?;
            let proof = "This is still planned straight after a successful apply. ";
            finding.explanation.insert_str(0, proof);
            return Some((DiffCause::Spelling, finding));
        }
        let setting = source.and_then(|source| source.setting(&difference.path, None));
        let ingredients = setting.as_ref().map(|found| found.place.ingredients());
        let ingredients = ingredients.unwrap_or_default();
        if let Some((name, call)) = changing_call(&ingredients, difference.values.is_some()) {
            let mut finding = advise("changing-function", format!("It calls {name}()."))?;
            point_at(&mut finding, call, is_public(change, difference));
            return Some((DiffCause::ChangingFunction(name.to_owned()), finding));
        }
        if difference.kind == DiffKind::Unknown {
            return self.follows(&ingredients, subject);
        }
        let (old, new) = difference.values.as_ref()?;
        let is_unset = source.is_some()
            && !old.is_null()
            && setting.is_none_or(|setting| !setting.is_exact && new.is_null());
        let inherited = || {
            let finding = advise("inherited-entry", inherited_from(change, difference)?)?;
            Some((DiffCause::InheritedEntry, finding))
        };
        let conflict = || {
            let (kind, other) = self.conflicts.of_difference(change, difference)?;
            let finding = advise(kind, format!("The other is {other}."))?;
            Some((DiffCause::Conflict, finding))
        };
        let unset = || {
            let finding = is_unset.then(|| advise("server-default", String::new()))??;
            Some((DiffCause::ServerDefault, finding))
        };
        inherited().or_else(conflict).or_else(unset)
    }

    /// The cause of a change that none of its attributes explains.
    pub fn whole(
        &self,
        change: &Change,
        source: Option<&ResourceBlock>,
    ) -> Option<(DiffCause, Finding)> {
        let subject = subject::resource(change);
        let cause = match (change.action, change.reason) {
            (Action::Create, _) => self.vanished(change, &subject),
            (_, Some(Reason::Triggered)) => source.and_then(|s| self.triggered(s, &subject)),
            _ => None,
        };
        cause.or_else(|| {
            Some((
                DiffCause::Unexplained,
                (self.advisor)(UNEXPLAINED, &subject)?,
            ))
        })
    }

    fn vanished(&self, change: &Change, subject: &Diagnostic) -> Option<(DiffCause, Finding)> {
        let advise = |kind, attribute: Option<&str>, other: &str| {
            let mut subject = with_detail(subject, format!("The other is {other}."));
            subject.attribute = attribute.map(str::to_owned);
            Some((DiffCause::Conflict, (self.advisor)(kind, &subject)?))
        };
        let mut values = self.conflicts.shared_values(change);
        let shared = values.find_map(|(name, other)| advise("shared-value", Some(name), other));
        let parent = || {
            let parent = self.conflicts.inline_parent(change, self.configuration)?;
            advise("inline-and-separate", None, parent)
        };
        let gone = || Some((DiffCause::Vanished, (self.advisor)("vanished", subject)?));
        shared.or_else(parent).or_else(gone)
    }

    fn triggered(
        &self,
        source: &ResourceBlock,
        subject: &Diagnostic,
    ) -> Option<(DiffCause, Finding)> {
        let triggers = source.setting(&parse_path("lifecycle.replace_triggered_by"), None)?;
        self.follows(&triggers.place.ingredients(), subject)
    }

    fn follows(&self, ingredients: &[Place], subject: &Diagnostic) -> Option<(DiffCause, Finding)> {
        let other = self.unsettled_reference(ingredients)?;
        let subject = with_detail(subject, format!("It refers to {other}."));
        let finding = (self.advisor)("follows-change", &subject)?;
        Some((DiffCause::Follows(other), finding))
    }

    fn unsettled_reference(&self, ingredients: &[Place]) -> Option<String> {
        let mut resources = ingredients.iter().filter_map(|place| match place.shape() {
            ExprShape::Reference { resource, .. } => Some(resource),
            _ => None,
        });
        resources.find(|resource| self.unsettled.contains(resource))
    }
}

/// Whether the configuration's text has the name of a function whose result is new in every run.
pub fn may_call_changing_function(directory: &Path) -> bool {
    let holds = |text: &[u8], name| memmem::find(text, format!("{name}(").as_bytes()).is_some();
    any_file_holds(directory, |text| {
        CHANGING_FUNCTIONS.iter().any(|name| holds(text, name))
    })
}

/// All but `plantimestamp` are unknown in a plan, and so played no part in a known value.
pub fn changing_call<'a, 'p>(
    ingredients: &'p [Place<'a>],
    is_known: bool,
) -> Option<(&'a str, &'p Place<'a>)> {
    let fits = |name| CHANGING_FUNCTIONS.contains(&name) && (!is_known || name == "plantimestamp");
    ingredients.iter().find_map(|place| match place.shape() {
        ExprShape::Call(name) if fits(name) => Some((name, place)),
        _ => None,
    })
}

/// Whether the plan shows that no part of the argument is sensitive.
fn is_public(change: &Change, difference: &AttributeDiff) -> bool {
    let found = change.values.as_ref().zip(difference.path.first());
    found.is_some_and(|(values, name)| {
        let sides = [values.before(), values.after()];
        !values.after_sensitive.is_null() && !sides.iter().any(|s| s.child(name).holds_sensitive())
    })
}

/// The entry that the plan adds to one map is already in force, as another map shows.
fn inherited_from(change: &Change, difference: &AttributeDiff) -> Option<String> {
    let (old, new) = difference.values.as_ref()?;
    let holds = |map: &Value| match (&difference.path[..], new.as_object()) {
        ([_, Segment::Key(key)], _) => map.get(key) == Some(new),
        ([_], Some(added)) => added.iter().all(|(key, value)| map.get(key) == Some(value)),
        _ => false,
    };
    let mut maps = change.values.as_ref()?.before.as_object()?.iter();
    let (name, _) = maps.find(|(_, map)| old.is_null() && holds(map))?;
    Some(format!("It is already in {name}."))
}

pub fn with_detail(subject: &Diagnostic, detail: String) -> Diagnostic {
    Diagnostic {
        detail,
        ..subject.clone()
    }
}
