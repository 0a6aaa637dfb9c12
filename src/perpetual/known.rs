//! Which of a plan's differences are no edit of the user's: those that the plan itself gives away,
//! those that an earlier run named, and those that something else has made.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::advice::in_plan;
use super::causes::{CauseFinder, DiffCause};
use super::comparison::{self, AttributeDiff, DiffKind};
use super::map_entries;
use super::remedies::point_at_source;
use super::returns::{is_only_stored, names_a_trigger};
use super::subject::{self, Advisor};
use crate::catalog::{Catalog, Context, Finding};
use crate::model::{Action, Address};
use crate::plan::{Change, Plan, Segment, format_path, parse_path};
use crate::source::{Configuration, names_a_credential};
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
    /// This very change was applied, and has come back.
    pub has_returned: bool,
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

/// Whether the old and the new value of a finding that has lost them were these, if that is known.
type ValueRecall<'w> = &'w dyn Fn(&Finding, [&str; 2]) -> Option<[bool; 2]>;

/// What there is to go by, beside the plan.
pub struct Witnesses<'w> {
    pub configuration: &'w Configuration,
    pub catalog: &'w Catalog,
    pub context: &'w Context,
    /// The advice on this plan's changes that were applied and have come back.
    pub returned: &'w [Finding],
    /// What earlier runs advised about objects that no later run has changed.
    pub earlier: Vec<&'w Finding>,
    pub had_values: ValueRecall<'w>,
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
            returned: witnesses.returned.iter().filter(|f| is_own(f)).collect(),
            earlier: (witnesses.earlier.iter().copied().filter(|f| is_own(f))).collect(),
            witnesses,
        };
        for diff in case.diffs(&finder) {
            match (&diff.cause, diff.proof) {
                (DiffCause::Follows(_), Proof::Plan) => followers.push(diff),
                _ => known.push(diff),
            }
        }
    }
    for diff in known
        .iter_mut()
        .filter(|diff| fires_a_trigger(diff, &followers))
    {
        diff.proof = Proof::Trigger;
    }
    add_followers(&mut known, followers);
    let mut findings: Vec<_> = known.iter().map(|diff| diff.finding.clone()).collect();
    point_at_source(&mut findings, configuration);
    let located = |(diff, finding)| KnownDiff { finding, ..diff };
    known.into_iter().zip(findings).map(located).collect()
}

/// Whether an object that lives in the state alone is new in every run so that another is replaced.
fn fires_a_trigger(diff: &KnownDiff, followers: &[KnownDiff]) -> bool {
    let is_triggered = |follower: &KnownDiff| {
        follows(follower, diff)
            && (follower.finding.attribute.as_deref()).is_none_or(names_a_trigger)
    };
    matches!(diff.cause, DiffCause::ChangingFunction(_))
        && is_only_stored(&diff.address)
        && followers.iter().any(is_triggered)
}

/// A change that follows another is as perpetual, or as intended, as that one is.
fn add_followers(known: &mut Vec<KnownDiff>, mut followers: Vec<KnownDiff>) {
    let mut next = 0;
    while let Some(leader) = known.get(next) {
        next += 1;
        if leader.proof == Proof::Drift {
            continue;
        }
        let proof = match leader.proof {
            Proof::Trigger => Proof::Trigger,
            _ => Proof::Plan,
        };
        let found = Vec::from_iter(followers.extract_if(.., |diff| follows(diff, leader)));
        known.extend(found.into_iter().map(|diff| KnownDiff { proof, ..diff }));
    }
}

/// The leader may be in a module that calls the follower's, and passes it a value.
fn follows(follower: &KnownDiff, leader: &KnownDiff) -> bool {
    let DiffCause::Follows(resource) = &follower.cause else {
        return false;
    };
    let module = leader.address.rsplit_once(resource);
    Address::new(&leader.address).resource() == resource
        && module.is_some_and(|(module, _)| follower.address.starts_with(module))
}

