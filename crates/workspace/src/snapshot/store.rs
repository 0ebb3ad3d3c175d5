//! The database of one workspace's snapshots: opening it, its objects and its index.

use std::collections::BTreeSet;
use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};
use signoff_protocol::counted;

use super::fault::{Fault, Result};
use super::ignored::Pinned;
use super::index::{Gap, Index, Known, Role};
use super::limits::Limits;
use super::name::{self, Name};
use super::version::{Kind, Version, decode, encode};
use crate::Fingerprint;
use crate::text::size_in_words;

const FORMAT: u32 = 2;
/// It needs no new format, since the other tables do not refer to it.
const DEEDS: &str = include_str!("deeds.sql");
const FILE_NAME: &str = "snapshots.db";
/// Enough to recognise what kind of files a gap is about.
const MAX_EXAMPLES: usize = 3;

/// One state of the tree. Every change but a by-product advances it, whoever made that change.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Revision {
    pub number: u64,
    pub changed_last: Option<String>,
}

pub(super) struct Store {
    pub database: Connection,
}

fn format_of(database: &Connection) -> Result<u32> {
    Ok(database.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

fn migrate_from_1(database: &Connection) -> Result<()> {
    let transaction = Transaction::new_unchecked(database, TransactionBehavior::Immediate)?;
    // Another process may have been first.
    if format_of(database)? == 1 {
        database.execute_batch(include_str!("from_format_1.sql"))?;
    }
    Ok(transaction.commit()?)
}

impl Store {
    /// The caller holds the folder's lock.
    pub fn open_or_create(folder: &Path) -> Result<Self> {
        let (store, is_set_up) = Self::connect(folder)?;
        if !is_set_up {
            // There is nothing to lose yet, and the first step waits for this.
            store.database.execute_batch(concat!("PRAGMA synchronous = OFF;", include_str!("schema.sql")))?;
            store.database.execute_batch(DEEDS)?;
        }
        store.database.execute_batch("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 4000000;")?;
        Ok(store)
    }

    /// For reading, which waits for no one. `None` if nothing was ever stored.
    pub fn open(folder: &Path) -> Result<Option<Self>> {
        if !folder.join(FILE_NAME).exists() {
            return Ok(None);
        }
        let (store, is_set_up) = Self::connect(folder)?;
        Ok(is_set_up.then_some(store))
    }

    fn connect(folder: &Path) -> Result<(Self, bool)> {
        let database = Connection::open(folder.join(FILE_NAME))?;
        // A checkpoint waits for the disk, and leaving must not.
        database.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        database.set_prepared_statement_cache_capacity(32);
        if format_of(&database)? == 1 {
            migrate_from_1(&database)?;
        }
        match format_of(&database)? {
            format if format > FORMAT => Err(Fault::TooNew(format)),
            FORMAT => Ok(database.execute_batch(DEEDS).map(|()| (Self { database }, true))?),
            _ => Ok((Self { database }, false)),
        }
    }

    pub fn run(&self, statement: &str, parameters: impl rusqlite::Params) -> Result<usize> {
        Ok(self.database.prepare_cached(statement)?.execute(parameters)?)
    }

    pub fn value<T: rusqlite::types::FromSql>(
        &self,
        query: &str,
        parameters: impl rusqlite::Params,
    ) -> Result<Option<T>> {
        Ok(self.database.prepare_cached(query)?.query_row(parameters, |row| row.get(0)).optional()?)
    }

    pub fn rows<T, C: FromIterator<T>>(
        &self,
        query: &str,
        parameters: impl rusqlite::Params,
        read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
    ) -> Result<C> {
        Ok(self.database.prepare_cached(query)?.query_map(parameters, read)?.collect::<rusqlite::Result<C>>()?)
    }

    /// Makes what was done so far survive a kill, and goes on in a new transaction.
    pub fn secure(&self) -> Result<()> {
        Ok(self.database.execute_batch("COMMIT; BEGIN IMMEDIATE")?)
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Fingerprint> {
        let hash = Fingerprint::of(bytes);
        // Asking first saves copying the bytes, which are usually there already.
        if self.value::<bool>("SELECT 1 FROM object WHERE hash = ?", [hash.0])?.is_none() {
            self.run("INSERT INTO object VALUES (?, ?)", params![hash.0, bytes])?;
            self.run("UPDATE upkeep SET bytes_since_pruning = bytes_since_pruning + ?", [bytes.len() as i64])?;
        }
        Ok(hash)
    }

    /// The bytes of a file or the target of a link, if there is a copy.
    pub fn content(&self, version: &Version) -> Result<Option<Vec<u8>>> {
        let Some(hash) = version.content.filter(|_| version.kind != Kind::Folder) else { return Ok(None) };
        let bytes: Option<Vec<u8>> = self.value("SELECT bytes FROM object WHERE hash = ?", [hash.0])?;
        Ok(bytes.filter(|bytes| Fingerprint::of(bytes) == hash))
    }

    /// The index, and the bytes that the copies of its files take.
    pub fn index(&self) -> Result<(Index, u64)> {
        let mut stored = 0;
        let index = self.rows("SELECT path, version, stamp FROM entry", [], |row| {
            let version: Version = row.get(1)?;
            stored += version.stored_bytes();
            let role = match (version.kind, version.content) {
                (Kind::Folder, Some(_)) => Role::Listed,
                (Kind::Folder, None) => Role::Unlisted,
                _ => Role::Leaf,
            };
            Ok((row.get::<_, Name>(0)?, Known::new(&version, role, row.get(2)?)))
        })?;
        Ok((index, stored))
    }

    pub fn entry(&self, path: &[u8]) -> Result<Option<Version>> {
        self.value("SELECT version FROM entry WHERE path = ?", [path])
    }

    pub fn set_entry(&self, path: &[u8], version: Version, stamp: i64, gap: Option<Gap>) -> Result<()> {
        let row = params![path, version, stamp, gap.map(|gap| gap as u8)];
        self.run("INSERT OR REPLACE INTO entry VALUES (?, ?, ?, ?)", row).map(drop)
    }

    pub fn remove_entry(&self, path: &[u8]) -> Result<()> {
        self.run("DELETE FROM entry WHERE path = ?", [path]).map(drop)
    }

    pub fn entries(&self) -> Result<Vec<(Name, Version)>> {
        self.rows("SELECT path, version FROM entry", [], |row| row.try_into())
    }

    pub fn built_folders(&self) -> Result<BTreeSet<Name>> {
        self.rows("SELECT path FROM built", [], |row| row.get(0))
    }

    pub fn revision(&self) -> Result<Revision> {
        let rows: Vec<(i64, Option<Name>)> =
            self.rows("SELECT revision, revised_path FROM upkeep", [], |row| row.try_into())?;
        let (number, path) = rows.into_iter().next().unwrap_or_default();
        Ok(Revision { number: number as u64, changed_last: path.map(|path| name::text(&path)) })
    }

    pub fn advance_revision(&self, changed: &[u8]) -> Result<()> {
        self.run("UPDATE upkeep SET revision = revision + 1, revised_path = ?", [changed]).map(drop)
    }

    pub fn pinned(&self, session: &str) -> Result<Option<Pinned>> {
        let rules: Option<Vec<u8>> = self.value("SELECT rules FROM pin WHERE session = ?", [session])?;
        Ok(rules.map(|rules| decode(&rules)).transpose().map_err(rusqlite::Error::from)?)
    }

    pub fn set_pinned(&self, session: &str, rules: &Pinned) -> Result<()> {
        self.run("INSERT OR REPLACE INTO pin (session, rules) VALUES (?, ?)", params![session, encode(rules)?])
            .map(drop)
    }

    /// A sentence for each kind of gap.
    pub fn gaps(&self, limits: &Limits) -> Result<Vec<String>> {
        let kinds = [Gap::TooLarge, Gap::NoRoom, Gap::Unreadable, Gap::TooMany];
        kinds.into_iter().filter_map(|gap| self.gap(gap, limits).transpose()).collect()
    }

    pub fn gap(&self, gap: Gap, limits: &Limits) -> Result<Option<String>> {
        let count: Option<u32> = self.value("SELECT count(*) FROM entry WHERE gap = ?", [gap as u8])?;
        let Some(count) = count.filter(|count| *count > 0).map(|count| count as usize) else { return Ok(None) };
        let query = "SELECT path FROM entry WHERE gap = ? ORDER BY length(path), path LIMIT ?";
        let examples: Vec<String> = self.rows(query, [gap as u8, MAX_EXAMPLES as u8], |row| {
            row.get(0).map(|path: Name| if path.is_empty() { ".".to_owned() } else { name::text(&path) })
        })?;
        let files = counted(count, "file");
        let what = match gap {
            Gap::TooLarge => format!("Undo does not cover {files} over {}", size_in_words(limits.file_bytes)),
            Gap::NoRoom => format!("Undo does not cover {files} that did not fit in the snapshot"),
            Gap::Unreadable => format!("Undo does not cover {} that cannot be read", counted(count, "path")),
            Gap::TooMany => format!(
                "This workspace has more than {} files. Unless a file tool or a command in the Linux sandbox makes \
                     it, Signoff cannot notice a change, hold it to the plan or undo it in {}",
                limits.entries,
                counted(count, "folder")
            ),
        };
        let more = if count > examples.len() { " and more" } else { "" };
        Ok(Some(format!("{what}: {}{more}.", examples.join(", "))))
    }
}
