//! Reads a whole log.

use std::collections::HashMap;
use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::controls::ControlMender;
use super::cures::ErrorFate;
use super::documents;
use super::router::UnitRouter;
use super::terragrunt::{TerragruntCall, TerragruntLines};
use super::unit::ParsedUnit;
use crate::model::Diagnostic;
use crate::parse::collector::Collector;
use crate::parse::lines::LineSplitter;
use crate::parse::{Announcement, Reading};

const BUFFER_BYTES: usize = 64 * 1024;
/// The most lines that are taken as a whole for a piece of an error.
const LONGEST_PASTE: usize = 80;
/// The most lines that are offered to the catalog although nothing marks them as an error.
const LONGEST_FRAGMENT: usize = 20;

/// Everything that tfw learns from one log.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Log {
    /// The errors of all its runs, and the steps of each unit's last run. It holds no plan.
    pub reading: Reading,
    /// The positions in `reading.diagnostics` of the errors that a later run cured.
    pub cured: Vec<usize>,
    /// Likewise of those after which a run succeeded that may have been another stack's.
    pub perhaps_cured: Vec<usize>,
    /// For each error, how Terragrunt ran the engine. Empty if the log is not Terragrunt's.
    pub calls: Vec<Option<TerragruntCall>>,
    /// The printed plans that destroy something, and that the log does not go on to apply.
    pub destructive_plans: Vec<Announcement>,
    /// The JSON of each plan, as far as it goes.
    pub documents: Vec<String>,
    /// A short paste that holds no error by its shape. It counts as one if a pattern knows it.
    pub fragments: Vec<Diagnostic>,
}

impl Log {
    /// Reads UTF-8, or UTF-16 that starts with a byte order mark. Only plan JSON is held whole.
    pub fn read(source: impl Read) -> io::Result<Self> {
        let mut decoder = DecodeReaderBytesBuilder::new();
        let source = decoder.utf8_passthru(true).strip_bom(true).build(source);
        let mut controls = ControlMender::default();
        let mut lines = LineSplitter::default();
        let mut router = UnitRouter::default();
        let mut collector = Collector::default();

        let mut to_lines =
            |bytes: &[u8]| lines.feed(bytes, |line| router.push(line, &mut collector));
        let source = BufReader::with_capacity(BUFFER_BYTES, source);
        let documents = documents::extract(source, |bytes| controls.feed(bytes, &mut to_lines))?;
        lines.flush(|line| router.push(line, &mut collector));

        let (units, terragrunt) = router.finish(&mut collector);
        let units = units
            .into_iter()
            .map(|unit| unit.finish(&mut collector))
            .collect();
        Ok(Self {
            documents,
            ..Self::of_units(units, collector, &terragrunt)
        })
    }

    pub fn of_text(text: &str) -> Self {
        Self::read(text.as_bytes()).unwrap_or_default()
    }

    fn of_units(
        mut units: Vec<ParsedUnit>,
        mut collector: Collector,
        terragrunt: &TerragruntLines,
    ) -> Self {
        let mut log = Self::default();
        let is_bare =
            |unit: &ParsedUnit| unit.errors.is_empty() && unit.steps.is_empty() && !unit.has_plan;
        let is_paste = collector.line_number <= LONGEST_PASTE && units.iter().all(is_bare);
        let is_fragment = is_paste
            && collector.line_number <= LONGEST_FRAGMENT
            && units.iter().all(|unit| unit.guesses.is_empty());

        let (mut errors, mut unit_of_line) = (Vec::new(), HashMap::new());
        for unit in &mut units {
            unit_of_line.extend(unit.errors.iter().map(|e| (e.line_number, &unit.cures)));
            match is_paste {
                true => errors.append(&mut unit.guesses),
                false => errors.append(&mut unit.errors),
            }
            collector.reading.steps.append(&mut unit.steps);
            log.destructive_plans.extend(unit.destructive_plan.take());
            if is_fragment {
                (log.fragments).extend(unit.fragments.drain(..).map(|error| error.diagnostic));
            }
        }
        let mut calls = terragrunt.calls(&errors);
        collector.put_in_order(&mut errors);
        if !calls.is_empty() {
            log.calls = Vec::from_iter(errors.iter().map(|e| calls.remove(&e.line_number)));
        }
        for (position, error) in errors.iter().enumerate() {
            let cures = unit_of_line.get(&error.line_number);
            match cures.map(|cures| cures.fate(error.line_number, &error.diagnostic)) {
                Some(ErrorFate::Cured) => log.cured.push(position),
                Some(ErrorFate::FollowedBySuccess) => log.perhaps_cured.push(position),
                Some(ErrorFate::Stands) | None => {}
            }
        }
        log.reading = collector.into_reading(errors);
        log
    }
}
