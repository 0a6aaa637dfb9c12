//! The inputs that may have changed a value, each with the evidence against it.

use std::collections::HashSet;

use serde_json::Value;

use super::facts::{ApplyFacts, WrittenObject};
use crate::catalog::Finding;
use crate::model::{Action, Operation};
use crate::plan::{Change, Segment, Side, differences, scalars};
use crate::policy::cause::{is_made_of, text};
use crate::policy::timeline::FileAge;
use crate::source::inputs::{Argument, FileRead, Input, SourceLine};

/// What the evidence comes to.
#[derive(Debug, Clone)]
pub enum Culprit {
    /// An input that changed: an attribute of another object, or a file.
    Input(Suspect),
    OwnProvider {
        /// No argument sets the attribute.
        is_computed: bool,
        unknown_inputs: Vec<Suspect>,
    },
    /// The evidence singles out none of these. There may be none at all.
    OneOf(Vec<Suspect>),
}

#[derive(Debug, Clone)]
pub struct Suspect {
    pub subject: Subject,
    /// The line that refers to it.
    pub line: Option<SourceLine>,
    /// The argument that it feeds.
    pub argument: String,
    pub standing: Standing,
    pub fit: Fit,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Subject {
    Attribute {
        address: String,
        name: String,
        provider: Option<String>,
    },
    /// None where its path could not be worked out.
    File(Option<String>),
    Function(String),
}

/// What the plan and the apply show of an input, whatever the error says.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Standing {
    /// The plan gave it a value, and the state holds another.
    Differs(Promise),
    /// The plan left it as it was, without showing the value, and the object was then written.
    Unchanged,
    /// The object was updated, and nothing shows what the plan said of it.
    Updated,
    /// The same for an object that was created or read, and so is mostly unknown in a plan.
    ProbablyUnknown,
    Unknown,
    /// A file that is not known to be as the plan found it.
    File(FileAge),
}

/// What a plan said of an attribute that it took for known.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Promise {
    Unchanged,
    Empty,
    Value,
}

/// How well an input's value accounts for the change in the error.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    None,
    /// It holds every word that changed.
    Words,
    /// It does, and the new value holds one of its values whole.
    Whole,
}

impl Suspect {
    pub fn weight(&self) -> (Fit, u8) {
        let certainty = match self.standing {
            Standing::Differs(_) => 2,
            Standing::File(FileAge::WrittenByRun | FileAge::WrittenByOthers) => 1,
            _ => 0,
        };
        (self.fit, certainty)
    }

    /// Whether something shows that it changed, beyond its having had the chance.
    pub fn is_evident(&self) -> bool {
        self.weight() > (Fit::None, 0)
    }

    /// Whether it is the culprit, should no other suspect be left.
    pub fn can_be_named(&self) -> bool {
        match self.standing {
            Standing::Unknown => false,
            Standing::ProbablyUnknown => self.is_evident(),
            _ => self.subject != Subject::File(None),
        }
    }

    pub fn may_have_been_unknown(&self) -> bool {
        use Standing::{ProbablyUnknown, Unknown, Updated};
        matches!(self.standing, Unknown | ProbablyUnknown | Updated)
    }

    /// The address and the attribute, unless it is a file or a function.
    pub fn object(&self) -> Option<(&str, &str)> {
        match &self.subject {
            Subject::Attribute { address, name, .. } => Some((address, name)),
            _ => None,
        }
    }
}

pub fn distinct(mut suspects: Vec<Suspect>) -> Vec<Suspect> {
    let mut seen = HashSet::new();
    suspects.retain(|suspect| seen.insert(suspect.subject.clone()));
    suspects
}

/// Whether the provider is the engine's own, which keeps to its plans.
pub fn is_built_in(provider: Option<&str>) -> bool {
    provider.is_some_and(|source| source.contains("/builtin/"))
}

/// The search for one error's suspects.
pub struct Inquiry<'f> {
    facts: &'f ApplyFacts<'f>,
    /// The error's old and new value, if it shows both.
    change: Option<(Value, Value)>,
}

impl<'f> Inquiry<'f> {
    pub fn new(error: &Finding, facts: &'f ApplyFacts<'f>) -> Self {
        let value = |hcl: &Option<String>| {
            let hcl = hcl.as_deref().filter(|hcl| !hcl.starts_with('('))?;
            Some(serde_json::from_str(hcl).unwrap_or_else(|_| Value::from(hcl)))
        };
        let change = value(&error.old_value).zip(value(&error.new_value));
        let change = change.filter(|(old, new)| text(old) != text(new));
        Self { facts, change }
    }

