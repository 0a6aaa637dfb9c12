//! How much of an aws stack that exists outside the state one `tfw fix --write` adopts. docs/fix.md
//! gives the figures.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::*;

const PROVIDER: &str = r#"provider "aws" {
  region                      = "us-east-1"
  access_key                  = "testing"
  secret_key                  = "testing"
  s3_use_path_style           = true
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}"#;

/// A second create of these succeeds on moto, so they need no import.
const TAKEN_BY_AN_APPLY: [&str; 8] = [
    "aws_cloudwatch_metric_alarm",
    "aws_db_subnet_group",
    "aws_ecs_cluster",
    "aws_iam_role_policy_attachment",
    "aws_s3_bucket_versioning",
    "aws_scheduler_schedule_group",
    "aws_sns_topic",
    "aws_wafv2_ip_set",
];

/// An import leaves some of their arguments null. The alias and the permission wait for the function.
const ONLY_WITH_UNSAFE: [&str; 5] = [
    "aws_lambda_alias",
    "aws_lambda_function",
    "aws_lambda_permission",
    "aws_secretsmanager_secret",
    "aws_ses_configuration_set",
];

/// The key pair would be replaced, since no import reads its key. No data source finds the rule.
const NEVER: [&str; 2] = ["aws_key_pair", "aws_vpc_security_group_ingress_rule"];

#[test]
fn one_fix_adopts_most_of_a_stack() {
    let mut project = Project::scenario(&Engine::any(), "aws-existing");
    let moto = Moto::serving(&mut project);
    project.set_env("AWS_ENDPOINT_URL", format!("http://{}", moto.address));
    project.set_env("AWS_METADATA_URL", "");
    project.write("provider.tf", PROVIDER);
    let project = project.with_providers(&["aws-6.46.0"]);
    let apply = "apply -auto-approve -parallelism=60";
    project.bare(apply).slow().run().exited(0);
    let mut state: Value = serde_json::from_str(&project.read("terraform.tfstate")).unwrap();
    let resources = state["resources"].as_array_mut().unwrap();
    let mut outside: BTreeSet<_> = (resources.extract_if(.., |own| own["name"] == "shop"))
        .map(|own| own["type"].as_str().unwrap().to_owned())
        .collect();
    project.write("terraform.tfstate", state.to_string());
    outside.retain(|kind| !TAKEN_BY_AN_APPLY.contains(&kind.as_str()));

    let run = project.tfw(apply).slow().run();
    let failed = run.ended("failed").record()["changes"]["failed"].to_string();
    assert!(
        !TAKEN_BY_AN_APPLY.iter().any(|kind| failed.contains(kind)),
        "{failed}"
    );
    let missed_by = |fix: &str| {
        let run = project.tfw(fix).slow().run();
        run.exited(0).never_showed("planted-");
        let imports = project.read("imports.tf");
        assert!(!imports.contains("tfw_lookup"), "{imports}");
        let is_missed = |kind: &&String| !imports.contains(&format!("to = {kind}.shop"));
        BTreeSet::from_iter(outside.iter().filter(is_missed).map(String::as_str))
    };
    let (safely, at_all) = (missed_by("fix --write"), missed_by("fix --write --unsafe"));
    assert_eq!(Vec::from_iter(&safely - &at_all), ONLY_WITH_UNSAFE);
    assert_eq!(Vec::from_iter(at_all), NEVER);

    let (total, unsafely) = (outside.len(), ONLY_WITH_UNSAFE.len());
    let adopted = total - NEVER.len();
    let figures = format!(
        "adopts {} of {total}, and {adopted} with `--unsafe`",
        adopted - unsafely
    );
    let page = Vec::from_iter(include_str!("../../../docs/fix.md").split_whitespace());
    assert!(
        page.join(" ").contains(&figures),
        "docs/fix.md lacks: {figures}"
    );
}
