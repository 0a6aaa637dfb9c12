//! One file of the configuration, read and parsed.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use super::syntax::BlockBody;
use super::{json_syntax, syntax};

#[derive(Debug)]
pub struct SourceFile {
    /// The path with every link resolved, so that one file has one path.
    pub path: PathBuf,
    /// The path from the root module.
    pub name: String,
    pub text: String,
    pub is_downloaded: bool,
    pub is_json: bool,
    /// It is not on the disk yet, and reads as empty.
    pub is_new: bool,
    pub(super) body: BlockBody,
}

impl SourceFile {
    pub(super) fn read(root: &Path, name: &Path, is_downloaded: bool) -> Option<Self> {
        let path = fs::canonicalize(root.join(name)).ok()?;
        let text = path.is_file().then(|| fs::read_to_string(&path))?.ok()?;
        let is_json = name.extension().is_some_and(|end| end == "json");
        let body = match is_json {
            true => json_syntax::parse(&text)?,
            false => syntax::parse(&text)?,
        };
        Some(Self {
            path,
            name: name.to_string_lossy().into_owned(),
            text,
            is_downloaded,
            is_json,
            is_new: false,
            body,
        })
    }

    /// The root module's file for blocks that tfw adds, such as `imports.tf` for the stem
    /// `imports`. It gets another name if the usual one is a link, which other configurations may
    /// read, or cannot be parsed, or is hidden from OpenTofu by a `.tofu` file.
    pub fn for_new_blocks(root: &Path, stem: &str) -> Option<Self> {
        let stems = [stem.to_owned(), format!("{stem}_tfw")].into_iter();
        let mut names = stems.filter(|stem| !root.join(format!("{stem}.tofu")).exists());
        names.find_map(|stem| {
            let name = format!("{stem}.tf");
            match fs::symlink_metadata(root.join(&name)) {
                Ok(found) if found.is_symlink() => None,
                Ok(_) => Self::read(root, name.as_ref(), false),
                Err(_) => Some(Self {
                    path: fs::canonicalize(root.join(".")).ok()?.join(&name),
                    name,
                    text: String::new(),
                    is_downloaded: false,
                    is_json: false,
                    is_new: true,
                    body: syntax::parse("")?,
                }),
            }
        })
    }

    pub fn line_at(&self, offset: usize) -> u32 {
        let before = self.text.as_bytes().get(..offset).unwrap_or_default();
        u32::try_from(memchr::memchr_iter(b'\n', before).count() + 1).unwrap_or(u32::MAX)
    }

    /// The whole lines that hold `span`, without the last line end.
    pub fn lines_around(&self, span: &Range<usize>) -> Range<usize> {
        let before = self.text.get(..span.start).unwrap_or_default();
        let on_line = before.rsplit(['\n', '\u{feff}']).next().unwrap_or_default();
        let after = self.text.get(span.end..).unwrap_or_default();
        let rest = after.split('\n').next().unwrap_or_default();
        span.start - on_line.len()..span.end + rest.trim_end_matches('\r').len()
    }
}

/// Whether Terraform or OpenTofu reads a file of this name as configuration.
pub fn is_configuration_file(name: &str) -> bool {
    let name = name.strip_suffix(".json").unwrap_or(name);
    !name.starts_with(['.', '#']) && (name.ends_with(".tf") || name.ends_with(".tofu"))
}
