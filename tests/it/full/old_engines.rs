//! Engines from before `terraform_data`.

use nix::sys::signal::Signal::{SIGHUP, SIGINT, SIGTERM};

use crate::support::*;

fn scenario(engine: &Engine) -> Project {
    Project::scenario(engine, "final-plan-null-old-engines").with_providers(&["null-3.2.4"])
}

#[apply(each_old_engine)]
#[approvals(auto, saved_plan, typed, piped)]
fn a_settled_value_recovers(engine: &Engine, approval: Approval) {
    let project = scenario(engine);
    let run = project.apply(approval, "");
    run.ended("recovered")
        .after_attempts(2)
        .traced_to(&["token.txt"])
        .recorded("/findings/0/address", "null_resource.consumer");
    assert_eq!(
        project.state().attributes("null_resource.consumer")["triggers"]["token"],
        "issued"
    );
}

#[apply(each_old_engine)]
#[approvals(auto, saved_plan)]
fn a_script_that_is_in_every_plan_runs_once(engine: &Engine, approval: Approval) {
    let hcl = r#"
resource "null_resource" "build" {
  triggers = { at = timestamp() }
  provisioner "local-exec" { command = "printf x >> builds" }
}
resource "null_resource" "function" {
  triggers = { build = null_resource.build.id, after = null_resource.consumer.id }
}"#;
    let project = scenario(engine);
    project.write("build.tf", hcl);
    project.apply(approval, "").ended("recovered");
    assert_eq!(project.read("builds"), "x");
    assert!(project.state().has("null_resource.function"));
}

const DATABASE: &str = r#"
variable "name" {}

resource "null_resource" "database" {
  triggers = { name = var.name, token = try(file("token.txt"), "") }
}"#;

fn with_database(engine: &Engine) -> Project {
    let project = scenario(engine);
    project.write("database.tf", DATABASE);
    project
        .bare("apply -auto-approve -var name=orders -target=null_resource.database")
        .run()
        .exited(0);
    project
}

#[apply(each_old_engine)]
#[approvals(auto, saved_plan, piped)]
fn an_earlier_object_is_not_destroyed(engine: &Engine, approval: Approval) {
    let project = with_database(engine);
    let before = project.state();
    project
        .apply(approval, "-var name=orders")
        .ended("needs-approval")
        .because("beyond-scope");
    assert_eq!(
        project.state().id("null_resource.database"),
        before.id("null_resource.database")
    );
}

#[apply(each_old_engine)]
fn a_saved_plan_keeps_its_variables_and_targets(engine: &Engine) {
    let project = with_database(engine);
    project
        .apply(
            Approval::SavedPlan,
            "-var name=other -target=null_resource.consumer",
        )
        .ended("recovered");
    assert_eq!(
        project.state().attributes("null_resource.database")["triggers"]["name"],
        "orders"
    );
}

/// 0.12 and 0.13 do not record that a plan is a destroy plan.
#[apply(each_old_engine)]
fn a_saved_destroy_plan_never_creates(engine: &Engine) {
    let hcl = format!(
        r#"
resource "null_resource" "server" {{
  provisioner "local-exec" {{
    when    = destroy
    command = "{FLAKY_STEP}"
  }}
}}

resource "null_resource" "record" {{
  depends_on = [null_resource.server]
}}"#
    );
    let mut project = Project::new(engine, &hcl).with_providers(&["null-3.2.4"]);
    project.retry_flaky_steps();
    project.bare("apply -auto-approve").run().exited(0);
    project.set_env("TFW_RETRY_SCOPE", "no-new-deletes");
    let run = project.apply(Approval::SavedPlan, "-destroy");
    run.check(
        !project.state().has("null_resource.record"),
        "nothing to be created again",
    );
    run.check(
        run.status.success() == project.state().addresses().is_empty(),
        "exit code 0 only for finished work",
    );
}

