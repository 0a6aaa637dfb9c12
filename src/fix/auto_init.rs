//! `--auto-init` for `tfw fix`.

use anyhow::{Result, bail, ensure};

use super::fixer::Fixer;
use crate::diagnose::{Diagnostician, EngineInfo};
use crate::engine::PlanFailure;
use crate::mend::init;
use crate::policy::auto_init::is_asked_for;
use crate::policy::stop::Stop;
use crate::report::text;

/// Ends a `tfw fix` that is to start over, since all that it has read came before an `init`.
#[derive(Debug, thiserror::Error)]
#[error("the directory has been initialised")]
pub struct Initialised;

impl Fixer {
    /// Runs the `init` of `--auto-init` if the first plan asked for it, and then never returns `Ok`.
    pub async fn initialise(
        &mut self,
        failure: &PlanFailure,
        diagnostician: &Diagnostician,
    ) -> Result<()> {
        let PlanFailure::Failed(failed) = failure else {
            return Ok(());
        };
        let (client, reading) = (&mut self.client, &failed.finished.reading);
        let errors = diagnostician.errors(reading);
        let is_asked = is_asked_for(&client.invocation, reading, &errors);
        if !self.settings.auto_init || !is_asked || client.is_interrupted() {
            return Ok(());
        }
        let call = init::prepare(client, &self.selection, &errors, &mut self.redactor).await;
        let call = call.map_err(|refusal| Stop::InitRefused(refusal.to_string()))?;
        let command = call.to_shell(&EngineInfo::new(client.is_opentofu, None).name);
        (self.console).comment(&self.redactor.text(&init::announcement(&command)));
        let (finished, wrote_lock_file) = init::run(client, &call).await?;
        ensure!(!client.is_interrupted(), "interrupted");
        if finished.exit.code() != 0 {
            let errors = diagnostician.errors(&finished.reading);
            let errors: Vec<_> = errors.iter().map(|f| self.redactor.finding(f)).collect();
            (self.console).show(&text::full(&errors, self.console.width()));
            let summary = errors.first().map_or("no reason given", |e| &e.summary);
            bail!("the init failed ({summary}), so nothing was edited");
        }
        if wrote_lock_file {
            self.console.tell(init::WROTE_LOCK_FILE);
        }
        ensure!(
            !(client.invocation.flags().iter()).any(|flag| client.is_copy(flag)),
            "{Initialised}, but a variables file could be read only once\nRun the command again."
        );
        Err(Initialised.into())
    }
}
