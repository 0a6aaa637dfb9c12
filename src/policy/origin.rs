//! Where the value of an inconsistent plan came from. The engine names the resource that noticed,
//! which is seldom the one at fault.

mod facts;
mod suspects;
#[cfg(test)]
mod tests;
mod wording;

pub use facts::{ApplyFacts, WrittenObject, writes};

use crate::catalog::{AssumedOrigin, Finding};
use crate::model::Address;
use crate::plan::parse_path;
use crate::source::inputs::{Argument, SourceLine};
use suspects::{Culprit, Fit, Inquiry, Standing, Suspect, is_built_in};

/// Whether the error says that a value or an action changed between the plan and the apply.
pub fn is_traceable(error: &Finding) -> bool {
    let is_final_plan = error.summary.ends_with("inconsistent final plan");
    (is_final_plan || call_of(error).is_some()) && assumed(error) != Some(AssumedOrigin::Engine)
}

/// The line of the function call whose result changed, if that is the error.
pub fn call_of(error: &Finding) -> Option<SourceLine> {
    let words: Vec<_> = error.detail.split_whitespace().collect();
    let is_call = error.summary.starts_with("Error in function call")
        && words.join(" ").contains("returned an inconsistent result");
    error.file.clone().zip(error.line).filter(|_| is_call)
}

/// Fills in the origin of each traceable error, and makes its prose agree with that.
pub fn name(errors: &mut [Finding], facts: &ApplyFacts) {
    let judge = |error| is_traceable(error).then(|| culprit(error, errors, facts));
    let culprits: Vec<_> = errors.iter().map(judge).collect();
    for (error, culprit) in errors.iter_mut().zip(culprits) {
        if let Some(culprit) = culprit {
            wording::tell(error, &culprit, &facts.versions);
        }
    }
}

fn assumed(error: &Finding) -> Option<AssumedOrigin> {
    error.guess.as_ref().map(|guess| guess.assumes)
}

fn culprit(error: &Finding, errors: &[Finding], facts: &ApplyFacts) -> Culprit {
    let inquiry = Inquiry::new(error, facts);
    if let Some(line) = call_of(error) {
        return strongest(inquiry.files(facts.calls.get(&line).into_iter().flatten()));
    }
    let Some(trace) = error.address.as_ref().and_then(|a| facts.traces.get(a)) else {
        return Culprit::OneOf(Vec::new());
    };
    let arguments_of = |error: &Finding| -> Vec<Argument> {
        let path = error.attribute.as_deref().map(parse_path);
        let arguments = path.iter().flat_map(|path| trace.arguments_at(path));
        arguments.cloned().collect()
    };
    let arguments = arguments_of(error);
    if !arguments.is_empty() {
        return of_argument(error, inquiry.arguments(&arguments), facts);
    }
    // What follows from an argument that changed has that argument's origin.
    let beside = errors.iter().filter(|other| other.address == error.address);
    let mut changed = Vec::new();
    for other in beside.filter(|other| is_traceable(other) && !arguments_of(other).is_empty()) {
        match culprit(other, &[], facts) {
            Culprit::Input(suspect) => changed.push(suspect),
            Culprit::OneOf(suspects) => changed.extend(suspects),
            Culprit::OwnProvider { .. } => {}
        }
    }
    match (changed.is_empty(), &error.attribute) {
        (false, _) => strongest(changed),
        (true, None) => of_argument(error, inquiry.arguments(&trace.arguments), facts),
        (true, Some(_)) => {
            let named = error.address.iter().flat_map(|a| facts.named_files.get(a));
            let files = inquiry.files(named.flatten());
            let settings = inquiry.arguments(&trace.provider);
            of_computed(error, inquiry.arguments(&trace.arguments), settings, files)
        }
    }
}

