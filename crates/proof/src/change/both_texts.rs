//! Variants that read the same as text, whichever code they run.
//!
//! A test that searches the source for the new lines finds them in a comment, so only a test that runs the code can fail.

use std::ops::Range;

use super::{Change, File, Variant, hunks};
use crate::syntax::{Language, Splice, Text};

impl Change {
    /// `variant`, with the new text and the removed lines of each source file as comments.
    pub fn with_both_texts(&self, variant: &Variant) -> Variant {
        let mut variant = variant.clone();
        for file in self.sources() {
            let content = variant.files.get(&file.path).cloned().unwrap_or(file.exists.then(|| file.new.bytes.clone()));
            if let Some((content, language)) = content.zip(file.new.language) {
                variant.files.insert(file.path.clone(), Some(file.with_both_texts(content, language)));
            }
        }
        variant
    }
}

impl File {
    fn with_both_texts(&self, content: Vec<u8>, language: Language) -> Vec<u8> {
        let Self { path, old, new, .. } = self;
        let removed: Vec<usize> = hunks(old, new, &|_, _| true).into_iter().flat_map(|hunk| hunk.old).collect();
        let both = |before: Range<usize>, after: Range<usize>| -> String {
            let removed = removed.iter().filter(|line| before.contains(line)).map(|line| old.line_bytes(*line));
            let lines = after.map(|line| new.line_bytes(line)).chain(removed);
            lines.map(|line| format!("{}\n", String::from_utf8_lossy(line).trim_end())).collect()
        };
        let text = Text::read(path, content);
        let insert =
            |line: usize, with: String| Splice { bytes: text.offset(line)..text.offset(line), with: with.into() };
        let whole = both(0..old.lines.len(), 0..new.lines.len());
        let whole = match language {
            Language::Python => format!("r'''\n{}'''\n", whole.replace("'''", "\"\"\"")),
            _ => block_comment(&whole),
        };
        let mut splices = vec![insert(text.lines.len(), whole)];
        // A script can also ask a function for its text.
        for function in text.functions.iter().filter(|_| language.is_script()) {
            let [before, after] =
                [old, new].map(|it| it.function_named(&function.full_name).map_or(0..0, |it| it.lines.clone()));
            if old.code(before.clone()) == new.code(after.clone()) {
                continue;
            }
            let (own, first) = (both(before, after), function.body_lines.start);
            if language == Language::Python {
                splices.push(insert(first, own.lines().map(|line| format!("#{line}\n")).collect()));
            } else if text.lines[first].code.ends_with("{ ") {
                splices.push(insert(first + 1, block_comment(&own)));
            }
        }
        text.spliced(&splices)
    }
}

fn block_comment(text: &str) -> String {
    format!("/*\n{}*/\n", text.replace("*/", "* /").replace("/*", "/ *"))
}
