//! A recovery reads what the failed attempt touched, and no other object a second time.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::support::*;

/// `hub` depends on all the others, so an ordinary `-target` of it would read them all.
const HCL: &str = r#"
variable "endpoint" {}
variable "olds" { default = 4 }
variable "news" { default = 0 }
variable "hub" { default = 1 }
provider "restapi" { uri = var.endpoint }

resource "restapi_object" "old" {
  count = var.olds
  path  = "/o"
  data  = jsonencode({ id = "old${count.index}" })
}
resource "restapi_object" "hub" {
  path = "/o"
  data = jsonencode({ id = "hub", size = var.hub, of = restapi_object.old[1].id })
}
resource "restapi_object" "new" {
  count = var.news
  path  = "/o"
  data  = jsonencode({ id = "new", of = restapi_object.hub.id, size = var.hub })
}
resource "restapi_object" "late" {
  path       = "/o"
  data       = jsonencode({ id = "late", size = var.news })
  depends_on = [restapi_object.new]
}
output "made" { value = join(",", restapi_object.new[*].id) }

terraform {
  required_providers {
    restapi = { source = "hashicorp/restapi" }
  }
}"#;

#[derive(Default)]
struct Api {
    objects: BTreeMap<String, Value>,
    /// The ids that were read.
    reads: Vec<String>,
    /// The next request with this method is throttled.
    throttled: &'static str,
    /// The object that the API then holds, by its id. Null is none.
    meanwhile: Option<(&'static str, Value)>,
}

impl Api {
    fn answer(&mut self, request: &Request) -> Response {
        if request.method == self.throttled {
            self.throttled = "";
            (self.objects).extend(self.meanwhile.take().map(|(id, new)| (id.to_owned(), new)));
            return Response::new(429, "Too Many Requests");
        }
        let id = request.path.rsplit('/').next().unwrap();
        let object = match request.method.as_str() {
            "GET" => {
                self.reads.push(id.to_owned());
                self.objects.get(id).cloned().unwrap_or_default()
            }
            "DELETE" => self.objects.remove(id).unwrap_or_default(),
            _ => {
                let object: Value = serde_json::from_str(&request.body).unwrap();
                let id = object["id"].as_str().unwrap().to_owned();
                self.objects.insert(id, object.clone());
                object
            }
        };
        Response::new(if object.is_null() { 404 } else { 200 }, object)
    }

