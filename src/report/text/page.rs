//! Lays out tfw's messages: a headline after `tfw: `, and indented lines under it.

use anstyle::Style;
use textwrap::core::display_width;

use crate::report::prose::{self, Part};
use crate::report::sanitise::{escape_markers, printable};

const PREFIX: &str = "tfw:";
const MARGIN: &str = "     ";
/// The widths to wrap at. Long lines are hard to read, and a very narrow terminal is better left to
/// wrap by itself.
const WIDTHS: std::ops::RangeInclusive<usize> = 40..=100;

pub struct Page {
    width: Option<usize>,
    margin: &'static str,
    text: String,
}

impl Page {
    pub fn new(width: Option<usize>) -> Self {
        Self {
            width: width.map(|width| width.clamp(*WIDTHS.start(), *WIDTHS.end())),
            margin: MARGIN,
            text: String::new(),
        }
    }

    /// A page with no prefix, margin, styles or wrapping.
    pub fn plain() -> Self {
        Self {
            margin: "",
            ..Self::new(None)
        }
    }

    pub fn finish(self) -> String {
        self.text
    }

    pub fn blank_line(&mut self) {
        if !self.text.is_empty() {
            self.text.push('\n');
        }
    }

    /// Starts a message. The tag follows in brackets, on the last line if it fits there.
    pub fn headline(&mut self, text: &str, style: Style, tag: Option<&str>) {
        let text = printable(text);
        let tag = tag.map(|tag| format!(" [{}]", prose::on_one_line(&printable(tag))));
        let words = prose::words(&text).into_iter().chain(tag.as_deref());
        for (index, line) in self.wrap(words, 0).iter().enumerate() {
            let line = escape_markers(line.trim_start());
            match index {
                _ if self.margin.is_empty() => self.verbatim(&line),
                0 => self.text += &format!("{style}{PREFIX} {line}{style:#}\n"),
                _ => self.text += &format!("{MARGIN}{style}{line}{style:#}\n"),
            }
        }
    }

    /// Adds a text whose first line is the headline.
    pub fn message(&mut self, message: &str) {
        let (first, rest) = message.split_once('\n').unwrap_or((message, ""));
        self.headline(first, Style::new(), None);
        self.prose("", rest);
    }

    /// Adds sentences and blocks. The marker leads the first line, and the others align after it.
    pub fn prose(&mut self, marker: &str, text: &str) {
        let hang = " ".repeat(marker.len());
        let mut lead = marker;
        for part in prose::parts(&printable(text)) {
            let (indent, lines) = match part {
                Part::Line(line) => ("", self.wrap(prose::words(line), hang.len())),
                Part::Block(block) => ("  ", block.lines().map(str::to_owned).collect()),
            };
            for line in lines {
                self.verbatim(&format!("{lead}{indent}{line}"));
                lead = &hang;
            }
        }
    }

    /// Adds a list, which may wrap only between its items.
    pub fn list(&mut self, label: &str, items: &[String]) {
        let last = items.len().saturating_sub(1);
        let items: Vec<_> = (items.iter().enumerate())
            .map(|(index, item)| format!("{item}{}", if index < last { "," } else { "" }))
            .collect();
        let hang = " ".repeat(label.len());
        let lines = self.wrap(items.iter().map(String::as_str), hang.len());
        for (index, line) in lines.iter().enumerate() {
            self.verbatim(&format!("{}{line}", if index == 0 { label } else { &hang }));
        }
    }

    pub fn verbatim(&mut self, text: &str) {
        for line in printable(text).lines() {
            self.text += escape_markers(&format!("{}{line}", self.margin)).trim_end();
            self.text.push('\n');
        }
    }

    fn wrap<'a>(&self, words: impl IntoIterator<Item = &'a str>, hang: usize) -> Vec<String> {
        let room = (self.width).map(|width| width.saturating_sub(MARGIN.len() + hang));
        let mut lines: Vec<String> = Vec::new();
        for word in words {
            let fits = |line: &str| {
                room.is_none_or(|room| display_width(line) + 1 + display_width(word) <= room)
            };
            match lines.last_mut() {
                Some(line) if fits(line) => line.extend([" ", word]),
                _ => lines.push(word.to_owned()),
            }
        }
        lines
    }
}
