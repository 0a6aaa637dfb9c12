//! `--auto-init`: one plain `init`, and never one that could move a state or pick the wrong one.

use serde_json::Value;

use crate::support::*;

/// A root module that calls a local one, and has not been initialised.
fn with_module(engine: &Engine) -> Project {
    let project = Project::new(engine, r#"module "m" { source = "./m" }"#);
    project.write("m/main.tf", r#"resource "terraform_data" "a" {}"#);
    project.before_each_call("");
    project
}

fn local_backend(path: &str) -> String {
    format!("terraform {{\n  backend \"local\" {{\n    path = \"{path}\"\n  }}\n}}\n")
}

#[apply(each_engine)]
#[approvals(auto, piped)]
fn a_new_checkout_is_initialised_and_applied(engine: &Engine, approval: Approval) {
    let mut project = with_module(engine);
    let backend = Backend::unused_by(&project);
    project.set_env("TFW_AUTO_INIT", "1");
    project.set_env("TF_CLI_ARGS_init", "-upgrade -reconfigure -migrate-state");
    project.before_each_call(r#"[ $subcommand = init ] && [ -n "$TF_CLI_ARGS_init" ] && exit 9"#);
    let run = project.apply(approval, "");
    run.ended("recovered").after_attempts(2);
    run.never_showed("successfully initialized");
    let mut inits = project.calls();
    inits.retain(|call| call.starts_with("init"));
    assert_eq!(inits, ["init -input=false -no-color"]);
    assert!(backend.state().has("module.m.terraform_data.a"));
}

#[test]
fn without_the_option_the_advice_names_it() {
    let project = with_module(&Engine::any());
    let run = project.tfw("plan").run();
    run.ended("failed").explained("--auto-init");
    assert_eq!(project.count_calls("init"), 0);
}

#[apply(each_engine)]
fn the_directory_the_data_folder_and_the_workspace_are_the_commands(engine: &Engine) {
    let mut project = with_module(engine);
    project.write("backend.tf", local_backend("default.state"));
    project.set_env("TF_DATA_DIR", project.beside("data"));
    project.write("terraform.tfstate.d/live/terraform.tfstate", "");
    let apply = project.tfw("--auto-init --max-attempts 1 -chdir=work apply -auto-approve");
    let run = apply.env("TF_WORKSPACE", "live").in_dir("..").run();
    run.ended("recovered");
    let state = project.state_in("terraform.tfstate.d/live/terraform.tfstate");
    assert!(state.has("module.m.terraform_data.a") && !project.has(".terraform"));
}

/// The init writes the backend and the modules, which a later retry must not take for an edit.
#[apply(each_engine)]
fn a_retry_after_the_init_is_still_made(engine: &Engine) {
    let project = Project::settling(engine, &local_backend("kept.state"));
    let run = project.tfw("--auto-init apply -auto-approve").run();
    run.ended("recovered").after_attempts(3);
}

#[apply(each_engine)]
fn validate_prints_one_document_and_needs_no_backend(engine: &Engine) {
    let project = with_module(engine);
    let backend = Backend::unused_by(&project);
    let run = project.tfw("--auto-init validate -json").run();
    let document: Value = serde_json::from_str(&run.exited(0).stdout).unwrap();
    assert_eq!(document["valid"], true);
    assert_eq!(backend.server.count("GET"), 0);
}

#[apply(each_engine)]
fn a_partial_backend_needs_its_usual_options(engine: &Engine) {
    let project = with_module(engine);
    project.write("backend.tf", "terraform {\n  backend \"local\" {}\n}\n");
    let apply = || project.tfw("--auto-init apply -auto-approve");
    apply().run().ended("failed").explained("TF_CLI_ARGS_init");
    assert_eq!(project.count_calls("init"), 0);
    let run = (apply().env("TF_CLI_ARGS_init", "-backend-config=path=hidden.state")).run();
    run.ended("recovered").never_showed("hidden.state");
    assert!(project.has("hidden.state"));
}

#[apply(each_engine)]
fn a_failing_init_is_explained_and_not_repeated(engine: &Engine) {
    let project = with_module(engine);
    project.edit("main.tf", "./m", "./absent");
    let run = project.tfw("--auto-init plan").run();
    run.ended("failed").after_attempts(1);
    run.explained("init failed: Unreadable module directory");
    assert_eq!(project.count_calls("init"), 1);
}

#[test]
fn an_init_that_does_not_help_is_not_repeated() {
    let project = with_module(&Engine::any());
    project.before_each_call("[ $subcommand = init ] && exit 0");
    let run = project.tfw("--auto-init plan").run();
    run.ended("failed").after_attempts(2);
    assert_eq!(project.count_calls("init"), 1);
}

#[test]
fn a_script_that_asks_for_an_init_gets_none() {
    let hcl = r#"resource "terraform_data" "a" {
      provisioner "local-exec" { command = "echo 'This module is not yet installed'; exit 1" }
    }"#;
    let project = Project::new(&Engine::any(), hcl);
    project.before_each_call("");
    let run = project.tfw("--auto-init apply -auto-approve").run();
    run.ended("failed").after_attempts(1);
    assert_eq!(project.count_calls("init"), 0);
}

#[apply(each_engine)]
fn fix_initialises_too(engine: &Engine) {
    let project = with_module(engine);
    let run = project.tfw("--auto-init fix").run();
    assert_eq!(run.exited(0).stdout, "");
    assert_eq!(project.count_calls("init"), 1);
}

#[test]
fn a_record_on_stdin_outlasts_the_init() {
    let project = with_module(&Engine::any());
    let record = project.tfw("plan").run().record().to_string();
    let fix = project.tfw("--auto-init fix --from -").input(record);
    fix.run().exited(0);
    assert_eq!(project.count_calls("init"), 1);
}
