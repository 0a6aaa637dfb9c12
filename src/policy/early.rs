//! Whether a "not found", "denied" or "invalid" is only early: the service has not yet seen an
//! object or a grant that this run has just made. The same words are otherwise a wrong name.

#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::time::Duration;

use serde_json::Value;

use super::stop::Stop;
use crate::catalog::{Awaited, Backoff, Cure, Finding, PatternAction, Request, RetryKind};
use crate::diagnose::{Complaint, ComplaintKind, holds_whole, is_local_type, names_of};
use crate::model::Address;
use crate::plan::scalars;

/// How long an object counts as new, from the end of the attempt that made it.
pub const NEW_FOR: Duration = Duration::from_secs(5 * 60);

/// Five attempts then span a little under four minutes.
const WAIT: Backoff = Backoff {
    first: Duration::from_secs(15),
    max: Duration::from_secs(120),
};

/// An object that this run has just created, or a grant that it has just created or changed.
#[derive(Debug)]
pub struct NewObject<'a> {
    pub address: &'a str,
    grants_access: bool,
    names: Vec<String>,
    /// All its values, in lower case.
    values: String,
}

/// The resource that an error hit.
#[derive(Debug, Default)]
pub struct Failing<'a> {
    /// Its values as far as the approved plan shows them.
    pub planned: Value,
    /// The objects that its own block refers to, directly or through a conduit.
    pub refers_to: HashSet<&'a str>,
    /// Those, and all that they depend on in turn.
    pub depends_on: HashSet<&'a str>,
}

/// The object that an error is early for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Lag<'a> {
    pub address: &'a str,
    pub link: LagLink,
}

/// What ties an error to a new object.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LagLink {
    /// The service names it.
    Named,
    /// The service names nothing, and the call was made on it.
    Mentioned,
    /// It is a grant that the resource depends on.
    Grant,
}

impl<'a> NewObject<'a> {
    /// None for an object that no service has to see.
    pub fn new(address: &'a str, attributes: &Value, grants_access: bool) -> Option<Self> {
        (!is_local_type(type_of(address))).then(|| Self {
            address,
            grants_access,
            names: names_of(attributes),
            values: lower_case_values(attributes),
        })
    }
}

/// The new object that the error is early for, if the run shows one. `is_hoped` says that its
/// pattern takes these very words for a sign of that.
pub fn find_lag<'a>(
    complaint: &Complaint,
    is_hoped: bool,
    failing: &Failing,
    mut new: Vec<&NewObject<'a>>,
) -> Option<Lag<'a>> {
    if complaint.kind.is_none() && !is_hoped {
        return None;
    }
    let is_upstream = |object: &&NewObject| failing.depends_on.contains(object.address);
    let is_referred_to = |object: &&NewObject| failing.refers_to.contains(object.address);
    // The nearest come first, and a grant before the object that it shares a name with.
    new.sort_by_key(|o| (!is_referred_to(o), !is_upstream(o), !o.grants_access));
    let first = |link, test: &dyn Fn(&&NewObject) -> bool| {
        let address = new.iter().copied().find(test)?.address;
        Some(Lag { address, link })
    };

    let own_names = names_of(&failing.planned);
    let is_telling = |object: &NewObject, name: &String| {
        let is_clear = name.len() > 3 && !own_names.contains(name);
        // A plain word may be in any sentence.
        let is_rare = name.len() > 7 && !name.chars().all(char::is_alphabetic);
        match is_upstream(&object) {
            true => is_clear || complaint.speaks_of(type_of(object.address)),
            false => is_clear && is_rare,
        }
    };
    let planned = lower_case_values(&failing.planned);
    let is_ours = |text: &str| {
        let is_its_path = |name: &String| text.rsplit('/').next() == Some(name);
        (new.iter()).any(|o| holds_whole(&o.values, text) || o.names.iter().any(is_its_path))
    };
    let is_denied = complaint.kind == Some(ComplaintKind::Denied);
    // A denial names the caller and the target, whatever it lacks.
    let others = complaint.particulars(&planned).filter(|_| !is_denied);
    let others = others.filter(|other| !is_ours(other) && !own_names.iter().any(|n| n == other));
    let first_other = others
        .filter_map(|other| complaint.position_of(other))
        .min();

    // What is named first is what is missing. What follows is where it was looked for.
    let is_subject = |name: &str| {
        let position = complaint.position_of(name);
        position.is_some_and(|own| first_other.is_none_or(|other| own <= other))
    };
    let is_called = |object: &NewObject, holds: &dyn Fn(&str) -> bool| {
        (object.names.iter()).any(|name| holds(name) && is_telling(object, name))
    };
    let mut arguments = failing.planned.as_object().into_iter().flatten();
    let blames_argument = complaint.kind == Some(ComplaintKind::Invalid)
        && !is_hoped
        && arguments.any(|(name, value)| {
            let values = lower_case_values(value);
            complaint.speaks_of_argument(name) && !values.lines().all(is_ours)
        });
    let named = first(LagLink::Named, &|o| is_called(o, &is_subject));
    if named.is_some() || first_other.is_some() || blames_argument {
        return named;
    }
    let is_missing = complaint.kind == Some(ComplaintKind::NotFound);
    let is_mentioned =
        |o: &&NewObject| is_upstream(o) && is_called(o, &|name| complaint.mentions(name));
    // In a new stack nearly everything depends on some grant, so a distant one counts only for an
    // error that is about access.
    let is_near = |o: &&NewObject| is_referred_to(o) || (is_upstream(o) && (is_denied || is_hoped));
    first(LagLink::Grant, &|o| o.grants_access && is_near(o))
        .or_else(|| first(LagLink::Mentioned, &|o| is_missing && is_mentioned(o)))
}

