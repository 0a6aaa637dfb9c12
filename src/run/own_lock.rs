//! Releases a state lock that this run has left behind, and no other.

mod wording;

use super::context::Run;
use crate::catalog::{Finding, PatternAction};
use crate::engine::{LockFailure, PlanFailure};
use crate::model::Diagnostic;
use crate::parse::Reading;
use crate::policy::approach::Approach;
use crate::policy::own_lock::{self, Claim, Holder, LockFate, Locking, Machine, Ownership};
use crate::process::{Exit, Finished, user_at_host};
use crate::report::live::Event;
pub use wording::revise;

/// What the run knows of the locks that it may have left.
#[derive(Default)]
pub struct LockTrail {
    /// The claims that no look at the lock has settled.
    claims: Vec<Claim>,
    /// What came of the last call that failed on the lock.
    fate: Option<LockFate>,
}

/// Releases any lock that the calls since the last time have left, and says so. It costs nothing
/// unless one of them failed on the lock.
pub async fn release(run: &mut Run<'_>) -> Option<LockFate> {
    let failures = std::mem::take(&mut run.client.lock_failures);
    let last = failures.last()?;
    run.past.lock.fate = None;
    let locking = Locking::of(run.client.workdir.backend()["type"].as_str()?)?;
    // `init` may have locked the backend that it is leaving.
    if run.client.invocation.subcommand() == Some("init") || run.client.supervisor.is_aborted() {
        return None;
    }
    for failure in &failures {
        add_claim(run, failure, locking);
    }
    let has_held = failures.iter().any(|f| f.error.is_unlock_failure());
    let fate = match run.past.lock.claims.is_empty() {
        true if has_held => LockFate::Taken,
        true => LockFate::Unproven(own_lock::look_alike(last, &machine(run))?),
        false => pursue(run, locking, has_held).await,
    };
    if !matches!(fate, LockFate::Stuck(_) | LockFate::Unknown) {
        run.past.lock.claims.clear();
    }
    if matches!(fate, LockFate::Released(_)) || (has_held && fate == LockFate::Gone) {
        (run.reporter).emit(Event::LockFreed(&wording::explanation(&fate)));
    }
    run.past.lock.fate = Some(fate.clone());
    Some(fate)
}

/// Releases what a call has left. Once that is done, a failed unlock is no longer among its errors,
/// and a call that had no other has succeeded. One whose exit code `tells_changes` must be repeated
/// to learn that code.
pub async fn settle(run: &mut Run<'_>, finished: &mut Finished, tells_changes: bool) {
    if run.client.lock_failures.is_empty() {
        run.past.lock.fate = None;
        return;
    }
    let is_free = release(run).await.is_some_and(|fate| fate.is_free());
    let invocation = &run.client.invocation;
    let may_ask = matches!(run.approach, Approach::Unchecked(_) | Approach::Once(_))
        && invocation.applies()
        && !invocation.is_on("auto-approve")
        && invocation.operands().is_empty();
    let is_done = own_lock::failed_only_to_unlock(finished, may_ask);
    let reading = &mut finished.reading;
    let mut errors = Vec::from_iter(reading.unlock_notice.take());
    if (is_free && !(is_done && tells_changes)) || finished.exit.code() == 0 {
        errors.extend((reading.diagnostics).extract_if(.., |error| error.is_unlock_failure()));
    }
    let is_overruled = is_free && is_done && !tells_changes;
    if is_overruled {
        finished.overruled = Some(std::mem::replace(&mut finished.exit, Exit::Code(0)));
        run.reporter.emit(Event::OnlyUnlockFailed);
    }
    note(run, errors, run.past.spent.attempts + 1);
}

/// Whether a silent plan failed only on a lock of this run's that is now gone.
pub async fn cures<T>(run: &mut Run<'_>, planned: &mut Result<T, PlanFailure>) -> bool {
    let Err(PlanFailure::Failed(failed)) = planned else {
        return false;
    };
    let is_about_lock = |error: &Diagnostic| error.is_lock_failure() || error.is_unlock_failure();
    let errors = &failed.finished.reading.diagnostics;
    if !matches!(&errors[..], [only] if is_about_lock(only)) {
        settle(run, &mut failed.finished, true).await;
        return false;
    }
    release(run).await.is_some_and(|fate| fate.is_free()) && !run.client.is_interrupted()
}

/// Deals with what tfw's last calls have left, at the end of the run.
pub async fn close(run: &mut Run<'_>) {
    let errors = (run.client.lock_failures.iter()).map(|failure| failure.error.clone());
    let errors = errors.filter(Diagnostic::is_unlock_failure).collect();
    release(run).await;
    note(run, errors, run.past.spent.attempts);
}

