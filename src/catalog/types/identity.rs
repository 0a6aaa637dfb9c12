//! What tells one object of a type from another: its identifying arguments and its import id.

use serde::Deserialize;
use serde_json::Value;

use super::marks::{Marks, find_mark};
use crate::plan::{Segment, Side};

/// Why a second create of an object cannot make a second object.
#[derive(Debug, Default)]
pub struct Identity<'a> {
    pub parts: Vec<&'a IdentityPart>,
    /// None of them can be left out, so it holds without a plan.
    pub is_always_given: bool,
    /// A second create succeeds. Otherwise it is refused.
    pub is_idempotent: bool,
    pub(super) repeats_work_if: Vec<&'a Marks>,
}

/// One entry of `identified_by`: `name`, `metadata.name`, `a|b` or `namespace?`.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct IdentityPart {
    /// The arguments of which at least one must be set, each as its keys.
    pub arguments: Vec<Vec<String>>,
    /// It has a fixed default, so it may be left out.
    pub is_optional: bool,
}

/// An import id, in which `{name}` or `{a|b}` stands for an attribute.
#[derive(Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct ImportId {
    /// Each placeholder, with the text before it.
    placeholders: Vec<(String, Vec<Vec<String>>)>,
    end: String,
}

impl Identity<'_> {
    /// Whether a second create with these arguments would run something again, such as a job.
    pub fn repeats_work(&self, arguments: &Value) -> bool {
        (self.repeats_work_if.iter()).any(|marks| find_mark(marks, arguments).is_some())
    }
}

impl TryFrom<String> for IdentityPart {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        Ok(Self {
            arguments: alternatives(text.strip_suffix('?').unwrap_or(&text))?,
            is_optional: text.ends_with('?'),
        })
    }
}

impl TryFrom<String> for ImportId {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let (mut placeholders, mut rest) = (Vec::new(), text.as_str());
        while let Some((before, inside)) = rest.split_once('{') {
            let (names, after) = inside.split_once('}').ok_or("a `{` is not closed")?;
            placeholders.push((before.to_owned(), alternatives(names)?));
            rest = after;
        }
        let end = rest.to_owned();
        Ok(Self { placeholders, end })
    }
}

impl ImportId {
    /// The id of the object with these attributes, if they give all of it.
    pub fn fill(&self, attributes: &Value) -> Option<String> {
        let text_at = |keys: &Vec<String>| match argument_at(Side::plain(attributes), keys).value {
            Value::String(text) if !text.is_empty() => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        };
        let mut id = String::new();
        for (before, alternatives) in &self.placeholders {
            id += before;
            id += &alternatives.iter().find_map(text_at)?;
        }
        Some(id + &self.end).filter(|id| !id.is_empty())
    }
}

/// The value under these keys. A plan writes a nested block as a list of one.
pub fn argument_at<'a>(object: Side<'a>, keys: &[String]) -> Side<'a> {
    keys.iter().fold(object, |parent, key| {
        let block = match parent.value.as_array().map(Vec::len) {
            Some(1) => parent.child(&Segment::Index(0)),
            _ => parent,
        };
        block.child(&Segment::Key(key.clone()))
    })
}

fn alternatives(text: &str) -> Result<Vec<Vec<String>>, String> {
    let keys = |path: &str| path.split('.').map(str::to_owned).collect();
    let paths: Vec<Vec<_>> = text.split('|').map(keys).collect();
    let is_name =
        |key: &String| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || c == '_');
    match paths.iter().flatten().all(is_name) {
        true => Ok(paths),
        false => Err(format!(
            "{text:?} is not an argument, such as \"name\", \"metadata.name\" or \"a|b\""
        )),
    }
}
