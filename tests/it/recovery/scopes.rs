//! What each `--retry-scope` lets a retry do.

use crate::support::*;

const SCOPES: [&str; 4] = ["exact", "settled", "no-new-deletes", "any"];

/// Asserts that `narrowest` recovers, that the scope below it applies nothing more, and that the
/// default of each way of approving falls on the right side.
fn assert_needs(engine: &Engine, narrowest: &str, stage: impl Fn(&Engine) -> Project) {
    let rank = |scope| SCOPES.iter().position(|known| *known == scope).unwrap();
    let mut cases = vec![
        (Approval::Auto, None),
        (Approval::SavedPlan, None),
        (Approval::Piped, None),
    ];
    for scope in &SCOPES[rank(narrowest).saturating_sub(1)..=rank(narrowest)] {
        cases.extend([
            (Approval::Auto, Some(*scope)),
            (Approval::SavedPlan, Some(*scope)),
        ]);
    }
    each(&cases, |(approval, scope)| {
        let mut project = stage(engine);
        project.set_env("TFW_RETRY_SCOPE", scope.unwrap_or_default());
        project.before_each_call("");
        let run = project.apply(*approval, "");
        let default = if *approval == Approval::Auto {
            "no-new-deletes"
        } else {
            "settled"
        };
        if rank(scope.unwrap_or(default)) >= rank(narrowest) {
            run.ended("recovered").after_attempts(2);
        } else {
            run.ended("needs-approval").because("beyond-scope");
            assert_eq!(project.count_calls("apply"), 1);
        }
    });
}

#[apply(each_engine)]
fn exact_allows_the_approved_changes_with_their_unknowns_filled_in(engine: &Engine) {
    let hcl = |input: &str| {
        format!(
            r#"
resource "terraform_data" "old" {{
  count = {input}
  provisioner "local-exec" {{
    when    = destroy
    command = "{FLAKY_STEP}"
  }}
}}"#
        )
    };
    let replaced = r#"
resource "terraform_data" "first" {}

resource "terraform_data" "later" {
  input      = terraform_data.first.id
  depends_on = [terraform_data.old]
}"#;
    assert_needs(engine, "exact", |engine| {
        let project = Project::new(engine, &hcl("1"));
        project.bare("apply -auto-approve").run().exited(0);
        project.write("main.tf", hcl("1\n  triggers_replace = 2") + replaced);
        project.retry_flaky_steps();
        project
    });
}

#[apply(each_engine)]
fn a_new_value_for_the_attribute_that_failed_needs_settled(engine: &Engine) {
    assert_needs(engine, "settled", |engine| Project::settling(engine, ""));
}

#[apply(each_engine)]
fn replacing_what_this_run_left_tainted_needs_settled(engine: &Engine) {
    assert_needs(engine, "settled", |engine| Project::flaky(engine, ""));
}

#[apply(each_engine)]
fn updating_again_what_this_run_updated_needs_settled(engine: &Engine) {
    let hcl = r#"resource "terraform_data" "stamp" { input = uuid() }"#;
    assert_needs(engine, "settled", |engine| {
        Project::settling_over(engine, hcl)
    });
}

#[apply(each_engine)]
fn a_create_that_was_not_approved_needs_no_new_deletes(engine: &Engine) {
    let hcl = r#"resource "terraform_data" "extra" { count = can(file("token.txt")) ? 1 : 0 }"#;
    assert_needs(engine, "no-new-deletes", |engine| {
        Project::settling(engine, hcl)
    });
}

#[apply(each_engine)]
fn an_update_that_was_not_approved_needs_no_new_deletes(engine: &Engine) {
    let hcl = r#"resource "terraform_data" "bystander" { input = try(file("token.txt"), "") }"#;
    assert_needs(engine, "no-new-deletes", |engine| {
        Project::settling_over(engine, hcl)
    });
}

#[apply(each_engine)]
fn replacing_a_healthy_object_of_this_run_needs_no_new_deletes(engine: &Engine) {
    let hcl =
        r#"resource "terraform_data" "early" { triggers_replace = try(file("token.txt"), "") }"#;
    assert_needs(engine, "no-new-deletes", |engine| {
        let project = Project::settling(engine, hcl);
        let waits = "\"issuer\" {\n depends_on = [terraform_data.early]";
        project.edit("settling.tf", "\"issuer\" {", waits);
        project
    });
}

#[apply(each_engine)]
fn destroying_an_earlier_object_needs_any(engine: &Engine) {
    assert_needs(engine, "any", |engine| {
        Project::scenario(engine, "final-plan-retry-grows").deployed()
    });
}

