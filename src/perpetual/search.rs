//! Decides which edits to try next and which to keep, given the plans that they lead to. All are
//! tried together first, so that the usual case costs one plan.

use std::collections::HashMap;

use super::known::KnownDiff;
use super::map_entries;
use super::remedies::SourceRemedy;
use crate::model::Action;
use crate::plan::{Change, Plan, Segment, Side, differences, format_path};
use crate::source::{Addition, Revision, revise};

/// A diff, and what became of the edits for it.
#[derive(Debug)]
pub struct Problem<'a> {
    pub diff: KnownDiff,
    /// Best first.
    pub untried: Vec<Proposal<'a>>,
    pub rejected: Vec<(Proposal<'a>, Rejection)>,
    pub is_solved: bool,
}

/// An edit to try.
#[derive(Debug, Clone)]
pub struct Proposal<'a> {
    /// The edit, were it the only one.
    pub remedy: SourceRemedy<'a>,
    /// What it adds to a block, which is joined with what others add there.
    pub addition: Option<Addition<'a>>,
    /// The pending changes nearby that must outlast it, by address and path.
    pub spares: Vec<(String, Vec<Segment>)>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Rejection {
    /// It overlaps an edit that was kept, or leaves a file that does not parse.
    Unwritable,
    /// With the engine's error.
    PlanFailed(String),
    NoEffect,
    /// The diff does not show where edits are tried, so nothing can prove it gone.
    Unprovable,
    /// With the address of what else it changes.
    AddsChange(String),
    /// With the pending change that it hides.
    Hides(String),
}

pub struct Search<'a> {
    pub problems: Vec<Problem<'a>>,
    pub kept: Vec<Proposal<'a>>,
    /// The outputs that read an ignored value, and so are to take what it is now.
    pub moved_outputs: Vec<String>,
    /// The plan with the kept edits.
    baseline: Plan,
    /// The edits on trial are the last batch.
    batches: Vec<Vec<Proposal<'a>>>,
}

impl<'a> From<SourceRemedy<'a>> for Proposal<'a> {
    fn from(remedy: SourceRemedy<'a>) -> Self {
        Self {
            remedy,
            addition: None,
            spares: Vec::new(),
        }
    }
}

impl Proposal<'_> {
    /// Whether it adds to `ignore_changes`.
    pub fn ignores(&self) -> bool {
        self.addition.is_some() && !self.remedy.keeps_meaning
    }
}

impl PartialEq for Proposal<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.remedy.splices == other.remedy.splices
    }
}

impl<'a> Problem<'a> {
    pub fn new(diff: KnownDiff, untried: Vec<Proposal<'a>>) -> Self {
        Self {
            diff,
            untried,
            rejected: Vec::new(),
            is_solved: false,
        }
    }

    fn awaits(&self, proposal: &Proposal) -> bool {
        !self.is_solved && self.untried.first() == Some(proposal)
    }

    fn shows_in(&self, changes: &ByObject) -> bool {
        let KnownDiff { address, paths, .. } = &self.diff;
        let Some(change) = changes.get(&(address, None)) else {
            return false;
        };
        paths.is_empty() || (map_entries::planned(change).iter()).any(|d| paths.contains(&d.path))
    }
}

impl<'a> Search<'a> {
    pub fn new(problems: Vec<Problem<'a>>, baseline: Plan) -> Self {
        Self {
            problems,
            kept: Vec::new(),
            moved_outputs: Vec::new(),
            baseline,
            batches: Vec::new(),
        }
    }

