//! The rescue of a state on every engine, on other backends, and in a long apply.

use crate::support::Upload::Refused;
use crate::support::*;

const COUNTED: &str = r#"
variable "size" { default = 2 }
resource "terraform_data" "a" { count = var.size }
"#;

#[apply(each_old_engine)]
fn an_old_engines_state_is_rescued_but_not_over_another_runs(engine: &Engine) {
    let project = Project::new(engine, &COUNTED.replace("terraform_data", "null_resource"));
    let remote = FlakyBackend::unused_by(&project);
    let project = project.with_providers(&["null-3.2.4"]);
    for (approval, size) in [
        (Approval::Auto, 3),
        (Approval::SavedPlan, 4),
        (Approval::Auto, 1),
    ] {
        remote.stage(&[Refused(503); 2]);
        let run = project.apply(approval, &format!("-var size={size}"));
        run.ended("recovered");
        assert_eq!(remote.backend.state().addresses().len(), size);
    }
    remote.stage(&[Refused(503)]);
    project.before_each_call(r#"[ "$2" != push ] || "$ENGINE" taint 'null_resource.a[0]'"#);
    let run = project.apply(Approval::Auto, "");
    run.because("state-not-saved").explained("Do not push it");
    assert!(remote.backend.state().is_tainted("null_resource.a[0]"));
    let run = project.apply(Approval::Auto, "");
    run.because("state-not-pushed").never_showed("state push");
}

/// After 20 seconds the engine uploads as each object is done, and each failure raises the serial.
/// The engine would then push the file over another run's state.
#[apply(each_of)]
#[engines(terraform_1_15_5, opentofu_1_11_5)]
fn a_file_that_is_several_serials_ahead_overwrites_nobody(engine: &Engine) {
    const SLOW: &str = r#"
resource "terraform_data" "slow" {
  count      = 2
  depends_on = [terraform_data.a]
  provisioner "local-exec" { command = "sleep 21" }
}
resource "terraform_data" "last" { depends_on = [terraform_data.slow] }"#;
    let apply = |other_comes_before: Option<&str>| {
        let project = Project::new(engine, COUNTED);
        let remote = FlakyBackend::of(&project);
        let setup = project.bare("apply -auto-approve -var size=1");
        setup.run().exited(0);
        project.write("slow.tf", SLOW);
        remote.stage(&[Refused(503); 3]);
        let hotfix = COUNTED.replace("count = var.size", "count = 1\ninput = 7\n");
        remote.share(&project, &hotfix.replace("{ count", "{\ncount"));
        if let Some(command) = other_comes_before {
            project.other_applies_before(command, 1);
        }
        let run = project.apply(Approval::Auto, "");
        let state = remote.backend.state();
        if other_comes_before.is_none() {
            run.ended("recovered");
            return assert_eq!(state.addresses().len(), 5);
        }
        run.because("state-not-saved").explained("Do not push it");
        assert_eq!(state.input("terraform_data.a[0]"), 7);
        let serial = |state: &State| state.json["serial"].as_u64().unwrap();
        assert!(serial(&project.state_in("errored.tfstate")) > serial(&state));
    };
    std::thread::scope(|scope| {
        for command in [None, Some("state pull"), Some("state push")] {
            scope.spawn(move || apply(command));
        }
    });
}

#[apply(each_of)]
#[engines(terraform_1_15_5, opentofu_1_11_5)]
fn a_workspaces_state_is_rescued_to_s3(engine: &Engine) {
    const BACKEND: &str = r#"
terraform {
  backend "s3" {
    bucket                      = "states"
    key                         = "shop"
    max_retries                 = 1
    use_lockfile                = true
    use_path_style              = true
    skip_credentials_validation = true
    skip_metadata_api_check     = true
    skip_requesting_account_id  = true
  }
}"#;
    let mut project = Project::new(engine, COUNTED);
    let aws = FaultyAws::serving(&mut project);
    aws.ask(&project, "aws('s3').create_bucket(Bucket='states')");
    std::fs::remove_file(project.path("provider.tf")).unwrap();
    project.write("backend.tf", BACKEND);
    project.bare("init").run().exited(0);
    project.bare("workspace new live").run().exited(0);
    let slow_down = Failure::Error(503, "SlowDown", "Please reduce your request rate.");
    let upload = r"^PUT /states/env(:|%3A)/live/shop[? ]";
    aws.stage(Fault::before(upload, slow_down).times(3, 0));
    aws.stage(Fault::before(r"^DELETE .*\.tflock", slow_down).times(2, 0));
    let run = project.apply(Approval::Auto, "");
    run.ended("recovered").explained("released");
    aws.assert_all_struck();
    project.bare("plan -detailed-exitcode").run().exited(0);
}

#[test]
fn a_state_is_rescued_to_postgres() {
    /// A sequence is not rolled back, so only the first update fails.
    const FAULT: &str = "
CREATE SEQUENCE updates;
CREATE FUNCTION fault() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  IF nextval('updates') = 1 THEN RAISE 'deadlock detected'; END IF;
  RETURN NEW;
END $$;
CREATE TRIGGER fault BEFORE UPDATE ON terraform_remote_state.states
  FOR EACH ROW EXECUTE FUNCTION fault();";
    let mut project = Project::new(&Engine::any(), COUNTED);
    let postgres = Postgres::serving(&mut project);
    project.write("backend.tf", "terraform {\n  backend \"pg\" {}\n}\n");
    project.bare("init").run().exited(0);
    let setup = project.bare("apply -auto-approve -var size=1");
    setup.run().exited(0);
    postgres.query(&project, FAULT);
    let run = project.apply(Approval::Auto, "");
    run.ended("recovered").explained("the state is saved");
    project.bare("plan -detailed-exitcode").run().exited(0);
}

#[test]
fn a_backend_that_a_variable_names_is_reached_from_a_plan_file() {
    let project = Project::new(&Engine::in_test_name("opentofu_1_11_5"), COUNTED);
    let remote = FlakyBackend::unused_by(&project);
    let url = remote.proxy.url();
    project.edit("backend.tf", &url, "${var.url}");
    project.write("url.tf", r#"variable "url" {}"#);
    let variable = format!("-var url={url}");
    project.bare(&format!("init {variable}")).run().exited(0);
    remote.stage(&[Refused(503)]);
    let run = project.apply(Approval::SavedPlan, &variable);
    run.ended("recovered");

    remote.stage(&[Refused(403)]);
    let run = project.apply(Approval::Auto, &format!("{variable} -var size=3"));
    let push = run.advised_command("state push");
    let refused = project.apply(Approval::SavedPlan, &variable);
    refused.because("state-not-pushed").explained("is ahead");
    project.bash(&push).run().exited(0);
    assert_eq!(remote.backend.state().addresses().len(), 3);
}

#[test]
fn an_encrypted_file_is_left_with_steps_that_work() {
    const ENCRYPTION: &str = r#"
key_provider "pbkdf2" "k" {
  passphrase = "correct-horse-battery-staple"
  iterations = 200000
}
method "aes_gcm" "m" { keys = key_provider.pbkdf2.k }
state { method = method.aes_gcm.m }"#;
    let mut project = Project::new(&Engine::in_test_name("opentofu_1_11_5"), COUNTED);
    project.set_env("TF_ENCRYPTION", ENCRYPTION);
    let remote = FlakyBackend::of(&project);
    remote.stage(&[Refused(503)]);
    let run = project.apply(Approval::Auto, "");
    run.because("state-not-saved")
        .explained("reads no encrypted file");
    project.write(
        "../empty/terraform.tfstate",
        project.read("errored.tfstate"),
    );
    let plain = project.bare("state pull").in_dir("../empty").run();
    project.write("plain.tfstate", &plain.exited(0).stdout);
    let push = run.advised_command("plain.tfstate");
    project.bash(&push).run().exited(0);
    project.bare("plan -detailed-exitcode").run().exited(0);
}

#[test]
fn a_terragrunt_units_file_is_guarded_and_rescued_in_its_cache() {
    let mut project = Project::new(&Engine::any(), COUNTED);
    project.keep_on_loopback();
    project.write("terragrunt.hcl", "");
    let remote = FlakyBackend::unused_by(&project);
    let terragrunt = tool("terragrunt-1.0.6").join("bin/terragrunt");
    std::os::unix::fs::symlink(&terragrunt, project.beside("bin/terragrunt")).unwrap();
    let apply = |size: u8| {
        let options = format!("--non-interactive --no-auto-retry --tf-path '{TFW}'");
        let arguments = format!("run {options} -- apply -auto-approve -var size={size}");
        project.program(&terragrunt, &arguments).run()
    };
    remote.stage(&[Refused(503)]);
    apply(1).exited(0).said("recovered on attempt 2");
    remote.stage(&[Refused(403)]);
    let push = apply(2).exited(1).advised_command("state push");
    apply(2).exited(1).because("state-not-pushed");
    project.bash(&push).run().exited(0);
    assert_eq!(remote.backend.state().addresses().len(), 2);
}
