//! Edits as replaced byte ranges, so that everything around them stays as it is.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::path::Path;

use serde_json::Value;

use super::file::SourceFile;
use super::syntax;

#[derive(Debug, Clone)]
pub struct Splice<'a> {
    pub file: &'a SourceFile,
    pub span: Range<usize>,
    pub text: String,
    /// Where the file spells the value that the edit is about, which may be shown.
    pub subject: Range<usize>,
}

/// A file, and the text that it has after some splices.
#[derive(Debug)]
pub struct Revision<'a> {
    pub file: &'a SourceFile,
    pub text: String,
}

impl PartialEq for Splice<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.file.path == other.file.path && self.span == other.span && self.text == other.text
    }
}

impl<'a> Splice<'a> {
    /// Adds a block, given in whole lines, to the end of a file. An empty file first gets the line
    /// `heading`, once for all blocks.
    pub fn appending(file: &'a SourceFile, heading: &str, block: &str) -> Vec<Self> {
        let opening = match file.text.trim_start_matches('\u{feff}') {
            "" => Some(format!("{heading}\n")),
            text => (!text.ends_with('\n')).then(|| "\n".to_owned()),
        };
        let line_end = if file.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        let end = file.text.len()..file.text.len();
        let at_end = |text: String| Self {
            file,
            span: end.clone(),
            text: text.replace('\n', line_end),
            subject: end.clone(),
        };
        let texts = opening.into_iter().chain([format!("\n{block}")]);
        texts.map(at_end).collect()
    }

    /// Whether it edits a local, a variable's default or a variables file.
    pub fn is_in_a_definition(&self) -> bool {
        let mut blocks = self.file.body.blocks.iter();
        let block = blocks.rfind(|block| block.span.start <= self.span.start);
        block.is_none_or(|block| matches!(&*block.kind, "locals" | "variable"))
    }
}

/// The subject of each splice that edits `file`.
pub fn subjects_in<'a: 's, 's>(
    file: &SourceFile,
    splices: impl IntoIterator<Item = &'s Splice<'a>>,
) -> Vec<Range<usize>> {
    let own = splices.into_iter().filter(|s| s.file.path == file.path);
    own.map(|splice| splice.subject.clone()).collect()
}

/// Applies splices to their files' texts; equal ones count once. None if two overlap, or if a file
/// would no longer parse.
pub fn revise<'a: 's, 's>(
    splices: impl IntoIterator<Item = &'s Splice<'a>>,
) -> Option<Vec<Revision<'a>>> {
    let mut by_file: BTreeMap<&Path, Vec<&Splice>> = BTreeMap::new();
    for splice in splices {
        by_file.entry(&splice.file.path).or_default().push(splice);
    }
    by_file.into_values().map(revise_file).collect()
}

fn revise_file<'a>(mut splices: Vec<&Splice<'a>>) -> Option<Revision<'a>> {
    splices.sort_by_key(|splice| (splice.span.start, splice.span.end));
    let mut seen = HashSet::new();
    splices.retain(|splice| seen.insert((splice.span.clone(), splice.text.clone())));
    let file = splices.first()?.file;
    let (mut text, mut done) = (String::new(), 0);
    for splice in splices {
        text.push_str(file.text.get(done..splice.span.start)?);
        text.push_str(&splice.text);
        done = splice.span.end;
    }
    text.push_str(file.text.get(done..)?);
    syntax::parse(&text).map(|_| Revision { file, text })
}

/// A value as an HCL expression on one line.
pub fn spell(value: &Value) -> String {
    let joined = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::String(text) => quote(text),
        Value::Array(items) => format!("[{}]", joined(items.iter().map(spell).collect())),
        Value::Object(members) if !members.is_empty() => {
            let member = |(key, value): (&String, _)| format!("{} = {}", quote(key), spell(value));
            format!("{{ {} }}", joined(members.iter().map(member).collect()))
        }
        other => other.to_string(),
    }
}

fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for c in text.replace("${", "$${").replace("%{", "%%{").chars() {
        match c {
            '"' | '\\' | '\n' | '\r' | '\t' => quoted.extend(c.escape_default()),
            c if c.is_control() => quoted += &format!("\\u{:04x}", u32::from(c)),
            c => quoted.push(c),
        }
    }
    quoted + "\""
}
