//! One pattern file, as `docs/patterns.md` describes it.

use std::iter::repeat;
use std::time::Duration;

use serde::{Deserialize, Deserializer};
use toml::Spanned;

use super::conditions::Conditions;
use super::template::{NAMES, Placeholder, Prose, placeholders};
use super::versions::Versions;
use super::{AssumedOrigin, Backoff, Edit, PatternAction, Request, RetryKind, Tier};

pub const DEFAULT_PRIORITY: u8 = 50;

#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    pub id: Spanned<String>,
    pub title: Prose,
    pub action: Spanned<PatternAction>,
    pub tier: Option<Tier>,
    /// The order within a tier. Only a team's pattern may have it.
    pub priority: Option<Spanned<u8>>,
    /// The ids of the patterns that this one wins over where both match.
    #[serde(default)]
    pub overrides: Vec<Spanned<String>>,
    /// An object or a grant that is too new can cause the error, as can a wrong name.
    #[serde(default)]
    pub may_be_early: bool,
    pub explanation: Prose,
    #[serde(default)]
    pub next_steps: Vec<Prose>,
    remedy: Option<RemedyKind>,
    pub origin: Option<AssumedOrigin>,
    #[serde(default)]
    pub links: Vec<String>,
    pub runbook: Option<String>,
    #[serde(rename = "match")]
    pub conditions: Spanned<Conditions>,
    #[serde(default)]
    pub retry: Retry,
    pub versions: Option<Versions>,
    #[serde(default, rename = "edit")]
    pub edits: Vec<Edit>,
    #[serde(default)]
    pub examples: Examples,
}

/// The kinds of [`Remedy`](super::Remedy), as a pattern names them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum RemedyKind {
    Import,
    Init,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Retry {
    #[serde(deserialize_with = "duration")]
    first_wait: Option<Duration>,
    #[serde(deserialize_with = "duration")]
    max_wait: Option<Duration>,
    replan: bool,
    pub request: Request,
    pub lower_parallelism: bool,
    pub provisioner: bool,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Examples {
    #[serde(rename = "match")]
    pub hits: Vec<Spanned<String>>,
    #[serde(rename = "no_match")]
    pub misses: Vec<Spanned<String>>,
}

impl Pattern {
    pub fn id(&self) -> &str {
        self.id.get_ref()
    }

    pub fn action(&self) -> PatternAction {
        *self.action.get_ref()
    }

    pub(super) fn conditions(&self) -> &Conditions {
        self.conditions.get_ref()
    }

    pub(super) fn has_placeholder(&self, name: &str) -> bool {
        NAMES.contains(&name) || self.conditions().has_group(name)
    }

    /// A file from before there were tiers could name its remedy only in its steps.
    pub(super) fn remedy(&self) -> Option<RemedyKind> {
        let mut steps = self.steps().filter(|_| self.tier.is_none());
        let is_import = steps.any(|step| step.get_ref().contains("import"));
        self.remedy.or(is_import.then_some(RemedyKind::Import))
    }

    /// The title, the explanation and every step.
    pub(super) fn prose(&self) -> impl Iterator<Item = &Prose> {
        let opening = [&self.title, &self.explanation];
        opening.into_iter().chain(self.steps())
    }

    /// Each placeholder, with the prose that holds it.
    pub(super) fn placeholders(&self) -> impl Iterator<Item = (&Prose, Placeholder<'_>)> {
        (self.prose()).flat_map(|prose| repeat(prose).zip(placeholders(prose.get_ref())))
    }

    /// Every step, whatever the version.
    pub(super) fn steps(&self) -> impl Iterator<Item = &Prose> {
        let versioned = self.versions.iter();
        let versioned = versioned.flat_map(|v| v.affected_steps.iter().chain(&v.fixed_steps));
        versioned.chain(&self.next_steps)
    }
}

impl Retry {
    pub fn kind(&self) -> RetryKind {
        if self.replan {
            return RetryKind::Replan;
        }
        let max = self.max_wait.unwrap_or(Duration::from_secs(60));
        let first = self.first_wait.unwrap_or(Duration::from_secs(5).min(max));
        let max = max.max(first);
        RetryKind::Backoff(Backoff { first, max })
    }
}

fn duration<'de, D: Deserializer<'de>>(source: D) -> Result<Option<Duration>, D::Error> {
    let value = toml::Value::deserialize(source)?;
    humantime::parse_duration(value.as_str().unwrap_or_default())
        .map(Some)
        .map_err(|_| serde::de::Error::custom("give a time with its unit, such as \"30s\""))
}
