//! What tfw has to say about one error or one perpetual diff.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::Edit;
use crate::model::Operation;

/// The serialised fields are part of the run record.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    pub attempt: u32,
    /// The catalog id; none for an unknown error.
    pub pattern: Option<String>,
    pub action: PatternAction,
    /// The engine's own summary line.
    pub summary: String,
    pub address: Option<String>,
    pub attribute: Option<String>,
    pub provider: Option<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub explanation: String,
    /// Sentences, with commands and edits in backticks. One may span lines, to hold a block.
    pub next_steps: Vec<String>,
    /// tfw's own headline, which leaves out the address.
    pub title: String,
    /// The rest of the engine's message.
    pub detail: String,
    pub operation: Option<Operation>,
    pub old_value: Option<String>,
    pub new_value: Option<String>,
    /// The source line with the suggested edit, as plain text.
    pub snippet: Option<String>,
    /// A team's runbook first, then the pattern's sources.
    pub links: Vec<String>,
    /// Where the value of an inconsistent plan came from. Only a live run looks for that.
    pub origin: Option<Origin>,
    /// The origin in a sentence, with the line that refers to it, or else the candidates.
    pub origin_detail: Option<String>,
    /// The object that exists, or may exist, outside the state.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub import: Option<Stray>,
    /// The part of the prose that rests on a guess at the origin.
    #[serde(skip)]
    pub guess: Option<Guess>,
    /// How to retry. Only a finding that was curable when it was matched has one.
    #[serde(skip)]
    pub cure: Option<Cure>,
    /// A plain `init` may cure it.
    #[serde(skip)]
    pub asks_for_init: bool,
    /// The edits that may end it, best first.
    #[serde(skip)]
    pub edits: Vec<Edit>,
}

/// An attribute of a resource with the provider at fault, or a file. What the run did not show is
/// none.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub address: Option<String>,
    pub attribute: Option<String>,
    pub provider: Option<String>,
    pub path: Option<String>,
}

/// A pattern's own explanation and steps, which give way if the origin is not the one they assume.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Guess {
    pub assumes: AssumedOrigin,
    pub explanation: String,
    pub steps: Vec<String>,
}

/// Where a pattern's prose takes the value of an inconsistent plan to come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum AssumedOrigin {
    /// It cannot tell, and says how to find out.
    Unknown,
    OwnProvider,
    /// No value is at fault, so none is traced.
    Engine,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PatternAction {
    Retry,
    #[default]
    Stop,
    /// No error, but worth a word.
    Advise,
}

/// An object that a failed create ran into, or may have left behind.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Stray {
    /// The create's. A live run knows it even where the error names no resource, or another one.
    pub address: Option<String>,
    /// Its import id, from the error or else from the planned values.
    pub id: Option<String>,
    /// A create of this very run was accepted, or failed in a way that can leave the object.
    pub made_by_run: bool,
}

/// How to retry after an error.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Cure {
    pub kind: RetryKind,
    /// How long from now the server asked to be left alone.
    pub retry_after: Option<Duration>,
    pub lower_parallelism: bool,
    pub request: Request,
    /// Why a refused request is still no proof that a create made nothing.
    pub doubt: Option<Doubt>,
    /// The error is a provisioner's, and the team asked for its script to be run again.
    pub reruns_script: bool,
    /// What the wait is for, if the error is one that a new object can cause.
    pub awaits: Option<Awaited>,
}

/// The new object that a service may not have seen yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Awaited {
    /// This run has just made the one at this address.
    Object(String),
    /// The run shows none, so the retry rests on hope alone.
    Nothing,
}

/// What it is that cures an error: a new plan, or time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum RetryKind {
    /// The error is an inconsistency, which a new plan cures with no wait.
    #[default]
    Replan,
    /// The error is transient, so the retry waits first.
    Backoff(Backoff),
}

/// A wait that starts at `first` and doubles up to `max`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Backoff {
    pub first: Duration,
    pub max: Duration,
}

/// What the error proves about the failed request, which matters if it was a create. The one that
/// calls for the most care comes first.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Request {
    /// It went through, and the error is typical of a create.
    Accepted,
    /// It may have gone through.
    #[default]
    Unknown,
    /// It was turned away, or never sent.
    Refused,
}

/// What keeps an error from proving that the create call was turned away.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// It is about another call, such as a poll or a read-back.
    LaterStep,
    /// It is the last of several tries.
    EarlierTry,
    /// A server or a gateway failed, which it can do after the work is done.
    NoRefusal,
    /// It does not say which call failed.
    UnnamedCall,
}
