//! What tfw says of earlier runs.

use super::compare::assert_snapshot;
use crate::support::*;

#[test]
fn the_stored_runs() {
    let project = Project::with_stored_history(&Engine::any());
    for (variant, command) in [
        ("list", "history"),
        ("last", "explain --last"),
        ("failure", "explain --last-failure"),
        ("markdown", "explain --last --format markdown"),
    ] {
        let run = project.tfw(command).run();
        run.answered(&format!("history/stored@{variant}"));
    }
}

#[test]
fn when_there_is_nothing_to_show() {
    let project = Project::empty(&Engine::any());
    let say = |command: &str| project.tfw(command).run().transcript();
    let mut said = vec![say("history"), say("--history off explain --last")];
    project.tfw("validate").run().exited(0);
    let mistakes = [
        "explain --last-failure",
        "history --state other.tfstate",
        "-chdir=absent history",
        "explain --last apply.log",
    ];
    said.extend(mistakes.map(say));
    assert_snapshot("history/nothing", &said.join("\n"));
}
