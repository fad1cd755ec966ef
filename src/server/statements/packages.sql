-- name: find_package
SELECT number, id, app, device_id, received_ms, blob, has_trace, has_log FROM packages
WHERE id = $1 AND ($2 IS NULL OR app = $2)

-- It hops along the index from each name to the next.
-- name: list_apps
WITH RECURSIVE apps (name) AS (
  SELECT MIN(app) FROM packages
  UNION ALL
  SELECT (SELECT MIN(app) FROM packages WHERE app > name) FROM apps WHERE name IS NOT NULL
)
SELECT name FROM apps WHERE name IS NOT NULL LIMIT 1000

-- name: is_known_app
SELECT 1 WHERE EXISTS (SELECT 1 FROM packages WHERE app = $1)
  OR EXISTS (SELECT 1 FROM tokens WHERE app = $1 AND revoked_ms IS NULL)

-- name: add_package
INSERT INTO packages
  (id, app, device_id, received_ms, bytes, blob, has_log_lines, has_trace, has_log, state)
VALUES ($1, $2, $3, $4, $5, $6, $7, 1, 1, 'queued')
ON CONFLICT (id) DO NOTHING
RETURNING number

-- name: add_loose_blob
INSERT INTO loose_blobs VALUES ($1, $2, 0)

-- name: adopt_blob
DELETE FROM loose_blobs WHERE name = $1 AND is_doomed = 0

-- name: doom_blob
INSERT INTO loose_blobs VALUES ($1, $2, 1) ON CONFLICT (name) DO UPDATE SET is_doomed = 1

-- name: doom_abandoned_blobs
UPDATE loose_blobs SET is_doomed = 1 WHERE is_doomed = 0 AND since_ms < $1

-- name: doomed_blobs
SELECT name FROM loose_blobs WHERE is_doomed = 1 ORDER BY name LIMIT $1

-- name: forget_blob
DELETE FROM loose_blobs WHERE name = $1
