//! The Terragrunt unit that a run belongs to. Terragrunt sets no variable: it copies the unit and
//! its module into a cache, and runs the engine there.

use std::fs;
use std::path::{Path, PathBuf};

use crate::model::{TERRAGRUNT_CACHE, is_identifier_char};
use crate::source::normalised;

const UNIT_FILE: &str = "terragrunt.hcl";
/// Terragrunt's list of the unit's files, which only a copy has.
const MANIFEST: &str = ".terragrunt-module-manifest";
/// Names Terragrunt's engine. It is the only sign of a Terragrunt that runs a unit in place.
const ENGINE_VARIABLE: &str = "TG_TF_PATH";

pub struct TerragruntUnit {
    /// The unit's own folder, as an absolute path.
    pub folder: PathBuf,
    /// Where the engine runs.
    copy: PathBuf,
    /// The text of the unit's file, and of those that it may include.
    settings: String,
}

/// Whether Terragrunt may be running the engine in this directory.
pub fn is_under_terragrunt(directory: &Path) -> bool {
    directory.join(UNIT_FILE).exists() || terragrunt_copy(directory).is_some()
}

/// The absolute path of the directory, if it is Terragrunt's copy of a unit.
pub fn terragrunt_copy(directory: &Path) -> Option<PathBuf> {
    let path = Path::new(".").join(directory).canonicalize().ok()?;
    let is_copy = path.iter().any(|part| part == TERRAGRUNT_CACHE) || path.join(MANIFEST).exists();
    is_copy.then_some(path)
}

impl TerragruntUnit {
    /// The unit that the engine's directory stands for. A cache that was moved away from its unit
    /// does not tell.
    pub fn of(directory: &Path) -> Option<Self> {
        let own = fs::read_to_string(directory.join(UNIT_FILE)).ok()?;
        let here = Path::new(".").join(directory).canonicalize().ok()?;
        let folder = match terragrunt_copy(directory) {
            Some(_) => (here.ancestors().find(|p| p.ends_with(TERRAGRUNT_CACHE)))?.parent()?,
            None => std::env::var_os(ENGINE_VARIABLE).and(Some(&*here))?,
        };
        (fs::read_to_string(folder.join(UNIT_FILE)).ok()? == own).then(|| Self {
            settings: settings_around(folder),
            folder: folder.to_owned(),
            copy: here.clone(),
        })
    }

    /// Whether Terragrunt's files set something of this name, as they do a variable in `inputs`.
    pub fn sets(&self, variable: &str) -> bool {
        self.settings.match_indices(variable).any(|(at, _)| {
            let after = self.settings[at + variable.len()..].trim_start_matches(['"', ' ']);
            after.starts_with(['=', ':']) && !self.settings[..at].ends_with(is_identifier_char)
        })
    }

    /// The file that the engine's `file` is a copy of, from the unit's folder. A downloaded or a
    /// generated file has none.
    pub fn original(&self, file: &str) -> Option<String> {
        let content = fs::read(self.copy.join(file)).ok()?;
        let is_it = |path: &PathBuf| fs::read(self.folder.join(path)).is_ok_and(|c| c == content);
        let modules = self.sources().flat_map(|source| {
            // What an expression before the path stands for is most often a folder above.
            let above = |levels| PathBuf::from("../".repeat(levels) + source);
            (0..self.folder.ancestors().count()).map(above)
        });
        let folders = [PathBuf::new()].into_iter().chain(modules);
        let mut candidates = folders.map(|folder| normalised(&folder.join(file)));
        Some(candidates.find(is_it)?.to_str()?.to_owned())
    }

    /// The literal end of each `source`, without a leading slash.
    fn sources(&self) -> impl Iterator<Item = &str> {
        self.settings.lines().filter_map(|line| {
            let value = line
                .split_once("source")?
                .1
                .trim_start()
                .strip_prefix('=')?;
            let (text, _) = value.trim_start().strip_prefix('"')?.rsplit_once('"')?;
            Some(text.rsplit('}').next()?.trim_start_matches('/'))
        })
    }
}

/// The `.hcl` files of the folder and of those above it, up to the repository's root.
fn settings_around(unit: &Path) -> String {
    let mut text = String::new();
    for folder in unit.ancestors() {
        let files = fs::read_dir(folder).into_iter().flatten().flatten();
        for path in files.map(|file| file.path()) {
            if path.extension().is_some_and(|end| end == "hcl") && path.is_file() {
                text += &(fs::read_to_string(path).unwrap_or_default() + "\n");
            }
        }
        if folder.join(".git").exists() {
            break;
        }
    }
    text
}
