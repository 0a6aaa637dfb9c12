//! Renamed objects: the warning, and the `moved` blocks of `tfw fix`.

use crate::support::*;

const WARNING: &str = "probably renamed";
pub const NO_CHANGE: &str = "Plan: 0 to add, 0 to change, 0 to destroy";

/// `terraform_data` blocks, from lines of the form `name: argument; argument`. Other lines stay.
fn hcl(lines: &str) -> String {
    let block = |line: &str| match line.trim().split_once(": ") {
        Some((name, body)) => {
            let body = body.replace("; ", "\n");
            format!("resource \"terraform_data\" \"{name}\" {{\n{body}\n}}\n")
        }
        None => format!("{line}\n"),
    };
    let text: String = lines.lines().map(block).collect();
    text.replace('@', "terraform_data.")
}

/// Applies `old`, and then puts `new` in its place.
fn refactor(project: &Project, old: &str, new: &str) {
    let write = |lines| {
        project.write("main.tf", hcl(lines));
        if project.read("main.tf").contains("module \"") {
            project.bare("init").run().exited(0);
        }
    };
    write(old);
    project.bare("apply -auto-approve").run().exited(0);
    write(new);
}

fn refactored(engine: &Engine, old: &str, new: &str) -> Project {
    let project = Project::empty(engine);
    refactor(&project, old, new);
    project
}

/// The blocks of `moved.tf`, as `from -> to` with `@` for the type.
fn blocks(project: &Project) -> Vec<String> {
    let text = project.read("moved.tf").replace("terraform_data.", "@");
    let ends = text.lines().filter_map(|line| line.split_once(" = "));
    let ends = Vec::from_iter(ends.map(|(_, address)| address));
    ends.chunks(2).map(|pair| pair.join(" -> ")).collect()
}

fn fixes_all(project: &Project) {
    project.tfw("fix --write").run().exited(0);
    project.bare("plan -no-color").run().printed(NO_CHANGE);
}

#[apply(each_engine)]
fn every_kind_of_rename_is_named_and_then_kept(engine: &Engine) {
    let project = refactored(
        engine,
        r#"db: input = { doc = jsonencode({ a = [1] }), text = "a\nb\n", pw = sensitive("hunter2-x") }
           queue: count = 2; input = ["in", "out"][count.index]
           back: for_each = toset(["p", "q"]); input = each.key
           one: input = "one"
           key: for_each = { old = "k" }; input = each.value
           odd: input = "odd"
           many: count = 3; input = "same"
           user: triggers_replace = @db.id
           secret: input = sensitive("hunter2-y")
           gone: input = "gone""#,
        r#"orders: input = { doc = jsonencode({ a = [1] }), text = "a\nb\n", pw = sensitive("hunter2-x") }
           queue: for_each = toset(["in", "out"]); input = each.key
           back: count = 2; input = ["q", "p"][count.index]
           counted: count = 1; input = "one"
           key: for_each = { new = "k" }; input = each.value
           odd: for_each = toset(["a \"b\" $${c} \\ é.[d]\n"]); input = "odd"
           several: count = 3; input = "same"
           user: triggers_replace = @orders.id
           fresh: input = "fresh""#,
    );
    let plan = project.tfw("plan -out=plan").run();
    plan.exited(0).told("successes/advice-renamed");
    assert_eq!(plan.findings().len(), 11);
    project.write("../plan.log", &plan.stdout);
    project.write("../plan.json", project.bare("show -json plan").run().stdout);
    for file in ["log", "json"] {
        let explained = project.tfw(&format!("explain ../plan.{file}")).run();
        explained.printed("11 resources: probably renamed");
        explained.never_showed("hunter2");
    }

    let shown = project.tfw("fix --check").run();
    shown.exited(1).printed("from = terraform_data.db ");
    assert!(!project.has("moved.tf"));
    let state = project.read("terraform.tfstate");
    let fixed = project.tfw("fix --write").run();
    fixed.exited(0).never_showed("hunter2");
    let expected = [
        r#"@back["p"] -> @back[1]"#,
        r#"@back["q"] -> @back[0]"#,
        "@db -> @orders",
        r#"@key["old"] -> @key["new"]"#,
        "@many -> @several",
        r#"@odd -> @odd["a \"b\" $${c} \\ é.[d]\n"]"#,
        "@one -> @counted[0]",
        r#"@queue[0] -> @queue["in"]"#,
        r#"@queue[1] -> @queue["out"]"#,
    ];
    assert_eq!(blocks(&project), expected);
    project.bare("fmt -check moved.tf").run().exited(0);
    let after = project.tfw("plan -no-color").run();
    after.printed("Plan: 1 to add, 0 to change, 2 to destroy");
    after.never_showed(WARNING);
    project.tfw("fix --write --check").run().exited(0);
    assert_eq!(project.read("terraform.tfstate"), state);
}

