//! Which runs belong together: those of one configuration that work on one state.
//!
//! A key leaves out what differs between two runners of one pipeline, such as the checkout's path
//! and the credentials. Where it cannot tell, it keeps runs apart.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde_json::Value;

use super::salt::keyed_digest;
use crate::engine::{Invocation, Workdir};
use crate::model::TERRAGRUNT_CACHE;
use crate::source::{names_a_credential, normalised};

/// The variables that name a CI job's checkout, each with those that name its repository.
const CI_CHECKOUTS: [(&str, &[&str]); 3] = [
    (
        "GITHUB_WORKSPACE",
        &["GITHUB_SERVER_URL", "GITHUB_REPOSITORY"],
    ),
    ("CI_PROJECT_DIR", &["CI_PROJECT_URL"]),
    ("BUILD_SOURCESDIRECTORY", &["BUILD_REPOSITORY_URI"]),
];
/// The starts of the backend settings that say who connects, and not where the state is.
const IDENTITY_SETTINGS: [&str; 11] = [
    "assume_role",
    "client_",
    "external_id",
    "impersonate_",
    "oidc_",
    "profile",
    "role_arn",
    "session_name",
    "shared_",
    "use_",
    "username",
];
/// By backend, the variables that can say where the state is. `init` does not store their values.
const LOCATING_VARIABLES: [(&str, &str); 8] = [
    ("cloud", "TF_CLOUD_HOSTNAME TF_CLOUD_ORGANIZATION"),
    ("consul", "CONSUL_HTTP_ADDR"),
    ("http", "TF_HTTP_ADDRESS"),
    ("kubernetes", "KUBE_HOST KUBE_CTX KUBE_NAMESPACE"),
    ("pg", "PG_CONN_STR PG_SCHEMA_NAME PG_TABLE_NAME"),
    ("pg", "PGHOST PGPORT PGDATABASE PGSERVICE"),
    ("s3", "AWS_ENDPOINT_URL AWS_ENDPOINT_URL_S3"),
    ("s3", "AWS_S3_ENDPOINT"),
];
const DIGITS: usize = 16;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct HistoryKey {
    /// A digest of the repository, and of the configuration's folder in it.
    pub configuration: String,
    /// A digest of the workspace, and of where the state is.
    pub state: String,
}

/// The checkout of the CI job that runs tfw.
struct JobCheckout {
    root: PathBuf,
    repository: String,
}

impl HistoryKey {
    /// None if the configuration's folder does not exist.
    pub fn of(invocation: &Invocation, workdir: &Workdir) -> Option<Self> {
        let typed = Path::new(".").join(invocation.directory());
        let directory = typed.canonicalize().ok()?;
        let cache = directory
            .ancestors()
            .find(|p| p.ends_with(TERRAGRUNT_CACHE));
        let unit = cache.and_then(Path::parent).unwrap_or(&directory);
        let job = JobCheckout::around(unit);
        let state = match workdir.local_state(invocation) {
            // Two checkouts on one machine have a local state each. Two jobs pass theirs on.
            Some(file) => {
                let file = file.strip_prefix(invocation.directory()).unwrap_or(&file);
                let file = normalised(&directory.join(file));
                let inside = job
                    .as_ref()
                    .and_then(|job| file.strip_prefix(&job.root).ok());
                vec![text(inside.unwrap_or(&file))]
            }
            None => remote_state(&workdir.backend()),
        };
        let digest = |parts: &[String]| keyed_digest(b"", parts)[..DIGITS].to_owned();
        Some(Self {
            configuration: digest(&place(unit, job)),
            state: digest(&[vec![workdir.workspace().to_owned()], state].concat()),
        })
    }

    /// The name of the folder that holds the runs.
    pub fn name(&self) -> String {
        format!("{}-{}", self.configuration, self.state)
    }

    pub fn from_name(name: &str) -> Option<Self> {
        let is_digest = |s: &str| s.len() == DIGITS && s.bytes().all(|b| b.is_ascii_hexdigit());
        let (configuration, state) = name.split_once('-')?;
        (is_digest(configuration) && is_digest(state)).then(|| Self {
            configuration: configuration.to_owned(),
            state: state.to_owned(),
        })
    }
}

impl JobCheckout {
    fn around(directory: &Path) -> Option<Self> {
        CI_CHECKOUTS.iter().find_map(|(root, names)| {
            let root = Path::new(&env::var_os(root)?).canonicalize().ok()?;
            let names = names.iter().filter_map(|name| env::var(name).ok());
            let repository = Vec::from_iter(names).join("/");
            (directory.starts_with(&root)).then_some(Self { root, repository })
        })
    }
}

