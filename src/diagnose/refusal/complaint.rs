//! What a service complains of in a "not found", a "denied" or an "invalid", and whom it names.

use serde_json::Value;

use super::vocabulary::{SIGNS, WORDS};
use crate::catalog::{Finding, argument_at};
use crate::plan::Side;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ComplaintKind {
    NotFound,
    Denied,
    Invalid,
}

/// An error, in lower case, split where the service's own words begin. What comes before them is
/// the provider's, and names the object that it was working on whatever went wrong.
#[derive(Debug)]
pub struct Complaint {
    /// None if its words show none of the kinds.
    pub kind: Option<ComplaintKind>,
    /// It has an HTTP status that says that the request was turned away.
    pub has_refusing_status: bool,
    whole: String,
    start: usize,
}

impl Complaint {
    pub fn of(error: &Finding) -> Self {
        use ComplaintKind::*;
        let whole = super::text_of(error).to_lowercase();
        let signs = [
            (&SIGNS.denied, Denied),
            (&SIGNS.not_found, NotFound),
            (&SIGNS.invalid, Invalid),
            (&SIGNS.status_denied, Denied),
            (&SIGNS.status_not_found, NotFound),
        ];
        let kind = signs.iter().find(|(sign, _)| sign.is_match(&whole));
        let is_complaint = |clause: &&str| signs.iter().any(|(sign, _)| sign.is_match(clause));
        let clauses = whole.split_inclusive('\n');
        let clauses = clauses.flat_map(|line| line.split_inclusive(": "));
        let start: usize = clauses.take_while(|c| !is_complaint(c)).map(str::len).sum();
        Self {
            kind: kind.map(|(_, kind)| *kind),
            has_refusing_status: SIGNS.status_4xx.is_match(&whole),
            start: if kind.is_some() { start } else { 0 },
            whole,
        }
    }

    fn answer(&self) -> &str {
        self.whole.get(self.start..).unwrap_or_default()
    }

    /// Whether the service's own words hold this name, whole.
    pub fn names(&self, name: &str) -> bool {
        holds_whole(self.answer(), name)
    }

    /// Whether any part of the error does.
    pub fn mentions(&self, name: &str) -> bool {
        holds_whole(&self.whole, name)
    }

    /// Whether the service's words hold the last word of this type, such as "role".
    pub fn speaks_of(&self, resource_type: &str) -> bool {
        let mut words = resource_type.rsplit('_').filter(|word| word.len() > 2);
        words.next().is_some_and(|w| self.answer().contains(w))
    }

    /// The particular things that the service names: ids, and any of the words in `planned`, the
    /// failing resource's own values, that is no plain word.
    pub fn particulars<'a>(&'a self, planned: &'a str) -> impl Iterator<Item = &'a str> {
        let words = (self.answer()).split(|c: char| !is_name_char(c) && !"./@".contains(c));
        let words = words.map(|word| word.trim_matches('.'));
        let is_given = move |word: &&str| {
            word.len() > 3
                && word.contains(char::is_alphabetic)
                && !word.chars().all(char::is_alphabetic)
                && holds_whole(planned, word)
        };
        (SIGNS.identifier.matches(self.answer())).chain(words.filter(is_given))
    }
}

/// What others may call the object with these attributes, in lower case.
pub fn names_of(attributes: &Value) -> Vec<String> {
    let mut names = Vec::new();
    for path in &WORDS.name_attributes {
        let keys: Vec<_> = path.split('.').map(str::to_owned).collect();
        let name = match argument_at(Side::plain(attributes), &keys).value {
            Value::String(name) if !name.is_empty() => name.to_lowercase(),
            Value::Number(number) => number.to_string(),
            _ => continue,
        };
        // Azure quotes a GUID without its hyphens.
        if name.len() == 36 && name.chars().all(|c| c.is_ascii_hexdigit() || c == '-') {
            names.push(name.replace('-', ""));
        }
        names.push(name);
    }
    names
}

/// Whether objects of this type exist only in the state or on this machine.
pub fn is_local_type(resource_type: &str) -> bool {
    (WORDS.local_types.iter()).any(|start| resource_type.starts_with(start))
}

/// Whether `name` stands in `text`, and not as a part of a longer name.
pub fn holds_whole(text: &str, name: &str) -> bool {
    text.match_indices(name).any(|(start, _)| {
        let (before, after) = (&text[..start], &text[start + name.len()..]);
        let before = before.strip_suffix('.').unwrap_or(before);
        let after = after.strip_prefix('.').unwrap_or(after);
        !before.ends_with(is_name_char) && !after.starts_with(is_name_char)
    })
}

fn is_name_char(c: char) -> bool {
    c.is_alphanumeric() || c == '-' || c == '_'
}
