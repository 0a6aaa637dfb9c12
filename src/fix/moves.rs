//! The stage of `tfw fix` that writes `moved` blocks for renamed objects.

mod search;

use anyhow::{Context, Result};
use shell_words::quote;

use super::remark::{Remark, list};
use super::trials::Trials;
use crate::engine::shell::engine_command;
use crate::engine::{Flag, PlanFailure};
use crate::model::Version;
use crate::plan::State;
use crate::report::{capped, counted};
use crate::source::SourceFile;
use crate::twins::{self, Turnover, Twin, Twins};
use search::MoveSearch;

const MOST_LINES: usize = 20;

/// Whether `prevent_destroy` alone failed a plan, which a missing block can cause.
pub fn may_cure(failure: &PlanFailure) -> bool {
    let PlanFailure::Failed(call) = failure else {
        return false;
    };
    let errors = &call.finished.reading.diagnostics;
    !errors.is_empty() && errors.iter().all(|e| e.detail.contains("prevent_destroy"))
}

/// Keeps the blocks that a plan proves, for `file`. `is_blocked` says that there is no first plan,
/// since it failed in a way that [`may_cure`] accepts.
pub async fn keep_objects<'a>(
    trials: &mut Trials<'a>,
    file: Option<&'a SourceFile>,
    is_blocked: bool,
) -> Result<Vec<Remark>> {
    let lift = is_blocked.then(|| search::edit(trials.configuration.lifting_prevent_destroy()));
    if is_blocked && let Ok(plan) = trials.plan_with(lift.as_slice()).await? {
        trials.keep(Vec::new(), plan);
    }
    let turnover = Turnover::planned(&trials.plan);
    if turnover.is_empty() {
        return Ok(Vec::new());
    }
    let fixer = &mut *trials.fixer;
    let state = (fixer.client.state(&fixer.selection).await).context("cannot read the state")?;
    let version = trials
        .plan
        .engine_version
        .as_deref()
        .and_then(Version::parse);
    if version.is_some_and(|version| version.release() < Version::new(1, 1, 0)) {
        let mut twins = Twins::among(turnover, trials.configuration, &state).likely();
        let pairs = std::mem::take(&mut twins.pairs);
        let remarks = [ambiguity(twins, trials), commands(&pairs, &state, trials)];
        return Ok(remarks.into_iter().flatten().collect());
    }
    let Some(file) = file else {
        let why = "tfw can write neither moved.tf nor moved_tfw.tf, so it adds no `moved` block.";
        return Ok(vec![Remark::Open(why.to_owned())]);
    };
    let mut search = MoveSearch::new(trials, file, lift);
    let (left, mut refused) = search.run(&state).await?;
    let kept = search.finish(&mut refused).await?;
    let remarks = [
        ambiguity(left, trials),
        refusals(&refused),
        summary(&kept, file, trials.fixer.options.write),
    ];
    Ok(remarks.into_iter().flatten().collect())
}

fn summary(kept: &[Twin], file: &SourceFile, is_written: bool) -> Option<Remark> {
    let (objects, name) = (counted(kept.len(), "renamed object"), &file.name);
    let headline = match is_written {
        true => format!("{name} now keeps {objects}. A new plan confirms it:"),
        false => format!("found {objects}, and a plan confirms it; `--write` adds to {name}:"),
    };
    let lines = Vec::from_iter(kept.iter().map(|t| format!("{} -> {}", t.from, t.to)));
    let lines = capped(&lines, MOST_LINES).into_iter();
    (!kept.is_empty()).then(|| Remark::Done(list(&headline, lines)))
}

fn refusals(refused: &[(Twin, String)]) -> Option<Remark> {
    let notable = refused.iter().filter(|(twin, _)| twin.is_notable);
    let lines = notable.map(|(twin, why)| format!("{} -> {}:\n    {why}", twin.from, twin.to));
    let lines = Vec::from_iter(lines);
    let objects = counted(lines.len(), "object");
    let headline = format!("no `moved` block for {objects} that may have been renamed:");
    let shown = capped(&lines, MOST_LINES).into_iter();
    (!lines.is_empty()).then(|| Remark::Open(list(&headline, shown)))
}

fn ambiguity(twins: Twins, trials: &Trials) -> Option<Remark> {
    let diagnostician = trials.diagnostician;
    let (catalog, context) = (&diagnostician.catalog, &diagnostician.context);
    let mut advice = diagnostician.located(twins::advise(&twins.likely(), catalog, context));
    for finding in &mut advice {
        (finding.next_steps).retain(|step| !step.starts_with(&format!("`{} fix", context.tfw)));
    }
    (!advice.is_empty()).then_some(Remark::Advice(advice))
}

/// The commands for an engine without `moved` blocks. Only a change of the state could prove them.
fn commands(twins: &[Twin], state: &State, trials: &Trials) -> Option<Remark> {
    let client = &trials.fixer.client;
    let mut start = vec![engine_command(client), "state mv".to_owned()];
    let file = client.invocation.values("state").last();
    start.extend(file.map(|path| Flag::new("state", path).to_shell()));
    let (start, objects) = (start.join(" "), state.by_address());
    let command = |Twin { from, to, .. }: &Twin| {
        // Such an engine drops the `[0]` from its plan once the resource has no `count`.
        let stored = (objects.get(from.as_str())).or(objects.get(format!("{from}[0]").as_str()));
        let from = &stored.filter(|object| !object.tainted)?.address;
        Some(format!("{start} {} {}", quote(from), quote(to)))
    };
    let commands = Vec::from_iter(twins.iter().filter_map(command));
    let headline = format!(
        "found {}. `moved` blocks came with Terraform 1.1, so here are the commands. No plan has \
         proved them, and each writes to the state. Afterwards, plan again:",
        counted(commands.len(), "renamed object")
    );
    (!commands.is_empty()).then(|| Remark::Open(list(&headline, commands.into_iter())))
}
