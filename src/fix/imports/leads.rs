//! The objects that earlier runs suggest exist outside the state.

use std::collections::HashSet;
use std::path::Path;

use crate::catalog::{Finding, PatternAction, Stray, id_in_steps};
use crate::diagnose::{Diagnostician, may_have_gone_through};
use crate::model::{Diagnostic, Operation};
use crate::parse::Reading;
use crate::report::Record;

/// An address whose object may be there.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Lead {
    pub address: String,
    /// The id that the run or its error gave. The configuration may have been edited since.
    pub id: Option<String>,
    /// What its create said. None if it never began, so that nothing points to an object.
    pub error: Option<String>,
    pub made_by_run: bool,
}

/// Why a record does not speak for this workspace and folder, if it does not. `directory` is
/// absolute. A record's own is relative to its repository, or else to where tfw was started.
pub fn foreign(record: &Record, workspace: &str, directory: &Path) -> Option<String> {
    match (record.workspace.as_deref(), record.directory.as_deref()) {
        (Some(own), _) if own != workspace => Some(format!(
            "is of the workspace {own}, and this is {workspace}"
        )),
        (_, Some(own)) if own != "." && !directory.ends_with(own) => {
            Some(format!("is of the configuration in {own}"))
        }
        _ => None,
    }
}

/// The leads of one record: its errors' first, and then the creates that those may have held up.
pub fn in_record(record: &Record, diagnostician: &Diagnostician) -> Vec<Lead> {
    let errors = record.findings.iter().rev();
    let errors = errors.filter(|finding| finding.action != PatternAction::Advise);
    let mut leads: Vec<_> = errors.filter_map(|e| lead(e, diagnostician)).collect();
    leads.sort_by(|a, b| a.address.cmp(&b.address));
    if let Some(changes) = record.changes.as_ref().filter(|_| !leads.is_empty()) {
        // An engine that folds similar errors leaves some failures with none of their own.
        let named = record.findings.iter().filter_map(|f| f.address.as_ref());
        let named: HashSet<_> = named.collect();
        let unnamed = changes.failed.iter().filter(|a| !named.contains(a));
        leads.extend(unnamed.chain(&changes.not_started).map(|address| Lead {
            address: address.clone(),
            ..Lead::default()
        }));
    }
    leads
}

/// How many errors of a log are about an object, and do not say whose. Old engines print no address.
pub fn nameless(record: &Record) -> usize {
    let strays = record.findings.iter().filter_map(|f| f.import.as_ref());
    let nameless = strays.filter(|stray| stray.address.is_none() && record.outcome.is_none());
    nameless.count()
}

/// The newest lead for each address, unless its object has been created or destroyed since. The
/// records come newest first, each with its leads.
pub fn standing<'a>(past: impl IntoIterator<Item = (&'a Record, Vec<Lead>)>) -> Vec<Lead> {
    let (mut standing, mut settled) = (Vec::<Lead>::new(), HashSet::new());
    for (record, leads) in past {
        let done = |how: &'static str| {
            let done = (record.attempts.iter().flatten()).flat_map(|each| &each.changes_done);
            done.filter_map(move |change| Some(change.strip_suffix(how)?.to_owned()))
        };
        settled.extend(done(": created"));
        let is_new = |lead: &Lead| settled.insert(lead.address.clone());
        standing.extend(leads.into_iter().filter(is_new));
        settled.extend(done(": destroyed"));
    }
    standing
}

fn lead(error: &Finding, diagnostician: &Diagnostician) -> Option<Lead> {
    let stray = (error.import.clone()).or_else(|| read_again(error, diagnostician))?;
    Some(Lead {
        address: stray.address.or_else(|| error.address.clone())?,
        id: stray.id.or_else(|| id_in_steps(&error.next_steps)),
        error: Some(format!("{}\n{}", error.summary, error.detail)),
        made_by_run: stray.made_by_run,
    })
}

/// What the error itself shows, for a record that does not say.
fn read_again(error: &Finding, diagnostician: &Diagnostician) -> Option<Stray> {
    let reading = Reading {
        diagnostics: vec![Diagnostic {
            summary: error.summary.clone(),
            detail: error.detail.clone(),
            address: error.address.clone(),
            provider: error.provider.clone(),
            operation: error.operation,
            ..Diagnostic::default()
        }],
        ..Reading::default()
    };
    let again = diagnostician.errors(&reading).pop()?;
    let is_uncertain = error.operation == Some(Operation::Create) && may_have_gone_through(&again);
    again.import.or(is_uncertain.then(Stray::default))
}
