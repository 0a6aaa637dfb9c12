//! Keeps the objects that only a failed read tainted, so that a retry finishes them in place.

use serde_json::Value;

use super::context::Run;
use super::guards;
use super::shell::engine_command;
use crate::catalog::Finding;
use crate::policy::keep::{HalfMade, must_be_kept};
use crate::policy::stop::{Stop, StopReason};
use crate::report::live::Event;
use crate::settings::Scope;

/// Notes which of the objects that the attempt left half made are to be kept.
pub fn choose(run: &mut Run, half_made: &[String], errors: &[Finding]) {
    // Finishing one takes an update, which this scope does not allow.
    if run.settings.retry_scope == Some(Scope::Exact) {
        return;
    }
    let Some(diagnostician) = &run.diagnostician else {
        return;
    };
    for address in half_made {
        let Some(block) = diagnostician.configuration().resource(address) else {
            continue;
        };
        let (prevents_destroy, owes_script) = (block.prevents_destroy(), block.has_create_script());
        let mut stored = run.past.state.iter().flat_map(|state| state.at(address));
        let stored = stored.find(|object| object.deposed.is_none());
        let stored = stored.map_or(Value::Null, |object| object.attributes());
        let planned = (run.approved.changes().at(address)).and_then(|c| c.values.as_ref());
        let object = HalfMade {
            address,
            values: [&stored, planned.map_or(&Value::Null, |v| &v.after)],
            prevents_destroy,
            owes_script,
        };
        if must_be_kept(&object, errors, diagnostician.catalog.types()) {
            run.past.to_keep.push(address.clone());
        }
    }
}

/// Untaints them. One that stays tainted, as when another run holds the lock, is left to the check
/// of the retry's plan, which does not let it be replaced.
pub async fn untaint(run: &mut Run<'_>) -> Result<(), Stop> {
    let chosen = std::mem::take(&mut run.past.to_keep);
    let Some(before) = run.past.state.clone().filter(|_| !chosen.is_empty()) else {
        return Ok(());
    };
    guards::require_state(run, &before).await?;
    for address in &chosen {
        run.require_no_interrupt()?;
        if run.client.untaint(&run.selection, address).await {
            run.past.progress.keep(address);
            run.reporter.emit(Event::Kept(address));
        }
    }
    let now = run.client.state(&run.selection).await;
    let now = now.map_err(|cause| Stop::unreadable("the state", cause))?;
    if now.mark.lineage != before.mark.lineage || !now.has_same_objects(&before, |_| true) {
        return Err(StopReason::StateChanged.into());
    }
    run.past.state = Some(now);
    Ok(())
}

/// Says how to keep those that the run stopped before it could untaint.
pub fn advise(run: &Run, findings: &mut [Finding]) {
    for address in &run.past.to_keep {
        let mut own = findings.iter_mut();
        if let Some(error) = own.rfind(|error| error.address.as_ref() == Some(address)) {
            let step = format!(
                "Only a read failed, but the object is tainted, and it must not be replaced. Before \
                 you apply again, keep it: `{} untaint {}`.",
                engine_command(&run.client),
                shell_words::quote(address)
            );
            error.next_steps.insert(0, step);
        }
    }
}
