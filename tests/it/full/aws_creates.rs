//! Faults before and after each kind of create in `scenarios/aws-creates`, with moto as the judge
//! of what exists. The faults are drawn at random, from fixed seeds.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::support::*;

/// Those that leave open whether the call was carried out.
const BREAKDOWNS: [Failure; 9] = [
    Failure::Error(500, "InternalFailure", "The request processing has failed."),
    Failure::Error(500, "InternalError", "Please try again."),
    Failure::Error(503, "ServiceUnavailable", "Please try again later."),
    Failure::Page(502, "Bad Gateway"),
    Failure::Page(503, "Service Temporarily Unavailable"),
    Failure::Page(504, "Gateway Time-out"),
    Failure::Reset,
    Failure::HangUp,
    Failure::CutShort,
];

const THROTTLES: [Failure; 3] = [
    Failure::Error(400, "Throttling", "Rate exceeded"),
    Failure::Error(429, "TooManyRequestsException", "Too Many Requests"),
    Failure::Error(503, "RequestLimitExceeded", "Request limit exceeded."),
];

/// What AWS does with a second create.
#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Second {
    Duplicated,
    Refused,
    Harmless,
}
use Second::*;

#[derive(Deserialize)]
struct Create {
    address: String,
    second: Second,
    call: String,
    list: String,
    hcl: String,
}

/// `Fault::before` or `Fault::after`.
type When = fn(&str, Failure) -> Fault;

struct Stage {
    creates: Vec<Create>,
    random: fastrand::Rng,
    aws: FaultyAws,
    project: Project,
}

impl Stage {
    fn new(engine: &str, seed: u64) -> Self {
        let mut project = Project::scenario(&Engine::in_test_name(engine), "aws-creates");
        let aws = FaultyAws::serving(&mut project);
        Self {
            creates: Vec::new(),
            random: fastrand::Rng::with_seed(seed),
            aws,
            project,
        }
    }

    /// Starts from nothing, with the creates of these kinds.
    fn start_over(&mut self, kinds: &[Second]) {
        self.aws.start_over(&self.project);
        let mut file: BTreeMap<String, Vec<Create>> =
            toml::from_str(&self.project.read("creates.toml")).unwrap();
        self.creates = file.remove("creates").unwrap();
        self.creates.retain(|create| kinds.contains(&create.second));
        let mut hcl = String::new();
        for (number, create) in self.creates.iter_mut().enumerate() {
            let mark = format!("mark{number}x");
            let (kind, name) = create.address.split_once('.').unwrap();
            let body = create.hcl.replace("MARK", &mark);
            hcl += &format!("resource \"{kind}\" \"{name}\" {{\n{body}\n}}\n");
            create.call = create.call.replace("MARK", &mark);
            create.list = format!("sum('MARK' in str(each) for each in {})", create.list)
                .replace("MARK", &mark);
        }
        self.project.write("creates.tf", hcl);
    }

    /// Fails the next call of each create of this kind.
    fn fail(&mut self, kind: Second, when: When, failures: &[Failure]) {
        for create in self.creates.iter().filter(|create| create.second == kind) {
            let failure = *self.random.choice(failures).unwrap();
            self.aws.stage(when(&create.call, failure));
        }
    }

    /// `approval` is `-auto-approve` with any further flags, or `tfplan`.
    #[track_caller]
    fn apply(&self, approval: &str) -> Run {
        if approval == "tfplan" {
            self.project.save_plan("");
        }
        self.project.tfw(&format!("apply {approval}")).slow().run()
    }

    /// Moto holds this many objects of each create.
    #[track_caller]
    fn assert_each_exists(&self, run: &Run, times: usize) {
        let counts = self
            .creates
            .iter()
            .map(|c| format!("'{}': {}", c.address, c.list));
        let counts = format!("{{{}}}", counts.collect::<Vec<_>>().join(", "));
        let mut counts = self.aws.ask(&self.project, &counts);
        counts
            .as_object_mut()
            .unwrap()
            .retain(|_, count| *count != times);
        run.check(
            counts == serde_json::json!({}),
            format_args!("{times} of each, but moto has {counts}"),
        );
        self.aws.assert_all_struck();
    }

    /// One doubtful create stops the whole run, so each must be seen to count as one.
    fn stops_for_each_doubtful_create(&mut self, approval: &str) {
        self.start_over(&[Duplicated]);
        self.fail(Duplicated, Fault::after, &BREAKDOWNS);
        let run = self.apply(approval);
        self.assert_each_exists(&run, 1);
        run.because("uncertain-create").after_attempts(1);
        for Create { address, .. } in &self.creates {
            let finding = run.finding(address);
            let is_doubted = finding["next_steps"]
                .to_string()
                .contains("may have gone through");
            run.check(
                finding["action"] == "stop" && is_doubted,
                format_args!("a stop for {address}"),
            );
        }
    }

    fn recovers_with_no_doubtful_create(&mut self, approval: &str, harmless: When) {
        self.start_over(&[Duplicated, Refused, Harmless]);
        self.fail(Duplicated, Fault::before, &THROTTLES);
        self.fail(
            Refused,
            Fault::before,
            &[&BREAKDOWNS[..], &THROTTLES].concat(),
        );
        self.fail(Harmless, harmless, &BREAKDOWNS);
        let run = self.apply(approval);
        self.assert_each_exists(run.ended("recovered").after_attempts(2), 1);
    }
}

#[test]
fn no_object_exists_twice_under_auto_approve() {
    let mut stage = Stage::new("terraform_1_15_5", 1);
    stage.stops_for_each_doubtful_create("-auto-approve");
    stage.recovers_with_no_doubtful_create("-auto-approve", Fault::after);
}

#[test]
fn no_object_exists_twice_under_json() {
    let mut stage = Stage::new("terraform_1_15_5", 2);
    stage.stops_for_each_doubtful_create("-auto-approve -json");
    stage.recovers_with_no_doubtful_create("-auto-approve -json", Fault::before);
}

#[test]
fn no_object_exists_twice_from_a_plan_file_of_opentofu() {
    let mut stage = Stage::new("opentofu_1_11_5", 3);
    stage.stops_for_each_doubtful_create("tfplan");
    stage.recovers_with_no_doubtful_create("tfplan", Fault::after);
}

#[test]
fn a_repeat_that_aws_refuses_ends_in_advice_to_import() {
    let mut stage = Stage::new("terraform_1_15_5", 4);
    stage.start_over(&[Refused]);
    stage.fail(Refused, Fault::after, &BREAKDOWNS);
    let run = stage.apply("tfplan");
    stage.assert_each_exists(run.ended("failed").after_attempts(2), 1);
    let findings = run.findings();
    for Create { address, .. } in &stage.creates {
        let last = findings
            .iter()
            .rfind(|finding| finding["address"] == **address);
        let steps = last.map(|finding| finding["next_steps"].to_string().to_lowercase());
        run.check(
            steps.is_some_and(|steps| steps.contains("import")),
            format_args!("advice to import {address}"),
        );
    }
}

/// Shows that moto does duplicate these, and that the count notices.
#[test]
fn retry_uncertain_makes_each_doubtful_object_twice() {
    let mut stage = Stage::new("terraform_1_15_5", 5);
    stage.project.set_env("TFW_RETRY_UNCERTAIN", "true");
    stage.project.set_env("TFW_VERIFY", "never");
    stage.start_over(&[Duplicated]);
    stage.fail(Duplicated, Fault::after, &BREAKDOWNS);
    let run = stage.apply("-auto-approve");
    stage.assert_each_exists(run.ended("recovered"), 2);
}
