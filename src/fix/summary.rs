//! What `tfw fix` says of the diffs that it knows of: which edits it found, and why any has none.

use super::fixer::FixOptions;
use super::remark::{Remark, list};
use crate::catalog::Finding;
use crate::model::Action;
use crate::perpetual::{
    DiffCause, KnownDiff, NoEntry, Problem, Proof, Proposal, Rejection, Search,
};
use crate::plan::Plan;
use crate::report::counted;

pub struct FixSummary<'a> {
    pub search: &'a Search<'a>,
    /// One for each problem.
    pub withheld: &'a [Withheld<'a>],
    pub options: FixOptions,
}

/// What was not tried for a problem.
pub struct Withheld<'a> {
    /// The edits that were not allowed.
    pub edits: Vec<Proposal<'a>>,
    pub obstacle: Option<NoEntry>,
}

type ProblemCase<'a> = (&'a Problem<'a>, &'a Withheld<'a>);

impl<'a> FixSummary<'a> {
    pub fn remarks(&self) -> Vec<Remark> {
        let problems = self.search.problems.iter().zip(self.withheld);
        let (solved, open): (Vec<_>, Vec<_>) = problems.partition(|(problem, _)| problem.is_solved);
        let with = |is_it: fn(Proof) -> bool| {
            Vec::from_iter((open.iter().copied()).filter(|(problem, _)| is_it(problem.diff.proof)))
        };
        let perpetual = with(|proof| !matches!(proof, Proof::Drift | Proof::Trigger));
        let mut remarks = Vec::new();
        if !perpetual.is_empty() {
            let advice = perpetual.iter().map(|(problem, _)| advice(problem));
            remarks.push(Remark::Advice(advice.collect()));
            let headline = format!(
                "no edit for {}:",
                counted(perpetual.len(), "perpetual diff")
            );
            remarks.push(Remark::Open(list(
                &headline,
                perpetual.iter().map(why_open),
            )));
        }
        let outside = with(|proof| proof == Proof::Drift);
        if !outside.is_empty() {
            let values = counted(outside.len(), "value");
            let headline = format!(
                "no edit for {values} that something else has set, which the next apply undoes:"
            );
            remarks.push(Remark::Open(list(&headline, outside.iter().map(why_open))));
        }
        let triggers = with(|proof| proof == Proof::Trigger);
        if !triggers.is_empty() {
            let lines = triggers.iter().map(|(problem, _)| {
                let diff = &problem.diff;
                format!("{}: {}", subject(diff), source_of(&diff.cause))
            });
            let headline = "there is nothing to fix in what is meant to fire in every run:";
            remarks.push(Remark::Done(list(headline, lines)));
        }
        if !solved.is_empty() {
            remarks.extend(self.successes(&solved));
        }
        remarks
    }

    fn successes(&self, solved: &[ProblemCase]) -> Vec<Remark> {
        let is_one_off = |(problem, _): &ProblemCase| problem.diff.proof == Proof::Drift;
        let diffs = match solved.iter().any(is_one_off) {
            true => counted(solved.len(), "diff"),
            false => counted(solved.len(), "perpetual diff"),
        };
        let outputs = self.search.moved_outputs.join(", ");
        let headline = match self.options.write {
            true if !outputs.is_empty() => format!(
                "fixed {diffs}. A new plan confirms it. The ignored values reach these outputs: {outputs}."
            ),
            true => format!("fixed {diffs}. A new plan confirms it, and holds nothing new."),
            false => format!("found edits for {diffs}; add `--write` to make and check them."),
        };
        let lines = solved.iter().map(|(problem, _)| self.how_solved(problem));
        let mut remarks = vec![Remark::Done(list(&headline, lines))];
        if self.search.kept.iter().any(Proposal::ignores) {
            let warning = "an `ignore_changes` entry also hides your own later edits to that \
                           value, in every instance of its block and every workspace.";
            remarks.push(Remark::Open(warning.to_owned()));
        }
        if solved.iter().any(is_one_off) {
            let warning = "what was seen once may be a change by hand. To undo it, apply without \
                           its entry.";
            remarks.push(Remark::Open(warning.to_owned()));
        }
        remarks
    }

    fn how_solved(&self, problem: &Problem) -> String {
        let kept = (problem.untried.iter()).find(|own| self.search.kept.contains(own));
        let how = kept.map(|kept| kept.remedy.describe());
        let how = how.unwrap_or("ended by another of the edits".to_owned());
        let doubt = match problem.diff.proof {
            Proof::Drift => " (seen once)",
            _ => "",
        };
        format!("{}{doubt}: {how}", subject(&problem.diff))
    }
}

