//! The patterns in force, and which of them wins an error.

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, bail, ensure};

use super::entry::Entry;
use super::folder::PatternFolder;
use super::input::MatchInput;
use super::wording::{self, Wording};
use super::{Context, Finding, Pattern, PatternAction, Tier, TypeFacts, mistake};
use crate::logs::Log;
use crate::model::Diagnostic;
use crate::parse::loses_state;
use crate::settings::{ActionOverride, Settings};

/// The built-in patterns in this area know a provisioner's failure, which quotes a script's output.
const PROVISIONER_AREA: &str = "provisioner";
/// The one among them that is about a data source.
const EXTERNAL_PROGRAM: &str = "external-program-failed";
const STATE_NOT_SAVED: &str = "state-not-saved";

/// The built-in patterns and a team's, each list in the order of rank.
pub struct Catalog {
    team: Vec<Entry>,
    built_in: Vec<Entry>,
    actions: BTreeMap<String, ActionOverride>,
    types: TypeFacts,
}

impl Catalog {
    /// The built-in patterns and the team's. This compiles none of them.
    pub fn load(settings: &Settings) -> Result<Self> {
        let mut catalog = Self::built_in();
        if let Some(folder) = &settings.patterns {
            let team = PatternFolder::read(folder, &settings.ignored_patterns, None)?;
            if let Some(mistake) = team.mistakes.first() {
                bail!("{mistake}\nCorrect that line. `tfw patterns check` lists every mistake.");
            }
            catalog.team = team.entries;
            catalog.types.add(team.types);
        }
        for id in settings.actions.keys() {
            let entry = catalog.entry(id);
            let entry = entry.map_err(|error| anyhow!("[actions] in .tfw.toml: {error}"))?;
            ensure!(
                entry.action != PatternAction::Advise,
                "[actions] in .tfw.toml: `{id}` is advice, with no error to retry or stop at\n\
                 Remove that line."
            );
        }
        catalog.actions = settings.actions.clone();
        for entry in catalog.built_in.iter().filter(|e| e.tier == Tier::Absolute) {
            catalog.actions.remove(entry.id.as_ref());
            catalog.team.retain(|own| own.id != entry.id);
        }
        Ok(catalog)
    }

    pub fn built_in() -> Self {
        Self::of(Vec::new(), Entry::embedded())
    }

    /// These patterns, with no settings.
    pub(super) fn of(team: Vec<Entry>, built_in: Vec<Entry>) -> Self {
        Self {
            team,
            built_in,
            actions: BTreeMap::new(),
            types: TypeFacts::built_in(),
        }
    }

    pub fn types(&self) -> &TypeFacts {
        &self.types
    }

    /// The finding for one error. It has no pattern if the error is unknown.
    pub fn explain(&self, diagnostic: &Diagnostic, context: &Context) -> Finding {
        let input = MatchInput::new(diagnostic, None, context);
        let finding = match self.absolute_stop(&input) {
            Some(pattern) => Some(Wording::new(pattern, &input).finding(PatternAction::Stop)),
            None => self.explain_with_team(&input),
        };
        finding.unwrap_or_else(|| wording::unknown(diagnostic, context))
    }

    /// The advice for a change of the given kind, which `subject` describes.
    pub fn advise(&self, kind: &str, subject: &Diagnostic, context: &Context) -> Option<Finding> {
        let input = MatchInput::new(subject, Some(kind), context);
        let pattern = self.winners(self.entries(), &input).next()?;
        Some(Wording::new(pattern, &input).finding(PatternAction::Advise))
    }

    /// The patterns in force: the team's first, and each set in the order of rank.
    pub fn entries(&self) -> impl Iterator<Item = &Entry> {
        let is_kept = |entry: &&Entry| !self.is_teams(&entry.id);
        self.team.iter().chain(self.built_in.iter().filter(is_kept))
    }

    pub fn entry(&self, id: &str) -> Result<&Entry> {
        self.entries().find(|entry| entry.id == id).ok_or_else(|| {
            let guess = mistake::nearest(id, self.entries().map(|entry| entry.id.as_ref()));
            let guess = guess.map_or_else(String::new, |id| format!("Did you mean `{id}`? "));
            anyhow!("no pattern has the id {id:?}\n{guess}`tfw patterns list` shows them all.")
        })
    }

