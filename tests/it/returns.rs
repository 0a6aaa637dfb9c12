//! Changes that were applied and have come back, and the ordinary ones that look like them.

use std::fs;
use std::path::Path;

use walkdir::WalkDir;

use crate::support::*;

const BOX: &str = r#"
variable "size" { default = "small" }

resource "terraform_data" "box" {
  input = var.size
}
"#;
const CAME_BACK: &str = "An earlier run applied this, and it has come back.";

/// The address, the attribute and the pattern of each finding.
pub fn named(run: &Run) -> Vec<String> {
    let name =
        |f: serde_json::Value| format!("{} {} {}", f["address"], f["attribute"], f["pattern"]);
    let names = run.exited(0).findings().into_iter().map(name);
    names.map(|name| name.replace('"', "")).collect()
}

/// Applies through tfw, with a plan file that tfw made.
pub fn apply_saved(project: &Project) -> Run {
    project.tfw("plan -out=saved").run().exited(0);
    project.tfw("apply saved").run()
}

/// Does what a refresh would, had the service stored another value.
fn stray(project: &Project) {
    project.edit("terraform.tfstate", "small", "medium");
}

fn strayed(engine: &Engine) -> Project {
    let project = Project::new(engine, BOX);
    project.bare("apply -auto-approve").run().exited(0);
    stray(&project);
    project
}

#[apply(each_engine)]
fn every_way_to_apply_remembers_and_tells(engine: &Engine) {
    let project = strayed(engine);
    let expected = ["terraform_data.box input returned-change"];
    let auto = || project.tfw("apply -auto-approve -no-color").run();
    let prompted = || project.tfw("apply").input("yes\n").run();
    let saved = || apply_saved(&project);
    assert_eq!(named(&saved()), [""; 0]);
    for apply in [&auto as &dyn Fn() -> Run, &prompted, &saved, &auto] {
        stray(&project);
        assert_eq!(named(apply().explained(CAME_BACK)), expected);
    }
}

#[test]
fn the_advice_comes_before_the_prompt_and_leaves_the_exit_code_alone() {
    let project = strayed(&Engine::any());
    project.tfw("apply").input("no\n").run().exited(1);
    assert_eq!(named(&project.tfw("apply -auto-approve").run()), [""; 0]);
    stray(&project);

    let plan = project.tfw("plan -detailed-exitcode").run();
    plan.exited(2).told("successes/advice-on-a-returned-change");
    assert_eq!(project.tfw("--quiet plan").run().commentary(), "");
    assert_eq!(project.tfw("--history off plan").run().commentary(), "");
    let mut terminal = project.tfw("apply").on_terminal();
    terminal
        .wait_for("has come back")
        .wait_for(PROMPT)
        .send("no\n");
    terminal.finish().exited(1);
}

#[test]
fn what_did_not_finish_or_was_planned_by_another_does_not_count() {
    let blocked = "  lifecycle {\n    precondition {\n      condition     = timestamp() == \"\"\n      \
                   error_message = \"Not now.\"\n    }\n  }\n  input";
    let project = strayed(&Engine::any());
    project.write("main.tf", BOX.replace("  input", blocked));
    project.tfw("apply -auto-approve").run().exited(1);
    project.write("main.tf", BOX);
    assert_eq!(named(&project.tfw("plan -out=saved").run()), [""; 0]);

    let other = project.bare("plan -out=saved -var size=large").run();
    other.exited(0);
    project.tfw("apply saved").run().exited(0);
    project.edit("terraform.tfstate", "large", "medium");
    assert_eq!(named(&project.tfw("plan").run()), [""; 0]);
}

#[test]
fn a_change_that_was_undone_by_an_apply_is_ordinary() {
    for is_remote in [false, true] {
        let project = Project::new(&Engine::any(), BOX);
        let _backend = is_remote.then(|| Backend::of(&project));
        let (small, large) = ("apply -auto-approve", "apply -auto-approve -var size=large");
        let (tfw, bare) = (|line| project.tfw(line), |line| project.bare(line));
        let destroy = "destroy -auto-approve";
        for command in [
            tfw(small),
            tfw(large),
            tfw(small),
            tfw(large),
            bare(small),
            tfw(large),
        ] {
            assert_eq!(command.run().exited(0).commentary(), "");
        }
        for command in [tfw(destroy), tfw(small), bare(destroy), tfw(small)] {
            assert_eq!(command.run().exited(0).commentary(), "");
        }
    }
}

