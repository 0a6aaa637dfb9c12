//! Whether a state lock is this run's own, so that tfw may release it.
//!
//! A lock has a random id, which an engine seldom prints as its own. Its user, host and date can all
//! be another run's too. They count only where a request of this run about the lock went
//! unanswered, and no other engine could have made it.

#[cfg(test)]
mod tests;

use std::ops::Range;
use std::time::{Duration, SystemTime};

use super::after_wait::Lock;
use crate::engine::LockFailure;
use crate::model::Diagnostic;
use crate::parse::Reading;
use crate::process::{Exit, Finished};
use crate::settings::Settings;

/// An engine asks for the lock as soon as it has started.
const LONGEST_START: Duration = Duration::from_secs(60);

/// What a backend's errors show, and what `force-unlock` does there.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Locking {
    /// An unlock reads the lock and compares ids, and a later error shows the lock that it read.
    Compared,
    /// An unlock compares ids, but its error shows whichever lock is there afterwards.
    Conditional,
    /// `force-unlock` may release any lock: Terraform sends the server no id.
    Blind,
}

impl Locking {
    /// None where tfw releases nothing. A local, `pg` or `consul` lock ends with its process or its
    /// session, and the id of a `remote` or `cloud` lock is only the workspace's name.
    pub fn of(backend: &str) -> Option<Self> {
        match backend {
            "s3" | "azurerm" | "kubernetes" | "oss" | "oci" => Some(Self::Compared),
            "gcs" | "cos" => Some(Self::Conditional),
            "http" => Some(Self::Blind),
            _ => None,
        }
    }
}

/// The lock that an error shows.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ShownLock {
    pub id: String,
    /// Its `user@host` and its date. Older engines print their own in place of an http lock's.
    pub signature: Option<(String, SystemTime)>,
    pub operation: Option<String>,
}

impl ShownLock {
    pub fn of(error: &Diagnostic) -> Option<Self> {
        let described = id_after(error, "Lock Info: ID: ");
        let id = id_after(error, "already locked: ID=").or(described.clone())?;
        let text = format!("{}\n{}", error.summary, error.detail);
        let who = text.lines().find_map(|l| l.trim().strip_prefix("Who:"));
        let signature = (who.map(|who| who.trim().to_owned())).zip(Lock::described_by(error).taken);
        let signature = signature.filter(|_| described.as_ref() == Some(&id));
        let operation = id_after(error, " Operation: ").filter(|_| signature.is_some());
        Some(Self {
            id,
            signature,
            operation,
        })
    }

    /// Whether a call that asked for the lock then, for that operation, can have made it.
    fn fits(&self, dated: &Range<SystemTime>, operation: Option<&str>) -> bool {
        let operations = self.operation.as_deref().zip(operation);
        self.is_dated(dated) && operations.is_none_or(|(shown, own)| shown == own)
    }

    fn is_dated(&self, within: &Range<SystemTime>) -> bool {
        let last = within.end.min(within.start + LONGEST_START);
        (self.signature.as_ref()).is_some_and(|(_, date)| (within.start..=last).contains(date))
    }
}

fn words(error: &Diagnostic) -> String {
    let words = error.summary.split_whitespace();
    Vec::from_iter(words.chain(error.detail.split_whitespace())).join(" ")
}

fn id_after(error: &Diagnostic, label: &str) -> Option<String> {
    let words = words(error);
    let id = words.split_once(label)?.1.split([' ', '"', '&']).next()?;
    let is_plain = id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    (is_plain && id.starts_with(|c| c != '-')).then(|| id.to_owned())
}

