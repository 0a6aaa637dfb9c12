//! Placeholders in a pattern's prose: `{address}`, `{role|sh}`, `{old|or:another value}`, `{run.id}`.

use std::ops::Range;
use std::time::SystemTime;

use toml::Spanned;

use super::time::age;

/// Text with placeholders.
pub type Prose = Spanned<String>;

/// The names that every pattern has, beside its own groups.
pub const NAMES: [&str; 11] = [
    "address",
    "type",
    "attribute",
    "provider",
    "old",
    "new",
    "file",
    "line",
    "engine",
    "tfw",
    "version",
];
/// What goes before a name that a live run can fill where the error does not.
const RUN: &str = "run.";
pub const FILTERS: [&str; 4] = ["sh", "hcl", "age", "last"];

#[derive(Debug)]
pub struct Placeholder<'a> {
    pub name: &'a str,
    /// It is written `{run.NAME}`.
    pub asks_run: bool,
    pub filters: Vec<&'a str>,
    pub fallback: Option<&'a str>,
    span: Range<usize>,
}

/// What a name stands for.
pub enum Lookup {
    Value(String),
    Missing,
    /// The braces are plain text.
    NoSuchName,
}

pub struct Filled {
    pub text: String,
    /// The names that had neither a value nor a fallback.
    pub missing: Vec<String>,
}

/// Everything in `template` that has the form of a placeholder, whatever its name.
pub fn placeholders(template: &str) -> Vec<Placeholder<'_>> {
    let mut found: Vec<Placeholder> = Vec::new();
    for (start, _) in template.match_indices('{') {
        let is_inside = found.last().is_some_and(|last| start < last.span.end);
        // `${name}` belongs to HCL or to a shell.
        if !is_inside && !template[..start].ends_with('$') {
            found.extend(Placeholder::at(template, start));
        }
    }
    found
}

pub fn fill(template: &str, lookup: impl Fn(&Placeholder) -> Lookup, now: SystemTime) -> Filled {
    let mut text = template.trim().to_owned();
    let mut missing = Vec::new();
    // From the end, so that the spans before stay true.
    for placeholder in placeholders(template.trim()).into_iter().rev() {
        let value = match lookup(&placeholder) {
            Lookup::Value(value) => placeholder.filtered(value, now),
            Lookup::Missing => None,
            Lookup::NoSuchName => continue,
        };
        let value = value.or(placeholder.fallback.map(str::to_owned));
        let value = value.unwrap_or_else(|| {
            missing.push(placeholder.name.to_owned());
            match placeholder.asks_run {
                true => format!("<{}>", placeholder.name.replace('_', " ")),
                false => format!("<{}>", placeholder.name),
            }
        });
        text.replace_range(placeholder.span, &value);
    }
    text.retain(|c| c == '\n' || !c.is_control());
    Filled { text, missing }
}

impl<'a> Placeholder<'a> {
    /// The one whose `{` is at `start`.
    fn at(template: &'a str, start: usize) -> Option<Self> {
        let (inner, _) = template[start + 1..].split_once('}')?;
        let (head, fallback) = match inner.split_once("|or:") {
            Some((head, fallback)) => (head, Some(fallback)),
            None => (inner, None),
        };
        let mut words = head.split('|');
        let written = words.next()?;
        let name = written.strip_prefix(RUN).unwrap_or(written);
        let is_name = !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
        is_name.then_some(Self {
            name,
            asks_run: name != written,
            filters: words.collect(),
            fallback,
            span: start..start + inner.len() + "{}".len(),
        })
    }

    fn filtered(&self, value: String, now: SystemTime) -> Option<String> {
        let apply = |value: String, filter: &&str| match *filter {
            "sh" => Some(shell_words::quote(&value).into_owned()),
            "hcl" => Some(hcl_string(value)),
            "age" => age(&value, now),
            "last" => value.rsplit('/').next().map(str::to_owned),
            _ => Some(value),
        };
        self.filters.iter().try_fold(value, apply)
    }
}

pub fn hcl_string(value: String) -> String {
    let quoted = serde_json::Value::from(value).to_string();
    quoted.replace("${", "$${").replace("%{", "%%{")
}
