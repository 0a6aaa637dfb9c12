//! Which runs are of one history, and which are kept apart.

use std::os::unix::fs::symlink;

use super::*;

const REPOSITORY: &str = "https://git.test/team/infra.git";

/// Makes `folder/stack` a configuration in a clone, with the backend that `init` would have stored.
fn clone(project: &Project, folder: &str, origin: &str, backend: &str) {
    let config = format!("[core]\r\n[remote \"origin\"]\r\n\turl = {origin}\r\n");
    project.write(format!("{folder}/.git/config"), config);
    let stored = format!(r#"{{"backend": {backend}}}"#);
    project.write(
        format!("{folder}/stack/.terraform/terraform.tfstate"),
        stored,
    );
}

fn s3(settings: &str) -> String {
    format!(r#"{{"type": "s3", "config": {{"bucket": "b", {settings}}}}}"#)
}

#[test]
fn every_way_to_a_folder_leads_to_its_history() {
    let project = Project::scripted();
    project.write("a/main.tf", "");
    project.write("b/main.tf", "");
    symlink("a", project.path("link")).unwrap();
    fail(project.tfw("-chdir=a plan"), "one");
    fail(project.tfw("plan").in_dir("link"), "two");
    fail(project.tfw("-chdir=../link/ plan").in_dir("b"), "three");
    fail(project.tfw("plan").in_dir("b"), "other");
    assert_eq!(
        errors_in(project.tfw("history").in_dir("a")),
        ["three", "two", "one"]
    );
    assert_eq!(errors_in(project.tfw("-chdir=b history")), ["other"]);
}

#[test]
fn each_workspace_and_state_file_has_its_own() {
    let project = Project::scripted();
    project.write("data/environment", "blue");
    fail(project.tfw("plan"), "plain");
    fail(project.tfw("plan").env("TF_DATA_DIR", "data"), "selected");
    fail(project.tfw("plan").env("TF_WORKSPACE", "blue"), "named");
    fail(project.tfw("plan -state=./other.tfstate"), "elsewhere");
    assert_eq!(errors_in(project.tfw("history")), ["plain"]);
    let blue = project.tfw("history").env("TF_WORKSPACE", "blue");
    assert_eq!(errors_in(blue), ["named", "selected"]);
    assert_eq!(
        errors_in(project.tfw("history --state other.tfstate")),
        ["elsewhere"]
    );
}

#[apply(each_engine)]
fn a_folder_has_a_history_for_each_backend_that_it_was_initialised_with(engine: &Engine) {
    let project = Project::new(engine, "terraform {\n  backend \"http\" {}\n}\n");
    let server = Server::start(|_| Response::new(404, ""));
    let runs_after_init = |name: &str, password: &str| {
        let settings = format!(
            "address={}/{name} username=u password={password}",
            server.url()
        );
        let flags = settings.split(' ').map(|s| format!("-backend-config={s}"));
        let init = flags.fold(project.tfw("init -reconfigure"), Cmd::arg);
        init.run().ended("succeeded");
        answer(project.tfw("history"))["runs"]
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(runs_after_init("staging", "PLANTED-1"), 1);
    assert_eq!(runs_after_init("production", "PLANTED-1"), 1);
    assert_eq!(runs_after_init("staging", "PLANTED-2"), 2);
    project.keeps_none_of(&["PLANTED"]);
}

#[test]
fn another_checkout_shares_a_history_only_if_it_is_of_the_same_repository_and_state() {
    let own = s3(r#""key": "app", "token": "one", "assume_role": {"session_name": "1"}"#);
    let rotated = s3(r#""key": "app", "token": "two", "added_later": null"#);
    let pg = |text| format!(r#"{{"type": "pg", "config": {{"conn_str": "{text}"}}}}"#);
    let cases = [
        (
            "https://ci:job-7@git.test/team/infra",
            own.clone(),
            rotated,
            true,
        ),
        (
            "git@git.test:team/infra.git",
            own.clone(),
            own.clone(),
            true,
        ),
        (
            "https://git.test/team/other.git",
            own.clone(),
            own.clone(),
            false,
        ),
        (REPOSITORY, own.clone(), s3(r#""key": "db""#), false),
        (
            REPOSITORY,
            pg("postgres://u:1@h/a"),
            pg("postgres://u:2@h/a"),
            true,
        ),
        (
            REPOSITORY,
            pg("host=h password=1"),
            pg("host=h password=2"),
            true,
        ),
        (
            REPOSITORY,
            pg("postgres://u:1@h/a"),
            pg("postgres://u:1@h/b"),
            false,
        ),
        (REPOSITORY, "null".into(), "null".into(), false),
    ];
    each(cases, |(origin, first, second, is_shared)| {
        let project = Project::scripted();
        clone(&project, "one", REPOSITORY, first);
        clone(&project, "two", origin, second);
        fail(project.tfw("-chdir=one/stack plan"), "first");
        let history = project.tfw("-chdir=two/stack history");
        assert_eq!(errors_in(history).len(), usize::from(*is_shared));
    });
}

#[test]
fn a_backend_that_the_environment_locates_is_told_apart() {
    let project = Project::scripted();
    clone(
        &project,
        ".",
        REPOSITORY,
        r#"{"type": "http", "config": {}}"#,
    );
    let at = |command, name| {
        project
            .tfw(command)
            .in_dir("stack")
            .env("TF_HTTP_ADDRESS", name)
    };
    fail(at("plan", "https://state.test/a"), "first");
    fail(at("plan", "https://state.test/b"), "second");
    assert_eq!(errors_in(at("history", "https://state.test/a")), ["first"]);
}

#[test]
fn a_cache_that_another_runner_restores_is_found() {
    let project = Project::scripted();
    let job = |runner: &str, repository: &str, command: &str| {
        project.write(format!("{runner}/stack/main.tf"), "");
        (project.tfw(command).in_dir(&format!("{runner}/stack")))
            .env("CI_PROJECT_DIR", project.path(runner))
            .env("CI_PROJECT_URL", repository)
            .env("TFW_HISTORY", project.path(runner).join(".tfw-history"))
    };
    fail(job("one", REPOSITORY, "plan"), "cached");
    let restore = "mkdir two && umask 0 && cp -R one/.tfw-history two/";
    project.bash(restore).run().exited(0);
    assert_eq!(errors_in(job("two", REPOSITORY, "history")), ["cached"]);
    assert!(errors_in(job("two", "https://git.test/other", "history")).is_empty());
}
