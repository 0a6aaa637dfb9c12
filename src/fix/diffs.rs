//! The stage of `tfw fix` that ends perpetual diffs.

use std::collections::HashSet;
use std::path::Path;

use anyhow::Result;

use super::remark::Remark;
use super::summary::{FixSummary, Withheld};
use super::trials::Trials;
use crate::catalog::{Finding, PatternAction};
use crate::perpetual::{
    self, DiffCause, Ignorer, Problem, Proposal, Search, SourceRemedy, Witnesses,
};
use crate::policy::stop::StopReason;
use crate::report::Record;
use crate::report::history::{AdvisedValues, History};
use crate::source::{Readers, Splice};

pub async fn end(trials: &mut Trials<'_>) -> Result<Vec<Remark>> {
    let (problems, withheld) = problems(trials);
    let options = trials.fixer.options;
    let mut search = Search::new(problems, trials.plan.clone());
    match options.write {
        true => prove(trials, &mut search).await?,
        false => search.assume_success(),
    }
    trials.kept.extend(search.kept_edits());
    let summary = FixSummary {
        search: &search,
        withheld: &withheld,
        options,
    };
    Ok(summary.remarks())
}

/// Each known diff with the edits that may be tried, and beside it those that may not.
fn problems<'a>(trials: &Trials<'a>) -> (Vec<Problem<'a>>, Vec<Withheld<'a>>) {
    let (plan, configuration, options) = (&trials.plan, trials.configuration, trials.fixer.options);
    let directory = trials.fixer.client.invocation.directory();
    let redact = |text: &str| trials.fixer.redactor.text(text);
    let (settings, client) = (&trials.fixer.settings, &trials.fixer.client);
    let history = History::open(settings, &client.invocation, &client.workdir);
    let history = history.filter(|_| !trials.past.is_empty());
    let advised = history.as_ref().and_then(AdvisedValues::of);
    let witnesses = Witnesses {
        configuration,
        catalog: &trials.diagnostician.catalog,
        context: &trials.diagnostician.context,
        returned: &trials.returned,
        had_values: &|finding, values| advised.as_ref()?.were(finding, values),
        earlier: standing_advice(trials.past),
        redact: &redact,
    };
    let diffs = perpetual::known_diffs(plan, &witnesses);
    let ignorer = Ignorer::new(plan, &diffs, configuration, &redact, options.write);
    let readers = Readers::default();
    let problem = |diff: perpetual::KnownDiff| {
        let found = match diff.cause {
            DiffCause::Spelling => {
                let mut remedies = perpetual::remedies(&diff.finding, configuration, &readers);
                (remedies.iter_mut()).for_each(|remedy| note_link(remedy, directory));
                Some((remedies.into_iter().map(Proposal::from).collect(), None))
            }
            _ if diff.is_set_elsewhere() => ignorer.proposals(&diff),
            _ => None,
        };
        let (proposals, obstacle) = found.unwrap_or_default();
        let is_allowed = |Proposal { remedy, .. }: &Proposal| {
            !remedy.touches_download() && (remedy.is_safe() || options.allow_unsafe)
        };
        let (allowed, edits) = proposals.into_iter().partition(is_allowed);
        (Problem::new(diff, allowed), Withheld { edits, obstacle })
    };
    diffs.into_iter().map(problem).unzip()
}

/// What earlier runs advised, but for that about an object which a later run has changed.
fn standing_advice(past: &[Record]) -> Vec<&Finding> {
    let (mut advice, mut changed) = (Vec::new(), HashSet::new());
    for record in past {
        let stands = |finding: &&Finding| {
            let address = finding.address.as_deref().unwrap_or_default();
            finding.action == PatternAction::Advise && !changed.contains(address)
        };
        // What is still planned after a run that failed may simply not have been applied.
        if matches!(record.stop_reason, None | Some(StopReason::ChangesRemain)) {
            advice.extend(record.findings.iter().filter(stands));
        }
        let steps = (record.attempts.iter().flatten()).flat_map(|each| &each.changes_done);
        changed.extend(steps.filter_map(|step| Some(step.rsplit_once(": ")?.0)));
    }
    advice
}

/// Plans with each set of edits that the search proposes.
async fn prove<'a>(trials: &mut Trials<'a>, search: &mut Search<'a>) -> Result<()> {
    while let Some(edits) = search.next_trial() {
        let trial = trials.plan_with(&edits).await?;
        let is_clean = trial.as_ref().is_ok_and(|plan| search.adds_nothing(plan));
        if !is_clean && search.kept.is_empty() && trials.take_control().await? {
            search.compare_with(trials.plan.clone());
        }
        search.judge(trial.map_err(|failure| failure.summary().to_owned()));
    }
    Ok(())
}

/// Marks an edit as shared if it is to a local, a default or a variable's value in a file that is
/// linked in from another folder, which is there to be read by several configurations.
fn note_link(remedy: &mut SourceRemedy, directory: &Path) {
    let is_linked = |splice: &&Splice| {
        let named = directory.join(&splice.file.name);
        let folder = named.parent().and_then(|folder| folder.canonicalize().ok());
        splice.is_in_a_definition() && folder.as_deref() != splice.file.path.parent()
    };
    if let Some(splice) = remedy.splices.iter().find(is_linked) {
        remedy.shared = Some(format!("{} is linked from elsewhere", splice.file.name));
    }
}
