//! Something wrong in a pattern file, with its line.

use std::fmt;
use std::path::{Path, PathBuf};

use toml::Spanned;

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Mistake {
    pub file: PathBuf,
    pub line: usize,
    pub message: String,
}

impl fmt::Display for Mistake {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let message = self.message.replace(char::is_control, " ");
        write!(f, "{}:{}: {message}", self.file.display(), self.line)
    }
}

/// Gathers the mistakes of one file.
pub struct Mistakes<'a> {
    file: &'a Path,
    text: &'a str,
    pub found: Vec<Mistake>,
}

impl<'a> Mistakes<'a> {
    pub fn new(file: &'a Path, text: &'a str) -> Self {
        Self {
            file,
            text,
            found: Vec::new(),
        }
    }

    pub fn add<T>(&mut self, place: &Spanned<T>, message: impl Into<String>) {
        self.add_at(place.span().start, message.into());
    }

    /// For a mistake that ends the reading of the file.
    pub fn only(mut self, offset: usize, message: String) -> Vec<Mistake> {
        self.add_at(offset, message);
        self.found
    }

    /// For a file that is no TOML, or has the wrong keys.
    pub fn malformed(self, error: &toml::de::Error) -> Vec<Mistake> {
        let offset = error.span().map_or(0, |span| span.start);
        self.only(offset, error.message().trim().replace('\n', "; "))
    }

    fn add_at(&mut self, offset: usize, message: String) {
        let line = self
            .text
            .bytes()
            .take(offset)
            .filter(|b| *b == b'\n')
            .count()
            + 1;
        self.found.push(Mistake {
            file: self.file.to_owned(),
            line,
            message,
        });
    }
}

/// The candidate that `typed` is most likely a slip for.
pub fn nearest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let likeness = |candidate: &str| strsim::normalized_damerau_levenshtein(typed, candidate);
    let close = candidates
        .into_iter()
        .filter(|c| likeness(c) >= 0.7 || (typed.len() > 4 && c.contains(typed)));
    close.max_by(|a, b| likeness(a).total_cmp(&likeness(b)))
}
