//! What an `errored.tfstate` from an earlier run means for an apply.

use std::collections::BTreeSet;

use super::rescue::is_unwritten;
use crate::plan::State;

/// How the file stands to the backend's state.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Leftover {
    /// The backend holds the same.
    Pushed,
    /// The backend has moved on, and lacks these objects of the file's.
    Behind(Vec<String>),
    /// It is of another workspace or stack.
    Unrelated,
    /// It is newer. A push would replace these objects and outputs of the backend's.
    Ahead(Vec<String>),
    /// It was never pushed, and someone has written the state since. That lacks these objects.
    Forked(Vec<String>),
}

/// What is known of the file and its folder.
pub struct LeftoverFacts<'a> {
    pub file: &'a State,
    /// See `rescue::last_upload`.
    pub last_upload: u64,
    pub has_workspaces: bool,
    /// Whether the configuration has a resource for an address.
    pub is_configured: &'a dyn Fn(&str) -> bool,
}

pub fn compare(facts: &LeftoverFacts, stored: &State) -> Leftover {
    let file = facts.file;
    let lacking = file.objects.iter().filter(|object| {
        let mut at_address = stored.at(&object.address);
        !at_address.any(|own| own.identity() == object.identity())
    });
    let lacking = Vec::from_iter(BTreeSet::from_iter(lacking.map(|o| o.address.clone())));
    let is_related = stored.mark.lineage == file.mark.lineage;
    if stored.has_same_content(file) {
        Leftover::Pushed
    } else if is_related && stored.mark.serial > file.mark.serial {
        Leftover::Behind(lacking)
    } else if is_unwritten(stored) || is_related && stored.mark.serial < facts.last_upload {
        Leftover::Ahead(replaced_by_push(file, stored))
    } else if is_related || !facts.has_workspaces && would_be_made_again(facts, stored) {
        Leftover::Forked(lacking)
    } else {
        Leftover::Unrelated
    }
}

/// Two first applies give one stack two lineages.
fn would_be_made_again(facts: &LeftoverFacts, stored: &State) -> bool {
    (facts.file.lacking_in(stored)).any(|object| (facts.is_configured)(&object.address))
}

fn replaced_by_push(file: &State, stored: &State) -> Vec<String> {
    let objects = stored.objects.iter().filter(|o| !file.holds_exactly(o));
    let (theirs, own) = (stored.outputs(), file.outputs());
    let outputs = theirs.keys().filter(|k| own.get(*k) != theirs.get(*k));
    let names = (objects.map(|object| object.address.clone()))
        .chain(outputs.map(|name| format!("output.{name}")));
    Vec::from_iter(BTreeSet::from_iter(names))
}

#[cfg(test)]
mod tests {
    use super::Leftover::*;
    use super::*;
    use crate::policy::rescue::tests::state;

    #[test]
    #[rustfmt::skip]
    fn the_lineage_the_serial_and_the_objects_decide() {
        let names = |names: &[&str]| Vec::from_iter(names.iter().map(|name| format!("t.{name}")));
        let file = state("ours 5 a=1 b=2");
        for (stored, has_workspaces, expected) in [
            ("ours 6 a=1 b=2", false, Pushed),
            ("fresh 1 a=1 b=2", false, Pushed),
            ("ours 7 a=1 b=2 c=3", false, Behind(names(&[]))),
            ("ours 7 a=1 b=9", false, Behind(names(&["b"]))),
            ("ours 4 a=1", false, Ahead(names(&[]))),
            ("ours 3 a=1 c=3", false, Ahead(names(&["c"]))),
            ("none 0", true, Ahead(names(&[]))),
            ("ours 5 a=1 b=9", false, Forked(names(&["b"]))),
            ("theirs 1 a=8", false, Forked(names(&["a", "b"]))),
            ("theirs 1 a=8", true, Unrelated),
            ("theirs 1 b=9", false, Unrelated),
        ] {
            let is_configured = &|address: &str| address == "t.b";
            let facts = LeftoverFacts { file: &file, last_upload: 5, has_workspaces, is_configured };
            assert_eq!(compare(&facts, &state(stored)), expected, "{stored}");
        }
    }
}
