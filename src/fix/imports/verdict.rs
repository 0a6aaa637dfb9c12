//! What a trial shows of each import in it.

use std::collections::HashSet;

use super::attempt::{Declined, Import, Mismatch};
use super::holders::Holders;
use crate::catalog::{TypeFacts, argument_at};
use crate::diagnose::holds_whole;
use crate::model::{Action, Address};
use crate::plan::{Change, Difference, Plan, Values, differences, format_path, scalars};
use crate::policy::approval::describe_value;
use crate::report::Redactor;

pub struct ImportJudge<'a> {
    pub types: &'a TypeFacts,
    pub redactor: &'a Redactor,
    pub holders: &'a Holders<'a>,
    pub allow_unsafe: bool,
}

impl ImportJudge<'_> {
    /// `change` is what the trial does at the import's address.
    pub fn verdict(&self, import: &Import, change: Option<&Change>) -> Result<Mismatch, Declined> {
        let imported = change.filter(|change| change.importing);
        let Some((change, values)) = imported.and_then(|c| Some((c, &**c.values.as_ref()?))) else {
            return Err(Declined::Failed("the plan does not import it".to_owned()));
        };
        let address = &change.address;
        let kind = Address::new(address).resource_type().unwrap_or_default();
        let found = differences(values.before(), values.after());
        if self.is_renamed(kind, &import.id, values, &found) {
            return Err(Declined::Renamed);
        }
        if !matches!(change.action, Action::NoOp | Action::Update) {
            let paths = values.replace_paths.iter().map(|path| format_path(path));
            return Err(Declined::Replaced(paths.collect()));
        }
        if let Some(why) = self.holders.objection(address, &values.before) {
            return Err(why);
        }
        let mut shown = Vec::from_iter(found.iter().filter(|_| change.action == Action::Update));
        // What only the apply will know mostly follows from the rest, which says more.
        shown.sort_by_key(|d| d.new.is_unknown());
        let redact = |text: &str| self.redactor.text(text);
        let mismatch = Mismatch {
            lines: shown.iter().map(|d| describe_value(d, &redact)).collect(),
            is_only_unset: shown.iter().all(|d| d.old.value.is_null()),
            is_own: import.lead.made_by_run && self.is_the_runs(kind, import, values),
        };
        match mismatch.lines.is_empty() || mismatch.is_own || self.allow_unsafe {
            true => Ok(mismatch),
            false => Err(Declined::Differs(mismatch)),
        }
    }

    /// The arguments that name an object of this type, each as its keys.
    fn names(&self, kind: &str, with_optional: bool) -> Option<Vec<&Vec<String>>> {
        let parts = self.types.identity(kind)?.parts.into_iter();
        let parts = parts.filter(|part| with_optional || !part.is_optional);
        Some(parts.flat_map(|part| &part.arguments).collect())
    }

    /// Whether the plan would give the object another name, which some types allow in place.
    fn is_renamed(&self, kind: &str, id: &str, values: &Values, found: &[Difference]) -> bool {
        let Some(names) = self.names(kind, true) else {
            let loses_id = |d: &Difference| {
                *d.old.value == *id && d.new.value.is_string() && d.path.len() == 1
            };
            return found.iter().any(loses_id);
        };
        names.iter().any(|keys| {
            let [old, new] = [values.before(), values.after()].map(|side| argument_at(side, keys));
            let [old, new] = [old, new].map(|side| side.value.as_str().filter(|s| !s.is_empty()));
            old.zip(new).is_some_and(|(old, new)| old != new)
        })
    }

    /// Whether this is the very object that the run's create was about.
    fn is_the_runs(&self, kind: &str, import: &Import, values: &Values) -> bool {
        let error = import.lead.error.as_deref().unwrap_or_default();
        let names = self.names(kind, false).unwrap_or_default().into_iter();
        let names = names.flat_map(|keys| scalars(argument_at(values.before(), keys).value));
        let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
        import.lead.id.as_ref() == Some(&import.id)
            || !names.is_empty() && names.iter().all(|name| holds_whole(error, name))
    }
}

/// An object that `trial` destroys or replaces, and `without` does not.
pub fn newly_deleted<'a>(without: &Plan, trial: &'a Plan) -> Option<&'a str> {
    let deleted = without.pending().filter(|change| change.action.deletes());
    let deleted: HashSet<_> = deleted.map(|c| (c.stored_address(), &c.deposed)).collect();
    let is_new = |c: &&Change| !deleted.contains(&(c.stored_address(), &c.deposed));
    let mut deletes = trial.pending().filter(|change| change.action.deletes());
    deletes.find(is_new).map(|change| change.address.as_str())
}
