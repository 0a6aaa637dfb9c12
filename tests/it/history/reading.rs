//! `tfw explain --last` and `tfw history`.

use serde_json::json;

use super::*;

const FAILING: &str = r#"
resource "terraform_data" "broken" {
  provisioner "local-exec" { command = "echo no route to the gateway; exit 1" }
  depends_on = [terraform_data.consumer]
}"#;

#[apply(each_engine)]
fn the_last_run_is_told_as_it_ended(engine: &Engine) {
    let project = Project::settling(engine, FAILING);
    let run = project.tfw("apply -auto-approve").run();
    run.ended("failed").after_attempts(2);

    let last = project.tfw("explain --last").run();
    last.exited(0)
        .printed("failed after 2 attempts")
        .printed("no route to the gateway");
    assert!(
        last.stdout.contains("  tfw apply -auto-approve\n"),
        "{last}"
    );
    let told = run.commentary();
    let (_, ending) = told.split_once("tfw: terraform_data.broken").unwrap();
    for line in ending.lines() {
        last.check(last.stdout.contains(line), line);
    }
    let (kept, record) = (answer(project.tfw("explain --last")), run.record());
    for field in ["outcome", "stop_reason", "changes", "engine", "directory"] {
        assert_eq!(kept[field], record[field], "{field}");
    }
    assert_eq!(kept["findings"][1], record["findings"][1]);
    let markdown = project.tfw("explain --last --format markdown").run();
    markdown.printed("### tfw: failed after 2 attempts");

    project.tfw("plan").run().ended("succeeded");
    let last = project.tfw("explain --last").run();
    last.printed("the last run was `plan`")
        .printed("the last failure was `apply`");
    assert_eq!(answer(project.tfw("explain --last-failure")), kept);
    let history = answer(project.tfw("history"));
    assert_eq!(history["runs"][0]["outcome"], "succeeded");
    assert_eq!(history["retry_ms"], record["attempts"][1]["duration_ms"]);
}

#[test]
fn a_stored_history_still_opens_and_each_retry_is_counted_once() {
    let project = Project::with_stored_history(&Engine::any());
    let history = answer(project.tfw("history"));
    let costs = |of: &Value| json!([of["retries"], of["retry_ms"], of["wait_ms"]]);
    let findings = history["findings"].as_array().unwrap().iter();
    let counts = findings.map(|f| json!([f["pattern"], f["runs"], f["failed_runs"], costs(f)]));
    let expected = json!([
        ["aws-throttled", 2, 0, [3, 51_001, 25_000]],
        [null, 2, 2, [0, 0, 0]],
        ["final-plan-value-changed", 1, 0, [1, 11_000, 5_000]],
    ]);
    assert_eq!(Value::from_iter(counts), expected);
    assert_eq!(costs(&history), json!([3, 62_001, 30_000]));
    assert_eq!(history["skipped"], 0);
}

#[test]
fn the_page_names_every_field_of_the_json() {
    let page = include_str!("../../../docs/history.md");
    let history = answer(Project::with_stored_history(&Engine::any()).tfw("history"));
    for place in ["", "/runs/0", "/runs/1/findings/0", "/findings/0"] {
        for field in history.pointer(place).unwrap().as_object().unwrap().keys() {
            assert!(page.contains(&format!("`{field}`")), "{field}");
        }
    }
}

#[test]
fn a_plain_success_is_kept_in_silence_with_one_engine_call() {
    let project = Project::scripted();
    let run = project.tfw("apply -auto-approve").run();
    assert_eq!((&*run.stdout, &*run.stderr), ("", ""));
    assert_eq!(
        answer(project.tfw("explain --last"))["outcome"],
        "succeeded"
    );
    assert_eq!(
        answer(project.tfw("history"))["runs"][0]["command"],
        "apply"
    );
    assert_eq!(project.calls(), ["apply -auto-approve"]);
    assert_eq!(fs::read_dir(project.dir()).unwrap().count(), 0);
}

#[test]
fn a_run_that_found_no_engine_is_the_last_run() {
    let project = Project::scripted();
    project.tfw("--engine absent plan").run().exited(127);
    let last = answer(project.tfw("explain --last"));
    assert_eq!(last["stop_reason"], "engine-missing");
}

#[test]
fn off_keeps_nothing() {
    let project = Project::scripted();
    fail(project.tfw("--history off plan"), "lost");
    fail(project.tfw("plan").without_env("HOME"), "lost");
    assert!(!project.beside("home/.local").exists());
    assert_eq!(fs::read_dir(project.dir()).unwrap().count(), 0);
}
