//! Takes the values out of a redacted record. A report lasts as long as its job, but a history lasts
//! for months and travels in caches, and tfw cannot know every value that is a secret.

use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

use crate::catalog::Finding;
use crate::model::{Address, around_difference};
use crate::plan::{State, scalars};
use crate::report::{Record, Redactor};
use crate::source::{holds_a_secret, names_a_credential, parts_named_like_secrets};

const NOT_SHOWN: &str = "(not shown)";
/// The length from which a value is unlikely to be a word of tfw's own prose.
const DISTINCT: usize = 8;
/// A shorter one, such as `test`, is a stand-in, and may be a part of any name.
const SHORTEST_CREDENTIAL: usize = 6;

/// What gives a variable or a backend setting its value in a printed command.
static ASSIGNMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let word = r#"(?:'[^']*'|\\.|[^\s'"`\\])+"#;
    let named = format!(r"((?:-var=|-backend-config=)('[^']*'|[\w.-]+)|\b(TF_VAR_[\w-]+))={word}");
    let inline_file = r"-var-file=<\(printf(?: (?:'[^']*'|\\.)+)+\)";
    Regex::new(&format!("{named}|{inline_file}")).ok()
});

/// The record without old and new values, the values of variables in its commands, and the
/// credentials of the environment and of the state.
pub fn without_values(mut record: Record, state: Option<&State>) -> Record {
    let attempts = record.attempts.iter_mut().flatten();
    for value in attempts.flat_map(|attempt| &mut attempt.new_values) {
        (value.old, value.new) = (NOT_SHOWN.to_owned(), NOT_SHOWN.to_owned());
    }
    record.findings.iter_mut().for_each(drop_values);
    if !record.findings.is_empty() || record.stop_detail.is_some() {
        let mut redactor = redactor_of_environment();
        let credentials = state.into_iter().flat_map(credentials_in);
        credentials.for_each(|credential| redactor.hide(&credential));
        // These are guesses from names, and `tfw fix` needs an id whole.
        let imports: Vec<_> = record.findings.iter().map(|f| f.import.clone()).collect();
        record = redactor.record(record);
        (record.findings.iter_mut().zip(imports)).for_each(|(f, import)| f.import = import);
    }
    record.stop_detail = (record.stop_detail.as_deref()).map(without_differences);
    let findings = record.findings.iter_mut();
    let prose = findings.flat_map(|f| f.next_steps.iter_mut().chain([&mut f.explanation]));
    (prose.chain(&mut record.next_commands))
        .chain(&mut record.fix_command)
        .chain(&mut record.stop_detail)
        .for_each(leave_values_to_the_shell);
    record
}

/// The id of some types is the secret itself.
pub fn without_import_id(command: &mut String) {
    let program = command.split(' ').next().unwrap_or_default();
    *command = format!("{program} import");
}

/// Knows what providers and backends take from the environment, which an error may quote.
fn redactor_of_environment() -> Redactor {
    let mut redactor = Redactor::default();
    for (name, value) in std::env::vars_os() {
        let (name, value) = (name.to_string_lossy(), value.to_string_lossy());
        // Such as `PWD`, and the file of a key.
        let is_path = || value.starts_with('/') && Path::new(&*value).exists();
        let is_credential = names_a_credential(&name) || name.starts_with("TF_TOKEN_");
        match is_credential && value.len() >= SHORTEST_CREDENTIAL && !is_path() {
            true => redactor.hide(&value),
            false => redactor.show(&value),
        }
    }
    redactor
}

/// The attributes that are named like secrets. The state of an older engine does not mark those that
/// a provider calls sensitive.
fn credentials_in(state: &State) -> impl Iterator<Item = String> {
    let objects = state.objects.iter().chain(&state.data_sources);
    let found = objects.flat_map(|object| {
        let kind = Address::new(&object.address).resource_type();
        let attributes = object.attributes();
        let secret_parts =
            |(name, value): (&String, _)| match holds_a_secret(kind.unwrap_or_default(), name) {
                true => vec![value],
                false => parts_named_like_secrets("", value),
            };
        let members = attributes.as_object().into_iter().flatten();
        Vec::from_iter(members.flat_map(secret_parts).flat_map(scalars))
    });
    found.filter(|value| value.len() >= SHORTEST_CREDENTIAL)
}

