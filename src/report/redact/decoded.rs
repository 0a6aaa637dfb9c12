//! A text with its escapes undone, in which each byte knows where it came from.
//!
//! Encoders disagree on what to escape. Decoding the text finds a value under all of them, where
//! encoding the value would need one spelling for each.

use std::ops::Range;

use crate::report::sanitise::is_unprintable;

pub struct DecodedText {
    pub bytes: Vec<u8>,
    origins: Vec<Range<usize>>,
}

/// Reads an escape at the start of its input, and gives its length and what it stands for.
type EscapeReader = fn(&[u8]) -> Option<(usize, Vec<u8>)>;

impl DecodedText {
    pub fn of(text: &str) -> Self {
        Self {
            bytes: text.as_bytes().to_vec(),
            origins: (0..text.len()).map(|at| at..at + 1).collect(),
        }
    }

    /// The text itself, and each way to read it as escaped once or more. Spaces are folded.
    pub fn readings(text: &str) -> Vec<Self> {
        const DEPTH: usize = 3;
        let mut texts = vec![Self::of(text)];
        let mut level = 0..1;
        for _ in 0..DEPTH {
            for index in level.clone() {
                for (mark, decoder) in [(b'\\', backslash as EscapeReader), (b'%', percent)] {
                    if texts[index].bytes.contains(&mark) {
                        let next = texts[index].decoded(decoder);
                        if texts.iter().all(|text| text.bytes != next.bytes) {
                            texts.push(next);
                        }
                    }
                }
            }
            level = level.end..texts.len();
        }
        texts.iter().map(Self::folded).collect()
    }

    /// Makes each run of white space one space.
    pub fn folded(&self) -> Self {
        self.decoded(|rest| {
            let run = rest.iter().take_while(|byte| is_space(byte)).count();
            (run > 0).then(|| (run, vec![b' ']))
        })
    }

    /// Where some of these bytes are in the original text.
    pub fn origin(&self, span: Range<usize>) -> Option<Range<usize>> {
        let origins = self.origins.get(span)?;
        Some(origins.first()?.start..origins.last()?.end)
    }

    fn decoded(&self, decoder: EscapeReader) -> Self {
        let mut bytes = Vec::with_capacity(self.bytes.len());
        let mut origins = Vec::with_capacity(self.bytes.len());
        let mut at = 0;
        while at < self.bytes.len() {
            let (length, meaning) = decoder(&self.bytes[at..]).unzip();
            let end = at + length.unwrap_or(1);
            bytes.extend(meaning.as_deref().unwrap_or(&self.bytes[at..end]));
            origins.resize(bytes.len(), self.origin(at..end).unwrap_or_default());
            at = end;
        }
        Self { bytes, origins }
    }
}

/// Whether it is white space. A `+` counts, since a query spells a space so.
pub fn is_space(byte: &u8) -> bool {
    byte.is_ascii_whitespace() || *byte == b'+'
}

fn percent(rest: &[u8]) -> Option<(usize, Vec<u8>)> {
    Some((3, byte(hex(rest.strip_prefix(b"%")?.get(..2)?)?)))
}

/// Reads an escape of JSON, Go or HCL.
fn backslash(rest: &[u8]) -> Option<(usize, Vec<u8>)> {
    let digits = |from: usize, count: usize| hex(rest.get(from..from + count)?);
    match rest.strip_prefix(b"\\")?.first()? {
        b'n' | b'r' | b't' => Some((2, vec![b' '])),
        b'a' | b'b' | b'f' | b'v' => Some((2, Vec::new())),
        b'x' => Some((4, byte(digits(2, 2)?))),
        b'U' => Some((10, character(char::from_u32(digits(2, 8)?)?))),
        b'u' => match char::from_u32(digits(2, 4)?) {
            Some(c) => Some((6, character(c))),
            None => {
                let pair = [digits(2, 4)? as u16, digits(8, 4)? as u16];
                Some((12, character(char::decode_utf16(pair).next()?.ok()?)))
            }
        },
        &mark if mark.is_ascii_punctuation() => Some((2, vec![mark])),
        _ => None,
    }
}

fn hex(digits: &[u8]) -> Option<u32> {
    (digits.iter()).try_fold(0, |sum, &d| Some(sum * 16 + char::from(d).to_digit(16)?))
}

fn byte(value: u32) -> Vec<u8> {
    match value as u8 {
        ascii @ ..0x80 => character(ascii.into()),
        other => vec![other],
    }
}

/// The bytes of a decoded character. An unprintable one has none, as in the known secrets.
fn character(c: char) -> Vec<u8> {
    match c {
        '\r' => vec![b' '],
        _ if is_unprintable(c) => Vec::new(),
        _ => c.to_string().into_bytes(),
    }
}
