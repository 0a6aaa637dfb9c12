//! `tfw report`: a run record in another format.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};

use crate::report::{self, Format, Record};

pub fn run(file: &Path, format: Format) -> Result<String> {
    Ok((format.render)(&read_record(file)?))
}

/// The record in a file, or on stdin for `-`.
pub fn read_record(file: &Path) -> Result<Record> {
    let context = || format!("cannot read {}", file.display());
    let mut bytes = Vec::new();
    let read = match file == Path::new("-") {
        true => io::stdin().read_to_end(&mut bytes),
        false => File::open(file).and_then(|mut file| file.read_to_end(&mut bytes)),
    };
    read.with_context(context)?;
    report::parse(&bytes).with_context(context)
}
