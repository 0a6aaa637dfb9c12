//! `--auto-init` with real providers, and on the engines whose plain `init` migrates a state.

use crate::support::*;

const ONE_FILE: &str =
    "resource \"local_file\" \"a\" {\n  filename = \"a\"\n  content = \"a\"\n}\n";

fn offline(engine: &Engine) -> Project {
    let mut project = Project::new(engine, ONE_FILE);
    let plugins = project.offer_providers(&["local-2.5.3"]);
    let options = format!("-plugin-dir={}", plugins.display());
    project.set_env("TF_CLI_ARGS_init", options);
    project
}

#[apply(each_version)]
fn a_missing_provider_is_installed_for_a_plan_and_again_for_its_file(engine: &Engine) {
    let project = offline(engine);
    let run = project.tfw("--auto-init plan -out=tfplan").run();
    run.ended("recovered");
    let names_lock_file = run.commentary().contains(".terraform.lock.hcl");
    assert_eq!(names_lock_file, project.has(".terraform.lock.hcl"));
    std::fs::remove_dir_all(project.path(".terraform")).unwrap();
    let run = project.tfw("--auto-init apply tfplan").run();
    run.ended("recovered").after_attempts(2);
    assert_eq!(project.read("a"), "a");
}

#[apply(each_version)]
fn no_state_is_ever_moved(engine: &Engine) {
    let project = Project::new(engine, "output \"a\" { value = 1 }");
    project.bare("apply -auto-approve").run().exited(0);
    project.before_each_call("");
    let backend = |path: &str| {
        let block = format!("terraform {{\nbackend \"local\" {{\npath = \"{path}\"\n}}\n}}\n");
        project.write("backend.tf", block);
    };
    let assert_refused = |why: &str| {
        let apply = project.tfw("--auto-init apply -auto-approve");
        apply.input("yes\n").run().ended("failed").explained(why);
        assert_eq!(project.count_calls("init"), 0);
    };
    backend("first");
    assert_refused("terraform.tfstate holds a local state");
    project.bare("init -force-copy").run().exited(0);
    backend("second");
    assert_refused("not the one of the last init");
    project.write("backend.tf", "");
    assert_refused("not the one of the last init");

    // `validate` does not notice the change, and its init must not act on it.
    backend("second");
    project.write("m/main.tf", "");
    project.write("m.tf", "module \"m\" { source = \"./m\" }");
    project.tfw("--auto-init validate").run().ended("recovered");
    assert!(!project.has("second"));
}
