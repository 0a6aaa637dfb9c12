//! What this run has done to each object, over all its attempts.

use std::collections::{BTreeMap, BTreeSet};

use super::decision::is_inconsistency;
use crate::catalog::{Finding, Request};
use crate::output::{Operation, Step};
use crate::plan::{Change, Segment, parse_path};

#[derive(Debug, Clone, Default)]
pub struct Ledger {
    objects: BTreeMap<String, History>,
    /// The addresses where a change or a read was carried to its end.
    completed: BTreeSet<String>,
    /// The addresses that the errors of the last apply named.
    pub last_failed: Vec<String>,
    /// The attempts in which the engine began to apply.
    applies: u32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    #[default]
    NotBegun,
    Begun,
    Finished,
}

#[derive(Debug, Clone, Default)]
pub struct History {
    pub create: Progress,
    pub update: Progress,
    /// Of the current object.
    pub delete: Progress,
    /// Of an object that a create-first replacement put aside.
    pub delete_deposed: Progress,
    /// Its update failed with an error that proves that a request was turned away.
    pub update_was_refused: bool,
    /// The attributes that an inconsistency error named. An empty path is the whole object.
    pub inconsistent: Vec<Vec<Segment>>,
    /// The first attempt, counted from 0, that wrote to the object or failed at it.
    reached_in: Option<u32>,
}

static UNTOUCHED: History = History {
    create: Progress::NotBegun,
    update: Progress::NotBegun,
    delete: Progress::NotBegun,
    delete_deposed: Progress::NotBegun,
    update_was_refused: false,
    inconsistent: Vec::new(),
    reached_in: None,
};

impl Ledger {
    /// Takes in one apply.
    pub fn record(&mut self, steps: &[Step], errors: &[Finding]) {
        let mut created_now = BTreeSet::new();
        for step in steps {
            let history = self.objects.entry(step.address.clone()).or_default();
            // `-json` gives no deposed key, but a delete after a create is the old object's.
            let is_deposed = step.deposed.is_some() || created_now.contains(&step.address);
            let progress = match step.operation {
                Operation::Create => Some(&mut history.create),
                Operation::Update => Some(&mut history.update),
                Operation::Delete if is_deposed => Some(&mut history.delete_deposed),
                Operation::Delete => Some(&mut history.delete),
                Operation::Read => None,
            };
            if let Some(progress) = progress {
                *progress = if step.finished {
                    Progress::Finished
                } else {
                    Progress::Begun
                };
            }
            match step.operation {
                Operation::Create => drop(created_now.insert(&step.address)),
                // What was created is gone again, as in the first half of a second replacement.
                Operation::Delete if step.finished && !is_deposed => {
                    history.create = history.create.min(Progress::Begun);
                }
                _ => {}
            }
            if step.operation != Operation::Delete {
                history.reached_in.get_or_insert(self.applies);
                if step.finished {
                    self.completed.insert(step.address.clone());
                }
            }
        }
        errors.iter().for_each(|error| self.record_error(error));
        self.last_failed = errors.iter().filter_map(|e| e.address.clone()).collect();
        self.applies += 1;
    }

    fn record_error(&mut self, error: &Finding) {
        let Some(address) = &error.address else {
            return;
        };
        let history = self.objects.entry(address.clone()).or_default();
        history.reached_in.get_or_insert(self.applies);
        if is_inconsistency(error) {
            match (&error.attribute, error.line) {
                // A function's result, which may feed any attribute.
                (_, Some(_)) => history.inconsistent.push(Vec::new()),
                (Some(attribute), None) => history.inconsistent.push(parse_path(attribute)),
                (None, None) => {}
            }
        } else if history.update == Progress::Begun {
            history.update_was_refused =
                (error.cure.as_ref()).is_some_and(|cure| cure.request == Request::Refused);
        }
    }

    /// Forgets what was done to the objects that a newly approved plan changes once more.
    pub fn reopen<'a>(&mut self, changes: impl Iterator<Item = &'a Change>) {
        for change in changes.filter(|change| change.deposed.is_none()) {
            if let Some(history) = self.objects.get_mut(&change.address) {
                (history.create, history.update) = Default::default();
            }
        }
    }

    pub fn completed_count(&self) -> usize {
        self.completed.len()
    }

    pub fn has_applied(&self) -> bool {
        self.applies > 0
    }

    pub fn of(&self, address: &str) -> &History {
        self.objects.get(address).unwrap_or(&UNTOUCHED)
    }

    pub fn histories(&self) -> impl Iterator<Item = (&str, &History)> {
        self.objects
            .iter()
            .map(|(address, history)| (address.as_str(), history))
    }

    /// Whether this run finished something that could have settled a value of that object. A
    /// delete does not count: it may be half of a replacement, and it yields no value.
    pub fn may_have_settled(&self, address: &str) -> bool {
        self.completed.iter().any(|completed| completed != address)
    }
}

impl History {
    pub fn is_created(&self) -> bool {
        self.create == Progress::Finished
    }

    pub fn is_updated(&self) -> bool {
        self.update == Progress::Finished
    }

    /// Whether the first attempt passed it over because something before it failed.
    pub fn was_skipped(&self) -> bool {
        self.reached_in != Some(0)
    }

    pub fn was_inconsistent_at(&self, path: &[Segment]) -> bool {
        let overlaps = |named: &Vec<Segment>| named.starts_with(path) || path.starts_with(named);
        self.inconsistent.iter().any(overlaps)
    }
}
