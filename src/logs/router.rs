//! Recovers the engine's own lines from those of a log, and sorts them by unit: Terragrunt, Compose
//! and matrix jobs interleave the lines of several engines.

use std::collections::{HashMap, VecDeque};

use super::boxes::has_edge;
use super::prefix::{self, Anchor, Prefixes};
use super::terragrunt::TerragruntLines;
use super::unit::UnitReader;
use super::{envelope, repair};
use crate::parse::collector::Collector;
use crate::parse::debug_log::debug_message;
use crate::parse::errors::openings::after_error_label;
use crate::parse::lines::{Line, plain};
use crate::parse::text::{before, starts_with_any};

/// The most units, and the most prefixes, that one log may have.
const MOST_UNITS: usize = 2_000;
const LONGEST_NAME: usize = 1024;
/// How many lines on each side can vouch for a prefix.
const REACH: usize = 3;
/// The number of lines within which a paste shows that it starts inside an error.
const START_OF_LOG: usize = 3;

#[derive(Default)]
pub struct UnitRouter {
    /// The line to be routed next, with its neighbours. Their buffers are used again.
    window: VecDeque<HeldLine>,
    next: usize,
    prefixes: Prefixes,
    by_name: HashMap<String, usize>,
    units: Vec<UnitReader>,
    latest: usize,
    /// The latest line had a timestamp.
    stamped: bool,
    /// The latest unit's error had a prefix on its first line only, and takes the bare lines.
    adopting: bool,
    /// The name of the unit that the line being routed belongs to.
    name: String,
    terragrunt: TerragruntLines,
}

#[derive(Default)]
struct HeldLine {
    text: String,
    cut: bool,
}

impl UnitRouter {
    pub fn push(&mut self, line: Line, collector: &mut Collector) {
        let text = repair::repair(line.text);
        match envelope::unpack(&text) {
            Some(packed) => {
                let packed = plain(&packed);
                for text in packed.strip_suffix('\n').unwrap_or(&packed).split('\n') {
                    self.hold(&repair::repair(text), line.cut, collector);
                }
            }
            None => self.hold(&text, line.cut, collector),
        }
    }

    /// Routes the lines that are still held, and returns the units, with what Terragrunt wrote.
    pub fn finish(mut self, collector: &mut Collector) -> (Vec<UnitReader>, TerragruntLines) {
        while self.next < self.window.len() {
            self.route_next(collector);
        }
        (self.units, self.terragrunt)
    }

    fn hold(&mut self, text: &str, cut: bool, collector: &mut Collector) {
        let mut held = HeldLine::default();
        if self.next > REACH {
            held = self.window.pop_front().unwrap_or_default();
            self.next -= 1;
        }
        text.clone_into(&mut held.text);
        held.cut = cut;
        self.window.push_back(held);
        if self.window.len() - self.next > REACH {
            self.route_next(collector);
        }
    }

    fn route_next(&mut self, collector: &mut Collector) {
        let slot = self.window.get_mut(self.next);
        let held = slot.map(std::mem::take).unwrap_or_default();
        self.route(&held, collector);
        self.terragrunt.note(&held.text, collector.line_number);
        if let Some(slot) = self.window.get_mut(self.next) {
            *slot = held;
        }
        self.next += 1;
    }

    fn route(&mut self, held: &HeldLine, collector: &mut Collector) {
        let (job, line) = self.strip_stamp(&held.text);
        let mut text = self.strip_prefix(job, line);
        if let Some(shape) = self.new_prefix(line, text, collector.line_number) {
            if self.prefixes.len() < MOST_UNITS {
                self.prefixes.learn(shape);
                text = self.strip_prefix(job, line);
            } else {
                let reason = "The log has more than 2,000 different line prefixes.";
                collector.limits.mark_incomplete(reason);
            }
        }
        let in_error = self.units.get(self.latest).is_some_and(|unit| {
            unit.run.scanner.has_just_opened() || self.adopting && unit.run.scanner.is_open()
        });
        self.adopting = self.name.is_empty() && in_error;
        if !self.adopting {
            self.choose_unit(collector);
        }
        if let Some(unit) = self.units.get_mut(self.latest) {
            if !unit.run.scanner.is_open() {
                text = without_opening_quote(text);
            }
            let (text, cut) = (envelope::strip_error_mark(text), held.cut);
            unit.push(Line { text, cut }, collector);
        }
    }

