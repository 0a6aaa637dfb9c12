//! Real providers whose plans never settle.

use super::compute_api;
use crate::support::*;

#[apply(each_engine)]
fn the_google_subnetwork_diff_is_named_and_fixed_in_every_form(engine: &Engine) {
    let mut project =
        Project::scenario(engine, "google-instance-permadiff").with_providers(&["google-6.0.1"]);
    let api = compute_api::serving(&mut project);
    project.bare("apply -auto-approve").slow().run().exited(0);
    let (before, writes) = (project.read("main.tf"), api.count("POST"));

    let plan = project.tfw("plan -detailed-exitcode").slow().run();
    plan.exited(2).told("successes/advice-google-subnetwork");
    assert_eq!(plan.findings().len(), 5);
    for (name, line) in [
        ("literal", 23),
        ("conditional", 37),
        ("variable", 51),
        ("local", 65),
        ("data_name", 79),
    ] {
        let finding = plan.finding(&format!("google_compute_instance.{name}"));
        assert_eq!(finding["pattern"], "perpetual-google-subnetwork");
        assert_eq!(finding["line"], line);
    }

    project.tfw("fix --write").slow().run().exited(0);
    let expected = before
        .replacen(r#"network_ip = """#, "network_ip = null", 1)
        .replace(r#": """#, ": null")
        .replace(r#"default = """#, "default = null")
        .replace(r#"no_ip     = """#, "no_ip     = null")
        .replace("apps.name", "apps.self_link");
    assert_eq!(project.read("main.tf"), expected);
    project.bare("plan -detailed-exitcode").run().exited(0);
    assert_eq!(api.count("POST"), writes);
}

#[test]
fn an_error_whose_remedy_is_an_edit_shows_it() {
    let project =
        Project::scenario(&Engine::any(), "result-random-pet").with_providers(&["random-3.7.2"]);
    let run = project.tfw("apply -auto-approve").run();

    run.ended("failed").told("stops/not-curable-with-an-edit");
    let snippet = run.finding("random_pet.name")["snippet"].to_string();
    assert!(snippet.contains("+ ") && snippet.contains("null"));
}

fn patterns(run: &Run) -> Vec<String> {
    let name = |f: &serde_json::Value| format!("{} {}", f["address"], f["pattern"]);
    let names = run.findings().into_iter();
    names.map(|f| name(&f).replace('"', "")).collect()
}

#[test]
fn a_repeated_default_tag_and_both_turns_of_a_fight_are_named() {
    let mut project =
        Project::scenario(&Engine::any(), "aws-permadiff").with_providers(&["aws-3.74.1"]);
    let _moto = Moto::serving(&mut project);
    let (group, rule) = ("aws_security_group.web", "aws_security_group_rule.ssh");
    for (turn, pending) in [(1, group), (2, rule)] {
        let run = project.tfw("--verify always apply -auto-approve");
        let run = run.slow().run();
        run.ended("succeeded")
            .told(&format!("successes/advice-on-a-fight@{turn}"));
        let expected = [
            &format!("{pending} unsettled-inline-and-separate"),
            "aws_sns_topic.dup_tag unsettled-default-tag",
        ];
        assert_eq!(patterns(&run), expected);
    }
    let fix = project
        .tfw("--history off fix --unsafe --check")
        .slow()
        .run();
    fix.exited(0)
        .said("no edit for 2 perpetual diffs")
        .said(rule);
}

#[apply(each_engine)]
fn a_shared_file_a_timestamp_and_an_overdue_rotation_are_named(engine: &Engine) {
    let project = Project::scenario(engine, "permadiff-small")
        .with_providers(&["time-0.13.1", "local-2.5.3"]);
    let run = project.tfw("--verify always apply -auto-approve").run();
    run.ended("succeeded")
        .told("successes/advice-on-a-shared-file");
    let expected = [
        "local_file.a unsettled-shared-file",
        "terraform_data.stamp unsettled-changing-function",
        "time_rotating.expired unsettled-rotation-overdue",
    ];
    assert_eq!(patterns(&run), expected);
    let fix = project.tfw("fix --unsafe --check").run();
    fix.exited(0).said("no edit for 3 perpetual diffs");
    for pattern in ["shared-file", "changing-function", "rotation-overdue"] {
        fix.said(pattern);
    }
}

#[apply(each_of)]
#[engines(terraform_0_12_31, terraform_1_3_9)]
fn old_engines_print_and_save_plans_that_can_be_read(engine: &Engine) {
    let hcl = "resource \"null_resource\" \"a\" {\n  triggers = { ttl = \"1h0m0s\" }\n}\n";
    let project = Project::new(engine, hcl).with_providers(&["null-3.2.4"]);
    project.bare("apply -auto-approve").run().exited(0);
    project.edit("main.tf", "1h0m0s", "60m");
    let plan = project.tfw("plan").run();
    plan.exited(0).explained("FORCES REPLACEMENT");
    project.tfw("fix --write").run().exited(0);
    assert_eq!(project.read("main.tf"), hcl);
}
