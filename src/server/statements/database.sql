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

-- name: get_database_id
SELECT value FROM settings WHERE name = 'id'

-- name: set_database_id
INSERT INTO settings VALUES ('id', $1)

-- name: is_moved
SELECT 1 FROM settings WHERE name = 'moved'

-- name: mark_as_moved
INSERT INTO settings VALUES ('moved', 'to PostgreSQL')

-- SQLite's, in the order of their making, so that each comes after those that it refers to.
-- name: list_tables
SELECT name, (SELECT seq FROM sqlite_sequence WHERE name = made.name) FROM sqlite_schema AS made
WHERE type = 'table' AND name <> 'migrations' AND name NOT GLOB 'sqlite_*' ORDER BY rowid

-- PostgreSQL's.
-- name: set_last_number
SELECT setval(pg_get_serial_sequence($1, 'number'), GREATEST($2, 1))
