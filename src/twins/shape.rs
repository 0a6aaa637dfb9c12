//! An object's values in one form, whether they come from plan JSON or from a printed plan.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use crate::parse::value_changes::tree::{self, DiffNode, NodeValue};
use crate::plan::{Segment, Side};

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Shape {
    /// Null, or an empty string, list or map, which providers do not keep apart.
    Empty,
    Unknown,
    /// Sensitive, and either not printed or not known yet.
    Secret,
    Scalar(Value),
    List(Vec<Shape>),
    /// It has no empty members.
    Map(BTreeMap<String, Shape>),
}

impl Shape {
    pub fn planned(side: Side) -> Self {
        let child = |segment| Self::planned(side.child(&segment));
        match side.value {
            _ if side.is_unknown() && side.is_sensitive() => Self::Secret,
            _ if side.is_unknown() => Self::Unknown,
            Value::Array(items) => Self::list((0..items.len()).map(Segment::Index).map(child)),
            Value::Object(_) => {
                let keys = BTreeSet::from_iter(side.keys()).into_iter();
                Self::map(keys.map(|key| (key.clone(), child(Segment::Key(key.clone())))))
            }
            scalar => Self::scalar(scalar),
        }
    }

    /// From the printed block of a create or a delete.
    pub fn printed(body: &str) -> Self {
        Self::of_members(&tree::parse(body))
    }

    fn of_members(nodes: &[DiffNode]) -> Self {
        let (mut attributes, mut blocks) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
        for node in nodes {
            match (node.key.clone(), &node.body) {
                (Some(key), NodeValue::Block(_)) => blocks.entry(key).or_default().push(node),
                (Some(key), _) => attributes.push((key, Self::of_node(node))),
                (None, _) => {}
            }
        }
        let blocks = blocks.into_iter().map(|(key, nodes)| {
            // Some engines print a list of blocks that is unknown as one block of unknowns.
            match Self::list(nodes.into_iter().map(Self::of_node)) {
                Self::List(all) if all.iter().all(Self::is_all_unknown) => (key, Self::Unknown),
                list => (key, list),
            }
        });
        Self::map(attributes.into_iter().chain(blocks))
    }

    fn of_node(node: &DiffNode) -> Self {
        match &node.body {
            NodeValue::Plain(value) | NodeValue::Changed(value, _) => {
                Self::planned(Side::plain(value))
            }
            NodeValue::Heredoc { old, new } => Self::scalar(&old.max(new).as_str().into()),
            NodeValue::Json { inner, .. } => match inner.first().and_then(document) {
                Some(document) => Self::scalar(&document.to_string().into()),
                None => Self::Unknown,
            },
            NodeValue::Object(nodes) | NodeValue::Block(nodes) => Self::of_members(nodes),
            NodeValue::List(nodes) => Self::list(nodes.iter().map(Self::of_node)),
            _ if node.holds_unknown => Self::Unknown,
            NodeValue::HiddenElements(_) | NodeValue::Unreadable => Self::Secret,
        }
    }

    /// A string loses the white space at its end, and a JSON document its layout, as in a printed
    /// plan.
    fn scalar(value: &Value) -> Self {
        let Value::String(text) = value else {
            return match value {
                Value::Null => Self::Empty,
                other => Self::Scalar(other.clone()),
            };
        };
        let is_document = text.trim_start().starts_with(['{', '[']);
        let document = is_document.then(|| serde_json::from_str::<Value>(text).ok());
        match (document.flatten(), text.trim_end()) {
            (Some(document), _) => Self::Scalar(document.to_string().into()),
            (None, "") => Self::Empty,
            (None, text) => Self::Scalar(text.into()),
        }
    }

    fn list(items: impl Iterator<Item = Self>) -> Self {
        let items = Vec::from_iter(items);
        match items.is_empty() {
            true => Self::Empty,
            false => Self::List(items),
        }
    }

    fn map(members: impl Iterator<Item = (String, Self)>) -> Self {
        let members = BTreeMap::from_iter(members.filter(|(_, value)| *value != Self::Empty));
        match members.is_empty() {
            true => Self::Empty,
            false => Self::Map(members),
        }
    }

    fn is_all_unknown(&self) -> bool {
        match self {
            Self::Map(members) => members.values().all(Self::is_all_unknown),
            other => *other == Self::Unknown,
        }
    }

    /// Whether it holds nothing but what a provider may store for an argument that is not set.
    pub fn is_unset(&self) -> bool {
        match self {
            Self::Empty | Self::Unknown | Self::Secret => true,
            Self::Scalar(value) => {
                *value == false || *value == "{}" || *value == "[]" || value.as_f64() == Some(0.0)
            }
            Self::List(items) => items.iter().all(Self::is_unset),
            Self::Map(members) => members.values().all(Self::is_unset),
        }
    }

    /// Each scalar that is set, with the name nearest above it.
    pub fn leaves<'a>(&'a self, name: &'a str, found: &mut Vec<(&'a str, &'a Value)>) {
        match self {
            Self::Scalar(value) if !self.is_unset() => found.push((name, value)),
            Self::List(items) => items.iter().for_each(|item| item.leaves(name, found)),
            Self::Map(members) => (members.iter()).for_each(|(key, it)| it.leaves(key, found)),
            _ => {}
        }
    }
}

/// The JSON document that the engine printed inside `jsonencode(...)`.
fn document(node: &DiffNode) -> Option<Value> {
    match &node.body {
        NodeValue::Plain(value) | NodeValue::Changed(value, _) => Some(value.clone()),
        NodeValue::Heredoc { old, new } => Some(old.max(new).as_str().into()),
        NodeValue::Json { inner, .. } => Some(document(inner.first()?)?.to_string().into()),
        NodeValue::List(nodes) => nodes.iter().map(document).collect(),
        NodeValue::Object(nodes) => (nodes.iter())
            .map(|node| Some((node.key.clone()?, document(node)?)))
            .collect(),
        _ => None,
    }
}
