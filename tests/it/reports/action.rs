//! The composite action's scripts, run as GitHub's runner would run them.

use super::*;
use crate::support::{Run, TFW};

fn run_step(project: &Project, name: &str) -> Run {
    let action = repository_file(".github/actions/tfw/action.yml");
    let (_, step) = action.split_once(&format!("- name: {name}\n")).unwrap();
    let (_, script) = step.split_once("run: |\n").unwrap();
    let lines = script.lines().take_while(|line| !line.is_empty());
    let bash = project.program("bash", "--noprofile --norc -eo pipefail -c");
    bash.arg(lines.collect::<Vec<_>>().join("\n")).run()
}

#[test]
fn the_action_installs_runs_and_gives_the_outcome() {
    let mut project = Project::scenario(&Engine::any(), "final-plan-try-file");
    project.write(
        "note.tf",
        "variable \"note\" {}\noutput \"note\" { value = var.note }\n",
    );
    project.write("release/tfw", format!("#!/bin/sh\nexec '{TFW}' \"$@\"\n"));
    let pack = "chmod +x release/tfw && tar -czf a.tar.gz release &&
                (sha256sum a.tar.gz || shasum -a 256 a.tar.gz) >a.tar.gz.sha256";
    project.bash(pack).run().exited(0);
    project.set_env("ARCHIVE", "a.tar.gz");
    let action = concat!(env!("CARGO_MANIFEST_DIR"), "/.github/actions/tfw");
    project.set_env("GITHUB_ACTION_PATH", action);
    project.set_env("GITHUB_PATH", project.path("path"));
    project.set_env("RUNNER_TEMP", project.beside("home"));
    project.set_env("GITHUB_OUTPUT", project.path("outputs"));
    project.set_env("ARGS", "apply -auto-approve\n-var 'note=$(date) *'");

    run_step(&project, "Install tfw").exited(0);
    let installed = format!("{}/tfw", project.read("path").trim());
    std::os::unix::fs::symlink(installed, project.beside("bin/tfw")).unwrap();
    run_step(&project, "Run tfw")
        .exited(0)
        .printed(r#""$(date) *""#);
    run_step(&project, "Read the outcome").exited(0);

    let record = project.beside("home/tfw-record.json");
    let outputs = format!("record={}\noutcome=recovered\n", record.display());
    assert_eq!(project.read("outputs"), outputs);
}

#[test]
fn the_action_splits_its_arguments_as_a_shell_does_and_expands_nothing() {
    let mut project = Project::empty(&Engine::any());
    project.script("tfw", r#"printf '<%s>' "$@""#);
    project.set_env("RUNNER_TEMP", project.beside("home"));
    let cases = [
        (r#"-target="a.b[\"k\"]""#, r#"<-target=a.b["k"]>"#),
        (r#"-target='a.b["x  y"]' c"#, r#"<-target=a.b["x  y"]><c>"#),
        (r#"a.b[\"x\ y\"] "" ''"#, r#"<a.b["x y"]><><>"#),
        (r#""it's" "a\n\\\$" '\"'"#, r#"<it's><a\n\$><\">"#),
        ("apply \\\n  -a\r\n\n'b\nc'\n", "<apply><-a><b\nc>"),
        (
            "$HOME `id` $(id) * ~ #a ;b",
            "<$HOME><`id`><$(id)><*><~><#a><;b>",
        ),
    ];
    for (arguments, words) in cases {
        project.set_env("ARGS", arguments);
        assert_eq!(run_step(&project, "Run tfw").exited(0).stdout, words);
    }
    project.set_env("ARGS", "destroy -target='a.b");
    run_step(&project, "Run tfw")
        .exited(1)
        .never_showed("<destroy>");
}

#[test]
fn the_action_applies_only_the_instance_that_it_targets() {
    let hcl = r#"resource "terraform_data" "b" { for_each = toset(["x y", "z"]) }"#;
    let mut project = Project::new(&Engine::any(), hcl);
    project.script("tfw", &format!("exec '{TFW}' \"$@\""));
    project.set_env("RUNNER_TEMP", project.beside("home"));
    project.set_env(
        "ARGS",
        r#"apply -auto-approve -target="terraform_data.b[\"x y\"]""#,
    );
    run_step(&project, "Run tfw").exited(0);
    let listed = project.bare("state list").run().stdout;
    assert_eq!(listed, "terraform_data.b[\"x y\"]\n");
}
