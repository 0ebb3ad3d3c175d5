-- What Signoff's commands did in git. `last_edit` places a deed among the edits.
CREATE TABLE IF NOT EXISTS deed (
    id INTEGER PRIMARY KEY,
    session TEXT NOT NULL,
    turn INTEGER NOT NULL,
    last_edit INTEGER NOT NULL,
    deed BLOB NOT NULL,
    made_at INTEGER NOT NULL DEFAULT (unixepoch())
);
