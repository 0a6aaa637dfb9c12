//! Real faults of the aws provider, against stand-ins on loopback.

use crate::support::*;

#[apply(each_engine)]
fn tags_all_recovers_and_the_upgrade_is_named(engine: &Engine) {
    let mut project = Project::scenario(engine, "aws-tags-all").with_providers(&["aws-3.74.1"]);
    let _moto = Moto::serving(&mut project);
    let run = project.tfw("apply -auto-approve").slow().run();
    run.ended("recovered")
        .after_attempts(2)
        .traced_to(&["aws_sns_topic.events aws"])
        .explained("terraform_data.build.output (main.tf:8) in tags was unknown at plan time");
    let finding = run.finding("aws_sns_topic.events");
    run.check(
        finding["attribute"].to_string().contains("tags_all"),
        "the attribute",
    );
    run.check(
        finding["next_steps"]
            .to_string()
            .to_lowercase()
            .contains("upgrade"),
        "the advice to upgrade",
    );
    assert_eq!(
        project.state().attributes("aws_sns_topic.events")["tags_all"]["Build"],
        "build-17"
    );
}

/// Moto has no cache policies.
fn cloudfront(request: &Request) -> Response {
    let policy = "<CachePolicy><Id>cp-1251</Id><CachePolicyConfig><Name>assets</Name><MinTTL>1</MinTTL></CachePolicyConfig></CachePolicy>";
    if request.path.ends_with("cp-1251") {
        return Response::new(200, policy);
    }
    let item = format!("<CachePolicySummary><Type>custom</Type>{policy}</CachePolicySummary>");
    Response::new(
        200,
        format!("<CachePolicyList><Quantity>1</Quantity><Items>{item}</Items></CachePolicyList>"),
    )
}

#[apply(each_engine)]
#[approvals(auto, saved_plan)]
fn a_data_source_id_that_was_planned_as_null_recovers(engine: &Engine, approval: Approval) {
    let server = Server::start(cloudfront);
    let mut project =
        Project::scenario(engine, "aws-data-source-null-id").with_providers(&["aws-3.74.1"]);
    project.set_env("TF_VAR_endpoint", server.url());
    let run = project.apply(approval, "");
    run.ended("recovered")
        .after_attempts(2)
        .traced_to(&["data.aws_cloudfront_cache_policy.assets aws"])
        .explained("id (main.tf:12), which hashicorp/aws planned as empty and then filled in");
    project.write("run.json", run.record().to_string());
    let draft = project.tfw("report run.json --format bug").run();
    draft
        .printed("/hashicorp/aws 3.74.1`")
        .printed("Resource type: `data.aws_cloudfront_cache_policy`");
    assert_eq!(
        project.state().input("terraform_data.consumer[1]"),
        "cp-1251"
    );
}

