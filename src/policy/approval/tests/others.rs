//! What others changed stands, and a failed update is told apart from it.

use super::*;
use crate::policy::failed_update::{fates, require_proven};
use crate::policy::progress::UpdateFate;
use crate::policy::stop::Stop;

/// An update from 1 to 2 of `size` and of the secret `password` has failed.
fn after_failed_update(left: Value, refreshed: Value) -> Case {
    let wanted = json!({"size": 2, "password": 2, "open": true});
    let original = json!({"size": 1, "password": 1, "open": true});
    let mut retry = update(refreshed.clone(), wanted.clone());
    retry.values.as_mut().unwrap().after_sensitive = json!({"password": true});
    let argument = |name: &str| ("a.a".to_owned(), name.to_owned(), Vec::new());
    Case {
        retry: (refreshed != wanted).then_some(retry).into_iter().collect(),
        approved: vec![update(original, wanted)],
        progress: progress(&[step("a.a", Operation::Update, false)], &[]),
        left: vec![("a.a".to_owned(), left)],
        refreshed: vec![("a.a".to_owned(), refreshed)],
        arguments: ["size", "password", "open"].map(argument).into(),
        files: Vec::new(),
    }
}

fn object(size: u8, password: u8, open: bool) -> Value {
    json!({"size": size, "password": password, "open": open})
}

#[test]
fn a_failed_update_is_proven_only_by_a_new_plan_or_a_refresh() {
    use UpdateFate::*;
    for (left, refreshed, fate) in [
        ((1, 1), (1, 1), PlannedAgain),
        ((2, 2), (1, 1), PlannedAgain),
        ((1, 1), (2, 2), Arrived),
        ((2, 2), (2, 2), Unproven),
        ((2, 2), (1, 2), Unproven),
        ((1, 2), (2, 2), Unproven),
    ] {
        let [left, refreshed] = [left, refreshed].map(|(size, word)| object(size, word, true));
        let found = after_failed_update(left.clone(), refreshed.clone()).with_evidence(fates);
        assert_eq!(found[0].1, fate, "{left}, then {refreshed}");
    }
}

#[test]
fn only_the_old_values_of_a_failed_update_may_be_overwritten() {
    let drift = |name: &str| Some(Objection::Undoes(Undoing::Drift(Some(name.to_owned()))));
    let unsure = Some(Objection::Undoes(Undoing::Unsure("size".to_owned())));
    for (refreshed, objection) in [
        (object(1, 1, true), None),
        (object(9, 1, true), unsure.clone()),
        (object(1, 1, false), drift("open")),
    ] {
        let case = after_failed_update(object(2, 2, true), refreshed);
        assert_eq!(case.objection(), objection);
    }
    let mut under_json = after_failed_update(object(2, 1, true), object(1, 1, true));
    under_json.approved[0].values = None;
    assert_eq!(under_json.objection(), unsure);
}

#[test]
fn no_scope_but_any_undoes_a_change_by_hand() {
    let (configured, by_hand) = (json!({"open": true}), json!({"open": false}));
    let stored = |attributes: &Value| vec![("a.a".to_owned(), attributes.clone())];
    let reverted = Case {
        retry: vec![update(by_hand.clone(), configured.clone())],
        left: stored(&configured),
        refreshed: stored(&by_hand),
        ..Case::default()
    };
    let made_again = Case {
        retry: vec![create(configured.clone())],
        left: stored(&configured),
        ..Case::default()
    };
    for case in [reverted, made_again] {
        assert_eq!(case.least_scope(), Scope::Any);
        assert!(matches!(
            case.objection(),
            Some(Objection::Undoes(Undoing::Drift(_)))
        ));
    }
}

#[test]
fn an_object_that_another_run_created_first_is_not_taken_over() {
    let theirs = json!({"x": "theirs"});
    let case = Case {
        approved: vec![change(Action::Create)],
        retry: vec![update(theirs.clone(), json!({"x": "ours"}))],
        left: vec![("a.a".to_owned(), theirs)],
        ..Case::default()
    };
    let objection = Objection::Undoes(Undoing::OtherRun(None));
    assert_eq!(case.objection(), Some(objection));
}

#[test]
fn an_earlier_inconsistency_does_not_excuse_a_failed_update() {
    let mut progress = progress(&[], &[curable("a.a", Cure::default())]);
    progress.record(&[step("a.a", Operation::Update, false)], &[]);
    let stop = Stop::UnprovenUpdates(vec!["a.a".into()]);
    assert_eq!(require_proven(&progress), Err(stop));
}

#[test]
fn a_plan_after_a_wait_spares_what_the_holder_wrote_or_may_have() {
    use crate::policy::after_wait::{Baseline, check};
    use Action::*;
    let holding = |size: Option<u8>| {
        let object = size.map(|size| ("a.a".to_owned(), json!({"size": size})));
        state(object.as_slice())
    };
    for (before, after, may_hold_others_work, action, is_allowed) in [
        (None, Some(2), false, Delete, false),
        (Some(1), Some(2), false, Update, false),
        (Some(1), None, false, Create, false),
        (Some(2), Some(2), false, Update, true),
        (Some(2), Some(2), false, Delete, true),
        (Some(2), Some(2), true, Update, false),
        (None, None, true, Create, true),
    ] {
        let baseline = Baseline {
            state: holding(before),
            may_hold_others_work,
        };
        let mut stored = holding(after);
        stored.mark.serial += 1;
        let plan = with_values(action, json!({"size": after}), json!({"size": 1}));
        let is_ok = check(&[plan], &baseline, &stored, &stored).is_ok();
        assert_eq!(is_ok, is_allowed, "{before:?}, {after:?}, {action:?}");
    }
}
