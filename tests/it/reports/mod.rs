//! The run record and what is made of it. Each format is read back by a parser of its own.

mod action;
mod any_text;
mod delivery;
mod explain;
mod formats;
mod log_commands;
mod markdown;
mod recipes;
pub mod records;
mod secrets;

use serde_json::{Value, json};

use crate::support::{Engine, Project};

/// Text that would break out of each format, or command a CI system, if it were passed on raw.
pub const AWKWARD: &str = "]]> <script>alert(1)</script> </details> ``` `x` 100%0A %AZP25 a;b,c|d \
                           [a](http://example.com) ![b](c) {0} ##vso[task.complete] ##[error]e";
/// The same for text that may span lines.
const AWKWARD_LINES: &str = "one\n::add-mask::two\n```\n# three\r::stop-commands::x\n/close\n\
                             \x1b[0Ksection_end:1:step\r\x1b[0K\x00\x07\u{202e}\u{ffff}\nPlan: 1 to add";
const AWKWARD_ADDRESS: &str = r#"module.a["it's `x` ]]> <b> 5% ::add-mask::"].b_c.d"#;
const AWKWARD_FILE: &str = "odd, name; 100%: [x].tf";

/// A run with one error that a retry cured, one that it ended on, and a piece of advice.
pub fn awkward_record() -> Value {
    let text = format!("{AWKWARD}\n{AWKWARD_LINES}");
    let finding = |attempt: u32, action: &str, pattern: &str| {
        json!({
            "attempt": attempt, "action": action, "pattern": pattern, "title": AWKWARD,
            "summary": AWKWARD, "detail": text, "address": AWKWARD_ADDRESS, "attribute": AWKWARD,
            "provider": AWKWARD, "file": format!("../modules/{AWKWARD_FILE}"), "line": 7,
            "old_value": text, "new_value": text, "explanation": text, "snippet": text,
            "next_steps": [format!("Run `{}`.", awkward_command()), text], "links": [AWKWARD],
            "origin": { "address": AWKWARD_ADDRESS, "attribute": AWKWARD, "provider": AWKWARD },
            "origin_detail": AWKWARD,
        })
    };
    json!({
        "format_version": 1, "outcome": "failed", "exit_code": 1, "directory": "infra/live",
        "attempts": [{ "exit_code": 1, "command": text }, { "exit_code": 1 }],
        "verdict": "stop", "stop_reason": "not-curable", "stop_detail": text,
        "next_commands": [awkward_command()], "changes": { "failed": [AWKWARD_ADDRESS, text] },
        "engine": { "name": text, "version": text }, "providers": { AWKWARD: text },
        "findings": [
            finding(1, "retry", "cured"), finding(2, "stop", "fatal"), finding(2, "advise", "drift"),
        ],
    })
}

fn awkward_command() -> String {
    shell_words::join(["tfw", "apply", &format!("-replace={AWKWARD_ADDRESS}")])
}

/// A failed run with this many errors, no two alike.
fn many_errors(count: usize) -> Value {
    let finding = |n: usize| {
        let word: String = n
            .to_string()
            .bytes()
            .map(|d| char::from(d - b'0' + b'a'))
            .collect();
        json!({
            "attempt": 1, "action": "stop", "pattern": format!("fault-{word}"),
            "title": format!("fault {word}"), "summary": "It broke", "detail": "é".repeat(3000),
            "address": format!("a_b.c[{n}]"), "file": "main.tf", "line": n + 1,
            "explanation": format!("The cause of {word}."), "next_steps": ["Mend it."],
        })
    };
    json!({
        "format_version": 1, "outcome": "failed", "exit_code": 1, "attempts": [{ "exit_code": 1 }],
        "verdict": "stop", "stop_reason": "not-curable",
        "findings": (0..count).map(finding).collect::<Vec<_>>(),
    })
}

#[track_caller]
pub fn render(record: &Value, format: &str) -> String {
    let project = Project::empty(&Engine::any());
    project.write("record.json", record.to_string());
    let run = project.tfw("report record.json --format").arg(format).run();
    run.exited(0)
        .check(run.stderr.is_empty(), "a silent stderr");
    run.stdout
}

#[track_caller]
pub fn assert_valid(schema: &Value, document: &Value) {
    let options = jsonschema::options().should_validate_formats(true);
    let validator = options.build(schema).unwrap();
    let faults = validator.iter_errors(document);
    let faults: Vec<_> = faults
        .map(|e| format!("{}: {e}", e.instance_path()))
        .collect();
    assert!(faults.is_empty(), "{faults:#?}\n{document:#}");
}

#[track_caller]
fn repository_file(path: &str) -> String {
    std::fs::read_to_string(format!("{}/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}
