//! A team's patterns and `[actions]`, and their limits.

use super::{JAMMED, context, explain, load, pattern, read, with_team};
use crate::catalog::Tier::{Everyday, Specific};
use crate::catalog::{Catalog, PatternAction, Request, RetryKind};
use crate::settings::ActionOverride::{Retry, Stop};

const FINAL_PLAN: &str = "Provider produced inconsistent final plan";
const SCRIPT: &str = "Error: local-exec provisioner error\n\nError running command './seed.sh': \
                      exit status 1. Output: the queue jammed\n";

fn refusal(files: &[String], id: &str) -> String {
    load(files, &[(id, Retry)]).err().unwrap().to_string()
}

#[test]
fn a_team_pattern_beats_any_built_in_one() {
    let rest = "priority = 0\nrunbook = 'R'\nlinks = ['L']\n[match]\nany = ['final plan']";
    let finding = explain(&with_team(&[pattern("ours", "stop", rest)]), FINAL_PLAN);
    assert_eq!(finding.pattern.as_deref(), Some("ours"));
    assert_eq!(finding.links, ["R", "L"]);
}

#[test]
fn a_built_in_id_is_replaced_whole() {
    let catalog = with_team(&[pattern("final-plan-value-changed", "stop", JAMMED)]);
    assert_eq!(explain(&catalog, FINAL_PLAN).pattern, None);
}

#[test]
fn a_copy_of_a_built_in_pattern_means_what_the_original_does() {
    let built_in = Catalog::built_in();
    let errors = || built_in.entries().filter(|entry| entry.kind.is_none());
    let texts: Vec<_> = errors().map(|entry| entry.text.to_string()).collect();
    let copies = with_team(&texts);
    for entry in errors() {
        let example = read(entry.examples().hits[0].get_ref());
        let [original, copy] = [&built_in, &copies].map(|catalog| {
            let finding = catalog.explain(&example, &context());
            (finding.pattern, finding.action, finding.next_steps)
        });
        assert_eq!(copy, original);
    }
}

#[test]
fn no_built_in_override_reaches_a_teams_replacement() {
    let rest = "tier = 'specific'\n[match]\nany = ['cannot be assumed']";
    let role = "InvalidParameterValueException: The role defined for the function cannot be \
                assumed by Lambda.";
    let built_in = Catalog::built_in();
    let winner = built_in.entry(&explain(&built_in, role).pattern.unwrap());
    let overridden = &winner.unwrap().pattern().unwrap().overrides[0];
    let catalog = with_team(&[pattern(overridden.get_ref(), "stop", rest)]);
    assert_eq!(explain(&catalog, role).action, PatternAction::Stop);
}

#[test]
fn a_file_with_no_tier_keeps_the_meaning_of_its_priority_and_its_steps() {
    for (priority, tier) in [(15, Everyday), (16, Specific), (100, Specific)] {
        let rest = format!("priority = {priority}\nnext_steps = ['Then import it.']\n{JAMMED}");
        let catalog = with_team(&[pattern("ours", "stop", &rest)]);
        assert_eq!(catalog.entry("ours").unwrap().tier, tier);
        assert_eq!(explain(&catalog, "jammed").import.unwrap().id, None);
    }
}

#[test]
fn an_actions_line_changes_the_action_and_says_so() {
    let actions = [("final-plan-value-changed", Stop), ("invalid-plan", Retry)];
    let catalog = load(&[], &actions).unwrap();
    let stopped = explain(&catalog, FINAL_PLAN);
    assert_eq!((stopped.action, stopped.cure), (PatternAction::Stop, None));
    assert!(stopped.explanation.ends_with("says to stop."));

    let retried = explain(&catalog, "Provider produced invalid plan");
    assert_eq!(retried.action, PatternAction::Retry);
    assert!(retried.explanation.ends_with("says to retry."));
    let cure = retried.cure.unwrap();
    assert_ne!(cure.kind, RetryKind::Replan);
    assert_eq!(cure.request, Request::Unknown);
}