    /// The edits to plan with next. None once there is nothing left to try.
    pub fn next_trial(&mut self) -> Option<Vec<SourceRemedy<'a>>> {
        loop {
            let mut batch = match self.batches.pop() {
                Some(batch) => batch,
                None => Some(self.first_choices()).filter(|batch| !batch.is_empty())?,
            };
            batch.retain(|remedy| self.problems.iter().any(|p| p.awaits(remedy)));
            if batch.is_empty() {
                continue;
            }
            let edits = joined(&[&self.kept[..], &batch].concat());
            if revisions(&edits).is_some() {
                self.batches.push(batch);
                return Some(edits);
            }
            self.narrow(batch, Rejection::Unwritable);
        }
    }

    pub fn adds_nothing(&self, plan: &Plan) -> bool {
        added_change(&self.baseline, plan).is_none()
            && added_outputs(&self.baseline, plan).is_empty()
    }

    /// Judges trials by a plan of the kept edits that was made where they are.
    pub fn compare_with(&mut self, control: Plan) {
        let changes = by_object(&control);
        for problem in &mut self.problems {
            if !problem.is_solved && !problem.shows_in(&changes) {
                let untried = problem.untried.drain(..).take(1);
                (problem.rejected).extend(untried.map(|remedy| (remedy, Rejection::Unprovable)));
            }
        }
        self.baseline = control;
    }

    /// Takes the plan of the last trial, or the engine's error.
    pub fn judge(&mut self, plan: Result<Plan, String>) {
        let batch = self.batches.pop().unwrap_or_default();
        let plan = match plan {
            Ok(plan) => plan,
            Err(error) => return self.narrow(batch, Rejection::PlanFailed(error)),
        };
        if let Some(address) = added_change(&self.baseline, &plan) {
            return self.narrow(batch, Rejection::AddsChange(address));
        }
        let outputs = added_outputs(&self.baseline, &plan);
        if let Some(name) = outputs
            .first()
            .filter(|_| !batch.iter().all(Proposal::ignores))
        {
            return self.narrow(batch, Rejection::AddsChange(format!("output.{name}")));
        }
        let changes = by_object(&plan);
        let mut spared = batch.iter().flat_map(|proposal| &proposal.spares);
        if let Some((address, path)) = spared.find(|(at, path)| !differs(&changes, at, path)) {
            let hidden = format!("{address}.{}", format_path(path));
            return self.narrow(batch, Rejection::Hides(hidden));
        }
        let helps = |remedy: &Proposal| {
            (self.problems.iter()).any(|p| p.awaits(remedy) && !p.shows_in(&changes))
        };
        let (useful, useless): (Vec<_>, Vec<_>) = batch.into_iter().partition(helps);
        if !useless.is_empty() {
            // What is kept must have been planned without the rest.
            self.batches.push(useful);
            for remedy in useless {
                self.reject(&remedy, &Rejection::NoEffect);
            }
            return;
        }
        let before = by_object(&self.baseline);
        for problem in &mut self.problems {
            let had_it = problem.is_solved || problem.shows_in(&before);
            problem.is_solved = had_it && !problem.shows_in(&changes);
        }
        self.kept.extend(useful);
        self.moved_outputs.extend(outputs);
        self.baseline = plan;
    }

    /// Keeps each problem's first choice untried, for a preview.
    pub fn assume_success(&mut self) {
        while self.next_trial().is_some() {
            let batch = self.batches.pop().unwrap_or_default();
            for problem in &mut self.problems {
                problem.is_solved |= batch.iter().any(|remedy| problem.awaits(remedy));
            }
            self.kept.extend(batch);
        }
    }

    pub fn kept_edits(&self) -> Vec<SourceRemedy<'a>> {
        joined(&self.kept)
    }

    fn first_choices(&self) -> Vec<Proposal<'a>> {
        let mut batch = Vec::new();
        let open = self.problems.iter().filter(|problem| !problem.is_solved);
        for remedy in open.filter_map(|problem| problem.untried.first()) {
            if !batch.contains(remedy) {
                batch.push(remedy.clone());
            }
        }
        batch
    }

    /// Blames a lone edit, and halves a larger batch.
    fn narrow(&mut self, mut batch: Vec<Proposal<'a>>, why: Rejection) {
        if let [remedy] = &batch[..] {
            return self.reject(remedy, &why);
        }
        let later = batch.split_off(batch.len() / 2);
        self.batches.extend([later, batch]);
    }

    fn reject(&mut self, remedy: &Proposal, why: &Rejection) {
        for problem in self.problems.iter_mut().filter(|p| p.awaits(remedy)) {
            let remedy = problem.untried.remove(0);
            problem.rejected.push((remedy, why.clone()));
        }
    }
}

