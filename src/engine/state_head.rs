//! Which version a local state is at, read without the engine and without its objects.

use std::fs::File;
use std::io::Read;

use serde_json::{Deserializer, Value};

use super::{Invocation, Workdir};
use crate::plan::StateMark;

/// Every engine writes the serial and the lineage first.
const HEAD_BYTES: u64 = 1024;

impl Workdir {
    /// None if a backend keeps the state, or the file does not say. With no file, it is empty.
    pub fn local_state_mark(&self, invocation: &Invocation) -> Option<StateMark> {
        let (path, mut head) = (self.local_state(invocation)?, Vec::new());
        if !path.is_file() {
            return Some(StateMark::default());
        }
        let mut file = File::open(path).ok()?.take(HEAD_BYTES);
        file.read_to_end(&mut head).ok()?;
        let head = String::from_utf8_lossy(&head);
        let member = |name| -> Option<Value> {
            let (_, rest) = head.split_once(name)?;
            Deserializer::from_str(rest).into_iter().next()?.ok()
        };
        Some(StateMark {
            lineage: member("\"lineage\":")?.as_str()?.to_owned(),
            serial: member("\"serial\":")?.as_u64()?,
        })
    }
}
