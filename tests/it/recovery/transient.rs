//! Failures that waiting cures: a held lock, and a backend that is down.

use crate::support::*;

const ONE_OBJECT: &str = r#"resource "terraform_data" "one" {}"#;

#[apply(each_engine)]
fn a_lock_that_another_apply_holds_is_waited_out(engine: &Engine) {
    each(
        [
            "apply -auto-approve",
            "apply tfplan",
            "apply",
            "plan",
            "refresh",
        ],
        |command| {
            let project = Project::new(engine, ONE_OBJECT);
            project.bare("apply -auto-approve").run().exited(0);
            project.write("two.tf", r#"resource "terraform_data" "two" {}"#);
            project.save_plan("");
            let mut holder = project.bare("apply").spawn();
            holder.wait_for(PROMPT);
            let lock = project.read(".terraform.tfstate.lock.info");
            let lock: serde_json::Value = serde_json::from_str(&lock).unwrap();

            let mut waiter = project
                .tfw(&format!("--max-delay 100ms --max-attempts 500 {command}"))
                .spawn();
            waiter.send("yes\n").wait_for_stderr("tfw:");
            holder.send("no\n").finish().exited(1);
            let run = waiter.finish();
            run.ended("recovered")
                .explained(lock["Who"].as_str().unwrap());
            assert_eq!(
                project.state().has("terraform_data.two"),
                command.starts_with("apply")
            );
        },
    );
}

#[apply(each_engine)]
fn a_lock_that_stays_is_never_broken(engine: &Engine) {
    let project = Project::new(engine, ONE_OBJECT);
    let backend = Backend::of(&project);
    backend.lock_for_others(3);
    let run = project.tfw("--max-attempts 3 apply -auto-approve").run();
    run.ended("failed")
        .exited(1)
        .because("max-attempts")
        .after_attempts(3)
        .told("stops/max-attempts-lock");
    assert_eq!(
        (backend.server.count("LOCK"), backend.server.count("UNLOCK")),
        (3, 0)
    );
}

// Older engines misreport the holder on this backend.
#[test]
fn a_lock_of_more_than_twelve_hours_is_not_waited_for() {
    let project = Project::new(&Engine::in_test_name("terraform_1_15_5"), ONE_OBJECT);
    let backend = Backend::of(&project);
    backend.lock_for_others(13);
    let run = project.tfw("plan").run();
    run.because("not-curable").after_attempts(1);
    run.explained(&format!("force-unlock {OTHERS_LOCK}"));
    assert!(backend.is_locked());
}

#[apply(each_engine)]
fn a_lock_taken_between_attempts_is_waited_out_too(engine: &Engine) {
    each(["plan", "apply"], |step| {
        let project = Project::settling(engine, "");
        let backend = Backend::of(&project);
        project.before_each_call(&format!(
            r#"if [ "$subcommand" = {step} ] && [ -e token.txt ] && mkdir paused 2> /dev/null; then
    while [ -d paused ] && [ ! -e resume ]; do sleep 0.02; done
fi"#
        ));
        let mut process = project
            .tfw("--max-delay 100ms --max-attempts 500 apply -auto-approve")
            .spawn();
        process.wait_until("the retry", || project.has("paused"));
        let locks = backend.server.count("LOCK");
        backend.lock_for_others(3);
        project.write("resume", "");
        process.wait_until("a refused lock", || backend.server.count("LOCK") > locks);
        backend.store().lock = None;

        process.finish().ended("recovered");
        assert_eq!(backend.state().addresses(), [CONSUMER, ISSUER]);
    });
}

#[apply(each_engine)]
#[approvals(auto, auto_json)]
fn a_run_does_not_wait_for_a_lock_that_it_failed_to_release(engine: &Engine, approval: Approval) {
    let project = Project::settling(engine, "");
    let backend = Backend::of(&project);
    backend.store().refuses_to_unlock = true;
    project
        .apply(approval, "")
        .ended("failed")
        .after_attempts(1)
        .explained("force-unlock");
}

#[apply(each_engine)]
fn the_exit_code_of_a_plan_that_recovered_still_tells_of_changes(engine: &Engine) {
    let project = Project::new(engine, ONE_OBJECT);
    let backend = Backend::of(&project);
    backend.lock_for_others(3);
    let mut process = project
        .tfw("--max-delay 100ms --max-attempts 500 plan -detailed-exitcode")
        .spawn();
    process.wait_for_stderr("tfw:");
    backend.store().lock = None;
    process
        .finish()
        .exited(2)
        .recorded("/outcome", "recovered")
        .recorded("/exit_code", 2);
}

#[apply(each_engine)]
fn init_is_run_again_unless_it_moves_state(engine: &Engine) {
    each(
        [
            ("init", true),
            ("init -migrate-state", false),
            ("init -force-copy", false),
        ],
        |(command, is_retried)| {
            let mut statuses = [503].into_iter();
            let server = Server::start(move |_| Response::new(statuses.next().unwrap_or(404), ""));
            let hcl = format!(
                "terraform {{\n backend \"http\" {{\n address = \"{}\"\n retry_max = 0\n }}\n}}",
                server.url()
            );
            let run = Project::new(engine, &hcl).tfw(command).run();
            if *is_retried {
                run.ended("recovered").after_attempts(2);
            } else {
                run.ended("failed")
                    .because("not-retryable")
                    .after_attempts(1);
            }
        },
    );
}

#[test]
fn one_wait_is_capped_and_so_is_their_sum() {
    let project = Project::flaky(&Engine::any(), "");
    let run = project.tfw("--max-delay 50ms apply -auto-approve").run();
    run.told("recoveries/wait");
    let waited = run.ended("recovered").record()["attempts"][1]["wait_ms"]
        .as_u64()
        .unwrap();
    assert!((1..=50).contains(&waited), "{waited}");

    let project = Project::flaky(&Engine::any(), "");
    let run = project
        .tfw("--max-delay 1h --retry-budget 0s apply -auto-approve")
        .run();
    run.ended("failed")
        .because("retry-budget")
        .after_attempts(1)
        .told("stops/retry-budget");
}
