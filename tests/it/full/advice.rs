//! Advice that takes its values from a real provider's plan, an old engine's steps or a backend.

use crate::support::*;

#[test]
fn an_object_that_exists_is_imported_by_the_advised_command() {
    let hcl = r#"
variable "team" {}
resource "aws_iam_group" "admins" { name = "${var.team}-admins" }
resource "aws_ecr_repository" "images" { name = "${aws_iam_group.admins.id}/images" }
resource "aws_cloudwatch_log_group" "logs" { name = "/${aws_ecr_repository.images.id}" }
resource "aws_cloudwatch_log_stream" "errors" {
  log_group_name = aws_cloudwatch_log_group.logs.id
  name           = "errors"
}"#;
    let mut project = Project::new(&Engine::any(), hcl);
    let aws = FaultyAws::serving(&mut project);
    let exists = Failure::Error(400, "ResourceAlreadyExistsException", "The stream exists");
    aws.stage(Fault::after("CreateLogStream", exists));
    let run = project
        .tfw("apply -auto-approve -var team=shop")
        .slow()
        .run();
    let command = run.exited(1).advised_command(" import ");
    run.explained(r#"id = "/shop-admins/images:errors""#);
    project.bash(&command).slow().run().exited(0);
    assert!(project.state().has("aws_cloudwatch_log_stream.errors"));
}

#[apply(each_old_engine)]
fn an_error_with_no_address_gets_that_of_its_step(engine: &Engine) {
    let hcl = r#"
resource "null_resource" "job" {
  count = 2
  provisioner "local-exec" { command = "exit ${count.index}" }
}"#;
    let project = Project::new(engine, hcl).with_providers(&["null-3.2.4"]);
    let run = project.tfw("apply -auto-approve").run();
    let command = run.exited(1).advised_command("untaint");
    assert!(command.ends_with("'null_resource.job[1]'"), "{command}");
    project.bash(&command).run().exited(0);
}

#[test]
fn a_backend_setting_comes_from_the_block_the_flags_or_what_init_stored() {
    let mut project = Project::empty(&Engine::any());
    let moto = Moto::serving(&mut project);
    let url = format!("http://{}", moto.address);
    let backend = format!(
        r#"
terraform {{
  backend "s3" {{
    bucket                      = "states"
    key                         = "shop"
    region                      = "us-east-1"
    access_key                  = "fake"
    secret_key                  = "fake"
    use_path_style              = true
    skip_credentials_validation = true
    skip_metadata_api_check     = true
    skip_requesting_account_id  = true
    endpoints                   = {{ s3 = "{url}", dynamodb = "{url}" }}
  }}
}}"#
    );
    project.write("main.tf", backend);
    let pattern = r#"
id = "no-bucket"
title = "no bucket"
action = "stop"
explanation = "The state would be {run.state_bucket}/{run.state_key}."
match.any = ['NoSuchBucket']
"#;
    project.write(".tfw/patterns/no-bucket.toml", pattern);
    let run = project
        .bash("TF_WORKSPACE=live $WRAPPER init -backend-config=bucket=other")
        .slow()
        .run();
    run.explained("would be other/env:/live/shop.");

    project
        .bash(&format!("curl -sSf -X PUT {url}/states"))
        .run()
        .exited(0);
    let init = "init -backend-config=dynamodb_table=no-such-locks";
    project.bare(init).slow().run().exited(0);
    project
        .tfw("plan")
        .slow()
        .run()
        .explained("--table-name no-such-locks");
}

#[test]
fn an_uncertain_create_is_given_the_id_that_its_arguments_make() {
    let hcl = r#"resource "aws_kms_key" "data" { description = "orders" }"#;
    let mut project = Project::new(&Engine::any(), hcl);
    // No service imports a key by its description, which stands in for a name here.
    let facts = r#"types.aws_kms_key.import_id = "by-{description}""#;
    project.write(".tfw/patterns/types.toml", facts);
    let aws = FaultyAws::serving(&mut project);
    aws.stage(Fault::after("CreateKey", Failure::Reset));
    let run = project.tfw("apply -auto-approve").slow().run();
    run.because("uncertain-create")
        .explained(r#"to = aws_kms_key.data id = "by-orders""#);
}
