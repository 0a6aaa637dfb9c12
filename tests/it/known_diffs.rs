//! What `tfw fix` says and does about diffs that are no mere spelling. A state that is put back after
//! the apply stands in for a service that stores another value.

use crate::support::*;

/// Applies `stored`, and then the edit, in vain.
fn named_after_an_apply(engine: &Engine, stored: &str, old: &str, new: &str) -> Project {
    let project = Project::new(engine, stored);
    project.bare("apply -auto-approve").run().exited(0);
    project.edit("main.tf", old, new);
    apply_in_vain(&project);
    project
}

/// The history and `named.json` name the diff that is left.
fn apply_in_vain(project: &Project) {
    project.bare("plan -out=tfplan").run().exited(0);
    project.write("stored", project.read("terraform.tfstate"));
    project.between_attempts("cp stored terraform.tfstate");
    let apply = project.tfw("--verify always --report named.json apply tfplan");
    apply.run().exited(0).explained("still planned");
}

#[apply(each_engine)]
fn an_edit_that_the_apply_has_not_seen_is_neither_named_nor_undone(engine: &Engine) {
    let hcl = "resource \"terraform_data\" \"a\" {\n  input = \"mine\"\n}\n";
    each(["apply tfplan", "apply -auto-approve"], |apply| {
        let project = Project::new(engine, hcl);
        project.bare("plan -out=tfplan").run().exited(0);
        project.write("edited", "resource \"terraform_data\" \"a\" {\n}\n");
        project.between_attempts("cp edited main.tf");
        let run = project
            .tfw(&format!("--verify always --max-attempts 1 {apply}"))
            .run();
        run.exited(0)
            .said("main.tf has changed since the applied plan");
        run.never_showed("still planned");
        let run = project.tfw("fix --write --unsafe --check").run();
        run.exited(0).said("nothing to fix");
    });
}

