//! `tfw fix` imports what exists on a real PostgreSQL server, and nothing that would do harm.

use std::os::unix::fs::symlink;

use crate::support::*;

const APP: &str = r#"resource "postgresql_role" "app" { name = "app" }"#;

/// A project, and a server on which `sql` has been run.
fn beside(engine: &Engine, hcl: &str, sql: &str) -> (Project, Postgres) {
    let mut project = Project::new(engine, hcl).with_providers(&["postgresql-1.26.0"]);
    let postgres = Postgres::serving(&mut project);
    postgres.query(&project, sql);
    symlink(TFW, project.beside("bin/tfw")).unwrap();
    (project, postgres)
}

fn failed_apply(project: &Project, arguments: &str) -> Run {
    let run = project
        .tfw(&format!("apply -auto-approve {arguments}"))
        .run();
    run.ended("failed");
    run
}

fn fix_command(run: &Run) -> String {
    let command = run.record()["fix_command"].as_str().map(str::to_owned);
    run.check(command.is_some(), "a fix_command");
    let command = command.unwrap();
    run.explained(&command);
    command
}

fn imported(project: &Project) -> Vec<String> {
    let text = project.read("imports.tf");
    let addresses = text.lines().filter_map(|line| line.strip_prefix("  to = "));
    addresses.map(|address| address.trim().to_owned()).collect()
}

