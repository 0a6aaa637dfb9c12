//! Which of one change's differences are known diffs.

use std::collections::HashSet;

use serde_json::Value;

use super::evidence::{KnownDiff, Proof, Witnesses};
use crate::catalog::Finding;
use crate::model::Action;
use crate::perpetual::causes::{CauseFinder, DiffCause};
use crate::perpetual::comparison::{self, AttributeDiff, DiffKind};
use crate::perpetual::returns::names_a_trigger;
use crate::perpetual::{map_entries, subject};
use crate::plan::{Change, Segment, format_path, parse_path};
use crate::source::names_a_credential;
use crate::spelling::relation;

/// One change, and what is known of its object.
pub struct ChangeCase<'c> {
    pub change: &'c Change,
    pub drift: Option<&'c Change>,
    /// The advice on its values that are two spellings of one.
    pub spelt: Vec<Finding>,
    pub returned: Vec<&'c Finding>,
    pub earlier: Vec<&'c Finding>,
    pub witnesses: &'c Witnesses<'c>,
}

impl ChangeCase<'_> {
    /// Those that follow another change have yet to be checked against that one.
    pub fn diffs(&self, finder: &CauseFinder) -> Vec<KnownDiff> {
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
