//! The edits that Signoff made, and how long they are kept.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use rusqlite::{Params, params};
use signoff_protocol::{Change, FileDiff};

use super::limits::Limits;
use super::name::{self, Name};
use super::store::{Result, Store};
use super::version::{Kind, Version, same};
use crate::diff;

/// The session under which undos are booked.
pub(super) const UNDO: &str = "";
/// Pruning reads the whole index, so it waits until there may be something to gain.
const PRUNE_AFTER_BYTES: i64 = 64_000_000;
const PRUNE_AFTER_SECONDS: i64 = 24 * 60 * 60;

#[derive(Debug, Clone, Copy)]
pub(super) struct Edit {
    pub id: i64,
    pub before: Option<Version>,
    pub after: Option<Version>,
    pub by_product: bool,
}

/// The edits of one path, oldest first. Never empty.
#[derive(Debug, Clone)]
pub(super) struct Chain(pub Vec<Edit>);

pub(super) type Chains = BTreeMap<Name, Chain>;

impl Chain {
    pub fn before(&self) -> Option<Version> {
        self.0.first()?.before
    }

    pub fn after(&self) -> Option<Version> {
        self.0.last()?.after
    }

    pub fn is_by_product(&self) -> bool {
        self.0.iter().all(|edit| edit.by_product)
    }

    /// What it comes to for someone who sees only files and links.
    pub fn change(&self) -> Change {
        change(self.before(), self.after())
    }
}

fn leaf(version: Option<Version>) -> Option<Version> {
    version.filter(|version| version.kind != Kind::Folder)
}

pub(super) fn change(before: Option<Version>, after: Option<Version>) -> Change {
    match (leaf(before), leaf(after)) {
        (before, after) if same(before, after) => Change::Untouched,
        (None, _) => Change::Created,
        (_, None) => Change::Deleted,
        _ => Change::Modified,
    }
}

impl Store {
    pub fn record(
        &self,
        session: &str,
        turn: u64,
        path: &[u8],
        versions: [Option<Version>; 2],
        by_product: bool,
    ) -> Result<()> {
        let bytes: u64 = versions.iter().flatten().map(Version::stored_bytes).sum();
        let statement =
            "INSERT INTO edit (session, turn, path, before, after, by_product, bytes) VALUES (?, ?, ?, ?, ?, ?, ?)";
        self.run(statement, params![session, turn as i64, path, versions[0], versions[1], by_product, bytes as i64])
            .map(drop)
    }

    /// No edit has a higher id, nor ever had.
    pub fn last_edit(&self) -> Result<i64> {
        Ok(self.value("SELECT seq FROM sqlite_sequence WHERE name = 'edit'", [])?.unwrap_or(0))
    }

    pub fn forget(&self, chain: &Chain) -> Result<()> {
        chain.0.iter().try_for_each(|edit| self.run("DELETE FROM edit WHERE id = ?", [edit.id]).map(drop))
    }

    pub fn chains_since(&self, session: &str, since: i64) -> Result<Chains> {
        // The plus sign keeps the planner from reading every edit of the session.
        self.chains("+session = ? AND id > ?", params![session, since])
    }

    pub fn chains_of_turns(&self, session: &str, turns: RangeInclusive<u64>) -> Result<Chains> {
        let [first, last] = [turns.start(), turns.end()].map(|turn| i64::try_from(*turn).unwrap_or(i64::MAX));
        self.chains("session = ? AND turn BETWEEN ? AND ?", params![session, first, last])
    }

    pub fn chain_of_path(&self, session: &str, path: &[u8]) -> Result<Option<Chain>> {
        Ok(self.chains("session = ? AND path = ?", params![session, path])?.into_values().next())
    }

    /// Edits that were undone are left out.
    fn chains(&self, condition: &str, parameters: impl Params) -> Result<Chains> {
        let query = format!(
            "SELECT path, id, before, after, by_product FROM edit WHERE undone_by IS NULL AND {condition} ORDER BY id"
        );
        let edits: Vec<(Name, Edit)> = self.rows(&query, parameters, |row| {
            Ok((
                row.get(0)?,
                Edit { id: row.get(1)?, before: row.get(2)?, after: row.get(3)?, by_product: row.get(4)? },
            ))
        })?;
        let mut chains = Chains::new();
        edits.into_iter().for_each(|(path, edit)| chains.entry(path).or_insert(Chain(Vec::new())).0.push(edit));
        Ok(chains)
    }