#[apply(each_engine)]
fn objects_move_into_out_of_and_with_their_modules(engine: &Engine) {
    let project = Project::empty(engine);
    let leaf = "variable \"n\" {}\nthis: input = var.n\nspare: input = null";
    project.write("leaf/main.tf", hcl(leaf));
    let lone = "variable \"n\" {}\nonly: input = var.n";
    project.write("lone/main.tf", hcl(lone));
    let call = |name: &str, source: &str, n: &str, more: &str| {
        format!("module \"{name}\" {{\nsource = \"{source}\"\nn = {n}\n{more}\n}}\n")
    };
    let nest = format!(
        "variable \"n\" {{}}\n{}",
        call("in", "../leaf", "var.n", "")
    );
    project.write("nest/main.tf", nest);
    let old = [
        call("a", "./leaf", "\"a${count.index}\"", "count = 2"),
        call("c", "./leaf", "\"c${count.index}\"", "count = 2"),
        call("d", "./leaf", "\"d\"", ""),
        call("out", "./lone", "\"out\"", ""),
        "into: input = \"into\"".to_owned(),
    ];
    let new = [
        call("b", "./leaf", "\"a${count.index}\"", "count = 2"),
        call(
            "c",
            "./leaf",
            "each.value",
            "for_each = { x = \"c1\", y = \"c0\" }",
        ),
        call("e", "./nest", "\"d\"", ""),
        call("into", "./lone", "\"into\"", ""),
        "out: input = \"out\"".to_owned(),
    ];
    refactor(&project, &old.concat(), &new.concat());

    fixes_all(&project);
    let expected = [
        "module.a -> module.b",
        r#"module.c[0] -> module.c["y"]"#,
        r#"module.c[1] -> module.c["x"]"#,
        "module.d -> module.e.module.in",
        "module.out.@only -> @out",
        "@into -> module.into.@only",
    ];
    assert_eq!(blocks(&project), expected);
}

#[apply(each_engine)]
fn references_tell_equal_objects_apart_in_both_directions(engine: &Engine) {
    let project = refactored(
        engine,
        r#"a: input = "a"
           b: input = "b"
           of_a: input = @a.id
           of_b: input = @b.id
           copy: input = @a.output
           left: input = "equal"
           right: input = "equal"
           user: triggers_replace = @left.id"#,
        r#"c: input = "a"
           d: input = "b"
           first: input = @d.id
           second: input = @c.id
           again: input = @c.output
           x: input = "equal"
           y: input = "equal"
           user: triggers_replace = @y.id"#,
    );
    fixes_all(&project);
    for block in ["@a -> @c", "@of_a -> @second", "@left -> @y"] {
        assert!(blocks(&project).contains(&block.to_owned()), "{block}");
    }
}

#[test]
fn an_ambiguous_match_gets_advice_that_names_the_candidates() {
    let (old, new) = ("a: input = 1\nb: input = 1", "c: input = 1\nd: input = 1");
    let project = refactored(&Engine::any(), old, new);
    let plan = project.tfw("plan").run();
    plan.told("successes/advice-renamed-ambiguous");
    let fixed = project.tfw("fix --write --unsafe").run();
    fixed.exited(0).said("terraform_data.a, terraform_data.b");
    assert!(!project.has("moved.tf"));
}

#[apply(each_engine)]
fn what_only_resembles_a_rename_gets_no_warning_and_no_block(engine: &Engine) {
    let script = "provisioner \"local-exec\" { command = \"true\" }";
    let project = refactored(
        engine,
        &format!(
            r#"near: input = {{ name = "db", size = 1 }}
               tainted: input = "tainted"
               shifted: count = 3; input = ["p", "q", "r"][count.index]
               migrate: {script}"#
        ),
        &format!(
            r#"larger: input = {{ name = "db", size = 2 }}
               fresh: input = "tainted"
               shifted: count = 2; input = ["q", "r"][count.index]
               seed: {script}
               reader: input = @larger.id"#
        ),
    );
    let taint = project.bare("taint terraform_data.tainted").run();
    taint.exited(0);
    assert_eq!(project.tfw("plan").run().exited(0).commentary(), "");
    let fixed = project.tfw("fix --write").run();
    fixed.exited(0).said("would still update it, over input");
    fixed.said("it is tainted");
    assert!(!project.has("moved.tf"));

    project.tfw("fix --write --unsafe").run().exited(0);
    assert_eq!(blocks(&project), ["@migrate -> @seed"]);
}

