//! A lock that this run left on an http backend is released, and nobody else's is.

use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use nix::sys::signal::Signal;
use serde_json::Value;

use crate::support::*;

const ONE_OBJECT: &str = r#"resource "terraform_data" "a" {}"#;
const RELEASED: &str = "tfw: released this run's own state lock";

/// What goes wrong with a request.
#[derive(Debug, Clone, Copy)]
enum Mishap {
    None,
    Refused,
    /// It is carried out, and its answer is an error.
    AnswerLost,
    /// It is answered as a success, and not carried out.
    Ignored,
    /// The lock goes to a run of the same user on the same host, and the answer is an error.
    HandedOver,
}

/// A backend whose requests of one method meet these mishaps, in order.
struct Faulty {
    backend: Arc<Backend>,
    front: Server,
    mishaps: Arc<Mutex<Vec<(&'static str, Mishap)>>>,
}

impl Faulty {
    fn of(project: &Project) -> Self {
        let backend = Arc::new(Backend::unused_by(project));
        let mishaps = Arc::<Mutex<Vec<(&str, Mishap)>>>::default();
        let (behind, staged) = (Arc::clone(&backend), Arc::clone(&mishaps));
        let front = Server::start(move |request| {
            let mut staged = staged.lock().unwrap();
            let index = staged.iter().position(|(m, _)| *m == request.method);
            if index.is_some() && request.method == "UNLOCK" {
                travel();
            }
            match index.map_or(Mishap::None, |index| staged.remove(index).1) {
                Mishap::None => return request.forward(behind.server.address),
                Mishap::Ignored => return Response::new(200, ""),
                Mishap::Refused => {}
                Mishap::AnswerLost => drop(request.forward(behind.server.address)),
                Mishap::HandedOver => {
                    let mut store = behind.store();
                    let own = store.lock.as_deref().unwrap_or(&request.body);
                    let mut lock: Value = serde_json::from_str(own).unwrap();
                    let now = humantime::format_rfc3339_nanos(SystemTime::now());
                    (lock["ID"], lock["Created"]) = (OTHERS_LOCK.into(), now.to_string().into());
                    store.lock = Some(lock.to_string());
                }
            }
            Response::new(503, "")
        });
        project.edit("backend.tf", &backend.server.url(), &front.url());
        project.bare("init").run().exited(0);
        Self {
            backend,
            front,
            mishaps,
        }
    }

    fn stage(&self, method: &'static str, mishaps: &[Mishap]) {
        let staged = mishaps.iter().map(|mishap| (method, *mishap));
        self.mishaps.lock().unwrap().extend(staged);
    }

    #[track_caller]
    fn assert_free(&self, run: &Run) {
        run.check(self.mishaps.lock().unwrap().is_empty(), "every mishap");
        run.check(!self.backend.is_locked(), "no lock");
    }

