//! Neither a secret nor the plain value of a change reaches the history.

use super::*;

/// `PLANTED` marks a secret, and `PLAIN` an ordinary value.
const VALUES: &str = r#"
variable "flag" { sensitive = true }
variable "environment" { sensitive = true }
variable "file" { sensitive = true }
variable "arguments" { sensitive = true }
variable "defaulted" {
  sensitive = true
  default   = "PLANTED-default"
}
variable "colour" {}
variable "shade" {}
variable "release" { default = true }
locals { all = [var.flag, var.environment, var.file, var.arguments, var.defaulted] }

resource "terraform_data" "issuer" {
  count = var.release ? 1 : 0
  input = local.all
  provisioner "local-exec" { command = "cp next.txt token.new && mv token.new token.txt" }
}

resource "terraform_data" "consumer" {
  count      = var.release ? 1 : 0
  input      = "${try(file("token.txt"), "PLAIN-old")} ${var.colour} ${var.shade}"
  depends_on = [terraform_data.issuer]
}

output "all" {
  value     = local.all
  sensitive = true
}
"#;

const REFUSED: &str = r#"
resource "terraform_data" "database" { triggers_replace = try(file("token.txt"), "PLAIN-first") }
"#;

const QUOTED: &str = r#"
resource "terraform_data" "leak" {
  count = var.release ? 1 : 0
  provisioner "local-exec" {
    command     = "echo \"$ALL $SERVICE_TOKEN $DATABASE\"; exit 1"
    environment = { ALL = nonsensitive(join(" ", concat(local.all, [base64encode(var.flag)]))) }
  }
}
"#;

/// `PLANTED` in base64.
const ENCODED: &str = "UExBTlRF";

#[apply(each_engine)]
fn nothing_that_was_planted_is_kept(engine: &Engine) {
    let apply = "apply -auto-approve -var flag=PLANTED-flag -var 'colour=PLAIN red'";
    let cases = [
        ("", "recovered"),
        (REFUSED, "needs-approval"),
        (QUOTED, "failed"),
    ];
    each(cases, |(more, outcome)| {
        let mut project = Project::new(engine, &format!("{VALUES}{more}"));
        project.write("next.txt", "PLAIN-new");
        project.write("terraform.tfvars", "file = \"PLANTED-file\"");
        project.set_env("TF_VAR_environment", "PLANTED-environment");
        project.set_env("TF_VAR_shade", "PLAIN-dark");
        project.set_env("TF_CLI_ARGS_apply", "-var arguments=PLANTED-arguments");
        project.set_env("SERVICE_TOKEN", "PLANTED-credential");
        project.set_env("DATABASE", "postgres://app:PLANTED-password@db.test/app");
        let first = project.tfw(apply).arg("-var=release=false");
        first.without_env("TFW_REPORT").run().exited(0);

        let run = project.tfw(apply).run();
        run.ended(outcome);
        assert!(run.record().to_string().contains("PLAIN-new"), "{run}");
        if *more == QUOTED {
            run.said("PLANTED-credential").said(ENCODED);
        }
        project.keeps_none_of(&["PLANTED", ENCODED, "PLAIN"]);
        if *more == REFUSED {
            let last = project.tfw("explain --last").run();
            last.printed("triggers_replace changes")
                .printed(r#"-var=colour="${colour:?}""#);
        }
    });
}

#[apply(each_engine)]
fn advice_is_kept_without_the_values_that_it_quotes(engine: &Engine) {
    let hcl = r#"resource "terraform_data" "a" { input = "PLAIN.example.com." }"#;
    let project = Project::new(engine, hcl);
    project.tfw("apply -auto-approve").run().ended("succeeded");
    project.edit("main.tf", "com.", "com");
    let run = project.tfw("plan").run();
    run.explained("PLAIN.example.com");
    project.keeps_none_of(&["PLAIN"]);
    let kept = answer(project.tfw("explain --last"));
    assert_eq!(kept["findings"][0]["pattern"], run.findings()[0]["pattern"]);
}

#[test]
fn a_mistyped_var_is_not_kept() {
    let project = Project::new(&Engine::any(), r#"variable "pw" {}"#);
    for mistake in ["plan -input=false -var pw:PLANTED", "plan -var pw PLANTED"] {
        project.tfw(mistake).run().exited(1);
    }
    project.keeps_none_of(&["PLANTED"]);
}

#[test]
fn the_id_of_an_import_is_not_kept() {
    let project = Project::scripted();
    let import = project.tfw("import random_password.db PLANTED");
    import.run().exited(0);
    project.keeps_none_of(&["PLANTED"]);
}