    fn strip_stamp<'a>(&mut self, line: &'a str) -> (&'a str, &'a str) {
        let unit = self.units.get(self.latest);
        let in_error = unit.is_some_and(|unit| unit.run.scanner.is_open());
        // A wrap can put a date first on a line, and `TF_LOG` lines are known by their timestamp.
        let is_content = in_error && !self.stamped;
        let stripped = envelope::strip_stamp(line).filter(|(_, rest)| {
            // A logger can put the very same timestamp and level before the engine's lines.
            let is_debug = debug_message(line).is_some_and(|message| {
                let starts_box = message.ends_with('╷') || message.contains("│ Error: ");
                let is_relayed = starts_with_any(rest, &["[INFO]", "[ERROR]"])
                    && (starts_box || prefix::is_anchor(message));
                !is_relayed && self.prefixes.strip(rest, &mut self.name).len() == rest.len()
            });
            !is_debug && (!is_content || starts_diagnostic(rest))
        });
        if !line.is_empty() {
            self.stamped = stripped.is_some();
        }
        stripped.unwrap_or(("", line))
    }

    /// The line without its prefix, which names the unit unless it is a quote mark or a number.
    fn strip_prefix<'a>(&mut self, job: &str, line: &'a str) -> &'a str {
        let text = self.prefixes.strip(line, &mut self.name);
        if !self.name.contains(|c: char| c.is_alphabetic()) {
            self.name.clear();
        }
        self.name.push_str(job);
        text
    }

    /// The shape of a prefix that `line` shows, beyond the known one that `text` is without.
    fn new_prefix(&self, line: &str, text: &str, lines_read: usize) -> Option<String> {
        let index = self.by_name.get(&self.name);
        let unit = index.and_then(|&index| self.units.get(index));
        if unit.is_some_and(|unit| unit.holds_as_value(text) || unit.run.scanner.is_quoting())
            || has_edge(text)
            || debug_message(text).is_some()
            || starts_with_any(text, &["##[", "::"])
        {
            return None;
        }
        let (lead, anchor) = prefix::find_anchor(text, lines_read < START_OF_LOG)?;
        if lead.trim().is_empty() || lead.contains(" = ") || holds_debug_line(lead) {
            return None;
        }
        let shape = prefix::shape_of(&format!("{}{lead}", before(line, text)));
        let in_error = unit.is_some_and(|unit| unit.run.scanner.is_open());
        let needed = match (anchor, prefix::witnesses_needed(lead)) {
            (Anchor::Strong, Some(1..) | None) if in_error => 1,
            (Anchor::Strong, _) => 0,
            (Anchor::Weak, Some(0)) if in_error => 1,
            (Anchor::Weak, _) if in_error => return None,
            (Anchor::Weak, needed) => needed?,
        };
        let lines = (self.window.iter()).map(|held| envelope::without_stamp(&held.text));
        let witnesses = lines.filter(|line| prefix::starts_with_shape(line, &shape));
        (witnesses.take(needed).count() == needed).then_some(shape)
    }

    fn choose_unit(&mut self, collector: &mut Collector) {
        if let Some(&index) = self.by_name.get(&self.name) {
            self.latest = index;
        } else if self.units.len() < MOST_UNITS && self.name.len() < LONGEST_NAME {
            self.latest = self.units.len();
            self.by_name.insert(self.name.clone(), self.latest);
            self.units.push(UnitReader::default());
        } else {
            let reason = "The log has more than 2,000 units.";
            collector.limits.mark_incomplete(reason);
        }
    }
}

fn starts_diagnostic(text: &str) -> bool {
    has_edge(text) || after_error_label(text.trim_ascii_start()).is_some()
}

/// The line without the quote or backtick that people put before a pasted error.
fn without_opening_quote(line: &str) -> &str {
    let text = line.trim_start_matches(['`', '"', '\'', '*']);
    let is_error = starts_diagnostic(text) && !text.starts_with(' ');
    if is_error { text } else { line }
}

/// Whether a line of `TF_LOG` starts within `lead`, behind a prefix that is not known yet.
fn holds_debug_line(lead: &str) -> bool {
    let spaces = lead.match_indices([' ', '\t']);
    let mut messages = spaces.filter_map(|(at, _)| debug_message(lead.get(at + 1..)?));
    messages.any(|message| !message.is_empty())
}
