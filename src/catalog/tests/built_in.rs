//! The contents of `patterns/`.

use super::{context, explain, project_folder, read};
use crate::catalog::{Catalog, Context, Entry, Finding, PatternAction, RetryKind};
use crate::logs::Log;

#[test]
fn the_build_script_reads_each_pattern_as_the_catalog_does() {
    let catalog = Catalog::built_in();
    let from_files = project_folder().entries;
    let described = |entry: &Entry| {
        assert!(entry.pattern().is_some(), "{} does not parse", entry.id);
        let overridden = catalog.entries().filter(|other| entry.overrides(other));
        let overridden: Vec<_> = overridden.map(|other| &other.id).collect();
        let indexed = (&entry.area, entry.action, entry.tier, &entry.kind);
        format!("{}: {indexed:?} {overridden:?}", entry.id)
    };
    let embedded: Vec<_> = catalog.entries().map(described).collect();
    let from_files: Vec<_> = from_files.iter().map(described).collect();
    assert_eq!(embedded, from_files);
}

#[test]
fn the_index_lets_each_pattern_win_its_examples() {
    let catalog = Catalog::built_in();
    for entry in catalog.entries().filter(|entry| entry.kind.is_none()) {
        for example in entry.examples().hits {
            let errors = Log::of_text(example.get_ref()).reading.diagnostics;
            let mut findings = errors.iter().map(|e| catalog.explain(e, &context()));
            let is_won = findings.any(|f| f.pattern.is_some_and(|id| id == entry.id));
            assert!(is_won, "{example}");
        }
    }
}

#[test]
fn no_published_id_is_gone() {
    let catalog = Catalog::built_in();
    for id in include_str!("../../../tests/fixtures/released-pattern-ids.txt").lines() {
        let is_known = catalog.entry(id).is_ok();
        assert!(is_known, "teams may name {id} in .tfw.toml");
    }
}

fn final_plan(provider: &str, reason: &str, context: &Context) -> Finding {
    let diagnostic = read(&format!(
        "Error: Provider produced inconsistent final plan\n\nWhen expanding the plan for a_b.c to \
         include new values learned so far during apply, provider \"{provider}\" produced an \
         invalid new value for {reason}.\n"
    ));
    Catalog::built_in().explain(&diagnostic, context)
}

#[test]
fn an_inconsistent_final_plan_is_planned_again_with_no_wait() {
    let reason = r#".cidr: was cty.StringVal(""), but now cty.StringVal("10.1.0.0/24")"#;
    let finding = final_plan("acme", reason, &context());
    assert_eq!(finding.pattern.as_deref(), Some("final-plan-value-changed"));
    assert_eq!(finding.cure.unwrap().kind, RetryKind::Replan);
    assert!(finding.explanation.contains("upstream resource"));
    assert!(finding.next_steps[0].contains("lookup("));
}

#[test]
fn an_upgrade_is_advised_only_to_those_who_lack_it() {
    let provider = "registry.terraform.io/hetznercloud/hcloud";
    let reason = ".placement_group_id: was null, but now cty.NumberIntVal(7)";
    for version in [None, Some("1.44.1"), Some("1.45.0")] {
        let mut context = context();
        let locked = version.map(|version| (provider.to_owned(), version.to_owned()));
        context.provider_versions.extend(locked);
        let steps = final_plan(provider, reason, &context).next_steps.join(" ");
        let lacks_it = version != Some("1.45.0");
        assert_eq!(steps.contains("1.45.0"), lacks_it, "{version:?}: {steps}");
        assert!(steps.contains("instead of the data source"));
    }
}

#[test]
fn a_nested_set_is_blamed_on_the_engine_only_where_that_had_the_fault() {
    let diagnostic = read(
        "Error: Provider produced invalid plan\n\nProvider \"acme\" planned an invalid value for \
         a_b.c.ports: count in plan (cty.UnknownVal(cty.Number)) disagrees with count in config \
         (cty.NumberIntVal(2)).\n",
    );
    for (engine, version, advice) in [
        ("terraform", None, "1.5.1 or later"),
        ("terraform", Some("1.5.0"), "1.5.1 or later"),
        ("terraform", Some("1.5.1"), "the provider's bug"),
        ("terraform", Some("1.15.5"), "the provider's bug"),
        ("tofu", None, "the provider's bug"),
    ] {
        let context = Context::new(engine == "tofu", version.map(str::to_owned));
        let finding = Catalog::built_in().explain(&diagnostic, &context);
        assert_eq!(finding.action, PatternAction::Stop);
        let step = &finding.next_steps[0];
        assert!(step.contains(advice), "{engine} {version:?}");
    }
}

#[test]
fn advice_names_the_engine_only_at_the_start_of_a_command() {
    let catalog = Catalog::built_in();
    for pattern in catalog.entries().filter_map(|entry| entry.pattern()) {
        for prose in pattern.prose() {
            let rest = prose.get_ref().replace("`{engine} ", "");
            for misfit in ["{engine}", "`terraform ", "`tofu ", "`tfw fix"] {
                assert!(!rest.contains(misfit), "{}: {misfit}", pattern.id());
            }
        }
    }
}

#[test]
fn the_remedy_for_an_existing_object_keeps_its_id() {
    let exists =
        "creating IAM Role (deploy): EntityAlreadyExists: Role with name deploy already exists.";
    let finding = explain(&Catalog::built_in(), exists);
    let id = Some("deploy".to_owned());
    assert_eq!(finding.import.unwrap().id, id);
}
