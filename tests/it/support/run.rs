//! A finished command, and assertions that show all of it when they fail.

use std::fmt;
use std::process::ExitStatus;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

/// On a terminal, `stdout` and `stderr` both hold the whole screen.
pub struct Run {
    pub(super) command: String,
    pub(super) record: Option<String>,
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    pub stdout_bytes: Vec<u8>,
}

impl Run {
    #[track_caller]
    pub fn check(&self, holds: bool, expectation: impl fmt::Display) -> &Self {
        assert!(holds, "expected {expectation}\n{self}");
        self
    }

    #[track_caller]
    pub fn exited(&self, code: i32) -> &Self {
        self.check(
            self.status.code() == Some(code),
            format_args!("exit code {code}"),
        )
    }

    /// The run record.
    #[track_caller]
    pub fn record(&self) -> Value {
        let record = self
            .record
            .as_deref()
            .and_then(|text| serde_json::from_str(text).ok());
        self.check(record.is_some(), "a run record");
        record.unwrap()
    }

    pub fn has_record(&self) -> bool {
        self.record.is_some()
    }

    /// Checks the record's value at a JSON pointer.
    #[track_caller]
    pub fn recorded(&self, pointer: &str, value: impl Into<Value>) -> &Self {
        let value = value.into();
        self.check(
            self.record().pointer(pointer) == Some(&value),
            format_args!("{pointer} to be {value}"),
        )
    }

    /// Checks the outcome, and that the exit code agrees with it and with the record.
    #[track_caller]
    pub fn ended(&self, outcome: &str) -> &Self {
        self.recorded("/outcome", outcome)
            .recorded("/exit_code", self.status.code());
        match outcome {
            "succeeded" | "recovered" => self.exited(0),
            "needs-approval" => self.exited(1),
            _ => self.check(!self.status.success(), "an exit code other than 0"),
        }
    }

    #[track_caller]
    pub fn because(&self, stop_reason: &str) -> &Self {
        self.recorded("/stop_reason", stop_reason)
    }

    #[track_caller]
    pub fn after_attempts(&self, count: usize) -> &Self {
        let attempts = self.record()["attempts"].as_array().map(Vec::len);
        self.check(attempts == Some(count), format_args!("{count} attempts"))
    }

    #[track_caller]
    pub fn findings(&self) -> Vec<Value> {
        self.record()["findings"]
            .as_array()
            .cloned()
            .unwrap_or_default()
    }

    /// The first finding about `address`.
    #[track_caller]
    pub fn finding(&self, address: &str) -> Value {
        let finding = self
            .findings()
            .into_iter()
            .find(|finding| finding["address"] == address);
        self.check(finding.is_some(), format_args!("a finding about {address}"));
        finding.unwrap()
    }

    /// Checks that the findings' origins are these, in order of name. An origin is its path, or its
    /// address and the last name of its provider.
    #[track_caller]
    pub fn traced_to(&self, expected: &[&str]) -> &Self {
        let spell = |finding: &Value| {
            let part = |name: &str| finding["origin"][name].as_str().unwrap_or_default();
            let provider = part("provider").rsplit('/').next().unwrap();
            [part("path"), part("address"), provider]
                .join(" ")
                .trim()
                .to_owned()
        };
        let mut origins: Vec<_> = self.findings().iter().map(spell).collect();
        origins.sort();
        origins.dedup();
        self.check(
            origins == expected,
            format_args!("the origins {expected:?}"),
        )
    }

    /// Looks on stdout, colours and wrapping aside.
    #[track_caller]
    pub fn printed(&self, phrase: &str) -> &Self {
        self.check(
            unwrapped(&self.stdout).contains(phrase),
            format_args!("{phrase:?} on stdout"),
        )
    }

    /// Looks on stderr, colours and wrapping aside.
    #[track_caller]
    pub fn said(&self, phrase: &str) -> &Self {
        self.check(
            unwrapped(&self.stderr).contains(phrase),
            format_args!("{phrase:?} on stderr"),
        )
    }

    /// Looks in tfw's own messages, leaving out the engine's errors.
    #[track_caller]
    pub fn explained(&self, phrase: &str) -> &Self {
        self.check(
            unwrapped(&self.commentary()).contains(phrase),
            format_args!("tfw to say {phrase:?}"),
        )
    }

    /// Looks on both streams and in the record.
    #[track_caller]
    pub fn never_showed(&self, phrase: &str) -> &Self {
        self.check(
            !unwrapped(&self.to_string_without_command()).contains(phrase),
            format_args!("no {phrase:?}"),
        )
    }

    /// The first command in the findings' steps that holds `phrase`.
    #[track_caller]
    pub fn advised_command(&self, phrase: &str) -> String {
        let findings = self.findings();
        let steps = findings
            .iter()
            .flat_map(|f| f["next_steps"].as_array().unwrap());
        let mut commands = steps.flat_map(|s| s.as_str().unwrap().split('`').skip(1).step_by(2));
        let command = commands.find(|command| command.contains(phrase));
        self.check(command.is_some(), format_args!("a command with {phrase:?}"));
        command.unwrap().to_owned()
    }

    /// tfw's messages: each begins with `tfw:`, and its further lines are indented or empty.
    pub fn commentary(&self) -> String {
        let mut ours = false;
        let stderr = plain(&self.stderr);
        let lines = stderr.lines().filter(|line| {
            ours = line.contains("tfw:") || ours && (line.is_empty() || line.starts_with(' '));
            ours
        });
        lines.collect::<Vec<_>>().join("\n")
    }

    fn to_string_without_command(&self) -> String {
        let stdout = if self.stdout == self.stderr {
            ""
        } else {
            &self.stdout
        };
        let record = self.record.as_deref().unwrap_or("none");
        plain(&format!(
            "--- stdout\n{stdout}\n--- stderr\n{}\n--- record\n{record}",
            self.stderr
        ))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "$ {}\n{}\n{}",
            self.command,
            self.status,
            self.to_string_without_command()
        )
    }
}

/// Without escape sequences and carriage returns.
pub fn plain(text: &str) -> String {
    static ESCAPE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\x1b(\[[0-9;?]*[A-Za-z]?)?|\r").unwrap());
    ESCAPE.replace_all(text, "").into_owned()
}

fn unwrapped(text: &str) -> String {
    plain(text)
        .split_whitespace()
        .filter(|word| *word != "│")
        .collect::<Vec<_>>()
        .join(" ")
}
