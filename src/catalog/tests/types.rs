//! Facts about resource types.

use serde_json::{Value, json};

use super::{load, pattern, with_team};
use crate::catalog::TypeFacts;
use crate::catalog::folder::PatternFolder;
use crate::plan::{Plan, Values};

#[test]
fn a_name_is_held_unless_an_argument_frees_it() {
    let facts = TypeFacts::built_in();
    let secret = "aws_secretsmanager_secret";
    let backup = "azurerm_data_protection_backup_instance_disk";
    for (kind, attributes, is_held) in [
        (secret, json!({"recovery_window_in_days": 30}), true),
        (secret, json!({"recovery_window_in_days": null}), true),
        (secret, json!(null), true),
        (secret, json!({"recovery_window_in_days": 0}), false),
        ("aws_secretsmanager_secret_version", json!({}), false),
        (backup, json!({}), true),
        ("terraform_data", json!({}), false),
    ] {
        let found = facts.holds_name(kind, &attributes);
        assert_eq!(found, is_held, "{kind} {attributes}");
    }
}

#[test]
fn protection_is_found_on_any_type_and_in_a_block() {
    let facts = TypeFacts::built_in();
    let name = Some("deletion_protection");
    for (attributes, expected) in [
        (json!({"deletion_protection": true}), name),
        (json!({"deletion_protection": "true"}), name),
        (json!({"deletion_protection": "Active"}), name),
        (json!({"settings": [{"deletion_protection": true}]}), name),
        (json!({"deletion_protection": false}), None),
        (json!({"deletion_protection": "INACTIVE"}), None),
        (json!({"deletion_protection": null}), None),
        (json!({"protection": true}), None),
    ] {
        let found = facts.protection("acme_database", &attributes);
        assert_eq!(found, expected, "{attributes}");
    }
}

#[test]
fn a_team_adds_facts_and_takes_none_away() {
    let ours = "[types]\nacme_safe.holds_name = true\naws_kms_key.holds_name = false";
    let catalog = with_team(&[ours.to_owned()]);
    assert!(catalog.types().holds_name("acme_safe", &json!({})));
    assert!(catalog.types().holds_name("aws_kms_key", &json!({})));
}

#[test]
fn a_misspelt_fact_is_refused_with_its_line() {
    let ours = "[types.acme_safe]\nhold_name = true".to_owned();
    let message = load(&[ours], &[]).err().unwrap().to_string();
    assert!(message.contains("0.toml:2: unknown field"), "{message}");
}

#[test]
fn a_subfolder_called_types_may_hold_patterns() {
    let ours = pattern("ours", "stop", "[match]\nany = ['jammed']");
    let folder = crate::model::testing::folder_with(&[("types/ours.toml", ours)]);
    let read = PatternFolder::read(folder.path(), &[], None).unwrap();
    assert_eq!(read.entries[0].id, "ours");
}

/// The identifying arguments that a team's file leaves a type with.
fn identity(file: &str, kind: &str) -> Option<String> {
    let catalog = with_team(&[format!("[types]\n{file}")]);
    let parts = catalog.types().identity(kind)?.parts.into_iter();
    let names = parts.flat_map(|part| part.arguments.iter().map(|keys| keys.join(".")));
    Some(names.collect::<Vec<_>>().join(" "))
}

#[test]
fn the_most_specific_name_decides_an_identity() {
    let file = r#"
        "acme_*" = { identified_by = ["metadata.name"] }
        "acme_*_key" = { generated_id = true }
        acme_ssh_key = { identified_by = ["owner", "title|path"] }
        acme_safe = { holds_name = true }
        acme_banner = { identified_by = [] }"#;
    for (kind, expected) in [
        ("acme_safe", Some("metadata.name")),
        ("acme_api_key", None),
        ("acme_ssh_key", Some("owner title path")),
        ("acme_banner", Some("")),
        ("other_safe", None),
    ] {
        assert_eq!(identity(file, kind).as_deref(), expected, "{kind}");
    }
}

#[test]
fn where_a_team_and_tfw_differ_on_an_identity_the_more_careful_counts() {
    let bucket = "aws_s3_bucket_policy";
    assert_eq!(identity("", bucket).as_deref(), Some("bucket"));
    assert_eq!(identity("'aws_*'.generated_id = true", bucket), None);
    let by_name = "aws_instance.identified_by = ['tags.Name']";
    assert_eq!(identity(by_name, "aws_instance"), None);
}

