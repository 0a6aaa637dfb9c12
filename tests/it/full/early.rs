//! Errors that are only early, and their look-alikes, through real providers.

use crate::support::*;

const TEAM: &str = r#"
terraform {
  required_providers {
    restapi = { source = "hashicorp/restapi" }
  }
}

variable "endpoint" {}

provider "restapi" {
  uri                  = var.endpoint
  write_returns_object = true
}

resource "restapi_object" "team" {
  path = "/teams"
  data = jsonencode({ id = "team-4f9a" })
}

resource "restapi_object" "member" {
  path = "/members"
  data = jsonencode({ id = "m", team = restapi_object.team.id })
}"#;

/// The server answers the first three creates of the member with a 422 and this text.
fn refusing(engine: &Engine, answer: &'static str) -> (Project, Server) {
    let mut refusals = 0..3;
    let server = Server::start(move |request| match request.path.as_str() {
        "/members" if refusals.next().is_some() => Response::new(422, answer),
        path if path.starts_with("/members") => Response::new(200, r#"{"id":"m"}"#),
        _ => Response::new(200, r#"{"id":"team-4f9a"}"#),
    });
    let mut project = Project::new(engine, TEAM).with_providers(&["restapi-3.0.0"]);
    project.set_env("TF_VAR_endpoint", server.url());
    (project, server)
}

#[apply(each_approval)]
fn an_error_that_names_a_new_object_is_waited_out(engine: &Engine, approval: Approval) {
    let (project, _server) = refusing(engine, "no such team: team-4f9a");
    project.write(".tfw.toml", r#"retry-uncertain = ["restapi_object"]"#);
    let run = project.apply(approval, "");
    run.ended("recovered").after_attempts(4);
    run.said("for restapi_object.team");
}

#[apply(each_engine)]
fn the_same_words_about_another_or_an_older_object_are_not(engine: &Engine) {
    let command = "--retry-uncertain apply -auto-approve";
    let (project, _server) = refusing(engine, "no such team: team-4f9b");
    project.tfw(command).run().ended("failed").after_attempts(1);

    let (project, _server) = refusing(engine, "no such team: team-4f9a");
    project.bare("apply -auto-approve").run().exited(1);
    project.tfw(command).run().ended("failed").after_attempts(1);
}

#[apply(each_engine)]
fn an_early_create_still_needs_proof_that_it_made_nothing(engine: &Engine) {
    let (project, server) = refusing(engine, "no such team: team-4f9a");
    let run = (project.tfw("--retry-uncertain=aws_eip apply -auto-approve")).run();
    run.because("uncertain-create");
    run.explained("--retry-uncertain=restapi_object");
    assert_eq!(server.count("POST"), 2);
}

const GRANTS: &str = r#"
variable "principal" { default = null }

resource "aws_iam_role" "reader" {
  count = var.principal == null ? 1 : 0
  name  = "reader"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_cloudwatch_log_group" "audit" { name = "audit" }

data "aws_iam_policy_document" "read" {
  statement {
    actions   = ["logs:GetLogEvents"]
    resources = [aws_cloudwatch_log_group.audit.arn]
    principals {
      type        = "AWS"
      identifiers = [coalesce(var.principal, one(aws_iam_role.reader[*].arn))]
    }
  }
}

resource "aws_cloudwatch_log_resource_policy" "read" {
  policy_name     = "read"
  policy_document = data.aws_iam_policy_document.read.json
}"#;

/// AWS twice refuses the policy's principal, without naming it.
fn with_unseen_principal() -> (Project, FaultyAws) {
    let mut project = Project::new(&Engine::any(), GRANTS);
    let aws = FaultyAws::serving(&mut project);
    let unseen = Failure::Error(400, "MalformedPolicy", "Invalid principal in policy");
    aws.stage(Fault::before("PutResourcePolicy", unseen).times(2, 0));
    (project, aws)
}

#[test]
fn a_principal_that_this_run_made_is_waited_for() {
    let (project, _aws) = with_unseen_principal();
    let run = project.tfw("apply -auto-approve").slow().run();
    run.ended("recovered").after_attempts(3);
    run.said("for aws_iam_role.reader[0]");
}

#[test]
fn a_misspelt_principal_gets_one_more_attempt_and_is_explained_before_it() {
    let (project, _aws) = with_unseen_principal();
    let command = "apply -auto-approve -var principal=arn:aws:iam::123456789012:role/raeder";
    let run = project.tfw(command).slow().run();
    run.because("not-curable").after_attempts(2);
    let said = run.commentary();
    let before_retry = said.split("attempt 2 of").next().unwrap();
    assert!(before_retry.contains("misspelt"), "{said}");
}
