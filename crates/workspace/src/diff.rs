//! One file's change, in bounded time and space.

use std::borrow::Cow;
use std::path::Path;
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use encoding_rs::UTF_8;
use signoff_protocol::{Change, FileDiff, counted};
use signoff_secrets::Masker;
use similar::udiff::UnifiedHunkHeader;
use similar::{Algorithm, ChangeTag, DiffOp, DiffTag};

use crate::text::{Decoded, clip, is_binary};

/// More than anyone reads in a prompt, and small enough for an event in the log.
const MAX_HUNK_BYTES: usize = 64_000;
/// Keeps one minified line from taking all of that.
const MAX_LINE_CHARS: usize = 1_000;
/// After this the diff is still right, but no longer the shortest.
const DEADLINE: Duration = Duration::from_millis(500);
const CONTEXT_LINES: usize = 3;

/// `None` is a file that does not exist.
pub fn diff(path: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> FileDiff {
    let change = match (before, after) {
        _ if before == after => Change::Untouched,
        (None, _) => Change::Created,
        (_, None) => Change::Deleted,
        _ => Change::Modified,
    };
    FileDiff { change, ..compare([path, path], [before, after].map(Option::unwrap_or_default)) }
}

pub(crate) fn diff_of_rename(from: &str, to: &str, before: &[u8], after: &[u8]) -> FileDiff {
    FileDiff { renamed_from: Some(from.to_owned()), ..compare([from, to], [before, after]) }
}

/// Each pair is the old, then the new.
fn compare(paths: [&str; 2], sides: [&[u8]; 2]) -> FileDiff {
    let mut file = FileDiff {
        path: paths[1].to_owned(),
        renamed_from: None,
        change: Change::Modified,
        hunks: String::new(),
        lines_added: 0,
        lines_removed: 0,
    };
    if sides.into_iter().any(is_binary) {
        return file;
    }
    let [before, after] = sides.map(Side::new);
    // A version that is gone, or has only just come, holds values that no session has learnt.
    let maskers = paths.map(|path| Masker::of_versions(Path::new(path), &[&*before.text, &*after.text]));
    let (old, new) = (before.lines(), after.lines());
    let [old_keys, new_keys] = [&old, &new].map(|lines| lines.iter().map(|line| key(line)).collect::<Vec<_>>());
    let deadline = Instant::now().checked_add(DEADLINE);
    let operations = similar::capture_diff_slices_deadline(Algorithm::Myers, &old_keys, &new_keys, deadline);
    file.hunks = line_end_notes(&operations, &old, &new);

    let (mut left_out, mut hides_bytes) = (0, false);
    let mut write = |sign: &str, line: &str| {
        if file.hunks.len() < MAX_HUNK_BYTES {
            let (line, whole) = clip(line, MAX_LINE_CHARS);
            file.hunks.extend([sign, line, if whole { "\n" } else { "…\n" }]);
        } else {
            left_out += 1;
        }
    };
    for hunk in similar::group_diff_ops(operations, CONTEXT_LINES) {
        write("", &UnifiedHunkHeader::new(&hunk).to_string());
        for line in hunk.iter().flat_map(|operation| operation.iter_changes(&old_keys, &new_keys)) {
            file.lines_added += u64::from(line.tag() == ChangeTag::Insert);
            file.lines_removed += u64::from(line.tag() == ChangeTag::Delete);
            let (bytes, is_ended) = line.value();
            hides_bytes |= !bytes.is_utf8();
            write(&line.tag().to_string(), &maskers[1].mask(&maskers[0].mask(&String::from_utf8_lossy(bytes))));
            if !is_ended {
                write("\\ ", "No newline at end of file");
            }
        }
    }
    if hides_bytes {
        file.hunks.insert_str(0, "\\ Not UTF-8: \u{fffd} stands for the other bytes\n");
    }
    if left_out > 0 {
        file.hunks += &format!("\\ {left_out} more lines are not shown\n");
    }
    file
}

struct Side<'a> {
    text: Cow<'a, str>,
    /// The file's own bytes, where `text` would make different ones look alike.
    undecodable: Option<&'a [u8]>,
}

impl<'a> Side<'a> {
    fn new(bytes: &'a [u8]) -> Self {
        let Decoded { text, encoding, is_lossy, .. } = Decoded::of(bytes);
        Self { text, undecodable: (is_lossy && encoding == UTF_8).then_some(bytes) }
    }

    /// With their ends.
    fn lines(&self) -> Vec<&[u8]> {
        self.undecodable.unwrap_or(self.text.as_bytes()).lines_with_terminator().collect()
    }
}

/// What makes two lines the same: their text, and whether they are ended at all.
fn key(line: &[u8]) -> (&[u8], bool) {
    match line.strip_suffix(b"\n") {
        Some(text) => (text.strip_suffix(b"\r").unwrap_or(text), true),
        None => (line, false),
    }
}

/// Lines that differ only in their ends would look the same, so they are counted and not shown.
fn line_end_notes(operations: &[DiffOp], old: &[&[u8]], new: &[&[u8]]) -> String {
    let kept = operations.iter().filter(|operation| operation.tag() == DiffTag::Equal);
    let pairs = kept.flat_map(|operation| old[operation.old_range()].iter().zip(&new[operation.new_range()]));
    let (mut to_crlf, mut to_lf) = (0, 0);
    for (old, new) in pairs {
        to_crlf += usize::from(old.len() < new.len());
        to_lf += usize::from(old.len() > new.len());
    }
    let note = |(lines, how): (usize, &str)| {
        (lines > 0).then(|| format!("\\ Line ends changed from {how} on {}\n", counted(lines, "line")))
    };
    [(to_crlf, "LF to CRLF"), (to_lf, "CRLF to LF")].into_iter().filter_map(note).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hunks_are_unified() {
        let file = diff("a", Some(b"one\r\ntwo\r\n"), Some(b"one\r\n2"));
        assert_eq!(file.hunks, "@@ -1,2 +1,2 @@\n one\n-two\n+2\n\\ No newline at end of file\n");
        assert_eq!((file.change, file.lines_added, file.lines_removed), (Change::Modified, 1, 1));
    }

    #[test]
    fn a_huge_change_is_cut_but_counted() {
        let file = diff("a", None, Some("a line\n".repeat(50_000).as_bytes()));
        assert!(file.hunks.len() < MAX_HUNK_BYTES + 100 && file.hunks.ends_with("more lines are not shown\n"));
        assert_eq!((file.change, file.lines_added), (Change::Created, 50_000));
    }

    #[test]
    fn binary_files_have_no_hunks() {
        let file = diff("a", Some(b"\0\x01"), None);
        assert_eq!((file.change, file.hunks.as_str()), (Change::Deleted, ""));
    }
}
