//! Advice on plans, and `tfw fix`. `terraform_data` stores what it is given, so a value that is
//! respelt after the apply stands in for one that a service respells.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use nix::sys::signal::{Signal, kill};

use crate::snapshots::assert_snapshot;
use crate::support::*;

const ARN: &str = "arn:aws:iam::111122223333:role/deploy";

fn holder(name: &str, input: &str) -> String {
    format!("resource \"terraform_data\" \"{name}\" {{\n  input = {input}\n}}\n")
}

/// Applies `stored`, and then makes each replacement in `main.tf`.
fn respelt(engine: &Engine, stored: &str, replacements: &[(&str, &str)]) -> Project {
    let project = Project::new(engine, stored);
    project.bare("apply -auto-approve").run().exited(0);
    for (old, new) in replacements {
        project.edit("main.tf", old, new);
    }
    project
}

/// The state holds a role's ARN, and the configuration its name.
pub fn role_by_name(engine: &Engine) -> Project {
    let hcl = holder("a", &format!("\"{ARN}\""));
    respelt(engine, &hcl, &[(ARN, "deploy")])
}

#[apply(each_engine)]
fn each_kind_is_read_from_the_plan_that_the_engine_prints(engine: &Engine) {
    let kinds = [
        ("arn", &*format!("\"{ARN}\""), r#""deploy""#),
        ("duration-units", r#""1h0m0s""#, r#""60m""#),
        ("empty-vs-null", "{ a = null }", r#"{ a = "" }"#),
        ("json-format", r#""{\"a\":1}""#, r#""{ \"a\": 1 }""#),
        ("letter-case", "{ Env = 1 }", "{ env = 1 }"),
        ("list-order", "[1, 2, 3, 4, 5]", "[5, 1, 2, 3, 4]"),
        ("trailing-dot", r#"["a.b", "c.d."]"#, r#"["a.b", "c.d"]"#),
        ("trailing-newline", r#""key""#, r#""key\n""#),
        ("real-change", r#""t3.small""#, r#""t3.large""#),
        ("secret", r#"sensitive("Pw0rd")"#, r#"sensitive("pw0rd")"#),
    ];
    let stored = kinds.map(|(name, stored, _)| holder(name, stored));
    let project = respelt(engine, &stored.concat(), &[]);
    let configured = kinds.map(|(name, _, new)| holder(name, new));
    project.write("main.tf", configured.concat());
    project.before_each_call("");
    let run = project.tfw("plan -detailed-exitcode").run();
    run.exited(2).told("successes/advice-of-each-kind");
    assert_eq!(project.calls().len(), 1);
    assert_eq!(run.findings().len(), 8);
    for (index, (name, ..)) in kinds.iter().take(8).enumerate() {
        let finding = run.finding(&format!("terraform_data.{name}"));
        assert_eq!(finding["pattern"], format!("perpetual-{name}"));
        assert_eq!(finding["line"], index * 3 + 2);
    }
}

#[apply(each_engine)]
fn explain_reads_plan_json_in_any_encoding(engine: &Engine) {
    let project = role_by_name(engine);
    project.bare("plan -out=tfplan").run().exited(0);
    let json = project.bare("show -json tfplan").run().stdout;
    let marked = format!("\u{feff}{json}");
    let utf16 = |text: &str, unit: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(unit).collect::<Vec<_>>()
    };
    for bytes in [
        json.clone().into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.into_bytes(),
    ] {
        let run = project.tfw("explain").input(bytes).run();
        run.exited(0).printed("[perpetual-arn]");
    }
    let cut = project.tfw("explain").input(&json[..json.len() / 2]).run();
    cut.exited(1).answered("explain/cut-short-on-stdin");
}

#[apply(each_engine)]
fn fix_previews_checks_and_writes_but_never_applies(engine: &Engine) {
    let project = role_by_name(engine);
    let (before, state) = (project.read("main.tf"), project.read("terraform.tfstate"));
    let preview = project.tfw("fix").run();
    preview.exited(0).answered("fix/diff");
    project.tfw("fix --check").run().exited(1);
    assert_eq!(project.read("main.tf"), before);

    project
        .tfw("fix --write")
        .run()
        .exited(0)
        .answered("fix/write");
    assert_eq!(project.read("main.tf"), before.replace("deploy", ARN));
    let again = project.tfw("fix --check").run();
    again.exited(0).answered("fix/nothing-to-do");
    assert_eq!(project.read("terraform.tfstate"), state);
    assert!(project.temporary_files().is_empty());
}

#[test]
fn line_ends_the_byte_order_mark_the_mode_and_a_link_survive() {
    let hcl = format!("\u{feff}# é\n{}", holder("a", "  \"2Gi\"  # size")).replace('\n', "\r\n");
    let project = respelt(&Engine::any(), &hcl, &[("2Gi", "2048Mi")]);
    let target = project.beside("shared.tf");
    fs::rename(project.path("main.tf"), &target).unwrap();
    symlink(&target, project.path("main.tf")).unwrap();
    fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
    let patched = project.bash(r#""$WRAPPER" fix | grep -c $'^+  input.*2Gi.*\r$'"#);
    patched.run().exited(0);

    project.tfw("fix --write").run().exited(0);
    assert_eq!(fs::read_to_string(&target).unwrap(), hcl);
    assert!(project.path("main.tf").is_symlink());
    let mode = fs::metadata(&target).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o640);
}

#[test]
fn case_and_order_need_unsafe() {
    let hcl = holder("a", "\"eu\"") + &holder("b", "[1, 2]");
    let project = respelt(&Engine::any(), &hcl, &[("eu", "EU"), ("1, 2", "2, 1")]);
    let before = project.read("main.tf");
    let run = project.tfw("fix --write --check").run();
    run.exited(0).answered("fix/needs-unsafe");
    assert_eq!(project.read("main.tf"), before);
    project.tfw("fix --write --unsafe").run().exited(0);
    assert_eq!(project.read("main.tf"), hcl);
}

#[test]
fn an_edit_that_adds_a_change_or_does_nothing_is_not_made() {
    let hcl = [
        "locals { ttl = \"60s\" }\nvariable \"size\" { default = \"1Gi\" }\n",
        &holder("shared", "try(local.ttl)"),
        &holder("other", "\"60s\""),
        &holder("overridden", "var.size"),
        &holder("plain", "\"a.test.\""),
    ];
    let changes = [
        ("ttl = \"60s\"", "ttl = \"1m\""),
        (
            "input = \"60s\"",
            "input = local.ttl == \"1m\" ? \"60s\" : 0",
        ),
        ("1Gi", "1024Mi"),
        ("a.test.", "a.test"),
    ];
    let project = respelt(&Engine::any(), &hcl.concat(), &changes);
    let expected = project.read("main.tf").replace("a.test", "a.test.");
    let run = project
        .tfw("fix --write --unsafe -- -var size=1024Mi")
        .run();
    run.exited(0).answered("fix/rejected-edits");
    assert_eq!(project.read("main.tf"), expected);
}

#[test]
fn neither_an_interrupt_nor_a_kill_leaves_an_unproven_edit() {
    each(
        [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL],
        |signal| {
            let project = role_by_name(&Engine::any());
            let before = project.read("main.tf");
            project.before_each_call(
                r#"if grep -qs arn: "${1#-chdir=}/main.tf"; then
                echo $$ > pid && mv pid on-trial; exec sleep 100 > /dev/null 2>&1
            fi"#,
            );
            let mut fix = project.tfw("fix --write").spawn();
            project.wait_for_file("on-trial");
            assert_eq!(project.read("main.tf"), before);
            kill(fix.pid(), *signal).unwrap();
            if *signal == Signal::SIGKILL {
                let engine = project.read("on-trial").trim().parse().unwrap();
                let _ = kill(nix::unistd::Pid::from_raw(engine), Signal::SIGKILL);
                fix.finish();
            } else {
                fix.finish().exited(1).answered("fix/interrupted");
            }
            assert_eq!(project.read("main.tf"), before);
        },
    );
}

#[apply(each_engine)]
fn a_trial_sees_the_same_paths_files_state_and_workspace(engine: &Engine) {
    let root = r#"
        variable "given" {}
        module "m" { source = "../linked/m" }
        resource "terraform_data" "paths" {
          triggers_replace = [
            path.module, path.root, path.cwd, terraform.workspace, var.given, module.m.path,
            file("../../outside.txt"), fileset(path.module, "**/*.txt"),
          ]
        }"#;
    let module = holder("a", "\"30s\"") + "output \"path\" { value = path.module }\n";
    let absolute = "resource \"terraform_data\" \"b\" { triggers_replace = abspath(path.root) }\n";
    each([("", 2), (absolute, 3)], |(more, plans)| {
        let mut project = Project::empty(engine);
        project.set_env("TF_DATA_DIR", "../data");
        project.write("live/main.tf", format!("{root}\n{more}"));
        project.write("live/notes/deep/a.txt", "");
        project.write("modules/m/main.tf", &module);
        project.write("prod.tfvars", "given = 1\n");
        project.write("../outside.txt", "text");
        symlink("modules", project.path("linked")).unwrap();
        let variables = "-var-file=../prod.tfvars";
        for command in [
            "init",
            "workspace new prod",
            &format!("apply -auto-approve {variables}"),
        ] {
            project
                .bare(&format!("-chdir=live {command}"))
                .run()
                .exited(0);
        }
        project.edit("modules/m/main.tf", "30s", "0.5m");
        project.before_each_call("");
        let run = project
            .tfw(&format!("-chdir=live fix --write -- {variables}"))
            .run();
        run.exited(0).answered("fix/linked-module");
        assert_eq!(project.read("modules/m/main.tf"), module);
        let calls = project.calls();
        assert_eq!(
            calls.iter().filter(|c| c.contains(" plan ")).count(),
            *plans
        );
        assert!(project.temporary_files().is_empty());
    });
}

#[apply(each_engine)]
fn a_fix_in_one_workspace_leaves_another_alone(engine: &Engine) {
    let hcl = r#"
        variable "host" { default = "db.example.net" }
        resource "terraform_data" "dns" {
          count = terraform.workspace == "prod" ? 0 : 1
          input = "db.example.net."
        }
        resource "terraform_data" "database" {
          count            = terraform.workspace == "prod" ? 1 : 0
          triggers_replace = var.host
        }"#;
    let project = respelt(engine, hcl, &[("\"db.example.net.\"", "var.host")]);
    for command in [
        "workspace new prod",
        "apply -auto-approve",
        "workspace select default",
    ] {
        project.bare(command).run().exited(0);
    }
    project.tfw("fix --write").run().exited(0);
    for workspace in ["default", "prod"] {
        let plan = project.bare("plan -detailed-exitcode");
        plan.env("TF_WORKSPACE", workspace).run().exited(0);
    }
}

#[test]
fn a_local_in_a_linked_file_needs_unsafe() {
    let hcl = "locals { ttl = \"60s\" }\n".to_owned() + &holder("a", "local.ttl");
    let project = respelt(&Engine::any(), &hcl, &[("60s", "1m")]);
    fs::rename(project.path("main.tf"), project.beside("common.tf")).unwrap();
    symlink(project.beside("common.tf"), project.path("main.tf")).unwrap();
    project
        .tfw("fix --write")
        .run()
        .exited(0)
        .answered("fix/linked-file");
    assert_ne!(project.read("main.tf"), hcl);
    project.tfw("fix --write --unsafe").run().exited(0);
    assert_eq!(project.read("main.tf"), hcl);
}

#[test]
fn a_file_that_someone_else_changes_meanwhile_is_not_overwritten() {
    // A trial's arguments start with `-chdir`.
    each(["$1 != show", "$2 != plan"], |test| {
        let project = role_by_name(&Engine::any());
        let expected = project.read("main.tf") + "# mine\n";
        project.before_each_call(&format!("[ {test} ] || echo '# mine' >> main.tf"));
        let run = project.tfw("fix --write").run();
        run.exited(1).answered("fix/changed-meanwhile");
        assert_eq!(project.read("main.tf"), expected);
    });
}

#[test]
fn a_local_module_is_edited_from_another_directory() {
    let project = Project::empty(&Engine::any());
    let module = holder("a", "\"30s\"");
    project.write("live/main.tf", "module \"m\" { source = \"../m\" }\n");
    project.write("m/main.tf", &module);
    for command in ["-chdir=live init", "-chdir=live apply -auto-approve"] {
        project.bare(command).run().exited(0);
    }
    project.edit("m/main.tf", "30s", "0.5m");
    let run = project.tfw("-chdir=live fix --write").run();
    run.exited(0).printed("--- a/m/main.tf");
    assert_eq!(project.read("m/main.tf"), module);
}

#[test]
fn the_diff_applies_and_shows_nothing_of_the_lines_around_an_edit() {
    let beside = "\"60s\"\n  triggers_replace = \"tr0ub4dor\"";
    let cases = [
        (
            holder("a", "\"60s\"") + "# tr0ub4dor\n" + &holder("b", "[\"60s\"]"),
            "git apply",
        ),
        (
            holder("a", beside) + &holder("b", "\"60s\""),
            "git apply --unidiff-zero",
        ),
        (
            holder("a", beside) + &holder("b", "\"60s\""),
            "patch -p1 --fuzz=0",
        ),
    ];
    each(cases, |(hcl, tool)| {
        let project = respelt(&Engine::any(), hcl, &[("60s", "1m")]);
        let run = project.tfw("fix").run();
        run.exited(0).never_showed("tr0ub4dor");
        project
            .bash(tool)
            .env("PATH", std::env::var_os("PATH").unwrap())
            .input(&run.stdout)
            .run()
            .exited(0);
        assert_eq!(project.read("main.tf"), *hcl);
    });
}

#[test]
fn an_edit_whose_line_holds_another_value_is_made_but_is_not_in_the_diff() {
    let hcl = holder("a", r#"{ ttl = "60s", login = "tr0ub4dor" }"#)
        + &holder("b", "\"60s\"")
        + &holder("c", "\"60s\" # was tr0ub4dor");
    let project = respelt(&Engine::any(), &hcl, &[("60s", "1m")]);
    for (option, code) in [("check", 1), ("write", 0)] {
        let run = project.tfw(&format!("fix --{option}")).run();
        run.exited(code)
            .answered(&format!("fix/left-out-of-the-diff@{option}"))
            .never_showed("tr0ub4dor");
    }
    assert_eq!(project.read("main.tf"), hcl);
}

#[apply(each_engine)]
fn what_an_apply_leaves_is_traced_to_its_cause_without_showing_a_secret(engine: &Engine) {
    let hcl = [
        "locals {\n  stamp = \"tr0ub4dor-${timestamp()}\"\n}\n",
        "resource \"terraform_data\" \"id\" { triggers_replace = [uuid()] }\n",
        &holder("follower", "terraform_data.id.id"),
        &holder("secret", "sensitive(local.stamp)"),
    ];
    let project = Project::new(engine, &hcl.concat());
    let run = project.tfw("--verify always apply -auto-approve").run();
    run.ended("succeeded")
        .told("successes/advice-after-an-apply")
        .never_showed("tr0ub4dor");
    assert_eq!(run.finding("terraform_data.secret")["line"], 2);
}

#[test]
fn a_plan_that_cannot_be_made_is_explained() {
    let project = Project::new(&Engine::any(), "variable \"region\" {}\n");
    let transcripts = ["fix --check", "fix -- --write", "fix -- -destroy"]
        .map(|command| project.tfw(command).run().exited(1).transcript());
    assert_snapshot("fix/no-plan", &transcripts.join("\n"));
}

#[apply(each_engine)]
fn fix_plans_with_the_variables_files_of_the_last_run(engine: &Engine) {
    let variables = "variable \"size\" {}\nvariable \"note\" { default = 1 }\n";
    let project = Project::new(engine, &(holder("a", "var.size") + variables));
    project.write("prod.tfvars", "size = 3\n");
    let plan = "plan -var-file=prod.tfvars -var note=hunter2 -out=p";
    project.tfw(plan).run().exited(0);
    project.tfw("apply p").run().exited(0);
    let run = project.tfw("fix").run();
    run.exited(0).said("planning with -var-file=prod.tfvars");
    run.said("also had -var note,").never_showed("hunter2");
    project.tfw("--history off fix").run().exited(1);
    // Variables that are given replace them all.
    project.tfw("fix -- -var note=2").run().exited(1);
}
