//! The stage of `tfw fix` that imports objects which exist outside the state.

mod attempt;
mod blame;
mod candidates;
mod holders;
mod leads;
mod lookups;
mod remarks;
#[cfg(test)]
mod tests;
mod verdict;

use anyhow::{Context, Result, bail};

use super::remark::Remark;
use super::trials::Trials;
use crate::model::{Diagnostic, Version};
use crate::perpetual::SourceRemedy;
use crate::plan::{Plan, State};
use crate::source::{SourceFile, Splice, spell};
use attempt::{Declined, Import, Mismatch};
use candidates::{Candidates, by_address};
use holders::Holders;
use leads::Lead;
use verdict::{ImportJudge, newly_deleted};

const HEADING: &str = "# Objects that already existed. Delete each block once it has been applied.";

/// Only a plan can tell whether an import is safe, so even a preview makes trials. `file` takes the
/// blocks.
pub async fn adopt<'a>(
    trials: &mut Trials<'a>,
    file: Option<&'a SourceFile>,
) -> Result<Vec<Remark>> {
    let (leads, mut remarks) = gather(trials);
    let has_targets = trials.fixer.selection.has_targets();
    let mut candidates = Candidates::new(&leads, &trials.plan, has_targets);
    if candidates.is_done() && candidates.declined.is_empty() {
        return Ok(remarks);
    }
    let fixer = &mut *trials.fixer;
    let state = (fixer.client.state(&fixer.selection).await).context("cannot read the state")?;
    (state.sensitive_values()).for_each(|secret| fixer.redactor.hide(&secret));
    (candidates.declined)
        .retain(|at, (_, why)| *why != Declined::Untargeted || state.at(at).next().is_none());

    let version = trials.diagnostician.context.engine_version.as_deref();
    let version = version.and_then(Version::parse);
    if version.is_some_and(|version| version.release() < Version::new(1, 5, 0)) {
        assume(trials, &mut candidates, &state);
        remarks.extend(remarks::on_commands(
            &candidates,
            &trials.fixer.client,
            &trials.plan,
        ));
    } else if !candidates.is_done() {
        let file = file.context("imports.tf and imports_tfw.tf are links, or cannot be read")?;
        prove(trials, &mut candidates, &state, file).await?;
        let is_written = trials.fixer.options.write;
        remarks.extend(remarks::on_adopted(&candidates, &file.name, is_written));
    }
    remarks.extend(remarks::on_declined(&candidates));
    Ok(remarks)
}

/// The leads of the past runs, and a word on any record that is not of this configuration.
fn gather(trials: &Trials) -> (Vec<Lead>, Vec<Remark>) {
    let client = &trials.fixer.client;
    let directory = client.invocation.directory().join(".").canonicalize();
    let (workspace, directory) = (client.workdir.workspace(), directory.unwrap_or_default());
    let (mut own, mut remarks) = (Vec::new(), Vec::new());
    for record in trials.past {
        let found = leads::in_record(record, trials.diagnostician);
        match leads::foreign(record, workspace, &directory) {
            None => {
                let nameless = leads::nameless(record);
                remarks.extend((nameless > 0).then(|| remarks::on_nameless(nameless)));
                own.push((record, found));
            }
            Some(_) if found.is_empty() || !remarks.is_empty() => {}
            Some(why) => remarks.push(Remark::Open(format!(
                "the record {why}, so none of its objects is imported here."
            ))),
        }
    }
    (leads::standing(own), remarks)
}

fn next<'l>(trials: &Trials, candidates: &Candidates<'l>) -> Vec<Import<'l>> {
    let (types, redactor) = (trials.diagnostician.catalog.types(), &trials.fixer.redactor);
    candidates.next(&trials.plan, trials.configuration, types, redactor)
}

/// Asks the provider for each object that has no id left to try, once.
async fn look_up<'a>(
    trials: &mut Trials<'a>,
    candidates: &mut Candidates<'_>,
    file: &'a SourceFile,
) -> Result<()> {
    let (types, ready) = (
        trials.diagnostician.catalog.types(),
        next(trials, candidates),
    );
    let due = candidates.due(&trials.plan, trials.configuration, types);
    let is_stuck = |address: &&str| {
        !candidates.found.contains_key(address) && !ready.iter().any(|i| i.lead.address == *address)
    };
    let stuck = due.into_iter().map(|(lead, _)| lead.address.as_str());
    let stuck = Vec::from_iter(stuck.filter(is_stuck));
    let mut found = lookups::find(trials, &stuck, file).await?;
    (candidates.found).extend(stuck.into_iter().map(|at| (at, found.remove(at))));
    Ok(())
}

