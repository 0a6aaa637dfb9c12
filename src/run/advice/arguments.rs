//! The arguments of a resource or of the backend, from the best source that has each.

use serde_json::{Map, Value};

use super::known::KnownToRun;
use crate::engine::Flag;
use crate::plan::{Segment, Side, parse_path};
use crate::policy::approval::AppliedValue;
use crate::source::{Configuration, read_values};

/// Stands for a value that is set, but secret or not known. Nothing that holds a control character
/// is shown, so no id is built around it.
const UNTOLD: &str = "\0";

/// The arguments of a new object are the approved plan's. Those of any other are the state's. The
/// configuration gives the rest, and those that a retry's plan changed.
pub fn of_resource(
    known: &KnownToRun,
    configuration: &Configuration,
    address: &str,
    new_values: Option<&[AppliedValue]>,
) -> Value {
    let untold = Value::from(UNTOLD);
    let configured = configuration.arguments(address, known, &untold);
    let mut all = configured.clone();
    let planned = known.run.approved.changes().at(address);
    if let Some(values) = planned.and_then(|change| change.values.as_ref()) {
        overlay(&mut all, values.after());
    } else if let Some(printed) = planned.and_then(|change| change.printed.as_ref()) {
        overlay(&mut all, Side::plain(&printed.after(&untold)));
    }
    let Some(new_values) = new_values else {
        overlay(&mut all, Side::plain(&known.stored(address)));
        return all;
    };
    for changed in new_values.iter().filter(|new| new.address == address) {
        if let Some(Segment::Key(name)) = parse_path(&changed.attribute).first()
            && let Some(slot) = all.get_mut(name).filter(|slot| **slot != untold)
        {
            *slot = configured.get(name).unwrap_or(&untold).clone();
        }
    }
    all
}

/// Puts what `known` gives over `slot`, with a block's list of one as that one.
fn overlay(slot: &mut Value, known: Side) {
    match known.value {
        _ if known.is_sensitive() => *slot = UNTOLD.into(),
        Value::Null => {}
        Value::Array(items) if matches!(items[..], [Value::Object(_)]) => {
            overlay(slot, known.child(&Segment::Index(0)));
        }
        Value::Object(members) => {
            let mut all = match slot.take() {
                Value::Object(own) => own,
                _ => Map::new(),
            };
            for name in members.keys() {
                all.entry(name).or_insert(Value::Null);
            }
            for (name, member) in &mut all {
                overlay(member, known.child(&Segment::Key(name.clone())));
            }
            *slot = all.into();
        }
        _ if known.holds_sensitive() => *slot = UNTOLD.into(),
        value => *slot = value.clone(),
    }
}

/// The backend's type and settings, with the `key` of this workspace's state.
pub fn of_backend(known: &KnownToRun, configuration: &Configuration) -> Option<(String, Value)> {
    let (invocation, workdir) = (&known.run.client.invocation, &known.run.client.workdir);
    // An `init` that fails has not stored what it was given.
    let (kind, mut settings) = if invocation.subcommand() == Some("init") {
        let (kind, mut settings) = configuration.backend(known, &UNTOLD.into())?;
        let is_setting = |flag: &&Flag| flag.name == "backend-config";
        for flag in invocation.flags().iter().filter(is_setting) {
            let own = settings.as_object_mut()?;
            own.extend(flag.assignment().map(|(name, text)| (name, text.into())));
            let file = flag.input_file().map(|f| invocation.directory().join(f));
            own.extend(file.iter().flat_map(|file| read_values(file)));
        }
        (kind, settings)
    } else {
        let stored = workdir.backend();
        (
            stored["type"].as_str()?.to_owned(),
            stored["config"].clone(),
        )
    };
    let prefix = settings["workspace_key_prefix"].as_str().unwrap_or("env:");
    let key = match (settings["key"].as_str(), &*kind, workdir.workspace()) {
        (None, ..) | (_, _, "default") => return Some((kind, settings)),
        (Some(key), "s3", name) if prefix.is_empty() => format!("{name}/{key}"),
        (Some(key), "s3", name) => format!("{prefix}/{name}/{key}"),
        (Some(key), "azurerm", name) => format!("{key}env:{name}"),
        _ => UNTOLD.to_owned(),
    };
    *settings.get_mut("key")? = key.into();
    Some((kind, settings))
}
