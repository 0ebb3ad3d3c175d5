//! Memories in SQLite. Every statement is bound to one workspace, so it sees its own and the global ones only.

use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, params};
use signoff_protocol::{Memory, MemoryScope};

use crate::StoreError;
use crate::folder::create_private_folder;

/// Memories go into every session's prompt, so each is a note, not a document.
pub const MAX_MEMORY_CHARS: usize = 1000;
const FORMAT: u32 = 1;
/// Another process holds the database only for one small statement.
const BUSY_TIMEOUT: Duration = Duration::from_secs(5);

// AUTOINCREMENT: a model may still hold the id of a forgotten memory, which must not come to mean another.
const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS memory (id INTEGER PRIMARY KEY AUTOINCREMENT, workspace TEXT, content TEXT NOT NULL);
    PRAGMA user_version = 1;";

#[derive(Debug, Clone)]
pub struct Memories {
    path: PathBuf,
    workspace: String,
}

impl Memories {
    pub fn new(state: &Path, workspace: &Path) -> Self {
        Self { path: state.join("memory.db"), workspace: workspace.to_string_lossy().into_owned() }
    }

    /// Oldest first.
    pub fn list(&self) -> Result<Vec<Memory>, StoreError> {
        if !self.path.exists() {
            return Ok(Vec::new());
        }
        self.with(|database| {
            let query =
                "SELECT id, workspace IS NULL, content FROM memory WHERE ifnull(workspace, ?1) = ?1 ORDER BY id";
            let mut statement = database.prepare(query)?;
            let rows = statement.query_map([&self.workspace], |row| {
                let scope = if row.get(1)? { MemoryScope::Global } else { MemoryScope::Workspace };
                Ok(Memory { memory_id: row.get(0)?, scope, content: row.get(2)? })
            })?;
            rows.collect()
        })
    }

    pub fn add(&self, content: &str, scope: MemoryScope) -> Result<i64, StoreError> {
        let content = checked(content)?;
        let workspace = (scope == MemoryScope::Workspace).then_some(&self.workspace);
        self.with(|database| {
            database.execute("INSERT INTO memory (workspace, content) VALUES (?1, ?2)", params![workspace, content])?;
            Ok(database.last_insert_rowid())
        })
    }

    pub fn update(&self, id: i64, content: &str) -> Result<(), StoreError> {
        let statement = "UPDATE memory SET content = ?3 WHERE id = ?1 AND ifnull(workspace, ?2) = ?2";
        self.change(id, statement, params![id, self.workspace, checked(content)?])
    }

    pub fn forget(&self, id: i64) -> Result<(), StoreError> {
        self.change(id, "DELETE FROM memory WHERE id = ?1 AND ifnull(workspace, ?2) = ?2", params![id, self.workspace])
    }

    /// Gives this workspace's own memories to the one at `path`.
    pub fn move_to(&self, path: &Path) -> Result<(), StoreError> {
        if !self.path.exists() {
            return Ok(());
        }
        let statement = "UPDATE memory SET workspace = ?2 WHERE workspace = ?1";
        self.with(|database| database.execute(statement, params![self.workspace, path.to_string_lossy()])).map(drop)
    }

    fn change(&self, id: i64, statement: &str, values: impl rusqlite::Params) -> Result<(), StoreError> {
        match self.with(|database| database.execute(statement, values))? {
            0 => Err(StoreError::NoSuchMemory(id)),
            _ => Ok(()),
        }
    }

    fn with<T>(&self, work: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> Result<T, StoreError> {
        let failed = |source| StoreError::Database { path: self.path.clone(), source };
        create_private_folder(self.path.parent().unwrap_or(&self.path))?;
        let database = Connection::open(&self.path).map_err(failed)?;
        database.busy_timeout(BUSY_TIMEOUT).map_err(failed)?;
        match database.pragma_query_value(None, "user_version", |row| row.get(0)).map_err(failed)? {
            0 => database.execute_batch(SCHEMA).map_err(failed)?,
            FORMAT => {}
            found => return Err(StoreError::TooNew { path: self.path.clone(), found }),
        }
        work(&database).map_err(failed)
    }
}

fn checked(content: &str) -> Result<&str, StoreError> {
    let content = content.trim();
    match content.chars().count() {
        1..=MAX_MEMORY_CHARS => Ok(content),
        length => Err(StoreError::MemoryLength { length, limit: MAX_MEMORY_CHARS }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn contents(memories: &Memories) -> Vec<String> {
        memories.list().unwrap().into_iter().map(|memory| memory.content).collect()
    }

    #[test]
    fn a_workspace_reaches_its_own_and_the_global_memories_only() {
        let state = tempfile::tempdir().unwrap();
        let [ours, theirs] = ["/ours", "/theirs"].map(|workspace| Memories::new(state.path(), Path::new(workspace)));
        let private = ours.add("tabs'; DROP TABLE memory; --", MemoryScope::Workspace).unwrap();
        let global = ours.add("short answers", MemoryScope::Global).unwrap();

        assert!(matches!(theirs.update(private, "spaces"), Err(StoreError::NoSuchMemory(_))));
        assert!(matches!(theirs.forget(private), Err(StoreError::NoSuchMemory(_))));
        theirs.update(global, "long answers").unwrap();
        assert_eq!(contents(&theirs), ["long answers"]);
        assert_eq!(contents(&ours), ["tabs'; DROP TABLE memory; --", "long answers"]);
    }

    #[test]
    fn a_forgotten_id_is_never_used_again() {
        let state = tempfile::tempdir().unwrap();
        let memories = Memories::new(state.path(), Path::new("/w"));
        let first = memories.add("one", MemoryScope::Workspace).unwrap();
        memories.forget(first).unwrap();
        assert!(memories.add("two", MemoryScope::Workspace).unwrap() > first);
    }
}
