//! The plain `init` of `--auto-init`.

use std::path::Path;

use crate::catalog::Finding;
use crate::engine::{Call, Client, Flag, Invocation, NotFound, Role, Selection};
use crate::policy::auto_init::{self, InitRefusal, Premises};
use crate::process::{Finished, OutputMode};
use crate::report::{Redactor, hide_inputs};
use crate::source::RootModule;

/// The `init` that these errors ask for. It is silent, since stdout belongs to the user's command.
pub async fn prepare(
    client: &mut Client,
    selection: &Selection,
    errors: &[Finding],
    redactor: &mut Redactor,
) -> Result<Call, InitRefusal> {
    let chdir = client
        .invocation
        .chdir()
        .map(|directory| Flag::new("chdir", directory).to_argument());
    let words = chdir.into_iter().chain(["init".into()]).collect();
    let usual = Invocation::parse(words, |name| std::env::var_os(name));
    hide_inputs(redactor, &usual, &client.workdir);
    let mut flags = auto_init::flags(&client.invocation, &usual, &premises(client, errors))?;
    let variables = client.opentofus_variable_flags(selection).await;
    if client.is_opentofu {
        flags.extend(
            usual
                .flags_for(&[Role::Variable])
                .into_iter()
                .chain(variables),
        );
    }
    Ok((client.invocation).call("init", &flags, &[], OutputMode::Silent))
}

/// Makes the call, and says whether it wrote the dependency lock file.
pub async fn run(client: &mut Client, call: &Call) -> Result<(Finished, bool), NotFound> {
    let lock_file = client.invocation.directory().join(".terraform.lock.hcl");
    let before = std::fs::read(&lock_file).ok();
    let finished = client.run(call).await?;
    // Any lock that it met may be on another state than the run's.
    client.lock_failures.clear();
    Ok((finished, std::fs::read(&lock_file).ok() != before))
}

pub fn announcement(command: &str) -> String {
    format!("--auto-init: running `{command}`, then the command again.")
}

pub const WROTE_LOCK_FILE: &str = "init has written .terraform.lock.hcl. Review it, and commit it.";

fn premises(client: &Client, errors: &[Finding]) -> Premises {
    let directory = client.invocation.directory();
    let stored = client.workdir.backend();
    let variables = [("address", "TF_HTTP_ADDRESS"), ("conn_str", "PG_CONN_STR")].into_iter();
    let inherited = variables.filter(|(_, variable)| std::env::var_os(variable).is_some());
    let is_about_backend = |e: &Finding| e.pattern.as_deref() == Some("backend-init-required");
    Premises {
        is_backend_asked_for: errors.iter().any(is_about_backend),
        has_stored_backend: stored["type"].as_str().is_some_and(|kind| !kind.is_empty()),
        declared: RootModule::read(directory).backends,
        inherited: inherited.map(|(setting, _)| setting).collect(),
        local_state: local_state(directory),
        settings_file: names_in(directory).find(|name| name.ends_with(".tfbackend")),
    }
}

fn local_state(directory: &Path) -> Option<String> {
    const FILE: &str = "terraform.tfstate";
    let workspaces = names_in(&directory.join("terraform.tfstate.d"));
    let others = workspaces.map(|name| format!("terraform.tfstate.d/{name}/{FILE}"));
    let mut files = [FILE.to_owned()].into_iter().chain(others);
    files.find(|file| (directory.join(file).metadata()).is_ok_and(|file| file.len() > 0))
}

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries.map(|entry| entry.file_name().to_string_lossy().into_owned())
}
