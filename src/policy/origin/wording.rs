//! Puts a culprit into a finding: its origin, a sentence, and advice that fits.

use std::collections::BTreeMap;

use super::suspects::{Culprit, Promise, Standing, Subject, Suspect, distinct};
use crate::catalog::{AssumedOrigin, Finding, Origin};
use crate::model::Address;
use crate::policy::timeline::FileAge;

type LockedVersions = BTreeMap<String, String>;

/// What a known origin has to say, in place of a pattern's guess.
struct Account {
    origin: Origin,
    sentence: String,
    explanation: &'static str,
    steps: Vec<String>,
}

pub fn tell(error: &mut Finding, culprit: &Culprit, versions: &LockedVersions) {
    let (account, confirms) = match culprit {
        Culprit::Input(suspect) => (of_input(suspect, versions), None),
        Culprit::OwnProvider {
            is_computed,
            unknown_inputs,
        } => (
            of_own_provider(error, *is_computed, unknown_inputs, versions),
            Some(AssumedOrigin::OwnProvider),
        ),
        Culprit::OneOf(suspects) => {
            error.origin = Some(shared_origin(suspects));
            error.origin_detail = candidates(&distinct(suspects.clone()));
            return;
        }
    };
    error.origin = Some(account.origin);
    error.origin_detail = Some(account.sentence);
    let Some(guess) = error.guess.take().filter(|g| Some(g.assumes) != confirms) else {
        return;
    };
    error.explanation = (error.explanation).replacen(&guess.explanation, account.explanation, 1);
    error.next_steps.retain(|step| !guess.steps.contains(step));
    error.next_steps.splice(0..0, account.steps);
    if guess.assumes == AssumedOrigin::OwnProvider {
        // They are about the fault that the pattern assumed.
        error.links.clear();
    }
    if let (Some(attribute), Some(_), Some(_)) =
        (&error.attribute, &error.old_value, &error.new_value)
    {
        error.title = format!("{attribute} changed during the apply");
    }
}

fn of_input(suspect: &Suspect, versions: &LockedVersions) -> Account {
    let (named, is_evident) = (with_line(suspect), suspect.is_evident());
    let sentence = |how: &str| match is_evident {
        true => format!("It comes from {named}, which {how}."),
        false => format!(
            "It probably comes from {named}, which {how}. No other input was seen to change."
        ),
    };
    let Subject::Attribute {
        address,
        name,
        provider,
    } = &suspect.subject
    else {
        let path = spell(&suspect.subject);
        let (how, step) = match suspect.standing {
            Standing::File(FileAge::WrittenByRun) => (
                "was written during the apply",
                format!(
                    "To stop it recurring, write {path} before the plan. If the apply must write \
                     it, take the value from the resource that does, or from a data source with \
                     `depends_on`."
                ),
            ),
            standing => (
                match standing {
                    Standing::File(FileAge::WrittenByOthers) => {
                        "was written after the plan was made"
                    }
                    _ if is_evident => "is not as the plan found it",
                    _ => "may not be as the plan found it",
                },
                format!("To stop it recurring, give the plan and the apply the same {path}."),
            ),
        };
        return Account {
            origin: Origin {
                path: Some(path),
                ..Origin::default()
            },
            sentence: sentence(how),
            explanation: "A file is read for the plan and again for the apply, and the two must \
                          agree. No provider is at fault. A new plan reads the file as it is now.",
            steps: vec![step],
        };
    };
    let how = match suspect.standing {
        Standing::Unchanged if !is_evident => {
            "planned as unchanged in an object that it then wrote"
        }
        Standing::Differs(Promise::Unchanged) | Standing::Unchanged => {
            "planned as unchanged and then changed"
        }
        Standing::Differs(Promise::Empty) => "planned as empty and then filled in",
        Standing::Differs(Promise::Value) => "planned with one value and then gave another",
        _ => "set during the apply",
    };
    let mut steps = vec![format!(
        "To stop it recurring, upgrade {}, or report to its maintainers that it should plan {name} \
         of {} as unknown.",
        with_version(provider.as_deref(), versions),
        Address::new(address).resource_type().unwrap_or(address),
    )];
    steps.push(match Address::new(address).is_data_source() {
        true => format!(
            "If this configuration manages what {address} looks up, refer to that resource instead."
        ),
        false => format!(
            "Until then, take the value from an attribute that the plan shows as `(known after \
             apply)`, or change {address} in an apply of its own."
        ),
    });
    Account {
        origin: Origin {
            address: Some(address.clone()),
            attribute: Some(name.clone()),
            provider: provider.clone(),
            path: None,
        },
        sentence: sentence(&format!("{} {how}", short(provider.as_deref()))),
        explanation: "A provider must plan as unknown whatever the apply may change. The engine \
                      notices only where the value is used, and so names that resource. Unless the \
                      value changes with every apply, a new plan should be right.",
        steps,
    }
}

