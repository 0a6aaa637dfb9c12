//! Which id to try next for each lead, and what has become of those that were tried.

use std::collections::{BTreeMap, HashMap};

use super::attempt::{Declined, Import, Mismatch};
use super::leads::Lead;
use crate::catalog::TypeFacts;
use crate::model::{Action, Address};
use crate::plan::{Addresses, Change, Plan};
use crate::report::Redactor;
use crate::source::Configuration;
use crate::source::inputs::{Input, NothingKnown};

pub struct Candidates<'a> {
    /// The leads whose address the plan creates.
    open: Vec<&'a Lead>,
    tried: HashMap<&'a str, Vec<String>>,
    /// The id that a data source gave for each address that was looked up.
    pub found: HashMap<&'a str, Option<String>>,
    pub adopted: Vec<(Import<'a>, Mismatch)>,
    /// By address. The id is empty where none was tried.
    pub declined: BTreeMap<&'a str, (Import<'a>, Declined)>,
}

impl<'a> Candidates<'a> {
    /// A lead that the plan no longer creates is stale, and is dropped without a word.
    pub fn new(leads: &'a [Lead], plan: &Plan, has_targets: bool) -> Self {
        let mut candidates = Self {
            open: Vec::new(),
            tried: HashMap::new(),
            found: HashMap::new(),
            adopted: Vec::new(),
            declined: BTreeMap::new(),
        };
        let changes = by_address(plan);
        for lead in leads {
            let change = changes.get(lead.address.as_str());
            let why = match change.map(|change| (change.action, change.importing)) {
                Some((Action::Create, false)) => {
                    candidates.open.push(lead);
                    Declined::NoId
                }
                Some((Action::CreateThenDelete, false)) => Declined::Replacing,
                None if has_targets => Declined::Untargeted,
                _ => continue,
            };
            if lead.error.is_some() {
                let id = String::new();
                (candidates.declined).insert(&lead.address, (Import { lead, id }, why));
            }
        }
        candidates
    }

    pub fn is_done(&self) -> bool {
        self.open.is_empty()
    }

    /// The leads to look for now, each with its create.
    pub fn due<'p>(
        &self,
        plan: &'p Plan,
        configuration: &Configuration,
        types: &TypeFacts,
    ) -> Vec<(&'a Lead, &'p Change)> {
        let changes = by_address(plan);
        let created = plan.pending().filter(|change| change.action.creates());
        let created = Addresses::new(created.map(|change| change.address.as_str()));
        let has_imports = plan.pending().any(|change| change.importing);
        // With no error to go by, only an object whose create would be refused is worth a look,
        // and only once all that it is built on exists.
        let is_worth_a_look = |address: &str| {
            let kind = Address::new(address).resource_type().unwrap_or_default();
            let is_awaited = |input: &Input| match input {
                Input::Object { reference, .. } => !created.matching(reference).is_empty(),
                _ => false,
            };
            has_imports
                && types.identity(kind).is_some_and(|own| !own.is_idempotent)
                && (configuration.trace(address, &NothingKnown::default()))
                    .is_some_and(|trace| !trace.inputs().any(is_awaited))
        };
        let due = |&lead: &&'a Lead| {
            let create =
                (changes.get(lead.address.as_str())).filter(|c| c.action == Action::Create)?;
            (lead.error.is_some() || is_worth_a_look(&lead.address)).then_some((lead, *create))
        };
        self.open.iter().filter_map(due).collect()
    }

    /// The next id of each lead that has one. `plan` has the imports kept so far, and so may know
    /// ids that were unknown before.
    pub fn next(
        &self,
        plan: &Plan,
        configuration: &Configuration,
        types: &TypeFacts,
        redactor: &Redactor,
    ) -> Vec<Import<'a>> {
        let next = |(lead, change): (&'a Lead, &Change)| {
            let address = lead.address.as_str();
            let planned = types.import_ids(change, plan, lead.error.as_deref().unwrap_or_default());
            let tried = self.tried.get(address);
            let found = self.found.get(address).cloned().flatten();
            let id = planned
                .into_iter()
                .chain(lead.id.clone())
                .chain(found)
                .find(|id| {
                    redactor.text(id) == *id
                        && !id.contains(Redactor::MASK)
                        && !tried.is_some_and(|tried| tried.contains(id))
                })?;
            Some(Import { lead, id })
        };
        let due = self.due(plan, configuration, types);
        due.into_iter().filter_map(next).collect()
    }

    pub fn adopt(&mut self, import: Import<'a>, mismatch: Mismatch) {
        self.open.retain(|lead| lead.address != import.lead.address);
        self.declined.remove(import.lead.address.as_str());
        self.adopted.push((import, mismatch));
    }

    pub fn decline(&mut self, import: Import<'a>, why: Declined) {
        let address = import.lead.address.as_str();
        (self.tried.entry(address).or_default()).push(import.id.clone());
        if why.is_final() {
            self.open.retain(|lead| lead.address != address);
        }
        // Where no error pointed to an object, it is no news that there is none.
        let told = (self.declined.get(address)).map_or(0, |(_, earlier)| earlier.weight());
        if why.weight() > told {
            self.declined.insert(address, (import, why));
        }
    }
}

/// The changes to current objects.
pub fn by_address(plan: &Plan) -> HashMap<&str, &Change> {
    let current = plan.changes.iter().filter(|c| c.deposed.is_none());
    current.map(|c| (c.address.as_str(), c)).collect()
}
