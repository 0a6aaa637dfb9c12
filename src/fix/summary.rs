//! What `tfw fix` says of perpetual diffs: which edits it found, and why any has none.

use super::fixer::FixOptions;
use super::remark::{Remark, list};
use crate::catalog::Finding;
use crate::perpetual::{Problem, Rejection, Search, SourceRemedy};
use crate::report::counted;

pub struct FixSummary<'a> {
    pub search: &'a Search<'a>,
    /// For each problem, the edits that were not allowed.
    pub withheld: &'a [Vec<SourceRemedy<'a>>],
    pub options: FixOptions,
}

impl FixSummary<'_> {
    pub fn remarks(&self) -> Vec<Remark> {
        let problems = self.search.problems.iter().zip(self.withheld);
        let (solved, open): (Vec<_>, Vec<_>) = problems.partition(|(problem, _)| problem.is_solved);
        let mut remarks = Vec::new();
        if !open.is_empty() {
            let advice = open.iter().map(|(problem, _)| self.advice(problem));
            remarks.push(Remark::Advice(advice.collect()));
            let reasons = open.iter().map(|(p, withheld)| why_open(p, withheld));
            let message = list(
                &format!("no edit for {}:", counted(open.len(), "perpetual diff")),
                reasons,
            );
            remarks.push(Remark::Open(message));
        }
        if !solved.is_empty() {
            let diffs = counted(solved.len(), "perpetual diff");
            let headline = match self.options.write {
                true => format!("fixed {diffs}. A new plan confirms it, and holds nothing new."),
                false => format!("found edits for {diffs}; add `--write` to make and check them."),
            };
            let lines = solved.iter().map(|(problem, _)| self.how_solved(problem));
            remarks.push(Remark::Done(list(&headline, lines)));
        }
        remarks
    }

    /// The finding, without the step that sends the reader to this very command.
    fn advice(&self, problem: &Problem) -> Finding {
        let mut finding = problem.finding.clone();
        (finding.next_steps).retain(|step| !step.starts_with("`tfw fix"));
        finding
    }

    fn how_solved(&self, problem: &Problem) -> String {
        let is_kept =
            |own: &&SourceRemedy| self.search.kept.iter().any(|k| k.splices == own.splices);
        let how = problem.untried.iter().find(is_kept).map(|r| r.describe());
        let how = how.unwrap_or("ended by another of the edits".to_owned());
        format!("{}: {how}", subject(problem))
    }
}

fn why_open(problem: &Problem, withheld: &[SourceRemedy]) -> String {
    let rejected = problem.rejected.iter().map(|(remedy, why)| {
        let why = match why {
            Rejection::Unwritable => "it collides with another edit".to_owned(),
            Rejection::PlanFailed(error) => format!("the plan failed ({error})"),
            Rejection::NoEffect => "the diff stayed".to_owned(),
            Rejection::Unprovable => "a copy of the configuration lacks the diff".to_owned(),
            Rejection::AddsChange(address) => format!("that would change {address}"),
        };
        format!("tried to {}, but {why}", remedy.describe())
    });
    let mut reasons: Vec<String> = rejected.collect();
    if let Some(remedy) = withheld.iter().find(|remedy| !remedy.touches_download()) {
        reasons.push(format!("`--unsafe` would {}", remedy.describe()));
    }
    if withheld.iter().any(SourceRemedy::touches_download) {
        reasons.push("tfw does not edit a downloaded module".to_owned());
    }
    if reasons.is_empty() {
        let file = problem.finding.file.as_deref().unwrap_or_default();
        reasons.push(match file.ends_with(".json") {
            true => "tfw does not edit JSON".to_owned(),
            false => "tfw cannot trace the value to anything that it could edit".to_owned(),
        });
    }
    format!("{}:\n    {}", subject(problem), reasons.join("\n    "))
}

fn subject(problem: &Problem) -> String {
    let address = problem.finding.address.as_deref().unwrap_or_default();
    let attribute = problem.finding.attribute.as_deref().unwrap_or_default();
    format!("{address}.{attribute}")
}
