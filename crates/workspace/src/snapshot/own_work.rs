//! Telling uncommitted changes that are all Signoff's, of any session, from those in which the user has a part.

use super::fault::Result;
use super::store::Store;
use super::version::Version;
use crate::Workspace;

/// Bounds how much of what is committed is in memory at once.
const BATCH: usize = 32;

impl Store {
    /// Those of `paths` that Signoff's edits alone have brought from what is committed to what they hold now.
    pub(super) fn own_work_among(&self, workspace: &Workspace, paths: &[String]) -> Result<Vec<String>> {
        let mut own = Vec::new();
        let Some(git) = workspace.git() else { return Ok(own) };
        for batch in paths.chunks(BATCH) {
            let names: Vec<&[u8]> = batch.iter().map(String::as_bytes).collect();
            for (path, committed) in batch.iter().zip(git.files_in("HEAD", &names).unwrap_or_default()) {
                let Ok(now) = workspace.read_if_there(&workspace.resolve(path)) else { continue };
                if self.leads_back(path, now, committed.as_deref())? {
                    own.push(path.clone());
                }
            }
        }
        Ok(own)
    }

    /// Whether taking back Signoff's edits, the latest first, turns `text` into `committed`. `None` is no file.
    fn leads_back(&self, path: &str, mut text: Option<Vec<u8>>, committed: Option<&[u8]>) -> Result<bool> {
        // The outer `None` is a version of which no copy is held.
        let text_of = |version: Option<Version>| -> Result<Option<Option<Vec<u8>>>> {
            version.map_or(Ok(Some(None)), |version| Ok(self.content(&version)?.map(Some)))
        };
        let edits = self.chain_of_path(None, path.as_bytes())?.map(|chain| chain.0).unwrap_or_default();
        for edit in edits.iter().rev().take_while(|edit| edit.author.is_signoffs()) {
            match (text_of(edit.before)?, text_of(edit.after)?) {
                (Some(before), Some(after)) if after == text => text = before,
                _ => break,
            }
            if text.as_deref() == committed {
                return Ok(true);
            }
        }
        Ok(false)
    }
}
