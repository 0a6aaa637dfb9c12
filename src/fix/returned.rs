//! The changes of the first plan that an earlier run has applied.

use super::fixer::Fixer;
use crate::catalog::Finding;
use crate::diagnose::Diagnostician;
use crate::parse::Reading;
use crate::plan::State;
use crate::report::history::{ChangeStore, History};

impl Fixer {
    /// What `tfw plan` would say has come back, given what the engine printed.
    pub fn returned_changes(
        &self,
        printed: &Reading,
        diagnostician: &Diagnostician,
    ) -> Vec<Finding> {
        let (invocation, workdir) = (&self.client.invocation, &self.client.workdir);
        let history = History::open(&self.settings, invocation, workdir);
        let Some(store) = history.and_then(ChangeStore::of) else {
            return Vec::new();
        };
        let state = workdir.local_state_mark(invocation);
        let comparison = store.compare(printed, state.as_ref());
        let returns = comparison.returns(diagnostician.configuration(), state.is_some());
        diagnostician.advice_on_returns(&returns, &State::default(), true)
    }
}
