//! The values that must not be shown, and where a text holds them.
//!
//! They are kept sorted, so there is no automaton to build however many and long they are.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound::{Included, Unbounded};
use std::ops::Range;

use super::decoded::{DecodedText, is_space};
use super::span::SecretSpan;
use super::{base64, coincidence};
use crate::model::after_quoted;
use crate::report::sanitise::printable;

/// The length from which a value counts anywhere. A shorter one counts only as a whole word, unless
/// it mixes letters and digits.
const DISTINCT: usize = 8;
/// Values that give nothing away.
const PUBLIC: &[&str] = &["", "true", "false", "null", "redacted", "{}", "[]"];

#[derive(Default)]
pub struct KnownSecrets {
    values: BTreeMap<Vec<u8>, Extent>,
    /// The values of ordinary variables.
    shown: HashSet<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Extent {
    /// A line or a member of a secret document, which may be no more than a name.
    Part,
    Whole,
}

impl KnownSecrets {
    /// Learns a value, and those of its parts that an error may quote alone.
    pub fn insert(&mut self, value: &str) {
        self.add(value, Extent::Whole);
        if value.contains('\n') {
            let lines = value.lines().filter(|line| line.trim().len() >= DISTINCT);
            lines.for_each(|line| self.add(line, Extent::Part));
        }
        if value.trim_start().starts_with(['{', '[']) {
            strings_in(value).for_each(|string| self.add(&string, Extent::Part));
        }
        if let Some(password) = url_password(value) {
            self.add(password, Extent::Whole);
        }
    }

    /// Learns an ordinary value, which being quoted inside a secret does not make one.
    pub fn exempt(&mut self, value: &str) {
        if let Some(password) = url_password(value) {
            self.add(password, Extent::Whole);
        }
        let value = folded(&printable(value));
        if self.values.get(&value) == Some(&Extent::Part) {
            self.values.remove(&value);
        }
        self.shown.insert(value);
    }

    fn add(&mut self, value: &str, extent: Extent) {
        let value = printable(value);
        let mut add = |spelling: &str| {
            let folded = folded(spelling);
            let is_public = |word: &&str| folded.eq_ignore_ascii_case(word.as_bytes());
            let is_shown = extent == Extent::Part && self.shown.contains(&folded);
            if !is_shown && !PUBLIC.iter().any(is_public) {
                let known = self.values.entry(folded).or_insert(extent);
                *known = extent.max(*known);
            }
        };
        add(&value);
        // A shell's quoting and HCL's templates have escapes of their own.
        if value.contains('\'') {
            add(&value.replace('\'', r"'\''"));
        }
        if value.contains("${") || value.contains("%{") {
            add(&value.replace("${", "$${").replace("%{", "%%{"));
        }
    }

    pub fn find(&self, text: &str) -> Vec<SecretSpan> {
        if self.values.is_empty() {
            return Vec::new();
        }
        let mut hits = Vec::new();
        for decoded in DecodedText::readings(text) {
            let bytes = &decoded.bytes;
            let whole = (0..bytes.len()).filter_map(|start| self.longest_at(bytes, start));
            for span in whole.chain(self.truncated(bytes)) {
                if coincidence::explains(bytes, &span) {
                    continue;
                }
                let ordinary = is_ordinary(&bytes[span.clone()]);
                let origin = decoded.origin(span);
                hits.extend(origin.map(|span| SecretSpan { span, ordinary }));
            }
        }
        let encoded = base64::words(text).filter(|word| self.is_encoded_in(&text[word.clone()]));
        hits.extend(encoded.map(|span| SecretSpan {
            span,
            ordinary: false,
        }));
        hits
    }

