//! One file's change, in bounded time and space.

use std::path::Path;
use std::time::Duration;

use encoding_rs::UTF_8;
use signoff_protocol::{Change, FileDiff};
use signoff_secrets::Masker;
use similar::{ChangeTag, TextDiff};

use crate::text::{clip, is_binary};

/// More than anyone reads in a prompt, and small enough for an event in the log.
const MAX_HUNK_BYTES: usize = 64_000;
/// Keeps one minified line from taking all of that.
const MAX_LINE_CHARS: usize = 1_000;
/// After this the diff is still right, but no longer the shortest.
const DEADLINE: Duration = Duration::from_millis(500);

/// `None` is a file that does not exist.
pub fn diff(path: &str, before: Option<&[u8]>, after: Option<&[u8]>) -> FileDiff {
    let change = match (before, after) {
        _ if before == after => Change::Untouched,
        (None, _) => Change::Created,
        (_, None) => Change::Deleted,
        _ => Change::Modified,
    };
    let mut file = FileDiff { path: path.to_owned(), change, hunks: String::new(), lines_added: 0, lines_removed: 0 };
    let sides = [before, after].map(Option::unwrap_or_default);
    if sides.into_iter().any(is_binary) {
        return file;
    }
    let [before, after] = sides.map(|bytes| UTF_8.decode(bytes).0);
    // A version that is gone, or has only just come, holds values that no session has learnt.
    let masker = Masker::of_versions(Path::new(path), &[&before, &after]);
    let lines = TextDiff::configure().timeout(DEADLINE).diff_lines(&*before, &*after);
    let mut left_out = 0;
    let mut write = |sign: &str, line: &str| {
        if file.hunks.len() < MAX_HUNK_BYTES {
            let (line, whole) = clip(line.trim_end_matches(['\r', '\n']), MAX_LINE_CHARS);
            file.hunks.extend([sign, line, if whole { "\n" } else { "…\n" }]);
        } else {
            left_out += 1;
        }
    };
    for hunk in lines.unified_diff().iter_hunks() {
        write("", &hunk.header().to_string());
        for line in hunk.iter_changes() {
            file.lines_added += u64::from(line.tag() == ChangeTag::Insert);
            file.lines_removed += u64::from(line.tag() == ChangeTag::Delete);
            write(&line.tag().to_string(), &masker.mask(line.value()));
            if line.missing_newline() {
                write("\\ ", "No newline at end of file");
            }
        }
    }
    if left_out > 0 {
        file.hunks += &format!("\\ {left_out} more lines are not shown\n");
    }
    file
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
