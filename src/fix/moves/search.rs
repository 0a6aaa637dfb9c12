//! Plans with `moved` blocks, round after round: an object that refers to a renamed one shows its
//! values only once that has moved.

use anyhow::Result;

use crate::fix::trials::Trials;
use crate::model::{Action, Address};
use crate::perpetual::SourceRemedy;
use crate::plan::{Plan, State};
use crate::source::{SourceFile, Splice};
use crate::twins::{self, Lookalikes, MovedBlock, Turnover, Twin, Twins};

const HEADING: &str = "# Keep these blocks until every workspace has applied them.";
/// How many plans may be spent on telling lookalikes apart.
const MOST_GUESSES: usize = 12;

pub struct MoveSearch<'t, 'a> {
    trials: &'t mut Trials<'a>,
    file: &'a SourceFile,
    /// Turns `prevent_destroy` off, in every plan but the last. It is never kept.
    lift: Option<SourceRemedy<'a>>,
    kept: Vec<Twin>,
    /// The plan with the blocks of `kept`, if there are any. `trials` has the one without.
    plan: Option<Plan>,
    /// Whether those blocks name whole resources and modules where they can.
    is_wide: bool,
    guesses_left: usize,
}

/// A plan with further blocks.
struct MoveTrial {
    plan: Plan,
    is_wide: bool,
}

/// The twins that get no block, each with the reason.
type RefusedMoves = Vec<(Twin, String)>;

impl<'t, 'a> MoveSearch<'t, 'a> {
    pub fn new(
        trials: &'t mut Trials<'a>,
        file: &'a SourceFile,
        lift: Option<SourceRemedy<'a>>,
    ) -> Self {
        Self {
            trials,
            file,
            lift,
            kept: Vec::new(),
            plan: None,
            is_wide: true,
            guesses_left: MOST_GUESSES,
        }
    }

    /// Returns what the last round found, and why it kept none of that.
    pub async fn run(&mut self, state: &State) -> Result<(Twins, RefusedMoves)> {
        loop {
            let mut twins = Twins::among(
                Turnover::planned(self.plan()),
                self.trials.configuration,
                state,
            );
            let (count, mut refused, mut allowed) = (self.kept.len(), Vec::new(), Vec::new());
            for twin in std::mem::take(&mut twins.pairs) {
                match self.doubt(&twin) {
                    Some(doubt) => refused.push((twin, format!("{doubt}; `--unsafe` moves it"))),
                    None => allowed.push(twin),
                }
            }
            refused.extend(self.prove(allowed).await?);
            for group in &twins.ambiguous {
                if self.kept.len() == count {
                    let told_apart = self.tell_apart(group).await?;
                    self.prove(told_apart).await?;
                }
            }
            if self.kept.len() == count {
                return Ok((twins, refused));
            }
        }
    }

    /// Hands the blocks to the trials, and returns their twins.
    pub async fn finish(mut self, refused: &mut RefusedMoves) -> Result<Vec<Twin>> {
        let Some(mut plan) = self.plan.take() else {
            return Ok(Vec::new());
        };
        let edits = vec![self.blocks(&self.kept, self.is_wide)];
        if self.lift.is_some() {
            let Ok(guarded) = self.trials.plan_with(&edits).await? else {
                let why = "`prevent_destroy` would still fail the plan";
                refused.extend(self.kept.into_iter().map(|twin| (twin, why.to_owned())));
                return Ok(Vec::new());
            };
            plan = guarded;
        }
        self.trials.keep(edits, plan);
        Ok(self.kept)
    }

    fn plan(&self) -> &Plan {
        self.plan.as_ref().unwrap_or(&self.trials.plan)
    }

