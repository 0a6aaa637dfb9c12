//! What the stages of `tfw fix` have to say. It is told, redacted, once the files are written.

use crate::catalog::Finding;
use crate::report::{Console, Redactor, text};

pub enum Remark {
    /// Findings, in full.
    Advice(Vec<Finding>),
    /// What is left for the reader to do.
    Open(String),
    /// What was found or written, which `--quiet` drops.
    Done(String),
}

impl Remark {
    pub fn tell(&self, console: &mut Console, redactor: &Redactor) {
        match self {
            Self::Advice(findings) => {
                let findings: Vec<_> = findings.iter().map(|f| redactor.finding(f)).collect();
                console.show(&text::full(&findings, console.width()));
            }
            Self::Open(message) => console.tell(&redactor.text(message)),
            Self::Done(message) => console.comment(&redactor.text(message)),
        }
    }
}

/// A headline with indented lines below it.
pub fn list(headline: &str, lines: impl Iterator<Item = String>) -> String {
    lines.fold(headline.to_owned(), |text, line| text + "\n  " + &line)
}
