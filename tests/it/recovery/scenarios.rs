//! The folders of `tests/scenarios` that need no provider.

use crate::support::*;

#[apply(each_approval)]
fn a_settled_value_recovers(engine: &Engine, approval: Approval) {
    let project = Project::scenario(engine, "final-plan-try-file");
    let run = project.apply(approval, "");
    run.ended("recovered")
        .after_attempts(2)
        .recorded("/verdict", "retry");
    run.recorded("/attempts/0/exit_code", 1)
        .recorded("/attempts/1/exit_code", 0);
    run.recorded("/attempts/1/wait_ms", 0)
        .recorded("/engine/name", engine.name());
    run.told(&format!("recoveries/settled-value@{approval:?}"));

    let finding = run.finding(CONSUMER);
    assert_eq!(finding["attempt"], 1);
    assert_eq!(finding["action"], "retry");
    assert_eq!(finding["attribute"], "input");
    assert_eq!(
        finding["summary"],
        "Provider produced inconsistent final plan"
    );
    assert!(finding["pattern"].is_string());

    assert_eq!(project.state().input(CONSUMER), "issued");
    assert!(project.state().has("terraform_data.downstream"));
    assert!(
        project.temporary_files().is_empty(),
        "{:?}",
        project.temporary_files()
    );
}

#[apply(each_approval)]
fn every_file_function_recovers(engine: &Engine, approval: Approval) {
    let project = Project::scenario(engine, "final-plan-file-functions");
    project
        .apply(approval, "")
        .ended("recovered")
        .traced_to(&["built.flag", "version.txt"])
        .after_attempts(2);
    assert_eq!(project.state().input("terraform_data.templatefile"), "v2");
    project.bare("plan -detailed-exitcode").run().exited(0);
}

#[apply(each_approval)]
fn a_sensitive_value_recovers_unseen(engine: &Engine, approval: Approval) {
    let project = Project::scenario(engine, "final-plan-sensitive");
    let run = project.apply(approval, "");
    run.ended("recovered")
        .traced_to(&["token.txt"])
        .never_showed("FAKE-SECRET-old");
    // The engine itself echoes the provisioner's command, which holds the new value.
    let ours = format!("{} {}", run.commentary(), run.record());
    run.check(!ours.contains("FAKE-SECRET"), "no secret from tfw");
    assert_eq!(project.state().input(CONSUMER), "FAKE-SECRET-new");
}

#[apply(each_approval)]
fn an_update_that_became_a_replacement_needs_approval(engine: &Engine, approval: Approval) {
    const ADDRESS: &str = "terraform_data.update_becomes_replace";
    let project = Project::scenario(engine, "final-plan-during-replace").deployed();
    let before = project.state();
    let run = project.apply(approval, "");
    run.ended("needs-approval")
        .after_attempts(1)
        .traced_to(&["token.txt"]);
    let refused = run.record()["stop_detail"].to_string();
    run.check(
        refused.contains(ADDRESS) && !refused.contains("_first"),
        "only the new replacement to be refused",
    );
    assert_eq!(project.state().id(ADDRESS), before.id(ADDRESS));
}