#[apply(each_old_engine)]
fn an_interrupt_arrives_once_and_is_never_exit_0(engine: &Engine) {
    use Interrupt::*;
    each(
        [CtrlC, ToPid(SIGINT), ToBoth(SIGTERM), ToGroup(SIGHUP)],
        |interrupt| {
            let mut apply = MidApply::in_a_provider(engine);
            let terminal = apply.project.tfw("apply -auto-approve").on_terminal();
            let run = apply.interrupt(terminal, *interrupt);
            apply.assert_stopped_gracefully(&run);
        },
    );
}

#[apply(each_old_engine)]
fn a_declined_prompt_applies_nothing(engine: &Engine) {
    let project = scenario(engine);
    let run = project.tfw("apply").input("no\n").run();
    run.ended("failed")
        .because("declined")
        .printed("Apply cancelled.")
        .never_showed("saved to");
    assert!(project.state().addresses().is_empty());
}

#[apply(each_old_engine)]
#[approvals(auto, saved_plan)]
fn a_remote_state_with_earlier_objects_recovers(engine: &Engine, approval: Approval) {
    let project = Project::scenario(engine, "final-plan-null-old-engines");
    let backend = Backend::unused_by(&project);
    project.write("earlier.tf", r#"resource "null_resource" "earlier" {}"#);
    let project = project.with_providers(&["null-3.2.4"]);
    project
        .bare("apply -auto-approve -target=null_resource.earlier")
        .run()
        .exited(0);
    project.apply(approval, "").ended("recovered");
    assert_eq!(backend.state().addresses().len(), 3);
}

#[apply(each_old_engine)]
fn state_that_cannot_be_saved_stops_the_run(engine: &Engine) {
    let project = Project::scenario(engine, "final-plan-null-old-engines");
    let backend = Backend::unused_by(&project);
    let project = project.with_providers(&["null-3.2.4"]);
    backend.store().write_failure = Some(503);
    project
        .apply(Approval::Auto, "")
        .ended("failed")
        .because("state-not-saved")
        .explained("errored.tfstate");
}

/// The plan JSON of 0.12 and 0.13 does not mark what a provider calls sensitive.
#[apply(each_old_engine)]
fn a_value_that_only_the_provider_calls_sensitive_stays_hidden(engine: &Engine) {
    let hcl = r#"
resource "local_sensitive_file" "skipped" {
  filename = "skipped"
  content  = "${file("seed.txt")}-${null_resource.consumer.triggers.token}"
}

resource "local_sensitive_file" "existing" {
  filename = "existing"
  content  = "${file("seed.txt")}-${try(file("token.txt"), "")}"
}"#;
    each(
        [("settled", "needs-approval"), ("any", "recovered")],
        |(scope, outcome)| {
            let mut project = Project::scenario(engine, "final-plan-null-old-engines");
            project.write("secrets.tf", hcl);
            project.write("seed.txt", "marmalade");
            project.set_env("TFW_RETRY_SCOPE", scope);
            let project = project.with_providers(&["null-3.2.4", "local-2.5.3"]);
            project
                .bare("apply -auto-approve -target=local_sensitive_file.existing")
                .run()
                .exited(0);
            project
                .apply(Approval::SavedPlan, "")
                .ended(outcome)
                .never_showed("marmalade");
        },
    );
}

#[apply(each_of)]
#[engines(terraform_0_12_31, terraform_0_13_7)]
fn a_first_plan_that_went_stale_at_the_prompt_is_not_applied(engine: &Engine) {
    let hcl = r#"resource "null_resource" "only" {}"#;
    let project = Project::new(engine, hcl).with_providers(&["null-3.2.4"]);
    let mut asking = project.tfw("apply").spawn();
    asking.wait_for(PROMPT);
    project.bare("apply -auto-approve").run().exited(0);
    let id = project.state().id("null_resource.only").to_owned();
    asking
        .send("yes\n")
        .finish()
        .exited(1)
        .because("state-changed");
    assert_eq!(project.state().id("null_resource.only"), id);
}
