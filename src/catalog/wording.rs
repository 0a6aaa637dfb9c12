//! Turns a pattern that matched into a finding, with this error's own names filled in.

use std::collections::BTreeMap;
use std::time::Duration;

use super::input::MatchInput;
use super::pattern::{Pattern, RemedyKind};
use super::template::{self, Filled, Lookup, Prose};
use super::time::{parse_moment, parse_wait};
use super::{Context, Cure, Finding, Guess, PatternAction, Remedy};
use crate::model::Diagnostic;

/// A longer value would drown its sentence. It is left out and not cut, since redaction could not
/// recognise half a secret.
const LONGEST_VALUE: usize = 200;

const IMPORT_ID: &str = "id";
const RETRY_AFTER: &str = "retry_after";
const RESET_AT: &str = "reset_at";
/// The groups that set the wait, whether or not the prose uses them.
pub const WAIT_GROUPS: [&str; 2] = [RETRY_AFTER, RESET_AT];

/// A pattern that matched, with the values that fill its placeholders.
pub struct Wording<'a> {
    pattern: &'a Pattern,
    diagnostic: &'a Diagnostic,
    context: &'a Context,
    groups: BTreeMap<&'a str, String>,
}

impl<'a> Wording<'a> {
    pub fn new(pattern: &'a Pattern, input: &MatchInput<'a>) -> Self {
        Self {
            pattern,
            diagnostic: input.diagnostic,
            context: input.context,
            groups: pattern.conditions().groups(input),
        }
    }

    /// `action` is the pattern's own, unless the team has set another.
    pub fn finding(&self, action: PatternAction) -> Finding {
        let pattern = self.pattern;
        let mut explanation = self.fill(pattern.explanation.get_ref()).text;
        let steps = self.steps().filter_map(|step| self.step(step.get_ref()));
        let steps: Vec<_> = steps.collect();
        let guess = pattern.origin.map(|assumes| Guess {
            assumes,
            explanation: explanation.clone(),
            steps: steps.clone(),
        });
        if action != pattern.action() {
            explanation.push_str(match action {
                PatternAction::Retry => {
                    " By default tfw stops here, but `[actions]` in .tfw.toml says to retry."
                }
                _ => " By default tfw retries this, but `[actions]` in .tfw.toml says to stop.",
            });
        }
        let links = pattern.runbook.iter().chain(&pattern.links);
        let id = self.groups.get(IMPORT_ID).cloned();
        Finding {
            pattern: Some(pattern.id().to_owned()),
            action,
            title: self.fill(pattern.title.get_ref()).text,
            explanation,
            next_steps: steps,
            guess,
            links: links.cloned().collect(),
            cure: (action == PatternAction::Retry).then(|| self.cure()),
            remedy: (pattern.remedy()).map(|RemedyKind::Import| Remedy::Import { id }),
            edits: pattern.edits.clone(),
            ..located(self.diagnostic)
        }
    }

    pub fn fill(&self, template: &str) -> Filled {
        template::fill(template, |name| self.lookup(name), self.context.now)
    }

    fn steps(&self) -> impl Iterator<Item = &Prose> {
        let versioned = self.pattern.versions.iter().flat_map(|versions| {
            match versions.rule_out(self.context) {
                true => &versions.fixed_steps,
                false => &versions.affected_steps,
            }
        });
        versioned.chain(&self.pattern.next_steps)
    }

    fn step(&self, template: &str) -> Option<String> {
        let optional = template.trim_start().strip_prefix('?');
        let filled = self.fill(optional.unwrap_or(template));
        (optional.is_none() || filled.missing.is_empty()).then_some(filled.text)
    }

    fn lookup(&self, name: &str) -> Lookup {
        let group = self.groups.get(name).cloned();
        match group.or_else(|| self.common_value(name)) {
            Some(value) => Lookup::Value(value),
            None if self.pattern.has_placeholder(name) => Lookup::Missing,
            None => Lookup::NoSuchName,
        }
    }

    fn common_value(&self, name: &str) -> Option<String> {
        let (diagnostic, versions) = (self.diagnostic, self.pattern.versions.as_ref());
        let fits = |value: &String| value.len() <= LONGEST_VALUE && !value.contains('\n');
        match name {
            "address" => diagnostic.address.clone(),
            "type" => diagnostic.type_and_name().map(|(kind, _)| kind.to_owned()),
            "attribute" => diagnostic.attribute.clone(),
            "provider" => diagnostic.provider.clone(),
            "old" => diagnostic.old_value.clone().filter(fits),
            "new" => diagnostic.new_value.clone().filter(fits),
            "file" => diagnostic.file.clone(),
            "line" => diagnostic.line.map(|line| line.to_string()),
            "engine" => Some(self.context.engine.clone()),
            "tfw" => Some(self.context.tfw.clone()),
            "version" => Some(versions?.in_use(self.context)?.to_owned()),
            _ => None,
        }
    }

    fn cure(&self) -> Cure {
        let retry = &self.pattern.retry;
        Cure {
            kind: retry.kind(),
            retry_after: self.named_wait(),
            lower_parallelism: retry.lower_parallelism,
            request: retry.request,
            doubt: None,
            reruns_script: false,
            awaits: None,
        }
    }

    fn named_wait(&self) -> Option<Duration> {
        let group = |name| self.groups.get(name).map(String::as_str);
        let wait = group(RETRY_AFTER).and_then(parse_wait);
        let reset = group(RESET_AT).and_then(parse_moment);
        wait.max(reset.and_then(|moment| moment.duration_since(self.context.now).ok()))
    }
}

/// The finding for an error that no pattern matches.
pub fn unknown(diagnostic: &Diagnostic, context: &Context) -> Finding {
    let engine = &context.engine;
    Finding {
        title: "an unknown error".to_owned(),
        explanation: "No pattern matches this error, so tfw cannot say what caused it or whether \
                      a retry is safe."
            .to_owned(),
        next_steps: vec![
            format!(
                "Go by the engine's message. If an apply had begun, `{engine} plan` shows what is \
                 left to do."
            ),
            "If your team knows this error, describe it in .tfw/patterns/: \
             `tfw patterns check --help` shows how."
                .to_owned(),
        ],
        ..located(diagnostic)
    }
}

fn located(diagnostic: &Diagnostic) -> Finding {
    Finding {
        summary: diagnostic.summary.clone(),
        detail: diagnostic.detail.clone(),
        address: diagnostic.address.clone(),
        attribute: diagnostic.attribute.clone(),
        provider: diagnostic.provider.clone(),
        file: diagnostic.file.clone(),
        line: diagnostic.line,
        operation: diagnostic.operation,
        old_value: diagnostic.old_value.clone(),
        new_value: diagnostic.new_value.clone(),
        ..Finding::default()
    }
}
