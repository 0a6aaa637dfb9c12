//! What is in every plan and has run is left out of a retry.

use crate::support::*;

const BUILD: &str = r#"
locals { now = timestamp() }
resource "terraform_data" "build" {
  triggers_replace = local.now
  provisioner "local-exec" { command = "printf x >> builds" }
}"#;

/// A `function` that is built from `build`, and that the first attempt does not reach.
fn function(settings: &str) -> String {
    format!(
        r#"{BUILD}
resource "terraform_data" "function" {{
  input      = terraform_data.build.id
  depends_on = [{CONSUMER}]
  {settings}
}}"#
    )
}

const TRIGGERED: &str = "lifecycle { replace_triggered_by = [terraform_data.build] }";

#[apply(each_engine)]
#[approvals(auto, auto_json, saved_plan)]
fn the_work_that_depends_on_it_is_finished_without_it(engine: &Engine, approval: Approval) {
    let more = format!(
        r#"
resource "terraform_data" "announcement" {{
  {TRIGGERED}
  provisioner "local-exec" {{ command = "printf x >> announcements" }}
}}
resource "terraform_data" "stamp" {{ input = terraform_data.build.id }}
resource "terraform_data" "none" {{ count = 0 }}
output "release" {{ value = var.release }}
output "time" {{ value = local.now }}
output "both" {{
  value = [terraform_data.build.id, terraform_data.function.output, length(terraform_data.none)]
}}"#
    );
    let project = Project::settling(engine, &(function("") + &more));
    let run = project.apply(approval, "");
    run.ended("recovered").after_attempts(2);
    if approval == Approval::SavedPlan {
        run.told("recoveries/left-out");
    }
    assert_eq!(
        project.read("builds") + &project.read("announcements"),
        "xx"
    );
    let state = project.state();
    let (build, outputs) = (state.id("terraform_data.build"), &state.json["outputs"]);
    assert_eq!(
        outputs["both"]["value"],
        serde_json::json!([build, build, 0])
    );
    assert_eq!(outputs["release"]["value"], 2);
    assert!(outputs["time"]["value"].is_string());
}

