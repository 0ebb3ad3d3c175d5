//! Fitting the diffs of many files into one event.

use std::hash::{DefaultHasher, Hash, Hasher};

use crate::FileDiff;

/// An event is one line of the log and of `--json`. This is more than one file's diff can be, so only many are cut.
const MAX_HUNK_BYTES: usize = 100_000;
const CUT_NOTE: &str = "\\ More lines are not shown\n";

/// Cuts the longest diffs to an equal share. Every file keeps its counts and the notes above its hunks.
///
/// If any was cut, gives a fingerprint of them whole, so that two events are still equal only if their diffs are.
pub fn abridge(files: &mut [FileDiff]) -> Option<String> {
    let share = fair_share(files.iter().map(|file| file.hunks.len()).collect())?;
    let mut hasher = DefaultHasher::new();
    for FileDiff { hunks, .. } in files {
        hunks.hash(&mut hasher);
        let notes = hunks.split_inclusive('\n').take_while(|line| line.starts_with('\\')).map(str::len).sum();
        if hunks.len() > share.max(notes) {
            let whole_lines = hunks[..hunks.floor_char_boundary(share)].rfind('\n').map_or(0, |end| end + 1);
            hunks.replace_range(whole_lines.max(notes).., CUT_NOTE);
            hunks.shrink_to_fit();
        }
    }
    Some(format!("{:016x}", hasher.finish()))
}

/// What each of the longest may keep once the shorter ones are whole. `None` if all fit.
fn fair_share(mut lengths: Vec<usize>) -> Option<usize> {
    lengths.sort_unstable();
    let mut room = MAX_HUNK_BYTES;
    for (index, length) in lengths.iter().enumerate() {
        let share = room / (lengths.len() - index);
        if *length > share {
            return Some(share);
        }
        room -= length;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Change;

    fn file(lines: usize) -> FileDiff {
        FileDiff {
            path: "a".into(),
            renamed_from: None,
            change: Change::Modified,
            hunks: format!("\\ It may be yours\n@@ -0,0 +1,{lines} @@\n{}", "+é é é é\n".repeat(lines)),
            lines_added: lines as u64,
            lines_removed: 0,
        }
    }

    #[test]
    fn short_diffs_stay_whole_beside_long_ones() {
        let mut files = [file(5_000), file(3), file(5_000)];
        assert_eq!(abridge(&mut files[..2]), None);
        assert!(abridge(&mut files).is_some());
        assert_eq!(files[1], file(3));
        assert!(files[0] == files[2] && files[0].hunks.ends_with(&format!("é\n{CUT_NOTE}")));
        assert!(files.iter().map(|file| file.hunks.len()).sum::<usize>() <= MAX_HUNK_BYTES + 2 * CUT_NOTE.len());
    }

    #[test]
    fn notes_outlast_every_line() {
        let mut files = vec![file(10); 10_000];
        abridge(&mut files);
        assert_eq!(files[9_999], FileDiff { hunks: format!("\\ It may be yours\n{CUT_NOTE}"), ..file(10) });
    }

    #[test]
    fn a_change_in_what_is_cut_changes_the_fingerprint() {
        let (mut one, mut other) = (vec![file(5_000); 3], vec![file(5_000); 3]);
        other[2].hunks += " more\n";
        assert_ne!(abridge(&mut one), abridge(&mut other));
        assert_eq!(one, other);
    }
}