#[test]
fn a_key_that_left_a_data_file_after_the_plan_is_not_ignored() {
    let hcl = r#"resource "terraform_data" "a" { input = tomap(jsondecode(file("tags"))) }"#;
    let project = Project::new(&Engine::any(), hcl);
    project.write("tags", r#"{"a": "1", "b": "2"}"#);
    project.between_attempts(r#"echo '{"a": "1"}' > tags"#);
    project
        .tfw("--verify always apply -auto-approve")
        .run()
        .exited(0);
    let run = project.tfw("fix --write --unsafe --check").run();
    run.exited(0).said("apply once more");
}

#[apply(each_engine)]
fn what_one_plan_gives_away_is_named_and_an_ordinary_change_is_not(engine: &Engine) {
    let hcl = r#"
        resource "terraform_data" "stamp" { input = { Deployed = timestamp() } }
        resource "terraform_data" "follower" { input = terraform_data.stamp.output }
        resource "terraform_data" "always" { triggers_replace = uuid() }
        resource "terraform_data" "fired" {
          lifecycle { replace_triggered_by = [terraform_data.always] }
        }
        resource "terraform_data" "clock" { input = timestamp() }
        resource "terraform_data" "job" { triggers_replace = terraform_data.clock.output }
        resource "terraform_data" "edited" { input = "before" }
        resource "terraform_data" "reader" { input = terraform_data.edited.output }"#;
    let project = Project::new(engine, hcl);
    project.bare("apply -auto-approve").run().exited(0);
    project.edit("main.tf", "before", "after");
    let before = project.read("main.tf");
    let run = project
        .tfw("--history off fix --write --unsafe --check")
        .run();
    run.exited(0).answered("fix/named-without-an-edit");
    assert_eq!(project.read("main.tf"), before);
    let run = project
        .tfw("fix --unsafe -- -target=terraform_data.reader")
        .run();
    run.exited(0).answered("fix/ordinary-changes");
}

#[apply(each_engine)]
fn a_default_that_outlasted_an_apply_is_written_without_unsafe(engine: &Engine) {
    let hcl = "resource \"terraform_data\" \"a\" {\n  input = \"standard\"\n}\n";
    let project = named_after_an_apply(engine, hcl, "  input = \"standard\"\n", "");
    let unaware = project.tfw("--history off fix --check --unsafe").run();
    unaware.exited(0).said("nothing to fix");
    let run = project.tfw("fix --write").run();
    run.exited(0).answered("fix/default-written");
    assert_eq!(project.read("main.tf"), hcl);
}

/// On an object, the engine takes `input["Owner"]` for all of `input`.
#[test]
fn an_entry_that_turns_out_to_hide_an_edit_is_not_kept() {
    let hcl = r#"resource "terraform_data" "a" { input = { App = "shop", Owner = "x" } }"#;
    let project = named_after_an_apply(&Engine::any(), hcl, r#", Owner = "x""#, "");
    project.edit("main.tf", "shop", "blog");
    let before = project.read("main.tf");
    let run = project.tfw("fix --from named.json --write --unsafe").run();
    run.exited(0)
        .said("would hide the change to terraform_data.a.input.App");
    assert_eq!(project.read("main.tf"), before);
}

#[test]
fn a_sensitive_map_is_named_but_neither_shown_nor_ignored() {
    let hcl =
        r#"resource "terraform_data" "a" { input = sensitive({ a = "1", k3y = "tr0ub4dor" }) }"#;
    let project = named_after_an_apply(&Engine::any(), hcl, r#", k3y = "tr0ub4dor""#, "");
    let run = project.tfw("fix --from named.json --unsafe --check").run();
    run.exited(0).said("it may hold a secret");
    run.never_showed("k3y").never_showed("tr0ub4dor");
}

#[test]
fn the_diff_of_an_entry_applies_and_leaves_the_file_formatted() {
    let hcl = "resource \"terraform_data\" \"a\" {\n  input = tomap({ a = \"tr0ub4dor\", b = \"x\" })\n\n  \
               lifecycle {\n    ignore_changes = [input[\"c\"]]\n  }\n}\n";
    let project = named_after_an_apply(&Engine::any(), hcl, r#", b = "x""#, "");
    let run = project.tfw("fix --unsafe --check").run();
    run.exited(1).answered("fix/entry-in-the-diff");
    let patch = project.bash("patch -p1 --fuzz=0").input(&run.stdout);
    patch.run().exited(0);
    project.bare("fmt -check").run().exited(0);
    project.bare("plan -detailed-exitcode").run().exited(0);
}

#[test]
fn edits_of_one_kind_in_a_row_are_not_taken_for_a_diff_that_has_come_back() {
    let hcl = r#"resource "terraform_data" "a" {
        input = { hosts = ["a", "b", "c", "d"], tags = tomap({ w = 1, x = 1, y = 1, z = 1 }), size = 1 }
    }"#;
    let project = Project::new(&Engine::any(), hcl);
    for (host, tag, size) in [("b", "x", 1), ("c", "y", 2), ("d", "z", 3)] {
        project.tfw("apply -auto-approve").run().exited(0);
        project.edit("main.tf", &format!(", \"{host}\""), "");
        project.edit("main.tf", &format!(", {tag} = 1"), "");
        project.edit(
            "main.tf",
            &format!("size = {size}"),
            &format!("size = {}", size + 1),
        );
        project
            .tfw("fix --unsafe --check")
            .run()
            .exited(0)
            .said("nothing to fix");
    }
}

#[test]
fn a_value_that_the_apply_itself_has_moved_is_not_ignored() {
    let hcl = r#"resource "terraform_data" "a" {
        input = file("version")
        provisioner "local-exec" { command = "printf new > version" }
    }"#;
    let project = Project::new(&Engine::any(), hcl);
    project.write("version", "old");
    let apply = project.tfw("--verify always apply -auto-approve").run();
    apply.exited(0).explained("still planned");
    project
        .tfw("fix --unsafe --check")
        .run()
        .exited(0)
        .said("apply once more");

    // Later runs put the first value back, so the same diff is now an edit.
    for value in ["new", "old"] {
        project.write("version", value);
        project.tfw("apply -auto-approve").run().exited(0);
    }
    project.edit("main.tf", "file(\"version\")", "\"new\"");
    project
        .tfw("fix --unsafe --check")
        .run()
        .exited(0)
        .said("nothing to fix");
}

#[test]
fn an_edit_to_a_value_that_an_earlier_run_named_is_not_ignored() {
    let hcl = r#"resource "terraform_data" "a" { input = "16.4" }"#;
    let project = named_after_an_apply(&Engine::any(), hcl, "16.4", "16");
    project.tfw("fix --unsafe --check").run().exited(1);
    project.edit("main.tf", "16", "17");
    each(["", "--from named.json"], |source| {
        let run = project.tfw(&format!("fix --unsafe --check {source}")).run();
        run.exited(0).said("nothing to fix");
    });
}

#[test]
fn the_entries_of_a_map_that_is_not_set_are_known_from_the_history() {
    let hcl = r#"resource "terraform_data" "a" { input = tomap({ a = "1", b = "2" }) }"#;
    let project = named_after_an_apply(
        &Engine::any(),
        hcl,
        r#"input = tomap({ a = "1", b = "2" })"#,
        "",
    );
    let run = project.tfw("fix --unsafe").run();
    run.exited(0)
        .printed(r#"ignore_changes = [input["a"], input["b"]]"#);
}

#[test]
fn a_shared_module_is_edited_once_and_json_and_downloads_are_not() {
    let root = r#"
        module "one" { source = "./own" }
        module "two" { source = "./own" }
        module "fetched" { source = "FOLDER/archive.tar.gz" }"#;
    let project = Project::new(&Engine::any(), root);
    project.edit(
        "main.tf",
        "FOLDER",
        &format!("file://{}", project.dir().display()),
    );
    let module = r#"resource "terraform_data" "a" { input = "stored" }"#;
    project.write("own/main.tf", module);
    let json = r#"{"resource": {"terraform_data": {"json": {"input": "stored"}}}}"#;
    project.write("more.tf.json", json);
    project
        .bash("tar czf archive.tar.gz -C own .")
        .run()
        .exited(0);
    for command in ["init", "apply -auto-approve"] {
        project.bare(command).run().exited(0);
    }
    for file in [
        "own/main.tf",
        "more.tf.json",
        ".terraform/modules/fetched/main.tf",
    ] {
        project.edit(file, "stored", "given");
    }
    apply_in_vain(&project);
    let run = project.tfw("fix --unsafe --write").run();
    run.exited(0).said("fixed 2 perpetual diffs");
    run.said("its module is called more than once")
        .said("tfw does not edit a downloaded module");
    run.said("tfw does not edit JSON; add `input` to `ignore_changes` by hand");
    project.bare("fmt -check own").run().exited(0);
    project.bare("plan").run().printed("2 to change");
}

#[test]
fn with_creates_and_no_record_it_says_how_to_give_one() {
    let project = Project::new(&Engine::any(), r#"resource "terraform_data" "a" {}"#);
    let run = project.tfw("fix").run();
    run.exited(0).said("give its record with `--from`");
    project.tfw("plan").run().exited(0);
    project.tfw("fix").run().exited(0).never_showed("--from");
}
