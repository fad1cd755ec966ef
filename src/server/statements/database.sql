-- name: begin
BEGIN IMMEDIATE -- sqlite
BEGIN -- postgres

-- name: commit
COMMIT

-- name: ping
SELECT MAX(version) FROM migrations

-- It lasts until the transaction ends. On SQLite, the transaction is such a lock already.
-- name: lock_out_other_starts
SELECT 1 -- sqlite
SELECT pg_advisory_xact_lock(hashtext('vivace start')) -- postgres

-- name: create_migrations
CREATE TABLE IF NOT EXISTS migrations (version INTEGER PRIMARY KEY, name TEXT NOT NULL)

-- name: schema_version
SELECT COALESCE(MAX(version), 0) FROM migrations

-- name: note_migration
INSERT INTO migrations VALUES ($1, $2)

-- name: get_setting
SELECT value FROM settings WHERE name = $1

-- name: add_setting
INSERT INTO settings VALUES ($1, $2)
