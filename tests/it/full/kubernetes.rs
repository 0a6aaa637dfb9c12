//! Objects that a real Kubernetes API server already has.

use serde_json::json;

use crate::support::*;

#[test]
fn objects_that_exist_are_named_with_their_ids() {
    let project = Project::scenario(&Engine::any(), "kubernetes-objects");
    let mut project = project.with_providers(&["kubernetes-3.1.0"]);
    let cluster = Kubernetes::serving(&mut project);
    let others = "apply -auto-approve -state=others.tfstate";
    project.bare(others).run().exited(0);
    let settings = "/api/v1/namespaces/default/configmaps/settings";
    cluster.patch(&project, settings, &json!({"data": {"colour": "red"}}));

    let run = project.tfw("apply -auto-approve").run();
    for (address, id) in [
        ("kubernetes_namespace_v1.shop", "shop"),
        ("kubernetes_config_map_v1.settings", "default/settings"),
        ("kubernetes_secret_v1.database", "default/database"),
        ("kubernetes_service_account_v1.web", "default/web"),
        ("kubernetes_role_v1.reader", "default/reader"),
        ("kubernetes_deployment_v1.web", "default/web"),
        (
            "kubernetes_manifest.flags",
            "apiVersion=v1,kind=ConfigMap,namespace=default,name=flags",
        ),
    ] {
        let steps = &run.finding(address)["next_steps"];
        let step = steps[0].as_str().unwrap();
        assert!(step.contains(&format!("id = \"{id}\"")), "{step}");
    }
    assert_eq!(cluster.get(&project, settings)["data"]["colour"], "red");
}
