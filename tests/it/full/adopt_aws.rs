//! `tfw fix` imports what exists in moto: what a run itself made, and what is built on an import.

use crate::support::*;

const BREAKDOWN: Failure = Failure::Error(500, "ServiceFailure", "Something broke.");

#[test]
fn an_object_that_differs_is_safe_only_if_the_run_made_it() {
    let hcl = r#"
resource "aws_cloudwatch_log_group" "logs" {
  for_each          = toset(["ours", "theirs"])
  name              = each.key
  retention_in_days = 7
}
resource "aws_cloudwatch_log_stream" "audit" {
  for_each       = toset(["theirs"])
  log_group_name = "theirs"
  name           = "audit"
  depends_on     = [aws_cloudwatch_log_group.logs]
}"#;
    let mut project = Project::new(&Engine::any(), hcl);
    let aws = FaultyAws::serving(&mut project);
    aws.stage(Fault::after("CreateLogGroup.*ours", BREAKDOWN));
    project
        .tfw("apply -auto-approve '-target=aws_cloudwatch_log_group.logs[\"ours\"]'")
        .slow()
        .run()
        .ended("failed")
        .after_attempts(2)
        .recorded("/findings/1/import/made_by_run", true);
    let theirs = "[aws('logs').create_log_group(logGroupName='theirs'),\
                   aws('logs').create_log_stream(logGroupName='theirs', logStreamName='audit')]";
    aws.ask(&project, theirs);
    project
        .tfw("apply -auto-approve '-target=aws_cloudwatch_log_group.logs[\"theirs\"]'")
        .slow()
        .run()
        .recorded("/findings/0/import/made_by_run", false);

    let run = project.tfw("fix --write").slow().run();
    run.exited(0)
        .said(
            "ours, made by the failed run, and the apply will finish it: retention_in_days: 0 -> 7",
        )
        .said("theirs exists, but the apply would change it");
    assert!(!project.read("imports.tf").contains("theirs"), "{run}");
}

#[test]
fn one_fix_finds_what_is_built_on_an_import_and_passes_over_bad_ids() {
    let hcl = r#"
resource "aws_cloudwatch_log_group" "home" { name = "app" }
resource "aws_cloudwatch_log_group" "abroad" {
  name   = "app"
  region = "eu-west-1"
}
resource "aws_cloudwatch_log_stream" "app" {
  for_each       = toset(["old", "new"])
  log_group_name = aws_cloudwatch_log_group.home.id
  name           = each.key
}
resource "aws_iam_group" "vanished" { name = "vanished" }
resource "aws_iam_group_policy" "bad_id" {
  group  = "ops"
  name   = "p"
  policy = jsonencode({ Version = "2012-10-17", Statement = [] })
}
resource "aws_kms_key" "lost" {}"#;
    let mut project = Project::new(&Engine::any(), hcl);
    let facts = r#"types.aws_iam_group_policy.import_id = "{name}-only""#;
    project.write(".tfw/patterns/types.toml", facts);
    let aws = FaultyAws::serving(&mut project);
    let existing = "[aws('logs').create_log_group(logGroupName='app'),\
        aws('logs').create_log_stream(logGroupName='app', logStreamName='old'),\
        boto3.client('logs', 'eu-west-1').create_log_group(logGroupName='app')]";
    aws.ask(&project, existing);
    let exists = Failure::Error(409, "EntityAlreadyExists", "It exists.");
    aws.stage(Fault::before("CreateGroup&", exists));
    aws.stage(Fault::before("PutGroupPolicy", exists));
    aws.stage(Fault::after("CreateKey", BREAKDOWN));
    project.tfw("apply -auto-approve").slow().run().exited(1);
    aws.assert_all_struck();

    let run = project.tfw("fix --write").slow().run();
    run.exited(0)
        .said("wrote 3 import blocks")
        .said(r#"aws_cloudwatch_log_stream.app["old"]: app:old, with no change"#)
        .said("aws_iam_group.vanished: the provider finds no object with the id vanished")
        .said("aws_iam_group_policy.bad_id: the import of p-only failed (")
        .said("aws_kms_key.lost: its id is not known")
        .never_showed("app:new");
    assert_eq!(aws.calls("GetGroup&"), 1);
    let plan = project.bare("plan").slow().run();
    plan.printed("3 to import, 4 to add, 0 to change, 0 to destroy");
}