/// One change, and what is known of its object.
struct ChangeCase<'c> {
    change: &'c Change,
    drift: Option<&'c Change>,
    /// The advice on its values that are two spellings of one.
    spelt: Vec<Finding>,
    returned: Vec<&'c Finding>,
    earlier: Vec<&'c Finding>,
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
        let mut firsts: Vec<AttributeDiff> = Vec::new();
        for difference in differences {
            if !firsts.iter().any(|first| is_twin(first, &difference)) {
                firsts.push(difference);
            }
        }
        let differences = firsts;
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
        // A printed plan may show a part of a value, such as one key of a JSON document.
        for finding in &self.returned {
            let path = parse_path(finding.attribute.as_deref().unwrap_or_default());
            let is_named = |diff: &KnownDiff| {
                diff.paths.is_empty() || diff.paths.iter().any(|own| is_along(own, &path))
            };
            if !diffs.iter().any(is_named) {
                let (cause, finding) = (DiffCause::Unexplained, (*finding).clone());
                diffs.push(self.diff(Vec::new(), cause, Proof::Stored, finding));
            }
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
        let returned = all.iter().find_map(|each| self.return_of(each));
        let earlier = returned.or_else(|| all.iter().find_map(|each| self.earlier_naming(each)));
        let attribute = format_path(&difference.path);
        let (cause, proof) = match (cause, earlier) {
            (cause @ (DiffCause::ChangingFunction(_) | DiffCause::Follows(_)), _) => {
                let is_function = matches!(cause, DiffCause::ChangingFunction(_));
                match earlier {
                    _ if is_function && names_a_trigger(&attribute) => (cause, Proof::Trigger),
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
        // Only that finding can say what was seen.
        let is_no_worse =
            |seen: &&Finding| seen.pattern == new.pattern || cause == DiffCause::Unexplained;
        if let Some(seen) = earlier.filter(is_no_worse) {
            new.pattern.clone_from(&seen.pattern);
            new.title.clone_from(&seen.title);
            new.explanation.clone_from(&seen.explanation);
            new.next_steps.clone_from(&seen.next_steps);
        }
        let paths = all.iter().map(|each| each.path.clone()).collect();
        // The history keeps no digest of a credential, so only the refresh can rule out an edit.
        let is_checked = !names_a_credential(&attribute) || self.is_foreign(difference);
        let values =
            (difference.values.clone()).filter(|(_, new)| is_checked && self.is_public(new));
        Some(KnownDiff {
            values,
            has_returned: returned.is_some(),
            ..self.diff(paths, cause, proof, new)
        })
    }

    fn whole(&self, cause: DiffCause, finding: Finding) -> Option<KnownDiff> {
        let summary = subject::resource(self.change).summary;
        let is_gone = self.drift.is_some_and(|d| d.action == Action::Delete);
        let proof = match cause {
            DiffCause::Conflict if is_gone => Proof::Plan,
            _ if !self.returned.is_empty() => return None,
            _ if self.earlier.iter().any(|f| f.summary == summary) => Proof::Stored,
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
            has_returned: false,
            cause,
            proof,
            finding,
        }
    }

    /// The finding that this very difference has come back.
    fn return_of(&self, difference: &AttributeDiff) -> Option<&Finding> {
        self.returned.iter().copied().find(|finding| {
            let path = parse_path(finding.attribute.as_deref().unwrap_or_default());
            // An index may mean another block, which only the values can rule out.
            let has_index = path.iter().any(|step| matches!(step, Segment::Index(_)));
            let is_plain = !path.is_empty() && (!has_index || finding.new_value.is_none());
            (is_plain && difference.path.starts_with(&path)) || self.names(finding, difference)
        })
    }

    fn earlier_naming(&self, difference: &AttributeDiff) -> Option<&Finding> {
        (self.earlier.iter().copied()).find(|finding| self.names(finding, difference))
    }

    /// Whether a finding is about this very difference. Another configured value is an edit since
    /// then, and so is another stored one, unless the refresh brought it.
    fn names(&self, finding: &Finding, difference: &AttributeDiff) -> bool {
        let path = parse_path(finding.attribute.as_deref().unwrap_or_default());
        let rest = difference.path.get(path.len()..);
        let Some(rest) = rest.filter(|_| !path.is_empty() && is_along(&path, &difference.path))
        else {
            return false;
        };
        let values = difference.values.as_ref();
        let Some((stored, configured)) = values.filter(|(_, new)| self.is_public(new)) else {
            return path == difference.path;
        };
        let masked = |value: &Value| (self.witnesses.redact)(&value.to_string());
        let [old, new] = [&finding.old_value, &finding.new_value].map(|text| {
            let whole: Value = text.as_ref()?.parse().ok()?;
            let part = (rest.iter()).try_fold(&whole, |value, step| step.select(value));
            Some(part.cloned().unwrap_or_default())
        });
        let in_record = old.zip(new).map(|(old, new)| {
            let was_there = rest.is_empty() || !old.is_null();
            [
                Some(old) == masked(stored).parse().ok(),
                was_there && new == *configured,
            ]
        });
        let in_history = || {
            let values = self.change.values.as_ref()?;
            let [old, new] = match rest {
                [] => [stored, configured],
                _ => [values.before(), values.after()].map(|side| side.at(&path).value),
            };
            let [is_old, is_new] =
                (self.witnesses.had_values)(finding, [&masked(old), &masked(new)])?;
            // A map that has changed since may have gained this entry.
            Some([is_old, is_new && (is_old || rest.is_empty())])
        };
        let is_here = difference.path.starts_with(&path);
        match in_record.or_else(in_history) {
            Some([is_old, is_new]) => {
                is_new && (is_old || is_here && self.has_drifted(&difference.path))
            }
            None if path != difference.path => false,
            None => self.is_foreign(difference) || names_a_credential(&format_path(&path)),
        }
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
    let stored = [difference, other].map(|each| each.values.as_ref().map(|(stored, _)| stored));
    let is_same = difference.values == other.values || stored[0].is_some_and(|v| !v.is_null());
    is_alike && stored[0].is_some() && stored[0] == stored[1] && is_same
}

/// Whether one path starts the other. A printed plan counts only the blocks that it shows, so any
/// index may stand for another.
fn is_along(a: &[Segment], b: &[Segment]) -> bool {
    (a.iter().zip(b))
        .all(|pair| pair.0 == pair.1 || matches!(pair, (Segment::Index(_), Segment::Index(_))))
}
