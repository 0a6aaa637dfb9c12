//! Releases a state lock that this run has left behind, and no other.

use std::time::Duration;

use crate::catalog::Catalog;
use crate::diagnose::{Diagnostician, EngineInfo};
use crate::engine::{Client, LockFailure, Selection};
use crate::parse::Reading;
use crate::policy::own_lock::{self, Claim, LockFate, Locking, Machine, Ownership, ShownLock};
use crate::process::user_at_host;
use crate::settings::Settings;

/// What a run knows of the locks that it may have left.
#[derive(Default)]
pub struct LockTrail {
    /// The claims that no look at the lock has settled.
    claims: Vec<Claim>,
    /// What came of the last call that failed on the lock.
    pub fate: Option<LockFate>,
}

pub struct Release<'a> {
    pub client: &'a mut Client,
    pub selection: &'a Selection,
    pub settings: &'a Settings,
    /// How much of the retry budget is spent.
    pub waited: &'a mut Duration,
    pub trail: &'a mut LockTrail,
}

impl Release<'_> {
    /// Deals with the client's failures on the lock. Returns the news if a lock is gone.
    pub async fn carry_out(mut self) -> Option<String> {
        let earlier = self.trail.fate.take();
        let failures = std::mem::take(&mut self.client.lock_failures);
        let last = failures.last()?;
        let locking = Locking::of(self.client.workdir.backend()["type"].as_str()?)?;
        // `init` may have locked the backend that it is leaving.
        let is_init = self.client.invocation.subcommand() == Some("init");
        if is_init || self.client.supervisor.is_aborted() {
            return None;
        }
        for failure in &failures {
            self.add_claim(failure, locking);
        }
        let has_held = failures.iter().any(|f| f.error.is_unlock_failure());
        let fate = match self.trail.claims.is_empty() {
            true if has_held && ShownLock::of(&last.error).is_some() => LockFate::Taken,
            true if has_held => LockFate::Lost,
            true => match (earlier, ShownLock::of(&last.error)) {
                // A lock that was in doubt still is when it refuses a later call.
                (Some(LockFate::Unproven(id)), Some(shown)) if shown.id == id => {
                    LockFate::Unproven(id)
                }
                _ => LockFate::Unproven(own_lock::look_alike(last, &self.machine())?),
            },
            false => self.pursue(locking, has_held).await,
        };
        if !matches!(fate, LockFate::Stuck(_) | LockFate::Unknown) {
            self.trail.claims.clear();
        }
        match self.trail.fate.insert(fate) {
            LockFate::Released(id) => Some(format!("released this run's own state lock, {id}.")),
            LockFate::Gone if has_held => Some("the state lock is free after all.".to_owned()),
            _ => None,
        }
    }

    /// A team's patterns have no say in whether the backend broke down or refused.
    fn add_claim(&mut self, failure: &LockFailure, locking: Locking) {
        let engine = EngineInfo::new(self.client.is_opentofu, None);
        let directory = self.client.invocation.directory();
        let findings =
            Diagnostician::new(Catalog::built_in(), &engine, directory).errors(&Reading {
                diagnostics: vec![failure.error.clone()],
                ..Reading::default()
            });
        let is_fault = findings.iter().any(|f| match f.pattern.as_deref() {
            Some("state-lock-held") => false,
            Some("state-lock-failed") => true,
            _ => f.cure.is_some(),
        });
        (self.trail.claims).extend(own_lock::claim(failure, locking, is_fault));
    }

    fn machine(&self) -> Machine {
        Machine {
            user_at_host: user_at_host(),
            rival_starts: self.client.rival_starts(),
        }
    }

    /// Tries until the lock is gone, is not provably this run's, or the tries are used up. Every
    /// release follows a look at the holder, but for the first where the backend compares the id.
    /// Unless the run `has_held` the lock, a backend that does not answer is left to the next attempt.
    async fn pursue(&mut self, locking: Locking, mut has_held: bool) -> LockFate {
        let mut own = self.trail.claims.iter().find_map(|claim| match claim {
            Claim::Named(id) if locking != Locking::Blind => Some(id.clone()),
            _ => None,
        });
        let (mut fate, mut tries, mut is_last_look) = (LockFate::Unknown, 0, false);
        loop {
            if own.is_none() {
                fate = match (self.look(locking, &mut has_held).await, fate) {
                    (Ok(id), _) => LockFate::Stuck(own.insert(id).clone()),
                    (Err(LockFate::Unknown), fate) if has_held || tries > 0 => fate,
                    (Err(LockFate::Gone), LockFate::Stuck(id) | LockFate::Released(id))
                    | (Err(LockFate::Taken), LockFate::Released(id)) => {
                        return LockFate::Released(id);
                    }
                    (Err(found), _) => return found,
                };
            }
            if is_last_look || self.client.supervisor.is_aborted() {
                return fate;
            }
            tries += 1;
            let wait = own_lock::next_wait(tries, *self.waited, self.settings);
            let wait = wait.filter(|_| !self.client.is_interrupted());
            if let Some(id) = own.take() {
                let is_released = self.client.force_unlock(self.selection, &id).await;
                self.client.lock_failures.clear();
                fate = match (is_released, locking) {
                    (false, _) => LockFate::Stuck(id),
                    (true, Locking::Compared | Locking::Conditional) => {
                        return LockFate::Released(id);
                    }
                    // An http server may answer that it has released the lock, and keep it.
                    (true, Locking::Blind) => {
                        (fate, is_last_look) = (LockFate::Released(id), wait.is_none());
                        continue;
                    }
                };
            }
            match wait {
                Some(wait) if self.client.supervisor.sleep(wait).await.is_some() => {
                    *self.waited += wait;
                }
                _ => return fate,
            }
        }
    }

    /// The id of the lock, if it is this run's.
    async fn look(&mut self, locking: Locking, has_held: &mut bool) -> Result<String, LockFate> {
        if self.client.supervisor.is_aborted() {
            return Err(LockFate::Unknown);
        }
        let has_locked = self.client.try_lock(self.selection).await;
        let Some(failure) = self.client.lock_failures.pop() else {
            return Err(match has_locked {
                true => LockFate::Gone,
                false => LockFate::Unknown,
            });
        };
        // The look may have left a lock of its own.
        self.add_claim(&failure, locking);
        *has_held |= failure.error.is_unlock_failure();
        let holder = ShownLock::of(&failure.error).ok_or(LockFate::Unknown)?;
        match own_lock::ownership(&holder, &self.trail.claims, &self.machine()) {
            Ownership::Own => Ok(holder.id),
            Ownership::Others => Err(LockFate::Taken),
            Ownership::Unproven => Err(LockFate::Unproven(holder.id)),
        }
    }
}
