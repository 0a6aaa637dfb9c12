mod causes;
mod deletes;
mod others;
mod recurring;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::catalog::{Cure, Finding};
use crate::engine::Mode;
use crate::model::Operation;
use crate::parse::{AnnouncedChange, Announcement, ApplyStep};
use crate::plan::{Reference, State, Values, address_steps};
use crate::policy::approved::Approved;
use crate::policy::curable::tests::curable;
use crate::policy::evidence::{FileFacts, Objects};
use crate::policy::outside_changes::Undoing;
use crate::policy::progress::ApplyProgress;
use crate::policy::progress::tests::step;
use crate::policy::timeline::FileAge;
use crate::source::inputs::{Argument, FileRead, Input, ResourceInputs};

const SCOPES: [Scope; 4] = [
    Scope::Exact,
    Scope::Settled,
    Scope::NoNewDeletes,
    Scope::Any,
];

fn progress(steps: &[ApplyStep], errors: &[Finding]) -> ApplyProgress {
    let mut progress = ApplyProgress::default();
    progress.record(steps, errors);
    progress
}

fn change(action: Action) -> Change {
    Change::bare("a.a", action)
}

fn tainted() -> Change {
    Change {
        reason: Some(Reason::Tainted),
        ..change(Action::DeleteThenCreate)
    }
}

fn deposed() -> Change {
    Change {
        deposed: Some("00000001".to_owned()),
        ..change(Action::Delete)
    }
}

fn with_values(action: Action, before: Value, after: Value) -> Change {
    let values = Values {
        before,
        after,
        ..Values::default()
    };
    Change {
        values: Some(values.into()),
        ..change(action)
    }
}

fn update(before: Value, after: Value) -> Change {
    with_values(Action::Update, before, after)
}

fn create(after: Value) -> Change {
    with_values(Action::Create, Value::Null, after)
}

fn chosen(scope: Scope) -> Rules {
    let is_chosen = true;
    Rules { scope, is_chosen }
}

/// Those of `-auto-approve`, the widest that hold unasked.
const DEFAULT_RULES: Rules = Rules {
    scope: Scope::NoNewDeletes,
    is_chosen: false,
};

/// The makings of one review.
#[derive(Default)]
struct Case {
    approved: Vec<Change>,
    retry: Vec<Change>,
    progress: ApplyProgress,
    /// Attributes by address.
    left: Vec<(String, Value)>,
    refreshed: Vec<(String, Value)>,
    /// An address, one of its arguments, and what that is built from.
    arguments: Vec<(String, String, Vec<Input>)>,
    files: Vec<(String, FileAge, String)>,
}

impl Case {
    fn with_evidence<T>(&self, read: impl FnOnce(&Evidence) -> T) -> T {
        let approved = Approved::new(self.approved.clone());
        let (left, refreshed) = (state(&self.left), state(&self.refreshed));
        let mut evidence = Evidence {
            approved: &approved,
            progress: &self.progress,
            objects: Objects::new(&self.retry, &left, &refreshed),
            traces: Default::default(),
            files: Default::default(),
        };
        for (address, name, inputs) in &self.arguments {
            let trace: &mut ResourceInputs = evidence.traces.entry(address).or_default();
            trace.arguments.push(Argument {
                keys: vec![name.clone()],
                inputs: inputs.clone(),
                ..Argument::default()
            });
        }
        for (path, age, text) in self.files.iter().cloned() {
            (evidence.files).insert(Some(path.into()), FileFacts { age, text });
        }
        read(&evidence)
    }

    fn review<T>(&self, rules: Rules, read: impl FnOnce(Review) -> T) -> T {
        static TYPES: std::sync::LazyLock<TypeFacts> =
            std::sync::LazyLock::new(TypeFacts::built_in);
        self.with_evidence(|evidence| read(check(evidence, &TYPES, rules)))
    }

    fn is_accepted(&self, rules: Rules) -> bool {
        self.review(rules, |review| review.refused().next().is_none())
    }

    fn least_scope(&self) -> Scope {
        let accepts = |scope: &Scope| self.is_accepted(chosen(*scope));
        SCOPES.into_iter().find(accepts).unwrap()
    }

    fn objection(&self) -> Option<Objection> {
        self.review(DEFAULT_RULES, |review| review.items[0].objection.clone())
    }
}

