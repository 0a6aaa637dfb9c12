//! The edits kept so far, and plans with further ones that exist only in a mirror of the
//! configuration.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail, ensure};

use super::fixer::Fixer;
use crate::catalog::Finding;
use crate::diagnose::Diagnostician;
use crate::engine::{Fingerprint, Flag, Invocation, PlanFailure};
use crate::parse::Reading;
use crate::perpetual::{SourceRemedy, revisions};
use crate::plan::Plan;
use crate::process::PrivateFolder;
use crate::report::Record;
use crate::source::{Configuration, mirror};

const NO_COPY: &str = "cannot copy the configuration to the temporary folder";

pub struct Trials<'a> {
    pub fixer: &'a mut Fixer,
    pub configuration: &'a Configuration,
    pub diagnostician: &'a Diagnostician,
    /// The records of earlier runs, newest first.
    pub past: &'a [Record],
    /// The advice on the changes of the first plan that were applied and have come back.
    pub returned: Vec<Finding>,
    pub kept: Vec<SourceRemedy<'a>>,
    /// The plan with the kept edits.
    pub plan: Plan,
    /// Whether `plan` was made in the mirror, as the trials are.
    is_mirrored: bool,
    /// What the first plan read.
    inputs: &'a Fingerprint,
    private: PrivateFolder,
    /// The place of every trial, so that its path makes no difference between them.
    top: Option<PathBuf>,
}

/// What the engine printed when a trial's plan failed.
pub struct FailedTrial(pub Box<Reading>);

impl FailedTrial {
    pub fn summary(&self) -> &str {
        (self.0.diagnostics.first()).map_or("no reason given", |error| &error.summary)
    }
}

impl<'a> Trials<'a> {
    pub fn new(
        fixer: &'a mut Fixer,
        configuration: &'a Configuration,
        diagnostician: &'a Diagnostician,
        past: &'a [Record],
        plan: Plan,
        inputs: &'a Fingerprint,
    ) -> Self {
        Self {
            fixer,
            configuration,
            diagnostician,
            past,
            returned: Vec::new(),
            kept: Vec::new(),
            plan,
            is_mirrored: false,
            inputs,
            private: PrivateFolder::default(),
            top: None,
        }
    }

    /// Plans with the kept edits and these.
    pub async fn plan_with(
        &mut self,
        edits: &[SourceRemedy<'a>],
    ) -> Result<Result<Plan, FailedTrial>> {
        if self.top.is_none() {
            self.require_unchanged()?;
            self.top = Some(self.private.new_path("mirror").context(NO_COPY)?);
        }
        let top = self.top.as_deref().context(NO_COPY)?;
        let revisions = revisions(&[&self.kept, edits].concat()).context("the edits collide")?;
        let fixer = &mut *self.fixer;
        let typed = fixer.client.invocation.clone();
        let directory = mirror(typed.directory(), &revisions, top).context(NO_COPY)?;
        // `-chdir` leaves `path.cwd` as it is, but came only with 0.14.
        let home = std::env::current_dir()?;
        let version = self.diagnostician.context.engine_version.as_deref();
        match version.is_some_and(|v| v.starts_with("0.12.") || v.starts_with("0.13.")) {
            true => std::env::set_current_dir(&directory)?,
            false => fixer.client.invocation = moved(&typed, &directory),
        }
        let plan = fixer.plan("planning with the edits").await;
        let plan = plan.map(|new| new.plan);
        fixer.client.invocation = typed;
        std::env::set_current_dir(home)?;
        std::fs::remove_dir_all(top).context(NO_COPY)?;
        ensure!(!fixer.client.is_interrupted(), "interrupted");
        match plan {
            Ok(plan) => Ok(Ok(plan)),
            Err(PlanFailure::Unreadable(error)) => Err(error),
            Err(PlanFailure::Failed(call)) => Ok(Err(FailedTrial(call.finished.reading.into()))),
        }
    }

    /// Keeps these edits. `plan` is the one that was made with exactly them.
    pub fn keep(&mut self, edits: Vec<SourceRemedy<'a>>, plan: Plan) {
        self.kept.extend(edits);
        (self.plan, self.is_mirrored) = (plan, true);
    }

    /// Makes `plan` again in the mirror, unless it was made there, and says whether it did. When a
    /// trial fails, the mirror's own path may be to blame, as with `abspath(path.module)`.
    pub async fn take_control(&mut self) -> Result<bool> {
        if self.is_mirrored {
            return Ok(false);
        }
        let control = self.plan_with(&[]).await?.map_err(|failure| {
            let error = failure.summary();
            anyhow!("a copy of the configuration cannot be planned ({error})")
        })?;
        self.keep(Vec::new(), control);
        Ok(true)
    }

    /// Requires that the trials, if there were any, still speak for the configuration.
    pub fn require_proofs_to_hold(&self) -> Result<()> {
        (self.top.as_ref()).map_or(Ok(()), |_| self.require_unchanged())
    }

    /// Requires the configuration to be unchanged, or the plans prove nothing of it.
    fn require_unchanged(&self) -> Result<()> {
        let client = &self.fixer.client;
        let now = client.workdir.fingerprint(&client.invocation);
        match self.inputs.differences(&now).join(", ").as_str() {
            "" => Ok(()),
            changed => bail!("{changed}: something else changed it meanwhile"),
        }
    }
}

fn moved(typed: &Invocation, directory: &Path) -> Invocation {
    let chdir = Flag::new("chdir", directory).to_argument();
    let mut invocation = Invocation::parse(vec![chdir, "plan".into()], |_| None);
    *invocation.rewrite() = typed.flags().to_vec();
    invocation
}
