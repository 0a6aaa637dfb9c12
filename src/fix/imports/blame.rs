//! Which imports the errors of a failed trial are about. The engine gives them no resource.

use serde_json::Value;

use super::attempt::{Declined, Import};
use crate::model::{Address, Diagnostic};

const MOST_WORDS: usize = 40;

/// The imports of the batch that are certain to have failed, each with the reason.
pub fn failed<'a>(errors: &[Diagnostic], batch: &[Import<'a>]) -> Vec<(Import<'a>, Declined)> {
    let blame = |error| named(error, batch).map(move |import| (import.clone(), reason(error)));
    let blamed: Vec<_> = errors.iter().flat_map(blame).collect();
    let is_like_first = |error| errors.first().map(reason) == Some(reason(error));
    // As many copies of one error as there are imports leave none in doubt.
    let is_everyones = errors.len() == batch.len()
        && (errors.iter()).all(|error| error.address.is_none() && is_like_first(error));
    match blamed.is_empty() && is_everyones && batch.len() > 1 {
        true => (batch.iter().cloned())
            .zip(errors.iter().map(reason))
            .collect(),
        false => blamed,
    }
}

pub fn reason(error: &Diagnostic) -> Declined {
    let detail = Vec::from_iter(error.detail.split_whitespace().take(MOST_WORDS)).join(" ");
    match error.summary.as_str() {
        "Cannot import non-existent remote object" => Declined::Absent,
        summary if detail.is_empty() => Declined::Failed(summary.to_owned()),
        summary => Declined::Failed(format!("{summary}: {detail}")),
    }
}

/// Those whose address or type the error gives, or else the only one whose id it quotes.
fn named<'b, 'a>(
    error: &Diagnostic,
    batch: &'b [Import<'a>],
) -> impl Iterator<Item = &'b Import<'a>> + use<'b, 'a> {
    let text = format!("{}\n{}", error.summary, error.detail);
    let those = |test: &dyn Fn(&Import) -> bool| Vec::from_iter(batch.iter().filter(|i| test(i)));
    let named = those(&|import| {
        let address = import.lead.address.as_str();
        let is_of_type = |kind| text.contains(&format!(" {kind} doesn't support import"));
        error.address.as_deref() == Some(address)
            || text.contains(&Value::from(address).to_string())
            || Address::new(address)
                .resource_type()
                .is_some_and(is_of_type)
    });
    let quoted = those(&|import| {
        let marks = [('(', ')'), ('"', '"'), ('\'', '\'')];
        (marks.iter()).any(|(open, close)| text.contains(&format!("{open}{}{close}", import.id)))
    });
    match quoted[..] {
        [_] if named.is_empty() && error.address.is_none() => quoted.into_iter(),
        _ => named.into_iter(),
    }
}
