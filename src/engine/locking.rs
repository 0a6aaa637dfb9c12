//! The calls that look at the state lock and release it, and who else here may hold it.

use std::time::SystemTime;

use serde_json::Value;

use super::workdir::backend_in;
use super::{Client, Flag, Selection};
use crate::process::{Neighbour, OutputMode, neighbours};

impl Client {
    /// Takes the lock and releases it, and changes nothing. An engine names a lock's holder only
    /// when it is refused the lock. False if the call failed.
    pub async fn try_lock(&mut self, selection: &Selection) -> bool {
        let switch = "allow-missing";
        (self.succeeds("untaint", switch, "tfw_lock_check.none", selection)).await
    }

    pub async fn force_unlock(&mut self, selection: &Selection, id: &str) -> bool {
        self.succeeds("force-unlock", "force", id, selection).await
    }

    async fn succeeds(
        &mut self,
        command: &str,
        switch: &str,
        operand: &str,
        selection: &Selection,
    ) -> bool {
        let mut flags = vec![Flag::switch("no-color"), Flag::switch(switch)];
        flags.extend(self.opentofus_variable_flags(selection).await);
        let call = (self.invocation).call(command, &flags, &[operand.into()], OutputMode::Silent);
        (self.run(&call).await).is_ok_and(|finished| finished.exit.code() == 0)
    }

    /// When each other engine on this machine started that may be using this state. None if tfw
    /// cannot see the machine's processes.
    pub fn rival_starts(&self) -> Option<Vec<SystemTime>> {
        let own_name = self.engine.path.file_name()?.to_string_lossy();
        let backend = self.workdir.backend();
        let is_rival = |process: &Neighbour| {
            may_be_engine(&process.name, &own_name)
                && (process.path_in("TF_DATA_DIR", ".terraform"))
                    .is_none_or(|data| may_share_state(&backend, &backend_in(&data)))
                && !process.has_ended()
        };
        let rivals = neighbours()?.into_iter().filter(is_rival);
        Some(rivals.map(|process| process.started).collect())
    }
}

fn may_be_engine(name: &str, own_name: &str) -> bool {
    let is_helper = name.starts_with("terraform-provi") || name.ends_with("-ls");
    let is_named_so = name.contains("terraform") || name.contains("tofu");
    (is_named_so && !is_helper) || own_name.bytes().take(15).eq(name.bytes())
}

/// Two backends are apart only if both give a part of the state's place, and differ in it.
fn may_share_state(one: &Value, other: &Value) -> bool {
    const PLACE: [&str; 5] = ["address", "bucket", "key", "prefix", "secret_suffix"];
    let differs = |key: &&str| match (one["config"][key].as_str(), other["config"][key].as_str()) {
        (Some(one), Some(other)) => one.trim_matches('/') != other.trim_matches('/'),
        _ => false,
    };
    one["type"] == other["type"] && !PLACE.iter().any(differs)
}
