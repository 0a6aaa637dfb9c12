//! What the findings about the lock say, once tfw has looked at it.

use std::time::Duration;

use crate::catalog::{Backoff, Cure, Finding, PatternAction, Request, RetryKind};
use crate::engine::shell::engine_command;
use crate::policy::own_lock::LockFate;
use crate::run::context::Run;

const HELD: &str = "state-lock-held";
const NOT_RELEASED: &str = "state-unlock-failed";

/// Corrects what the catalog says of the lock. An error that only this run's own lock caused is
/// cured once that is gone.
pub fn revise(run: &Run, errors: &mut [Finding]) {
    let Some(fate) = &run.past.lock.fate else {
        return;
    };
    let unlock = |id: &str| format!("`{} force-unlock {id}`", engine_command(&run.client));
    for error in errors {
        let is_held = match error.pattern.as_deref() {
            Some(HELD) => true,
            Some(NOT_RELEASED) => false,
            _ => continue,
        };
        let steps = match (fate, is_held) {
            (LockFate::Unknown, _) | (LockFate::Gone | LockFate::Taken | LockFate::Lost, true) => {
                continue;
            }
            (LockFate::Unproven(_), true) => {
                error.explanation += " This one may be this run's own, from a request whose answer \
                                      was lost. tfw cannot prove that, and leaves it.";
                continue;
            }
            (LockFate::Released(_) | LockFate::Gone, _) => {
                (error.action, error.cure) = (PatternAction::Retry, Some(at_once()));
                Vec::new()
            }
            (LockFate::Taken, _) => vec![
                "Leave that lock alone. If the two runs overlapped, plan once it is free."
                    .to_owned(),
            ],
            (LockFate::Lost, _) => {
                vec!["Find out whether another run overlapped this one, and then plan.".to_owned()]
            }
            (LockFate::Unproven(id), _) => {
                vec![format!("Only if no other run is active: {}.", unlock(id))]
            }
            (LockFate::Stuck(id), _) => {
                (error.action, error.cure) = (PatternAction::Stop, None);
                vec![format!("Once the backend allows it: {}.", unlock(id))]
            }
        };
        if is_held {
            "this run's own lock was in the way".clone_into(&mut error.title);
        } else if fate.is_free() {
            "the engine failed to release the state lock".clone_into(&mut error.title);
        }
        (error.explanation, error.next_steps) = (explanation(fate), steps);
    }
}

fn explanation(fate: &LockFate) -> String {
    match fate {
        LockFate::Released(id) => format!("tfw has released this run's own lock, {id}."),
        LockFate::Gone => "The state lock is free, although its release gave an error.".to_owned(),
        LockFate::Taken => "This run's lock is gone, and another run holds the state. Either the \
                            release went through, or someone broke the lock while this run held it."
            .to_owned(),
        LockFate::Lost => "The backend says that this run no longer held the lock. Either an \
                           earlier try at the release went through, or someone broke the lock."
            .to_owned(),
        LockFate::Unproven(id) => format!(
            "The state is still locked, as {id}. tfw cannot prove that this is this run's lock, \
             and leaves it."
        ),
        LockFate::Stuck(id) => format!(
            "This run's own lock, {id}, is still there and will block the next run. The backend \
             did not let tfw release it either."
        ),
        LockFate::Unknown => "The lock may still be there.".to_owned(),
    }
}

fn at_once() -> Cure {
    let (first, max) = (Duration::ZERO, Duration::ZERO);
    Cure {
        kind: RetryKind::Backoff(Backoff { first, max }),
        request: Request::Refused,
        ..Cure::default()
    }
}
