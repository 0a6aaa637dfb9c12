//! The scenarios that show real faults of small providers.

use crate::support::*;

#[apply(each_approval)]
fn an_offset_that_was_planned_wrong_recovers(engine: &Engine, approval: Approval) {
    let project = Project::scenario(engine, "final-plan-time-offset")
        .with_providers(&["time-0.13.1"])
        .deployed();
    let run = project.apply(approval, "");
    run.ended("recovered")
        .after_attempts(2)
        .traced_to(&["time_offset.expiry time"])
        .explained(
            "terraform_data.policy.output (main.tf:10) in offset_days was unknown at plan time",
        );
    assert!(
        run.finding("time_offset.expiry")["provider"]
            .as_str()
            .unwrap()
            .ends_with("/hashicorp/time")
    );
    run.check(
        run.record()["providers"].to_string().contains("0.13.1"),
        "the provider's version",
    );
    assert_eq!(
        project.state().attributes("time_offset.expiry")["rfc3339"],
        "2030-01-31T00:00:00Z"
    );
}

#[apply(each_approval)]
fn an_inconsistent_result_of_a_create_is_not_destroyed_and_made_again(
    engine: &Engine,
    approval: Approval,
) {
    let project = Project::scenario(engine, "result-random-pet").with_providers(&["random-3.7.2"]);
    let run = project.apply(approval, "");
    run.ended("failed")
        .because("not-curable")
        .after_attempts(1)
        .recorded("/changes/tainted/0", "random_pet.name");
    let finding = run.finding("random_pet.name");
    assert_eq!(finding["attribute"], "prefix");
    run.check(
        finding["next_steps"].to_string().contains("null"),
        "the advice to write null",
    );
}

#[apply(each_engine)]
#[approvals(auto, auto_json, piped)]
fn an_invalid_plan_is_explained_and_not_retried(engine: &Engine, approval: Approval) {
    let project = Project::scenario(engine, "invalid-plan-time-rotating")
        .with_providers(&["time-0.13.1"])
        .deployed();
    let run = project.apply(approval, "");
    run.ended("failed").because("not-curable").after_attempts(1);
    assert_eq!(
        run.finding("time_rotating.cert")["attribute"],
        "rotation_rfc3339"
    );
}

#[apply(each_engine)]
fn a_signal_to_the_whole_group_spares_the_providers(engine: &Engine) {
    use nix::sys::signal::Signal::{SIGHUP, SIGTERM};
    each(
        [
            Interrupt::CtrlC,
            Interrupt::ToBoth(SIGTERM),
            Interrupt::ToGroup(SIGHUP),
        ],
        |interrupt| {
            let mut apply = MidApply::in_a_provider(engine);
            let terminal = apply.project.tfw("apply -auto-approve").on_terminal();
            let run = apply.interrupt(terminal, *interrupt);
            apply.assert_stopped_gracefully(&run);
        },
    );
}

#[apply(each_engine)]
fn a_create_whose_provider_died_is_not_sent_again(engine: &Engine) {
    each(["", "-json"], |style| {
        let mut apply = MidApply::in_a_provider(engine);
        // The file stands in for an object that can exist twice.
        let facts = "[types]\nlocal_file = { generated_id = true }";
        apply.project.write(".tfw/patterns/types.toml", facts);
        apply.project.note_engine_pid();
        let mut process = apply
            .project
            .tfw(&format!("apply -auto-approve {style}"))
            .spawn();
        apply.reach(&mut process);
        let kill_the_provider = format!("kill -KILL $(pgrep -P {})", apply.project.engine_pid());
        apply.project.bash(&kill_the_provider).run().exited(0);
        apply.release();
        let run = process.finish();
        run.ended("failed")
            .because("uncertain-create")
            .after_attempts(1)
            .explained("local_file.in_flight");
    });
}