#[apply(each_of)]
#[engines(terraform_0_12_31)]
fn a_dynamic_block_of_unknown_length_recovers_from_a_saved_plan_on_0_12(engine: &Engine) {
    let mut project =
        Project::scenario(engine, "aws-lb-subnet-mapping").with_providers(&["aws-2.30.0"]);
    let _moto = Moto::serving(&mut project);
    project.save_plan("");
    let run = project.tfw("apply tfplan").slow().run();
    run.ended("recovered")
        .after_attempts(2)
        .traced_to(&["aws_lb.edge aws"])
        .explained("aws_subnet.edge[1].id (main.tf:18) in subnet_mapping were unknown")
        .said("block set length changed from 1 to 2");
    assert_eq!(run.finding("aws_lb.edge")["attribute"], "subnet_mapping");
    assert_eq!(
        project.state().attributes("aws_lb.edge")["subnet_mapping"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
}

/// A new description gives a parameter a new version, which this provider does not foresee.
const PARAMETERS: &str = r#"variable "release" {}
resource "aws_ssm_parameter" "p" {
  for_each    = toset(["steady", "bumped"])
  name        = each.key
  type        = "String"
  value       = "v"
  overwrite   = true
  description = each.key == "bumped" ? var.release : "same"
  tags        = each.key == "steady" ? { Release = var.release } : {}
}
output "all" {
  value = {
    steady = aws_ssm_parameter.p["steady"].version
    bumped = aws_ssm_parameter.p["bumped"].version
    # An apply that follows its own plan evaluates an output again only if it holds an unknown.
    at = timestamp()
  }
}"#;

const USER_OF_PARAMETERS: &str = r#"variable "release" { default = "second" }
module "store" {
  source  = "./store"
  release = var.release
}
locals { versions = "${module.store.all.steady}-${module.store.all.bumped}" }
resource "terraform_data" "user" { input = "${var.release} ${local.versions}" }"#;

#[apply(each_of)]
#[engines(terraform_1_15_5)]
#[approvals(auto, auto_json, saved_plan)]
fn of_two_updated_resources_the_one_at_fault_is_named(engine: &Engine, approval: Approval) {
    let project = Project::scenario(engine, "aws-tags-all");
    project.write("main.tf", USER_OF_PARAMETERS);
    project.write("store/main.tf", PARAMETERS);
    project.write("setup.tfvars", "release = \"first\"");
    let mut project = project.with_providers(&["aws-3.74.1"]);
    let _moto = Moto::serving(&mut project);
    let how = match approval {
        Approval::AutoJson => "set during the apply",
        _ => "planned as unchanged and then changed",
    };
    let run = project.deployed().apply(approval, "");
    run.ended("recovered")
        .traced_to(&[r#"module.store.aws_ssm_parameter.p["bumped"] aws"#])
        .recorded("/findings/0/origin/attribute", "version")
        .explained(&format!(
            "version (store/main.tf:14), which hashicorp/aws {how}."
        ));
}

const STORED_OBJECT: &str = r#"
variable "endpoint" {}
variable "content" {}

provider "aws" {
  region                      = "us-east-1"
  access_key                  = "fake"
  secret_key                  = "fake"
  max_retries                 = 1
  s3_force_path_style         = true
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
  skip_get_ec2_platforms      = true
  endpoints { s3 = var.endpoint }
}

resource "aws_s3_bucket_object" "settings" {
  bucket  = "settings"
  key     = "app.conf"
  content = var.content
}"#;

#[test]
fn an_update_that_only_the_state_received_is_no_recovery() {
    let server = Server::start(|request| match request.body.as_str() {
        "second" => Response::new(503, "<Error><Code>SlowDown</Code></Error>"),
        _ if request.method == "GET" => Response::new(200, "<Tagging><TagSet/></Tagging>"),
        _ => Response::new(200, ""),
    });
    let mut project = Project::new(&Engine::any(), STORED_OBJECT).with_providers(&["aws-3.74.1"]);
    project.set_env("TF_VAR_endpoint", server.url());
    project
        .bare("apply -auto-approve -var content=first")
        .slow()
        .run()
        .exited(0);
    let run = project
        .tfw("apply -auto-approve -var content=second")
        .slow()
        .run();
    run.ended("failed")
        .because("verification-failed")
        .said("aws_s3_bucket_object.settings");
}

#[test]
fn a_create_is_repeated_after_throttling_but_not_after_a_503() {
    let provider = STORED_OBJECT.split("resource").next().unwrap();
    let hcl = provider.replace("s3 = ", "sns = ") + r#"resource "aws_sns_topic" "events" {}"#;
    let cases = [
        (400, "Throttling", "max-attempts", 2),
        (503, "ServiceUnavailable", "uncertain-create", 1),
    ];
    each(cases, |&(status, code, reason, attempts)| {
        let body = format!(
            "<ErrorResponse><Error><Code>{code}</Code><Message>No.</Message></Error></ErrorResponse>"
        );
        let server = Server::start(move |_| Response::new(status, &body));
        let mut project = Project::new(&Engine::any(), &hcl).with_providers(&["aws-3.74.1"]);
        project.set_env("TF_VAR_endpoint", server.url());
        let run = project
            .tfw("--max-attempts 2 apply -auto-approve -var content=")
            .slow()
            .run();
        run.ended("failed").because(reason).after_attempts(attempts);
    });
}
