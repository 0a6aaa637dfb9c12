//! `--auto-init`: one plain `init` after a first attempt that asked for it.

use super::context::{InitOutcome, Run};
use super::guards;
use super::phase::EndedAttempt;
use super::shell::engine_command;
use crate::catalog::{Finding, PatternAction};
use crate::mend::init;
use crate::policy::approach::{self, Approach};
use crate::policy::auto_init::{InitRefusal, is_asked_for};
use crate::policy::stop::Stop;
use crate::policy::timeline::Timeline;
use crate::process::{Finished, OutputMode};
use crate::report::Verdict;
use crate::report::history::History;
use crate::report::live::Event;

/// `validate -json` prints one document, and two would break its reader. So it is tried silently
/// first, and any `init` comes before the user's own command.
pub async fn look_ahead(run: &mut Run<'_>) {
    let invocation = &run.client.invocation;
    let prints_one = invocation.subcommand() == Some("validate") && invocation.is_on("json");
    if !run.settings.auto_init || !prints_one {
        return;
    }
    let mut call = invocation.as_typed();
    call.output = OutputMode::Silent;
    if let Ok(finished) = run.client.run(&call).await
        && let Some(errors) = asking_errors(run, &finished)
    {
        run.past.init = Some(initialise(run, &errors).await);
    }
}

/// Whether the attempt asked for an `init` and got it, so that the run starts over.
pub async fn cures(run: &mut Run<'_>, attempt: &EndedAttempt) -> Result<bool, Stop> {
    let is_spent = run.past.spent.attempts > 1 || matches!(run.past.init, Some(InitOutcome::Done));
    if !run.settings.auto_init || is_spent {
        return Ok(false);
    }
    let Some(mut errors) = asking_errors(run, &attempt.finished) else {
        return Ok(false);
    };
    let outcome = match run.past.init.take() {
        Some(outcome) => outcome,
        None => initialise(run, &errors).await,
    };
    let mut asking: Vec<_> = errors.iter_mut().filter(|e| e.asks_for_init).collect();
    for error in &mut asking {
        error
            .next_steps
            .retain(|step| !step.contains("--auto-init"));
    }
    let result = match outcome {
        InitOutcome::Done => {
            (asking.iter_mut()).for_each(|error| error.action = PatternAction::Retry);
            errors.retain(|error| error.asks_for_init);
            Ok(true)
        }
        InitOutcome::Refused(refusal) => {
            let steps = steps_for(&refusal, &engine_command(&run.client));
            (asking.iter_mut().filter(|_| !steps.is_empty()))
                .for_each(|error| error.next_steps.clone_from(&steps));
            Err(Stop::InitRefused(refusal.to_string()))
        }
        InitOutcome::Failed(of_init) => {
            asking.iter_mut().for_each(|error| error.next_steps.clear());
            errors.extend(of_init);
            Err(Stop::InitFailed)
        }
        InitOutcome::NotStarted(why) => Err(Stop::CannotStart(why)),
    };
    errors.iter_mut().for_each(|error| error.attempt = 1);
    run.reporter.emit(Event::Diagnosed {
        errors: &errors,
        verdict: match result {
            Ok(_) => Verdict::Retry,
            Err(_) => Verdict::Stop,
        },
        was_silent: false,
    });
    run.past.findings.extend(errors);
    result?;
    // The run starts over, but no other plan file may take the place of the one that was named.
    if matches!(run.approach, Approach::Saved(_)) {
        guards::require_same_inputs(run)?;
    }
    run.reporter.emit(Event::Waited(Default::default()));
    Ok(true)
}

fn asking_errors(run: &mut Run, finished: &Finished) -> Option<Vec<Finding>> {
    if finished.exit.code() != 1 || run.client.is_interrupted() {
        return None;
    }
    let errors = run.diagnostician().errors(&finished.reading);
    let is_asked = is_asked_for(&run.client.invocation, &finished.reading, &errors);
    (is_asked && run.has_all_patterns).then_some(errors)
}

async fn initialise(run: &mut Run<'_>, errors: &[Finding]) -> InitOutcome {
    let redactor = &mut run.reporter.secrets.redactor;
    let call = match init::prepare(&mut run.client, &run.selection, errors, redactor).await {
        Ok(call) => call,
        Err(refusal) => return InitOutcome::Refused(refusal),
    };
    let command = call.to_shell(&run.engine_info().name);
    run.reporter
        .emit(Event::Initialising(&init::announcement(&command)));
    let spinner = run.reporter.console.spinner("initialising");
    let (finished, wrote_lock_file) = match init::run(&mut run.client, &call).await {
        Ok(ran) => ran,
        Err(error) => return InitOutcome::NotStarted(error.to_string()),
    };
    drop(spinner);
    // All that was read of the directory lacked its modules, its providers or its backend.
    run.reporter.secrets.forget_inputs();
    run.diagnostician = None;
    if finished.exit.code() != 0 {
        let errors = run.diagnostician().errors(&finished.reading);
        run.reporter.emit(Event::InitFailed(&errors));
        return InitOutcome::Failed(errors);
    }
    if wrote_lock_file {
        run.reporter.emit(Event::Mended(init::WROTE_LOCK_FILE));
    }
    let client = &run.client;
    run.approach = approach::choose(&client.invocation, run.settings, || client.obstacle());
    run.history = History::open(run.settings, &client.invocation, &client.workdir);
    run.past.timeline = Timeline::default();
    InitOutcome::Done
}

/// The steps that take the place of "run init", where that is not enough.
fn steps_for(refusal: &InitRefusal, engine: &str) -> Vec<String> {
    let migrate = format!("To move the state to the new place: `{engine} init -migrate-state`.");
    let reconfigure = format!("To use the state that is there: `{engine} init -reconfigure`.");
    match refusal {
        InitRefusal::BackendChanged => vec![reconfigure, migrate],
        InitRefusal::LocalState(_) => vec![format!(
            "Run `{engine} init` yourself, and say whether to copy that state."
        )],
        _ => Vec::new(),
    }
}