    /// Whether the pattern with this id is one of the team's.
    pub fn is_teams(&self, id: &str) -> bool {
        self.team.iter().any(|entry| entry.id == id)
    }

    /// Whether it is for the run's evidence to say if this error is retried: it is unknown, or its
    /// pattern says so and the team has not set that pattern's action.
    pub fn may_be_early(&self, error: &Finding) -> bool {
        let Some(id) = &error.pattern else {
            return true;
        };
        let pattern = self.entry(id).ok().and_then(Entry::pattern);
        pattern.is_some_and(|pattern| self.leaves_to_evidence(pattern))
    }

    pub(super) fn leaves_to_evidence(&self, pattern: &Pattern) -> bool {
        pattern.may_be_early && !self.actions.contains_key(pattern.id())
    }

    /// The action in force, which the team may have set.
    pub fn action(&self, pattern: &Pattern) -> PatternAction {
        match self.actions.get(pattern.id()) {
            Some(ActionOverride::Retry) => PatternAction::Retry,
            Some(ActionOverride::Stop) => PatternAction::Stop,
            None => pattern.action(),
        }
    }

    /// The patterns among `entries` that match, without those that another match overrides.
    fn winners<'a>(
        &'a self,
        entries: impl Iterator<Item = &'a Entry>,
        input: &MatchInput,
    ) -> impl Iterator<Item = &'a Pattern> {
        let is_overridden = move |entry: &Entry| {
            let mut overriding = self.entries().filter(|other| other.overrides(entry));
            overriding.any(|other| {
                self.is_teams(&other.id) == self.is_teams(&entry.id)
                    && other.matching(input).is_some()
            })
        };
        entries.filter_map(move |entry| entry.matching(input).filter(|_| !is_overridden(entry)))
    }

    fn absolute_stop(&self, input: &MatchInput) -> Option<&Pattern> {
        let absolute = || (self.built_in.iter()).take_while(|entry| entry.tier == Tier::Absolute);
        // The reader knows more wordings of lost state than a pattern lists.
        let lost = || absolute().find(|e| e.id == STATE_NOT_SAVED)?.pattern();
        let worded = self.winners(absolute(), input).next();
        worded.or_else(|| loses_state(input.diagnostic).then(lost)?)
    }

    fn explain_with_team(&self, input: &MatchInput) -> Option<Finding> {
        let mut passed_over = None;
        for pattern in self.winners(self.entries(), input) {
            let action = self.action(pattern);
            if action == PatternAction::Retry
                && self.would_rerun_a_script_by_accident(pattern, input)
            {
                passed_over = passed_over.or(Some(pattern.id()));
                continue;
            }
            let mut finding = Wording::new(pattern, input).finding(action);
            let is_asked_for =
                self.is_teams(pattern.id()) || self.actions.contains_key(pattern.id());
            if let Some(cure) = finding.cure.as_mut().filter(|_| is_asked_for) {
                cure.reruns_script = self.script_patterns(input).any(|id| id != EXTERNAL_PROGRAM);
            }
            if let Some(id) = passed_over.filter(|_| action == PatternAction::Stop) {
                finding.next_steps.push(format!(
                    "Your team's pattern `{id}` matches too, but was not written for provisioners. \
                     If the script is safe to run again, set `provisioner = true` under its `[retry]`."
                ));
            }
            return Some(finding);
        }
        None
    }

    /// The ids of the built-in patterns that take this error for a script's.
    fn script_patterns(&self, input: &MatchInput) -> impl Iterator<Item = &str> {
        (self.built_in.iter())
            .filter(|entry| entry.area == PROVISIONER_AREA)
            .filter_map(|entry| entry.matching(input))
            .map(Pattern::id)
    }

    /// A team's pattern retries a provisioner only if it says so, or shows one as an example.
    fn would_rerun_a_script_by_accident(&self, pattern: &Pattern, input: &MatchInput) -> bool {
        let is_provisioner = |input: &MatchInput| self.script_patterns(input).next().is_some();
        let examples = pattern.examples.hits.iter();
        let mut errors = examples.flat_map(|text| Log::of_text(text.get_ref()).reading.diagnostics);
        self.is_teams(pattern.id())
            && !pattern.retry.provisioner
            && is_provisioner(input)
            && !errors.any(|error| is_provisioner(&MatchInput::new(&error, None, input.context)))
    }
}