#[test]
fn an_import_id_is_given_whole_or_not_at_all() {
    let ours = r#"[types]
        "acme_*".import_id = "{metadata.space}/{name|number}:x"
        acme_token.import_id = """#;
    let catalog = with_team(&[ours.to_owned()]);
    let id = |kind, attributes| catalog.types().import_id(kind, &attributes);
    let whole = || json!({"metadata": [{"space": "s"}], "name": "", "number": 7});
    assert_eq!(id("acme_safe", whole()).as_deref(), Some("s/7:x"));
    assert_eq!(id("acme_safe", json!({"name": "n"})), None);
    assert_eq!(id("acme_token", whole()), None);
}

#[test]
fn an_import_id_may_have_optional_parts_and_lists() {
    let rule = json!({"security_group_id": "sg-1", "type": "ingress", "protocol": "tcp",
        "from_port": 0, "to_port": 80, "cidr_blocks": ["a", "b"], "prefix_list_ids": [], "self": true});
    let permission =
        |qualifier| json!({"function_name": "f", "statement_id": "s", "qualifier": qualifier});
    for (kind, attributes, expected) in [
        (
            "aws_security_group_rule",
            rule,
            Some("sg-1_ingress_tcp_0_80_a_b_self"),
        ),
        (
            "aws_lambda_permission",
            permission(json!(null)),
            Some("f/s"),
        ),
        (
            "aws_lambda_permission",
            permission(json!("live")),
            Some("f:live/s"),
        ),
        (
            "aws_ecs_service",
            json!({"cluster": "arn:cluster/c", "name": "n"}),
            Some("c/n"),
        ),
        // Only a plan can tell whether a guessed account, or a second form, is right.
        (
            "aws_sns_topic",
            json!({"name": "n", "region": "eu-west-1"}),
            None,
        ),
        ("github_team", json!({"name": "Site Reliability"}), None),
    ] {
        let id = TypeFacts::built_in().import_id(kind, &attributes);
        assert_eq!(id.as_deref(), expected, "{kind}");
    }
}

/// The ids of a new topic in a module, beside two roles. The first has another provider.
fn topic_ids(settings: Value, has_own_role: bool, secret: Value) -> Vec<String> {
    let role = |address, account| {
        let before = json!({"arn": format!("arn:aws-cn:iam::{account}:role/r")});
        json!({"address": address, "change": {"actions": ["no-op"], "before": before}})
    };
    let topic = json!({"address": "module.m[0].aws_sns_topic.t", "change":
        {"actions": ["create"], "after": {"name": "n"}, "after_sensitive": secret}});
    let mut changes = vec![topic, role("aws_iam_role.other", "999999999999")];
    changes.extend(has_own_role.then(|| role("aws_iam_role.own", "111111111111")));
    let block = |address, key| json!({"address": address, "provider_config_key": key});
    let plan = json!({"format_version": "1.2", "resource_changes": changes,
        "variables": {"open": {"value": "eu-west-1"}, "closed": {"value": "eu-west-2"}},
        "configuration": {"provider_config": {"aws": {"expressions": settings}}, "root_module": {
            "variables": {"open": {}, "closed": {"sensitive": true}},
            "resources": [block("aws_iam_role.other", "aws.other"), block("aws_iam_role.own", "aws")],
            "module_calls": {"m": {"module": {"resources": [block("aws_sns_topic.t", "aws")]}}}}}});
    let plan = Plan::parse(plan.to_string().as_bytes()).unwrap();
    TypeFacts::built_in().import_ids(&plan.changes[0], &plan, "")
}

#[test]
fn the_scope_of_an_id_comes_from_the_same_provider_and_from_nothing_secret() {
    let region = |variable| json!({"region": {"references": [variable]}});
    let own = "arn:aws-cn:sns:eu-west-1:111111111111:n";
    assert_eq!(topic_ids(region("var.open"), true, json!({})), [own]);
    assert!(topic_ids(region("var.open"), false, json!({})).is_empty());
    assert!(topic_ids(region("var.closed"), true, json!({})).is_empty());
    assert!(topic_ids(region("var.open"), true, json!({"name": true})).is_empty());

    let settings = json!({"region": {"constant_value": "us-east-1"},
        "allowed_account_ids": {"constant_value": ["222222222222", "333333333333"]}});
    let expected = ["222222222222", "333333333333"].map(|a| format!("arn:aws:sns:us-east-1:{a}:n"));
    assert_eq!(topic_ids(settings, false, json!({})), expected);
}

#[test]
fn an_object_is_looked_up_only_by_arguments_that_are_known_and_open() {
    let lookup = |after, after_sensitive| {
        let values = Values {
            after,
            after_sensitive,
            ..Values::default()
        };
        let found = TypeFacts::built_in().lookup_arguments("aws_security_group", values.after());
        found.map(Value::from)
    };
    let named = json!({"name": "web", "vpc_id": null, "description": "d"});
    assert_eq!(
        lookup(named.clone(), json!({})),
        Some(json!({"name": "web"}))
    );
    assert_eq!(lookup(named, json!({"name": true})), None);
    assert_eq!(lookup(json!({"vpc_id": "vpc-1"}), json!({})), None);
}

#[test]
fn a_fact_that_makes_no_sense_is_refused_with_its_line() {
    for (facts, expected) in [
        ("identified_by = ['a b']", "is not an argument"),
        ("identified_by = ['']", "is not an argument"),
        ("import_id = '{name'", "is not closed"),
        ("import_id = [7]", "a text or a list of texts"),
        ("import_id = '{name:first}'", "is not an argument"),
        ("scope.site = ['(']", "is not a regular expression"),
        ("idempotent = true", "give the arguments"),
        ("identified_by = [], generated_id = true", "has both"),
    ] {
        let ours = format!("[types]\nacme_safe = {{ {facts} }}");
        let message = load(&[ours], &[]).err().unwrap().to_string();
        assert!(message.contains("0.toml:2: "), "{message}");
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn an_identity_is_no_excuse_for_running_a_job_or_a_hook_again() {
    let facts = TypeFacts::built_in();
    for (kind, arguments, repeats) in [
        ("helm_release", json!({"atomic": true}), true),
        ("helm_release", json!({"atomic": false}), false),
        (
            "kubernetes_manifest",
            json!({"manifest": {"kind": "Job"}}),
            true,
        ),
        (
            "kubernetes_manifest",
            json!({"manifest": {"kind": "Role"}}),
            false,
        ),
    ] {
        let found = facts.identity(kind).unwrap().repeats_work(&arguments);
        assert_eq!(found, repeats, "{kind} {arguments}");
    }
}
