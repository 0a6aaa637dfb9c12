//! Real providers whose changes come back.

use crate::returns::{apply_saved, named};
use crate::support::*;

#[apply(each_engine)]
fn a_shared_file_a_timestamp_and_an_overdue_rotation_come_back(engine: &Engine) {
    let project = Project::scenario(engine, "permadiff-small")
        .with_providers(&["time-0.13.1", "local-2.5.3"]);
    project.tfw("apply -auto-approve").run().exited(0);
    // Within one second the timestamp stays as it is, and the engine skips its update.
    std::thread::sleep(std::time::Duration::from_secs(1));
    project.tfw("apply -auto-approve").run().exited(0);
    let expected = [
        "local_file.b filename unsettled-shared-file",
        "terraform_data.stamp input unsettled-changing-function",
        "time_rotating.expired null unsettled-rotation-overdue",
    ];
    assert_eq!(named(&apply_saved(&project)), expected);
}

#[test]
fn a_fight_and_a_repeated_default_tag_are_seen_without_a_further_plan() {
    let mut project =
        Project::scenario(&Engine::any(), "aws-permadiff").with_providers(&["aws-3.74.1"]);
    let _moto = Moto::serving(&mut project);
    let apply = || named(&project.tfw("apply -auto-approve").slow().run());
    assert_eq!([apply(), apply()], [[""; 0]; 2]);
    let tag = "aws_sns_topic.dup_tag tags.Team unsettled-default-tag";
    let rule = "aws_security_group_rule.ssh null unsettled-inline-and-separate";
    assert_eq!(apply(), [rule, tag]);
    let group = "aws_security_group.web ingress unsettled-inline-and-separate";
    assert_eq!(named(&project.tfw("plan").slow().run()), [group, tag]);
}

#[test]
fn a_server_that_keeps_rewriting_a_value_is_seen_with_a_remote_state() {
    let hcl = r#"
terraform {
  required_providers {
    restapi = { source = "hashicorp/restapi" }
  }
}
variable "endpoint" {}
provider "restapi" {
  uri = var.endpoint
}
resource "restapi_object" "widget" {
  path = "/widgets"
  data = jsonencode({ id = "1", owner = "shop" })
}"#;
    let mut writes = 0;
    let server = Server::start(move |request| {
        writes += u32::from(request.method != "GET");
        Response::new(200, format!(r#"{{"id":"1","owner":"robot-{writes}"}}"#))
    });
    let mut project = Project::new(&Engine::any(), hcl);
    let _backend = Backend::unused_by(&project);
    project.set_env("TF_VAR_endpoint", server.url());
    let project = project.with_providers(&["restapi-3.0.0"]);
    let apply = || named(&apply_saved(&project));
    assert_eq!([apply(), apply()], [[""; 0]; 2]);
    assert_eq!(apply(), ["restapi_object.widget data returned-change"]);
}

#[apply(each_old_engine)]
fn old_engines_show_a_replacement_and_a_create_that_came_back(engine: &Engine) {
    let hcl = r#"
resource "local_file" "note" {
  filename = "note.txt"
  content  = "a"
}
resource "null_resource" "job" {
  triggers = { size = "small" }
}"#;
    let project = Project::new(engine, hcl).with_providers(&["null-3.2.4", "local-2.5.3"]);
    let undo_and_apply = || {
        let _ = std::fs::remove_file(project.path("note.txt"));
        let state = std::fs::read_to_string(project.path("terraform.tfstate"));
        state
            .map(|state| project.write("terraform.tfstate", state.replace("small", "large")))
            .ok();
        named(&project.tfw("apply").input("yes\n").run())
    };
    let file = "local_file.note null returned-create";
    assert_eq!(undo_and_apply(), [""; 0]);
    assert_eq!(undo_and_apply(), [file]);
    let job = "null_resource.job triggers.size returned-change";
    assert_eq!(undo_and_apply(), [file, job]);
}
