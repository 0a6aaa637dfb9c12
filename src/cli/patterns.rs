//! `tfw patterns`: list, show and check what tfw knows.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::definition::PatternsCommand;
use super::output::print;
use crate::catalog::{Catalog, check_folder, manual};
use crate::settings::Settings;

pub fn run(command: PatternsCommand, settings: &Settings) -> Result<u8> {
    let catalog = || Catalog::load(settings);
    let text = match command {
        PatternsCommand::Check { dir } => return check(dir.as_deref(), settings),
        PatternsCommand::List { markdown: true } => manual::index(&catalog()?),
        PatternsCommand::List { markdown: false } => manual::list(&catalog()?),
        PatternsCommand::Show { id, toml: true } => catalog()?.entry(&id)?.text.to_string(),
        PatternsCommand::Show { id, toml: false } => {
            let catalog = catalog()?;
            manual::page(&catalog, catalog.entry(&id)?)
        }
    };
    print(&text).map(|()| 0)
}

fn check(folder: Option<&Path>, settings: &Settings) -> Result<u8> {
    let folder = folder.or(settings.patterns.as_deref()).context(
        "there is no .tfw/patterns folder here or above\n\
         Name the folder to check, or see `tfw patterns check --help` for how to write a pattern.",
    )?;
    let checked = check_folder(folder, |example, advisor| {
        let perpetual = crate::perpetual::run_example(example, advisor)?;
        Ok([perpetual, crate::twins::run_example(example, advisor)].concat())
    })?;
    ensure!(
        checked.patterns + checked.types + checked.mistakes.len() > 0,
        "there is no *.toml file in {}\nSee `tfw patterns check --help` for how to write a pattern.",
        folder.display()
    );
    let listed: String = checked.mistakes.iter().map(|m| format!("{m}\n")).collect();
    let (patterns, examples) = (checked.patterns, checked.examples);
    let mistakes = checked.mistakes.len();
    let counts = format!("patterns: {patterns}, examples: {examples}, mistakes: {mistakes}\n");
    print(&(listed + &counts))?;
    // A run would refuse an `[actions]` line whose pattern is gone, so say it now.
    if mistakes == 0 && settings.patterns.as_deref() == Some(folder) {
        Catalog::load(settings)?;
    }
    Ok(u8::from(mistakes > 0))
}
