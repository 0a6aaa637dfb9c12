//! `tfw fix` imports what a real Kubernetes API server already has.

use serde_json::json;

use crate::support::*;

const SETTINGS: &str = "/api/v1/namespaces/default/configmaps/settings";

#[apply(each_of)]
#[engines(terraform_1_15_5, opentofu_1_11_5)]
fn objects_are_adopted_and_those_that_differ_only_with_unsafe(engine: &Engine) {
    let project = Project::scenario(engine, "kubernetes-objects");
    let mut project = project.with_providers(&["kubernetes-3.1.0"]);
    let cluster = Kubernetes::serving(&mut project);
    let others = "apply -auto-approve -state=others.tfstate -var password=planted-of-others";
    project.bare(others).run().exited(0);
    cluster.patch(&project, SETTINGS, &json!({"data": {"colour": "red"}}));
    let made = cluster.get(&project, SETTINGS);

    let apply = project.tfw("apply -auto-approve").run();
    assert_eq!(apply.ended("failed").findings().len(), 7);
    let safe = project.tfw("fix --write").run();
    safe.exited(0).explained(r#"data.colour: "red" -> "green""#);
    // An import leaves a `manifest` null, so the plan shows a change to any manifest.
    safe.explained("no import for 3 objects")
        .explained("kubernetes_manifest.flags: apiVersion=v1,kind=ConfigMap,namespace=default,name=flags exists")
        .explained("kubernetes_secret_v1.database: default/database exists");
    assert_eq!(project.read("imports.tf").matches("import {").count(), 4);

    let all = project.tfw("fix --write --unsafe").run();
    all.exited(0);
    assert_eq!(cluster.get(&project, SETTINGS), made);
    for run in [&apply, &safe, &all] {
        // The second is how both passwords start in base 64.
        run.never_showed("planted-").never_showed("cGxhbnRlZC");
    }

    let apply = project.tfw("apply -auto-approve").run();
    apply.exited(0).printed("7 imported, 0 added");
    let adopted = cluster.get(&project, SETTINGS);
    assert_eq!(adopted["metadata"]["uid"], made["metadata"]["uid"]);
    assert_eq!(adopted["data"]["colour"], "green");
    project.bare("plan -detailed-exitcode").run().exited(0);
}