    /// The turns of all sessions with edits that still stand, latest first.
    pub fn turns(&self) -> Result<Vec<(String, u64)>> {
        let query =
            "SELECT session, turn FROM edit WHERE undone_by IS NULL GROUP BY session, turn ORDER BY max(id) DESC";
        self.rows(query, [], |row| Ok((row.get(0)?, row.get::<_, i64>(1)? as u64)))
    }

    /// Whether edits of `turn` or a later one were pruned.
    pub fn was_pruned(&self, session: &str, turn: u64) -> Result<bool> {
        let latest: Option<i64> = self.value("SELECT turn FROM pruned WHERE session = ?", [session])?;
        Ok(latest.is_some_and(|latest| latest as u64 >= turn))
    }

    /// What a line cannot show, such as a change of mode, goes in a note above the hunks.
    pub fn diff(&self, path: &[u8], before: Option<Version>, after: Option<Version>) -> FileDiff {
        let sides = [before, after].map(leaf);
        let [old, new] = sides.map(|side| side.map_or(Some(Vec::new()), |side| self.content(&side).ok().flatten()));
        let (mut file, mut notes) = match old.zip(new) {
            Some((old, new)) => (diff(&name::text(path), Some(&old), Some(&new)), String::new()),
            None => (diff(&name::text(path), None, None), "\\ The snapshot holds no copy of this file\n".to_owned()),
        };
        let describe = |side: Version| match side.kind {
            Kind::Link => "a link".to_owned(),
            _ => format!("mode {:o}", side.permissions),
        };
        match sides.map(|side| side.map(describe)) {
            [Some(old), Some(new)] if old != new => notes += &format!("\\ Was {old}, is now {new}\n"),
            _ if sides.iter().flatten().any(|side| side.kind == Kind::Link) => notes += "\\ A link\n",
            _ => {}
        }
        file.hunks.insert_str(0, &notes);
        FileDiff { change: change(before, after), ..file }
    }

    pub fn is_due_for_pruning(&self) -> Result<bool> {
        let query = "SELECT bytes_since_pruning > ? OR unixepoch() - pruned_at > ? FROM upkeep";
        Ok(self.value(query, [PRUNE_AFTER_BYTES, PRUNE_AFTER_SECONDS])?.unwrap_or(false))
    }

    /// Drops the turns that are past a limit, and then every object that nothing refers to.
    pub fn prune(&self, limits: &Limits) -> Result<()> {
        let age = limits.history_age.as_secs() as i64;
        let query = "
            SELECT session, turn FROM (
                SELECT session, turn, max(made_at) AS made_at,
                    row_number() OVER latest_first AS rank, sum(sum(bytes)) OVER latest_first AS bytes
                FROM edit GROUP BY session, turn WINDOW latest_first AS (ORDER BY max(id) DESC)
            ) WHERE rank > 1 AND (rank > ? OR bytes > ? OR unixepoch() - made_at > ?)";
        let bounds = [limits.history_turns as i64, limits.history_bytes as i64, age];
        let expired: Vec<(String, i64)> = self.rows(query, bounds, |row| row.try_into())?;
        for (session, turn) in expired {
            self.run("DELETE FROM edit WHERE session = ? AND turn = ?", params![session, turn])?;
            let statement = "INSERT INTO pruned VALUES (?1, ?2) ON CONFLICT DO UPDATE SET turn = max(turn, ?2)";
            self.run(statement, params![session, turn])?;
        }
        self.run(
            "DELETE FROM pin WHERE unixepoch() - made_at > ? AND session NOT IN (SELECT session FROM edit)",
            [age],
        )?;
        Ok(self.database.execute_batch(
            "DELETE FROM object WHERE rowid IN (SELECT rowid FROM object WHERE hash NOT IN (
                SELECT substr(version, 2, 32) FROM entry
                UNION ALL SELECT substr(before, 2, 32) FROM edit WHERE before IS NOT NULL
                UNION ALL SELECT substr(after, 2, 32) FROM edit WHERE after IS NOT NULL));
            UPDATE upkeep SET bytes_since_pruning = 0, pruned_at = unixepoch();",
        )?)
    }
}
