//! Noticing what the user has changed between two turns, in the files that the model knows.

use std::collections::BTreeMap;
use std::path::Path;

use signoff_protocol::{Change, Event, Receipt, some_of};

use crate::background::blocking;
use crate::halt::Flow;
use crate::journal::Journal;
use crate::worksite::Worksite;

/// Of those that commands changed. After a sweep over more, the model has no picture of each.
const MAX_UNREAD_FILES: usize = 100;

pub(super) async fn tell_of_users_edits(journal: &Journal, worksite: &Worksite) -> Flow {
    let hashes = changed_hashes(worksite, journal.read(|state| state.left_as.clone())).await;
    if hashes.is_empty() {
        return Ok(());
    }
    let name = |(path, hash): (&String, &String)| {
        worksite.workspace().display(path.as_ref()) + if hash.is_empty() { " (deleted)" } else { "" }
    };
    let names: Vec<_> =
        hashes.iter().filter(|(path, hash)| is_users(worksite, path.as_ref(), hash)).map(name).collect();
    if !names.is_empty() {
        let names = some_of(&names);
        journal.remind(&format!("The user changed these files since your last turn, so read them again: {names}"))?;
    }
    journal.record(Event::FilesNoted { hashes })
}

/// Temp files go with the process that made them, whose temp folder is out of this one's reach.
fn is_users(worksite: &Worksite, path: &Path, hash: &str) -> bool {
    let is_temporary = path.starts_with(worksite.sandbox().temp_folder());
    path.starts_with(worksite.workspace().root())
        || (!is_temporary && (!hash.is_empty() || worksite.gate.read().reaches(path)))
}

/// At the end of a turn, so that what its commands changed is not taken for the user's.
pub(super) async fn note_files_as_left(journal: &Journal, worksite: &Worksite, receipt: Option<&Receipt>) -> Flow {
    let mut known = journal.read(|state| state.left_as.clone());
    let changed = receipt.iter().flat_map(|it| &it.files).filter(|file| file.change != Change::Untouched);
    for file in changed.take(MAX_UNREAD_FILES) {
        known.entry(worksite.workspace().root().join(&file.path).to_string_lossy().into_owned()).or_default();
    }
    let hashes = changed_hashes(worksite, known).await;
    if hashes.is_empty() { Ok(()) } else { journal.record(Event::FilesNoted { hashes }) }
}

async fn changed_hashes(worksite: &Worksite, known: BTreeMap<String, String>) -> BTreeMap<String, String> {
    if known.is_empty() {
        return known;
    }
    let workspace = worksite.workspace().clone();
    let if_changed = move |(path, known): (String, String)| {
        let hash = workspace.hash(&path).unwrap_or_default();
        (hash != known).then_some((path, hash))
    };
    blocking(move || known.into_iter().filter_map(if_changed).collect()).await
}
