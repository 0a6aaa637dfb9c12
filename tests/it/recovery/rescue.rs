//! A state that an apply could not save is pushed, and never over someone else's.

use crate::support::Upload::{Dropped, Refused, StoredUnawares};
use crate::support::*;

/// Release 2 updates `kept`, deletes `old` and creates `new`, whose script counts its runs.
const RELEASES: &str = r#"
variable "release" {
  type    = number
  default = 2
}
resource "terraform_data" "kept" { input = var.release }
resource "terraform_data" "old" { count = var.release == 1 ? 1 : 0 }
resource "terraform_data" "new" {
  count = var.release == 1 ? 0 : 1
  provisioner "local-exec" { command = "echo ran >> runs.txt" }
}
output "release" { value = var.release }
"#;
const NEW: &str = "terraform_data.new[0]";

/// Release 1, deployed to a backend whose next uploads go like this.
pub fn deployed(engine: &Engine, uploads: &[Upload]) -> (Project, FlakyBackend) {
    let project = Project::new(engine, RELEASES);
    let remote = FlakyBackend::of(&project);
    let setup = project.bare("apply -auto-approve -var release=1");
    setup.run().exited(0);
    remote.stage(uploads);
    (project, remote)
}

#[track_caller]
fn assert_rescued(project: &Project, remote: &FlakyBackend) {
    let state = remote.backend.state();
    assert_eq!(state.addresses(), ["terraform_data.kept", NEW]);
    assert_eq!(state.json["outputs"]["release"]["value"], 2);
    assert_eq!(project.read("runs.txt"), "ran\n");
    assert!(!project.has("errored.tfstate") && !remote.backend.is_locked());
    assert!(project.temporary_files().is_empty());
}

#[apply(each_engine)]
#[approvals(auto, auto_json, saved_plan, piped)]
fn a_failed_upload_is_pushed_and_the_run_recovers(engine: &Engine, approval: Approval) {
    let (project, remote) = deployed(engine, &[Refused(503), Refused(429), Dropped]);
    let run = project.apply(approval, "");
    run.ended("recovered")
        .recorded("/findings/0/pattern", "state-not-saved")
        .recorded("/findings/0/action", "retry");
    if approval == Approval::Auto {
        run.told("recoveries/state-rescued");
    }
    assert_rescued(&project, &remote);
}

#[apply(each_engine)]
fn an_upload_that_arrived_after_all_is_not_pushed_again(engine: &Engine) {
    let (project, remote) = deployed(engine, &[StoredUnawares]);
    project.before_each_call("");
    let run = project.apply(Approval::Auto, "");
    run.ended("recovered").explained("had arrived");
    assert!(!project.calls().iter().any(|call| call.contains("push")));
    assert_rescued(&project, &remote);
}

#[apply(each_engine)]
fn a_first_state_is_rescued_and_the_other_error_retried(engine: &Engine) {
    let project = Project::settling(engine, "");
    let remote = FlakyBackend::of(&project);
    remote.stage(&[Refused(503)]);
    let run = project.apply(Approval::Auto, "");
    run.ended("recovered").after_attempts(2);
    assert_eq!(run.stdout.matches("issuer: Creation complete").count(), 1);
    assert_eq!(remote.backend.state().input(CONSUMER), "issued");
}

#[test]
fn an_incurable_error_stops_the_run_with_its_state_saved() {
    let (project, remote) = deployed(&Engine::any(), &[Refused(503)]);
    project.edit("main.tf", "runs.txt", "runs.txt; exit 3");
    let run = project.apply(Approval::Auto, "");
    run.ended("failed").because("not-curable").after_attempts(1);
    run.told("stops/not-curable-state-rescued");
    assert!(remote.backend.state().is_tainted(NEW) && !project.has("errored.tfstate"));
}

#[test]
fn the_log_of_a_rescue_is_not_taken_for_a_lost_state() {
    each(
        [
            ("", "no retry is needed"),
            ("; exit 3", "provisioner-failed"),
        ],
        |(ending, said)| {
            let (project, _remote) = deployed(&Engine::any(), &[Refused(503)]);
            project.edit("main.tf", "runs.txt", &format!("runs.txt{ending}"));
            let script = "$WRAPPER apply -auto-approve > job.log 2>&1; $WRAPPER explain job.log";
            let run = project.bash(script).without_env("TFW_REPORT").run();
            run.printed(said).never_showed("state push");
        },
    );
}