/// What to say of a plan, if no stage had anything to say.
pub fn nothing_to_fix(plan: &Plan, has_no_record: bool) -> String {
    let changes = plan.pending().count();
    match changes {
        _ if has_no_record && plan.pending().any(|c| c.action == Action::Create) => format!(
            "the plan holds {} and tfw has no record of a run here, so there is nothing to fix.\n\
             To import what a failed apply found to exist, give its record with `--from`, or run \
             that apply through tfw.",
            counted(changes, "change")
        ),
        0 => "the plan holds no perpetual diff, so there is nothing to fix.".to_owned(),
        _ => format!(
            "the plan holds {} and no perpetual diff that tfw knows of, so there is nothing to fix.\n\
             If one outlasts an apply, `tfw --verify=always apply` names it for the next `tfw fix`.",
            counted(changes, "change")
        ),
    }
}

/// The finding, without the step that sends the reader to this very command.
fn advice(problem: &Problem) -> Finding {
    let mut finding = problem.diff.finding.clone();
    // The step may be an earlier run's, which named the folder in another way.
    let is_fix = |command: &str| command.contains("tfw ") && command.contains(" fix");
    let command = |step: &str| step.strip_prefix('`')?.split('`').next().map(is_fix);
    (finding.next_steps).retain(|step| command(step) != Some(true));
    finding
}

fn why_open((problem, withheld): &ProblemCase) -> String {
    let rejected = problem.rejected.iter().map(|(proposal, why)| {
        let why = match why {
            Rejection::Unwritable => "it collides with another edit".to_owned(),
            Rejection::PlanFailed(error) => format!("the plan failed ({error})"),
            Rejection::NoEffect => "the diff stayed".to_owned(),
            Rejection::Unprovable => "a copy of the configuration lacks the diff".to_owned(),
            Rejection::AddsChange(address) => format!("that would change {address}"),
            Rejection::Hides(pending) => format!("that would hide the change to {pending}"),
        };
        format!("tried to {}, but {why}", proposal.remedy.describe())
    });
    let mut reasons: Vec<String> = rejected.collect();
    let edits = || withheld.edits.iter().map(|proposal| &proposal.remedy);
    if let Some(remedy) = edits().find(|remedy| !remedy.touches_download()) {
        reasons.push(format!("`--unsafe` would {}", remedy.describe()));
    }
    if edits().any(|remedy| remedy.touches_download()) {
        reasons.push("tfw does not edit a downloaded module".to_owned());
    }
    if reasons.is_empty() || (withheld.obstacle.is_some() && withheld.edits.is_empty()) {
        reasons.push(why_no_edit(&problem.diff, withheld.obstacle.as_ref()));
    }
    format!(
        "{}:\n    {}",
        subject(&problem.diff),
        reasons.join("\n    ")
    )
}

fn why_no_edit(diff: &KnownDiff, obstacle: Option<&NoEntry>) -> String {
    let is_json = (diff.finding.file.as_ref()).is_some_and(|file| file.ends_with(".json"));
    let source = source_of(&diff.cause);
    match (obstacle, &diff.cause) {
        (Some(NoEntry::Hidden), _) => {
            "it may hold a secret, so tfw cannot tell it from an edit of yours".to_owned()
        }
        (Some(NoEntry::MaySettle), _) => {
            "the last apply may have changed what it is computed from, so apply once more"
                .to_owned()
        }
        (Some(NoEntry::Hides(entry, pending)), _) => {
            format!("ignoring `{entry}` would hide the change to {pending}; apply that first")
        }
        (Some(NoEntry::TooWide(entry)), _) => {
            format!(
                "only all of `{entry}` can be ignored, which `--unsafe` does once this has come back"
            )
        }
        (Some(NoEntry::Unwritable(entry)), _) if is_json => {
            format!("tfw does not edit JSON; add `{entry}` to `ignore_changes` by hand")
        }
        (Some(NoEntry::Unwritable(entry)), _) => {
            format!("`ignore_changes` has `{entry}` already, or is no list that tfw can edit")
        }
        (None, DiffCause::ChangingFunction(_)) => {
            format!("{source}, and only you know whether it is meant to change in every run")
        }
        (None, DiffCause::Follows(_)) => format!("{source}, and settles when that does"),
        (None, DiffCause::InheritedEntry) => {
            "it is set twice, and either may be the one to keep".to_owned()
        }
        (None, DiffCause::Conflict) => {
            "two resources manage it, and either may be the one to keep".to_owned()
        }
        _ if diff.finding.attribute.is_none() => {
            "the plan shows no value that an edit could settle".to_owned()
        }
        _ if is_json => "tfw does not edit JSON".to_owned(),
        _ => "tfw cannot trace the value to anything that it could edit".to_owned(),
    }
}

/// Where a value that is new in every plan comes from.
fn source_of(cause: &DiffCause) -> String {
    match cause {
        DiffCause::ChangingFunction(name) => format!("it calls `{name}()`"),
        DiffCause::Follows(other) => format!("it follows {other}"),
        _ => String::new(),
    }
}

fn subject(diff: &KnownDiff) -> String {
    match &diff.finding.attribute {
        Some(attribute) => format!("{}.{attribute}", diff.address),
        None => diff.address.clone(),
    }
}