#[apply(each_engine)]
fn of_all_that_is_in_every_plan_only_what_is_no_trigger_is_named(engine: &Engine) {
    let hcl = r#"
variable "pin" { sensitive = true }
variable "release" {}

resource "terraform_data" "tagged" {
  input = { Deployed = timestamp(), Release = var.release }
}
resource "terraform_data" "always" {
  triggers_replace = [uuid()]
}
resource "terraform_data" "follower" {
  input            = terraform_data.always.id
  triggers_replace = terraform_data.always.id
}
resource "terraform_data" "stamp" {
  input = timestamp()
}
resource "terraform_data" "stamped" {
  lifecycle { replace_triggered_by = [terraform_data.stamp] }
}
resource "terraform_data" "secret" {
  input = var.pin
}
resource "terraform_data" "release" {
  input = var.release
}
resource "terraform_data" "unknown" {
  input = terraform_data.release.output
}
resource "terraform_data" "released" {
  lifecycle { replace_triggered_by = [terraform_data.release] }
}
resource "terraform_data" "asked" {}
"#;
    let project = Project::new(engine, hcl);
    let apply = |turn: u8| {
        let values = format!("-var pin=planted-{turn} -var release=visible-{turn}");
        let line = format!("apply -auto-approve -replace=terraform_data.asked {values}");
        named(&project.tfw(&line).run())
    };
    assert_eq!([apply(1), apply(2)], [[""; 0]; 2]);
    let expected = "terraform_data.tagged input.Deployed unsettled-changing-function";
    assert_eq!(apply(3), [expected]);
    for entry in WalkDir::new(project.history_folder()) {
        let text = fs::read(entry.unwrap().path()).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        assert!(!text.contains("planted"), "{text}");
        assert!(!text.contains("\"objects\"") || !text.contains("visible"));
    }
}

#[test]
fn a_delete_comes_back_with_an_older_state() {
    let project = Project::new(&Engine::any(), BOX);
    project.bare("apply -auto-approve").run().exited(0);
    let older = project.read("terraform.tfstate");
    project.write("main.tf", "");
    project.tfw("apply -auto-approve").run().exited(0);
    project.write("terraform.tfstate", older);
    let expected = ["terraform_data.box null returned-delete"];
    assert_eq!(named(&project.tfw("plan").run()), expected);
}

#[test]
fn fix_needs_no_run_to_have_named_what_came_back() {
    let project = strayed(&Engine::any());
    project.tfw("fix --unsafe --check").run().exited(0);
    assert_eq!(named(&project.tfw("apply -auto-approve").run()), [""; 0]);
    stray(&project);
    project.tfw("fix --unsafe --write").run().exited(0);
    assert!(project.read("main.tf").contains("ignore_changes = [input]"));
}

#[test]
fn the_stored_digests_of_format_version_1_are_read() {
    let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/history-v1-changes");
    let stored = |name| fs::read_to_string(fixture.join(name)).unwrap();
    let project = Project::new(&Engine::any(), &stored("main.tf"));
    project.write("terraform.tfstate", stored("state.json"));
    let file = |start| {
        let files = WalkDir::new(project.history_folder()).into_iter().flatten();
        let mut files = files.filter(|f| f.file_name().to_string_lossy().starts_with(start));
        files.next().unwrap().into_path()
    };
    assert_eq!(named(&project.tfw("plan").run()), [""; 0]);
    let (salt, changes) = (file("salt"), file("salt").with_file_name("changes.json"));
    fs::write(salt, stored("salt")).unwrap();
    fs::write(&changes, stored("changes.json")).unwrap();
    let expected = ["terraform_data.box input returned-change"];
    assert_eq!(named(&project.tfw("plan").run()), expected);

    // Damaged digests are as good as none.
    fs::write(&changes, "{\"objects\": [").unwrap();
    assert_eq!(named(&project.tfw("plan -out=saved").run()), [""; 0]);
    fs::write(file("planned-"), stored("planned.json")).unwrap();
    assert_eq!(named(&project.tfw("apply saved").run()), expected);
    stray(&project);
    assert_eq!(named(&project.tfw("plan").run()), expected);
}

#[test]
fn a_change_that_held_for_a_plan_must_come_back_twice() {
    let project = strayed(&Engine::any());
    for expected in [0, 0, 1] {
        assert_eq!(
            named(&project.tfw("apply -auto-approve").run()).len(),
            expected
        );
        project.tfw("plan -detailed-exitcode").run().exited(0);
        stray(&project);
    }
}
