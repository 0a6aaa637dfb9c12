//! The wordings of a stop that no other test stages, in the order of `StopReason`.

use nix::sys::signal::Signal::SIGTERM;

use crate::support::*;

const ONE_OBJECT: &str = r#"resource "terraform_data" "one" {}"#;

fn project(hcl: &str) -> Project {
    Project::new(&Engine::any(), hcl)
}

fn settling(hcl: &str) -> Project {
    Project::settling(&Engine::any(), hcl)
}

#[test]
fn interrupted_in_an_apply() {
    let mut apply = MidApply::in_the_engine(&Engine::any());
    let process = apply.project.tfw("apply -auto-approve").spawn();
    let run = apply.interrupt(process, Interrupt::ToPid(SIGTERM));
    run.told("stops/interrupted-apply");
}

#[test]
fn interrupted_in_a_wait() {
    let project = Project::flaky(&Engine::any(), "");
    let mut process = project.tfw("--max-delay 5m apply -auto-approve").spawn();
    Interrupt::ToPid(SIGTERM).send(process.wait_for_stderr("attempt 2"));
    process.finish().told("stops/interrupted-wait");
}

#[test]
fn incomplete_reading() {
    let project = Project::empty(&Engine::any());
    project.script_engine(
        r"{ printf 'Error: It is a long story\n\n'; yes 'and so on' | head -n 150000; } >&2; exit 1",
    );
    project.tfw("plan").run().told("stops/incomplete-reading");
}

/// Only a provider can lose a create, so a script prints what the engine would.
#[test]
fn uncertain_create() {
    let project = project("resource \"shop_order\" \"a\" {}\n");
    project.script_engine(
        r#"[ "$subcommand" = apply ] || exec "$ENGINE" "$@"
echo 'shop_order.a: Creating...'
printf '\nError: creating order: 504 Gateway Timeout\n\n  with shop_order.a,\n  on main.tf line 1:\n\n' >&2
exit 1"#,
    );
    let run = project.apply(Approval::Auto, "");
    run.told("stops/uncertain-create");
}

#[test]
fn not_retryable_command_lines() {
    let project = Project::empty(&Engine::any());
    project.retry_flaky_steps();
    project.script_engine("echo 'Error: the gateway is warming up' >&2; exit 1");
    for (command, snapshot) in [
        ("import a.b id", "stops/not-retryable-command"),
        ("init -migrate-state", "stops/not-retryable-flag"),
        ("destroy -auto-approve a b", "stops/not-retryable-operands"),
        ("apply -json", "stops/not-retryable-json"),
    ] {
        project.tfw(command).run().told(snapshot);
    }
}

#[test]
fn not_retryable_kind_of_change() {
    let project = settling("");
    project.before_each_call(
        r#"[ "$subcommand" != show ] || { "$ENGINE" "$@" | sed 's/^{/{"deferred_changes":[{}],/'; exit; }"#,
    );
    let run = project.apply(Approval::SavedPlan, "");
    run.told("stops/not-retryable-change");
}

#[test]
fn read_once_input() {
    let project = settling(r#"variable "colour" {}"#);
    let run = project.tfw("apply -auto-approve").input("teal\n").run();
    run.told("stops/read-once-input");
}

fn without(subcommand: &str) -> Project {
    let project = settling("");
    project.before_each_call(&format!(r#"[ "$subcommand" != {subcommand} ] || exit 1"#));
    project
}

#[test]
fn plan_unreadable_new_plan() {
    let run = without("show").apply(Approval::Auto, "");
    run.told("stops/plan-unreadable-new-plan");
}

#[test]
fn plan_unreadable_state() {
    let project = without("state");
    let _backend = Backend::of(&project);
    let run = project.apply(Approval::Auto, "");
    run.told("stops/plan-unreadable-state");
}

#[test]
fn plan_unreadable_without_a_temporary_folder() {
    let mut project = settling("");
    project.set_env("TMPDIR", project.beside("missing"));
    let run = project.apply(Approval::Piped, "");
    run.told("stops/plan-unreadable-unsaved");
}

#[test]
fn beyond_scope_that_was_chosen() {
    let project = settling("");
    let run = project.tfw("--retry-scope exact apply -auto-approve").run();
    run.told("stops/beyond-scope-exact");
}

#[test]
fn state_changed_in_a_wait_for_the_lock() {
    let project = project("");
    let backend = Backend::of(&project);
    backend.lock_for_others(3);
    project.between_attempts(&format!(
        r#""$ENGINE" force-unlock -force {OTHERS_LOCK} && echo '{ONE_OBJECT}' > theirs.tf &&
           "$ENGINE" apply -auto-approve && rm theirs.tf"#
    ));
    let run = project.apply(Approval::Auto, "");
    run.told("stops/state-changed-in-a-wait");
}

#[test]
fn declined() {
    let project = project(ONE_OBJECT);
    let run = project.tfw("apply").input("no\n").run();
    run.told("stops/declined");
    project.tfw("apply").run().told("stops/declined-no-answer");
}
