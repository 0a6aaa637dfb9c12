use std::collections::HashMap;

use serde_json::json;

use super::*;
use crate::catalog::TypeFacts;
use crate::parse::PrintedValues;
use crate::plan::{Reference, State, Values, address_steps};
use crate::policy::approved::Approved;
use crate::policy::evidence::Objects;
use crate::policy::progress::ApplyProgress;
use crate::source::inputs::Argument;

const ROLE: &str = "aws_iam_role.a";

/// A create with this `name`. None is unknown.
fn create(name: Option<&str>) -> Change {
    let values = Values {
        after: json!({ "name": name }),
        after_unknown: json!({"name": name.is_none()}),
        ..Values::default()
    };
    Change {
        values: Some(values.into()),
        ..Change::bare(ROLE, Action::Create)
    }
}

fn printed(value: &str) -> Change {
    Change {
        printed: Some(PrintedValues::parse(&format!("+ name = {value}"))),
        ..Change::bare(ROLE, Action::Create)
    }
}

fn from(address: &str) -> Vec<Input> {
    vec![Input::Object {
        reference: Reference(address_steps(address)),
        attribute: Some("id".to_owned()),
    }]
}

/// A state in which `data.x.moving` has this id.
fn state(id: &str) -> State {
    let source = |name, id| {
        let instances = json!([{"attributes": {"id": id}}]);
        json!({"mode": "data", "type": "x", "name": name, "instances": instances})
    };
    let resources = [source("steady", "1"), source("moving", id)];
    let state = json!({"version": 4, "lineage": "l", "serial": 1, "resources": resources});
    State::parse(state.to_string().as_bytes()).unwrap()
}

/// Whether it is likely, and whether it is proven. `inputs` is none if `name` is not written.
fn judge(approved: Change, inputs: Option<Vec<Input>>, retry: Option<Change>) -> [bool; 2] {
    let types = TypeFacts::built_in();
    let identity = types.identity("aws_iam_role").unwrap();
    let keys = vec!["name".to_owned()];
    let trace = ResourceInputs {
        arguments: Vec::from_iter(inputs.map(|inputs| Argument {
            keys,
            inputs,
            ..Argument::default()
        })),
        ..ResourceInputs::default()
    };
    let likely = is_likely(&identity, Some(&approved), &trace);
    let (left, refreshed) = (state("1"), state("2"));
    let evidence = Evidence {
        approved: &Approved::new([approved]),
        progress: &ApplyProgress::default(),
        objects: Objects::new(retry.as_slice(), &left, &refreshed),
        traces: HashMap::from([(ROLE, trace)]),
        files: HashMap::new(),
    };
    [likely, is_proven(&identity, ROLE, &evidence)]
}

#[test]
#[rustfmt::skip]
fn the_name_must_be_set_known_and_the_same_as_the_first_time() {
    let (named, unknown) = (|| create(Some("a")), || create(None));
    let (unseen, literal) = (|| Change::bare(ROLE, Action::Create), || Some(Vec::new()));
    let time = || Some(vec![Input::ChangingFunction("plantimestamp".to_owned())]);
    let cases = [
        (named(), literal(), Some(named()), [true, true]),
        (printed("\"a\""), literal(), Some(named()), [true, true]),
        (unseen(), literal(), Some(named()), [true, true]),
        (unknown(), Some(from("data.x.steady")), Some(named()), [true, true]),
        // Left out, or null, so that the provider makes one up.
        (unknown(), None, Some(unknown()), [false, false]),
        (unseen(), None, Some(named()), [false, false]),
        (unknown(), literal(), Some(unknown()), [false, false]),
        (printed("(known after apply)"), literal(), Some(unknown()), [false, false]),
        (create(Some("")), literal(), Some(create(Some(""))), [false, false]),
        (unseen(), literal(), Some(unknown()), [true, false]),
        // Not the name that the first create had.
        (named(), literal(), Some(create(Some("b"))), [true, false]),
        (printed("\"a\""), literal(), Some(create(Some("b"))), [true, false]),
        (unseen(), time(), Some(named()), [false, false]),
        (unseen(), Some(from("data.x.moving")), Some(named()), [true, false]),
        (named(), literal(), None, [true, false]),
    ];
    for (row, (approved, inputs, retry, expected)) in cases.into_iter().enumerate() {
        assert_eq!(judge(approved, inputs, retry), expected, "row {row}");
    }
}
