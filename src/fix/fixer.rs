//! What the steps of `tfw fix` work with.

use std::time::Duration;

use crate::engine::{Client, NewPlan, PlanFailure, Selection};
use crate::mend::lock::{LockTrail, Release};
use crate::policy::own_lock::{LockFate, is_only_about_lock};
use crate::report::{Console, Redactor};
use crate::settings::Settings;

#[derive(Debug, Clone, Copy)]
pub struct FixOptions {
    pub write: bool,
    pub allow_unsafe: bool,
}

pub struct Fixer {
    pub client: Client,
    pub selection: Selection,
    pub console: Console,
    pub redactor: Redactor,
    pub options: FixOptions,
    pub settings: Settings,
    /// How much of the retry budget is spent.
    pub waited: Duration,
}

impl Fixer {
    /// A silent plan, whose secrets the redactor learns. One that its own lock failed is made again.
    pub async fn plan(&mut self, activity: &'static str) -> Result<NewPlan, PlanFailure> {
        let mut is_repeat = false;
        loop {
            let spinner = self.console.spinner(activity);
            let failure = match self.client.plan(&self.selection).await {
                Ok(new) => {
                    self.redactor.hide_plan(&new.plan);
                    return Ok(new);
                }
                Err(failure) => failure,
            };
            drop(spinner);
            if !self.unlocks(&failure).await || std::mem::replace(&mut is_repeat, true) {
                return Err(failure);
            }
        }
    }

    /// Releases any lock that the plan left, and says whether that was all that was wrong.
    async fn unlocks(&mut self, failure: &PlanFailure) -> bool {
        let mut trail = LockTrail::default();
        let release = Release {
            client: &mut self.client,
            selection: &self.selection,
            settings: &self.settings,
            waited: &mut self.waited,
            trail: &mut trail,
        };
        if let Some(news) = release.carry_out().await {
            self.console.tell(&news);
        }
        matches!(failure, PlanFailure::Failed(call) if is_only_about_lock(&call.finished.reading))
            && trail.fate.as_ref().is_some_and(LockFate::is_free)
            && !self.client.is_interrupted()
    }
}