fn drop_values(finding: &mut Finding) {
    let values = [finding.old_value.take(), finding.new_value.take()];
    // The engine spells the values of an inconsistency in Go's syntax, and quotes a malformed `-var`.
    let quotes_a_value =
        finding.detail.contains("cty.") || finding.detail.contains("given -var option");
    if values != [None, None] || quotes_a_value {
        finding.detail.clear();
        finding.snippet = None;
    }
    let [old, new] = values.map(Option::unwrap_or_default);
    if old.is_empty() && new.is_empty() {
        return;
    }
    let mut redactor = Redactor::default();
    for (value, excerpt) in [&old, &new].into_iter().zip(around_difference(&old, &new)) {
        let parsed = value.parse().unwrap_or(Value::String(value.clone()));
        let pieces = excerpt.split('…').map(str::to_owned);
        for text in scalars(&parsed).into_iter().chain(pieces) {
            match text.len() {
                0 => {}
                DISTINCT.. => redactor.hide(&text),
                _ => ["\"", "`"]
                    .iter()
                    .for_each(|q| redactor.hide(&format!("{q}{text}{q}"))),
            }
        }
    }
    // A step that lacks its value cannot be followed.
    (finding.next_steps).retain(|step| redactor.text(step) == *step);
    let texts = [
        &mut finding.summary,
        &mut finding.title,
        &mut finding.explanation,
    ];
    for text in texts.into_iter().chain(&mut finding.origin_detail) {
        *text = redactor.text(text);
    }
}

/// Leaves only the attribute in each indented line of the form `attribute: old -> new`.
fn without_differences(detail: &str) -> String {
    let line = |line: &str| match line.split_once(": ") {
        Some((attribute, values)) if line.starts_with(' ') && values.contains(" -> ") => {
            format!("{attribute} changes")
        }
        _ => line.to_owned(),
    };
    Vec::from_iter(detail.lines().map(line)).join("\n")
}

/// Takes each value from a shell variable, so that a pasted command fails until that is set.
fn leave_values_to_the_shell(text: &mut String) {
    let clues = ["-var=", "-backend-config=", "TF_VAR_", "-var-file=<("];
    if !clues.iter().any(|clue| text.contains(clue)) {
        return;
    }
    let from_the_shell = |found: &Captures| {
        let start = found.get(1).map_or("-var-file", |start| start.as_str());
        let name = (found.get(2).or(found.get(3))).map_or("var_file", |name| name.as_str());
        let variable = name.replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        format!("{start}=\"${{{variable}:?}}\"")
    };
    let replaced = ASSIGNMENT
        .as_ref()
        .map(|a| a.replace_all(text, from_the_shell));
    *text = replaced.unwrap_or_default().into_owned();
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_keeps_its_names_and_loses_its_values() {
        for (printed, kept) in [
            ("plan -var=a=b -out=x", r#"plan -var=a="${a:?}" -out=x"#),
            (
                r"`x -var=a-b='it'\''s `x`'`.",
                r#"`x -var=a-b="${a_b:?}"`."#,
            ),
            (r#"-var=a="${a:?}""#, r#"-var=a="${a:?}""#),
            ("TF_VAR_a='' tfw", r#"TF_VAR_a="${TF_VAR_a:?}" tfw"#),
            (
                "-backend-config=key=a/b",
                r#"-backend-config=key="${key:?}""#,
            ),
            (
                "-backend-config=a.hcl -var-file=b",
                "-backend-config=a.hcl -var-file=b",
            ),
            (
                r#"-var-file=<(printf '%s\n' 'a = [1]' 'b = "it'\''s)"') -out=x"#,
                r#"-var-file="${var_file:?}" -out=x"#,
            ),
        ] {
            let mut text = printed.to_owned();
            leave_values_to_the_shell(&mut text);
            assert_eq!(text, kept);
        }
    }

    #[test]
    fn a_short_value_goes_where_it_is_quoted_and_the_same_word_stays() {
        for (old, spelt) in [
            (r#""the""#, r#""the""#),
            ("80", "`80`"),
            (r#"["the"]"#, r#"["the"]"#),
        ] {
            let mut finding = Finding {
                old_value: Some(old.into()),
                explanation: format!("It is {spelt} in the state."),
                next_steps: vec![format!("Write {spelt} there."), "Run the plan.".into()],
                ..Finding::default()
            };
            drop_values(&mut finding);
            assert!(!finding.explanation.contains(spelt), "{finding:?}");
            assert!(
                finding.explanation.ends_with(" in the state."),
                "{finding:?}"
            );
            assert_eq!(finding.next_steps, ["Run the plan."]);
        }
    }
}