    fn doubt(&self, twin: &Twin) -> Option<&'static str> {
        let fixer = &self.trials.fixer;
        let providers = self.plan().configuration["provider_config"].as_object();
        let mut providers = providers.into_iter().flat_map(|all| all.values());
        let is_unread = !fixer.selection.refreshes()
            && providers.any(|provider| provider.get("alias").is_some());
        let unread = "without a refresh, no plan shows that both are in one region and account";
        (twin.doubt.or(is_unread.then_some(unread))).filter(|_| !fixer.options.allow_unsafe)
    }

    /// Keeps those that work. They are tried together, since one may need another.
    async fn prove(&mut self, twins: Vec<Twin>) -> Result<RefusedMoves> {
        let (mut refused, mut batches) = (Vec::new(), vec![twins]);
        while let Some(mut batch) = batches.pop() {
            if batch.is_empty() {
                continue;
            }
            let why = match self.plan_with(&batch).await? {
                Ok(trial) => {
                    let objections = twins::objections(&batch, self.plan(), &trial.plan);
                    if objections.iter().any(Option::is_some) {
                        let mut rest = Vec::new();
                        for (twin, objection) in batch.into_iter().zip(objections) {
                            match objection {
                                Some(why) => refused.push((twin, why)),
                                None => rest.push(twin),
                            }
                        }
                        batches.push(rest);
                        continue;
                    }
                    let Some(other) = twins::gained_change(&batch, self.plan(), &trial.plan) else {
                        self.kept.extend(batch);
                        (self.plan, self.is_wide) = (Some(trial.plan), trial.is_wide);
                        continue;
                    };
                    format!("that would change {other}")
                }
                Err(error) => format!("the plan failed ({error})"),
            };
            if self.trials.take_control().await? {
                batches.push(batch);
            } else if let Some(middle) = middle_between_resources(&batch) {
                let later = batch.split_off(middle);
                batches.extend([later, batch]);
            } else {
                refused.extend(batch.into_iter().map(|twin| (twin, why.clone())));
            }
        }
        Ok(refused)
    }

    /// The pairs that the objects which refer to a group bear out: those of every pairing that
    /// leaves the fewest changes.
    async fn tell_apart(&mut self, group: &Lookalikes) -> Result<Vec<Twin>> {
        let pairings = group.pairings();
        let may_refer = |action: Action| action == Action::Update || action.replaces();
        let has_witness = self.plan().pending().any(|change| may_refer(change.action));
        let is_doubted = pairings.iter().flatten().any(|t| self.doubt(t).is_some());
        if !has_witness || is_doubted || pairings.len() > self.guesses_left {
            return Ok(Vec::new());
        }
        self.guesses_left -= pairings.len();
        let mut scored = Vec::new();
        for pairing in pairings {
            let Ok(trial) = self.plan_with(&pairing).await? else {
                return Ok(Vec::new());
            };
            scored.push((trial.plan.pending().count(), pairing));
        }
        let fewest = scored.iter().map(|(changes, _)| *changes).min();
        scored.retain(|(changes, _)| Some(*changes) == fewest);
        let mut common = scored.pop().map_or_else(Vec::new, |(_, pairing)| pairing);
        common.retain(|twin| scored.iter().all(|(_, other)| other.contains(twin)));
        Ok(common)
    }

    /// Plans with the kept twins and these, or gives the engine's error. The engine refuses a block
    /// for a whole resource that is still declared, so single objects are tried next.
    async fn plan_with(&mut self, more: &[Twin]) -> Result<Result<MoveTrial, String>> {
        let all = [&self.kept, more].concat();
        let [wide, narrow] = [true, false].map(|is_wide| self.blocks(&all, is_wide));
        let mut forms = vec![(false, narrow)];
        if wide.splices != forms[0].1.splices {
            forms.insert(0, (true, wide));
        }
        let mut error = String::new();
        for (is_wide, blocks) in forms {
            let edits = Vec::from_iter(self.lift.iter().cloned().chain([blocks]));
            match self.trials.plan_with(&edits).await? {
                Ok(plan) => return Ok(Ok(MoveTrial { plan, is_wide })),
                Err(failure) => error = failure.summary().to_owned(),
            }
        }
        Ok(Err(error))
    }

    fn blocks(&self, twins: &[Twin], is_wide: bool) -> SourceRemedy<'a> {
        let blocks = match is_wide {
            true => twins::wide_blocks(twins, &self.trials.plan),
            false => twins::narrow_blocks(twins),
        };
        let text = Vec::from_iter(blocks.iter().map(MovedBlock::to_string)).join("\n");
        edit(Splice::appending(self.file, HEADING, &text))
    }
}

pub fn edit(splices: Vec<Splice>) -> SourceRemedy {
    SourceRemedy {
        title: "add `moved` blocks".to_owned(),
        splices,
        keeps_meaning: true,
        shared: None,
    }
}

/// Where to halve a batch without parting the instances of a resource, which fail alike.
fn middle_between_resources(batch: &[Twin]) -> Option<usize> {
    let block = |twin: &Twin| Address::new(&twin.from).block();
    let resources = Vec::from_iter(batch.chunk_by(|a, b| block(a) == block(b)));
    let first_half = resources.iter().take(resources.len() / 2);
    Some(first_half.map(|twins| twins.len()).sum()).filter(|middle| *middle > 0)
}
