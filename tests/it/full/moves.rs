//! Renamed objects of real providers, and on engines without `moved` blocks.

use crate::moves::NO_CHANGE;
use crate::support::*;

/// The names that start with `old_` are those that a test changes.
const STACK: &str = r#"
resource "aws_vpc" "old_net" { cidr_block = "10.0.0.0/16" }
resource "aws_subnet" "old_subnet" {
  count      = 2
  vpc_id     = aws_vpc.old_net.id
  cidr_block = "10.0.${count.index}.0/24"
}
resource "aws_security_group" "old_web" {
  name   = "web"
  vpc_id = aws_vpc.old_net.id
  dynamic "ingress" {
    for_each = [443, 80]
    content {
      from_port   = ingress.value
      to_port     = ingress.value
      protocol    = "tcp"
      cidr_blocks = ["10.0.0.0/8"]
    }
  }
}
resource "aws_iam_role" "old_role" {
  name               = "app"
  assume_role_policy = <<-EOT
    { "Version": "2012-10-17",
      "Statement": [{ "Effect": "Allow", "Action": ["sts:AssumeRole"],
                      "Principal": { "Service": "ec2.amazonaws.com" } }] }
  EOT
}
resource "aws_ecr_repository" "old_images" { name = "images" }
resource "aws_ssm_parameter" "old_token" {
  name  = "token"
  type  = "SecureString"
  value = "planted-secret-value"
}
resource "aws_sns_topic" "old_real" { name = "before" }
resource "aws_cloudwatch_log_group" "old_abroad" {
  name   = "logs"
  region = "us-east-1"
}
"#;

#[test]
fn an_aws_stack_is_renamed_but_for_another_name_and_another_region() {
    let mut project = Project::new(&Engine::any(), STACK);
    let _aws = FaultyAws::serving(&mut project);
    project.bare("apply -auto-approve").slow().run().exited(0);
    project.edit("main.tf", "old_", "new_");
    project.edit("main.tf", "before", "after");
    project.edit("main.tf", "us-east-1", "eu-west-1");

    let plan = project.tfw("plan").slow().run();
    plan.exited(0).said("7 resources: probably renamed");
    let fixed = project.tfw("fix --write").slow().run();
    fixed.exited(0).never_showed("planted-secret");
    fixed.said("over region").never_showed("aws_sns_topic");
    let after = project.bare("plan -no-color").slow().run();
    after.printed("Plan: 2 to add, 0 to change, 2 to destroy");
}

#[test]
fn objects_without_arguments_move_but_a_password_stays_with_its_key() {
    let hcl = r#"
        resource "random_uuid" "old_id" {}
        resource "random_pet" "old_name" {}
        resource "random_password" "user" {
          for_each = toset(["alice"])
          length   = 16
        }"#;
    let project = Project::new(&Engine::any(), hcl).with_providers(&["random-3.7.2"]);
    project.bare("apply -auto-approve").run().exited(0);
    project.edit("main.tf", "old_", "new_");
    project.edit("main.tf", "alice", "bob");

    let plan = project.tfw("plan").run();
    plan.said("2 resources: probably renamed");
    project.tfw("fix --write").run().said("only its key says");
    let moved = project.read("moved.tf");
    assert!(moved.contains("random_uuid") && moved.contains("random_pet"));
    assert!(!moved.contains("random_password"));
}

#[apply(each_old_engine)]
fn an_old_engine_gets_blocks_or_commands_that_work(engine: &Engine) {
    let hcl = r#"
        resource "null_resource" "old" { triggers = { v = "lone" } }
        resource "null_resource" "queue" {
          count    = 2
          triggers = { v = ["it's in", "out"][count.index] }
        }"#;
    let project = Project::new(engine, hcl).with_providers(&["null-3.2.4"]);
    project.bare("workspace new live").run().exited(0);
    project.bare("apply -auto-approve").run().exited(0);
    project.edit("main.tf", "\"old\"", "\"new\"");
    project.edit("main.tf", r#"["it's in", "out"][count.index]"#, "each.key");
    let keys = r#"for_each = toset(["it's in", "out"])"#;
    project.edit("main.tf", "count    = 2", keys);

    let declined = project.tfw("apply").input("no\n").run();
    declined.said("3 resources: probably renamed");
    let fixed = project.tfw("fix --write").run();
    if engine.version().starts_with("1.") {
        project.bare("plan -no-color").run().printed(NO_CHANGE);
        return;
    }
    assert!(!project.has("moved.tf"));
    let said = fixed.commentary();
    for command in said.lines().filter(|line| line.contains(" state mv ")) {
        project.bash(command).run().exited(0);
    }
    project.bare("plan -detailed-exitcode").run().exited(0);
}