#[apply(each_approval)]
fn replacements_that_failed_halfway_are_finished(engine: &Engine, approval: Approval) {
    let project = Project::scenario(engine, "final-plan-during-replace");
    let hcl = project.read("main.tf");
    let (without_the_update, _) = hcl
        .split_once(r#"resource "terraform_data" "update_becomes_replace""#)
        .unwrap();
    project.write("main.tf", without_the_update);
    let project = project.deployed();

    project
        .apply(approval, "")
        .ended("recovered")
        .after_attempts(2);
    let expected = ["create_first", "destroy_first", "frontend", "issuer[0]"];
    assert_eq!(
        project.state().addresses(),
        expected.map(|name| format!("terraform_data.{name}"))
    );
}

#[apply(each_approval)]
fn a_retry_plan_that_grows_needs_approval(engine: &Engine, approval: Approval) {
    const DATABASE: &str = "terraform_data.database";
    const DOOMED: &str = r#"terraform_data.per_token["pending"]"#;
    let project = Project::scenario(engine, "final-plan-retry-grows").deployed();
    let before = project.state();
    let run = project.apply(approval, "");
    run.ended("needs-approval")
        .after_attempts(1)
        .explained(DATABASE)
        .explained(DOOMED);
    if approval != Approval::Typed {
        run.because("beyond-scope");
    }
    if approval == Approval::Auto {
        run.told("stops/beyond-scope");
    }
    let after = project.state();
    assert_eq!(
        after.addresses(),
        [DATABASE, "terraform_data.issuer[0]", DOOMED]
    );
    assert_eq!(after.id(DATABASE), before.id(DATABASE));
    assert_eq!(after.id(DOOMED), before.id(DOOMED));
}

#[apply(each_engine)]
fn a_value_that_never_settles_stops_after_the_second_failure(engine: &Engine) {
    let hcl = r#"resource "terraform_data" "a" { input = try(file("2.txt"), file("1.txt"), "0") }"#;
    let project = Project::new(engine, hcl);
    // Each apply finds another value than its plan did. A file's time lags the clock, and without
    // the pause it could seem to have been written before the apply.
    project.before_each_call(
        r#"n=$(grep -c ^apply "$NOTES/calls")
           [ "$subcommand" != apply ] || { sleep 0.1; printf $n > $n.txt; }"#,
    );
    let run = project.apply(Approval::SavedPlan, "");
    run.ended("failed")
        .exited(1)
        .because("not-converging")
        .after_attempts(2)
        .traced_to(&["1.txt", "2.txt"])
        .told("stops/not-converging");
    run.recorded("/findings/0/attempt", 1)
        .recorded("/findings/1/attempt", 2);
}

#[apply(each_engine)]
fn a_script_that_is_in_every_plan_does_not_run_again(engine: &Engine) {
    let project = Project::scenario(engine, "final-plan-never-toggle");
    let run = project.tfw("apply -auto-approve").run();
    run.ended("recovered").after_attempts(2);
    assert_eq!(project.state().input(CONSUMER), "on");
    assert!(project.has("mode.txt"));
}

#[apply(each_approval)]
fn one_permanent_error_stops_the_retry_and_both_are_explained(engine: &Engine, approval: Approval) {
    let project = Project::scenario(engine, "final-plan-mixed-errors");
    let run = project.apply(approval, "");
    run.ended("failed")
        .exited(1)
        .because("not-curable")
        .after_attempts(1)
        .recorded("/verdict", "stop");
    assert_eq!(run.finding(CONSUMER)["action"], "retry");
    assert_eq!(run.finding("terraform_data.migration")["action"], "stop");
    run.explained(CONSUMER)
        .explained("terraform_data.migration");
    if approval == Approval::Auto {
        run.told("stops/not-curable-mixed");
    }
}

#[apply(each_engine)]
fn the_output_can_be_in_any_style(engine: &Engine) {
    let styles = [
        ("-no-color", "OFF"),
        ("-compact-warnings -input=false", "OFF"),
        ("", "TRACE"),
        ("-json", "JSON"),
    ];
    each(styles, |(options, log_level)| {
        let project = Project::scenario(engine, "final-plan-try-file");
        let command = project.tfw(&format!("apply -auto-approve {options}"));
        let run = command.env("TF_LOG", log_level).run();
        run.ended("recovered").after_attempts(2);
        assert_eq!(run.findings().len(), 1, "{run}");
    });
}

#[apply(each_engine)]
fn under_json_every_line_of_every_attempt_is_an_event(engine: &Engine) {
    each(
        [
            "apply -json -auto-approve",
            "apply -json tfplan",
            "--retry-scope=settled apply -json -auto-approve",
        ],
        |command| {
            let project = Project::scenario(engine, "final-plan-try-file");
            project.save_plan("");
            let run = project.tfw(command).run();
            let is_event = |line| {
                serde_json::from_str::<serde_json::Value>(line)
                    .is_ok_and(|event| event["type"].is_string())
            };
            run.ended("recovered")
                .check(run.stdout.lines().all(is_event), "only events on stdout");
        },
    );
}

#[apply(each_engine)]
fn a_configuration_elsewhere_recovers_through_chdir(engine: &Engine) {
    each(
        [
            "apply -auto-approve -var-file=v.tfvars",
            "apply tfplan",
            "apply -var-file v.tfvars",
        ],
        |command| {
            let project = Project::empty(engine);
            project.copy_scenario("final-plan-try-file", "my stack");
            project.write(
                "my stack/v.tf",
                "variable \"v\" {}\noutput \"v\" { value = var.v }",
            );
            project.write("my stack/v.tfvars", "v = 7");
            project
                .bare("'-chdir=my stack' plan -out=tfplan -var-file=v.tfvars")
                .run()
                .exited(0);
            project
                .tfw(&format!("'-chdir=my stack' {command}"))
                .input("yes\n")
                .run()
                .ended("recovered");
            let state = project.state_in("my stack/terraform.tfstate");
            assert_eq!(state.input(CONSUMER), "issued");
            assert_eq!(state.json["outputs"]["v"]["value"], 7);
        },
    );
}

#[apply(each_approval)]
fn awkward_addresses_in_modules_recover(engine: &Engine, approval: Approval) {
    let hcl = r#"
module "site" {
  source   = "./site"
  for_each = toset(["eu west: a, b", "q\"]. to include é"])
}"#;
    let project = Project::new(engine, hcl);
    project.copy_scenario("final-plan-try-file", "site");
    project.edit("site/main.tf", "${path.module}/", "");
    project.bare("init").run().exited(0);
    let run = project.apply(approval, "");
    run.ended("recovered").after_attempts(2);
    run.finding(r#"module.site["eu west: a, b"].terraform_data.consumer"#);
    assert_eq!(project.state().addresses().len(), 6);
}

const SECOND_STAGE: &str = r#"
resource "terraform_data" "second_issuer" {
  depends_on = [terraform_data.consumer]
  provisioner "local-exec" {
    command = "printf second > second.txt"
  }
}

resource "terraform_data" "second_consumer" {
  input      = try(file("second.txt"), "pending")
  depends_on = [terraform_data.second_issuer]
}"#;

#[apply(each_approval)]
fn failures_that_uncover_one_another_take_an_attempt_each(engine: &Engine, approval: Approval) {
    let project = Project::settling(engine, SECOND_STAGE);
    project
        .apply(approval, "")
        .ended("recovered")
        .after_attempts(3);
    assert_eq!(
        project.state().input("terraform_data.second_consumer"),
        "second"
    );
}

#[test]
fn failures_that_uncover_one_another_stop_at_the_last_attempt() {
    let project = Project::settling(&Engine::any(), SECOND_STAGE);
    let run = project.tfw("--max-attempts 2 apply -auto-approve").run();
    run.ended("failed")
        .because("max-attempts")
        .after_attempts(2);
}
