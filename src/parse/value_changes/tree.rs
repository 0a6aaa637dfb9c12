//! The text of one resource in a printed plan, as a tree. Brackets give the nesting.

use std::str::Lines;

use serde_json::Value;

const DEEPEST: usize = 48;
/// From the start of an attribute's name to the start of its heredoc's text.
const HEREDOC_INDENT: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum DiffMark {
    Kept,
    Added,
    Removed,
    Updated,
}

#[derive(Debug, Clone, PartialEq)]
pub struct DiffNode {
    pub mark: DiffMark,
    /// None for an element of a list.
    pub key: Option<String>,
    pub forces_replacement: bool,
    /// It, or a part of it, is known only after the apply.
    pub holds_unknown: bool,
    pub body: NodeValue,
}

#[derive(Debug, Clone, PartialEq)]
pub enum NodeValue {
    Plain(Value),
    Changed(Value, Value),
    Heredoc {
        old: String,
        new: String,
    },
    Json {
        inner: Vec<DiffNode>,
        respaced: bool,
    },
    Object(Vec<DiffNode>),
    Block(Vec<DiffNode>),
    List(Vec<DiffNode>),
    HiddenElements(usize),
    /// Sensitive, unknown, cut short or not understood.
    Unreadable,
}

impl DiffNode {
    pub fn holds_forcing(&self) -> bool {
        self.forces_replacement || self.body.children().iter().any(Self::holds_forcing)
    }
}

impl NodeValue {
    fn children(&self) -> &[DiffNode] {
        match self {
            Self::Json { inner, .. }
            | Self::Object(inner)
            | Self::Block(inner)
            | Self::List(inner) => inner,
            _ => &[],
        }
    }
}

pub fn parse(text: &str) -> Vec<DiffNode> {
    let mut parser = TreeParser {
        lines: text.lines(),
        line: "",
    };
    let mut nodes = Vec::new();
    // A bracket that closes more than was opened, such as the resource's own, ends nothing.
    loop {
        let (more, tail) = parser.nodes(0);
        nodes.extend(more);
        if tail.is_none() {
            return nodes;
        }
    }
}

/// The column of the text of the heredoc that this line opens, if it opens one.
pub fn opened_heredoc(line: &str) -> Option<usize> {
    let code = line.trim_end();
    let code = code.strip_suffix(" # forces replacement").unwrap_or(code);
    let opens = code.ends_with("<<-EOT") || code.ends_with("<<~EOT");
    opens.then(|| line.len() - split_mark(line.trim_start()).1.len() + HEREDOC_INDENT)
}

/// Whether the line ends a heredoc. Its text stands to the right of the mark's column, so anything
/// further left does.
pub fn ends_heredoc(line: &str, column: usize) -> bool {
    let text = line.trim_start();
    let indent = line.len() - text.len();
    indent + 2 < column && !text.is_empty() && split_mark(text).0 == DiffMark::Kept
}

struct TreeParser<'a> {
    lines: Lines<'a>,
    /// The line last read.
    line: &'a str,
}

impl<'a> TreeParser<'a> {
    /// Reads up to a closing bracket, and returns what follows it. None if the text ends first.
    fn nodes(&mut self, depth: usize) -> (Vec<DiffNode>, Option<&'a str>) {
        let mut nodes = Vec::new();
        while let Some(line) = self.lines.next() {
            self.line = line;
            let (mark, text) = split_mark(line.trim());
            if let Some(tail) = text.strip_prefix(['}', ']', ')']) {
                return (nodes, Some(tail));
            }
            if let Some(comment) = text.strip_prefix('#') {
                nodes.extend(hidden_elements(comment));
            } else if !text.is_empty() {
                nodes.push(self.node(mark, text, depth));
            }
        }
        (nodes, None)
    }

    fn node(&mut self, mark: DiffMark, text: &'a str, depth: usize) -> DiffNode {
        let (key, is_block, rest) = split_key(text);
        let (mut body, mut tail) = self.value(rest, depth);
        let holds_unknown = [rest, tail].into_iter().any(ends_in_unknown)
            || body.children().iter().any(|node| node.holds_unknown);
        if let Some(next) = tail.trim_start().strip_prefix("-> ") {
            let after;
            (after, tail) = self.value(next, depth);
            body = match (body, after) {
                (body, NodeValue::Plain(Value::Null)) if mark == DiffMark::Removed => body,
                (old, new) => match (literal(old), literal(new)) {
                    (Some(old), Some(new)) => NodeValue::Changed(old, new),
                    _ => NodeValue::Unreadable,
                },
            };
        }
        let says_forcing = |text: &str| {
            let text = text.trim_end_matches([' ', ',']);
            text.ends_with("forces replacement") || text.ends_with("force replacement")
        };
        DiffNode {
            mark,
            key,
            holds_unknown,
            forces_replacement: says_forcing(text) || says_forcing(tail),
            body: match body {
                NodeValue::Object(nodes) if is_block => NodeValue::Block(nodes),
                body => body,
            },
        }
    }

