//! Digests of the values that a run's advice was about. The history holds no value, yet `tfw fix`
//! must tell that very diff from a later edit to the same attribute.

use std::collections::BTreeMap;

use super::{History, PastRun, Salt};
use crate::catalog::{Finding, PatternAction};
use crate::report::Record;
use crate::source::names_a_credential;

/// Each takes about 100 bytes of its run.
const MOST_DIGESTS: usize = 1_000;

/// For each attribute, the values in the latest advice on it.
pub struct AdvisedValues {
    salt: Salt,
    digests: BTreeMap<String, [String; 2]>,
}

impl AdvisedValues {
    /// What to keep with a run, by the digest of each attribute.
    pub fn digests(record: &Record, history: &History) -> BTreeMap<String, [String; 2]> {
        let advice = (record.findings.iter()).filter(|f| f.action == PatternAction::Advise);
        let advice = advice.filter(|f| !f.attribute.as_deref().is_some_and(names_a_credential));
        let valued =
            advice.filter_map(|f| Some((f, [f.old_value.as_ref()?, f.new_value.as_ref()?])));
        let valued = Vec::from_iter(valued.take(MOST_DIGESTS));
        let Some(salt) = (!valued.is_empty()).then(|| history.salt()).flatten() else {
            return BTreeMap::new();
        };
        let entry = |(finding, values): (_, [&String; 2])| {
            let values = values.map(|value| digest(&salt, finding, value));
            (digest(&salt, finding, ""), values)
        };
        valued.into_iter().map(entry).collect()
    }

    pub fn of(history: &History) -> Option<Self> {
        let oldest_first = history.read().ok()?.runs.into_iter().rev();
        Some(Self {
            digests: (oldest_first.flat_map(|run: PastRun| run.value_digests)).collect(),
            salt: history.salt()?,
        })
    }

    /// Whether the finding's old and its new value were these. None if neither was shown.
    pub fn were(&self, finding: &Finding, values: [&str; 2]) -> Option<[bool; 2]> {
        let kept = self.digests.get(&digest(&self.salt, finding, ""))?;
        Some([0, 1].map(|side| kept[side] == digest(&self.salt, finding, values[side])))
    }
}

fn digest(salt: &Salt, finding: &Finding, value: &str) -> String {
    let [address, attribute] = [&finding.address, &finding.attribute].map(Option::as_deref);
    salt.digest(&[
        address.unwrap_or_default(),
        attribute.unwrap_or_default(),
        value,
    ])
}