fn of_own_provider(
    error: &Finding,
    is_computed: bool,
    unknown: &[Suspect],
    versions: &LockedVersions,
) -> Account {
    let provider = short(error.provider.as_deref());
    let verb = if is_computed { "computed" } else { "planned" };
    let mut sentence = format!("It is {verb} by this resource's own provider, {provider}");
    let mut steps = vec![format!(
        "To stop it recurring, upgrade {}, or report this error to its maintainers.",
        with_version(error.provider.as_deref(), versions)
    )];
    if !unknown.is_empty() {
        let in_argument = |input: &Suspect| format!("{} in {}", with_line(input), input.argument);
        let is_shown = unknown
            .iter()
            .all(|input| input.standing == Standing::Unknown);
        sentence += &format!(
            ", and {} {}{} unknown at plan time",
            listed(unknown.iter().map(in_argument), "and"),
            if unknown.len() == 1 { "was" } else { "were" },
            if is_shown { "" } else { " probably" },
        );
        let mut arguments: Vec<_> = unknown.iter().map(|input| input.argument.clone()).collect();
        arguments.dedup();
        steps.push(format!(
            "Until then, build {} from values that are known at plan time, such as variables.",
            listed(arguments.into_iter(), "and")
        ));
    }
    Account {
        origin: Origin {
            address: error.address.clone(),
            attribute: error.attribute.clone(),
            provider: error.provider.clone(),
            path: None,
        },
        sentence: sentence + ".",
        explanation: "A provider plans each resource again during the apply, and must keep to all \
                      that it gave as known the first time. Unless it answers differently every \
                      time, a new plan should be right.",
        steps,
    }
}

/// The resource and its provider, where all the candidates are evident and are its attributes.
fn shared_origin(suspects: &[Suspect]) -> Origin {
    let origin = |suspect: &Suspect| match &suspect.subject {
        Subject::Attribute {
            address, provider, ..
        } if suspect.is_evident() && suspect.can_be_named() => Origin {
            address: Some(address.clone()),
            provider: provider.clone(),
            ..Origin::default()
        },
        _ => Origin::default(),
    };
    let first = suspects.first().map(origin);
    let shared = first.filter(|first| suspects.iter().all(|other| origin(other) == *first));
    shared.unwrap_or_default()
}

fn candidates(suspects: &[Suspect]) -> Option<String> {
    let named = listed(suspects.iter().map(with_line), "or");
    match suspects {
        [] => None,
        [_] => Some(format!("It may come from {named}.")),
        _ => Some(format!(
            "It may come from {named}. The run does not show which."
        )),
    }
}

fn spell(subject: &Subject) -> String {
    match subject {
        Subject::Attribute { address, name, .. } => format!("{address}.{name}"),
        Subject::File(path) => path.as_deref().unwrap_or("a file").to_owned(),
        Subject::Function(name) => format!("{name}()"),
    }
}

fn with_line(suspect: &Suspect) -> String {
    let line = suspect
        .line
        .iter()
        .map(|(file, line)| format!(" ({file}:{line})"));
    spell(&suspect.subject) + &line.collect::<String>()
}

/// `a, b and c`, with a count in place of all beyond the first few.
fn listed(items: impl Iterator<Item = String>, word: &str) -> String {
    const MOST: usize = 4;
    let mut items: Vec<_> = items.collect();
    if items.len() > MOST {
        let more = items.drain(MOST - 1..).count();
        items.push(format!("{more} more"));
    }
    let last = items.pop().unwrap_or_default();
    match items.is_empty() {
        true => last,
        false => format!("{} {word} {last}", items.join(", ")),
    }
}

/// The provider without its host. Terraform 0.12 writes `-` for the namespace.
fn short(provider: Option<&str>) -> &str {
    let source = provider.unwrap_or("its provider");
    let (host, rest) = source.split_once('/').unwrap_or_default();
    let name = if host.contains('.') { rest } else { source };
    name.trim_start_matches("-/")
}

fn with_version(provider: Option<&str>, versions: &LockedVersions) -> String {
    let version = provider.and_then(|source| versions.get(source));
    let version = version.map(|version| format!(" from {version}"));
    short(provider).to_owned() + &version.unwrap_or_default()
}
