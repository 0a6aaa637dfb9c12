//! Which of a plan's differences are no edit of the user's: those that the plan itself gives away,
//! those that an earlier run named, and those that something else has made.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::advice::in_plan;
use super::causes::{CauseFinder, DiffCause};
use super::comparison::{self, AttributeDiff, DiffKind};
use super::map_entries;
use super::remedies::point_at_source;
use super::subject::{self, Advisor};
use crate::catalog::{Catalog, Context, Finding};
use crate::model::{Action, Address};
use crate::plan::{Change, Plan, Segment, format_path, parse_path};
use crate::source::Configuration;
use crate::spelling::relation;

#[derive(Debug, Clone)]
pub struct KnownDiff {
    pub address: String,
    /// The attribute, and any map that repeats its entry. None where it is the whole object.
    pub paths: Vec<Vec<Segment>>,
    /// The stored and the configured value, where both may be shown.
    pub values: Option<(Value, Value)>,
    pub cause: DiffCause,
    pub proof: Proof,
    pub finding: Finding,
}

/// How tfw knows of a diff.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    /// The new plan is enough.
    Plan,
    /// The new plan is enough, and the change is meant to be in every plan.
    Trigger,
    /// The refresh found it, which says nothing of whether it will happen again.
    Drift,
    /// It has outlasted an apply, and the state already holds the other value.
    Stored,
    /// It has outlasted an apply, and the refresh found it anew.
    DriftAgain,
}

/// What there is to go by, beside the plan.
pub struct Witnesses<'w> {
    pub configuration: &'w Configuration,
    pub catalog: &'w Catalog,
    pub context: &'w Context,
    /// What earlier runs advised about objects that no later run has changed.
    pub earlier: Vec<&'w Finding>,
    /// The advice on what was applied and is back in this very plan.
    pub returned: &'w [Finding],
    /// Masks secrets, as was done to `earlier`.
    pub redact: &'w dyn Fn(&str) -> String,
}

/// The diffs of this plan that tfw knows of. An ordinary change is not among them.
pub fn known_diffs(plan: &Plan, witnesses: &Witnesses) -> Vec<KnownDiff> {
    let Witnesses {
        configuration,
        catalog,
        context,
        ..
    } = witnesses;
    let advisor: Advisor = &|kind, subject| catalog.advise(kind, subject, context);
    let finder = CauseFinder::new(plan, configuration, advisor);
    let drift: HashMap<_, _> = plan.drift.iter().map(|c| (&c.address, c)).collect();
    let mut spelt = in_plan(plan, catalog, context);
    let (mut known, mut followers) = (Vec::new(), Vec::new());
    for change in plan.pending().filter(|change| change.deposed.is_none()) {
        let is_own = |finding: &Finding| finding.address.as_ref() == Some(&change.address);
        let case = ChangeCase {
            change,
            drift: drift.get(&change.address).copied(),
            spelt: spelt.extract_if(.., |finding| is_own(finding)).collect(),
            earlier: (witnesses.earlier.iter().copied().filter(|f| is_own(f))).collect(),
            returned: witnesses.returned.iter().filter(|f| is_own(f)).collect(),
            witnesses,
        };
        for diff in case.diffs(&finder) {
            match (&diff.cause, diff.proof) {
                (DiffCause::Follows(_), Proof::Plan) => followers.push(diff),
                _ => known.push(diff),
            }
        }
    }
    add_followers(&mut known, followers);
    let mut findings: Vec<_> = known.iter().map(|diff| diff.finding.clone()).collect();
    point_at_source(&mut findings, configuration);
    let located = |(diff, finding)| KnownDiff { finding, ..diff };
    known.into_iter().zip(findings).map(located).collect()
}

/// A change that follows another is as perpetual, or as intended, as that one is.
fn add_followers(known: &mut Vec<KnownDiff>, mut followers: Vec<KnownDiff>) {
    let mut next = 0;
    while let Some(leader) = known.get(next) {
        next += 1;
        if leader.proof == Proof::Drift {
            continue;
        }
        let (module, resource) = place_of(&leader.address);
        let (module, cause) = (module.to_owned(), DiffCause::Follows(resource.to_owned()));
        let proof = match leader.proof {
            Proof::Trigger => Proof::Trigger,
            _ => Proof::Plan,
        };
        // A module may be passed its caller's resources.
        let follows = |d: &mut KnownDiff| d.cause == cause && d.address.starts_with(&module);
        known.extend((followers.extract_if(.., follows)).map(|diff| KnownDiff { proof, ..diff }));
    }
}

