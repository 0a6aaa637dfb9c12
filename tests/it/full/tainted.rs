//! Objects that a failed call taints after their create, through the real aws provider.

use crate::support::*;

const HCL: &str = r#"
resource "aws_secretsmanager_secret" "db" {
  name = "db-password"
}

resource "aws_s3_bucket" "data" {
  bucket = "acme-data"
  versioning { enabled = true }
  lifecycle { prevent_destroy = true }
}"#;

const THROTTLED: Failure = Failure::Error(400, "ThrottlingException", "Rate exceeded");
const SLOW_DOWN: Failure = Failure::Error(503, "SlowDown", "Please reduce your request rate.");

/// `read` is the call on the secret that fails.
fn staged(engine: &Engine, hcl: &str, read: &str) -> (Project, FaultyAws) {
    let mut project = Project::new(engine, hcl);
    let aws = FaultyAws::serving(&mut project);
    aws.stage(Fault::before(read, THROTTLED));
    (project, aws)
}

/// The bucket's versioning never arrives, so only an update can finish it.
fn keeps_and_finishes(engine: &str, is_saved: bool, read: &str) {
    let (project, aws) = staged(&Engine::in_test_name(engine), HCL, read);
    let swallowed = Failure::Page(200, "OK");
    aws.stage(Fault::before(r"PUT /acme-data\?versioning", swallowed));
    aws.stage(Fault::before(r"GET /acme-data\?cors", SLOW_DOWN));
    let mut command = "apply -auto-approve";
    if is_saved {
        project.bare("plan -out=tfplan").slow().run().exited(0);
        command = "apply tfplan";
    }
    let run = project.tfw(command).slow().run();
    run.ended("recovered")
        .said("a further plan shows no changes");
    run.said("untainted aws_secretsmanager_secret.db")
        .said("update aws_s3_bucket.data, to finish its create");
    aws.assert_all_struck();
    assert_eq!(aws.calls("CreateSecret"), 1);
    assert_eq!(aws.calls("DeleteSecret|DELETE /acme-data"), 0);
    let status = "aws('s3').get_bucket_versioning(Bucket='acme-data')['Status']";
    assert_eq!(aws.ask(&project, status), "Enabled");
}

#[test]
fn what_only_a_read_tainted_is_kept_and_finished() {
    keeps_and_finishes("terraform_1_15_5", false, "GetResourcePolicy");
}

#[test]
fn so_it_is_from_a_plan_file() {
    keeps_and_finishes("opentofu_1_11_5", true, "DescribeSecret");
}

#[test]
fn one_that_is_owed_a_provisioner_stays_tainted() {
    let hcl = r#"
resource "aws_secretsmanager_secret" "db" {
  name = "db-password"
  provisioner "local-exec" { command = "touch filled" }
}"#;
    let (project, aws) = staged(&Engine::any(), hcl, "GetResourcePolicy");
    let run = project.tfw("apply -auto-approve").slow().run();
    run.ended("needs-approval");
    assert!(project.state().is_tainted("aws_secretsmanager_secret.db"));
    assert_eq!(aws.calls("DeleteSecret"), 0);
}

#[test]
fn a_run_that_stops_for_another_error_says_how_to_keep_it() {
    let hcl = r#"
resource "aws_secretsmanager_secret" "db" { name = "db-password" }

resource "terraform_data" "broken" {
  provisioner "local-exec" { command = "false" }
}"#;
    let (project, _aws) = staged(&Engine::any(), hcl, "GetResourcePolicy");
    let run = project.tfw("apply -auto-approve").slow().run();
    run.because("not-curable")
        .explained("untaint aws_secretsmanager_secret.db");
}
