//! Where an inconsistent value came from.

use crate::support::*;

/// The file's name goes into one module and out of it, and its text into another and through a local.
const ROOT: &str = r#"
variable "name" { default = "unused" }

resource "terraform_data" "issuer" {
  provisioner "local-exec" {
    command = "printf issued > late.txt; printf north > new; mv new zone.txt"
  }
}

module "names" {
  source = "./names"
  name   = var.name
}

module "app" {
  source     = "./app"
  token      = try(file(module.names.path), "pending")
  depends_on = [terraform_data.issuer]
}"#;

const NAMES: &str = r#"variable "name" {}
output "path" { value = "${var.name}.txt" }"#;

const APP: &str = r#"variable "token" {}
locals { line = "${try(file("zone.txt"), "north")}/${var.token}" }
resource "terraform_data" "user" { input = local.line }"#;

fn modules(engine: &Engine) -> Project {
    let project = Project::new(engine, ROOT);
    project.write("names/main.tf", NAMES);
    project.write("app/main.tf", APP);
    project.bare("init").run().exited(0);
    project
}

#[apply(each_engine)]
#[approvals(auto, auto_json, saved_plan, piped)]
fn of_two_written_files_the_one_at_fault_is_named_through_modules(
    engine: &Engine,
    approval: Approval,
) {
    let project = modules(engine);
    let run = project.apply(approval, "-var name=late");
    run.ended("recovered")
        .traced_to(&["late.txt"])
        .explained("It comes from late.txt (main.tf:17), which was written during the apply.");
    project.write("run.json", run.record().to_string());
    let report = |format| project.tfw("report run.json --format").arg(format).run();
    report("markdown").printed("It comes from late.txt");
    report("bug").printed("No provider is at fault");
}

#[test]
fn a_path_that_is_built_from_a_secret_is_masked() {
    let project = modules(&Engine::any());
    project.edit("main.tf", r#"default = "unused""#, "sensitive = true");
    project.edit("main.tf", "late.txt", "$NAME.txt");
    let apply = project.tfw("apply -auto-approve -var name=k7Hq2pX9");
    let run = apply.env("NAME", "k7Hq2pX9").run();
    run.explained("[redacted].txt").never_showed("k7Hq2pX9");
}

#[apply(each_engine)]
fn a_file_that_changed_before_the_apply_is_named_in_a_local(engine: &Engine) {
    let hcl = r#"locals { sum = "${filemd5("a.txt")}${filemd5("b.txt")}" }
resource "terraform_data" "user" { input = local.sum }"#;
    let project = Project::new(engine, hcl);
    project.write("a.txt", "same");
    project.write("b.txt", "first");
    // A file's time lags the clock by a tick.
    project.bash("sleep 0.05").run();
    project.save_plan("");
    project.bash("sleep 0.05; printf second > b.txt").run();
    let run = project.tfw("apply tfplan").run();
    run.ended("needs-approval")
        .traced_to(&["b.txt"])
        .explained("b.txt (main.tf:1), which was written after the plan was made");
}

#[apply(each_engine)]
fn a_path_that_is_built_from_an_instance_key_is_named(engine: &Engine) {
    let hcl = r#"
resource "terraform_data" "builder" {
  provisioner "local-exec" { command = "printf second > new; mv new b.txt" }
}
resource "terraform_data" "user" {
  for_each   = toset(["a", "b"])
  input      = filemd5("${each.key}.txt")
  depends_on = [terraform_data.builder]
}"#;
    let project = Project::new(engine, hcl);
    project.write("a.txt", "same");
    project.write("b.txt", "first");
    let run = project.apply(Approval::Auto, "");
    run.ended("recovered").traced_to(&["b.txt"]);
}
