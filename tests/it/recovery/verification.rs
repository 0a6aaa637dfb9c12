//! The plan after a successful apply.

use crate::support::*;

const NEVER_SETTLES: &str = r#"resource "terraform_data" "stamp" { input = uuid() }"#;

const CHANGES_THE_VALUE_AGAIN: &str = r#"
resource "terraform_data" "rotator" {
  depends_on = [terraform_data.consumer]
  provisioner "local-exec" {
    command = "printf rotated > token.new && mv token.new token.txt"
  }
}"#;

#[apply(each_approval)]
fn a_retry_that_left_the_attribute_wrong_has_failed(engine: &Engine, approval: Approval) {
    let project = Project::settling(engine, CHANGES_THE_VALUE_AGAIN);
    let run = project.apply(approval, "");
    run.ended("failed")
        .exited(1)
        .because("verification-failed")
        .after_attempts(2);
    if approval == Approval::Auto {
        run.told("stops/verification-failed");
        let fix = project.tfw("fix --unsafe --check").run();
        fix.exited(0).said("nothing to fix");
    }
}

#[apply(each_engine)]
fn a_retry_that_exits_0_without_applying_has_failed(engine: &Engine) {
    let project = Project::settling(engine, "");
    project.before_each_call(
        r#"[ "$subcommand" != apply ] || mkdir "$NOTES/first" 2> /dev/null || exit 0"#,
    );
    project
        .tfw("apply -auto-approve")
        .run()
        .ended("failed")
        .because("verification-failed");
}

#[test]
fn never_trusts_the_retry() {
    let project = Project::settling(&Engine::any(), CHANGES_THE_VALUE_AGAIN);
    project.before_each_call("");
    project
        .tfw("--verify never apply -auto-approve")
        .run()
        .ended("recovered");
    assert_eq!(project.count_calls("plan"), 1);
}

#[apply(each_engine)]
fn any_other_remaining_change_is_named_and_the_run_succeeds(engine: &Engine) {
    let hcl = NEVER_SETTLES.replace("uuid() ", &format!("[uuid(), {CONSUMER}.id] "));
    let run = Project::settling(engine, &hcl).apply(Approval::Auto, "");
    run.ended("recovered").told("recoveries/change-remains");
    assert_eq!(run.finding("terraform_data.stamp")["action"], "advise");
}

#[apply(each_approval)]
fn always_plans_after_a_plain_success(engine: &Engine, approval: Approval) {
    let mut project = Project::new(engine, NEVER_SETTLES);
    project.set_env("TFW_VERIFY", "always");
    project
        .apply(approval, "")
        .ended("succeeded")
        .after_attempts(1)
        .explained("terraform_data.stamp");
}

#[apply(each_engine)]
fn fail_on_changes_turns_a_remaining_change_into_exit_1(engine: &Engine) {
    let project = Project::new(engine, NEVER_SETTLES);
    let run = project
        .tfw("--verify=always --fail-on-changes apply -auto-approve")
        .run();
    run.ended("failed")
        .exited(1)
        .because("changes-remain")
        .explained("terraform_data.stamp");

    let project = Project::settling(engine, NEVER_SETTLES);
    project
        .tfw("--fail-on-changes apply -auto-approve")
        .run()
        .exited(1)
        .because("changes-remain");
}

#[apply(each_engine)]
fn the_verifying_plan_has_the_runs_own_meaning(engine: &Engine) {
    let hcl = "variable \"v\" {}\nresource \"terraform_data\" \"a\" { input = var.v }\nresource \"terraform_data\" \"b\" {}";
    let mut project = Project::new(engine, hcl);
    project.set_env("TFW_VERIFY", "always");
    project.set_env("TFW_FAIL_ON_CHANGES", "true");
    project
        .apply(Approval::SavedPlan, "-var v=1 -target=terraform_data.a")
        .ended("succeeded");
    project
        .apply(Approval::Auto, "-var v=2 -replace=terraform_data.a")
        .ended("succeeded");
    project
        .apply(Approval::SavedPlan, "-var v=3 -refresh-only")
        .ended("succeeded");
    project
        .tfw("destroy -var v=2")
        .input("yes\n")
        .run()
        .ended("succeeded");
}

#[test]
fn a_verifying_plan_that_fails_does_not_pass_for_a_clean_one() {
    let project = Project::new(&Engine::any(), r#"resource "terraform_data" "a" {}"#);
    project.before_each_call(
        r#"[ "$subcommand" != plan ] || { echo "Error: out of cheese" >&2; exit 1; }"#,
    );
    let run = project.tfw("--verify always apply -auto-approve").run();
    run.ended("succeeded").told("successes/not-verified");
    project
        .tfw("--verify always --fail-on-changes apply -auto-approve")
        .run()
        .ended("failed")
        .told("stops/verification-failed-no-plan");
}

#[apply(each_engine)]
fn an_update_that_the_engine_drops_is_not_a_lost_change(engine: &Engine) {
    let hcl = r#"resource "terraform_data" "steady" { input = length(uuid()) }"#;
    Project::settling_over(engine, hcl)
        .apply(Approval::Auto, "")
        .ended("recovered");
}

#[test]
fn fail_on_changes_alone_verifies_every_apply() {
    let project = Project::new(&Engine::any(), NEVER_SETTLES);
    project
        .tfw("--fail-on-changes apply -auto-approve")
        .run()
        .exited(1)
        .because("changes-remain")
        .told("stops/changes-remain");
}

#[apply(each_engine)]
fn one_function_failing_in_two_module_calls_is_progress(engine: &Engine) {
    let calls = "module \"a\" {\n source = \"./step\"\n name = \"a\"\n}\n\
                 module \"b\" {\n source = \"./step\"\n name = \"b\"\n after = module.a.id\n}\n";
    let step = r#"
variable "name" {}
variable "after" { default = "" }
resource "terraform_data" "writer" {
  input = var.after
  provisioner "local-exec" { command = "printf new > ${var.name}.txt" }
}
resource "terraform_data" "reader" {
  input      = file("${var.name}.txt")
  depends_on = [terraform_data.writer]
}
output "id" { value = terraform_data.reader.id }"#;
    let project = Project::new(engine, calls);
    project.write("step/main.tf", step);
    ["a.txt", "b.txt"]
        .iter()
        .for_each(|file| project.write(file, "old"));
    project.bare("get").run().exited(0);
    project
        .apply(Approval::SavedPlan, "")
        .ended("recovered")
        .after_attempts(3);
}
