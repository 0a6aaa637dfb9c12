//! The history of runs with a real provider, and under Terragrunt.

use crate::history::answer;
use crate::support::*;

#[apply(each_engine)]
fn what_a_provider_marks_sensitive_is_not_kept(engine: &Engine) {
    let hcl = r#"
        resource "random_password" "db" {
          length  = 24
          special = false
        }
        resource "terraform_data" "user" {
          provisioner "local-exec" {
            command = "echo ${nonsensitive(random_password.db.result)}; exit 1"
          }
        }"#;
    let project = Project::new(engine, hcl).with_providers(&["random-3.7.2"]);
    for options in ["--max-attempts 1", ""] {
        let run = project.tfw(&format!("{options} apply -auto-approve")).run();
        let password = project.state().attributes("random_password.db")["result"].clone();
        run.ended("failed").said(password.as_str().unwrap());
        project.keeps_none_of(&[password.as_str().unwrap()]);
    }
}

#[test]
fn each_terragrunt_unit_has_a_history_that_its_own_folder_finds() {
    let mut project = Project::empty(&Engine::any());
    project.keep_on_loopback();
    project.copy_scenario("final-plan-try-file", "module");
    let terragrunt = tool("terragrunt-1.0.6").join("bin/terragrunt");
    for (unit, command) in [("app", "apply -auto-approve"), ("dns", "plan")] {
        let file = format!("{unit}/terragrunt.hcl");
        project.write(file, r#"terraform { source = "../module" }"#);
        let arguments = format!("run --no-auto-init --tf-path '{TFW}' -- {command}");
        let run = project.program(&terragrunt, &arguments).in_dir(unit);
        run.run().exited(0);
    }
    for (unit, outcome) in [("app", "recovered"), ("dns", "succeeded")] {
        let last = answer(project.tfw("explain --last").in_dir(unit));
        assert_eq!(last["outcome"], outcome);
    }
}
