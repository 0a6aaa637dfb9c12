//! Words findings for a Terragrunt unit, whose files the engine knows only as copies.

use std::collections::HashMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use crate::catalog::Finding;
use crate::engine::TerragruntUnit;
use crate::model::in_terragrunt_unit;

/// A file of the configuration before its line, as tfw writes a place.
static PLACE: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"([\w./-]+\.(?:tf|tofu|tfvars)(?:\.json)?)(:\d)").ok());

/// Names the unit that runs in `directory`, if there is one, and the files that its owner edits.
pub fn for_unit(mut findings: Vec<Finding>, directory: &Path) -> Vec<Finding> {
    let unit = (!findings.is_empty()).then(|| TerragruntUnit::of(directory));
    let Some((unit, place)) = unit
        .flatten()
        .and_then(|unit| Some((unit, PLACE.as_ref()?)))
    else {
        return findings;
    };
    let mut originals = HashMap::new();
    let mut original = |file: &str| {
        let find = || unit.original(file).unwrap_or_else(|| file.to_owned());
        String::clone(originals.entry(file.to_owned()).or_insert_with(find))
    };
    for finding in &mut findings {
        finding.file = finding.file.as_deref().map(&mut original);
        // `tfw fix` would edit the copies.
        (finding.next_steps).retain(|step| !(step.contains("tfw ") && step.contains(" fix")));
        let prose = [&mut finding.title, &mut finding.explanation].into_iter();
        for text in prose
            .chain(&mut finding.next_steps)
            .chain(&mut finding.origin_detail)
            .chain(&mut finding.snippet)
        {
            let moved = |found: &Captures| original(&found[1]) + &found[2];
            *text = place.replace_all(text, moved).into_owned();
        }
        finding.explanation += &in_terragrunt_unit(&unit.folder.to_string_lossy());
    }
    findings
}
