//! The reporting of a live run. The loop emits events, and the record and the console listen.

mod changes;
mod event;
mod narrator;
mod recorder;
mod secrets;

use std::path::Path;

use super::{Console, publish};
use crate::settings::Settings;
use crate::source::locked_versions;
pub use changes::changes;
pub use event::{Ending, Event, Verification};
use narrator::Narrator;
use recorder::Recorder;
pub use secrets::Secrets;

/// Hands each event to the listeners.
pub struct Reporter {
    pub secrets: Secrets,
    pub console: Console,
    recorder: Recorder,
    /// The last attempt whose errors were named before a retry.
    named_attempt: usize,
}

impl Reporter {
    pub fn new(settings: &Settings) -> Self {
        Self {
            secrets: Secrets::default(),
            console: Console::new(settings.quiet),
            recorder: Recorder::new(),
            named_attempt: 0,
        }
    }

    pub fn emit(&mut self, event: Event) {
        self.secrets.observe(&event);
        self.recorder.observe(&event);
        let mut narrator = Narrator {
            console: &mut self.console,
            redactor: &self.secrets.redactor,
            record: &self.recorder.record,
            named_attempt: &mut self.named_attempt,
        };
        narrator.observe(&event);
    }

    /// Redacts the record, and delivers it. `directory` is the configuration's.
    pub fn publish(self, settings: &Settings, directory: &Path) {
        let mut record = self.recorder.record;
        record.providers = locked_versions(directory);
        for warning in publish(&self.secrets.redactor.record(record), settings, directory) {
            self.console.tell(&format!("warning: {warning}"));
        }
    }
}
