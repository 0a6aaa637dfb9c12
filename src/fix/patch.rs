//! The edits as a unified diff that shows no literal but those that they are about.

use std::path::{Component, Path, PathBuf};

use similar::udiff::UnifiedDiffHunk;
use similar::{DiffOp, TextDiff};

use crate::perpetual::SourceRemedy;
use crate::report::{Console, Redactor, text};
use crate::source::{Revision, SourceFile, normalised, revise, snippet, subjects_in};

pub struct Patch<'a> {
    pub text: String,
    /// The edits whose lines hold more than may be shown. A diff has whole lines.
    left_out: Vec<&'a SourceRemedy<'a>>,
    /// Some edit is not followed by a line of context, which `git apply` has to be told.
    lacks_context: bool,
    /// A file that `patch` and `git apply` refuse, since it is outside the current folder.
    outside: Option<PathBuf>,
}

impl<'a> Patch<'a> {
    /// The diff of these edits. Paths are relative to where tfw was started, as `patch -p1` expects.
    pub fn of(remedies: &'a [SourceRemedy<'a>], chdir: Option<&Path>, redactor: &Redactor) -> Self {
        let mut patch = Self {
            text: String::new(),
            left_out: Vec::new(),
            lacks_context: false,
            outside: None,
        };
        let mut shown: Vec<&SourceRemedy> = remedies.iter().collect();
        // An edit that is left out makes its value another literal to those on its line.
        while let Some(index) = (shown.iter()).position(|one| !may_show(one, &shown, redactor)) {
            patch.left_out.push(shown.remove(index));
        }
        let splices = shown.iter().flat_map(|remedy| &remedy.splices);
        for revision in revise(splices).unwrap_or_default() {
            let path = from_here(&chdir.unwrap_or(Path::new("")).join(&revision.file.name));
            if !matches!(path.components().next(), Some(Component::Normal(_))) {
                patch.outside = Some(path.clone());
            }
            // Without a tab after it, `patch` ends a name at its first space.
            let mut name = path.display().to_string();
            name.extend(name.contains(' ').then_some('\t'));
            let old = match revision.file.is_new {
                true => "/dev/null".to_owned(),
                false => format!("a/{name}"),
            };
            patch.text += &format!("--- {old}\n+++ b/{name}\n");
            patch.add_hunks(&revision, redactor);
        }
        patch
    }

    /// Adds a file's hunks. `git apply` needs a line of context after each, and none before it.
    fn add_hunks(&mut self, revision: &Revision, redactor: &Redactor) {
        let file = revision.file;
        let diff = TextDiff::from_lines(&file.text, &revision.text);
        for mut steps in diff.grouped_ops(0) {
            let Some((old, new)) = steps.last().map(|s| (s.old_range(), s.new_range())) else {
                continue;
            };
            let lines = file.text.split_inclusive('\n').take(old.end);
            let next = lines.map(str::len).sum();
            if next < file.text.len() {
                match is_clean(file, next, redactor) {
                    true => steps.push(DiffOp::Equal {
                        old_index: old.end,
                        new_index: new.end,
                        len: 1,
                    }),
                    false => self.lacks_context = true,
                }
            }
            self.text += &UnifiedDiffHunk::new(steps, &diff, true).to_string();
        }
    }

    /// Shows the edits that the diff leaves out, and says how to apply it if that is unusual.
    pub fn tell(&self, console: &mut Console, redactor: &Redactor, is_written: bool) {
        for remedy in &self.left_out {
            console.tell(match is_written {
                true => "this edit is not in the diff, since its line holds another value:",
                false => "this edit is not in the diff, since its line holds another value; `--write` makes it:",
            });
            let edit = snippet::render_edit(&remedy.describe(), &remedy.splices);
            console.show(&text::snippet(&redactor.text(&edit)));
        }
        if let Some(path) = self.outside.as_ref().filter(|_| !is_written) {
            console.comment(&redactor.text(&format!(
                "{} is outside this folder, so `patch` and `git apply` refuse the diff; use `--write`.",
                path.display()
            )));
        } else if self.lacks_context && !is_written {
            console.comment("the diff applies with `patch -p1` or `git apply --unidiff-zero`.");
        }
    }
}

/// The path from the current folder, if it leads into that.
fn from_here(path: &Path) -> PathBuf {
    let here = std::env::current_dir().unwrap_or_default();
    let whole = normalised(&here.join(path));
    (whole.strip_prefix(&here)).map_or_else(|_| normalised(path), Path::to_owned)
}

fn may_show(remedy: &SourceRemedy, all: &[&SourceRemedy], redactor: &Redactor) -> bool {
    remedy.splices.iter().all(|splice| {
        let (file, span, subject) = (&splice.file, &splice.span, &splice.subject);
        let shown = subjects_in(file, all.iter().flat_map(|each| &each.splices));
        let lines = file.lines_around(span);
        let edited = [lines.start..span.start, span.end..lines.end]
            .map(|part| file.text.get(part).unwrap_or_default())
            .join(&splice.text);
        let reach = file.lines_around(&(span.start.min(subject.start)..span.end.max(subject.end)));
        let others = file.other_literals(&reach, &shown);
        others.iter().all(|other| file.is_a_remark(other))
            && is_public(file.text.get(reach).unwrap_or_default(), redactor)
            && is_public(&edited, redactor)
    })
}

/// Whether the line that starts there can serve as context.
fn is_clean(file: &SourceFile, start: usize, redactor: &Redactor) -> bool {
    let line = file.lines_around(&(start..start));
    file.other_literals(&line, &[]).is_empty()
        && (file.text.get(line)).is_some_and(|text| is_public(text, redactor))
}

/// Whether redaction leaves the text alone. A mask would fail to apply, or be written to the file.
fn is_public(text: &str, redactor: &Redactor) -> bool {
    redactor.text(text) == text.replace("\r\n", "\n")
}
