PRAGMA auto_vacuum = FULL;
PRAGMA journal_mode = WAL;
BEGIN;

-- The raw bytes of files and the targets of links, by their BLAKE3 hash.
CREATE TABLE object (hash BLOB NOT NULL UNIQUE, bytes BLOB NOT NULL);

-- The index: the workspace as it was last seen. `gap` says why an entry is not covered although it should be.
CREATE TABLE entry (path BLOB PRIMARY KEY, version BLOB NOT NULL, stamp INTEGER NOT NULL, gap INTEGER) WITHOUT ROWID;
CREATE INDEX entry_gap ON entry (gap) WHERE gap IS NOT NULL;

-- What Signoff changed. A null version is a path with nothing at it. An undo is a turn of the session ''.
CREATE TABLE edit (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    session TEXT NOT NULL,
    turn INTEGER NOT NULL,
    path BLOB NOT NULL,
    before BLOB,
    after BLOB,
    by_product INTEGER NOT NULL,
    bytes INTEGER NOT NULL,
    made_at INTEGER NOT NULL DEFAULT (unixepoch()),
    undone_by INTEGER
);
CREATE INDEX edit_turn ON edit (session, turn);

-- A step under way. Its edits are those of its session after `since`. Null `paths` cover the whole workspace.
CREATE TABLE claim (
    session TEXT PRIMARY KEY,
    turn INTEGER NOT NULL,
    since INTEGER NOT NULL,
    paths BLOB,
    is_open INTEGER NOT NULL
) WITHOUT ROWID;

-- The ignore rules that a session pinned.
CREATE TABLE pin (session TEXT PRIMARY KEY, rules BLOB NOT NULL, made_at INTEGER NOT NULL DEFAULT (unixepoch()));

-- The latest turn of each session whose edits were pruned.
CREATE TABLE pruned (session TEXT PRIMARY KEY, turn INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE upkeep (bytes_since_pruning INTEGER NOT NULL, pruned_at INTEGER NOT NULL);
INSERT INTO upkeep VALUES (0, unixepoch());

PRAGMA user_version = 1;
COMMIT;
