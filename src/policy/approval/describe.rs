//! A review in words: how a retry's plan differs from the approved one.

use std::collections::HashMap;

use super::{Item, Review, Standing};
use crate::output::{Action, Reason};
use crate::plan::{Change, Difference, Side, format_path};

const MOST_NAMED: usize = 5;
const MOST_VALUES_OF_AN_UNAPPROVED_CHANGE: usize = 5;
const LONGEST_VALUE_CHARS: usize = 200;

/// Makes a value safe to show. It runs before a long value is cut, which could split a secret.
type Redact<'a> = &'a dyn Fn(&str) -> String;

impl Review<'_> {
    /// Such as "1 of the 2 approved changes and nothing else".
    pub fn summary(&self, approved_count: usize) -> String {
        let approved = self.items.iter().filter(|item| item.is_approved()).count();
        let others = self.items.len() - approved;
        let noun = |count| if count == 1 { "change" } else { "changes" };
        let known = match (approved, approved_count) {
            (1, 1) => "the 1 approved change".to_owned(),
            (_, all) => format!("{approved} of the {all} approved {}", noun(all)),
        };
        match (approved, others) {
            (0, 0) => "no change to any resource".to_owned(),
            (_, 0) => format!("{known} and nothing else"),
            (0, _) => format!("{others} {} that {} allows", noun(others), self.scope),
            _ => format!("{known}, and {others} more that {} allows", self.scope),
        }
    }

    /// Indented lines on everything that is not as it was approved.
    pub fn departures(&self, redact: Redact) -> Vec<String> {
        let departs = |item: &&Item| item.standing != Standing::Approved;
        list(self.items.iter().filter(departs), redact)
    }

    /// Indented lines on the changes beyond the scope.
    pub fn refusals(&self, redact: Redact) -> Vec<String> {
        list(self.refused(), redact)
    }
}

/// All that is said of a change but its address.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Description {
    verb: &'static str,
    note: String,
    details: Vec<String>,
}

/// Changes that read alike are listed as one. Deletes come first, and each is named.
fn list<'a>(items: impl Iterator<Item = &'a Item<'a>>, redact: Redact) -> Vec<String> {
    let mut items: Vec<_> = items.collect();
    items.sort_by_key(|item| !item.change.action.deletes());
    let mut groups: Vec<(Description, Vec<&Change>)> = Vec::new();
    let mut positions = HashMap::new();
    for item in items {
        let position =
            *(positions.entry(item.describe(redact))).or_insert_with_key(|description| {
                groups.push((description.clone(), Vec::new()));
                groups.len() - 1
            });
        groups[position].1.push(item.change);
    }
    let mut lines = Vec::new();
    for (
        Description {
            verb,
            note,
            details,
        },
        changes,
    ) in groups
    {
        let subject = match changes[..] {
            [only] => name(only),
            _ => format!("{} objects", changes.len()),
        };
        lines.push(format!("  {verb} {subject}, {note}"));
        lines.extend(details.iter().map(|detail| format!("      {detail}")));
        if changes.len() > 1 {
            let deletes = changes.iter().any(|change| change.action.deletes());
            let shown = if deletes {
                changes.len()
            } else {
                MOST_NAMED.min(changes.len())
            };
            lines.extend(
                changes
                    .iter()
                    .take(shown)
                    .map(|c| format!("      - {}", name(c))),
            );
            let rest = changes.len() - shown;
            lines.extend((rest > 0).then(|| format!("      - and {rest} more")));
        }
    }
    lines
}

fn name(change: &Change) -> String {
    match &change.deposed {
        Some(key) => format!("{} (deposed {key})", change.address),
        None => change.address.clone(),
    }
}

impl Item<'_> {
    fn is_approved(&self) -> bool {
        use Standing::{Approved, Milder, OtherValues, Reordered, Settled};
        matches!(
            self.standing,
            Approved | Settled | OtherValues | Milder | Reordered
        )
    }

    fn describe(&self, redact: Redact) -> Description {
        let change = self.change;
        let was = self.approved.map(verb);
        let note = match (self.standing, was) {
            (Standing::Settled, _) => "with values that have settled".to_owned(),
            (Standing::OtherValues, _) => "with other values than were approved".to_owned(),
            (Standing::Reordered, _) => "now deleting before it creates".to_owned(),
            (Standing::ReplacesOwnTainted, _) => "which this run left tainted".to_owned(),
            (Standing::ReplacesOwn, _) => "which this run created".to_owned(),
            (Standing::UpdatesOwn, _) => "once more".to_owned(),
            (Standing::CreatesAgain, _) => "again: the provider cannot find the first".to_owned(),
            (_, Some(was)) => format!("approved only to {was}"),
            (_, None) => "not in the approved plan".to_owned(),
        };
        let is_news = !self.is_approved() && self.standing != Standing::ReplacesOwnTainted;
        let cause = cause(change).filter(|_| is_news);
        let mut values = self.new_values.clone();
        if is_news && values.is_empty() {
            values = change.known_differences();
            values.truncate(MOST_VALUES_OF_AN_UNAPPROVED_CHANGE);
        }
        let values = values.iter().map(|value| describe_value(value, redact));
        let details = cause.map(|cause| format!("because {cause}")).into_iter();
        Description {
            verb: verb(change),
            note,
            details: details.chain(values).collect(),
        }
    }
}

fn verb(change: &Change) -> &'static str {
    match change.action {
        _ if change.importing && !change.action.deletes() => "import",
        Action::Create => "create",
        Action::Update => "update",
        Action::Delete => "destroy",
        Action::DeleteThenCreate | Action::CreateThenDelete | Action::Replace => "replace",
        Action::Forget => "forget",
        Action::NoOp | Action::Read | Action::Other => "change",
    }
}

fn cause(change: &Change) -> Option<String> {
    let forcing = change
        .values
        .iter()
        .flat_map(|values| &values.replace_paths);
    let forcing: Vec<_> = forcing.map(|path| format_path(path)).collect();
    Some(match change.reason {
        Some(Reason::Tainted) => "it is tainted".to_owned(),
        Some(Reason::Requested) => "-replace asks for it".to_owned(),
        Some(Reason::Triggered) => "of replace_triggered_by".to_owned(),
        Some(Reason::NotInConfiguration) => "the configuration no longer has it".to_owned(),
        _ if forcing.is_empty() => return None,
        _ => format!("{} cannot be changed in place", forcing.join(", ")),
    })
}

fn describe_value(difference: &Difference, redact: Redact) -> String {
    let path = format_path(&difference.path);
    if difference.is_sensitive() {
        return format!("{path}: (sensitive value)");
    }
    let show = |side: Side| {
        if side.is_unknown() {
            return "(known after apply)".to_owned();
        }
        let text = redact(&side.value.to_string());
        match text.char_indices().nth(LONGEST_VALUE_CHARS) {
            Some((end, _)) => format!("{}...", text.split_at(end).0),
            None => text,
        }
    };
    format!(
        "{path}: {} -> {}",
        show(difference.old),
        show(difference.new)
    )
}