/// The culprit for a value that the configuration sets. One that was unknown when it was planned
/// may become anything, so such an input is never at fault: the provider that ignored it is.
fn of_argument(error: &Finding, suspects: Vec<Suspect>, facts: &ApplyFacts) -> Culprit {
    let blames_own = assumed(error) == Some(AssumedOrigin::OwnProvider);
    let (unknown, changed): (Vec<_>, Vec<_>) = suspects.into_iter().partition(|suspect| {
        suspect.standing == Standing::Unknown
            || (blames_own && suspect.standing == Standing::ProbablyUnknown)
    });
    let is_open = |suspect: &Suspect| !suspect.is_evident();
    if changed.is_empty() && !unknown.is_empty() && !is_built_in(error.provider.as_deref()) {
        return own_provider(error, false, unknown);
    }
    if changed.iter().all(is_open) && (blames_own || !unknown.is_empty()) {
        return Culprit::OneOf([changed, unknown].concat());
    }
    match strongest(changed) {
        Culprit::Input(suspect) => behind(suspect, error, facts),
        open => open,
    }
}

/// What lies behind a data source's attribute that only repeats one of its arguments. The engine
/// does not check those against the plan.
fn behind(mut suspect: Suspect, error: &Finding, facts: &ApplyFacts) -> Culprit {
    const LONGEST_CHAIN: usize = 10;
    for _ in 0..LONGEST_CHAIN {
        let Some((address, attribute)) = suspect.object() else {
            break;
        };
        let trace = facts.traces.get(address);
        let trace = trace.filter(|_| Address::new(address).is_data_source());
        let path = parse_path(attribute);
        let arguments = trace.iter().flat_map(|trace| trace.arguments_at(&path));
        let mut further = Inquiry::new(error, facts).arguments(arguments);
        further.retain(|other| other.standing != Standing::Unknown);
        match strongest(further) {
            Culprit::Input(other) => suspect = other,
            Culprit::OneOf(others) if !others.is_empty() => return Culprit::OneOf(others),
            _ => break,
        }
    }
    Culprit::Input(suspect)
}

/// The culprit for a value that the provider works out. Had an argument changed, the engine would
/// have said so, but it checks neither the provider's settings nor the files that arguments name.
fn of_computed(
    error: &Finding,
    arguments: Vec<Suspect>,
    mut settings: Vec<Suspect>,
    mut files: Vec<Suspect>,
) -> Culprit {
    let was_unknown = |suspect: &Suspect| suspect.may_have_been_unknown();
    let mut unknown: Vec<_> = arguments.into_iter().filter(was_unknown).collect();
    unknown.extend(settings.extract_if(.., |setting| was_unknown(setting)));
    settings.retain(|setting| setting.is_evident() && setting.fit != Fit::None);
    files.retain(|file| file.is_evident() && assumed(error) != Some(AssumedOrigin::OwnProvider));
    match (settings.is_empty(), files.is_empty(), unknown.is_empty()) {
        (false, ..) => strongest(settings),
        (true, false, true) => strongest(files),
        (true, false, false) => Culprit::OneOf([files, unknown].concat()),
        (true, true, _) => own_provider(error, true, unknown),
    }
}

/// Blames the named resource's provider, with those of the unknown inputs that bear most on the
/// attribute: `tags` on `tags_all`.
fn own_provider(error: &Finding, is_computed: bool, mut unknown_inputs: Vec<Suspect>) -> Culprit {
    let words = error.attribute.as_deref().unwrap_or_default();
    let words: Vec<_> = words.split(|c: char| !c.is_alphanumeric()).collect();
    let bearing = |input: &Suspect| {
        let is_akin = input.argument.split('_').any(|word| words.contains(&word));
        (is_akin, input.fit == Fit::Whole)
    };
    let most = unknown_inputs.iter().map(bearing).max();
    unknown_inputs.retain(|input| Some(bearing(input)) == most);
    Culprit::OwnProvider {
        is_computed,
        unknown_inputs: suspects::distinct(unknown_inputs),
    }
}

/// The one suspect with the most against it, or all those that tie.
fn strongest(mut suspects: Vec<Suspect>) -> Culprit {
    let most = suspects.iter().map(Suspect::weight).max();
    suspects.retain(|suspect| Some(suspect.weight()) == most);
    match &suspects::distinct(suspects)[..] {
        [only] if only.can_be_named() => Culprit::Input(only.clone()),
        several => Culprit::OneOf(several.to_vec()),
    }
}
