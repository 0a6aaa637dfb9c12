//! Which diffs `tfw fix` takes for no edit of the user's, and what it proposes for them.

use super::*;

fn redact(text: &str) -> String {
    text.replace("hunter2", "***")
}

pub fn known(plan: &Plan, configuration: &Configuration, earlier: &[Finding]) -> Vec<KnownDiff> {
    let witnesses = Witnesses {
        configuration,
        catalog: &Catalog::built_in(),
        context: &context(),
        returned: &[],
        had_values: &|_, _| None,
        earlier: earlier.iter().collect(),
        redact: &redact,
    };
    known_diffs(plan, &witnesses)
}

/// An object as the last apply left it, as the refresh found it, and as it is configured.
type ObjectCase = (&'static str, [Value; 3]);

fn plan_of(objects: &[ObjectCase]) -> Plan {
    let between = |from: usize, to: usize| {
        let all = objects.iter();
        all.map(move |(at, v)| update(at, v[from].clone(), v[to].clone()))
    };
    let drift = between(0, 1).filter(|c| c["change"]["before"] != c["change"]["after"]);
    let json = json!({
        "format_version": "1.2",
        "resource_changes": Vec::from_iter(between(1, 2)),
        "resource_drift": Vec::from_iter(drift),
    });
    Plan::parse(json.to_string().as_bytes()).unwrap()
}

/// The titles of each known diff's edits, or why it has none. `named` was planned after an apply.
fn outcome(objects: &[ObjectCase], named: &[ObjectCase], will_prove: bool) -> Vec<String> {
    let source = configuration(&[("main.tf", &resource("var.v"))]);
    let earlier = after_apply(&plan_of(named), &source, &Catalog::built_in(), &context());
    let plan = plan_of(objects);
    let diffs = known(&plan, &source, &earlier);
    let ignorer = Ignorer::new(&plan, &diffs, &source, &redact, will_prove);
    let short = |p: &Proposal| p.remedy.title.split('`').nth(1).unwrap().to_owned();
    let kind = |p: &Proposal| if p.remedy.is_safe() { "set " } else { "" };
    let words = |diff| match ignorer.proposals(diff).unwrap() {
        (all, Some(obstacle)) if all.is_empty() => format!("{obstacle:?}"),
        (all, _) => Vec::from_iter(all.iter().map(|p| kind(p).to_owned() + &short(p))).join(" | "),
    };
    diffs.iter().map(words).collect()
}

fn of_v(applied: Value, stored: Value, configured: Value) -> ObjectCase {
    (
        "t.n",
        [applied, stored, configured].map(|v| json!({"v": v})),
    )
}

const NONE: [&str; 0] = [];

#[test]
fn drift_counts_only_where_the_configuration_is_as_it_was_applied() {
    let once =
        |applied, stored, configured| outcome(&[of_v(applied, stored, configured)], &[], false);
    let (own, both) = (json!({"a": "1"}), json!({"a": "1", "x/y": ""}));
    assert_eq!(once(own.clone(), both, own.clone()), [r#"v["x/y"]"#]);
    assert_eq!(once(json!(2), json!(5), json!(2)), ["v"]);
    assert_eq!(once(json!({}), own.clone(), json!(null)), [r#"v["a"] | v"#]);
    // A key or a value that the user has removed or changed, and a key that someone has removed.
    assert_eq!(once(own.clone(), own.clone(), json!({})), NONE);
    assert_eq!(once(own.clone(), json!({"a": "2"}), json!({})), NONE);
    assert_eq!(once(json!(2), json!(5), json!(3)), NONE);
    assert_eq!(once(own.clone(), json!({}), own), NONE);
}

#[test]
fn an_earlier_finding_counts_only_for_the_same_values() {
    let case = |applied: u8, stored: u8, configured: u8| {
        [of_v(applied.into(), stored.into(), configured.into())]
    };
    let named = case(5, 5, 2);
    assert_eq!(outcome(&named, &named, false), ["v"]);
    assert_eq!(outcome(&case(5, 7, 2), &named, false), ["v"]);
    assert_eq!(outcome(&named, &[], false), NONE);
    assert_eq!(outcome(&case(5, 5, 3), &named, false), NONE);
    assert_eq!(outcome(&case(3, 3, 2), &named, false), NONE);
}

#[test]
fn a_value_is_written_only_if_the_service_gave_it_to_every_instance_in_an_apply() {
    let case = |at, values: [Value; 3]| (at, values.map(|v| json!({"tier": v})));
    let default = |at, value: &str| case(at, [value.into(), value.into(), Value::Null]);
    let after_apply = |all: &[ObjectCase]| outcome(all, all, false);
    assert_eq!(after_apply(&[default("t.n", "a")]), ["set tier | tier"]);
    assert_eq!(
        after_apply(&[default("t.n[0]", "a"), default("t.n[1]", "b")]),
        ["tier"; 2]
    );
    let drifted = case("t.n", [Value::Null, "a".into(), Value::Null]);
    assert_eq!(after_apply(&[drifted]), ["tier"]);
    let secret = (
        "t.n",
        ["a".into(), "a".into(), Value::Null].map(|v| json!({"key": v, "token": v})),
    );
    assert_eq!(after_apply(&[secret]), ["key", "Hidden"]);
}

#[test]
fn no_entry_hides_a_pending_edit_in_any_instance() {
    let scaled = ("t.n[0]", of_v(json!(2), json!(5), json!(2)).1);
    let edited = ("t.n[1]", of_v(json!(2), json!(2), json!(3)).1);
    assert_eq!(
        outcome(&[scaled, edited], &[], false),
        [r#"Hides("v", "t.n[1].v")"#]
    );
    let rule = |port, note| json!([{"port": port, "note": note}]);
    let named = [of_v(rule(1, "x"), rule(1, "x"), rule(1, "a"))];
    assert_eq!(outcome(&named, &named, false), ["v[0].note | v"]);
    let edited = [of_v(rule(1, "x"), rule(1, "x"), rule(2, "a"))];
    assert_eq!(outcome(&edited, &named, false), ["v[0].note"]);
}

#[test]
fn a_whole_list_is_ignored_only_once_its_change_has_come_back() {
    let grown = [of_v(json!([1]), json!([1, 2]), json!([1]))];
    assert_eq!(outcome(&grown, &[], false), [r#"TooWide("v")"#]);
    assert_eq!(outcome(&grown, &grown, false), ["v"]);
}

#[test]
fn what_may_be_an_object_is_first_tried_as_one() {
    let changed = |b: Value| {
        let with = |a| json!({"a": a, "b": b});
        [of_v(with("1"), with("2"), with("1"))]
    };
    assert_eq!(
        outcome(&changed("1".into()), &[], true),
        [r#"v.a | v["a"]"#]
    );
    assert_eq!(outcome(&changed("1".into()), &[], false), [r#"v["a"]"#]);
    assert_eq!(outcome(&changed(1.into()), &[], false), ["v.a"]);
}

#[test]
fn a_key_that_is_a_secret_is_not_written() {
    let added = of_v(
        json!({"a": "1"}),
        json!({"a": "1", "hunter2": "1"}),
        json!({"a": "1"}),
    );
    assert_eq!(outcome(&[added], &[], false), ["Hidden"]);
}
