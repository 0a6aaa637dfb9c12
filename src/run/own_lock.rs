//! A run's part in releasing a lock that it has left: when, and what the call then counts as.

mod wording;

use super::context::Run;
use crate::catalog::PatternAction;
use crate::engine::PlanFailure;
use crate::mend::lock::Release;
use crate::model::Diagnostic;
use crate::parse::Reading;
use crate::policy::approach::Approach;
use crate::policy::own_lock::{self, LockFate};
use crate::process::{Exit, Finished};
use crate::report::live::Event;
pub use wording::revise;

/// Releases any lock that the calls since the last time have left, and says so. It costs nothing
/// unless one of them failed on the lock.
pub async fn release(run: &mut Run<'_>) -> Option<LockFate> {
    if run.client.lock_failures.is_empty() {
        return None;
    }
    let spinner = run.reporter.console.spinner("checking the state lock");
    let release = Release {
        client: &mut run.client,
        selection: &run.selection,
        settings: run.settings,
        waited: &mut run.past.spent.waited,
        trail: &mut run.past.lock,
    };
    let news = release.carry_out().await;
    drop(spinner);
    if let Some(news) = news {
        run.reporter.emit(Event::Mended(&news));
    }
    run.past.lock.fate.clone()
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
        let news = "the engine had finished its work, and only the unlock failed.";
        run.reporter.emit(Event::Mended(news));
    }
    note(run, errors, run.past.spent.attempts + 1);
}

/// Whether a silent plan failed only on a lock of this run's that is now gone.
pub async fn cures<T>(run: &mut Run<'_>, planned: &mut Result<T, PlanFailure>) -> bool {
    let Err(PlanFailure::Failed(failed)) = planned else {
        return false;
    };
    if !own_lock::is_only_about_lock(&failed.finished.reading) {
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
    let mut findings = run.diagnostician().errors(&Reading {
        diagnostics: vec![error],
        ..Reading::default()
    });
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