    /// One value, which may run over many lines, and the rest of its last line.
    fn value(&mut self, text: &'a str, depth: usize) -> (NodeValue, &'a str) {
        if text.starts_with("<<") {
            return self.heredoc();
        }
        let code = text.split(" #").next().unwrap_or(text).trim_end();
        if !matches!(code, "{" | "[" | "jsonencode(") {
            return scalar(text);
        }
        if depth >= DEEPEST {
            self.lines = "".lines();
            return (NodeValue::Unreadable, "");
        }
        let (inner, tail) = self.nodes(depth + 1);
        let body = match code {
            "{" => NodeValue::Object(inner),
            "[" => NodeValue::List(inner),
            _ => NodeValue::Json {
                inner,
                respaced: text.contains("# whitespace changes"),
            },
        };
        match (tail, &body) {
            // The attributes that a cut text does show are true. Half a list is not.
            (None, NodeValue::Object(_) | NodeValue::Json { respaced: true, .. }) => (body, ""),
            (None, _) => (NodeValue::Unreadable, ""),
            (Some(tail), _) => (body, tail),
        }
    }

    fn heredoc(&mut self) -> (NodeValue, &'a str) {
        let Some(column) = opened_heredoc(self.line) else {
            return (NodeValue::Unreadable, "");
        };
        let (mut old, mut new) = (Vec::new(), Vec::new());
        for line in self.lines.by_ref() {
            self.line = line;
            if ends_heredoc(line, column) {
                let (old, new) = (old.join("\n"), new.join("\n"));
                return match line.trim().strip_prefix("EOT") {
                    Some(tail) => (NodeValue::Heredoc { old, new }, tail),
                    None => (NodeValue::Unreadable, ""),
                };
            }
            let (margin, text) = line.split_at_checked(column).unwrap_or((line, ""));
            if margin.trim() != "+" {
                old.push(text);
            }
            if margin.trim() != "-" {
                new.push(text);
            }
        }
        (NodeValue::Unreadable, "")
    }
}

fn ends_in_unknown(text: &str) -> bool {
    let code = text.trim_end().trim_end_matches(" # forces replacement");
    code.trim_end_matches(',').ends_with("(known after apply)")
}

/// One side of an arrow. It is a list where a value changes its type.
fn literal(body: NodeValue) -> Option<Value> {
    match body {
        NodeValue::Plain(value) => Some(value),
        NodeValue::List(nodes) => nodes.into_iter().map(|node| literal(node.body)).collect(),
        _ => None,
    }
}

/// Splits a line into its mark and the rest. `!` is the diff format's spelling of `~`.
fn split_mark(text: &str) -> (DiffMark, &str) {
    match text.split_once(' ').unwrap_or((text, "")) {
        ("+", rest) => (DiffMark::Added, rest.trim_start()),
        ("-", rest) => (DiffMark::Removed, rest.trim_start()),
        ("~" | "!", rest) => (DiffMark::Updated, rest.trim_start()),
        _ => (DiffMark::Kept, text),
    }
}

/// The name before ` = ` or before a block's brace, whether it is a block's, and the rest.
pub fn split_key(text: &str) -> (Option<String>, bool, &str) {
    let (key, rest) = quoted(text).unwrap_or_else(|| {
        let (word, rest) = text.split_once(' ').unwrap_or((text, ""));
        (word.to_owned(), rest)
    });
    let rest = rest.trim_start();
    if let Some(value) = rest.strip_prefix("= ") {
        return (Some(key), false, value.trim_start());
    }
    let after_label = quoted(rest).map_or(rest, |(_, rest)| rest.trim_start());
    match after_label.starts_with('{') {
        true => (Some(key), true, after_label),
        false => (None, false, text),
    }
}

fn scalar(text: &str) -> (NodeValue, &str) {
    if let Some((string, tail)) = quoted(text) {
        return (NodeValue::Plain(Value::String(string)), tail);
    }
    for empty in ["{}", "[]"] {
        let call = text.strip_prefix("jsonencode(");
        if let Some(tail) = call.and_then(|rest| rest.strip_prefix(empty)?.strip_prefix(')')) {
            return (NodeValue::Plain(empty.into()), tail);
        }
    }
    if text.starts_with('(') {
        let tail = text.split_once(')').map_or("", |(_, tail)| tail);
        return (NodeValue::Unreadable, tail);
    }
    let (word, tail) = text.split_at(text.find([' ', ',']).unwrap_or(text.len()));
    let value = serde_json::from_str(word);
    (value.map_or(NodeValue::Unreadable, NodeValue::Plain), tail)
}

/// The string that starts `text`, and the rest. The engine quotes as Go does, which for printable
/// text is as JSON does.
pub fn quoted(text: &str) -> Option<(String, &str)> {
    if !text.starts_with('"') {
        return None;
    }
    let mut strings = serde_json::Deserializer::from_str(text).into_iter::<String>();
    let string = strings.next()?.ok()?;
    Some((string, text.get(strings.byte_offset()..)?))
}

fn hidden_elements(comment: &str) -> Option<DiffNode> {
    let remark = comment.strip_prefix(" (")?;
    let (count, _) = remark.split_once(" unchanged element")?;
    Some(DiffNode {
        mark: DiffMark::Kept,
        key: None,
        forces_replacement: false,
        holds_unknown: false,
        body: NodeValue::HiddenElements(count.parse().ok()?),
    })
}
