//! Walks a JSON document as it arrives, and holds one value of it at a time.
//!
//! This only finds where values end. `serde_json` reads those that are wanted, which it does
//! several times faster from a slice than from a reader.

use std::io::{BufRead, BufReader, Read};

use serde::de::{DeserializeOwned, Error as _};
use serde_json::{Error, Result};

const BUFFER_BYTES: usize = 64 * 1024;

pub struct JsonStream<R> {
    input: BufReader<R>,
    /// The last value that was kept.
    text: Vec<u8>,
}

/// How far a scan has come in a value.
#[derive(Default)]
struct Scan {
    depth: usize,
    deepest: usize,
    is_in_string: bool,
    is_escaped: bool,
}

impl<R: Read> JsonStream<R> {
    pub fn new(input: R) -> Self {
        Self {
            input: BufReader::with_capacity(BUFFER_BYTES, input),
            text: Vec::new(),
        }
    }

    /// Calls `read` with each key of an object. It must take or skip that key's value.
    pub fn members(&mut self, mut read: impl FnMut(&mut Self, &str) -> Result<()>) -> Result<()> {
        self.list(b'{', b'}', |json| {
            let key: String = json.value()?;
            json.require(b':')?;
            read(json, &key)
        })
    }

    /// Reads each element of an array.
    pub fn elements<T>(&mut self, mut read: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.list(b'[', b']', |json| read(json).map(|one| all.push(one)))?;
        Ok(all)
    }

    pub fn value<T: DeserializeOwned>(&mut self) -> Result<T> {
        serde_json::from_slice(self.text()?.0)
    }

    /// The next value without its white space and unchecked, and how deeply it nests.
    pub fn text(&mut self) -> Result<(&[u8], usize)> {
        self.text.clear();
        let deepest = self.pass_value(true)?;
        Ok((&self.text, deepest))
    }

    pub fn skip(&mut self) -> Result<()> {
        self.pass_value(false).map(drop)
    }

    pub fn has_ended(&mut self) -> Result<bool> {
        Ok(self.peek()?.is_none())
    }

    pub fn finish(mut self) -> Result<()> {
        let error = || Error::custom("other text follows the JSON");
        self.has_ended()?.then_some(()).ok_or_else(error)
    }

    fn list(
        &mut self,
        open: u8,
        close: u8,
        mut read: impl FnMut(&mut Self) -> Result<()>,
    ) -> Result<()> {
        self.require(open)?;
        if self.take(close)? {
            return Ok(());
        }
        read(self)?;
        while self.take(b',')? {
            read(self)?;
        }
        self.require(close)
    }

    fn require(&mut self, byte: u8) -> Result<()> {
        let error = || Error::custom(format!("the JSON lacks a `{}`", char::from(byte)));
        self.take(byte)?.then_some(()).ok_or_else(error)
    }

    fn take(&mut self, byte: u8) -> Result<bool> {
        let is_next = self.peek()? == Some(byte);
        self.input.consume(is_next.into());
        Ok(is_next)
    }

    /// The next byte that is not white space.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let bytes = self.input.fill_buf().map_err(Error::io)?;
            let rest = bytes.trim_ascii_start();
            let (spaces, next) = (bytes.len() - rest.len(), rest.first().copied());
            self.input.consume(spaces);
            if next.is_some() || spaces == 0 {
                return Ok(next);
            }
        }
    }

    fn pass_value(&mut self, keeps: bool) -> Result<usize> {
        let mut scan = Scan::default();
        loop {
            let bytes = self.input.fill_buf().map_err(Error::io)?;
            if bytes.is_empty() {
                return Err(Error::custom("the JSON is cut short"));
            }
            let end = scan.advance(bytes, keeps.then_some(&mut self.text));
            let passed = end.unwrap_or(bytes.len());
            self.input.consume(passed);
            if end.is_some() {
                return Ok(scan.deepest);
            }
        }
    }
}

impl Scan {
    /// Copies the value's bytes to `kept`, and returns the position of the mark that follows it, if
    /// that is among these bytes.
    fn advance(&mut self, bytes: &[u8], mut kept: Option<&mut Vec<u8>>) -> Option<usize> {
        let mut keep = |from: usize, to: usize| {
            if let Some(kept) = kept.as_mut().filter(|_| from < to) {
                kept.extend_from_slice(&bytes[from..to]);
            }
        };
        let (mut from, mut at) = (0, 0);
        while at < bytes.len() {
            if self.is_escaped {
                self.is_escaped = false;
            } else if self.is_in_string {
                let Some(plain) = memchr::memchr2(b'"', b'\\', &bytes[at..]) else {
                    break;
                };
                at += plain;
                self.is_escaped = bytes[at] == b'\\';
                self.is_in_string = self.is_escaped;
            } else {
                match bytes[at] {
                    b',' | b':' | b']' | b'}' if self.depth == 0 => {
                        keep(from, at);
                        return Some(at);
                    }
                    b'[' | b'{' => {
                        self.depth += 1;
                        self.deepest = self.deepest.max(self.depth);
                    }
                    b']' | b'}' => self.depth -= 1,
                    b'"' => self.is_in_string = true,
                    b' ' | b'\n' | b'\r' | b'\t' => {
                        if from < at {
                            keep(from, at);
                        }
                        from = at + 1;
                    }
                    _ => {}
                }
            }
            at += 1;
        }
        keep(from, bytes.len());
        None
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;
    use crate::model::testing::seeded;

    fn any_value() -> impl Strategy<Value = Value> {
        let text = r#"[a é\n"\\,:\[\]{}]{0,6}"#;
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<i64>().prop_map(Value::from),
            text.prop_map(Value::from),
        ];
        leaf.prop_recursive(3, 16, 4, move |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((text, inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    /// The text of each element of `kept`.
    fn kept_texts(input: impl Read) -> Result<Vec<Vec<u8>>> {
        let (mut json, mut texts) = (JsonStream::new(input), Vec::new());
        json.members(|json, key| match key {
            "kept" => (json.elements(|json| Ok(json.text()?.0.to_vec()))).map(|all| texts = all),
            _ => json.skip(),
        })?;
        json.finish().map(|()| texts)
    }

    proptest! {
        #![proptest_config(seeded(13, 64))]

        #[test]
        fn values_are_found_wherever_the_input_breaks_and_never_in_a_part_of_it(
            skipped in any_value(),
            kept in prop::collection::vec(any_value(), 0..3),
        ) {
            let text = format!("{:#}", json!({"a": skipped, "kept": kept, "z": skipped}));
            let compact = Vec::from_iter(kept.iter().map(|value| value.to_string().into_bytes()));
            for place in 0..text.len() {
                let (first, rest) = text.as_bytes().split_at(place);
                prop_assert_eq!(&kept_texts(first.chain(rest)).unwrap(), &compact);
                prop_assert!(kept_texts(first).is_err());
            }
        }
    }
}