#[test]
fn an_actions_line_needs_the_id_of_an_error() {
    let misspelt = refusal(&[], "final-plan-value-change");
    assert!(misspelt.contains("Did you mean `final-plan-value-changed`?"));
    assert!(!refusal(&[], "zzz").contains("Did you mean"));
    let advice = pattern("ours", "advise", "[match]\nkind = 'wobble'");
    assert!(refusal(&[advice], "ours").contains("is advice"));
}

#[test]
fn nothing_changes_the_finding_for_lost_state() {
    let id = "state-not-saved";
    let rest = "priority = 100\n[match]\nany = ['connection reset']";
    let retry = |id| pattern(id, "retry", rest);
    let catalog = load(&[retry("ours"), retry(id)], &[(id, Retry)]).unwrap();
    for summary in ["Failed to save state", "Error writing the new state"] {
        let lost = format!("{summary}: connection reset by peer");
        let finding = explain(&catalog, &lost);
        assert_eq!(finding, explain(&Catalog::built_in(), &lost));
        assert_eq!(finding.pattern.as_deref(), Some(id));
        assert_eq!(finding.action, PatternAction::Stop);
    }
}

#[test]
fn a_provisioner_is_retried_only_by_a_pattern_that_means_to() {
    let explain = |rest: &str| {
        let ours = pattern("ours", "retry", &format!("{JAMMED}\n{rest}"));
        with_team(&[ours]).explain(&read(SCRIPT), &context())
    };
    let by_accident = explain("[examples]\nmatch = ['Error: jammed']");
    assert_eq!(by_accident.action, PatternAction::Stop);
    let steps = by_accident.next_steps.concat();
    assert!(steps.contains("`provisioner = true`"));
    let by_key = explain("[retry]\nprovisioner = true");
    assert_eq!(by_key.action, PatternAction::Retry);
    let by_example = explain(&format!("[examples]\nmatch = [{SCRIPT:?}]"));
    assert_eq!(by_example.action, PatternAction::Retry);
}

#[test]
fn a_cure_says_when_the_team_asked_to_run_a_script_again() {
    let reruns = |catalog: &Catalog, log| {
        let finding = catalog.explain(&read(log), &context());
        finding.cure.unwrap().reruns_script
    };
    let rest = "[match]\nany = ['jammed']\n[retry]\nprovisioner = true";
    let team = with_team(&[pattern("ours", "retry", rest)]);
    assert!(reruns(&team, SCRIPT));
    assert!(!reruns(&team, "Error: the queue jammed"));
    let overridden = load(&[], &[("provisioner-failed", Retry)]).unwrap();
    assert!(reruns(&overridden, SCRIPT));
}

#[test]
fn an_unusable_pattern_is_refused_with_its_line() {
    let refused = |rest: &str, complaint: &str| {
        let message = refusal(&[pattern("ours", "retry", rest)], "ours");
        let expected = format!("0.toml:{complaint}");
        assert!(message.contains(&expected), "{message}");
    };
    for (any, complaint) in [
        ("'jam(med'", "6: this is no regular expression: unclosed"),
        ("'jammed',\n'.*'", "7: this matches too much"),
        ("'jammed|x'", "6: this matches too much"),
        ("'(?&not-aws)'", "6: this is no regular expression"),
    ] {
        refused(&format!("[match]\nany = [{any}]"), complaint);
    }
    for (key, complaint) in [
        ("overrides = ['ours']", "5: the overrides go in a circle"),
        ("command = 'ls'", "5: unknown field `command`"),
        ("priority = 101", "5: give a priority"),
    ] {
        refused(&format!("{key}\n{JAMMED}"), complaint);
    }
    for (more, complaint) in [
        ("values = 'case'", "7: give any-spelling or one of"),
        ("[retry]\nfirst_wait = 5", "8: give a time with its unit"),
        ("[versions]\nof = 'tofu'", "8: give \"terraform\""),
        (
            "[versions]\nof = 'a/b'\nsince = '>1'",
            "9: give one version",
        ),
    ] {
        refused(&format!("{JAMMED}\n{more}"), complaint);
    }
    refused("[match]\nall = ['jammed']", "5: `any` needs");
    let twin = pattern("ours", "retry", JAMMED);
    assert!(refusal(&[twin.clone(), twin], "ours").contains("0.toml has this id too"));
}