/// Records failed unlocks that did not fail the run, and warns of a lock that may be left.
fn note(run: &mut Run, errors: Vec<Diagnostic>, attempt: u32) {
    let Some(error) = errors.into_iter().next() else {
        return;
    };
    let mut findings = diagnose(run, error);
    revise(run, &mut findings);
    for finding in &mut findings {
        (finding.action, finding.cure, finding.attempt) = (PatternAction::Advise, None, attempt);
    }
    if run.past.lock.fate.as_ref().is_some_and(LockFate::is_free) {
        return run.past.findings.extend(findings);
    }
    run.reporter.console.speak_up();
    run.advise(findings, attempt);
}

fn diagnose(run: &mut Run, error: Diagnostic) -> Vec<Finding> {
    run.diagnostician().errors(&Reading {
        diagnostics: vec![error],
        ..Reading::default()
    })
}

fn add_claim(run: &mut Run, failure: &LockFailure, locking: Locking) {
    let findings = diagnose(run, failure.error.clone());
    let is_fault = findings.iter().any(|f| match f.pattern.as_deref() {
        Some(wording::HELD) => false,
        Some("state-lock-failed") => true,
        _ => f.cure.is_some(),
    });
    (run.past.lock.claims).extend(own_lock::claim(failure, locking, is_fault));
}

fn machine(run: &Run) -> Machine {
    Machine {
        user_at_host: user_at_host(),
        rival_starts: run.client.rival_starts(),
    }
}

/// Tries until the lock is gone, is not provably this run's, or the tries are used up. Every
/// release follows a look at the holder, but for the first where the backend compares the id.
/// Unless the run `has_held` the lock, a backend that does not answer is left to the next attempt.
async fn pursue(run: &mut Run<'_>, locking: Locking, mut has_held: bool) -> LockFate {
    let _spinner = run.reporter.console.spinner("checking the state lock");
    let mut own = run.past.lock.claims.iter().find_map(|claim| match claim {
        Claim::Named(id) if locking != Locking::Blind => Some(id.clone()),
        _ => None,
    });
    let (mut fate, mut tries, mut is_last_look) = (LockFate::Unknown, 0, false);
    loop {
        if own.is_none() {
            fate = match (look(run, locking, &mut has_held).await, fate) {
                (Ok(id), _) => LockFate::Stuck(own.insert(id).clone()),
                (Err(LockFate::Unknown), fate) if has_held || tries > 0 => fate,
                (Err(LockFate::Gone), LockFate::Stuck(id) | LockFate::Released(id))
                | (Err(LockFate::Taken), LockFate::Released(id)) => return LockFate::Released(id),
                (Err(found), _) => return found,
            };
        }
        if is_last_look || run.client.supervisor.is_aborted() {
            return fate;
        }
        tries += 1;
        let wait = own_lock::next_wait(tries, run.past.spent.waited, run.settings);
        let wait = wait.filter(|_| !run.client.is_interrupted());
        if let Some(id) = own.take() {
            let is_released = run.client.force_unlock(&run.selection, &id).await;
            run.client.lock_failures.clear();
            fate = match (is_released, locking) {
                (false, _) => LockFate::Stuck(id),
                (true, Locking::Compared | Locking::Conditional) => return LockFate::Released(id),
                // An http server may answer that it has released the lock, and keep it.
                (true, Locking::Blind) => {
                    (fate, is_last_look) = (LockFate::Released(id), wait.is_none());
                    continue;
                }
            };
        }
        match wait {
            Some(wait) if run.client.supervisor.sleep(wait).await.is_some() => {
                run.past.spent.waited += wait;
            }
            _ => return fate,
        }
    }
}

/// The id of the lock, if it is this run's.
async fn look(
    run: &mut Run<'_>,
    locking: Locking,
    has_held: &mut bool,
) -> Result<String, LockFate> {
    if run.client.supervisor.is_aborted() {
        return Err(LockFate::Unknown);
    }
    let has_locked = run.client.try_lock(&run.selection).await;
    let Some(failure) = run.client.lock_failures.pop() else {
        return Err(match has_locked {
            true => LockFate::Gone,
            false => LockFate::Unknown,
        });
    };
    // The look may have left a lock of its own.
    add_claim(run, &failure, locking);
    *has_held |= failure.error.is_unlock_failure();
    let holder = Holder::shown_by(&failure.error).ok_or(LockFate::Unknown)?;
    match own_lock::ownership(&holder, &run.past.lock.claims, &machine(run)) {
        Ownership::Own => Ok(holder.id),
        Ownership::Others => Err(LockFate::Taken),
        Ownership::Unproven => Err(LockFate::Unproven(holder.id)),
    }
}
