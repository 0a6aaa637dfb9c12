//! A retry after an apply has begun: a silent plan, and the approval check.

use std::io::IsTerminal;
use std::time::SystemTime;

use super::approved_plan::ApprovedPlan;
use super::context::Run;
use super::phase::Phase;
use super::{attempt, evidence, guards, lost_creates, prompt};
use crate::engine::{FailedCall, Flag, NewPlan, PlanFailure, Selection};
use crate::model::Action;
use crate::policy::approach::Approach;
use crate::policy::approval::{AppliedValue, Rules, check};
use crate::policy::approved::Approved;
use crate::policy::failed_update;
use crate::policy::progress::UpdateFate;
use crate::policy::stop::Stop;
use crate::process::discard_typed_input;
use crate::report::live::Event;

/// The review of a plan, in the words and addresses that the run goes on with.
struct Assessment {
    summary: String,
    departures: Vec<String>,
    /// Lines on the changes that need approval. With none, the plan may be applied.
    refusals: Vec<String>,
    new_values: Vec<AppliedValue>,
    drifted_bystanders: Option<Vec<String>>,
    to_untaint: Vec<String>,
    failed_updates: Vec<(String, UpdateFate)>,
}

pub async fn plan_and_check(run: &mut Run<'_>) -> Result<Phase, Stop> {
    let mut approved = run.approved.changes().changes().iter();
    if approved.any(|change| change.action == Action::Other) {
        return Err(Stop::UnknownChange);
    }
    guards::require_same_inputs(run)?;
    run.selection.replacements = run.owed_replacements();
    let mut new = match plan(run, &run.selection.clone()).await? {
        Ok(new) => new,
        Err(failed) => {
            let FailedCall { call, finished } = *failed;
            return Ok(attempt::end(run, Phase::Replan, &call, finished));
        }
    };
    lost_creates::require_proof(run, &new)?;
    let mut assessment = assess(run, &new);
    for (address, fate) in &assessment.failed_updates {
        run.past.progress.settle_update(address, *fate);
    }
    if let Some(drifted) = assessment.drifted_bystanders.take()
        && let Some(narrower) = plan_around(run, &drifted).await?
    {
        let of_narrower = assess(run, &narrower);
        if of_narrower.refusals.is_empty() {
            run.reporter.emit(Event::DriftLeftAlone(&drifted));
            (new, assessment, run.past.left_alone) = (narrower, of_narrower, drifted);
        }
    }
    if !assessment.refusals.is_empty() {
        return ask_again(run, new, assessment).await;
    }
    run.reporter.emit(Event::PlanAccepted {
        summary: &assessment.summary,
        departures: &assessment.departures,
    });
    Ok(Phase::Apply(Box::new(new.file), assessment.new_values))
}

/// A silent plan that has passed the guards, or the call that failed.
async fn plan(
    run: &mut Run<'_>,
    selection: &Selection,
) -> Result<Result<NewPlan, Box<FailedCall>>, Stop> {
    let spinner = run.reporter.console.spinner("planning again");
    let start = SystemTime::now();
    let planned = run.client.plan(selection).await;
    run.past.timeline.plans.push(start..SystemTime::now());
    drop(spinner);
    let mut new = match planned {
        Ok(new) => new,
        Err(PlanFailure::Failed(failed)) => {
            return guards::require_same_root_module(run).map(|()| Err(failed));
        }
        Err(PlanFailure::Unreadable(cause)) => return Err(Stop::unreadable("the new plan", cause)),
    };
    run.reporter.secrets.learn_plan(&mut new.plan);
    run.client
        .learn_version(Some(&new.file.saved.engine_version));
    guards::require_same_basis(run, &new.file.saved)?;
    if new.plan.has_unmodelled_parts && guards::are_on(run) {
        return Err(Stop::UnknownChange);
    }
    Ok(Ok(new))
}

/// A plan that leaves the drifted objects alone by not refreshing. There is none after a failed
/// update or delete, which leaves a state that only a refresh puts right.
async fn plan_around(run: &mut Run<'_>, drifted: &[String]) -> Result<Option<NewPlan>, Stop> {
    if run.past.progress.needs_refresh() {
        return Ok(None);
    }
    let mut selection = run.selection.clone();
    selection.flags.push(Flag::new("refresh", "false"));
    let new = plan(run, &selection).await?.ok();
    Ok(new.filter(|new| !new.plan.pending().any(|c| drifted.contains(&c.address))))
}

fn assess(run: &mut Run, new: &NewPlan) -> Assessment {
    let catalog = run.diagnostician().catalog.clone();
    let rules = Rules {
        scope: run.approach.scope(run.settings),
        is_chosen: run.settings.retry_scope.is_some(),
    };
    let evidence = evidence::gather(run, new);
    let review = check(&evidence, catalog.types(), rules);
    let redact = |value: &str| run.reporter.secrets.redactor.text(value);
    let owned = |addresses: Vec<&str>| addresses.into_iter().map(str::to_owned).collect();
    Assessment {
        summary: review.summary(evidence.approved.changes().len()),
        departures: review.departures(&redact),
        refusals: review.refusals(&redact),
        new_values: review.applied_values(&run.past.findings, &redact),
        drifted_bystanders: review.drifted_bystanders().map(owned),
        to_untaint: owned(review.to_untaint().collect()),
        failed_updates: failed_update::fates(&evidence),
    }
}

/// Stops for approval, unless the person who approved the first plan is at the terminal and
/// approves this one too.
async fn ask_again(run: &mut Run<'_>, new: NewPlan, assessment: Assessment) -> Result<Phase, Stop> {
    let scope = run.settings.retry_scope;
    let can_ask =
        run.approach == (Approach::Split { asks: true }) && std::io::stdin().is_terminal();
    // The answer to an object that must be kept is not a "yes".
    if can_ask && assessment.to_untaint.is_empty() {
        let departures = &assessment.departures;
        run.reporter
            .emit(Event::ApprovalNeeded { scope, departures });
        // What was typed ahead was not typed for this plan.
        discard_typed_input();
        if prompt::ask(run, &new.file.saved).await.is_ok() {
            run.past.progress.reopen(new.plan.pending());
            run.approved = ApprovedPlan::Read(new.file.clone(), Approved::new(new.plan.changes));
            return Ok(Phase::Apply(Box::new(new.file), Vec::new()));
        }
    }
    Err(Stop::NotApproved {
        scope,
        changes: assessment.refusals,
        to_untaint: assessment.to_untaint,
    })
}
