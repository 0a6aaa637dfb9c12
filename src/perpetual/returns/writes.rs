//! What the printed block of a change writes, attribute by attribute.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::model::join_path;
use crate::parse::value_changes::tree::{self, DiffMark, DiffNode, NodeValue};
use crate::source::names_a_credential;

/// One value that a change sets or removes. A list in which elements come or go is one value.
#[derive(Debug, Clone, Default)]
pub struct AttributeWrite {
    /// Its path, which ends at a JSON document.
    pub attribute: String,
    /// All that the plan shows of where it is, with the names of blocks and the path in a document.
    pub place: String,
    pub value: WrittenValue,
    pub forces_replacement: bool,
    /// The types of the blocks that it is in, outermost first.
    pub blocks: Vec<String>,
    /// One of those has no name to tell it from a block that the engine hides.
    pub is_in_nameless_block: bool,
    /// Starts with a dot or a bracket. None outside a document.
    path_in_document: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub enum WrittenValue {
    Plain(Value, Value),
    /// What is shown of a list before and after.
    Elements {
        old: Value,
        new: Value,
        are_blocks: bool,
        /// The parts of `new` that are known only after the apply.
        unknown: Vec<String>,
    },
    /// Only white space changes, and the engine shows neither side.
    Spacing,
    Unknown,
    /// It is sensitive, or named like a credential, or not understood.
    #[default]
    Hidden,
}

pub fn in_block(body: &str) -> Vec<AttributeWrite> {
    walk(body, None)
}

/// The same for the block of an object that is to be created.
pub fn in_new_block(body: &str) -> Vec<AttributeWrite> {
    walk(body, Some(DiffMark::Added))
}

fn walk(body: &str, whole: Option<DiffMark>) -> Vec<AttributeWrite> {
    let mut found = Vec::new();
    AttributeWrite::default().members(&tree::parse(body), whole, &mut found);
    found
}

impl AttributeWrite {
    /// Whether it only swaps `null` and a value that says as little.
    pub fn swaps_empty_values(&self) -> bool {
        let is_empty = |value: &Value| {
            let empty = [json!(null), json!(""), json!(0), json!(false)];
            empty.contains(value) || *value == json!([]) || *value == json!({})
        };
        matches!(&self.value, WrittenValue::Plain(old, new) if is_empty(old) && is_empty(new))
    }

    pub fn removes(&self) -> bool {
        matches!(self.value, WrittenValue::Plain(_, Value::Null))
    }

    /// Whether it is an entry of a map or a document, or a member of a block.
    pub fn is_nested(&self) -> bool {
        self.place.contains(['.', '['])
    }

    /// Whether it gives another value to a member of a document, outside any list. An edit to a
    /// document also shows all that the service had added to it, retyped or put in another order.
    pub fn alters_plain_member(&self) -> bool {
        let WrittenValue::Plain(old, new) = &self.value else {
            return false;
        };
        let text = |value: &Value| value.to_string().trim_matches('"').to_lowercase();
        let is_plain = |value: &Value| !(value.is_null() || value.is_array());
        let mut path = self
            .path_in_document
            .iter()
            .flat_map(|path| path.split('[').skip(1));
        is_plain(old)
            && is_plain(new)
            && text(old) != text(new)
            && path.all(|step| step.starts_with('"'))
    }

    /// The same, with a path that goes on into its document.
    pub fn as_part_of_document(&self) -> Self {
        let mut part = self.clone();
        part.attribute += self.path_in_document.as_deref().unwrap_or_default();
        part
    }

    fn step(&self, extend: impl Fn(&str) -> String) -> Self {
        let mut inner = self.clone();
        inner.place = extend(&self.place);
        match &self.path_in_document {
            Some(_) => {
                inner.path_in_document = Some(
                    extend(&self.as_part_of_document().attribute).split_off(self.attribute.len()),
                )
            }
            None => inner.attribute = extend(&self.attribute),
        }
        inner
    }

    /// `whole` is the mark of a value around these that is added or removed as one.
    fn members(&self, nodes: &[DiffNode], whole: Option<DiffMark>, found: &mut Vec<Self>) {
        let mut blocks: BTreeMap<&str, Vec<&DiffNode>> = BTreeMap::new();
        let changing = nodes.iter().filter(|n| whole.is_some() || !is_kept(n));
        for (key, node) in changing.filter_map(|node| Some((node.key.as_deref()?, node))) {
            if let NodeValue::Block(_) = node.body {
                blocks.entry(key).or_default().push(node);
                continue;
            }
            let inner = self.step(|path| join_path(path, key));
            match names_a_credential(key) {
                true => found.push(inner.with(unreadable(node), node.holds_forcing())),
                false => inner.node(node, whole, found),
            }
        }
        for key in blocks.into_keys() {
            let mut inner = self.step(|path| join_path(path, key));
            inner.blocks.push(key.to_owned());
            let all = nodes.iter().filter(|n| n.key.as_deref() == Some(key));
            inner.elements(&Vec::from_iter(all), whole, found);
        }
    }

    fn elements(self, nodes: &[&DiffNode], whole: Option<DiffMark>, found: &mut Vec<Self>) {
        let comes_or_goes = |n: &&DiffNode| matches!(n.mark, DiffMark::Added | DiffMark::Removed);
        // A new object's only block is where a later update will find it.
        let is_sole_block = nodes.len() == 1 && is_block(nodes[0]);
        if nodes.iter().any(comes_or_goes) && !(is_sole_block && whole == Some(DiffMark::Added)) {
            let forces = nodes.iter().any(|node| node.holds_forcing());
            let value = self.whole_list(nodes).unwrap_or_default();
            return found.push(self.with(value, forces));
        }
        let mut index = 0_usize;
        for node in nodes {
            if !is_kept(node) {
                let mut inner = self.step(|path| format!("{path}[{index}]"));
                match name_of_block(node) {
                    Some(name) => inner.place += &format!("({name})"),
                    None => inner.is_in_nameless_block |= is_block(node),
                }
                inner.node(node, whole, found);
            }
            index = index.saturating_add(match node.body {
                NodeValue::HiddenElements(count) => count,
                _ => 1,
            });
        }
    }

