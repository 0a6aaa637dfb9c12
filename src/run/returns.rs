//! Keeps digests of what a run applies, and finds the changes of its plan that have come back.

use std::fs::File;
use std::path::PathBuf;

use super::context::Run;
use crate::catalog::Finding;
use crate::engine::{Mode, SavedPlan};
use crate::model::Operation;
use crate::parse::Reading;
use crate::perpetual::may_call_changing_function;
use crate::perpetual::returns::ReturnedChange;
use crate::plan::State;
use crate::policy::approach::Approach;
use crate::report::history::{ChangeStore, PlanNotes};

/// More than a person reads. Each takes a search of the configuration.
const MOST_NAMED: usize = 500;

/// Notes the version of a local state, before the engine moves it on.
pub fn start(run: &mut Run) {
    if run.history.is_some() {
        run.past.local_state = (run.client.workdir).local_state_mark(&run.client.invocation);
    }
}

/// Notes the changes of a printed plan, and returns the advice on those that have come back.
pub fn in_printed_plan(run: &mut Run, reading: &Reading) -> Vec<Finding> {
    let (invocation, selection) = (&run.client.invocation, &run.selection);
    let is_empty = (reading.announcement.as_ref()).is_some_and(|plan| plan.changes.is_empty());
    let is_whole =
        selection.mode == Mode::Normal && selection.refreshes() && !selection.has_targets();
    if let Some(history) = run
        .history
        .as_ref()
        .filter(|_| is_empty && is_whole && !matches!(run.approach, Approach::Saved(_)))
    {
        history.note_plan_without_changes();
    }
    let is_new_plan = reading.announcement.as_ref().is_some_and(|plan| {
        // Under `-json`, the apply of a file lists its changes again.
        let is_repeated = plan.from_json && run.approved.is_file();
        !plan.changes.is_empty() && !is_repeated
    });
    let is_comparable =
        is_new_plan && invocation.mode() != Mode::Destroy && !invocation.is_on("show-sensitive");
    let Some(store) = is_comparable.then(|| store(run)).flatten() else {
        return Vec::new();
    };
    let comparison = store.compare(reading, run.past.local_state.as_ref());
    let mut returns = Vec::new();
    if !run.past.progress.has_applied
        && comparison.may_hold_returns(|| may_call_changing_function(invocation.directory()))
    {
        let has_seen_all_applies = run.past.local_state.is_some();
        returns = comparison.returns(run.diagnostician().configuration(), has_seen_all_applies);
        returns.truncate(MOST_NAMED);
    }
    let (advice, findings) = advise(run, &returns);
    let objects = comparison.planned;
    let notes = PlanNotes { objects, findings };
    if let Some(path) = saved_file(run) {
        store.keep_notes(&path, &notes);
    }
    run.past.planned_digests = Some(notes.objects);
    advice
}

/// The advice, and the same without values for the apply of the file that this run saves.
fn advise(run: &mut Run, returns: &[ReturnedChange]) -> (Vec<Finding>, Vec<Finding>) {
    if returns.is_empty() {
        return Default::default();
    }
    let state = state_at_hand(run).unwrap_or_default();
    let advice = run.diagnostician().advice_on_returns(returns, &state, true);
    let mut saved = Vec::new();
    if saved_file(run).is_some() {
        saved = (run.diagnostician()).advice_on_returns(returns, &state, false);
        saved.truncate(MOST_NAMED);
    }
    let redacted = |finding| run.reporter.secrets.redactor.finding(finding);
    (advice, saved.iter().map(redacted).collect())
}

/// Keeps the changes that an apply finished. Returns the advice that was left for its plan file.
pub fn record_apply(run: &mut Run, reading: &Reading) -> Vec<Finding> {
    let mut advice = Vec::new();
    if run.history.is_none() {
        return advice;
    }
    let found = run.past.local_state.take();
    start(run);
    let has_begun = reading.steps.iter().any(|s| s.operation != Operation::Read);
    let is_unseen = reading.incomplete.is_some() || run.client.invocation.is_on("concise");
    let has_news = has_begun || is_unseen || found != run.past.local_state;
    let Some(store) = has_news.then(|| store(run)).flatten() else {
        return advice;
    };
    if is_unseen {
        store.forget();
        return advice;
    }
    if let (Approach::Saved(path), None) = (&run.approach, &run.past.planned_digests) {
        let notes = store.take_notes(path).unwrap_or_default();
        (run.past.planned_digests, advice) = (Some(notes.objects), notes.findings);
    }
    let planned = run.past.planned_digests.get_or_insert_default();
    let states = [found.as_ref(), run.past.local_state.as_ref()];
    store.record(planned, reading, states);
    advice
}

fn store(run: &Run) -> Option<ChangeStore> {
    ChangeStore::of(run.history.clone()?)
}

/// The file of `plan -out`.
fn saved_file(run: &Run) -> Option<PathBuf> {
    let invocation = &run.client.invocation;
    let name = invocation.values("out").last()?;
    Some(invocation.directory().join(name))
}

/// The state, where it can be had without an engine call.
fn state_at_hand(run: &Run) -> Option<State> {
    let approved = run.approved.file().map(|file| file.saved.state.clone());
    let saved = || Some(SavedPlan::read(&saved_file(run)?).ok()?.state);
    let local = || {
        let path = run.client.workdir.local_state(&run.client.invocation)?;
        State::read(path.is_file().then(|| File::open(path).ok())??).ok()
    };
    approved.or_else(saved).or_else(local)
}
