use serde_json::json;

use super::Stored::*;
use super::*;
use crate::catalog::{Backoff, Cure};
use crate::policy::curable::tests::curable;
use crate::policy::progress::tests::step;
use crate::settings::Layer;

/// A state from its lineage, its serial and words such as `a=1`: the object `t.a` with that id. A
/// `+` after the id is a changed attribute, a `!` is a taint, and `out=1` is an output.
pub fn state(text: &str) -> State {
    let mut words = text.split(' ');
    let (lineage, serial) = (words.next(), words.next().unwrap().parse::<u64>().unwrap());
    let (mut resources, mut outputs) = (Vec::new(), json!({}));
    for (name, value) in words.map(|word| word.split_once('=').unwrap()) {
        let instance = json!({
            "status": value.ends_with('!').then_some("tainted"),
            "attributes": {"id": value[..1], "is_changed": value.ends_with('+')},
        });
        match name {
            "out" => outputs[name] = json!({ "value": value }),
            _ => resources.push(
                json!({"mode": "managed", "type": "t", "name": name, "instances": [instance]}),
            ),
        }
    }
    let state = json!({
        "version": 4, "lineage": lineage, "serial": serial,
        "outputs": outputs, "resources": resources,
    });
    State::parse(state.to_string().as_bytes()).unwrap()
}

/// The apply found `a`, `u` and `d`. It created `n`, updated `u` and deleted `d`.
fn compared(failed_uploads: u64, planned: Option<&str>, stored: &str) -> Stored {
    let steps = [
        step("t.n", Operation::Create, true),
        step("t.u", Operation::Update, true),
        step("t.d", Operation::Delete, true),
    ];
    let planned = planned.map(state);
    let unsaved = UnsavedState {
        file: &state("ours 9 a=1 u=2+ n=4 out=2"),
        last_upload: 9,
        failed_uploads,
        planned_against: planned.as_ref(),
        approved: &Approved::default(),
        steps: &steps,
    };
    unsaved.compare(&state(stored))
}

#[test]
#[rustfmt::skip]
fn only_what_this_run_left_may_be_replaced() {
    let plan = Some("ours 6 a=1 u=2 d=3 out=1");
    for (case, failed, planned, stored, expected) in [
        ("untouched", 1, None, "ours 8 a=1 u=2 d=3 out=1", Earlier),
        ("untouched, three uploads failed", 3, None, "ours 6 a=1 u=2 d=3 out=1", Earlier),
        ("a refresh found drift", 1, None, "ours 8 a=1+ u=2 d=3 out=1", Earlier),
        ("an object was moved", 1, None, "ours 8 old=1 u=2 d=3 out=1", Earlier),
        ("stored in spite of the error", 1, None, "ours 9 a=1 u=2+ n=4 out=2", TheSame),
        ("its own snapshot, with nothing to lose", 3, None, "ours 7 a=1 u=2+", Earlier),
        ("its own snapshot, by the plan file", 3, plan, "ours 7 a=1 u=2 n=4 out=1", Earlier),
        ("the same, with no plan file", 3, None, "ours 7 a=1 u=2 n=4 out=1", PerhapsOthers),
        ("the plan file's serial", 1, plan, "ours 6 a=1+ u=2 d=3 out=1", Earlier),
        ("the upload's serial", 1, plan, "ours 9 a=1 u=2+ n=4", PerhapsOthers),
        ("a later serial", 1, plan, "ours 10 a=1 u=2+ n=4 x=5 out=2", PerhapsOthers),
        ("an update below the file's serial", 3, plan, "ours 7 a=1+ u=2 d=3 out=1", PerhapsOthers),
        ("a taint below it", 3, plan, "ours 7 a=1! u=2 d=3 out=1", PerhapsOthers),
        ("an output below it", 3, plan, "ours 7 a=1 u=2 d=3 out=7", PerhapsOthers),
        ("a destroy below it", 3, plan, "ours 7", PerhapsOthers),
        ("a create under the old serial", 1, plan, "ours 6 a=1 u=2 d=3 x=5", PerhapsOthers),
        ("a delete under the old serial", 1, None, "ours 8 u=2 d=3", PerhapsOthers),
        ("a twin under the old serial", 1, None, "ours 8 a=1 u=2 d=3 n=5", PerhapsOthers),
        ("another lineage", 1, None, "theirs 8 a=1 u=2 d=3 out=1", PerhapsOthers),
        ("the state was deleted", 1, None, "none 0", PerhapsOthers),
    ] {
        assert_eq!(compared(failed, planned, stored), expected, "{case}");
    }
}

#[test]
fn a_first_state_goes_only_into_an_empty_backend() {
    let unsaved = UnsavedState {
        file: &state(" 1 n=4"),
        last_upload: 1,
        failed_uploads: 1,
        planned_against: None,
        approved: &Approved::default(),
        steps: &[step("t.n", Operation::Create, true)],
    };
    let stored = ["none 0", "fresh 1 n=4", "theirs 1 n=5", "theirs 0 out=1"];
    let compared = stored.map(|stored| unsaved.compare(&state(stored)));
    assert_eq!(compared, [Earlier, TheSame, PerhapsOthers, PerhapsOthers]);
    assert!(!unsaved.mark_after(&State::default()).lineage.is_empty());
}

#[test]
fn the_first_push_is_at_once_and_the_rest_back_off() {
    let (first, max) = (Duration::from_secs(8), Duration::from_secs(300));
    let cure = Cure {
        kind: RetryKind::Backoff(Backoff { first, max }),
        ..Cure::default()
    };
    let causes = [curable("", cure)];
    let wait = |pushes, max_attempts| {
        let settings = Settings {
            max_attempts,
            ..Layer::default().into()
        };
        let now = SystemTime::UNIX_EPOCH;
        let wait = wait_before_push(&causes, pushes, Duration::ZERO, &settings, 1.0, now);
        wait.ok().map(|wait| wait.as_secs())
    };
    let waits = [0, 1, 2, 3].map(|pushes| wait(pushes, 3));
    assert_eq!(waits, [Some(0), Some(8), Some(16), None]);
    assert_eq!(wait(0, 1), None);
}
