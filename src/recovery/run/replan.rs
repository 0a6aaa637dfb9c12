//! A retry after an apply has begun: a silent plan, and the approval check.

use std::io::IsTerminal;

use super::{PlanFile, Planned, Run, Step};
use crate::engine::discard_typed_input;
use crate::output::Action;
use crate::policy::approval::check;
use crate::policy::approved::Approved;
use crate::policy::decision::Stop;
use crate::recovery::approach::Approach;
use crate::recovery::planner::{Made, PlanFailure};
use crate::report::StopReason;
use crate::settings::Scope;

impl Run<'_> {
    pub(super) fn scope(&self) -> Scope {
        self.approach.scope(self.settings)
    }

    /// Reads the approved file's changes and variables, once.
    pub(super) async fn load_approved(&mut self) -> Result<(), Stop> {
        if self.approved.is_some() {
            return Ok(());
        }
        let PlanFile { path, saved } = self.plan_file()?.clone();
        let unreadable = |cause| Stop::unreadable("the plan file", cause);
        self.require_same_inputs()?;
        let plan = self.planner.show(&path, &saved, &self.selection).await;
        let mut plan = plan.map_err(unreadable)?;
        self.journal.hide_secrets_of(&mut plan);
        let recovered = self
            .planner
            .selection_of(&saved, &plan)
            .map_err(unreadable)?;
        match self.approach {
            Approach::Saved(_) => self.selection = recovered,
            _ => self.selection.recovered_variables = recovered.recovered_variables,
        }
        if plan.has_unmodelled_parts {
            self.approach = Approach::Once(unmodelled());
        }
        self.approved = Some(Approved::new(plan.changes));
        Ok(())
    }

    /// The replacements that were asked for or triggered, and are not yet made.
    pub(super) fn owed_replacements(&self) -> Vec<String> {
        let Some(approved) = &self.approved else {
            return self.selection.replacements.clone();
        };
        let mut owed = approved.owed_replacements(&self.ledger);
        // The engine gives one reason for a replacement, which need not be the `-replace`.
        let is_undone = |address: &&String| {
            approved
                .at(address)
                .is_some_and(|change| change.action.replaces())
                && !self.ledger.of(address).is_created()
        };
        owed.extend(
            self.selection
                .replacements
                .iter()
                .filter(is_undone)
                .cloned(),
        );
        owed.sort();
        owed.dedup();
        owed
    }

    pub(super) async fn replan(&mut self) -> Result<Planned, Stop> {
        let mut approved = self.approved.iter().flat_map(Approved::changes);
        if approved.any(|change| change.action == Action::Other) {
            return Err(unmodelled());
        }
        self.require_same_inputs()?;
        self.selection.replacements = self.owed_replacements();
        let spinner = self.journal.console.spinner("planning again");
        let mut made = match self.planner.plan(&self.selection).await {
            Ok(made) => made,
            Err(PlanFailure::Failed(failed)) => {
                return self.require_same_root_module().map(|()| Err(failed));
            }
            Err(PlanFailure::Unreadable(cause)) => {
                return Err(Stop::unreadable("the new plan", cause));
            }
        };
        drop(spinner);
        self.journal.hide_secrets_of(&mut made.plan);
        self.journal.learn_version(Some(&made.saved.engine_version));
        self.guard(&made)?;
        if made.plan.has_unmodelled_parts && self.scope() != Scope::Any {
            return Err(unmodelled());
        }
        self.approve(&made).await?;
        let Made { path, saved, .. } = made;
        Ok(Ok(Step::Apply(Box::new(PlanFile { path, saved }))))
    }

    /// Checks the plan, and says how it departs from the approved one. Where a person is at the
    /// terminal, they may approve what the scope does not.
    async fn approve(&mut self, made: &Made) -> Result<(), Stop> {
        let scope = self.scope();
        let approved = self.approved.get_or_insert_default();
        let review = check(approved, &made.plan.changes, &self.ledger, scope);
        let redact = |value: &str| self.journal.redactor.text(value);
        let departures = review.departures(&redact);
        if review.is_accepted() {
            let holds = review.summary(approved.changes().len());
            let message = format!("the new plan holds {holds}. Applying.");
            match departures.is_empty() {
                true => self.journal.console.comment(&message),
                false => self
                    .journal
                    .tell(&format!("{message}\n{}", departures.join("\n"))),
            }
            return Ok(());
        }
        let heading = format!("new plan goes beyond what was approved (scope {scope}):");
        let refusal = format!("The {heading}\n{}", review.refusals(&redact).join("\n"));
        if self.approach == (Approach::Split { asks: true }) && std::io::stdin().is_terminal() {
            self.journal.console.speak_up();
            self.journal
                .tell(&format!("the {heading}\n{}", departures.join("\n")));
            // What was typed ahead was not typed for this plan.
            discard_typed_input();
            if self.ask(&made.saved).await.is_ok() {
                self.approved = Some(Approved::new(made.plan.changes.clone()));
                self.ledger.reopen(made.plan.pending());
                return Ok(());
            }
        }
        Err(Stop::new(StopReason::BeyondScope, refusal))
    }
}

fn unmodelled() -> Stop {
    let detail = "The plan holds a kind of change that tfw does not model, such as an action.";
    Stop::new(StopReason::NotRetryable, detail)
}
