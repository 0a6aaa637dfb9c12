//! The stage of `tfw fix` that ends perpetual diffs.

use std::path::Path;

use anyhow::Result;

use super::remark::Remark;
use super::summary::FixSummary;
use super::trials::Trials;
use crate::perpetual::{self, Problem, Search, SourceRemedy};
use crate::source::{Readers, Splice};

pub async fn end(trials: &mut Trials<'_>) -> Result<Vec<Remark>> {
    let (diagnostician, configuration) = (trials.diagnostician, trials.configuration);
    let options = trials.fixer.options;
    let directory = trials.fixer.client.invocation.directory();
    let mut findings =
        perpetual::in_plan(&trials.plan, &diagnostician.catalog, &diagnostician.context);
    perpetual::point_at_source(&mut findings, configuration);
    let readers = Readers::default();
    let (mut problems, mut withheld) = (Vec::new(), Vec::new());
    for finding in findings {
        let mut remedies = perpetual::remedies(&finding, configuration, &readers);
        (remedies.iter_mut()).for_each(|remedy| note_link(remedy, directory));
        let is_allowed =
            |r: &SourceRemedy| !r.touches_download() && (r.is_safe() || options.allow_unsafe);
        let (allowed, others) = remedies.into_iter().partition(is_allowed);
        problems.push(Problem::new(finding, allowed));
        withheld.push(others);
    }
    let mut search = Search::new(problems, trials.plan.clone());
    match options.write {
        true => prove(trials, &mut search).await?,
        false => search.assume_success(),
    }
    let summary = FixSummary {
        search: &search,
        withheld: &withheld,
        options,
    };
    let remarks = summary.remarks();
    trials.kept.extend(search.kept);
    Ok(remarks)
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
