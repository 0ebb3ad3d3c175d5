//! The code that the change left as it was, as far as it is read.

use signoff_workspace::Workspace;

use crate::change::{Change, looks_like_test};
use crate::syntax::Language;

/// No more of the tests is read, nor of the source.
const MAX_FILES: usize = 2_000;
const MAX_BYTES: usize = 32 << 20;
const MAX_FILE_BYTES: u64 = 512 << 10;

/// The path and the text of each.
pub(super) fn tests(change: &Change, workspace: &Workspace) -> impl Iterator<Item = (String, String)> {
    code(change, workspace, true)
}

pub(super) fn sources(change: &Change, workspace: &Workspace) -> impl Iterator<Item = (String, String)> {
    code(change, workspace, false)
}

pub(super) fn read_small(workspace: &Workspace, path: &str) -> Option<String> {
    let file = workspace.root().join(path);
    file.symlink_metadata().ok().filter(|it| it.is_file() && it.len() <= MAX_FILE_BYTES)?;
    std::fs::read_to_string(file).ok()
}

fn code(change: &Change, workspace: &Workspace, is_test: bool) -> impl Iterator<Item = (String, String)> {
    let is_one = move |path: &String| {
        looks_like_test(path) == is_test
            && Language::of(path).is_some()
            && change.files.iter().all(|file| file.path != *path)
    };
    let paths = workspace.files().into_iter().filter(is_one).take(MAX_FILES);
    let texts = paths.filter_map(|path| read_small(workspace, &path).map(|text| (path, text)));
    texts.scan(MAX_BYTES, |room, (path, text)| {
        *room = room.checked_sub(text.len())?;
        Some((path, text))
    })
}