/// The module's part of an address, and the resource's without its key.
fn place_of(address: &str) -> (&str, &str) {
    let resource = Address::new(address).resource();
    let module = address.rsplit_once(resource).map(|(module, _)| module);
    (module.unwrap_or_default(), resource)
}

/// One change, and what is known of its object.
struct ChangeCase<'c> {
    change: &'c Change,
    drift: Option<&'c Change>,
    /// The advice on its values that are two spellings of one.
    spelt: Vec<Finding>,
    earlier: Vec<&'c Finding>,
    returned: Vec<&'c Finding>,
    witnesses: &'c Witnesses<'c>,
}

impl ChangeCase<'_> {
    /// Those that follow another change have yet to be checked against that one.
    fn diffs(&self, finder: &CauseFinder) -> Vec<KnownDiff> {
        let (change, configuration) = (self.change, self.witnesses.configuration);
        let source = configuration.resource(&change.address);
        let all = map_entries::planned(change);
        let mut differences = all.clone();
        // Of maps that repeat an entry, the first is kept: the one that is written, or the plainest.
        differences.sort_by_cached_key(|difference| {
            let name = format_path(difference.path.get(..1).unwrap_or_default());
            (!source.as_ref().is_some_and(|s| s.sets(&name))).then_some(name.len())
        });
        comparison::without_noise(&mut differences);
        let known = |difference: &AttributeDiff| {
            let attribute = Some(format_path(&difference.path));
            let is_spelt = self.spelt.iter().any(|f| f.attribute == attribute);
            if is_spelt && difference.kind != DiffKind::Real {
                return None;
            }
            let (cause, finding) = finder.attribute(change, source.as_ref(), difference)?;
            let twins = all.iter().filter(|other| is_twin(difference, other));
            let all: Vec<_> = [difference].into_iter().chain(twins).collect();
            self.known(&all, cause, finding)
        };
        let mut diffs: Vec<_> = differences.iter().filter_map(known).collect();
        let named: HashSet<_> = diffs.iter().map(|d| d.finding.attribute.clone()).collect();
        for finding in self.spelt.iter().filter(|f| !named.contains(&f.attribute)) {
            let path = parse_path(finding.attribute.as_deref().unwrap_or_default());
            diffs.push(self.diff(
                vec![path],
                DiffCause::Spelling,
                Proof::Plan,
                finding.clone(),
            ));
        }
        if diffs.is_empty() && differences.iter().all(|d| d.kind == DiffKind::Unknown) {
            let whole = finder.whole(change, source.as_ref());
            diffs.extend(whole.and_then(|(cause, finding)| self.whole(cause, finding)));
        }
        diffs
    }

    /// `all` is a difference and its twins.
    fn known(
        &self,
        all: &[&AttributeDiff],
        cause: DiffCause,
        mut new: Finding,
    ) -> Option<KnownDiff> {
        let difference = all.first()?;
        let naming = |each| {
            self.return_naming(each)
                .or_else(|| self.earlier_naming(each))
        };
        let earlier = all.iter().copied().find_map(naming);
        let (cause, proof) = match (cause, earlier) {
            (cause @ (DiffCause::ChangingFunction(_) | DiffCause::Follows(_)), _) => {
                let is_function = matches!(cause, DiffCause::ChangingFunction(_));
                match earlier {
                    _ if is_function && is_trigger(&difference.path) => (cause, Proof::Trigger),
                    Some(_) if !is_function => (cause, Proof::Stored),
                    _ => (cause, Proof::Plan),
                }
            }
            (cause @ DiffCause::InheritedEntry, _) => (cause, Proof::Plan),
            (cause, Some(_)) if self.has_drifted(&difference.path) => (cause, Proof::DriftAgain),
            (cause, Some(_)) => (cause, Proof::Stored),
            // One id may name two objects, in two accounts. In a real conflict there is drift.
            (cause @ DiffCause::Conflict, None) => self.drift.map(|_| (cause, Proof::Plan))?,
            (_, None) if self.is_foreign(difference) => (DiffCause::Unexplained, Proof::Drift),
            (_, None) => return None,
        };
        // Only that run can say what it saw.
        if let Some(earlier) = earlier.filter(|earlier| earlier.pattern == new.pattern) {
            new.explanation.clone_from(&earlier.explanation);
        }
        let paths = all.iter().map(|each| each.path.clone()).collect();
        let values = (difference.values.clone()).filter(|(_, new)| self.is_public(new));
        Some(KnownDiff {
            values,
            ..self.diff(paths, cause, proof, new)
        })
    }

    fn whole(&self, cause: DiffCause, finding: Finding) -> Option<KnownDiff> {
        let summary = subject::resource(self.change).summary;
        let is_gone = self.drift.is_some_and(|d| d.action == Action::Delete);
        let proof = match cause {
            DiffCause::Conflict if is_gone => Proof::Plan,
            _ if (self.returned.iter().chain(&self.earlier)).any(|f| f.summary == summary) => {
                Proof::Stored
            }
            DiffCause::Follows(_) => Proof::Plan,
            _ => return None,
        };
        Some(self.diff(Vec::new(), cause, proof, finding))
    }

    fn diff(
        &self,
        paths: Vec<Vec<Segment>>,
        cause: DiffCause,
        proof: Proof,
        finding: Finding,
    ) -> KnownDiff {
        KnownDiff {
            address: self.change.address.clone(),
            paths,
            values: None,
            cause,
            proof,
            finding,
        }
    }

    /// The finding that this difference, or a value that holds it, has come back.
    fn return_naming(&self, difference: &AttributeDiff) -> Option<&Finding> {
        let holds_it = |path: &str| difference.path.starts_with(&parse_path(path));
        (self.returned.iter().copied()).find(|f| f.attribute.as_deref().is_some_and(holds_it))
    }

    /// The earlier finding about this very difference. Another configured value is an edit since
    /// then, and so is another stored one, unless the refresh brought it.
    fn earlier_naming(&self, difference: &AttributeDiff) -> Option<&Finding> {
        let is_about_it = |finding: &Finding| {
            let path = parse_path(finding.attribute.as_ref()?);
            let rest = difference.path.strip_prefix(&path[..])?;
            let values = difference.values.as_ref();
            let Some((stored, configured)) = values.filter(|(_, new)| self.is_public(new)) else {
                return Some(rest.is_empty());
            };
            let [old, new] = [&finding.old_value, &finding.new_value].map(|text| {
                let whole: Value = text.as_ref()?.parse().ok()?;
                let part = rest
                    .iter()
                    .try_fold(&whole, |value, step| step.select(value));
                Some(part.cloned().unwrap_or_default())
            });
            let masked = (self.witnesses.redact)(&stored.to_string());
            let is_as_stored = old == masked.parse().ok();
            let was_there = rest.is_empty() || old.is_some_and(|old| !old.is_null());
            let is_same = is_as_stored || (was_there && self.has_drifted(&difference.path));
            Some(is_same && new.as_ref() == Some(configured))
        };
        (self.earlier.iter().copied()).find(|finding| is_about_it(finding) == Some(true))
    }

    /// What the last apply left at this path, if the refresh found something else.
    fn before_drift(&self, path: &[Segment]) -> Option<&Value> {
        let values = self.drift?.values.as_ref()?;
        (values.changes_at(path)).then(|| values.before().at(path).value)
    }

    fn has_drifted(&self, path: &[Segment]) -> bool {
        self.before_drift(path).is_some()
    }

    /// Whether something else has set it, and the configuration still says what it last applied.
    fn is_foreign(&self, difference: &AttributeDiff) -> bool {
        let found = (difference.values.as_ref()).zip(self.before_drift(&difference.path));
        found.is_some_and(|((stored, configured), applied)| {
            let is_unedited = applied == configured
                || relation(applied, configured) == Some(comparison::EMPTY_VS_NULL);
            is_unedited && !stored.is_null() && !difference.is_empty_vs_null()
        })
    }

    fn is_public(&self, value: &Value) -> bool {
        let text = value.to_string();
        (self.witnesses.redact)(&text) == text
    }
}

/// Whether `other` is the same entry in a second map, as `tags_all` repeats those of `tags`.
fn is_twin(difference: &AttributeDiff, other: &AttributeDiff) -> bool {
    let is_alike = matches!(
        (&difference.path[..], &other.path[..]),
        ([map, key @ Segment::Key(_)], [other_map, other_key]) if map != other_map && key == other_key
    );
    is_alike && difference.values.is_some() && difference.values == other.values
}

fn is_trigger(path: &[Segment]) -> bool {
    matches!(path.first(), Some(Segment::Key(name)) if name.contains("trigger") || name == "keepers")
}