fn state(objects: &[(String, Value)]) -> State {
    let resource = |(address, attributes): &(String, Value)| {
        let mut names = address.rsplit('.');
        json!({
            "name": names.next(), "type": names.next(), "mode": names.next().unwrap_or("managed"),
            "instances": [{"attributes": attributes}],
        })
    };
    let resources: Vec<_> = objects.iter().map(resource).collect();
    let state = json!({"version": 4, "serial": 1, "lineage": "l", "resources": resources});
    State::parse(state.to_string().as_bytes()).unwrap()
}

fn reading(address: &str, attribute: &str) -> Input {
    Input::Object {
        reference: Reference(address_steps(address)),
        attribute: Some(attribute.to_owned()),
    }
}

fn file(path: &str) -> Input {
    Input::File(FileRead {
        path: Some(path.into()),
        is_by_name: false,
        call: ("main.tf".to_owned(), 1),
    })
}

/// The least scope for a retry after an attempt that did nothing.
fn least_scope(approved: &[Change], retry: Change) -> Scope {
    least_scope_after(approved, retry, &ApplyProgress::default())
}

/// The retry's values are all built from a function that changes, so only its action counts.
fn least_scope_after(approved: &[Change], retry: Change, progress: &ApplyProgress) -> Scope {
    let changing = vec![Input::ChangingFunction("uuid".to_owned())];
    let case = Case {
        approved: approved.to_vec(),
        retry: vec![retry],
        progress: progress.clone(),
        arguments: vec![("a.a".to_owned(), "x".to_owned(), changing)],
        ..Case::default()
    };
    case.least_scope()
}

#[test]
fn each_pair_of_actions_needs_its_scope() {
    use {Action::*, Scope::*};
    for (approved, retry, scope) in [
        (Create, Create, Exact),
        (DeleteThenCreate, Create, Exact),
        (Replace, CreateThenDelete, Exact),
        (Delete, Delete, Exact),
        (Forget, Forget, Exact),
        (DeleteThenCreate, Update, Settled),
        (CreateThenDelete, DeleteThenCreate, NoNewDeletes),
        (NoOp, Create, NoNewDeletes),
        (NoOp, Update, NoNewDeletes),
        (Update, DeleteThenCreate, Any),
        (DeleteThenCreate, Delete, Any),
        (NoOp, Delete, Any),
        (Forget, Delete, Any),
        (Delete, Forget, Any),
        (Other, Other, Any),
    ] {
        let needed = least_scope(&[change(approved)], change(retry));
        assert_eq!(needed, scope, "{approved:?}, then {retry:?}");
    }
}

#[test]
fn what_this_run_made_may_be_mended_but_not_made_twice() {
    let approved = [change(Action::Create)];
    let created = progress(&[step("a.a", Operation::Create, true)], &[]);
    let failed = progress(&[step("a.a", Operation::Create, false)], &[]);
    assert_eq!(least_scope(&[], tainted()), Scope::Any);
    for (retry, progress, scope) in [
        (tainted(), &failed, Scope::Settled),
        (change(Action::Update), &created, Scope::Settled),
        (change(Action::Replace), &created, Scope::NoNewDeletes),
        (change(Action::Create), &created, Scope::Any),
        (change(Action::Delete), &created, Scope::Any),
    ] {
        let action = retry.action;
        let needed = least_scope_after(&approved, retry, progress);
        assert_eq!(needed, scope, "{action:?}");
    }
}

#[test]
fn a_script_that_has_begun_runs_again_only_if_a_team_asked() {
    let cure = Cure {
        reruns_script: true,
        ..Cure::default()
    };
    let asked = [curable("a.a", cure)];
    for (operation, approved, retry) in [
        (Operation::Create, Action::Create, tainted()),
        (Operation::Delete, Action::Delete, change(Action::Delete)),
    ] {
        let steps = [ApplyStep {
            ran_script: true,
            ..step("a.a", operation, false)
        }];
        let approved = [change(approved)];
        let needed =
            |errors| least_scope_after(&approved, retry.clone(), &progress(&steps, errors));
        assert_eq!(needed(&[]), Scope::Any);
        assert!(needed(&asked) <= Scope::Settled);
    }
}

