//! What a plan covers.

use std::path::PathBuf;

use super::{Flag, Invocation, Mode, Role, SavedPlan};

/// The mode and the targets of a plan, and the values of its variables.
#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub mode: Mode,
    pub flags: Vec<Flag>,
    pub replacements: Vec<String>,
    /// Variables recovered from a plan file. They come last, and so win.
    pub recovered_variables: Option<PathBuf>,
}

impl Selection {
    pub fn of(invocation: &Invocation) -> Self {
        let replacements = invocation.values("replace").map(|a| a.to_string_lossy());
        Self {
            mode: invocation.mode(),
            flags: invocation.flags_for(&[Role::Selection]),
            replacements: replacements.map(String::from).collect(),
            recovered_variables: None,
        }
    }

    /// That of a plan file, as far as the file tells it without the engine's help.
    pub fn recorded_in(saved: &SavedPlan) -> Self {
        let targets = saved.targets.iter().map(|a| Flag::new("target", a));
        let excludes = saved.excludes.iter().map(|a| Flag::new("exclude", a));
        Self {
            mode: saved.mode,
            flags: targets.chain(excludes).collect(),
            ..Self::default()
        }
    }

    /// Whether `-target` or `-exclude` limits it.
    pub fn has_targets(&self) -> bool {
        self.flags.iter().any(|flag| !is_about_refresh(flag))
    }

    pub fn refreshes(&self) -> bool {
        let last = self.flags.iter().rfind(|flag| flag.name == "refresh");
        last.and_then(Flag::as_switch).unwrap_or(true)
    }

    pub fn without_refresh(&self) -> Self {
        let mut selection = self.clone();
        selection.flags.retain(|flag| !is_about_refresh(flag));
        selection.flags.push(Flag::new("refresh", "false"));
        selection
    }

    /// The same with these targets in place of its own. If it refreshes, it reads each of them.
    pub fn with_targets(&self, targets: Vec<String>) -> Self {
        let mut selection = self.clone();
        selection.flags.retain(|flag| flag.name == "refresh");
        (selection.flags).extend(targets.into_iter().map(|a| Flag::new("target", a)));
        selection
    }

    pub fn to_flags(&self) -> Vec<Flag> {
        let mut flags = match self.mode {
            Mode::Normal => Vec::new(),
            Mode::Destroy => vec![Flag::switch("destroy")],
            Mode::RefreshOnly => vec![Flag::switch("refresh-only")],
        };
        flags.extend(self.flags.iter().cloned());
        flags.extend(self.replacements.iter().map(|a| Flag::new("replace", a)));
        // The engine rejects -minimal-refresh beside any other way to refresh.
        if self.mode == Mode::RefreshOnly || flags.contains(&Flag::new("refresh", "false")) {
            flags.retain(|flag| flag.name != "minimal-refresh");
        }
        flags
    }
}

fn is_about_refresh(flag: &Flag) -> bool {
    matches!(flag.name.as_str(), "refresh" | "minimal-refresh")
}