#[test]
fn an_object_that_a_removed_block_names_is_left_to_go() {
    let new = "b: input = 1\nremoved { from = @a }";
    let project = refactored(
        &Engine::in_test_name("terraform_1_15_5"),
        "a: input = 1",
        new,
    );
    assert_eq!(project.tfw("plan").run().exited(0).commentary(), "");
    project.tfw("fix --check").run().exited(0);
}

#[test]
fn a_difference_that_the_configuration_ignores_is_none() {
    let project = refactored(
        &Engine::any(),
        r#"a: input = { name = "web", size = 1 }"#,
        r#"b: input = { name = "web", size = 2 }; lifecycle { ignore_changes = [input] }"#,
    );
    fixes_all(&project);
}

#[apply(each_engine)]
fn new_blocks_join_those_that_are_there(engine: &Engine) {
    let project = refactored(
        engine,
        "a: input = \"a\"\nold: count = 2; input = \"o${count.index}\"\nx: input = \"x\"",
        "c: input = \"a\"\nold: count = 0\nnew: count = 2; input = \"o${count.index}\"\ny: input = \"x\"",
    );
    let block = |from, to| format!("moved {{\r\n  from = @{from}\r\n  to   = @{to}\r\n}}");
    let there = [block("a", "b"), block("w", "y")].join("\r\n");
    let there = there.replace('@', "terraform_data.");
    project.write("moved.tf", &there);

    let fixed = project.tfw("fix --write").run();
    fixed.exited(0).said("Ambiguous move statements");
    assert!(project.read("moved.tf").starts_with(&there));
    let added = ["@b -> @c", "@old[0] -> @new[0]", "@old[1] -> @new[1]"];
    assert_eq!(blocks(&project)[2..], added);
}

#[apply(each_engine)]
fn a_plan_that_prevent_destroy_fails_is_mended(engine: &Engine) {
    let guard = "lifecycle { prevent_destroy = true }";
    let project = refactored(
        engine,
        &format!("db: count = 2; input = \"db${{count.index}}\"; {guard}"),
        &format!("db: for_each = toset([\"db0\"]); input = each.key; {guard}"),
    );
    let refused = project.tfw("fix --write").run();
    refused.exited(1).said("would still fail the plan");
    assert!(!project.has("moved.tf"));

    project.edit("main.tf", "\"db0\"", "\"db0\", \"db1\"");
    let before = project.read("main.tf");
    project.tfw("plan").run().exited(1).said("fix --write");
    fixes_all(&project);
    assert_eq!(project.read("main.tf"), before);
}

#[apply(each_engine)]
fn the_warning_comes_before_the_question_whoever_asks_it(engine: &Engine) {
    let project = refactored(engine, "a: input = 1", "b: input = 1");
    for options in ["", "--max-attempts 1"] {
        let mut apply = project.tfw(&format!("{options} apply")).on_terminal();
        apply.wait_for("Plan:").wait_for(WARNING);
        apply.wait_for("Do you want").wait_for(PROMPT).send("no\n");
        apply.finish().exited(1);
    }
    let approved = project.tfw("apply -auto-approve").run();
    assert_eq!(approved.exited(0).commentary(), "");
}

#[test]
fn the_diff_applies_however_the_folder_is_named() {
    let project = Project::empty(&Engine::any());
    project.write("my env/main.tf", hcl("a: input = 1"));
    let run = |command: &str| project.bash(command).run();
    let with_tools = |command: &str| {
        let path = std::env::var_os("PATH").unwrap();
        project.bash(command).env("PATH", path).run()
    };
    run("$WRAPPER -chdir='my env' apply -auto-approve").exited(0);
    project.write("my env/main.tf", hcl("b: input = 1"));
    for folder in ["my env", "$(pwd -P)/my env"] {
        run(&format!("$WRAPPER -chdir=\"{folder}\" fix > diff")).exited(0);
        with_tools("git apply --check diff && patch -tp1 < diff && rm 'my env/moved.tf'").exited(0);
    }
    let aside = run("mkdir other && cd other && $WRAPPER -chdir='../my env' fix");
    aside.exited(0).said("moved.tf is outside this folder");
}

#[test]
fn the_commands_of_fix_name_its_folder() {
    let project = Project::empty(&Engine::any());
    project.write("live/main.tf", r#"module "m" { source = "./m" }"#);
    project.write("live/m/main.tf", "");
    let run = project.tfw("-chdir=live fix").run();
    run.exited(1)
        .said(" -chdir=live init`")
        .said("`tfw -chdir=live plan`");
}