    #[track_caller]
    fn assert_others(&self, run: &Run) {
        let lock = self.backend.store().lock.clone().unwrap_or_default();
        run.check(lock.contains(OTHERS_LOCK), "the other run's lock");
        run.never_showed(RELEASED);
    }
}

#[apply(each_of)]
#[engines(terraform_1_15_5, opentofu_1_11_5)]
#[approvals(auto, auto_json)]
fn an_apply_that_failed_only_to_unlock_succeeds(engine: &Engine, approval: Approval) {
    let project = Project::new(engine, ONE_OBJECT);
    let faulty = Faulty::of(&project);
    faulty.stage(
        "UNLOCK",
        &[Mishap::Refused, Mishap::Refused, Mishap::Ignored],
    );
    let run = project.apply(approval, "");
    run.ended("succeeded").after_attempts(1).explained(RELEASED);
    run.recorded("/attempts/0/exit_code", 1);
    run.recorded("/findings/0/pattern", "state-unlock-failed");
    faulty.assert_free(&run);
    assert!(faulty.backend.state().has("terraform_data.a"));
}

#[apply(each_of)]
#[engines(terraform_1_15_5, opentofu_1_11_5)]
fn every_command_gets_the_exit_code_of_its_work(engine: &Engine) {
    let project = Project::new(engine, &format!("variable \"v\" {{}}\n{ONE_OBJECT}"));
    let faulty = Faulty::of(&project);
    let commands = [
        ("plan -detailed-exitcode -var v=1", 2),
        ("--max-attempts 1 plan -var v=1", 0),
        ("--max-attempts 1 apply -var v=1", 1),
        ("import -var v=1 terraform_data.a x", 0),
        ("fix -- -var v=1", 0),
        ("refresh -var v=1", 0),
        ("destroy -auto-approve -var v=1", 0),
    ];
    each(commands, |(command, code)| {
        faulty.stage("UNLOCK", &[Mishap::Refused]);
        let run = project.tfw(command).input("no\n").run();
        run.exited(*code).explained(RELEASED);
        faulty.assert_free(&run);
    });
}

/// The unlocks are those of the first plan, its apply, the retry's plan, its apply and the check.
#[test]
fn a_recovery_gets_past_a_failed_unlock_in_each_of_its_calls() {
    let project = Project::settling(&Engine::in_test_name("terraform_1_15_5"), "");
    let faulty = Faulty::of(&project);
    let failing = [Mishap::Refused, Mishap::None, Mishap::None];
    let repeated = [&failing[..], &[Mishap::None]].concat();
    let all = [&repeated[..], &failing, &repeated, &failing, &repeated].concat();
    faulty.stage("UNLOCK", &all);
    let run = project.apply(Approval::Piped, "");
    run.ended("recovered").explained("shows no changes");
    assert_eq!(run.commentary().matches(RELEASED).count(), 5, "{run}");
    faulty.assert_free(&run);
}

#[apply(each_engine)]
fn an_unlock_that_went_through_needs_no_release(engine: &Engine) {
    let project = Project::new(engine, ONE_OBJECT);
    let faulty = Faulty::of(&project);
    faulty.stage("UNLOCK", &[Mishap::AnswerLost]);
    let run = project.apply(Approval::Auto, "");
    run.ended("succeeded")
        .explained("the state lock is free after all");
    faulty.assert_free(&run);
}

#[apply(each_of)]
#[engines(terraform_1_15_5, opentofu_1_11_5)]
fn a_lock_that_was_stored_with_an_error_is_released(engine: &Engine) {
    let project = Project::new(engine, ONE_OBJECT);
    let faulty = Faulty::of(&project);
    faulty.stage("LOCK", &[Mishap::AnswerLost]);
    let run = project.apply(Approval::Auto, "");
    run.ended("recovered").after_attempts(2).explained(RELEASED);
    faulty.assert_free(&run);
}

/// Only an older engine prints its own id beside the holder's.
#[apply(each_engine)]
fn a_lock_that_refuses_the_clients_own_retry_needs_the_engines_word(engine: &Engine) {
    let project = Project::new(engine, ONE_OBJECT);
    let faulty = Faulty::of(&project);
    project.edit("backend.tf", "retry_max = 0", "retry_wait_min = 0");
    project.bare("init -reconfigure").run().exited(0);
    faulty.stage("LOCK", &[Mishap::AnswerLost]);
    let run = project.tfw("--max-attempts 2 plan").run();
    if engine.version() == "1.5.7" {
        run.ended("recovered").explained(RELEASED);
        return faulty.assert_free(&run);
    }
    run.ended("failed").explained("may be this run's own");
    let last_word = run.findings().last().unwrap()["explanation"].to_string();
    assert!(last_word.contains("may be this run's own"), "{last_word}");
    assert_eq!(faulty.front.count("UNLOCK"), 0);
}

#[apply(each_engine)]
fn a_lock_that_changed_hands_is_left(engine: &Engine) {
    let at_once = &[Mishap::HandedOver][..];
    let in_the_back_off = &[Mishap::Refused, Mishap::HandedOver][..];
    let tries = if engine.version() == "1.5.7" { 1 } else { 2 };
    each(&[at_once, in_the_back_off][..tries], |mishaps| {
        let project = Project::new(engine, ONE_OBJECT);
        let faulty = Faulty::of(&project);
        faulty.stage("UNLOCK", mishaps);
        let run = project.apply(Approval::Auto, "");
        faulty.assert_others(run.ended("failed"));
        assert_eq!(faulty.front.count("UNLOCK"), mishaps.len());
    });
}

/// tfw is stopped from before the engine's plan until after its error.
#[test]
fn a_lock_that_changed_hands_while_tfw_was_behind_is_left() {
    let project = Project::new(&Engine::in_test_name("terraform_1_15_5"), ONE_OBJECT);
    let faulty = Faulty::of(&project);
    faulty.stage("UNLOCK", &[Mishap::HandedOver]);
    project.before_each_call(
        r#"if mkdir "$NOTES/started" 2> /dev/null; then
             tfw=$PPID engine=$$
             kill -STOP "$tfw"
             (until grep -q ') Z' "/proc/$engine/stat"; do sleep 0.02; done; kill -CONT "$tfw") &
           fi"#,
    );
    let run = project.apply(Approval::Auto, "");
    run.ended("failed").explained("cannot prove");
    assert!(faulty.backend.is_locked());
    assert_eq!(project.count_calls("force-unlock"), 0);
}

/// The twin starts after this run, and takes the lock just before this run's request fails.
#[apply(each_engine)]
fn a_live_twin_on_this_machine_keeps_its_lock(engine: &Engine) {
    let project = Project::new(engine, ONE_OBJECT);
    let faulty = Faulty::of(&project);
    project.before_each_call(
        r#"mkdir "$NOTES/started" 2> /dev/null && until [ -e go ]; do sleep 0.02; done"#,
    );
    let mut own = project.tfw("--max-attempts 2 apply -auto-approve").spawn();
    project.wait_for_file("../home/started");
    let mut twin = project.bare("apply").on_terminal();
    twin.wait_for(PROMPT);
    faulty.stage("LOCK", &[Mishap::Refused]);
    project.write("go", "");

    let run = own.finish();
    run.ended("failed").never_showed(RELEASED);
    assert!(faulty.backend.is_locked());
    assert_eq!(project.count_calls("force-unlock"), 0);
    twin.send("yes\n").finish().exited(0);
}

#[test]
fn a_backend_that_keeps_refusing_gets_a_few_tries_and_then_advice() {
    let project = Project::new(&Engine::in_test_name("terraform_1_15_5"), ONE_OBJECT);
    let backend = Backend::of(&project);
    backend.store().refuses_to_unlock = true;
    let run = project.apply(Approval::Auto, "");
    run.ended("failed").explained("is still there");
    assert_eq!(backend.server.count("UNLOCK"), 6);
    backend.store().refuses_to_unlock = false;
    let command = run.advised_command("force-unlock");
    project.bash(&command).input("yes\n").run().exited(0);
    assert!(!backend.is_locked());
}

#[test]
fn one_interrupt_allows_one_try_and_a_second_or_a_kill_none() {
    each([(1, 1), (2, 0), (0, 0)], |(interrupts, releases)| {
        let mut held = MidApply::in_the_engine(&Engine::in_test_name("terraform_1_15_5"));
        held.project.note_engine_pid();
        held.backend.store().refuses_to_unlock = true;
        let mut process = held.project.tfw("apply -auto-approve").spawn();
        let interrupt = Interrupt::ToPid(Signal::SIGTERM);
        let run = if *interrupts == 1 {
            held.interrupt(process, interrupt)
        } else {
            held.reach(&mut process);
            if *interrupts == 0 {
                nix::sys::signal::kill(held.project.engine_pid(), Signal::SIGKILL).unwrap();
            } else {
                interrupt.send(&mut process);
                process.wait_for("Interrupt received");
                // Signals less than a second apart are one request.
                std::thread::sleep(std::time::Duration::from_millis(1100));
                interrupt.send(&mut process);
            }
            process.finish()
        };
        let count = held.project.count_calls("force-unlock");
        run.check(count == *releases, format_args!("{releases} releases"));
    });
}
