//! Who else is on this machine: its name, and its other processes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use nix::unistd::gethostname;

/// A live process that is neither tfw nor one of those that started it.
pub struct Neighbour {
    /// The first 15 bytes of its program's name.
    pub name: String,
    pub started: SystemTime,
    id: u32,
    parent: u32,
}

/// `user@host`, as the engine signs a lock.
pub fn user_at_host() -> Option<String> {
    // The archive's C library is static, and its own look-up can crash on the machine's plug-ins.
    let asked = Command::new("id").arg("-un").output().ok();
    let listed = asked.filter(|answer| answer.status.success());
    let listed = listed.map(|answer| String::from_utf8_lossy(&answer.stdout).trim().to_owned());
    let user = listed.or_else(|| std::env::var("USER").ok());
    let host = gethostname().ok()?.into_string().ok()?;
    Some(format!("{}@{host}", user.unwrap_or_default()))
}

/// None where `/proc` does not list the processes.
pub fn neighbours() -> Option<Vec<Neighbour>> {
    let now = SystemTime::now();
    let uptime = fs::read_to_string("/proc/uptime").ok()?;
    let uptime = Duration::try_from_secs_f64(uptime.split(' ').next()?.parse().ok()?).ok()?;
    let boot = now.checked_sub(uptime)?;
    let entries = fs::read_dir("/proc").ok()?.flatten();
    let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    let mut all: Vec<_> = ids.filter_map(|id| Neighbour::read(id, boot)).collect();

    let own = all
        .iter()
        .find(|process| process.id == std::process::id())?;
    // A container may be given an uptime of its own, which the start times do not count from.
    if own.started > now + Duration::from_secs(1) {
        return None;
    }
    let mut next = own.id;
    while let Some(index) = all.iter().position(|process| process.id == next) {
        next = all.swap_remove(index).parent;
    }
    Some(all)
}

impl Neighbour {
    /// None for a process that has ended.
    fn read(id: u32, boot: SystemTime) -> Option<Self> {
        const MILLISECONDS_PER_TICK: u64 = 10;
        /// The kernel's flag on a process whose end has begun, and whose folder may be gone.
        const EXITING: u32 = 4;
        let status = fs::read(format!("/proc/{id}/stat")).ok()?;
        let status = String::from_utf8_lossy(&status);
        let (name, fields) = status.split_once('(')?.1.rsplit_once(") ")?;
        let fields: Vec<_> = fields.split(' ').collect();
        let ticks: u64 = fields.get(19)?.parse().ok()?;
        let is_exiting = fields[6]
            .parse()
            .is_ok_and(|flags: u32| flags & EXITING != 0);
        (fields[0] != "Z" && !is_exiting).then_some(Self {
            name: name.to_owned(),
            started: boot + Duration::from_millis(ticks.saturating_mul(MILLISECONDS_PER_TICK)),
            id,
            parent: fields[1].parse().ok()?,
        })
    }

    /// The path that one of its variables names, or else `default`, from its working directory.
    /// None if tfw may not look.
    pub fn path_in(&self, variable: &str, default: &str) -> Option<PathBuf> {
        let own = Path::new("/proc").join(self.id.to_string());
        let environment = fs::read(own.join("environ")).ok()?;
        let prefix = format!("{variable}=");
        let mut settings = environment.split(|byte| *byte == 0);
        let path = match settings.find_map(|setting| setting.strip_prefix(prefix.as_bytes())) {
            None | Some([]) => default,
            Some(path) => str::from_utf8(path).ok()?,
        };
        let base = own.join(if path.starts_with('/') { "root" } else { "cwd" });
        (base.exists()).then(|| base.join(path.trim_start_matches('/')))
    }

    pub fn has_ended(&self) -> bool {
        Self::read(self.id, SystemTime::UNIX_EPOCH).is_none()
    }
}
