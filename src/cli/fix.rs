//! `tfw fix`: the edits that the last run and a new plan call for.

use std::ffi::OsString;
use std::path::Path;

use anyhow::{Result, bail, ensure};

use super::definition::FixArgs;
use super::output::{print, warn};
use super::report::read_record;
use crate::engine::{Engine, Flag, Invocation, Mode, Workdir, chdir_of};
use crate::fix::{FixOptions, Initialised, fix};
use crate::report::history::History;
use crate::settings::{Layer, Settings};

/// Runs the command. `chdir` is a `-chdir` from before it; one among the plan's arguments wins.
pub fn run(args: FixArgs, options: Layer, chdir: Option<&Path>) -> Result<u8> {
    let invocation = plan_invocation(args.plan_arguments, chdir)?;
    let settings = Settings::load(options, invocation.directory())?;
    warn(&settings.warnings);
    let options = FixOptions {
        write: args.write,
        allow_unsafe: args.allow_unsafe,
    };
    // Stdin can be read only once, and an `init` can change which history is meant.
    let given = args.from.as_deref().map(read_record).transpose()?;
    let find_fixes = |settings: &Settings| {
        let engine = Engine::find(settings.engine.as_deref(), &invocation)?;
        let past = match &given {
            Some(record) => vec![record.clone()],
            None => History::open(settings, &invocation, &Workdir::of(&invocation))
                .map_or_else(Vec::new, |history| history.records()),
        };
        fix(engine, invocation.clone(), settings, options, &past)
    };
    let fixes = match find_fixes(&settings) {
        Err(error) if error.is::<Initialised>() => find_fixes(&Settings {
            auto_init: false,
            ..settings
        }),
        fixes => fixes,
    }?;
    print(&fixes.patch)?;
    Ok(u8::from(args.check && fixes.edits > 0))
}

fn plan_invocation(mut arguments: Vec<OsString>, chdir: Option<&Path>) -> Result<Invocation> {
    let typed = arguments.iter().rev().find_map(|word| chdir_of(word));
    arguments.retain(|word| chdir_of(word).is_none());
    let global = typed
        .as_deref()
        .or(chdir)
        .map(|directory| Flag::new("chdir", directory).to_argument());
    let words = global.into_iter().chain(["plan".into()]).chain(arguments);
    let invocation = Invocation::parse(words.collect(), |name| std::env::var_os(name));
    let operand = invocation.operands().first().map(|o| o.to_string_lossy());
    let flag = invocation.unmodelled_flag().map(|name| format!("-{name}"));
    if let Some(argument) = flag.as_deref().or(operand.as_deref()) {
        bail!(
            "`tfw fix` cannot pass `{argument}` to its plans\n\
             Its own options go before `--`. After it, give flags such as -var-file and -target."
        );
    }
    ensure!(
        invocation.subcommand().is_some(),
        "`tfw fix` cannot follow these plan arguments\n\
         Leave out -help and -version, and check the quotes in TF_CLI_ARGS and TF_CLI_ARGS_plan."
    );
    ensure!(
        invocation.mode() == Mode::Normal,
        "a plan with -destroy or -refresh-only shows no perpetual diffs\nLeave that flag out."
    );
    Ok(invocation)
}
