//! The parts of adoption that need no engine.

use serde_json::{Value, json};

use super::attempt::Import;
use super::blame;
use super::holders::Holders;
use super::leads::{Lead, standing};
use crate::catalog::TypeFacts;
use crate::model::Diagnostic;
use crate::plan::{Plan, State};
use crate::report::{Attempt, Record};

fn lead(address: &str) -> Lead {
    Lead {
        address: address.to_owned(),
        ..Lead::default()
    }
}

#[test]
fn only_the_newest_lead_stands_and_none_that_a_later_run_settled() {
    let did = |changes: &[&str]| Record {
        attempts: Some(vec![Attempt {
            changes_done: changes.iter().map(|&change| change.to_owned()).collect(),
            ..Attempt::default()
        }]),
        ..Record::default()
    };
    let newer = did(&["t.made: created", "t.dropped: destroyed"]);
    let older = did(&["t.replaced: destroyed"]);
    let own = Lead {
        made_by_run: true,
        ..lead("t.again")
    };
    let earlier = vec![own, lead("t.made"), lead("t.dropped"), lead("t.replaced")];
    let found = standing([(&newer, vec![lead("t.again")]), (&older, earlier)]);
    assert_eq!(found, [lead("t.again"), lead("t.replaced")]);
}

#[test]
fn an_error_is_pinned_only_on_the_imports_that_it_singles_out() {
    let leads = [lead(r#"a_x.n["k"]"#), lead("a_y.n"), lead("b_a_y.n")];
    let batch = leads
        .iter()
        .zip(["web", "web", "db"])
        .map(|(lead, id)| Import {
            lead,
            id: id.to_owned(),
        });
    let batch: Vec<_> = batch.collect();
    let cases: [(&[&str], &[&str]); 6] = [
        (
            &[r#"importing to "a_x.n[\"k\"]" failed"#],
            &[r#"a_x.n["k"]"#],
        ),
        (&["resource b_a_y doesn't support import"], &["b_a_y.n"]),
        (&["unexpected format for ID (db)"], &["b_a_y.n"]),
        (&["unexpected format for ID (web)"], &[]),
        (&["the db is down"; 2], &[]),
        (
            &["the db is down"; 3],
            &[r#"a_x.n["k"]"#, "a_y.n", "b_a_y.n"],
        ),
    ];
    for (summaries, expected) in cases {
        let errors = summaries.iter().map(|&summary| Diagnostic {
            summary: summary.to_owned(),
            ..Diagnostic::default()
        });
        let failed = blame::failed(&Vec::from_iter(errors), &batch);
        let failed = Vec::from_iter(failed.iter().map(|(import, _)| &*import.lead.address));
        assert_eq!(failed, expected, "{summaries:?}");
    }
}

#[test]
fn one_id_is_one_object_unless_something_shows_a_namesake() {
    let is_held = |held: (&str, Value), wanted: (&str, Value)| {
        let block = |address: String, key| json!({"address": address, "provider_config_key": key});
        let (holder, address) = (format!("{}.old", held.0), format!("{}.new", wanted.0));
        let key = wanted.1["via"].as_str().unwrap_or("usual");
        let blocks = [block(holder.clone(), "usual"), block(address.clone(), key)];
        let plan = json!({
            "format_version": "1.2",
            "configuration": {"root_module": {"resources": blocks}},
            "resource_changes": [{"address": holder, "change": {"before": held.1}}],
        });
        let plan = Plan::parse(plan.to_string().as_bytes()).unwrap();
        let types = TypeFacts::built_in();
        let mut holders = Holders::new(&State::default(), &plan, &types);
        holders.add(&holder, false, held.1);
        holders.objection(&address, &wanted.1).is_some()
    };
    let with = |name: &str, value: &str| json!({"id": "web", name: value});
    let uid = |uid, via| json!({"id": "web", "metadata": [{"uid": uid}], "via": via});
    let (stream, group) = ("aws_cloudwatch_log_stream", "log_group_name");
    for (held, wanted, expected) in [
        (("k_ns", with("a", "")), ("k_ns_v1", with("b", "")), true),
        (("aws_alb", with("a", "")), ("aws_lb", with("a", "")), true),
        (("aws_x", with("a", "")), ("aws_y", with("b", "")), false),
        (
            ("t", with("arn", "eu:web")),
            ("t", with("arn", "us:web")),
            false,
        ),
        (("t", with("note", "old")), ("t", with("note", "new")), true),
        (
            (stream, with(group, "app")),
            (stream, with(group, "app2")),
            false,
        ),
        (
            (stream, with(group, "app")),
            (stream, with(group, "arn:App:*")),
            true,
        ),
        (("t", uid("1", None)), ("t", uid("2", Some("other"))), false),
        (("t", uid("1", None)), ("t", uid("1", Some("other"))), true),
    ] {
        let case = format!("{held:?} {wanted:?}");
        assert_eq!(is_held(held, wanted), expected, "{case}");
    }
}
