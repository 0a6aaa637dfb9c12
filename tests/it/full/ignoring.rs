//! `tfw fix` on values that a service or a controller sets.

use serde_json::json;

use crate::support::*;

const TOPICS: &str = r#"resource "aws_sns_topic" "tagged" {
  name = "tagged"
  tags = { App = "shop", Old = "1" }
}

resource "aws_sns_topic" "bare" {
  count = 2
  name  = "bare-${count.index}"

  lifecycle {
    create_before_destroy = true
  }
}

output "tags" {
  value = aws_sns_topic.bare[0].tags_all
}
"#;

fn tag(aws: &FaultyAws, project: &Project, topic: &str, key: &str) {
    let arn = format!("arn:aws:sns:us-east-1:123456789012:{topic}");
    let tags = json!([{"Key": key, "Value": "scanner"}]);
    let call = format!("aws('sns').tag_resource(ResourceArn='{arn}', Tags={tags})");
    aws.ask(project, &call);
}

#[test]
fn added_tags_are_ignored_one_by_one_and_a_removed_tag_is_not() {
    let mut project = Project::new(&Engine::any(), TOPICS);
    let aws = FaultyAws::serving(&mut project);
    project.bare("apply -auto-approve").slow().run().exited(0);
    tag(&aws, &project, "tagged", "Owner");
    tag(&aws, &project, "bare-0", "Owner");
    tag(&aws, &project, "bare-1", "scan:level");
    project.edit("main.tf", r#", Old = "1""#, "");
    let before = project.read("main.tf");

    let run = project.tfw("fix --write --check").slow().run();
    run.exited(0).answered("fix/tags-need-unsafe");
    assert_eq!(project.read("main.tf"), before);

    let run = project.tfw("fix --write --unsafe").slow().run();
    run.exited(0).answered("fix/tags-ignored");
    project.bare("fmt -check").run().exited(0);
    let plan = project.bare("plan -no-color").slow().run();
    plan.printed("1 to change")
        .printed(r#"- "Old" = "1" -> null"#);
}

const DEPLOYMENT: &str = r#"resource "kubernetes_deployment_v1" "web" {
  wait_for_rollout = false

  metadata {
    name = "web"
  }

  spec {
    replicas = 2

    selector {
      match_labels = { app = "web" }
    }

    template {
      metadata {
        labels = { app = "web" }
      }

      spec {
        container {
          name  = "web"
          image = "web:1"
        }
      }
    }
  }
}
"#;

const SERVICE: &str = r#"resource "kubernetes_service_v1" "web" {
  metadata {
    name = "web"
  }

  spec {
    external_ips = ["192.0.2.1"]

    port {
      port = 80
    }
  }
}
"#;

#[test]
fn a_set_is_ignored_whole_once_its_change_has_come_back() {
    let mut project = Project::new(&Engine::any(), SERVICE).with_providers(&["kubernetes-3.1.0"]);
    let cluster = Kubernetes::serving(&mut project);
    let path = "/api/v1/namespaces/default/services/web";
    let patch = json!({"spec": {"externalIPs": ["192.0.2.2"]}});
    let apply_and_undo = || {
        project.tfw("apply -auto-approve").run().exited(0);
        cluster.patch(&project, path, &patch);
    };
    apply_and_undo();
    project
        .tfw("fix --unsafe --write --check")
        .run()
        .exited(0)
        .answered("fix/set@once");
    apply_and_undo();
    project
        .tfw("fix --unsafe --write")
        .run()
        .exited(0)
        .answered("fix/set@again");
    project.bare("plan -detailed-exitcode").run().exited(0);
}

#[apply(each_engine)]
fn a_controllers_annotation_and_replicas_are_ignored_and_a_new_image_is_not(engine: &Engine) {
    let mut project = Project::new(engine, DEPLOYMENT).with_providers(&["kubernetes-3.1.0"]);
    let cluster = Kubernetes::serving(&mut project);
    project.bare("apply -auto-approve").run().exited(0);
    let path = "/apis/apps/v1/namespaces/default/deployments/web";
    let annotations = json!({"mesh.example/injected": "yes"});
    let patch = json!({"metadata": {"annotations": annotations}, "spec": {"replicas": 5}});
    cluster.patch(&project, path, &patch);
    project.edit("main.tf", "web:1", "web:2");

    let run = project.tfw("fix --write --unsafe").run();
    run.exited(0).answered("fix/controller");
    project.bare("apply -auto-approve").run().exited(0);
    let now = cluster.get(&project, path);
    assert_eq!(now["metadata"]["annotations"], annotations);
    assert_eq!(now["spec"]["replicas"], 5);
    assert_eq!(
        now["spec"]["template"]["spec"]["containers"][0]["image"],
        "web:2"
    );
    project
        .tfw("fix --unsafe --check")
        .run()
        .exited(0)
        .said("nothing to fix");
}
