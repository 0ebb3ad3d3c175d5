//! How long history is kept.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use rusqlite::params;

use super::fault::Result;
use super::kept::Kept;
use super::ledger::Ledger;
use super::put_back;
use super::store::Store;
use super::version::Version;

/// Pruning reads the whole index, so it waits until there may be something to gain.
const PRUNE_AFTER_BYTES: i64 = 64_000_000;
const PRUNE_AFTER_SECONDS: i64 = 24 * 60 * 60;

/// A workspace's snapshots, as whoever tidies the state folder sees them. None of their formats is read.
pub struct Shelved {
    pub snapshots: PathBuf,
    /// Holds a folder for each time that changes were put back.
    pub put_back: PathBuf,
}

impl Shelved {
    pub fn in_state(workspace_state: &Path) -> Self {
        Self { snapshots: super::folder(workspace_state), put_back: put_back::folder_in(workspace_state) }
    }

    /// Every look at the workspace holds this file's lock, so nobody else writes to the snapshots under it.
    pub fn lock_file(&self) -> std::io::Result<File> {
        File::options().append(true).create(true).open(self.snapshots.join("lock"))
    }
}

impl Store {
    /// Whether edits of `turn` or a later one were pruned.
    pub fn was_pruned(&self, session: &str, turn: u64) -> Result<bool> {
        let latest: Option<i64> = self.value("SELECT turn FROM pruned WHERE session = ?", [session])?;
        Ok(latest.is_some_and(|latest| latest as u64 >= turn))
    }

    fn uncopied_versions(&self) -> Result<Vec<Version>> {
        let query = "
            SELECT before FROM edit WHERE substr(before, 1, 1) = x'00'
            UNION SELECT after FROM edit WHERE substr(after, 1, 1) = x'00'";
        self.rows(query, [], |row| row.get(0))
    }
}

impl Ledger {
    pub fn prune_if_due(&self) -> Result<()> {
        let query = "SELECT bytes_since_pruning > ? OR unixepoch() - pruned_at > ? FROM upkeep";
        if self.store.value(query, [PRUNE_AFTER_BYTES, PRUNE_AFTER_SECONDS])? != Some(true) {
            return Ok(());
        }
        let earlier = self.store.uncopied_versions()?;
        self.drop_expired_turns()?;
        self.store.database.execute_batch(
            "DELETE FROM object WHERE rowid IN (SELECT rowid FROM object WHERE hash NOT IN (
                SELECT substr(version, 2, 32) FROM entry
                UNION ALL SELECT substr(before, 2, 32) FROM edit WHERE before IS NOT NULL
                UNION ALL SELECT substr(after, 2, 32) FROM edit WHERE after IS NOT NULL));
            UPDATE upkeep SET bytes_since_pruning = 0, pruned_at = unixepoch();",
        )?;
        Kept::of(&self.setting).prune(&earlier, &self.store.uncopied_versions()?, self.setting.limits.history_age);
        self.drop_expired_put_backs();
        Ok(())
    }

    fn drop_expired_turns(&self) -> Result<()> {
        let (store, limits) = (&self.store, &self.setting.limits);
        let age = limits.history_age.as_secs() as i64;
        let query = "
            SELECT session, turn FROM (
                SELECT session, turn, max(made_at) AS made_at,
                    row_number() OVER latest_first AS rank, sum(sum(bytes)) OVER latest_first AS bytes
                FROM edit GROUP BY session, turn WINDOW latest_first AS (ORDER BY max(id) DESC)
            ) WHERE rank > 1 AND (rank > ? OR bytes > ? OR unixepoch() - made_at > ?)";
        let bounds = [limits.history_turns as i64, limits.history_bytes as i64, age];
        let expired: Vec<(String, i64)> = store.rows(query, bounds, |row| row.try_into())?;
        for (session, turn) in expired {
            store.run("DELETE FROM edit WHERE session = ? AND turn = ?", params![session, turn])?;
            let statement = "INSERT INTO pruned VALUES (?1, ?2) ON CONFLICT DO UPDATE SET turn = max(turn, ?2)";
            store.run(statement, params![session, turn])?;
        }
        store.run("DELETE FROM deed WHERE unixepoch() - made_at > ?", [age])?;
        let statement = "DELETE FROM pin WHERE unixepoch() - made_at > ? AND session NOT IN (SELECT session FROM edit)";
        store.run(statement, [age]).map(drop)
    }

    fn drop_expired_put_backs(&self) {
        for saved in fs::read_dir(put_back::folder(&self.setting)).into_iter().flatten().flatten() {
            let modified = saved.metadata().and_then(|metadata| metadata.modified()).ok();
            if modified.and_then(|time| time.elapsed().ok()).is_some_and(|age| age > self.setting.limits.history_age) {
                _ = fs::remove_dir_all(saved.path());
            }
        }
    }
}
