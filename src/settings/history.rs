//! The setting `history`: a folder, or `off`.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::{Deserialize, Deserializer};

/// Whether the value of `history` turns it off. `./off` is a folder.
pub(super) fn is_off(history: &Path) -> bool {
    history.as_os_str().eq_ignore_ascii_case("off")
}

/// The value of `history` as given in `folder`. A `~` that no shell expanded, or a word meant as a
/// switch, must not become a folder in the project.
pub(super) fn history_at(folder: &Path, value: PathBuf) -> Result<PathBuf> {
    const SWITCHES: [&str; 8] = ["true", "false", "on", "yes", "no", "none", "0", "1"];
    let shown = value.display();
    ensure!(
        !(SWITCHES.iter()).any(|word| value.as_os_str().eq_ignore_ascii_case(word)),
        "the history cannot be \"{shown}\": give a folder, or off\n\
         For a folder of that name, write ./{shown}."
    );
    match value.strip_prefix("~") {
        // Without a home there is no history, as by default.
        Ok(rest) => Ok(std::env::home_dir().map_or("off".into(), |home| home.join(rest))),
        Err(_) if is_off(&value) => Ok(value),
        Err(_) => Ok(folder.join(value)),
    }
}

/// The user's folder for tfw's state. A relative path would lead into the project, so it counts as
/// unset.
pub fn default_history(variable: impl Fn(&str) -> Option<OsString>) -> Option<PathBuf> {
    let folder = |name| {
        variable(name)
            .map(PathBuf::from)
            .filter(|p| p.is_absolute())
    };
    let state = folder("XDG_STATE_HOME").or_else(|| Some(folder("HOME")?.join(".local/state")))?;
    Some(state.join("tfw"))
}

/// Reads the key of `.tfw.toml`, where `false` is an easy mistake.
pub(super) fn in_file<'de, D: Deserializer<'de>>(source: D) -> Result<Option<PathBuf>, D::Error> {
    let mistake = |_| serde::de::Error::custom("give a folder, or off, in quotes");
    PathBuf::deserialize(source).map(Some).map_err(mistake)
}