    fn node(mut self, node: &DiffNode, whole: Option<DiffMark>, found: &mut Vec<Self>) {
        self.forces_replacement |= node.forces_replacement;
        let mark = whole.unwrap_or(node.mark);
        let whole = Some(mark).filter(|mark| *mark != DiffMark::Updated);
        let (count, at) = (found.len(), self.clone());
        let plain = |old: Value, new: Value| match mark {
            DiffMark::Added => WrittenValue::Plain(Value::Null, new),
            DiffMark::Removed => WrittenValue::Plain(old, Value::Null),
            _ => WrittenValue::Plain(old, new),
        };
        let mut value = unreadable(node);
        match &node.body {
            NodeValue::Json { respaced: true, .. } => value = WrittenValue::Spacing,
            NodeValue::Heredoc { old, new } if whole.is_none() && old == new => {
                value = WrittenValue::Spacing;
            }
            NodeValue::Heredoc { old, new } => value = plain(json!(old), json!(new)),
            NodeValue::Changed(old, new) => value = plain(old.clone(), new.clone()),
            NodeValue::Plain(only) if whole.is_some() => value = plain(only.clone(), only.clone()),
            NodeValue::Object(nodes) | NodeValue::Block(nodes) => self.members(nodes, whole, found),
            NodeValue::List(nodes) => self.elements(&Vec::from_iter(nodes), whole, found),
            NodeValue::Json { inner, .. } => {
                self.path_in_document.get_or_insert_default();
                match &inner[..] {
                    [document] => self.node(document, whole, found),
                    _ => self.elements(&Vec::from_iter(inner), whole, found),
                }
            }
            NodeValue::Plain(_) | NodeValue::HiddenElements(_) | NodeValue::Unreadable => {}
        }
        if found.len() == count {
            found.push(at.with(value, false));
        }
    }

    fn with(mut self, value: WrittenValue, forces_replacement: bool) -> Self {
        self.value = value;
        self.forces_replacement |= forces_replacement;
        self
    }

    /// None if any part is hidden.
    fn whole_list(&self, nodes: &[&DiffNode]) -> Option<WrittenValue> {
        let side = |absent, unknown: &mut Vec<String>| {
            let present = nodes.iter().filter(|node| node.mark != absent);
            let path = format!("{}[0]", self.attribute);
            (present.map(|node| shown(node, absent, &path, unknown))).collect::<Option<Value>>()
        };
        let mut unknown = Vec::new();
        let old = side(DiffMark::Added, &mut Vec::new())?;
        let new = side(DiffMark::Removed, &mut unknown)?;
        let are_blocks = nodes.iter().any(|node| is_block(node));
        // Hidden blocks leave no trace among these, so only what goes tells two removals apart.
        let only_removes = are_blocks && nodes.iter().all(|n| n.mark != DiffMark::Added);
        Some(WrittenValue::Elements {
            new: if only_removes { json!([new, old]) } else { new },
            old,
            are_blocks,
            unknown,
        })
    }
}

/// The side of a node that lacks what is marked `absent`. None if any part is hidden.
fn shown(
    node: &DiffNode,
    absent: DiffMark,
    path: &str,
    unknown: &mut Vec<String>,
) -> Option<Value> {
    let is_old = absent == DiffMark::Added;
    let value = match &node.body {
        NodeValue::Unreadable if node.holds_unknown => {
            unknown.push(path.to_owned());
            return Some(Value::Null);
        }
        NodeValue::Unreadable => return None,
        _ if node.key.as_deref().is_some_and(names_a_credential) => return None,
        NodeValue::Plain(value) => value.clone(),
        NodeValue::Changed(old, new) => if is_old { old } else { new }.clone(),
        NodeValue::Heredoc { old, new } => json!(if is_old { old } else { new }),
        NodeValue::HiddenElements(count) => json!({ "hidden": count }),
        NodeValue::Block(nodes) if nodes.is_empty() => return None,
        NodeValue::Json { inner: nodes, .. }
        | NodeValue::Object(nodes)
        | NodeValue::Block(nodes)
        | NodeValue::List(nodes) => {
            let member = |inner: &DiffNode| {
                let path = match &inner.key {
                    Some(key) if is_block(inner) => join_path(path, key) + "[0]",
                    Some(key) => join_path(path, key),
                    None => format!("{path}[0]"),
                };
                shown(inner, absent, &path, unknown)
            };
            let present = nodes.iter().filter(|node| node.mark != absent);
            present.map(member).collect::<Option<_>>()?
        }
    };
    Some(json!([node.key, value]))
}

fn unreadable(node: &DiffNode) -> WrittenValue {
    match node.holds_unknown {
        true => WrittenValue::Unknown,
        false => WrittenValue::Hidden,
    }
}

fn is_kept(node: &DiffNode) -> bool {
    node.mark == DiffMark::Kept
}

fn is_block(node: &DiffNode) -> bool {
    matches!(node.body, NodeValue::Block(_))
}

/// The engine prints a block's `name` even where it stays as it is.
fn name_of_block(node: &DiffNode) -> Option<&Value> {
    let NodeValue::Block(members) = &node.body else {
        return None;
    };
    let name = members.iter().find(|n| n.key.as_deref() == Some("name"))?;
    match &name.body {
        NodeValue::Plain(name) | NodeValue::Changed(_, name) => Some(name),
        _ => None,
    }
}