#[apply(each_engine)]
fn one_that_has_not_run_runs_once_and_approved_deletes_are_kept(engine: &Engine) {
    let module = r#"
variable "after" { default = "" }
resource "terraform_data" "step" {
  triggers_replace = [uuid(), var.after]
  provisioner "local-exec" { command = "printf x >> steps" }
}"#;
    let hcl = r#"
module "early" {
  source   = "./step"
  for_each = toset(["a.b"])
}
module "late" {
  source = "./step"
  after  = terraform_data.consumer.id
}"#;
    let project = Project::settling_over(engine, r#"resource "terraform_data" "gone" {}"#);
    project.write("main.tf", hcl);
    project.write("step/main.tf", module);
    project.bare("get").run().exited(0);
    project
        .apply(Approval::Piped, "")
        .ended("recovered")
        .explained(r#"module.early["a.b"].terraform_data.step"#);
    assert_eq!(project.read("steps"), "xx");
    assert!(!project.state().has("terraform_data.gone"));
}

#[apply(each_of)]
#[engines(terraform_1_15_5, opentofu_1_11_5)]
#[approvals(auto, saved_plan)]
fn moves_imports_forgets_and_reads_are_not_lost(engine: &Engine, approval: Approval) {
    let before = r#"
resource "terraform_data" "old_name" {}
resource "terraform_data" "forgotten" {}"#;
    let hcl = r#"
resource "terraform_data" "new_name" { input = terraform_data.consumer.id }
moved {
  from = terraform_data.old_name
  to   = terraform_data.new_name
}
resource "terraform_data" "imported" { input = terraform_data.consumer.id }
import {
  to = terraform_data.imported
  id = "found"
}
removed {
  from = terraform_data.forgotten
  lifecycle { destroy = false }
}
module "reader" {
  source     = "./reader"
  count      = 1
  depends_on = [terraform_data.build, terraform_data.consumer]
}
check "built" {
  assert {
    condition     = terraform_data.build.id != ""
    error_message = "Not built."
  }
}
output "read" { value = module.reader[0].read }"#;
    let reader = r#"
data "terraform_remote_state" "own" {
  backend  = "local"
  config   = { path = "other.tfstate" }
  defaults = { word = "read" }
}
resource "terraform_data" "user" { input = data.terraform_remote_state.own.outputs.word }
output "read" { value = terraform_data.user.output }"#;
    let project = Project::settling_over(engine, before);
    let id = project.state().id("terraform_data.old_name").to_owned();
    project.write("other.tfstate", project.read("terraform.tfstate"));
    project.write("main.tf", [BUILD, hcl].concat());
    project.write("reader/main.tf", reader);
    project.bare("get").run().exited(0);
    project.apply(approval, "").ended("recovered");
    let state = project.state();
    assert_eq!(project.read("builds"), "x");
    assert_eq!(state.id("terraform_data.new_name"), id);
    assert_eq!(state.id("terraform_data.imported"), "found");
    assert_eq!(state.input("terraform_data.imported"), state.id(CONSUMER));
    assert!(!state.has("terraform_data.forgotten"));
    assert_eq!(state.json["outputs"]["read"]["value"], "read");
}

#[test]
fn a_plan_that_would_skip_an_output_is_not_applied() {
    let more = r#"
resource "terraform_data" "last" { input = terraform_data.function.id }
resource "terraform_data" "unread" { count = 0 }
output "last" { value = [terraform_data.last.id, length(terraform_data.unread)] }"#;
    let project = Project::settling(&Engine::any(), &(function("") + more));
    let targets = "-target=terraform_data.last -target=terraform_data.unread";
    project
        .apply(Approval::SavedPlan, targets)
        .ended("needs-approval")
        .explained("would skip the output last");
}

#[apply(each_engine)]
fn the_users_own_targets_are_kept(engine: &Engine) {
    let hcl = function("") + "\nresource \"terraform_data\" \"unasked\" {}";
    let project = Project::settling(engine, &hcl);
    project
        .apply(Approval::SavedPlan, "-target=terraform_data.function")
        .ended("recovered");
    assert_eq!(project.read("builds"), "x");
    assert!(project.state().has("terraform_data.function"));
    assert!(!project.state().has("terraform_data.unasked"));
}

#[apply(each_engine)]
fn work_that_the_engine_cannot_plan_without_it_needs_approval(engine: &Engine) {
    let project = Project::settling(engine, &function(TRIGGERED));
    project
        .apply(Approval::Auto, "")
        .ended("needs-approval")
        .stopped_with("stops/beyond-scope-recurring");
    assert_eq!(project.read("builds"), "x");
}

#[test]
fn an_old_object_that_is_still_to_be_destroyed_is_not_forgotten() {
    let create_first = "lifecycle { create_before_destroy = true }\n  triggers_replace";
    let hcl = function("").replace("triggers_replace", create_first);
    let project = Project::settling_over(&Engine::any(), &hcl);
    project
        .apply(Approval::SavedPlan, "")
        .ended("needs-approval")
        .explained("the old terraform_data.build is still to be destroyed");
}

#[test]
fn one_that_also_takes_a_new_value_from_this_run_is_applied() {
    let hcl = r#"
resource "terraform_data" "label" {
  input = { at = timestamp(), token = try(file("token.txt"), "pending") }
}"#;
    let project = Project::settling(&Engine::any(), hcl);
    let waits = "\"issuer\" {\n depends_on = [terraform_data.label]";
    project.edit("settling.tf", "\"issuer\" {", waits);
    project.apply(Approval::SavedPlan, "").ended("recovered");
    assert_eq!(
        project.state().input("terraform_data.label")["token"],
        "issued"
    );
}

#[test]
fn only_the_scope_any_runs_it_again() {
    each(
        [("no-new-deletes", "x"), ("any", "xx")],
        |(scope, builds)| {
            let mut project = Project::settling(&Engine::any(), BUILD);
            project.set_env("TFW_RETRY_SCOPE", scope);
            project.apply(Approval::Auto, "").ended("recovered");
            assert_eq!(project.read("builds"), *builds);
        },
    );
}

#[apply(each_engine)]
fn the_condition_of_an_unchanged_resource_still_guards_what_follows_it(engine: &Engine) {
    let hcl = format!(
        r#"{BUILD}
resource "terraform_data" "gate" {{
  input      = var.release
  depends_on = [{CONSUMER}]
}}
resource "terraform_data" "guard" {{
  lifecycle {{
    precondition {{
      condition     = tostring(terraform_data.gate.output) == "1"
      error_message = "Not this release."
    }}
  }}
}}
resource "terraform_data" "deploy" {{
  input      = "release ${{var.release}}"
  depends_on = [terraform_data.guard]
}}"#
    );
    let project = Project::settling_over(engine, &hcl);
    let run = project.apply(Approval::SavedPlan, "");
    run.ended("failed").after_attempts(2);
    assert_eq!(project.state().input("terraform_data.deploy"), "release 1");
}

#[apply(each_engine)]
fn a_read_among_the_users_own_targets_is_made(engine: &Engine) {
    let read = r#"
data "terraform_remote_state" "check" {
  backend    = "local"
  config     = { path = "missing.tfstate" }
  depends_on = [terraform_data.function]
}"#;
    let project = Project::settling(engine, &(function("") + read));
    let run = project.apply(
        Approval::SavedPlan,
        "-target=data.terraform_remote_state.check",
    );
    run.ended("failed").after_attempts(2);
    run.finding("data.terraform_remote_state.check");
}
