//! Which edits are kept, against a stand-in for the engine that looks at the revised text.

use super::*;

const SOURCE: &str = r#"
locals {
  a      = ""
  shared = ""
  idle   = ""
  live   = ""
}
resource "t" "a" { v = local.a }
resource "t" "b" { v = local.shared }
resource "t" "c" { v = x.y.z ? local.idle : local.live }
"#;

fn diff(address: &str) -> Value {
    update(address, json!({"v": null}), json!({"v": ""}))
}

/// The locals that end up `null`, the rejections, and the number of plans that it took.
fn search(engine: impl Fn(&[&str]) -> Option<Vec<Value>>) -> (Vec<String>, Vec<Rejection>, u32) {
    let configuration = configuration(&[("main.tf", SOURCE)]);
    let start = engine(&[]).unwrap();
    let problem = |diff: KnownDiff| {
        let remedies = remedies(&diff.finding, &configuration);
        Problem::new(diff, remedies.into_iter().map(Proposal::from).collect())
    };
    let diffs = known::known(&plan(&start), &configuration, &[]);
    let problems = diffs.into_iter().map(problem).collect();
    let mut search = Search::new(problems, plan(&start));
    let nulls = |text: &str| -> Vec<String> {
        let lines = text.lines().filter_map(|line| line.strip_suffix("= null"));
        lines.map(|name| name.trim().to_owned()).collect()
    };
    let mut plans = 0;
    while let Some(edits) = search.next_trial() {
        let nulls = nulls(&revisions(&edits).unwrap()[0].text);
        let changes = engine(&nulls.iter().map(String::as_str).collect::<Vec<_>>());
        search.judge(changes.map(|c| plan(&c)).ok_or("bad".to_owned()));
        plans += 1;
    }
    let kept = revisions(&search.kept_edits())
        .unwrap()
        .pop()
        .map(|r| nulls(&r.text));
    let rejected = search.problems.into_iter().flat_map(|p| p.rejected);
    let rejected = rejected.map(|(_, why)| why).collect();
    (kept.unwrap_or_default(), rejected, plans)
}

fn remaining(nulls: &[&str], causes: &[(&str, &str)]) -> Vec<Value> {
    let open = causes.iter().filter(|(local, _)| !nulls.contains(local));
    open.map(|(_, address)| diff(address)).collect()
}

#[test]
fn edits_that_all_work_cost_one_plan() {
    let causes = [("a", "t.a"), ("shared", "t.b")];
    let (kept, rejected, plans) = search(|nulls| Some(remaining(nulls, &causes)));
    assert_eq!(kept, ["a", "shared"]);
    assert_eq!((rejected, plans), (Vec::new(), 1));
}

#[test]
fn a_branch_that_is_not_taken_stays_as_it_is() {
    let causes = [("a", "t.a"), ("live", "t.c")];
    let (kept, rejected, _) = search(|nulls| Some(remaining(nulls, &causes)));
    assert_eq!(kept, ["a", "live"]);
    assert_eq!(rejected, [Rejection::NoEffect]);
}

#[test]
fn an_edit_that_breaks_the_plan_does_not_cost_the_others() {
    let causes = [("a", "t.a"), ("shared", "t.b")];
    let engine = |nulls: &[&str]| (!nulls.contains(&"a")).then(|| remaining(nulls, &causes));
    let (kept, rejected, _) = search(engine);
    assert_eq!(kept, ["shared"]);
    assert_eq!(rejected, [Rejection::PlanFailed("bad".into())]);
}

#[test]
fn an_edit_may_not_alter_a_change_that_was_planned_anyway() {
    for (action, before) in [("update", json!({"v": "old"})), ("create", Value::Null)] {
        let (kept, rejected, _) = search(|nulls| {
            let value = (!nulls.contains(&"shared")).then_some("");
            let mut other = update("t.other", before.clone(), json!({"v": value}));
            other["change"]["actions"] = json!([action]);
            let mut changes = remaining(nulls, &[("a", "t.a"), ("shared", "t.b")]);
            changes.push(other);
            Some(changes)
        });
        assert_eq!(kept, ["a"]);
        assert_eq!(rejected, [Rejection::AddsChange("t.other".into())]);
    }
}