    /// Whether a word of base64 holds a value. A short one turns up in decoded noise by
    /// coincidence, so it must be all of the word.
    fn is_encoded_in(&self, word: &str) -> bool {
        const UNLIKELY: usize = 5;
        // What stands before the encoded text may be of the same alphabet.
        (0..4).any(|skipped| {
            let decoded = base64::decode(word.get(skipped..).unwrap_or_default());
            let bytes = folded(&String::from_utf8_lossy(&decoded));
            let mut found = (0..bytes.len()).filter_map(|start| self.longest_at(&bytes, start));
            let is_whole = skipped == 0 && word.len().is_multiple_of(4);
            found.any(|span| span.len() >= UNLIKELY || is_whole && span.len() == bytes.len())
        })
    }

    fn longest_at(&self, text: &[u8], start: usize) -> Option<Range<usize>> {
        let mut rest = &text[start..];
        while !rest.is_empty() {
            // Every value that `rest` starts with is a prefix of its predecessor too.
            let mut earlier = self.values.range::<[u8], _>((Unbounded, Included(rest)));
            let (value, _) = earlier.next_back()?;
            let shared = value.iter().zip(rest).take_while(|(a, b)| a == b).count();
            let span = start..start + shared;
            if shared < value.len() {
                rest = &rest[..shared];
            } else if is_distinct(value) || is_whole_word(text, &span) {
                return Some(span);
            } else {
                rest = &rest[..shared - 1];
            }
        }
        None
    }

    /// The beginnings of values that someone shortened with an ellipsis.
    fn truncated(&self, text: &[u8]) -> Vec<Range<usize>> {
        const REACH: usize = 1024;
        let begins_a_value = |span: &Range<usize>| {
            let part = &text[span.clone()];
            let mut later = self.values.range::<[u8], _>((Included(part), Unbounded));
            let is_continued = |(value, _): (&Vec<u8>, _)| value.starts_with(part);
            part.len() >= DISTINCT && later.next().is_some_and(is_continued)
        };
        let ellipses = ["...", "…"].into_iter();
        let ends = ellipses.flat_map(|mark| memchr::memmem::find_iter(text, mark));
        ends.filter_map(|end| {
            let mut spans = (end.saturating_sub(REACH)..end).map(|start| start..end);
            spans.find(begins_a_value)
        })
        .collect()
    }
}

/// The value as `DecodedText` folds it, less the origins, which take many times its size.
fn folded(value: &str) -> Vec<u8> {
    let words = value.as_bytes().split(is_space).filter(|w| !w.is_empty());
    let mut folded = Vec::with_capacity(value.len());
    for word in words {
        folded.extend((!folded.is_empty()).then_some(b' '));
        folded.extend_from_slice(word);
    }
    folded
}

fn is_distinct(value: &[u8]) -> bool {
    let mixes = value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
    value.len() >= DISTINCT || value.len() >= 5 && mixes
}

fn is_whole_word(text: &[u8], span: &Range<usize>) -> bool {
    let is_letter = |at: usize| text.get(at).is_some_and(u8::is_ascii_alphanumeric);
    let splits_a_word = |at: usize| at > 0 && is_letter(at - 1) && is_letter(at);
    !splits_a_word(span.start) && !splits_a_word(span.end)
}

/// Whether the value is a word or a small number, such as any sentence might hold.
fn is_ordinary(value: &[u8]) -> bool {
    let is_word = value.len() <= 14 && value.iter().skip(1).all(u8::is_ascii_lowercase);
    is_word || value.len() <= 3 || value.len() <= 5 && value.iter().all(u8::is_ascii_digit)
}

/// The strings of a JSON or HCL collection, without its keys.
fn strings_in(collection: &str) -> impl Iterator<Item = String> {
    let mut rest = collection;
    std::iter::from_fn(move || {
        loop {
            rest = &rest[rest.find('"')?..];
            let (literal, after) = rest.split_at(rest.len() - after_quoted(rest)?.len());
            rest = after;
            if !after.trim_start().starts_with([':', '=']) {
                let raw = || literal.trim_matches('"').to_owned();
                return Some(serde_json::from_str(literal).unwrap_or_else(|_| raw()));
            }
        }
    })
}

fn url_password(value: &str) -> Option<&str> {
    let authority = value.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}