#[test]
fn where_no_retry_is_allowed_only_finished_work_exits_0() {
    each(
        [(false, "succeeded"), (true, "failed")],
        |(settles, outcome)| {
            let project = match settles {
                true => Project::settling(&Engine::any(), ""),
                false => Project::new(&Engine::any(), RELEASES),
            };
            project.write("asked.tf", r#"variable "asked" {}"#);
            let remote = FlakyBackend::of(&project);
            remote.stage(&[Refused(503)]);
            let run = project.tfw("apply -auto-approve").input("typed\n").run();
            run.ended(outcome).after_attempts(1);
            let made = if *settles { ISSUER } else { NEW };
            assert!(remote.backend.state().has(made) && !project.has("errored.tfstate"));
        },
    );
}

#[test]
fn what_is_in_every_plan_is_not_run_again() {
    let (project, remote) = deployed(&Engine::any(), &[Refused(503)]);
    let always = "triggers_replace = timestamp()\n  provisioner";
    project.edit("main.tf", "provisioner", always);
    project.apply(Approval::Auto, "").ended("recovered");
    assert_rescued(&project, &remote);
}

#[apply(each_engine)]
fn a_destroy_in_another_folder_is_rescued_under_the_lock(engine: &Engine) {
    let (project, remote) = deployed(engine, &[Refused(503)]);
    project.before_each_call("");
    let destroy = project.tfw("-chdir=work destroy -auto-approve -lock=false -var release=1");
    let locks = remote.proxy.count("LOCK");
    destroy.in_dir("..").run().ended("recovered");
    assert!(remote.backend.state().addresses().is_empty() && !project.has("errored.tfstate"));
    assert_eq!(remote.proxy.count("LOCK"), locks + 1);
    assert!(!project.calls().iter().any(|call| call.contains("-force")));
}

#[test]
fn a_lasting_refusal_or_one_attempt_leaves_the_file_to_a_person() {
    each(
        [
            (&[Refused(403)][..], "", 1, "known to pass"),
            (&[Refused(413)], "", 1, "known to pass"),
            (&[Refused(503)], "--max-attempts 1", 1, "attempts is 1"),
            (&[Refused(503), Refused(403)], "", 2, "tried to push"),
            (&[Refused(503); 3], "--max-attempts 2", 3, "could not push"),
            (
                &[Refused(503); 2],
                "--max-delay 1s --retry-budget 0s",
                2,
                "could not push",
            ),
        ],
        |(uploads, options, count, why)| {
            let (project, remote) = deployed(&Engine::any(), uploads);
            let before = remote.proxy.count("POST");
            let run = project.tfw(&format!("{options} apply -auto-approve")).run();
            run.ended("failed")
                .because("state-not-saved")
                .explained(why);
            assert_eq!(remote.proxy.count("POST") - before, *count);
            let push = run.advised_command("state push");
            project.bash(&push).run().exited(0);
            assert!(remote.backend.state().has(NEW));
        },
    );
}

/// The other run comes before tfw looks, between its look and its push, or during its back-off.
#[apply(each_engine)]
fn another_runs_state_is_never_overwritten(engine: &Engine) {
    each(
        [("state pull", 1), ("state push", 1), ("state pull", 3)],
        |(command, number)| {
            let failures = if *number == 1 { 1 } else { 2 };
            let (project, remote) = deployed(engine, &vec![Refused(503); failures]);
            let hotfix = RELEASES.replace("default = 2", "default = 1");
            remote.share(
                &project,
                &hotfix.replace("input = var.release", "input = 7"),
            );
            project.other_applies_before(command, *number);
            let run = project.apply(Approval::Auto, "");
            run.because("state-not-saved").explained("Do not push it");
            if *number == 3 {
                run.told("stops/state-not-saved-others");
            }
            assert_eq!(
                remote.backend.state(),
                project.state_in("../theirs.tfstate")
            );
            assert!(project.state_in("errored.tfstate").has(NEW));
        },
    );
}

/// It comes before tfw has checked its push, or before the retry's plan.
#[test]
fn a_run_that_follows_the_push_is_not_undone() {
    each(
        [
            ("state pull", 2, "cannot confirm"),
            ("plan", 1, "Someone else wrote"),
        ],
        |(command, number, said)| {
            let (project, remote) = deployed(&Engine::any(), &[Refused(503)]);
            remote.share(
                &project,
                &RELEASES.replace("input = var.release", "input = 7"),
            );
            project.other_applies_before(command, *number);
            project.apply(Approval::Auto, "").exited(1).explained(said);
            assert_eq!(remote.backend.state().input("terraform_data.kept"), 7);
        },
    );
}

#[apply(each_engine)]
fn another_runs_first_state_is_never_overwritten(engine: &Engine) {
    each(["state pull", "state push"], |command| {
        let project = Project::new(engine, RELEASES);
        let remote = FlakyBackend::of(&project);
        remote.stage(&[Refused(503)]);
        remote.share(&project, RELEASES);
        project.other_applies_before(command, 1);
        let run = project.apply(Approval::Auto, "");
        run.because("state-not-saved").explained("Do not push it");
        assert_eq!(
            remote.backend.state(),
            project.state_in("../theirs.tfstate")
        );
    });
}

#[apply(each_engine)]
fn a_state_that_no_file_took_is_stored_from_the_output(engine: &Engine) {
    let (project, remote) = deployed(engine, &[Refused(503)]);
    std::fs::create_dir(project.path("errored.tfstate")).unwrap();
    let run = project.apply(Approval::Auto, "");
    run.because("state-not-saved")
        .explained("has the only copy");
    let printed = &run.stderr[run.stderr.find('{').unwrap()..];
    let mut values = serde_json::Deserializer::from_str(printed).into_iter::<serde_json::Value>();
    project.write(
        "printed.tfstate",
        values.next().unwrap().unwrap().to_string(),
    );
    project
        .bash(&run.advised_command("state push"))
        .run()
        .exited(0);
    assert!(remote.backend.state().has(NEW));
}

#[test]
fn no_push_is_advised_while_a_stale_checksum_would_refuse_it() {
    let (project, _remote) = deployed(&Engine::any(), &[Refused(503)]);
    let error = "Failed to refresh state: state data in S3 does not have the expected content.";
    project.before_each_call(&format!(
        r#"[ "$2" != pull ] || {{ echo "{error}" >&2; exit 1; }}"#
    ));
    let run = project.tfw("--max-attempts 2 apply -auto-approve").run();
    run.because("state-not-saved").explained("set that Digest");
    assert!(!run.findings()[0]["next_steps"].to_string().contains("push"));
}

/// An older engine describes no holder of an http lock, but its upload bears its own id.
#[test]
fn a_failed_upload_names_the_lock_of_an_older_engine() {
    let (project, remote) = deployed(&Engine::in_test_name("terraform_1_5_7"), &[Refused(503)]);
    remote.refuse_unlocks_while(project.path("outage"));
    project.write("outage", "");
    project.before_each_call(r#"[ "$1" != force-unlock ] || rm -f outage"#);
    let run = project.apply(Approval::Auto, "");
    run.ended("recovered").explained("released");
    assert_rescued(&project, &remote);
}

/// The unlock that fails is the apply's, the push's, or every one until the outage ends.
#[apply(each_of)]
#[engines(terraform_1_15_5, opentofu_1_11_5)]
fn a_lock_that_the_outage_left_is_released_for_the_push(engine: &Engine) {
    let outages = [
        ("apply", "force-unlock"),
        ("state push", "force-unlock"),
        ("apply", "state push"),
    ];
    each(outages, |(from, until)| {
        let (project, remote) = deployed(engine, &[Refused(503)]);
        remote.refuse_unlocks_while(project.path("outage"));
        project.before_each_call(&format!(
            r#"case "$*" in
"{from}"*) mkdir "$NOTES/began" 2> /dev/null && : > outage ;;
"{until}"*) rm -f outage ;;
esac"#
        ));
        let run = project.apply(Approval::Auto, "");
        run.ended("recovered").explained("released");
        assert_rescued(&project, &remote);
    });
}