/// The repository and the folder's path in it, or else its whole path.
fn place(directory: &Path, job: Option<JobCheckout>) -> [String; 2] {
    let cloned = directory.ancestors().find(|p| p.join(".git").exists());
    let cloned = cloned.and_then(|root| Some((origin(root)?, root.to_owned())));
    let of_job = job.map(|job| (job.repository, job.root));
    match cloned.or(of_job).filter(|(url, _)| !url.is_empty()) {
        Some((url, root)) => {
            let path = directory.strip_prefix(root).unwrap_or(directory);
            [repository_name(&url), text(path)]
        }
        None => [String::new(), text(directory)],
    }
}

/// The address of the checkout's remote `origin`.
fn origin(root: &Path) -> Option<String> {
    let read = |path: PathBuf| path.is_file().then(|| fs::read_to_string(path).ok())?;
    let mut git = root.join(".git");
    // In a submodule or a linked work tree, `.git` is a file that names the folder.
    if let Some(link) = read(git.clone()) {
        git = root.join(link.strip_prefix("gitdir:")?.trim());
        git = git.join(read(git.join("commondir")).unwrap_or_default().trim());
    }
    let config = read(git.join("config"))?;
    let (_, section) = config.split_once(r#"[remote "origin"]"#)?;
    let lines = section.lines().map(str::trim);
    let mut settings =
        (lines.take_while(|l| !l.starts_with('['))).filter_map(|l| l.split_once('='));
    let (_, url) = settings.find(|(name, _)| name.trim() == "url")?;
    Some(url.trim().to_owned())
}

/// `host/path`, however the repository is reached and whoever reaches it.
fn repository_name(url: &str) -> String {
    let url = url.split_once("://").map_or(url, |(_, rest)| rest);
    let (authority, path) = url.split_once('/').unwrap_or((url, ""));
    let host = authority.rsplit('@').next().unwrap_or_default();
    let path = path.trim_end_matches('/').trim_end_matches(".git");
    format!("{}/{path}", host.replace(':', "/"))
}

/// The backend's type, and what says where it keeps the state.
fn remote_state(backend: &Value) -> Vec<String> {
    let kind = backend["type"].as_str().unwrap_or_default();
    let mut parts = vec![kind.to_owned()];
    add_settings(&mut parts, "", &backend["config"]);
    let variables = LOCATING_VARIABLES.iter().filter(|(of, _)| *of == kind);
    for name in variables.flat_map(|(_, names)| names.split(' ')) {
        let value = env::var(name).ok().filter(|value| !value.is_empty());
        parts.extend(value.map(|value| format!("{name}={}", without_credentials(&value))));
    }
    parts
}

/// Adds each setting that is set. Which are null depends on the engine's version.
fn add_settings(parts: &mut Vec<String>, path: &str, value: &Value) {
    let locates = |name: &str| {
        let is_identity = IDENTITY_SETTINGS.iter().any(|s| name.starts_with(s));
        name == "conn_str" || !is_identity && !names_a_credential(name)
    };
    match value {
        Value::Null => {}
        Value::Object(settings) => {
            for (name, value) in settings.iter().filter(|(n, v)| !v.is_null() && locates(n)) {
                add_settings(parts, &format!("{path}.{name}"), value);
            }
        }
        Value::Array(items) => items.iter().for_each(|v| add_settings(parts, path, v)),
        Value::String(text) => parts.push(format!("{path}={}", without_credentials(text))),
        other => parts.push(format!("{path}={other}")),
    }
}

/// A URL or a connection string without its password, which may change from run to run.
fn without_credentials(address: &str) -> String {
    let without_password = address.split_once("://").and_then(|(scheme, rest)| {
        let at = rest.split('/').next()?.rfind('@')?;
        let user = rest[..at].split(':').next()?;
        Some(format!("{scheme}://{user}{}", &rest[at..]))
    });
    let is_credential = |part: &str| {
        let name = part.split_once('=').map(|(name, _)| name);
        name.is_some_and(|name| !name.contains('/') && names_a_credential(name))
    };
    let parts = (without_password.as_deref().unwrap_or(address)).split_inclusive([' ', '?', '&']);
    parts.filter(|part| !is_credential(part)).collect()
}

fn text(path: &Path) -> String {
    path.as_os_str()
        .as_encoded_bytes()
        .escape_ascii()
        .to_string()
}
