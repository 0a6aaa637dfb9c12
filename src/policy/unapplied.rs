//! The approved changes that a retry left unapplied although it exited 0. One more plan shows them.

use std::collections::{BTreeSet, HashSet};

use super::approved::Approved;
use super::progress::ApplyProgress;
use super::stop::Stop;
use crate::model::Action;
use crate::plan::{Change, Plan, format_path};

/// Requires that the verifying plan holds nothing that the run should have done.
pub fn require_none(
    plan: &Plan,
    approved: &Approved,
    progress: &ApplyProgress,
) -> Result<(), Stop> {
    let mut lines = Vec::new();
    for change in plan.pending() {
        let done = progress.of(&change.address);
        let unsettled = change.known_differences().into_iter();
        let unsettled = unsettled.filter(|value| done.was_inconsistent_at(&value.path));
        for path in unsettled.map(|value| format_path(&value.path)) {
            lines.push(format!("  {}: {path} still differs", change.address));
        }
    }
    // The engine drops an update whose unknown values turn out to be the old ones, every time.
    let is_certain = |c: &&Change| c.action != Action::Update || !c.known_differences().is_empty();
    let certain = plan.pending().filter(is_certain);
    let planned: HashSet<_> = certain.map(|change| &change.address).collect();
    let undone = approved.undone(progress).map(|c| c.address.clone());
    let mut lost: BTreeSet<_> = undone.filter(|address| planned.contains(address)).collect();
    lost.extend(approved.owed_replacements(&[], progress));
    for address in lost {
        lines.push(format!("  {address}: its approved change was not made"));
    }
    lines.is_empty().then_some(()).ok_or(Stop::Unapplied(lines))
}

/// Approved creates and deletes that never ran, and that the configuration no longer asks for. An
/// update is left out: the engine itself drops one whose values turn out to be the old ones.
pub fn lapsed<'a>(
    plan: &Plan,
    approved: &'a Approved,
    progress: &'a ApplyProgress,
) -> Vec<&'a str> {
    let planned: HashSet<_> = plan.pending().map(|change| &change.address).collect();
    let has_lapsed = |c: &&Change| c.action != Action::Update && !planned.contains(&c.address);
    let lapsed = approved.undone(progress).filter(has_lapsed);
    lapsed.map(|change| change.address.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::catalog::Finding;
    use crate::model::Operation;
    use crate::plan::Values;
    use crate::policy::curable::tests::inconsistent;
    use crate::policy::progress::tests::step;

    fn after_update(remaining: &str, finished: bool) -> Result<(), Stop> {
        let error = Finding {
            attribute: Some("size".to_owned()),
            ..inconsistent("a.a")
        };
        let mut progress = ApplyProgress::default();
        progress.record(&[step("a.a", Operation::Update, finished)], &[error]);
        let update = Change::bare("a.a", Action::Update);
        let values = Values {
            before: json!({remaining: 1}),
            after: json!({remaining: 2}),
            ..Values::default()
        };
        let plan = Plan {
            changes: vec![Change {
                values: Some(values.into()),
                ..update.clone()
            }],
            ..Plan::default()
        };
        require_none(&plan, &Approved::new([update]), &progress)
    }

    #[test]
    fn only_the_failed_attribute_or_a_lost_change_fails_the_run() {
        let unapplied = |line: &str| Err(Stop::Unapplied(vec![format!("  a.a: {line}")]));
        assert_eq!(after_update("size", true), unapplied("size still differs"));
        let lost = unapplied("its approved change was not made");
        assert_eq!(after_update("tags", false), lost);
        assert_eq!(after_update("tags", true), Ok(()));
    }
}
