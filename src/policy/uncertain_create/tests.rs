use super::*;
use crate::catalog::Cure;
use crate::policy::curable::tests::curable;
use crate::policy::progress::tests::step;

fn error(address: &str, request: Request) -> Finding {
    let cure = Cure {
        request,
        ..Cure::default()
    };
    curable(address, cure)
}

fn doubted(address: &str, doubt: Doubt) -> Finding {
    let mut error = error(address, Request::Refused);
    error.cure.as_mut().unwrap().doubt = Some(doubt);
    error
}

fn action_in_run(error: Finding, operation: Operation, is_recorded: bool) -> PatternAction {
    let mut errors = [error];
    let recorded = HashSet::from_iter(is_recorded.then_some("a.a"));
    let creates = in_run(&errors, &[step("a.a", operation, false)], &recorded);
    advise(&mut errors, &creates);
    errors[0].action
}

#[test]
fn only_a_create_that_left_no_trace_and_no_proof_of_refusal_stops() {
    use {Operation::*, PatternAction::*, Request::*};
    assert_eq!(action_in_run(error("a.a", Unknown), Create, false), Stop);
    assert_eq!(action_in_run(error("", Unknown), Create, false), Stop);
    assert_eq!(action_in_run(error("a.a", Unknown), Create, true), Retry);
    assert_eq!(action_in_run(error("a.a", Refused), Create, false), Retry);
    assert_eq!(action_in_run(error("", Refused), Create, false), Retry);
    assert_eq!(action_in_run(error("a.a", Accepted), Update, false), Retry);
    let later = || doubted("a.a", Doubt::LaterStep);
    assert_eq!(action_in_run(later(), Create, false), Stop);
    assert_eq!(action_in_run(later(), Create, true), Retry);
    assert_eq!(action_in_run(later(), Update, false), Retry);
}

#[test]
fn one_creates_refusal_proves_nothing_about_another() {
    let steps = ["a.a", "a.b"].map(|address| step(address, Operation::Create, false));
    let mut errors = [error("a.a", Request::Refused)];
    let creates = in_run(&errors, &steps, &HashSet::new());
    advise(&mut errors, &creates);
    assert_eq!(errors[0].action, PatternAction::Stop);
    assert!(errors[0].next_steps.concat().contains("to = a.b"));
}

#[test]
fn a_log_that_does_not_show_the_call_gets_a_caution() {
    let mut errors = [Request::Unknown, Request::Accepted].map(|request| error("a.a", request));
    let creates = in_log(&errors, &RetryUncertain::NONE);
    advise(&mut errors, &creates);
    (errors.iter_mut()).for_each(|error| caution(error, &RetryUncertain::NONE));
    assert_eq!(errors[0].action, PatternAction::Retry);
    assert_eq!(errors[1].action, PatternAction::Stop);
    assert!(errors[0].next_steps[0].starts_with("If this call was a create"));
}