/// Whether the object only passes on what it depends on, as a data source or a `time_sleep` does.
pub fn is_conduit(address: Address) -> bool {
    address.is_data_source() || address.resource_type().is_some_and(is_local_type)
}

/// What an early error shows of the failed request of a resource of this type. A read of what a create
/// has just made can be denied, or find nothing, as well as the create itself.
pub fn request(complaint: &Complaint, lag: Lag, resource_type: &str) -> Request {
    let is_about_another = || {
        lag.link == LagLink::Named
            && (!complaint.speaks_of(resource_type) || type_of(lag.address) == resource_type)
    };
    let is_no_read = match complaint.kind {
        // Which call that is, is weighed as for any error.
        _ if complaint.names_call => true,
        Some(ComplaintKind::NotFound) => is_about_another(),
        Some(ComplaintKind::Denied) => complaint.denies_create(),
        Some(ComplaintKind::Invalid) | None => true,
    };
    match complaint.has_refusing_status && is_no_read {
        true => Request::Refused,
        false => Request::Unknown,
    }
}

/// Makes the error one that is retried, and says what for. `request` counts where its pattern was a stop.
pub fn wait_for(error: &mut Finding, lag: Lag, request: Request) {
    let address = lag.address;
    let reason = match lag.link {
        LagLink::Named | LagLink::Mentioned => format!("The error names {address}"),
        LagLink::Grant => format!("This depends on the access that comes with {address}"),
    };
    let reason = format!(
        "{reason}, which this run has just applied, and a service can take some minutes to see that."
    );
    if error.pattern.is_none() {
        error.title = format!("the service may not see {address} yet");
        error.explanation = reason;
        error.next_steps = vec![format!(
            "If it lasts, go by the engine's message, and check {address} in the service itself."
        )];
    } else if error.action == PatternAction::Retry {
        error.explanation = format!("{reason} {}", error.explanation);
    } else {
        error.explanation = format!("{reason} If it lasts: {}", error.explanation);
    }
    let cure = error.cure.get_or_insert(Cure {
        request,
        ..Cure::default()
    });
    cure.kind = RetryKind::Backoff(match cure.kind {
        RetryKind::Backoff(own) if own.first > WAIT.first => own,
        _ => WAIT,
    });
    cure.awaits = Some(Awaited::Object(address.to_owned()));
    error.action = PatternAction::Retry;
}

/// Requires that no error whose retry rests on hope alone has been retried before.
pub fn require_grounds(errors: &[Finding], earlier: &[Finding]) -> Result<(), Stop> {
    fn place(error: &Finding) -> impl std::hash::Hash + Eq {
        (&error.pattern, &error.address, &error.file, error.line)
    }
    let seen: HashSet<_> = earlier.iter().map(place).collect();
    let mut hoped = errors.iter().filter(|error| is_only_hoped(error));
    match hoped.find(|error| seen.contains(&place(error))) {
        Some(error) => Err(Stop::NotEarly(error.address.clone())),
        None => Ok(()),
    }
}

/// Whether the error is retried in the hope that it is early, with nothing to show for it.
pub fn is_only_hoped(error: &Finding) -> bool {
    (error.cure.as_ref()).is_some_and(|cure| cure.awaits == Some(Awaited::Nothing))
}

fn type_of(address: &str) -> &str {
    Address::new(address).resource_type().unwrap_or_default()
}

fn lower_case_values(attributes: &Value) -> String {
    scalars(attributes).join("\n").to_lowercase()
}