#[apply(each_approval)]
fn an_object_that_this_run_only_updated_is_not_its_to_replace(engine: &Engine, approval: Approval) {
    let hcl = r#"
resource "terraform_data" "database" {
  input            = var.release
  triggers_replace = terraform_data.key.input
}

resource "terraform_data" "key" {
  input = try(file("token.txt"), "")
}"#;
    let project = Project::settling_over(engine, hcl);
    let before = project.state();
    project
        .apply(approval, "")
        .ended("needs-approval")
        .explained("terraform_data.database");
    assert_eq!(project.state().input("terraform_data.database"), 2);
    assert_eq!(
        project.state().id("terraform_data.database"),
        before.id("terraform_data.database")
    );
}

#[apply(each_approval)]
fn a_dependent_gets_the_settled_value_and_each_new_value_is_shown(
    engine: &Engine,
    approval: Approval,
) {
    let hcl = r#"resource "terraform_data" "reader" { input = "Bearer ${terraform_data.consumer.input}" }"#;
    let mut project = Project::settling(engine, hcl);
    project.set_env("TFW_QUIET", "1");
    let run = project.apply(approval, "");
    run.ended("recovered").explained(r#""pending" -> "issued""#);
    if !matches!(approval, Approval::Auto | Approval::AutoJson) {
        run.explained(r#""Bearer pending" -> "Bearer issued""#);
    }
    assert_eq!(
        project.state().input("terraform_data.reader"),
        "Bearer issued"
    );
}

#[apply(each_approval)]
fn an_approved_delete_that_was_not_reached_is_carried_out(engine: &Engine, approval: Approval) {
    let hcl = r#"
resource "terraform_data" "blue_green" {
  triggers_replace = var.release
  depends_on       = [terraform_data.consumer]
  lifecycle { create_before_destroy = true }
}"#;
    let project = Project::settling_over(engine, hcl);
    let before = project.state();
    project.apply(approval, "").ended("recovered");
    assert_eq!(
        project.state().addresses(),
        ["terraform_data.blue_green", CONSUMER, ISSUER]
    );
    assert_ne!(
        project.state().id("terraform_data.blue_green"),
        before.id("terraform_data.blue_green")
    );
}

#[apply(each_approval)]
fn an_approved_change_follows_its_move(engine: &Engine, approval: Approval) {
    let renamed = r#"
moved {
  from = terraform_data.old_name
  to   = terraform_data.new_name
}

resource "terraform_data" "new_name" {
  triggers_replace = "new"
  depends_on       = [terraform_data.consumer]
  lifecycle { create_before_destroy = true }
}"#;
    let project = Project::settling_over(engine, r#"resource "terraform_data" "old_name" {}"#);
    project.write("main.tf", renamed);
    project.apply(approval, "").ended("recovered");
    assert_eq!(
        project.state().addresses(),
        [CONSUMER, ISSUER, "terraform_data.new_name"]
    );
}

#[apply(each_engine)]
fn text_in_a_value_or_a_script_is_not_an_approval(engine: &Engine) {
    let hcl = r#"
resource "terraform_data" "notes" {
  input = <<-TEXT
    Terraform will perform the following actions:

      # terraform_data.database must be replaced
    -/+ resource "terraform_data" "database" {
  TEXT
  provisioner "local-exec" {
    command = "printf '%s\\n' '  # terraform_data.database must be replaced' 'terraform_data.database: Creation complete after 0s'"
  }
}

resource "terraform_data" "database" {
  triggers_replace = try(file("token.txt"), "")
}"#;
    each(["", "-no-color", "-json"], |options| {
        let project = Project::settling_over(engine, &hcl[hcl.rfind("\nresource").unwrap()..]);
        let before = project.state();
        project.write("main.tf", hcl);
        project
            .apply(Approval::Auto, options)
            .ended("needs-approval");
        assert_eq!(
            project.state().id("terraform_data.database"),
            before.id("terraform_data.database")
        );
    });
}

#[apply(each_engine)]
fn the_printed_commands_review_and_continue_the_same_run(engine: &Engine) {
    let hcl = r#"
variable "name" {}

resource "terraform_data" "database" {
  input            = var.name
  triggers_replace = try(file("token.txt"), "")
}

resource "terraform_data" "untargeted" {
  count = var.release - 1
}"#;
    let project = Project::settling_over(
        engine,
        &hcl.replace("\"name\" {}", "\"name\" { default = \"\" }"),
    );
    project.write("my prod.tfvars", r#"name = "orders""#);
    std::os::unix::fs::symlink(TFW, project.beside("bin/tfw")).unwrap();
    let options = "'-var-file=my prod.tfvars' -target=terraform_data.consumer -target=terraform_data.database";
    let run = project.apply(Approval::Auto, options);
    run.ended("needs-approval");

    for command in run.record()["next_commands"].as_array().unwrap() {
        project
            .bash(command.as_str().unwrap())
            .input("yes\n")
            .run()
            .exited(0);
    }
    assert_eq!(
        project.state().addresses(),
        [CONSUMER, "terraform_data.database", ISSUER]
    );
    assert_eq!(project.state().input("terraform_data.database"), "orders");
}

#[test]
fn a_variables_value_is_not_blanked_out_of_the_printed_commands() {
    let hcl = r#"
variable "stage" { default = "production" }

resource "terraform_data" "database" {
  for_each         = toset([var.stage])
  triggers_replace = try(file("token.txt"), "")
}"#;
    let mut project = Project::settling_over(&Engine::any(), hcl);
    project.write("production.tfvars", "");
    project.set_env("TF_VAR_stage", "production");
    let run = project.apply(Approval::Auto, "-var-file=production.tfvars");
    run.ended("needs-approval")
        .explained("-var-file=production.tfvars");
}

#[apply(each_approval)]
fn an_imported_object_existed_before_the_run(engine: &Engine, approval: Approval) {
    let hcl = r#"
import {
  to = terraform_data.adopted
  id = "precious"
}

resource "terraform_data" "adopted" {
  input            = "changed"
  triggers_replace = try(file("token.txt"), null)
}"#;
    let project = Project::settling(engine, hcl);
    project.edit(
        "settling.tf",
        "\"issuer\" {",
        "\"issuer\" {\n depends_on = [terraform_data.adopted]",
    );
    project.apply(approval, "").ended("needs-approval");
    assert_eq!(project.state().id("terraform_data.adopted"), "precious");
}

#[apply(each_approval)]
fn an_approved_create_that_the_new_plan_drops_is_named(engine: &Engine, approval: Approval) {
    let hcl = r#"
resource "terraform_data" "placeholder" {
  count      = can(file("token.txt")) ? 0 : 1
  depends_on = [terraform_data.consumer]
}"#;
    let run = Project::settling(engine, hcl).apply(approval, "");
    run.explained("terraform_data.placeholder[0]");
    if approval == Approval::Auto {
        run.told("recoveries/create-dropped");
    }
}

#[apply(each_approval)]
fn an_object_that_only_moved_existed_before_the_run(engine: &Engine, approval: Approval) {
    let renamed = r#"
moved {
  from = terraform_data.pool["blue"]
  to   = terraform_data.pool["green"]
}

resource "terraform_data" "pool" {
  for_each         = toset(["green", "red"])
  triggers_replace = try(file("token.txt"), null)
}"#;
    let project = Project::settling_over(
        engine,
        r#"resource "terraform_data" "pool" { for_each = toset(["blue"]) }"#,
    );
    let before = project.state();
    project.write("main.tf", renamed);
    project.edit(
        "settling.tf",
        "\"issuer\" {",
        "\"issuer\" {\n depends_on = [terraform_data.pool]",
    );
    project.apply(approval, "").ended("needs-approval");
    assert_eq!(
        project.state().id(r#"terraform_data.pool["green"]"#),
        before.id(r#"terraform_data.pool["blue"]"#)
    );
}

#[test]
fn an_approval_for_one_instance_does_not_cover_its_look_alikes() {
    let hcl = r#"
resource "terraform_data" "disk" {
  for_each         = toset(["a", "A", "a ", "a b", "a  b", "a\tb", "a\"] must be replaced"])
  triggers_replace = each.key == var.victim ? try(file("token.txt"), "") : var.release
}

variable "victim" {}"#;
    each(["a", "a b", "a  b"], |victim| {
        each(["-no-color", "-json"], |style| {
            let project = Project::settling_over(
                &Engine::any(),
                &hcl.replace("{}", &format!("{{ default = {victim:?} }}")),
            );
            let (address, before) = (format!("terraform_data.disk[{victim:?}]"), project.state());
            project
                .apply(Approval::Auto, style)
                .ended("needs-approval")
                .explained("terraform_data.disk");
            assert_eq!(project.state().id(&address), before.id(&address));
        });
    });
}