#[test]
fn a_tainted_object_stays_if_deleting_it_cannot_be_undone() {
    let (secret, database) = ("aws_secretsmanager_secret", "aws_db_instance");
    for (kind, attributes, is_kept) in [
        (secret, json!({}), true),
        (secret, json!({"recovery_window_in_days": 0}), false),
        (database, json!({"deletion_protection": true}), true),
        ("acme_widget", json!({"deletion_protection": false}), false),
    ] {
        let address = format!("{kind}.a");
        let case = Case {
            approved: vec![Change::bare(&address, Action::Create)],
            retry: vec![Change {
                address: address.clone(),
                reason: Some(Reason::Tainted),
                ..with_values(Action::DeleteThenCreate, attributes.clone(), attributes)
            }],
            progress: progress(&[step(&address, Operation::Create, false)], &[]),
            ..Case::default()
        };
        let kept = case.review(DEFAULT_RULES, |review| review.to_untaint().count());
        assert_eq!(kept == 1, is_kept, "{kind}");
        assert_eq!(case.least_scope() == Scope::Any, is_kept, "{kind}");
    }
}

#[test]
fn drift_that_neither_plan_touches_is_no_new_value() {
    let resize = |etag| {
        let object = |size| json!({"etag": etag, "size": size});
        update(object(1), object(2))
    };
    assert_eq!(least_scope(&[resize("old")], resize("new")), Scope::Exact);
}

#[test]
fn a_deposed_object_is_the_remaining_half_of_its_replacement() {
    let needed = |approved| least_scope(&[change(approved)], deposed());
    assert_eq!(needed(Action::CreateThenDelete), Scope::Exact);
    assert_eq!(needed(Action::Update), Scope::Any);
}

#[test]
fn an_import_needs_its_own_approval() {
    let import = Change {
        importing: true,
        ..change(Action::Update)
    };
    let needed = |approved| least_scope(&[approved], import.clone());
    assert_eq!(needed(change(Action::Update)), Scope::Any);
    assert_eq!(needed(import.clone()), Scope::Exact);
}

#[test]
fn a_keyless_json_delete_does_not_approve_deleting_the_current_object() {
    let announcement = Announcement {
        changes: vec![AnnouncedChange {
            address: "a.a".to_owned(),
            deposed: None,
            previous_address: None,
            action: Action::Delete,
            reason: None,
            importing: false,
            body: None,
        }],
        from_json: true,
        ..Announcement::default()
    };
    let approved = Approved::announced(&announcement, Mode::Normal);
    let needed = |retry| least_scope(approved.changes(), retry);
    assert_eq!(needed(deposed()), Scope::Exact);
    assert_eq!(needed(change(Action::Replace)), Scope::Any);
}

#[test]
fn a_refusal_gives_the_engines_reason_and_no_sensitive_value() {
    let mut replace = with_values(
        Action::DeleteThenCreate,
        json!({"key": "old-secret", "zone": "a"}),
        json!({"key": "new-secret", "zone": "b"}),
    );
    let values = replace.values.as_mut().unwrap();
    values.after_sensitive = json!({"key": true});
    values.replace_paths = vec![crate::plan::parse_path("zone")];
    let case = Case {
        retry: vec![replace],
        ..Case::default()
    };
    assert_eq!(
        case.review(DEFAULT_RULES, |review| review.refusals(&str::to_owned)),
        [
            "  replace a.a, not in the approved plan",
            "      because zone cannot be changed in place",
            "      key: (sensitive value)",
            "      zone: \"a\" -> \"b\"",
        ]
    );
}

#[test]
fn a_kept_object_may_get_its_approved_values_and_nothing_else() {
    let least_scope = |retry| {
        let mut progress = progress(&[step("a.a", Operation::Create, false)], &[]);
        progress.keep("a.a");
        let case = Case {
            approved: vec![create(json!({"size": 2, "zone": null}))],
            retry: vec![retry],
            progress,
            left: vec![("a.a".to_owned(), json!({"size": 2}))],
            refreshed: vec![("a.a".to_owned(), json!({"size": 1, "zone": "z"}))],
            ..Case::default()
        };
        case.least_scope()
    };
    let found = || json!({"size": 1, "zone": "z"});
    let to = |size| update(found(), json!({"size": size, "zone": "z"}));
    assert_eq!(least_scope(to(2)), Scope::Settled);
    assert_eq!(least_scope(to(3)), Scope::NoNewDeletes);
    assert_eq!(least_scope(create(json!({"size": 2}))), Scope::Any);
    let protected = json!({"deletion_protection": true});
    let replaced = with_values(Action::DeleteThenCreate, protected.clone(), protected);
    assert_eq!(least_scope(replaced), Scope::Any);
}
