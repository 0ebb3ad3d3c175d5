//! Storing and finding edits.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use rusqlite::{Params, Row, params};

use super::edit::{Author, Chain, Chains, Class, Edit};
use super::fault::Result;
use super::name::Name;
use super::store::Store;
use super::version::{Identity, Version};

/// The session under which undos are booked.
pub(super) const UNDO: &str = "";

impl Store {
    pub fn record(&self, session: &str, turn: u64, path: &[u8], edit: Edit) -> Result<()> {
        let Edit { before, after, class, author, is_open, began, .. } = edit;
        let copied: u64 = [before, after].iter().flatten().map(Version::stored_bytes).sum();
        // What was kept of a deleted file took that room before, and must not push other turns out.
        let kept = before
            .filter(|before| before.is_uncopied() && after.is_some() && class != Class::Output)
            .map_or(0, |before| before.size);
        let statement = "
            INSERT INTO edit (session, turn, path, before, after, class, author, is_open, began, bytes)
            VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)";
        let bytes = (copied + kept) as i64;
        let row = params![session, turn as i64, path, before, after, class as u8, author as u8, is_open, began, bytes];
        self.run(statement, row).map(drop)
    }

    /// No edit has a higher id, nor ever had.
    pub fn last_edit(&self) -> Result<i64> {
        Ok(self.value("SELECT seq FROM sqlite_sequence WHERE name = 'edit'", [])?.unwrap_or(0))
    }

    pub fn forget(&self, chain: &Chain) -> Result<()> {
        chain.0.iter().try_for_each(|edit| self.run("DELETE FROM edit WHERE id = ?", [edit.id]).map(drop))
    }

    /// `assignments` is SQL.
    pub fn update(&self, edits: &[Edit], assignments: &'static str) -> Result<()> {
        let statement = format!("UPDATE edit SET {assignments} WHERE id = ?");
        edits.iter().try_for_each(|edit| self.run(&statement, [edit.id]).map(drop))
    }

    /// Makes two edits of one: git's up to `middle`, and its author's from there.
    pub fn split_off_gits_part(&self, edit: &Edit, middle: Option<Version>) -> Result<()> {
        let statement = "
            INSERT INTO edit (session, turn, path, before, after, class, author, is_open, began, bytes)
            SELECT session, turn, path, ?, after, class, author, is_open, began, bytes FROM edit WHERE id = ?";
        self.run(statement, params![middle, edit.id])?;
        let statement = "UPDATE edit SET after = ?, author = ?, is_open = 0 WHERE id = ?";
        self.run(statement, params![middle, Author::Git as u8, edit.id]).map(drop)
    }

    /// A file that was moved out of an unwatched folder has been copied under its new name.
    pub fn share_copies_of_moved_files(&self, step: &Chains) -> Result<()> {
        let arrived = step.values().filter_map(Chain::after).filter(|after| after.stored_bytes() > 0);
        let copies: HashMap<_, _> = arrived.map(|after| (after.identity(), after.content)).collect();
        for edit in step.values().flat_map(|chain| &chain.0) {
            let uncopied = edit.before.filter(Version::is_uncopied);
            if let Some((before, &content)) = uncopied.and_then(|it| Some((it, copies.get(&it.identity())?))) {
                self.run("UPDATE edit SET before = ? WHERE id = ?", params![Version { content, ..before }, edit.id])?;
            }
        }
        Ok(())
    }

    /// Tells every edit, undone or not, where the content of these uncopied versions is now.
    pub fn replace_uncopied(&self, successors: &HashMap<Identity, Version>) -> Result<()> {
        if successors.is_empty() {
            return Ok(());
        }
        let replaced = |side: Option<Version>| {
            side.map(|old| match successors.get(&old.identity()).filter(|_| old.is_uncopied()) {
                Some(new) => Version { inode: new.inode, content: new.content, ..old },
                None => old,
            })
        };
        let edits: Vec<(i64, _, _)> = self.rows("SELECT id, before, after FROM edit", [], |row| row.try_into())?;
        for (id, before, after) in edits {
            if (replaced(before), replaced(after)) != (before, after) {
                let row = params![replaced(before), replaced(after), id];
                self.run("UPDATE edit SET before = ?, after = ? WHERE id = ?", row)?;
            }
        }
        Ok(())
    }

    /// What git brought is not held to the plan.
    pub fn set_author(&self, edit: &Edit, author: Author) -> Result<()> {
        let statement = "UPDATE edit SET author = ?, is_open = is_open AND ? WHERE id = ?";
        self.run(statement, params![author as u8, author != Author::Git, edit.id]).map(drop)
    }

    pub fn chains_since(&self, session: &str, since: i64) -> Result<Chains> {
        // The plus sign keeps the planner from reading every edit of the session.
        self.chains("+session = ? AND id > ?", params![session, since])
    }

    pub fn has_open_edits(&self, session: &str) -> Result<bool> {
        let query = "SELECT 1 FROM edit WHERE session = ? AND is_open AND undone_by IS NULL LIMIT 1";
        Ok(self.value::<bool>(query, [session])?.is_some())
    }

    pub fn open_chains(&self, session: &str) -> Result<Chains> {
        self.chains("session = ? AND is_open", [session])
    }

    pub fn chains_of_turns(&self, session: &str, turns: RangeInclusive<u64>) -> Result<Chains> {
        let [first, last] = [turns.start(), turns.end()].map(|turn| i64::try_from(*turn).unwrap_or(i64::MAX));
        self.chains("session = ? AND turn BETWEEN ? AND ?", params![session, first, last])
    }

    /// The paths to which `turns` made an edit that has been undone.
    pub fn undone_in_turns(&self, session: &str, turns: RangeInclusive<u64>) -> Result<Vec<Name>> {
        let [first, last] = [turns.start(), turns.end()].map(|turn| i64::try_from(*turn).unwrap_or(i64::MAX));
        let query =
            "SELECT DISTINCT path FROM edit WHERE session = ? AND turn BETWEEN ? AND ? AND undone_by IS NOT NULL";
        self.rows(query, params![session, first, last], |row| row.get(0))
    }

    /// What the session's steps that began at `time` or later changed.
    pub fn chains_from_time(&self, session: &str, time: i64) -> Result<Chains> {
        self.chains("session = ? AND began >= ?", params![session, time])
    }

    /// Of one session, or of all.
    pub fn chain_of_path(&self, session: Option<&str>, path: &[u8]) -> Result<Option<Chain>> {
        let condition = "path = ?2 AND session = coalesce(?1, session) AND session != ''";
        Ok(self.chains(condition, params![session, path])?.into_values().next())
    }

    /// The latest edit of `path`, in any session.
    pub fn last_edit_of(&self, path: &[u8]) -> Result<Option<Edit>> {
        let latest = self.chains("id = (SELECT max(id) FROM edit WHERE path = ?)", [path])?;
        Ok(latest.into_values().next().and_then(|mut chain| chain.0.pop()))
    }

    /// Edits that were undone are left out.
    fn chains(&self, condition: &str, parameters: impl Params) -> Result<Chains> {
        let query = format!(
            "SELECT path, id, before, after, class, author, is_open, is_skipped, discards, began FROM edit
            WHERE undone_by IS NULL AND {condition} ORDER BY id"
        );
        let edits: Vec<(Name, Edit)> = self.rows(&query, parameters, |row| Ok((row.get(0)?, edit_in(row)?)))?;
        let mut chains = Chains::new();
        edits.into_iter().for_each(|(path, edit)| chains.entry(path).or_insert(Chain(Vec::new())).0.push(edit));
        Ok(chains)
    }

    /// The turns of all sessions with edits that undo has not reached yet, latest first.
    pub fn turns(&self) -> Result<Vec<(String, u64)>> {
        let query = "
            SELECT session, turn FROM edit WHERE undone_by IS NULL AND NOT is_skipped AND author != ?
            GROUP BY session, turn ORDER BY max(id) DESC";
        self.rows(query, [Author::Another as u8], |row| Ok((row.get(0)?, row.get::<_, i64>(1)? as u64)))
    }
}

fn edit_in(row: &Row<'_>) -> rusqlite::Result<Edit> {
    fn numbered<T: Copy>(all: &[T], row: &Row<'_>, column: usize) -> rusqlite::Result<T> {
        let number: u8 = row.get(column)?;
        all.get(usize::from(number)).copied().ok_or(rusqlite::Error::IntegralValueOutOfRange(column, number.into()))
    }
    Ok(Edit {
        id: row.get(1)?,
        before: row.get(2)?,
        after: row.get(3)?,
        class: numbered(&Class::ALL, row, 4)?,
        author: numbered(&Author::ALL, row, 5)?,
        is_open: row.get(6)?,
        is_skipped: row.get(7)?,
        discards: row.get(8)?,
        began: row.get(9)?,
    })
}
