-- Format 1 knew only whether an edit was a by-product. Of those, undo brought back the ones that had been there before.
ALTER TABLE edit RENAME COLUMN by_product TO class;
UPDATE edit SET class = 2 WHERE class = 1 AND before IS NOT NULL;
ALTER TABLE edit ADD COLUMN author INTEGER NOT NULL DEFAULT 0;
ALTER TABLE edit ADD COLUMN is_open INTEGER NOT NULL DEFAULT 0;
ALTER TABLE edit ADD COLUMN is_skipped INTEGER NOT NULL DEFAULT 0;
ALTER TABLE edit ADD COLUMN discards INTEGER NOT NULL DEFAULT 0;
ALTER TABLE edit ADD COLUMN began INTEGER;
UPDATE edit SET is_open = 1 WHERE id > (SELECT since FROM claim WHERE claim.session = edit.session);
CREATE INDEX edit_path ON edit (path);
CREATE INDEX edit_open ON edit (session) WHERE is_open;

ALTER TABLE claim ADD COLUMN in_step INTEGER NOT NULL DEFAULT 1;
ALTER TABLE claim ADD COLUMN began INTEGER;

CREATE TABLE built (path BLOB PRIMARY KEY) WITHOUT ROWID;

ALTER TABLE upkeep ADD COLUMN revision INTEGER NOT NULL DEFAULT 0;
ALTER TABLE upkeep ADD COLUMN revised_path BLOB;

PRAGMA user_version = 2;