    fn reads_of(&self, id: &str) -> usize {
        self.reads.iter().filter(|read| *read == id).count()
    }
}

fn throttling(engine: &Engine, method: &'static str) -> (Project, Arc<Mutex<Api>>, Server) {
    let api = Arc::<Mutex<Api>>::default();
    let shared = Arc::clone(&api);
    let server = Server::start(move |request| shared.lock().unwrap().answer(request));
    let mut project = Project::new(engine, HCL).with_providers(&["restapi-3.0.0"]);
    project.set_env("TF_VAR_endpoint", server.url());
    project.set_env("TFW_RETRY_UNCERTAIN", "true");
    project.bare("apply -auto-approve").run().exited(0);
    api.lock().unwrap().reads.clear();
    api.lock().unwrap().throttled = method;
    (project, api, server)
}

#[apply(each_engine)]
fn untouched_objects_are_read_by_the_first_plan_alone(engine: &Engine) {
    let cases = [
        ("POST", Approval::SavedPlan, "-var news=1"),
        ("PUT", Approval::Auto, "-var hub=2"),
        (
            "PUT",
            Approval::Piped,
            "-var hub=2 -target=restapi_object.hub",
        ),
        ("DELETE", Approval::AutoJson, "-var olds=3"),
    ];
    each(cases, |(method, approval, options)| {
        let (project, api, _server) = throttling(engine, method);
        project
            .apply(*approval, options)
            .ended("recovered")
            .after_attempts(2)
            .explained("a further plan of what this run touched shows no changes");
        assert_eq!(api.lock().unwrap().reads_of("old2"), 1, "{options}");
        let plan = format!("plan -detailed-exitcode {options}");
        project.bare(&plan).run().exited(0);
    });
}

#[apply(each_engine)]
fn a_destroy_reads_only_the_object_whose_delete_failed(engine: &Engine) {
    let (project, api, _server) = throttling(engine, "DELETE");
    let run = project.tfw("destroy -auto-approve").run();
    run.ended("recovered");
    let api = api.lock().unwrap();
    assert!(api.objects.is_empty());
    assert_eq!((api.reads_of("late"), api.reads_of("old2")), (2, 1));
}

#[apply(each_engine)]
fn a_destroy_reads_the_token_that_a_data_source_gives_again(engine: &Engine) {
    let hcl = r#"
variable "endpoint" {}
data "local_file" "token" { filename = "token" }
provider "restapi" {
  uri     = var.endpoint
  headers = { Token = data.local_file.token.content }
}
resource "restapi_object" "one" {
  path = "/o"
  data = jsonencode({ id = "one" })
}
terraform {
  required_providers {
    restapi = { source = "hashicorp/restapi" }
  }
}"#;
    let server =
        Server::start(
            |request| match (request.method.as_str(), request.header("token")) {
                ("DELETE", Some("old")) => Response::new(429, "Too Many Requests"),
                _ => Response::new(200, r#"{"id":"one"}"#),
            },
        );
    let mut project = Project::new(engine, hcl).with_providers(&["restapi-3.0.0", "local-2.5.3"]);
    project.set_env("TF_VAR_endpoint", server.url());
    project.write("token", "old");
    project.bare("apply -auto-approve").run().exited(0);
    project.between_attempts("printf new > token");
    let run = project.tfw("destroy -auto-approve").run();
    run.ended("recovered").after_attempts(2);
}

#[apply(each_engine)]
fn what_a_refresh_finds_gets_into_the_retrys_plan(engine: &Engine) {
    let (project, api, server) = throttling(engine, "POST");
    api.lock().unwrap().meanwhile = Some(("late", json!({"id": "late", "size": "1"})));
    project
        .apply(Approval::SavedPlan, "-var news=1")
        .ended("recovered")
        .explained("to spare a full refresh");
    assert_eq!(server.count("PUT"), 0);
    assert_eq!(api.lock().unwrap().reads_of("old2"), 1);
    let plan = "plan -detailed-exitcode -refresh=false -var news=1";
    project.bare(plan).run().exited(0);
}

#[test]
fn verification_reads_what_the_first_attempt_wrote() {
    let (project, api, _server) = throttling(&Engine::any(), "POST");
    let reverted = json!({"id": "hub", "of": "old1", "size": 1});
    api.lock().unwrap().meanwhile = Some(("hub", reverted));
    project
        .apply(Approval::Auto, "-var hub=2 -var news=1")
        .ended("recovered")
        .explained("a further plan of what this run touched still shows");
    assert_eq!(api.lock().unwrap().reads_of("old2"), 1);
}

#[apply(each_engine)]
fn a_change_by_hand_stands_against_an_update_that_was_not_reached(engine: &Engine) {
    let (project, api, _server) = throttling(engine, "POST");
    let hotfix = json!({"id": "late", "size": 9});
    api.lock().unwrap().meanwhile = Some(("late", hotfix.clone()));
    project
        .apply(Approval::SavedPlan, "-var news=1")
        .ended("needs-approval")
        .explained("This would undo a change made to data outside this run");
    assert_eq!(api.lock().unwrap().objects["late"], hotfix);
}

#[test]
fn the_users_own_wishes_about_refreshing_hold() {
    let cases = [
        ("--verify=always apply", 2),
        ("--fail-on-changes apply", 2),
        ("apply -refresh=false", 0),
    ];
    each(cases, |(command, reads)| {
        let (project, api, _server) = throttling(&Engine::any(), "PUT");
        project
            .tfw(&format!("{command} -auto-approve -var hub=2"))
            .run()
            .ended("recovered")
            .explained("a further plan shows no changes");
        assert_eq!(api.lock().unwrap().reads_of("old2"), *reads, "{command}");
    });
}
