PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN;

-- The raw bytes of files and the targets of links, by their BLAKE3 hash.
CREATE TABLE object (hash BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL);

-- The index: the workspace as it was last seen. `gap` says why an entry is not covered although it should be.
CREATE TABLE entry (path BLOB PRIMARY KEY, version BLOB NOT NULL, stamp INTEGER NOT NULL, gap INTEGER) WITHOUT ROWID;
CREATE INDEX entry_gap ON entry (gap) WHERE gap IS NOT NULL;

-- What changed while Signoff acted. A null version is a path with nothing at it. An undo is a turn of the session ''.
-- `edit.rs` explains the columns.
CREATE TABLE edit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    turn INTEGER NOT NULL,
    path BLOB NOT NULL,
    before BLOB,
    after BLOB,
    class INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    made_at INTEGER NOT NULL DEFAULT (unixepoch()),
    undone_by INTEGER,
    author INTEGER NOT NULL DEFAULT 0,
    is_open INTEGER NOT NULL DEFAULT 0,
    is_skipped INTEGER NOT NULL DEFAULT 0,
    discards INTEGER NOT NULL DEFAULT 0,
    began INTEGER
);
CREATE INDEX edit_turn ON edit (session, turn);
CREATE INDEX edit_path ON edit (path);
CREATE INDEX edit_open ON edit (session) WHERE is_open;

-- A step under way. Its edits are those of its session after `since`. Null `paths` cover the whole workspace.
CREATE TABLE claim (
    session TEXT PRIMARY KEY,
    turn INTEGER NOT NULL,
    since INTEGER NOT NULL,
    paths BLOB,
    is_open INTEGER NOT NULL,
    in_step INTEGER NOT NULL DEFAULT 1,
    began INTEGER
) WITHOUT ROWID;

-- Folders such as `build` that a command made where no repository says what is ignored.
CREATE TABLE built (path BLOB PRIMARY KEY) WITHOUT ROWID;

-- The ignore rules that a session pinned.
CREATE TABLE pin (session TEXT PRIMARY KEY, rules BLOB NOT NULL, made_at INTEGER NOT NULL DEFAULT (unixepoch()));

-- The latest turn of each session whose edits were pruned.
CREATE TABLE pruned (session TEXT PRIMARY KEY, turn INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE upkeep (
    bytes_since_pruning INTEGER NOT NULL,
    pruned_at INTEGER NOT NULL,
    revision INTEGER NOT NULL DEFAULT 0,
    revised_path BLOB
);
INSERT INTO upkeep (bytes_since_pruning, pruned_at) VALUES (0, unixepoch());

PRAGMA user_version = 2;
COMMIT;