#[apply(each_engine)]
fn the_pasted_command_adopts_every_object_that_is_as_configured(engine: &Engine) {
    let hcl = r#"
variable "names" {}
provider "postgresql" { port = 1 }
provider "postgresql" { alias = "real" }
resource "postgresql_role" "named" {
  provider = postgresql.real
  for_each = var.names
  name     = each.value
}
module "team" {
  source    = "./team"
  count     = 1
  providers = { postgresql = postgresql.real }
}"#;
    let project = Project::new(engine, hcl);
    project.write("team/main.tf", APP);
    let names = r#"names = { "a.b[\"$${c}\\" = "odd$${x}%%{y}", fresh = "fresh" }"#;
    project.write("live.tfvars", names);
    let mut project = project.with_providers(&["postgresql-1.26.0"]);
    let postgres = Postgres::serving(&mut project);
    postgres.query(&project, r#"CREATE ROLE app; CREATE ROLE "odd${x}%{y}";"#);
    symlink(TFW, project.beside("bin/tfw")).unwrap();
    let apply = "cd ..; tfw -chdir=work apply -auto-approve -var-file=live.tfvars";
    let run = project.bash(apply).run();
    let command = format!("cd ..; {}", fix_command(run.ended("failed")));
    assert!(!run.commentary().contains("import {"), "{run}");
    crate::reports::records::assert_documented(&run.record());
    project.tfw("validate").run().exited(0);
    project.tfw("plan -var-file=live.tfvars").run().exited(0);
    let state = project.read("terraform.tfstate");

    let preview = project.bash(&command.replace("--write", "--check")).run();
    preview.exited(1).printed(r#"id = "odd$${x}%%{y}""#);
    assert!(!project.has("imports.tf"));
    let fixed = project.bash(&command).without_env("TFW_ENGINE").run();
    fixed.exited(0).said("wrote 2 import blocks");
    let written = project.read("imports.tf");
    project.bash(&command).run().said("nothing to fix");
    assert_eq!(project.read("imports.tf"), written);
    assert_eq!(project.read("terraform.tfstate"), state);
    project.bare("fmt -check imports.tf").run().exited(0);
    let applied = project.bash(apply).run();
    applied.printed("2 imported, 0 added, 0 changed, 0 destroyed");
}

#[apply(each_engine)]
fn only_unsafe_takes_an_object_that_differs_and_nothing_takes_a_harmful_one(engine: &Engine) {
    let hcl = r#"
variable "hidden" {
  default   = "hunter2-role"
  sensitive = true
}
resource "postgresql_role" "same" { name = "same" }
resource "postgresql_role" "theirs" {
  name             = "theirs"
  connection_limit = 5
  password         = "hunter2-password"
}
resource "postgresql_role" "secret" { name = var.hidden }
resource "postgresql_role" "twin" {
  count = 2
  name  = "twin"
}
resource "postgresql_role" "first" { name = "taken" }
resource "postgresql_role" "second" { name = postgresql_role.first.name }
resource "postgresql_database" "old" {
  name       = "old"
  lc_collate = "other"
}"#;
    let roles = ["same", "theirs", "hunter2-role", "twin"].map(|r| format!("CREATE ROLE \"{r}\";"));
    let (project, _postgres) = beside(engine, hcl, &(roles.concat() + "CREATE DATABASE old;"));
    // The collation would be refused before the name is.
    project.edit("main.tf", "lc_collate =", "# lc_collate =");
    failed_apply(&project, "-parallelism=1");
    project.edit("main.tf", "# lc_collate =", "lc_collate =");

    let run = project.tfw("fix --write").run();
    run.exited(0)
        .said("theirs exists, but the apply would change it: connection_limit: -1 -> 5")
        .said("password: (sensitive value)")
        .said("postgresql_role.secret: its id is not known, or holds a secret")
        .said("postgresql_role.twin[0]: postgresql_role.twin[1] is for the same object")
        .said("second: the state already holds taken as postgresql_role.first")
        .said("the plan would replace old, because of lc_collate")
        .never_showed("hunter2");
    assert_eq!(imported(&project), ["postgresql_role.same"]);

    let saved_by_an_editor = project.read("imports.tf").trim_end().replace('\n', "\r\n");
    project.write("imports.tf", saved_by_an_editor);
    let run = project.tfw("fix --write --unsafe").run();
    run.said("may be someone else's").never_showed("hunter2");
    let expected = ["postgresql_role.same", "postgresql_role.theirs"];
    assert_eq!(imported(&project), expected);
    let plan = project.bare("plan").run();
    plan.printed("2 to import, 5 to add, 1 to change, 0 to destroy");
}

#[test]
fn an_import_that_would_replace_another_object_is_never_written() {
    let hcl = r#"
resource "postgresql_role" "other" { name = "other" }
resource "postgresql_role" "app" {
  name             = "app"
  connection_limit = 5
  lifecycle { ignore_changes = [connection_limit] }
}
resource "terraform_data" "pool" { triggers_replace = 5 }"#;
    let sql = "CREATE ROLE app; CREATE ROLE other;";
    let (project, _postgres) = beside(&Engine::any(), hcl, sql);
    failed_apply(&project, "");
    let limit = "triggers_replace = postgresql_role.app.connection_limit";
    project.edit("main.tf", "triggers_replace = 5", limit);
    let run = project.tfw("fix --write --unsafe").run();
    run.said("with app imported, the plan would destroy or replace terraform_data.pool");
    assert_eq!(imported(&project), ["postgresql_role.other"]);
}

#[test]
fn the_old_object_of_a_replacement_or_a_rename_is_left_to_its_address() {
    let hcl = r#"
resource "postgresql_role" "before" { name = "kept" }
resource "postgresql_role" "rolled" {
  name = "rolled"
  lifecycle { create_before_destroy = true }
}"#;
    let (project, _postgres) = beside(&Engine::any(), hcl, "SELECT 1");
    project.bare("apply -auto-approve").run().exited(0);
    let run = failed_apply(&project, "-replace=postgresql_role.rolled");
    assert!(run.record().get("fix_command").is_none(), "{run}");
    let run = project.tfw("fix --write --unsafe -- -replace=postgresql_role.rolled");
    run.run().said("replaced under create_before_destroy");

    project.edit("main.tf", r#""before" {"#, r#""after" {"#);
    let run = failed_apply(&project, "-target=postgresql_role.after");
    let command = fix_command(&run).replace("--write", "--write --unsafe");
    let run = project.bash(&command).run();
    run.said("the state already holds kept as postgresql_role.before");
    assert!(!project.has("imports.tf"));
}

#[test]
fn a_record_is_followed_only_where_it_still_applies() {
    let hcl = format!("{APP}\nresource \"postgresql_role\" \"gone\" {{ name = \"gone\" }}");
    let sql = "CREATE ROLE app; CREATE ROLE gone;";
    let (mut project, _postgres) = beside(&Engine::any(), &hcl, sql);
    project.set_env("TFW_HISTORY", "off");
    let unrecorded = project.tfw("apply -auto-approve").without_env("TFW_REPORT");
    let unrecorded = unrecorded.run();
    unrecorded.explained(r#"to = postgresql_role.gone id = "gone""#);
    assert!(!unrecorded.commentary().contains("tfw fix"), "{unrecorded}");
    let run = failed_apply(&project, "");
    assert!(fix_command(&run).contains("--write --from /"), "{run}");

    let mut record = run.record();
    project.write("run.json", record.to_string());
    let log = project.tfw("explain - --format json").input(&run.stderr);
    project.write("log.json", log.run().stdout);
    record.as_object_mut().unwrap().remove("workspace");
    for finding in record["findings"].as_array_mut().unwrap() {
        finding.as_object_mut().unwrap().remove("import").unwrap();
    }
    project.write("released.json", record.to_string());
    record["directory"] = "envs/prod".into();
    project.write("foreign.json", record.to_string());
    let fix = |record: &str| project.tfw(&format!("fix --unsafe --from {record}")).run();

    project.write("main.tf", APP);
    each(["run.json", "log.json", "released.json"], |record| {
        fix(record).printed(r#"id = "app""#).never_showed("gone");
    });
    fix("foreign.json")
        .said("is of the configuration in envs/prod")
        .never_showed("import {");
    let elsewhere = project.tfw("fix --from run.json -- -target=terraform_data.other");
    elsewhere
        .run()
        .said("postgresql_role.app: the plan's targets leave it out");

    // The name was someone else's, and an import of it would now rename their role.
    project.edit("main.tf", r#"name = "app""#, r#"name = "mine""#);
    fix("run.json")
        .said("now gives it another name")
        .never_showed("import {");
    project.write("main.tf", APP);
    project.bare("workspace new staging").run().exited(0);
    fix("run.json")
        .said("is of the workspace default")
        .never_showed("import {");
}

#[apply(each_of)]
#[engines(terraform_0_12_31, terraform_1_3_9)]
fn an_engine_without_import_blocks_gets_commands(engine: &Engine) {
    let hcl = r#"
variable "name" {}
variable "label" { type = string }
resource "postgresql_role" "app" {
  for_each = toset([var.label])
  name     = var.name
}"#;
    let (project, _postgres) = beside(engine, hcl, r#"CREATE ROLE "the app""#);
    project.bare("workspace new staging").run().exited(0);
    let apply = project.tfw("apply -auto-approve -var 'name=the app'");
    let run = apply.env("TF_VAR_label", "it's").run();
    project.bare("workspace select default").run().exited(0);
    let fixed = project.bash(&fix_command(&run)).run();
    fixed.exited(0).said("No plan has proved them");
    assert!(!project.has("imports.tf"));
    let mut lines = fixed.stderr.lines();
    let command = lines
        .find(|line| line.contains("terraform import"))
        .unwrap();
    project.bash(command).run().exited(0);
    let state = project.state_in("terraform.tfstate.d/staging/terraform.tfstate");
    assert!(state.has(r#"postgresql_role.app["it's"]"#));
}