#[test]
fn a_lock_that_another_run_holds_keeps_the_push_out() {
    let (project, remote) = deployed(&Engine::any(), &[Refused(503)]);
    project.before_each_call(
        r#"[ "$2" != pull ] || { : > looked; until [ -e locked ]; do sleep 0.05; done; }"#,
    );
    let mut process = project.tfw("--max-attempts 2 apply -auto-approve").spawn();
    project.wait_for_file("looked");
    remote.backend.lock_for_others(0);
    project.write("locked", "");
    let run = process.finish();
    run.because("state-not-saved").explained("state lock");
    assert!(remote.backend.is_locked() && !remote.backend.state().has(NEW));
}

/// So it is when a remote run fails, and leaves its file on the server.
#[test]
fn a_file_from_before_the_run_is_never_pushed() {
    let (project, remote) = deployed(&Engine::any(), &[]);
    project.write("errored.tfstate", remote.backend.state().json.to_string());
    project.before_each_call(
        r#"[ $subcommand != apply ] || {
    printf 'Error: Failed to save state\n\nError saving state: connection reset by peer\n' >&2
    exit 1
}"#,
    );
    let run = project.apply(Approval::Auto, "");
    run.because("state-not-saved").never_showed("Pushing");
    assert!(project.has("errored.tfstate"));
}

#[test]
fn nothing_is_pushed_to_a_workspace_that_the_engine_keeps_locked() {
    let project = Project::new(&Engine::any(), RELEASES);
    project.write(
        ".terraform/terraform.tfstate",
        r#"{"backend": {"type": "cloud"}}"#,
    );
    project.script_engine(
        r#"echo '{"version": 4, "serial": 1, "lineage": "l", "resources": []}' > errored.tfstate
printf 'Error: Failed to save state\n\nError saving state: 408 Request Timeout\n' >&2
exit 1"#,
    );
    let run = project.apply(Approval::Auto, "");
    run.because("state-not-saved").explained("Unlock it");
    assert_eq!(project.count_calls("state"), 0);
}

#[test]
fn an_interrupt_ends_the_back_off_and_leaves_the_file() {
    let (project, _remote) = deployed(&Engine::any(), &[Refused(503); 9]);
    let mut process = project.tfw("--max-delay 2m apply -auto-approve").spawn();
    process.wait_for_stderr("(try 2 of 5)");
    nix::sys::signal::kill(process.pid(), nix::sys::signal::SIGTERM).unwrap();
    let run = process.finish();
    run.exited(1).because("state-not-saved");
    run.explained("interrupted");
    assert!(project.state_in("errored.tfstate").has(NEW));
}
