//! The events of `-json` output, and the document of `validate -json`.

use serde::Deserialize;
use serde_json::{Value, json};

use super::AnnouncedChange;
use super::errors::location::Location;
use super::errors::raw::RawError;
use super::lines::plain;
use super::printed_plan::Totals;
use super::progress::{ProgressEvent, ProgressLine};
use super::text::contains_any;
use super::value_changes::tree::quoted;
use crate::model::{Action, Operation, Reason};

/// One event, with the members that tfw uses of every type.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct JsonEvent {
    #[serde(rename = "type")]
    pub kind: String,
    #[serde(rename = "@message")]
    pub message: String,
    pub terraform: Option<String>,
    pub tofu: Option<String>,
    hook: Option<EventChange>,
    change: Option<EventChange>,
    // The rare members stay untyped.
    changes: Value,
    outputs: Value,
    diagnostic: Value,
    diagnostics: Vec<Value>,
}

impl JsonEvent {
    /// Whether the line is one of the frequent events that tell tfw nothing. The type comes last.
    pub fn is_uninformative(line: &str) -> bool {
        line.ends_with("_progress\"}") || line.ends_with("\"refresh_complete\"}")
    }

    /// Whether the line holds output values or a script's output, and so may be cut with no loss.
    pub fn is_bulk(line: &str) -> bool {
        line.starts_with("{\"@level\":\"info\"")
            && contains_any(line, &["\"@message\":\"Outputs: ", "-exec): "])
    }

    /// What can be had from an error event that was cut short or damaged.
    pub fn salvage(line: &str) -> Option<RawError> {
        let string = |key: &str| {
            let (_, value) = line.split_once(key)?;
            let value = value.trim_start();
            let whole = quoted(value).map(|(string, _)| string);
            Some(whole.unwrap_or_else(|| value.trim_start_matches('"').replace("\\\"", "\"")))
        };
        let message = string("\"@message\":")?;
        as_error(&json!({
            "severity": string("\"@level\":")?,
            "summary": message.strip_prefix("Error: ")?,
            "detail": string("\"detail\":"),
            "address": string("\"address\":"),
        }))
    }

    pub fn errors(&self) -> impl Iterator<Item = RawError> {
        (std::iter::once(&self.diagnostic).chain(&self.diagnostics)).filter_map(as_error)
    }

    /// What a summary is of: `plan`, `apply` or `destroy`.
    pub fn summarised(&self) -> Option<&str> {
        self.changes["operation"].as_str()
    }

    pub fn totals(&self) -> Option<Totals> {
        Totals::deserialize(&self.changes).ok()
    }

    pub fn planned_change(&self) -> Option<AnnouncedChange> {
        let change = self.change.as_ref()?;
        // OpenTofu lists the ephemeral resources that it will open, which change nothing.
        (change.action != "open").then(|| change.announced())
    }

    pub fn changes_outputs(&self) -> bool {
        let outputs = self.outputs.as_object().into_iter().flatten();
        let mut actions = outputs.filter_map(|(_, output)| output["action"].as_str());
        actions.any(|action| action != "noop")
    }

    pub fn progress(&self) -> Option<ProgressLine<'static>> {
        let hook = self.hook.as_ref()?;
        let operation = || Operation::deserialize(&hook.action).ok();
        let event = match self.kind.as_str() {
            "refresh_start" => ProgressEvent::Refreshing,
            "provision_start" => ProgressEvent::Provisioning,
            "apply_start" => ProgressEvent::Began(operation()?),
            "apply_complete" => ProgressEvent::Finished(operation()?),
            "apply_errored" => ProgressEvent::Failed(operation()?),
            _ => return None,
        };
        Some(ProgressLine {
            address: one_line(&hook.resource.addr).into(),
            deposed: None,
            event,
            message: "",
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EventChange {
    resource: EventResource,
    previous_resource: Option<EventResource>,
    /// A string, except in the events of an invoked action.
    action: Value,
    reason: String,
    importing: Option<serde::de::IgnoredAny>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct EventResource {
    addr: String,
}

impl EventChange {
    fn announced(&self) -> AnnouncedChange {
        let action = match self.action.as_str().unwrap_or_default() {
            "noop" | "move" | "import" => Action::NoOp,
            "create" => Action::Create,
            "read" => Action::Read,
            "update" => Action::Update,
            "replace" => Action::Replace,
            "delete" => Action::Delete,
            "remove" | "forget" => Action::Forget,
            _ => Action::Other,
        };
        let reason = match self.reason.as_str() {
            "tainted" => Some(Reason::Tainted),
            "requested" => Some(Reason::Requested),
            "replace_triggered_by" => Some(Reason::Triggered),
            "cannot_update" => Some(Reason::CannotUpdate),
            other if other.starts_with("delete_because_") && action == Action::Delete => {
                Some(Reason::NotInConfiguration)
            }
            _ => None,
        };
        AnnouncedChange {
            previous_address: self.previous_resource.as_ref().map(|r| one_line(&r.addr)),
            reason,
            importing: self.importing.is_some() || self.action == "import",
            ..AnnouncedChange::new(&one_line(&self.resource.addr), action)
        }
    }
}

/// None for a warning.
fn as_error(diagnostic: &Value) -> Option<RawError> {
    if !diagnostic.is_object() || diagnostic["severity"] == "warning" {
        return None;
    }
    let text = |key| plain(diagnostic[key].as_str().unwrap_or_default());
    let field = |path| diagnostic.pointer(path)?.as_str().map(one_line);
    let summary = text("summary");
    let (first, more) = (summary.trim().split_once('\n')).unwrap_or((summary.trim(), ""));
    Some(RawError {
        summary: first.to_owned(),
        body: format!("{more}\n\n{}", text("detail")),
        location: Location {
            subject: field("/address"),
            file: field("/range/filename"),
            line: u32::deserialize(&diagnostic["range"]["start"]["line"]).ok(),
            block: field("/snippet/context"),
            source: field("/snippet/code"),
        },
    })
}

fn one_line(text: &str) -> String {
    plain(text).replace(['\n', '\t'], " ")
}
