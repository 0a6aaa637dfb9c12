use serde_json::{Value, json};

use super::*;
use crate::catalog::{Catalog, Context, Origin};
use crate::model::{Action, Diagnostic, Operation};
use crate::parse::{PrintedValues, errors::inconsistency::fill_in};
use crate::plan::{Addresses, Change, Reference, Values, address_steps};
use crate::policy::approved::Approved;
use crate::policy::evidence::FileFacts;
use crate::policy::timeline::FileAge::{self, *};
use crate::source::inputs::{FileRead, Input};

const UNKNOWN: &str = "(known after apply)";
const CHANGED: &str = r#".x: was cty.StringVal("ip=one"), but now cty.StringVal("ip=two")"#;
const HIDDEN: &str = ".x: inconsistent values for sensitive attribute";
const COMPUTED: &str = r#".x_all: was cty.StringVal(""), but now cty.StringVal("two")"#;

/// How much of the plan the run knows.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Seen {
    File,
    Printed,
    Actions,
}

/// An input of the argument `x`. An object's is its attribute `v`: as planned, and as it is now.
#[derive(Debug, Clone, Copy)]
enum Source {
    Updated(&'static str, &'static str, &'static str),
    Created(&'static str, &'static str, &'static str),
    Untouched(&'static str),
    OnDisk(&'static str, FileAge, &'static str),
}
use Source::*;

fn error(problem: &str) -> Finding {
    let mut diagnostic = Diagnostic {
        summary: "Provider produced inconsistent final plan".to_owned(),
        detail: format!(
            "When expanding the plan for t.user to include new values learned so far during \
             apply, provider \"example.com/own/t\" produced an invalid new value for {problem}."
        ),
        ..Diagnostic::default()
    };
    fill_in(&mut diagnostic, None);
    Catalog::built_in().explain(&diagnostic, &Context::new(false, None))
}

fn planned(source: Source, seen: Seen) -> Option<Change> {
    let (address, action, value) = match source {
        Updated(address, value, _) => (address, Action::Update, value),
        Created(address, value, _) if address.starts_with("data.") => {
            (address, Action::Read, value)
        }
        Created(address, value, _) => (address, Action::Create, value),
        _ => return None,
    };
    let known = Some(value).filter(|value| !["", UNKNOWN].contains(value));
    let values = Values {
        before: if action == Action::Update {
            json!({"v": known})
        } else {
            Value::Null
        },
        after: json!({"v": known}),
        after_unknown: json!({"v": value == UNKNOWN}),
        ..Values::default()
    };
    let line = match (value, action) {
        (UNKNOWN, _) => format!("+ v = {UNKNOWN}"),
        ("", _) | (_, Action::Update) => String::new(),
        _ => format!("+ v = {value:?}"),
    };
    Some(Change {
        values: (seen == Seen::File).then(|| values.into()),
        printed: (seen == Seen::Printed).then(|| PrintedValues::parse(&line)),
        ..Change::bare(address, action)
    })
}

/// Explains the problems of `t.user`. Each of `inputs` is a resource, an argument and its source.
fn explain(problems: &[&str], inputs: &[(&str, &str, Source)], seen: Seen) -> Vec<Finding> {
    let plan = Approved::new(inputs.iter().filter_map(|input| planned(input.2, seen)));
    let mut facts = ApplyFacts {
        plan: &plan,
        addresses: Addresses::default(),
        written: Default::default(),
        traces: Default::default(),
        named_files: Default::default(),
        calls: Default::default(),
        files: Default::default(),
        versions: [("example.com/up/t".to_owned(), "1.2.0".to_owned())].into(),
    };
    for (&(user, argument, source), line) in inputs.iter().zip(1..) {
        let line = ("m.tf".to_owned(), line);
        let input = match source {
            OnDisk(path, age, text) => {
                let text = text.to_owned();
                facts
                    .files
                    .insert(Some(path.into()), FileFacts { age, text });
                Input::File(FileRead {
                    path: Some(path.into()),
                    is_by_name: false,
                    call: line.clone(),
                })
            }
            Updated(address, ..) | Created(address, ..) | Untouched(address) => Input::Object {
                reference: Reference(address_steps(address)),
                attribute: Some("v".to_owned()),
            },
        };
        if let Updated(address, _, now) | Created(address, _, now) = source {
            let object = WrittenObject {
                operation: match source {
                    Updated(..) => Operation::Update,
                    _ => Operation::Create,
                },
                attributes: json!({"v": now}),
                provider: Some("example.com/up/t".to_owned()),
            };
            facts.written.insert(address, object);
        }
        let trace = facts.traces.entry(user.to_owned()).or_default();
        trace.arguments.push(Argument {
            keys: vec![argument.to_owned()],
            inputs: vec![input.clone()],
            lines: [(input, line)].into(),
        });
    }
    facts.addresses = Addresses::new(facts.written.keys().copied());
    let mut errors: Vec<_> = problems.iter().map(|problem| error(problem)).collect();
    name(&mut errors, &facts);
    errors
}

fn explain_one(problem: &str, sources: &[Source], seen: Seen) -> Finding {
    let inputs: Vec<_> = sources.iter().map(|s| ("t.user", "x", *s)).collect();
    explain(&[problem], &inputs, seen).remove(0)
}

/// The origin's address or path, or `?`.
fn named(error: &Finding) -> &str {
    let Origin { address, path, .. } = error.origin.as_ref().unwrap();
    address.as_deref().or(path.as_deref()).unwrap_or("?")
}

#[test]
fn the_evidence_picks_the_origin_wherever_it_stands() {
    let (liar, honest) = (Updated("t.a", "one", "two"), Updated("t.b", "six", "six"));
    let written = OnDisk("f", WrittenByRun, "two");
    let blocks = ".x: block count changed from 1 to 2";
    // What is named with a plan file, with a printed plan, and with the actions alone.
    #[rustfmt::skip]
    let cases: &[(&str, &[Source], [&str; 3])] = &[
        (CHANGED, &[liar, honest], ["t.a"; 3]),
        (CHANGED, &[liar, Untouched("t.b"), OnDisk("f", Unchanged, "two")], ["t.a"; 3]),
        (CHANGED, &[liar, OnDisk("f", WrittenByRun, "other")], ["t.a"; 3]),
        (CHANGED, &[liar, Created("t.b", UNKNOWN, "other")], ["t.a"; 3]),
        (CHANGED, &[liar, Updated("t.b", "two", "two")], ["t.a", "?", "?"]),
        (CHANGED, &[liar, Updated("t.b", "one", "two")], ["?"; 3]),
        (CHANGED, &[written, honest, OnDisk("g", WrittenByRun, "other")], ["f"; 3]),
        (CHANGED, &[OnDisk("f", Unknown, "two"), OnDisk("g", Unknown, "other")], ["f"; 3]),
        (CHANGED, &[Updated("t.b", "ip", "ip")], ["?"; 3]),
        (CHANGED, &[Untouched("t.b")], ["?"; 3]),
        (CHANGED, &[Created("data.t.d", "", "two"), honest], ["data.t.d"; 3]),
        (CHANGED, &[Created("t.b", UNKNOWN, "other")], ["t.user", "t.user", "?"]),
        (HIDDEN, &[liar, honest], ["t.a", "?", "?"]),
        (HIDDEN, &[liar, Untouched("t.b")], ["t.a"; 3]),
        (HIDDEN, &[liar, Created("t.b", UNKNOWN, "other")], ["t.a", "?", "?"]),
        (HIDDEN, &[written, honest], ["f"; 3]),
        (HIDDEN, &[written, OnDisk("g", WrittenByRun, "other")], ["?"; 3]),
        (HIDDEN, &[OnDisk("f", WrittenByOthers, ""), OnDisk("g", Unknown, "")], ["f"; 3]),
        (COMPUTED, &[Created("t.b", UNKNOWN, "two"), written], ["t.user"; 3]),
        (blocks, &[Created("t.b", UNKNOWN, "two")], ["t.user"; 3]),
        (blocks, &[liar], ["t.a", "?", "?"]),
    ];
    for &(problem, sources, expected) in cases {
        for sources in [sources.to_vec(), sources.iter().rev().copied().collect()] {
            let found = [Seen::File, Seen::Printed, Seen::Actions]
                .map(|seen| explain_one(problem, &sources, seen));
            assert_eq!(
                found.each_ref().map(named),
                expected,
                "{problem} {sources:?}"
            );
        }
    }
}

#[test]
fn the_sentence_claims_only_what_the_run_shows() {
    let liar = Updated("t.a", "one", "two");
    let unknown = Created("t.b", UNKNOWN, "two");
    #[rustfmt::skip]
    let cases: &[(&str, &[Source], Seen, &str)] = &[
        (CHANGED, &[liar], Seen::File, "It comes from t.a.v (m.tf:1), which up/t planned as unchanged and then changed."),
        (CHANGED, &[liar], Seen::Printed, "It comes from t.a.v (m.tf:1), which up/t planned as unchanged and then changed."),
        (CHANGED, &[liar], Seen::Actions, "It comes from t.a.v (m.tf:1), which up/t set during the apply."),
        (HIDDEN, &[liar], Seen::Printed, "It probably comes from t.a.v (m.tf:1), which up/t planned as unchanged in an object that it then wrote. No other input was seen to change."),
        (CHANGED, &[Created("t.a", "one", "two")], Seen::Printed, "It comes from t.a.v (m.tf:1), which up/t planned with one value and then gave another."),
        (CHANGED, &[Created("data.t.d", "", "two")], Seen::File, "It comes from data.t.d.v (m.tf:1), which up/t planned as empty and then filled in."),
        (CHANGED, &[OnDisk("f", WrittenByOthers, "two")], Seen::File, "It comes from f (m.tf:1), which was written after the plan was made."),
        (HIDDEN, &[liar, Updated("t.b", "six", "six")], Seen::Actions, "It may come from t.a.v (m.tf:1) or t.b.v (m.tf:2). The run does not show which."),
        (COMPUTED, &[unknown], Seen::Printed, "It is computed by this resource's own provider, own/t, and t.b.v (m.tf:1) in x was unknown at plan time."),
        (COMPUTED, &[unknown], Seen::Actions, "It is computed by this resource's own provider, own/t, and t.b.v (m.tf:1) in x was probably unknown at plan time."),
        (COMPUTED, &[Untouched("t.b")], Seen::File, "It is computed by this resource's own provider, own/t."),
    ];
    for &(problem, sources, seen, sentence) in cases {
        let error = explain_one(problem, sources, seen);
        assert_eq!(error.origin_detail.unwrap(), sentence);
    }
}

#[test]
fn a_data_source_that_repeats_its_argument_is_not_at_fault() {
    let data = ("t.user", "x", Created("data.t.d", "one", "two"));
    for (argument, behind, expected) in [
        ("v", Updated("t.a", "one", "two"), "t.a"),
        ("v", Untouched("t.a"), "data.t.d"),
        ("filter", Updated("t.a", "one", "two"), "data.t.d"),
    ] {
        let errors = explain(
            &[CHANGED],
            &[data, ("data.t.d", argument, behind)],
            Seen::File,
        );
        assert_eq!(named(&errors[0]), expected);
    }
}

#[test]
fn a_computed_value_has_the_origin_of_an_argument_that_changed() {
    let inputs = [("t.user", "x", Updated("t.a", "one", "two"))];
    let errors = explain(&[COMPUTED, CHANGED], &inputs, Seen::File);
    assert_eq!(Vec::from_iter(errors.iter().map(named)), ["t.a", "t.a"]);
}

#[test]
fn a_patterns_advice_stays_until_the_run_knows_better() {
    let set = r#".x: planned set element cty.StringVal("a") does not correlate with any element in actual"#;
    let steps = |problem, source| explain_one(problem, &[source], Seen::File).next_steps;
    assert_eq!(steps(CHANGED, Untouched("t.b")), error(CHANGED).next_steps);
    assert_eq!(
        steps(set, Created("t.b", UNKNOWN, "b")),
        error(set).next_steps
    );
    for problem in [CHANGED, set] {
        let advice = steps(problem, Updated("t.a", "one", "two")).join("\n");
        assert!(advice.contains("upgrade up/t from 1.2.0"), "{advice}");
        assert!(
            !advice.contains("own/t") && !advice.contains("its source"),
            "{advice}"
        );
    }
}
