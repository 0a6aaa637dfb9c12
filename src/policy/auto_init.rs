//! Whether a failure calls for a plain `init`, and what that `init` may do. It never moves a state,
//! and never guesses where one is.

use crate::catalog::Finding;
use crate::engine::{Flag, Invocation};
use crate::parse::Reading;
use crate::source::BackendBlock;

/// Whether the engine did nothing but ask for an `init`. An error at a resource may quote another
/// engine that a script ran.
pub fn is_asked_for(invocation: &Invocation, reading: &Reading, errors: &[Finding]) -> bool {
    !matches!(invocation.subcommand(), Some("init" | "get"))
        && (errors.iter()).any(|error| error.asks_for_init && error.address.is_none())
        && reading.steps.is_empty()
        && reading.announcement.is_none()
        && !(reading.asked_for_input || reading.interrupted || reading.incomplete.is_some())
}

/// What is known of the directory that is to be initialised.
#[derive(Debug, Clone, Default)]
pub struct Premises {
    /// The error says that the backend is not initialised.
    pub is_backend_asked_for: bool,
    /// An earlier `init` has stored a backend.
    pub has_stored_backend: bool,
    pub declared: Vec<BackendBlock>,
    /// The backend's settings that the environment gives.
    pub inherited: Vec<&'static str>,
    /// A local state that holds anything.
    pub local_state: Option<String>,
    /// A file that seems meant for `-backend-config`.
    pub settings_file: Option<String>,
}

/// Why tfw leaves the `init` to a person.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum InitRefusal {
    #[error(
        "the backend is not the one of the last init, and only you know whether the state should \
         move"
    )]
    BackendChanged,
    #[error("{0} holds a local state, which an init would offer to copy to the backend")]
    LocalState(String),
    #[error(
        "the backend's block does not give {0}, so an init could pick the wrong state. Put the \
         usual -backend-config options in TF_CLI_ARGS_init"
    )]
    Partial(String),
    #[error(
        "{0} seems to hold the backend's settings, so an init without it could pick the wrong \
         state. Put the usual -backend-config options in TF_CLI_ARGS_init"
    )]
    SettingsFile(String),
    #[error("tfw cannot follow TF_CLI_ARGS and TF_CLI_ARGS_init")]
    UnknownArguments,
}

/// The flags of the `init` for `command`. `usual` is a bare `init` as the environment extends it.
pub fn flags(
    command: &Invocation,
    usual: &Invocation,
    premises: &Premises,
) -> Result<Vec<Flag>, InitRefusal> {
    /// These say where things come from, and neither upgrade nor migrate.
    const KEPT: [&str; 9] = [
        "backend",
        "backend-config",
        "get",
        "get-plugins",
        "ignore-remote-version",
        "lockfile",
        "plugin-dir",
        "test-directory",
        "verify-plugins",
    ];
    if usual.subcommand().is_none() || !usual.operands().is_empty() {
        return Err(InitRefusal::UnknownArguments);
    }
    let mut flags = usual.flags().to_vec();
    flags.retain(|flag| KEPT.contains(&flag.name.as_str()));
    let is_configured = flags.iter().any(|flag| flag.name == "backend-config");
    if !sets_up_backend(command, premises, is_configured)? {
        flags.retain(|flag| !flag.name.starts_with("backend"));
        flags.push(Flag::new("backend", "false"));
    }
    flags.extend([Flag::new("input", "false"), Flag::switch("no-color")]);
    Ok(flags)
}

/// Only a directory's first backend is set up. Any other `init` keeps away from the backend.
fn sets_up_backend(
    command: &Invocation,
    premises: &Premises,
    is_configured: bool,
) -> Result<bool, InitRefusal> {
    let is_asked_for = premises.is_backend_asked_for;
    let needs_none = matches!(command.subcommand(), Some("validate" | "test"));
    if premises.has_stored_backend && is_asked_for {
        return Err(InitRefusal::BackendChanged);
    } else if premises.has_stored_backend || (needs_none && !is_asked_for) {
        return Ok(false);
    } else if premises.declared.is_empty() && !is_asked_for {
        return Ok(true);
    }
    let missing = match &premises.declared[..] {
        [] => Some("anything that tfw can read"),
        blocks => (blocks.iter()).find_map(|block| missing_place(block, &premises.inherited)),
    };
    let partial = (missing.map(|name| InitRefusal::Partial(name.to_owned())))
        .or(premises
            .settings_file
            .clone()
            .map(InitRefusal::SettingsFile))
        .filter(|_| !is_configured);
    // A plan file names its own backend.
    let has_plan_file = command.subcommand() == Some("apply") && !command.operands().is_empty();
    match (premises.local_state.clone().map(InitRefusal::LocalState)).or(partial) {
        None => Ok(true),
        Some(_) if has_plan_file && !is_asked_for => Ok(false),
        Some(refusal) => Err(refusal),
    }
}

