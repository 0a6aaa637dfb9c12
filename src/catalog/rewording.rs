//! Words a finding again, once the run has read its plan and its state.

use super::input::MatchInput;
use super::run_values::AskRun;
use super::wording::Wording;
use super::{Catalog, Context, Finding};
use crate::model::Diagnostic;

impl Catalog {
    /// Fills the prose of `finding`, which this catalog made of `error`, with what the run knows.
    pub fn reword(&self, finding: &mut Finding, error: &Diagnostic, at: &Context, run: AskRun) {
        let entry = (finding.pattern.as_deref()).and_then(|id| self.entry(id).ok());
        let Some(pattern) = entry.and_then(|entry| entry.pattern()) else {
            return;
        };
        let wording = Wording::new(pattern, &MatchInput::new(error, None, at));
        let before = wording.finding(self.action(pattern));
        let mut after = wording.knowing(run).finding(self.action(pattern));
        // What was added to the pattern's own words stays, and what was taken from them stays out.
        for (text, before, after) in [
            (&mut finding.title, before.title, after.title),
            (
                &mut finding.explanation,
                before.explanation,
                after.explanation,
            ),
        ] {
            *text = text.replacen(&before, &after, 1);
        }
        let is_own = |step: &String| before.next_steps.contains(step);
        (after.next_steps).retain(|step| !is_own(step) || finding.next_steps.contains(step));
        let start = finding.next_steps.iter().position(is_own).unwrap_or(0);
        finding.next_steps.retain(|step| !is_own(step));
        finding.next_steps.splice(start..start, after.next_steps);
        finding.import = after.import;
    }
}