/// A reason to think that this run has left a lock.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Claim {
    /// The engine gave this id as its own.
    Named(String),
    /// An http server refused the engine for a lock with the id that the engine printed below.
    /// That proves something only of an engine which prints its own there.
    Echoed(String),
    /// A request to take or release the lock, dated then and for that operation, got no clear answer.
    Unanswered(Range<SystemTime>, Option<&'static str>),
    /// The same, but the dates may also be those of the next run's lock.
    Vague(Range<SystemTime>, Option<&'static str>),
}

/// The claim that a failure gives. `is_fault` says of a failure to take the lock that the backend
/// broke down, and did not refuse.
pub fn claim(failure: &LockFailure, locking: Locking, is_fault: bool) -> Option<Claim> {
    let (error, dated, operation) = (&failure.error, &failure.dated, failure.operation);
    let shown = ShownLock::of(error);
    if is_dispossessed(error) {
        return None;
    }
    // These labels stand before the id that the engine passed to the backend.
    let named = id_after(error, "for lock ID \"").or_else(|| id_after(error, "state. Lock ID: "));
    // An upload to an http server bears the id in its address.
    let in_upload = || (failure.failed_uploads.iter()).find_map(|upload| id_after(upload, "?ID="));
    let named = named.or_else(|| in_upload().filter(|_| locking == Locking::Blind));
    if let Some(id) = named.filter(|_| error.is_unlock_failure()) {
        return Some(Claim::Named(id));
    }
    match (shown, locking) {
        (Some(shown), _) if shown.signature.is_some() && !shown.fits(dated, operation) => None,
        (Some(shown), Locking::Compared) if error.is_unlock_failure() => {
            shown.signature.map(|_| Claim::Named(shown.id))
        }
        _ if error.is_unlock_failure() || is_fault => Some(match failure.is_dated_loosely {
            true => Claim::Vague(dated.clone(), operation),
            false => Claim::Unanswered(dated.clone(), operation),
        }),
        (Some(shown), Locking::Blind) => shown.signature.map(|_| Claim::Echoed(shown.id)),
        _ => None,
    }
}

/// Whether an unlock failed because the backend held another lock, or none. Someone may then have
/// broken the lock, and run beside the engine.
fn is_dispossessed(error: &Diagnostic) -> bool {
    const SIGNS: [&str; 15] = [
        "does not match",
        "lock id mismatch",
        "Error 412",
        "conditionNotMet",
        "response code 409",
        "response code 423",
        "NoSuchKey",
        "ObjectNotFound",
        "Error 404",
        "response code 404",
        "object doesn't exist",
        "already unlocked",
        "no lock info found",
        "unexpected end of JSON input",
        "\"terraformlockid\" was empty",
    ];
    let words = words(error);
    error.is_unlock_failure() && SIGNS.iter().any(|sign| words.contains(sign))
}

/// What tfw can see of the machine that it runs on.
#[derive(Debug, Clone, Default)]
pub struct Machine {
    pub user_at_host: Option<String>,
    /// When each other live engine started that may use this state. None if that is unknown.
    pub rival_starts: Option<Vec<SystemTime>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Ownership {
    Own,
    Others,
    Unproven,
}

pub fn ownership(holder: &ShownLock, claims: &[Claim], machine: &Machine) -> Ownership {
    /// The error in a process's start time.
    const TICKS: Duration = Duration::from_millis(50);
    let judge = |claim: &Claim| match (claim, &holder.signature) {
        (Claim::Named(id), _) | (Claim::Echoed(id), None) if *id == holder.id => Ownership::Own,
        (Claim::Echoed(id), _) if *id == holder.id && is_signed(holder, machine) => {
            Ownership::Unproven
        }
        (Claim::Unanswered(..) | Claim::Vague(..), None) => Ownership::Unproven,
        (Claim::Vague(dated, operation), _) if holder.fits(dated, *operation) => {
            Ownership::Unproven
        }
        (Claim::Unanswered(dated, operation), Some((_, date)))
            if holder.fits(dated, *operation) =>
        {
            let starts = machine.rival_starts.as_ref();
            let is_alone = starts.is_some_and(|all| all.iter().all(|start| *start > *date + TICKS));
            match is_signed(holder, machine) && is_alone {
                true => Ownership::Own,
                false => Ownership::Unproven,
            }
        }
        _ => Ownership::Others,
    };
    let mut best = [Ownership::Own, Ownership::Unproven].into_iter();
    (best.find(|wanted| claims.iter().any(|claim| judge(claim) == *wanted)))
        .unwrap_or(Ownership::Others)
}

fn is_signed(holder: &ShownLock, machine: &Machine) -> bool {
    (holder.signature.as_ref()).is_some_and(|(who, _)| Some(who) == machine.user_at_host.as_ref())
}

/// The id of a lock that refused the engine and looks like its own. The backend's client repeats a
/// request whose answer was lost, and is then refused just as a twin of this run would be.
pub fn look_alike(failure: &LockFailure, machine: &Machine) -> Option<String> {
    let holder = ShownLock::of(&failure.error).filter(|_| failure.error.is_lock_failure())?;
    let claims = [Claim::Unanswered(failure.dated.clone(), failure.operation)];
    (ownership(&holder, &claims, machine) == Ownership::Own).then_some(holder.id)
}

/// The wait after this many failed tries at a release, unless tfw is to give up.
pub fn next_wait(tries: u32, waited: Duration, settings: &Settings) -> Option<Duration> {
    const MOST_TRIES: u32 = 5;
    let doubled = Duration::from_secs(1 << tries.clamp(1, MOST_TRIES).saturating_sub(1));
    let wait = doubled.min(settings.max_delay.unwrap_or(doubled));
    let left = settings.retry_budget.saturating_sub(waited);
    (tries < MOST_TRIES && (wait.is_zero() || !left.is_zero())).then(|| wait.min(left))
}

/// Whether a call's one error is that it could not take or release the lock.
pub fn is_only_about_lock(reading: &Reading) -> bool {
    matches!(&reading.diagnostics[..], [only] if only.is_lock_failure() || only.is_unlock_failure())
}

/// Whether a call did all its work, and failed only to unlock. An engine that `may_ask` for
/// approval fails without an error when it gets none.
pub fn failed_only_to_unlock(finished: &Finished, may_ask: bool) -> bool {
    let reading = &finished.reading;
    let is_empty = (reading.announcement.as_ref()).is_some_and(|plan| plan.says_no_changes);
    finished.exit == Exit::Code(1)
        && matches!(&reading.diagnostics[..], [only] if only.summary == "Error releasing the state lock")
        && !(reading.interrupted || reading.state_not_saved || reading.incomplete.is_some())
        && reading.steps.iter().all(|step| step.finished)
        && (!may_ask || is_empty || !reading.steps.is_empty())
}

/// What became of a lock that this run may have left.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum LockFate {
    /// tfw released the one with this id.
    Released(String),
    /// There was none.
    Gone,
    /// Another run holds the lock.
    Taken,
    /// The backend said that the engine no longer held it.
    Lost,
    /// The one with this id may be this run's or another's.
    Unproven(String),
    /// The one with this id is this run's, and the backend would not release it.
    Stuck(String),
    /// The backend would not say who holds the lock.
    Unknown,
}

impl LockFate {
    /// Whether the run is rid of its lock, and nothing says that another ran beside it.
    pub fn is_free(&self) -> bool {
        matches!(self, Self::Released(_) | Self::Gone)
    }
}