    pub fn arguments<'a>(&self, all: impl IntoIterator<Item = &'a Argument>) -> Vec<Suspect> {
        let mut suspects = Vec::new();
        for argument in all {
            for input in &argument.inputs {
                suspects.extend(self.input(input).into_iter().map(|suspect| Suspect {
                    line: (suspect.line).or_else(|| argument.lines.get(input).cloned()),
                    argument: argument.keys.first().cloned().unwrap_or_default(),
                    ..suspect
                }));
            }
        }
        suspects
    }

    pub fn files<'a>(&self, reads: impl IntoIterator<Item = &'a FileRead>) -> Vec<Suspect> {
        Vec::from_iter(reads.into_iter().filter_map(|read| self.file(read)))
    }

    fn input(&self, input: &Input) -> Vec<Suspect> {
        let (reference, attribute) = match input {
            Input::File(read) => return self.files([read]),
            Input::ChangingFunction(name) if name == "plantimestamp" => return Vec::new(),
            Input::ChangingFunction(name) => {
                let function = Subject::Function(name.clone());
                return Vec::from_iter(self.weigh(function, Standing::Unknown, &Value::Null));
            }
            Input::Object {
                reference,
                attribute,
            } => (reference, attribute),
        };
        let mut suspects = Vec::new();
        for address in self.facts.addresses.matching(reference) {
            let Some(object) = self.facts.written.get(address) else {
                continue;
            };
            let all = object
                .attributes
                .as_object()
                .filter(|_| attribute.is_none());
            let names = attribute
                .iter()
                .chain(all.into_iter().flat_map(|all| all.keys()));
            suspects.extend(names.filter_map(|name| self.attribute(address, object, name)));
        }
        suspects
    }

    fn file(&self, read: &FileRead) -> Option<Suspect> {
        let file = self.facts.files.get(&read.path);
        let file = file.filter(|file| file.age != FileAge::Unchanged)?;
        let path = read.path.as_ref().map(|path| path.display().to_string());
        let name = read.path.as_ref().and_then(|p| p.file_name()?.to_str());
        let value = match read.is_by_name {
            true => name.into(),
            false => file.text.trim().into(),
        };
        Some(Suspect {
            line: Some(read.call.clone()),
            ..self.weigh(Subject::File(path), Standing::File(file.age), &value)?
        })
    }

    fn attribute(&self, address: &str, object: &WrittenObject, name: &str) -> Option<Suspect> {
        let planned = self.facts.plan.change_or_read(address);
        let standing = match standing(planned, object, name)? {
            Standing::Unchanged if is_built_in(object.provider.as_deref()) => return None,
            Standing::Updated | Standing::ProbablyUnknown
                if is_built_in(object.provider.as_deref()) && name == "output"
                    || object.operation == Operation::Create && name == "id" =>
            {
                Standing::Unknown
            }
            Standing::Updated | Standing::ProbablyUnknown
                if is_built_in(object.provider.as_deref()) =>
            {
                return None;
            }
            standing => standing,
        };
        let subject = Subject::Attribute {
            address: address.to_owned(),
            name: name.to_owned(),
            provider: object.provider.clone(),
        };
        self.weigh(subject, standing, &object.attributes[name])
    }

    /// The suspect with this value, unless the error shows that its part stayed as it was.
    fn weigh(&self, subject: Subject, standing: Standing, value: &Value) -> Option<Suspect> {
        let mut fit = Fit::None;
        if let Some((old, new)) = &self.change {
            let (before, after) = (text(old), text(new));
            let mut parts = scalars(value);
            parts.retain(|part| !part.is_empty());
            let is_new = |part: &String| count(part, &after) > count(part, &before);
            let is_kept = |part: &String| {
                count(part, &before) > 0 && count(part, &after) > 0 && !is_new(part)
            };
            let is_shown = matches!(standing, Standing::Differs(_) | Standing::Unknown);
            if !is_shown && !value.is_array() && !value.is_object() && parts.iter().any(is_kept) {
                return None;
            }
            if is_made_of(old, new, &[text(value).into()]) {
                fit = if parts.iter().any(is_new) {
                    Fit::Whole
                } else {
                    Fit::Words
                };
            }
        }
        Some(Suspect {
            subject,
            line: None,
            argument: String::new(),
            standing,
            fit,
        })
    }
}

/// How often `part` stands in `text`, and not within a longer word or number.
fn count(part: &str, text: &str) -> usize {
    let stands_alone = |(start, _): &(usize, &str)| {
        !text[..*start].ends_with(char::is_alphanumeric)
            && !text[start + part.len()..].starts_with(char::is_alphanumeric)
    };
    text.match_indices(part).filter(stands_alone).count()
}

/// The standing of a written object's attribute. None if it came out as planned.
fn standing(planned: Option<&Change>, object: &WrittenObject, name: &str) -> Option<Standing> {
    let untold = match object.operation {
        Operation::Update => Standing::Updated,
        _ => Standing::ProbablyUnknown,
    };
    let (Some(change), now) = (planned, object.attributes.get(name)) else {
        return Some(untold);
    };
    let is_new = matches!(change.action, Action::Create | Action::Read);
    if let Some(values) = &change.values {
        let path = [Segment::Key(name.to_owned())];
        let was = values.after().at(&path);
        let promise = match was.value {
            Value::Null => Promise::Empty,
            _ if !is_new && values.before().at(&path).value == was.value => Promise::Unchanged,
            _ => Promise::Value,
        };
        return match now.map(|now| differences(was, Side::plain(now)).is_empty()) {
            Some(false) => Some(Standing::Differs(promise)),
            _ if was.holds_unknown() => Some(Standing::Unknown),
            Some(true) => None,
            None => Some(Standing::Updated),
        };
    }
    let Some(printed) = &change.printed else {
        return Some(untold);
    };
    if printed.holds_unknown(name) {
        return Some(Standing::Unknown);
    }
    let shown = printed.scalars.iter().find(|value| value.keys == [name]);
    match (shown, now) {
        (Some(shown), Some(now)) => {
            let differs = text(&shown.after).trim() != text(now).trim();
            differs.then_some(Standing::Differs(Promise::Value))
        }
        _ if printed.changes(name) => Some(untold),
        _ if !is_new => Some(Standing::Unchanged),
        // A printed plan leaves out what is empty, and may not name a block that is unknown.
        (_, Some(now @ (Value::String(_) | Value::Number(_) | Value::Bool(true))))
            if !text(now).is_empty() =>
        {
            Some(Standing::Differs(Promise::Empty))
        }
        _ => Some(untold),
    }
}
