//! What differs in one resource, and which differences are only a matter of spelling.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::Value;

use super::placeholders;
use crate::model::{Action, Reason};
use crate::parse::ValueChange;
use crate::plan::{Change, Segment, Side, Values, parse_path};
use crate::spelling::{may_be_one_project, relation};

pub const EMPTY_VS_NULL: &str = "empty-vs-null";
/// Each element that has moved is compared with every other.
const MOST_MOVED: usize = 32;

/// One attribute whose stored and planned values differ.
#[derive(Debug, Clone)]
pub struct AttributeDiff {
    pub path: Vec<Segment>,
    pub kind: DiffKind,
    /// The stored and the configured value, where both are known and may be shown.
    pub values: Option<(Value, Value)>,
    pub forces_replacement: bool,
    /// The two are spellings of one value only if a part of them is taken for a placeholder.
    pub has_placeholder: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DiffKind {
    /// Two spellings of one value, with the name of their relation.
    Spelling(&'static str),
    /// Two different values, or sensitive ones, which are never compared.
    Real,
    /// Known only after an apply.
    Unknown,
}

/// The differences in the changes of one resource in a printed plan.
pub fn printed(changes: &[ValueChange]) -> Vec<AttributeDiff> {
    let mut all = Vec::new();
    for change in changes {
        let values = Values {
            before: change.before.clone(),
            after: change.after.clone(),
            ..Values::default()
        };
        let path = parse_path(&change.attribute);
        let mut found = compare(values.before(), values.after(), &path);
        if let Some(text) = (change.before.as_str()).filter(|_| change.before == change.after) {
            let is_json = text.starts_with(['{', '[']) && text.parse::<Value>().is_ok();
            let kind = match is_json {
                true => "json-format",
                false => "trailing-newline",
            };
            found.push(AttributeDiff::new(&path, DiffKind::Spelling(kind), None));
        }
        (found.iter_mut()).for_each(|each| each.forces_replacement = change.forces_replacement);
        all.extend(found);
    }
    all
}

/// The differences that make an update or a replacement necessary. Everything else in a
/// replacement is planned afresh from the configuration, and so differs for no reason.
pub fn planned(change: &Change) -> Vec<AttributeDiff> {
    let is_forced = matches!(change.reason, None | Some(Reason::CannotUpdate));
    let is_replaced = change.action.replaces() && is_forced;
    match is_replaced || change.action == Action::Update {
        true => within(change, is_replaced),
        false => Vec::new(),
    }
}

/// Every difference in an update or a replacement, whether or not it makes that necessary.
pub fn all(change: &Change) -> Vec<AttributeDiff> {
    match change.action.replaces() {
        true => within(change, false),
        false => planned(change),
    }
}

fn within(change: &Change, only_forcing: bool) -> Vec<AttributeDiff> {
    let Some(values) = &change.values else {
        return Vec::new();
    };
    let mut found = compare(values.before(), values.after(), &[]);
    if only_forcing {
        keep_forcing(&mut found, &values.replace_paths);
    }
    // Old engines do not mark what is sensitive, so a name is all there is to go by.
    if values.before_sensitive.is_null() && values.after_sensitive.is_null() {
        for each in &mut found {
            if each.is_real() || (each.values.is_some() && sounds_secret(&each.path)) {
                (each.kind, each.values) = (DiffKind::Real, None);
            }
        }
    }
    found
}

/// Those that are two spellings of one value, each with the name of its relation.
pub fn spellings(mut differences: Vec<AttributeDiff>) -> Vec<(&'static str, AttributeDiff)> {
    for each in differences.iter_mut().filter(|each| each.is_real()) {
        let values = each.values.as_ref();
        if let Some(name) = values.and_then(|(old, new)| placeholders::relation(old, new)) {
            (each.kind, each.has_placeholder) = (DiffKind::Spelling(name), true);
        }
    }
    without_noise(&mut differences);
    let named = |difference: AttributeDiff| match difference.kind {
        DiffKind::Spelling(kind) => Some((kind, difference)),
        DiffKind::Real | DiffKind::Unknown => None,
    };
    differences.into_iter().filter_map(named).collect()
}

/// Drops what only comes along with another difference.
pub fn without_noise(differences: &mut Vec<AttributeDiff>) {
    // Providers swap empty values and nulls in whatever they change for another reason.
    if differences.iter().any(AttributeDiff::is_real) {
        differences.retain(|each| !each.is_empty_vs_null());
    }
    // A provider may repeat a map's entries in a second, computed map.
    let mut seen = HashSet::new();
    differences.retain(|each| match (&each.path[..], &each.values) {
        ([_, Segment::Key(key)], Some((old, new))) => {
            seen.insert((key.clone(), old.to_string(), new.to_string()))
        }
        _ => true,
    });
}

fn keep_forcing(found: &mut Vec<AttributeDiff>, forcing: &[Vec<Segment>]) {
    if forcing.is_empty() {
        // Old engines name no paths. Spelling is to blame only if nothing else can be.
        found.retain(|each| !each.is_empty_vs_null());
        if found.iter().any(AttributeDiff::is_real) {
            found.retain(|each| !matches!(each.kind, DiffKind::Spelling(_)));
        }
    } else {
        let meets = |a: &[Segment], b: &[Segment]| a.starts_with(b) || b.starts_with(a);
        found.retain(|each| forcing.iter().any(|path| meets(path, &each.path)));
    }
    (found.iter_mut()).for_each(|each| each.forces_replacement = true);
}

fn sounds_secret(path: &[Segment]) -> bool {
    const WORDS: [&str; 6] = [
        "password",
        "secret",
        "token",
        "private",
        "credential",
        "sensitive",
    ];
    path.iter().any(|segment| match segment {
        Segment::Key(name) => WORDS.iter().any(|word| name.to_lowercase().contains(word)),
        Segment::Index(_) => false,
    })
}

fn compare(old: Side, new: Side, path: &[Segment]) -> Vec<AttributeDiff> {
    if new.is_unknown() {
        return vec![AttributeDiff::new(path, DiffKind::Unknown, None)];
    }
    if old.value == new.value && !new.holds_unknown() {
        return Vec::new();
    }
    let is_secret = old.holds_sensitive() || new.holds_sensitive();
    let is_plain = !is_secret && !new.holds_unknown();
    let whole = || is_plain.then(|| relation(old.value, new.value)).flatten();
    let leaf = |kind| {
        let values = is_plain.then(|| (old.value.clone(), new.value.clone()));
        vec![AttributeDiff::new(path, kind, values)]
    };
    let inside = |(old_step, step): (Segment, Segment)| {
        let (old, new) = (old.child(&old_step), new.child(&step));
        compare(old, new, &[path, &[step]].concat())
    };
    match (old.value, new.value) {
        // The keys of a sensitive map are secret too.
        _ if old.is_sensitive() || new.is_sensitive() => leaf(DiffKind::Real),
        (Value::Object(a), Value::Object(b)) => {
            let keys: BTreeSet<&String> = a.keys().chain(b.keys()).collect();
            if let Some(kind) = (keys.len() > a.len()).then(whole).flatten() {
                return leaf(DiffKind::Spelling(kind));
            }
            let steps = keys.into_iter().cloned().map(Segment::Key);
            (steps.flat_map(|step| inside((step.clone(), step)))).collect()
        }
        (Value::Array(a), Value::Array(b)) if a.len() == b.len() => {
            let pairs = match is_plain {
                true => unmatched_pairs(a, b),
                false => (0..a.len()).map(|index| (index, index)).collect(),
            };
            if pairs.is_empty() {
                return leaf(DiffKind::Spelling("list-order"));
            }
            let element = |(a, b)| in_element(inside((Segment::Index(a), Segment::Index(b))));
            pairs.into_iter().flat_map(element).collect()
        }
        _ if !is_plain && !is_secret => leaf(DiffKind::Unknown),
        (a, b) if is_plain && names_project(path) && may_be_one_project(a, b) => {
            leaf(DiffKind::Spelling("bare-project-number"))
        }
        _ => leaf(whole().map_or(DiffKind::Real, DiffKind::Spelling)),
    }
}

fn names_project(path: &[Segment]) -> bool {
    let name = path.iter().rfind(|step| matches!(step, Segment::Key(_)));
    matches!(name, Some(Segment::Key(name)) if name.contains("project"))
}

/// A set's element that differs in any way is planned afresh, with nulls for its empty values.
fn in_element(mut found: Vec<AttributeDiff>) -> Vec<AttributeDiff> {
    if !found.iter().all(AttributeDiff::is_empty_vs_null) {
        found.retain(|each| !each.is_empty_vs_null());
    }
    found
}

/// The indexes of the elements that have no equal on the other side, paired in order. A set is
/// sorted, so a respelt element may have moved.
fn unmatched_pairs(old: &[Value], new: &[Value]) -> Vec<(usize, usize)> {
    let unmatched = |these: &[Value], others: &[Value]| {
        let mut spare: HashMap<String, usize> = HashMap::new();
        for other in others {
            *spare.entry(other.to_string()).or_default() += 1;
        }
        let mut lacks_match = |value: &Value| {
            let count = spare.get_mut(&value.to_string()).filter(|n| **n > 0);
            count.map(|count| *count -= 1).is_none()
        };
        let indexes = these.iter().enumerate().filter(|(_, v)| lacks_match(v));
        indexes.map(|(index, _)| index).collect::<Vec<_>>()
    };
    let (gone, come) = (unmatched(old, new), unmatched(new, old));
    let pairs: Vec<_> = gone.into_iter().zip(come).collect();
    respelt_pairs(old, new, &pairs).unwrap_or(pairs)
}

/// The same elements, each paired with its other spelling, if all of them have one.
fn respelt_pairs(
    old: &[Value],
    new: &[Value],
    pairs: &[(usize, usize)],
) -> Option<Vec<(usize, usize)>> {
    if !(2..=MOST_MOVED).contains(&pairs.len()) {
        return None;
    }
    let mut spare: Vec<usize> = pairs.iter().map(|(_, index)| *index).collect();
    let pair = |&(index, _): &(usize, usize)| {
        let text = old.get(index).filter(|value| value.is_string())?;
        let is_respelt = |other: &usize| new.get(*other).and_then(|v| relation(text, v)).is_some();
        Some((index, spare.remove(spare.iter().position(is_respelt)?)))
    };
    pairs.iter().map(pair).collect()
}

impl AttributeDiff {
    fn new(path: &[Segment], kind: DiffKind, values: Option<(Value, Value)>) -> Self {
        Self {
            path: path.to_vec(),
            kind,
            values,
            forces_replacement: false,
            has_placeholder: false,
        }
    }

    fn is_real(&self) -> bool {
        self.kind == DiffKind::Real
    }

    pub fn is_empty_vs_null(&self) -> bool {
        self.kind == DiffKind::Spelling(EMPTY_VS_NULL)
    }
}