/// The edits, with one for all that is added to a block.
fn joined<'a>(proposals: &[Proposal<'a>]) -> Vec<SourceRemedy<'a>> {
    let (mut edits, mut open) = (Vec::new(), Vec::from_iter(proposals));
    while let Some(first) = open.first().copied() {
        let Some(addition) = &first.addition else {
            edits.push(open.remove(0).remedy.clone());
            continue;
        };
        let is_beside =
            |p: &mut &Proposal| (p.addition.iter()).any(|a| a.is_to_the_block_of(addition));
        let group: Vec<_> = open.extract_if(.., is_beside).collect();
        let additions: Vec<_> = group.iter().flat_map(|p| &p.addition).collect();
        let titles: Vec<_> = group.iter().map(|p| p.remedy.title.as_str()).collect();
        edits.extend(Addition::splices(&additions).map(|splices| SourceRemedy {
            title: titles.join(", and "),
            splices,
            ..first.remedy.clone()
        }));
    }
    edits
}

/// The files as these edits leave them. None if they collide.
pub fn revisions<'a>(edits: &[SourceRemedy<'a>]) -> Option<Vec<Revision<'a>>> {
    revise(edits.iter().flat_map(|edit| &edit.splices))
}

type ByObject<'p> = HashMap<(&'p str, Option<&'p str>), &'p Change>;

/// Deferred reads count too, since an edit may change what they ask for.
fn by_object(plan: &Plan) -> ByObject<'_> {
    let changes = (plan.changes.iter()).filter(|c| c.is_pending() || c.action == Action::Read);
    (changes.map(|change| ((&*change.address, change.deposed.as_deref()), change))).collect()
}

fn differs(changes: &ByObject, address: &str, path: &[Segment]) -> bool {
    let change = changes.get(&(address, None));
    change.is_some_and(|change| map_entries::all(change).iter().any(|d| d.path == path))
}

/// The first object to which `new` does something that `old` does not.
fn added_change(old: &Plan, new: &Plan) -> Option<String> {
    let (before, after) = (by_object(old), by_object(new));
    let added = new.changes.iter().find(|change| {
        let key = (change.address.as_str(), change.deposed.as_deref());
        after.contains_key(&key) && !(before.get(&key)).is_some_and(|was| does_no_more(was, change))
    });
    // An object that was about to be created, and no longer is, has been changed as well.
    let dropped = || {
        let is_gone = |change: &&Change| !after.contains_key(&(&*change.address, None));
        (old.pending().filter(|c| c.action == Action::Create)).find(is_gone)
    };
    added.or_else(dropped).map(|change| change.address.clone())
}

fn added_outputs(old: &Plan, new: &Plan) -> Vec<String> {
    let names = new.changed_outputs.iter().cloned();
    names
        .filter(|name| !old.changed_outputs.contains(name))
        .collect()
}

/// Wherever the two plan different values, `new` leaves the stored value alone.
fn does_no_more(old: &Change, new: &Change) -> bool {
    let is_milder = old.action.replaces() && new.action == Action::Update;
    let Some((was, is)) = old.values.as_ref().zip(new.values.as_ref()) else {
        return false;
    };
    let leaves_alone = |difference: &crate::plan::Difference| {
        let stored = difference.path.iter().fold(is.before(), Side::child);
        !is.before.is_null()
            && !difference.new.holds_unknown()
            && stored.value == difference.new.value
    };
    (old.action == new.action || is_milder)
        && (differences(was.after(), is.after()).iter()).all(leaves_alone)
}