/// A setting that says where the state is, and that the block leaves out. Some have defaults, under
/// which the engine would find an empty state and plan everything anew.
fn missing_place(block: &BackendBlock, inherited: &[&str]) -> Option<&'static str> {
    let place: &[&str] = match block.kind.as_str() {
        "s3" | "oci" => &["bucket", "key"],
        "gcs" | "oss" | "cos" => &["bucket", "prefix"],
        "azurerm" => &["storage_account_name", "container_name", "key"],
        "local" | "consul" => &["path"],
        "http" => &["address"],
        "pg" => &["conn_str"],
        "kubernetes" => &["secret_suffix"],
        // These have no default, so the engine refuses by itself.
        "cloud" | "remote" => &[],
        _ => return block.settings.is_empty().then_some("any setting"),
    };
    let is_given =
        |name: &&str| block.settings.iter().any(|s| s == name) || inherited.contains(name);
    place.iter().copied().find(|name| !is_given(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn block(kind: &str, settings: &[&str]) -> Vec<BackendBlock> {
        let settings = settings.iter().map(|name| name.to_string()).collect();
        let kind = kind.to_owned();
        vec![BackendBlock { kind, settings }]
    }

    fn shown(command: &str, usual: &str, premises: &Premises) -> Result<String, InitRefusal> {
        let flags = flags(&Invocation::of(command), &Invocation::of(usual), premises)?;
        let chosen = flags.iter().rev().skip(2).rev().map(Flag::to_shell);
        Ok(Vec::from_iter(chosen).join(" "))
    }

    #[test]
    fn nothing_that_upgrades_or_migrates_is_inherited() {
        let usual = "init -upgrade -plugin-dir p --migrate-state -reconfigure -force-copy \
                     -from-module=m -input=true -json -lockfile=readonly";
        let kept = shown("plan", usual, &Premises::default());
        assert_eq!(kept.as_deref(), Ok("-plugin-dir=p -lockfile=readonly"));
        let unknown = shown("plan", "init -from-module m", &Premises::default());
        assert_eq!(unknown, Err(InitRefusal::UnknownArguments));
    }

    #[test]
    #[rustfmt::skip]
    fn only_a_first_backend_whose_place_is_known_is_set_up() {
        use InitRefusal::*;
        let new = |declared| Premises { is_backend_asked_for: true, declared, ..Premises::default() };
        let (whole, partial) = (|| new(block("s3", &["bucket", "key"])), || new(block("gcs", &["bucket"])));
        let (plain, apart, given) = (|| Ok(""), || Ok("-backend=false"), "init -backend-config=f");
        for (command, usual, premises, expected) in [
            ("plan", "init", whole(), plain()),
            ("plan", "init", partial(), Err(Partial("prefix".into()))),
            ("plan", given, partial(), Ok("-backend-config=f")),
            ("plan", "init", Premises { inherited: vec!["address"], ..new(block("http", &[])) }, plain()),
            ("plan", "init", Premises { settings_file: Some("f".into()), ..whole() }, Err(SettingsFile("f".into()))),
            ("plan", given, Premises { local_state: Some("s".into()), ..whole() }, Err(LocalState("s".into()))),
            ("plan", "init", Premises { local_state: Some("s".into()), ..Premises::default() }, plain()),
            ("plan", "init", Premises { has_stored_backend: true, ..whole() }, Err(BackendChanged)),
            ("plan", given, Premises { has_stored_backend: true, is_backend_asked_for: false, ..whole() }, apart()),
            ("validate", "init", Premises { is_backend_asked_for: false, ..partial() }, apart()),
            ("apply p", "init", Premises { is_backend_asked_for: false, ..partial() }, apart()),
        ] {
            let expected = expected.map(str::to_owned);
            assert_eq!(shown(command, usual, &premises), expected, "{command} {premises:?}");
        }
    }
}
