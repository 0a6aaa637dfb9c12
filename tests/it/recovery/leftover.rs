//! The guard on an `errored.tfstate` that an earlier run left.

use super::rescue::deployed;
use crate::support::*;

/// The bare engine has applied release 2, and could not save the state.
fn unpushed(engine: &Engine) -> (Project, FlakyBackend) {
    let (project, remote) = deployed(engine, &[Upload::Refused(503)]);
    project.bare("apply -auto-approve").run().exited(1);
    (project, remote)
}

/// The command in the stop's words that holds `phrase`.
#[track_caller]
fn advised(run: &Run, phrase: &str) -> String {
    let record = run.record();
    let detail = record["stop_detail"].as_str().unwrap();
    let mut commands = detail.split('`').skip(1).step_by(2);
    let command = commands.find(|command| command.contains(phrase));
    run.check(command.is_some(), format_args!("a command with {phrase:?}"));
    command.unwrap().to_owned()
}

#[apply(each_engine)]
fn nothing_is_applied_until_the_file_is_pushed(engine: &Engine) {
    let (project, _remote) = unpushed(engine);
    let run = project.apply(Approval::Auto, "");
    run.ended("failed").told("stops/state-not-pushed");
    let plan = project.tfw("plan -out=tfplan").run();
    plan.exited(0).explained("warning: errored.tfstate");
    let import = project.tfw("import nothing.here 1").run();
    import.explained("this import does not know");
    for command in ["apply tfplan", "apply", "destroy -auto-approve"] {
        let run = project.tfw(command).input("yes\n").run();
        run.exited(1).because("state-not-pushed").after_attempts(0);
    }

    let elsewhere = project.tfw("-chdir=work apply -auto-approve").in_dir("..");
    let push = advised(&elsewhere.run(), "state push");
    project.bash(&push).in_dir("..").run().exited(0);
    let run = project.apply(Approval::Auto, "");
    run.ended("succeeded").explained("in the backend already");
    let run = project.apply(Approval::Auto, "-var release=1");
    run.ended("succeeded");
    let run = project.apply(Approval::Auto, "-var release=1");
    run.ended("succeeded").explained("do not push it");
    assert_eq!(project.read("runs.txt"), "ran\n");
}

#[apply(each_engine)]
fn no_push_is_advised_once_another_run_has_written(engine: &Engine) {
    let (project, _remote) = unpushed(engine);
    project.bare("apply -auto-approve").run().exited(0);
    let run = project.apply(Approval::Auto, "");
    run.because("state-not-pushed").never_showed("state push");
    run.explained("Only the file has terraform_data.new[0]");
    project
        .bash(&advised(&run, "diff"))
        .run()
        .printed("\"id\":");
    project.bash(&advised(&run, "mv ")).run().exited(0);
    project.apply(Approval::Auto, "").ended("succeeded");
}

#[test]
fn what_cannot_be_compared_is_refused() {
    let (project, remote) = unpushed(&Engine::any());
    let whole = project.read("errored.tfstate");
    let refuses = |why| {
        let run = project.apply(Approval::Auto, "");
        run.because("state-not-pushed").explained(why);
    };
    let encrypted = r#"{"serial": 9, "lineage": "l", "encrypted_data": "eA=="}"#;
    for (text, why) in [
        ("", "it is empty"),
        (&whole[..200], "it is not a whole state"),
        (encrypted, "is encrypted"),
        (
            &format!("\u{feff}{}", whole.replace('\n', "\r\n")),
            "is ahead",
        ),
    ] {
        project.write("errored.tfstate", text);
        refuses(why);
    }
    drop(remote);
    refuses("state, which cannot be read");
}

#[test]
fn another_workspaces_file_stops_only_that_workspace() {
    let project = Project::new(&Engine::any(), r#"resource "terraform_data" "a" {}"#);
    let bare = |command| project.bare(command).run().exited(0).stdout.clone();
    bare("apply -auto-approve");
    bare("workspace new live");
    bare("apply -auto-approve");
    let live = "terraform.tfstate.d/live/terraform.tfstate";
    std::fs::rename(project.path(live), project.path("errored.tfstate")).unwrap();
    let push = advised(&project.apply(Approval::Auto, ""), "state push");

    bare("workspace select default");
    let run = project.apply(Approval::Auto, "");
    run.ended("succeeded").explained("another lineage");
    project.bash(&push).run().exited(0);
    assert!(project.state_in(live).has("terraform_data.a"));
}

#[test]
fn without_the_file_an_apply_is_one_call() {
    let (project, _remote) = deployed(&Engine::any(), &[]);
    project.before_each_call("");
    project.apply(Approval::Auto, "").ended("succeeded");
    assert_eq!(project.calls(), ["apply -auto-approve"]);
}