/// Takes each best id on trust, unless another address has it or wants it.
fn assume(trials: &Trials, candidates: &mut Candidates, state: &State) {
    let mut holders = Holders::new(state, &trials.plan, trials.diagnostician.catalog.types());
    let (batch, changes) = (next(trials, candidates), by_address(&trials.plan));
    let attributes = |import: &Import| {
        let planned = changes.get(import.lead.address.as_str());
        let planned = planned.map(|change| change.planned_values());
        let mut all = planned
            .and_then(|all| all.as_object().cloned())
            .unwrap_or_default();
        all.insert("id".to_owned(), import.id.as_str().into());
        all.into()
    };
    (batch.iter()).for_each(|import| holders.add(&import.lead.address, true, attributes(import)));
    for import in batch {
        match holders.objection(&import.lead.address, &attributes(&import)) {
            Some(why) => candidates.decline(import, why),
            None => candidates.adopt(import, Mismatch::default()),
        }
    }
}

/// Plans with every import that is left, and drops those that the plan or its errors rule out, until
/// a plan holds only good ones. A batch is halved only where the fault cannot be pinned on any.
async fn prove<'a>(
    trials: &mut Trials<'a>,
    candidates: &mut Candidates<'_>,
    state: &State,
    file: &'a SourceFile,
) -> Result<()> {
    let mut halves = Vec::new();
    loop {
        look_up(trials, candidates, file).await?;
        let mut batch = (halves.pop()).unwrap_or_else(|| next(trials, candidates));
        if batch.is_empty() {
            return Ok(());
        }
        let edits: Vec<_> = batch.iter().map(|import| block(import, file)).collect();
        let fault = match trials.plan_with(&edits).await? {
            Ok(plan) => {
                let Some(mismatches) = judge(trials, candidates, &batch, &plan, state) else {
                    continue;
                };
                if newly_deleted(&trials.plan, &plan).is_some() {
                    trials.take_control().await?;
                }
                if let Some(other) = newly_deleted(&trials.plan, &plan) {
                    Declined::Harms(other.to_owned())
                } else {
                    for (import, mismatch) in batch.into_iter().zip(mismatches) {
                        candidates.adopt(import, mismatch);
                    }
                    trials.keep(edits, plan);
                    continue;
                }
            }
            Err(failed) => {
                let errors = &failed.0.diagnostics;
                if errors.is_empty() || errors.iter().any(Diagnostic::is_lock_failure) {
                    bail!("a plan with the imports failed ({})", failed.summary());
                }
                let pinned = blame::failed(errors, &batch);
                if !pinned.is_empty() {
                    (pinned.into_iter()).for_each(|(import, why)| candidates.decline(import, why));
                    continue;
                }
                trials.take_control().await?;
                errors.first().map_or(Declined::Absent, blame::reason)
            }
        };
        match &batch[..] {
            [only] => candidates.decline(only.clone(), fault),
            _ => {
                let later = batch.split_off(batch.len() / 2);
                halves.extend([later, batch]);
            }
        }
    }
}

/// How each import of the batch differs, or None if the plan rules out any, which are declined.
fn judge<'l>(
    trials: &Trials,
    candidates: &mut Candidates<'l>,
    batch: &[Import<'l>],
    plan: &Plan,
    state: &State,
) -> Option<Vec<Mismatch>> {
    let (types, changes) = (trials.diagnostician.catalog.types(), by_address(plan));
    let judge = ImportJudge {
        types,
        redactor: &trials.fixer.redactor,
        holders: &Holders::new(state, plan, types),
        allow_unsafe: trials.fixer.options.allow_unsafe,
    };
    let mut mismatches = Vec::new();
    for import in batch {
        match judge.verdict(import, changes.get(import.lead.address.as_str()).copied()) {
            Ok(mismatch) => mismatches.push(mismatch),
            Err(why) => candidates.decline(import.clone(), why),
        }
    }
    (mismatches.len() == batch.len()).then_some(mismatches)
}

/// The engine takes the resource's own provider configuration, so the block names none.
fn block<'a>(import: &Import, file: &'a SourceFile) -> SourceRemedy<'a> {
    let (address, id) = (&import.lead.address, spell(&import.id.as_str().into()));
    let text = format!("import {{\n  to = {address}\n  id = {id}\n}}\n");
    SourceRemedy {
        title: format!("import {address}"),
        splices: Splice::appending(file, HEADING, &text),
        keeps_meaning: true,
        shared: None,
    }
}
