use super::*;
use crate::settings::Layer;

const UNLOCK: &str = "Error releasing the state lock";
const LOCK: &str = "Error acquiring the state lock";
const APPLY: Option<&str> = Some("OperationTypeApply");

fn at(second: u64) -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(1_700_000_040 + second)
}

fn info(id: &str, second: u64) -> String {
    format!(
        "\nLock Info:\n  ID:        {id}\n  Who:       ci@runner\n  \
         Created:   2023-11-14 22:14:{second:02}.5 +0000 UTC"
    )
}

/// The failure of an engine that dated its lock between the seconds 10 and 20.
fn failure(summary: &str, detail: &str) -> LockFailure {
    let error = Diagnostic {
        summary: summary.to_owned(),
        detail: detail.to_owned(),
        ..Diagnostic::default()
    };
    let dated = at(10)..at(20);
    LockFailure {
        error,
        dated,
        is_dated_loosely: false,
        operation: APPLY,
        failed_uploads: Vec::new(),
    }
}

#[test]
#[rustfmt::skip]
fn only_an_own_id_or_an_unanswered_request_gives_a_claim() {
    use Locking::*;
    let named = || Some(Claim::Named("a1".to_owned()));
    let unanswered = || Some(Claim::Unanswered(at(10)..at(20), APPLY));
    let own = |text: &str| format!("{text}{}", info("a1", 12));
    for (summary, detail, locking, is_fault, expected) in [
        (UNLOCK, own("failed to delete the lock file"), Compared, false, named()),
        (UNLOCK, own("lock ID 'b2' does not\nmatch the existing lock ID 'a1'"), Compared, false, None),
        (UNLOCK, info("a1", 25), Compared, false, None),
        (UNLOCK, "failed to retrieve lock info for lock ID \"a1\": 500".into(), Compared, false, named()),
        (UNLOCK, "unable to retrieve file".into(), Compared, false, unanswered()),
        (UNLOCK, "unable to retrieve file: NoSuchKey".into(), Compared, false, None),
        (UNLOCK, own("Error 503"), Conditional, false, unanswered()),
        (UNLOCK, own("Error 412: conditionNotMet"), Conditional, false, None),
        (UNLOCK, "Unexpected HTTP response code 409".into(), Blind, false, None),
        (UNLOCK, info("-force", 12), Compared, false, unanswered()),
        (LOCK, own("StatusCode: 500"), Compared, true, unanswered()),
        (LOCK, format!("StatusCode: 500{}", info("a1", 5)), Compared, true, None),
        (LOCK, own("PreconditionFailed"), Compared, false, None),
        (LOCK, own("already locked:\nID=a1"), Blind, false, Some(Claim::Echoed("a1".into()))),
        (LOCK, own("already locked: ID=b2"), Blind, false, None),
    ] {
        assert_eq!(claim(&failure(summary, &detail), locking, is_fault), expected, "{detail}");
    }
}

#[test]
#[rustfmt::skip]
fn a_signature_counts_only_where_no_other_engine_could_have_made_it() {
    use Ownership::*;
    let unanswered = || Claim::Unanswered(at(10)..at(20), APPLY);
    let (named, echoed) = (|id: &str| Claim::Named(id.into()), || Claim::Echoed("a1".into()));
    for (claim, signature, rivals, expected) in [
        (named("a1"), None, None, Own),
        (named("b2"), Some(("ci@runner", 12)), Some(vec![]), Others),
        (echoed(), None, None, Own),
        (echoed(), Some(("ci@runner", 12)), Some(vec![]), Unproven),
        (unanswered(), Some(("ci@runner", 12)), Some(vec![]), Own),
        (unanswered(), Some(("ci@runner", 12)), Some(vec![at(13)]), Own),
        (unanswered(), Some(("ci@runner", 12)), Some(vec![at(11)]), Unproven),
        (unanswered(), Some(("ci@runner", 12)), None, Unproven),
        (unanswered(), Some(("ci@other", 12)), Some(vec![]), Unproven),
        (unanswered(), Some(("ci@runner", 9)), Some(vec![]), Others),
        (unanswered(), Some(("ci@runner", 21)), Some(vec![]), Others),
        (unanswered(), None, Some(vec![]), Unproven),
    ] {
        let signature = signature.map(|(who, second)| (who.to_owned(), at(second)));
        let holder = ShownLock { id: "a1".to_owned(), signature, operation: None };
        let machine = Machine { user_at_host: Some("ci@runner".to_owned()), rival_starts: rivals };
        let found = ownership(&holder, std::slice::from_ref(&claim), &machine);
        assert_eq!(found, expected, "{claim:?} {holder:?} {machine:?}");
    }
}

#[test]
fn a_lock_for_another_operation_is_anothers_however_it_is_signed() {
    let machine = Machine {
        user_at_host: Some("ci@runner".to_owned()),
        rival_starts: Some(Vec::new()),
    };
    let claims = [Claim::Unanswered(at(10)..at(20), APPLY)];
    for (operation, expected) in [("Apply", Ownership::Own), ("Plan", Ownership::Others)] {
        let detail = format!("{}\n  Operation: OperationType{operation}", info("a1", 12));
        let holder = ShownLock::of(&failure(LOCK, &detail).error).unwrap();
        assert_eq!(ownership(&holder, &claims, &machine), expected);
    }
}

#[test]
fn locks_that_end_by_themselves_or_have_no_id_are_left() {
    for backend in ["local", "pg", "consul", "remote", "cloud", "unheard-of"] {
        assert_eq!(Locking::of(backend), None, "{backend}");
    }
}

#[test]
fn the_tries_back_off_within_the_budget() {
    let settings = Layer::default().into();
    let wait = |tries, waited| next_wait(tries, Duration::from_secs(waited), &settings);
    let seconds = |tries, waited| wait(tries, waited).map(|wait| wait.as_secs());
    let waits = [1, 2, 3, 4, 5].map(|tries| seconds(tries, 0));
    assert_eq!(waits, [Some(1), Some(2), Some(4), Some(8), None]);
    assert_eq!([seconds(4, 597), seconds(1, 600)], [Some(3), None]);
}

#[test]
fn a_date_proves_nothing_once_tfw_has_fallen_behind_the_engine() {
    let machine = Machine {
        user_at_host: Some("ci@runner".to_owned()),
        rival_starts: Some(Vec::new()),
    };
    let holder = ShownLock::of(&failure(LOCK, &info("a1", 12)).error).unwrap();
    for (is_dated_loosely, expected) in [(false, Ownership::Own), (true, Ownership::Unproven)] {
        let failure = LockFailure {
            is_dated_loosely,
            ..failure(UNLOCK, "giving up")
        };
        let claims = Vec::from_iter(claim(&failure, Locking::Blind, false));
        assert_eq!(ownership(&holder, &claims, &machine), expected);
    }
}
