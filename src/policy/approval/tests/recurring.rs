//! What is left out of a retry, since it has run and is in every plan.

use super::*;
use crate::source::Outline;

/// `a.a` has run, and `x`, which is built from `inputs`, is planned to go from `old` to `new`.
fn planned_again(operation: Operation, old: &str, new: &str, inputs: Vec<Input>) -> Case {
    let approved = match operation {
        Operation::Create => create(json!({"x": "approved"})),
        _ => update(json!({"x": "earlier"}), json!({"x": "approved"})),
    };
    Case {
        approved: vec![approved],
        retry: vec![update(json!({"x": old}), json!({"x": new}))],
        progress: progress(&[step("a.a", operation, true)], &[]),
        arguments: vec![("a.a".to_owned(), "x".to_owned(), inputs)],
        files: vec![("token".to_owned(), FileAge::WrittenByRun, String::new())],
        ..Case::default()
    }
}

fn left_out(case: &Case) -> Vec<String> {
    case.with_evidence(|evidence| recurring(evidence, &Outline::default()))
}

fn clock() -> Input {
    Input::ChangingFunction("plantimestamp".to_owned())
}

#[test]
fn only_a_value_that_is_always_new_or_was_written_already_is_left_out() {
    use Operation::{Create, Update};
    for (operation, old, new, inputs, is_left_out) in [
        (Update, "approved", "later", vec![clock()], true),
        (
            Update,
            "approved",
            "later",
            vec![clock(), file("token")],
            false,
        ),
        (Create, "approved", "issued", vec![file("token")], false),
        (Create, "approved", "from nowhere", vec![], false),
        (Create, "the provider's own", "approved", vec![], true),
        (Update, "earlier", "approved", vec![], true),
        (Update, "another run's", "approved", vec![], false),
    ] {
        let found = left_out(&planned_again(operation, old, new, inputs));
        assert_eq!(found == ["a.a"], is_left_out, "{old} -> {new}");
    }
}

#[test]
fn what_has_not_run_to_its_end_is_approved_work() {
    for steps in [vec![], vec![step("a.a", Operation::Update, false)]] {
        let case = Case {
            progress: progress(&steps, &[]),
            ..planned_again(Operation::Update, "earlier", "later", vec![clock()])
        };
        assert!(left_out(&case).is_empty());
    }
}

#[test]
fn a_follower_is_left_out_only_with_what_it_follows() {
    for (input, expected) in [(clock(), vec!["a.a", "a.b"]), (file("token"), vec![])] {
        let mut case = planned_again(Operation::Create, "approved", "later", vec![input]);
        let follower = Change {
            address: "a.b".to_owned(),
            ..case.retry[0].clone()
        };
        case.retry.insert(0, follower);
        (case.progress).record(&[step("a.b", Operation::Create, true)], &[]);
        (case.arguments).push(("a.b".to_owned(), "x".to_owned(), vec![reading("a.a", "x")]));
        assert_eq!(left_out(&case), expected);
    }
}
