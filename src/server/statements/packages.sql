-- name: find_package
SELECT number, id, app, device_id, received_ms, blob, sealed_to, has_trace, has_log, has_log_lines
FROM packages WHERE id = $1 AND ($2 IS NULL OR app = $2)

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

-- When the device's package arrived that is the $4th from its latest, if that was after $3.
-- name: arrival_at_quota
SELECT received_ms FROM packages WHERE device_id = $1 AND app = $2 AND received_ms > $3
ORDER BY received_ms DESC LIMIT 1 OFFSET $4 - 1

-- name: add_package
INSERT INTO packages
  (id, app, device_id, received_ms, bytes, blob, sealed_to, has_log_lines, has_trace, has_log, state)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, 1, 1, 'queued')
ON CONFLICT (id) DO NOTHING
RETURNING number

-- name: add_loose_blob
INSERT INTO loose_blobs VALUES ($1, $2, 0) ON CONFLICT (name) DO NOTHING

-- name: adopt_blob
DELETE FROM loose_blobs WHERE name = $1 AND is_doomed = 0

-- name: doom_blob
INSERT INTO loose_blobs VALUES ($1, $2, 1) ON CONFLICT (name) DO UPDATE SET is_doomed = 1

-- name: doom_abandoned_blobs
UPDATE loose_blobs SET is_doomed = 1 WHERE is_doomed = 0 AND due_ms < $1

-- name: doomed_blobs
SELECT name FROM loose_blobs WHERE is_doomed = 1 ORDER BY name LIMIT $1

-- One statement sees one moment, at which a blob that is being adopted is in one of the two tables.
-- name: unknown_blobs
SELECT value FROM unnest(string_to_array($1, ',')) AS listed (value) -- postgres
SELECT value FROM json_each('["' || replace($1, ',', '","') || '"]') AS listed -- sqlite
WHERE NOT EXISTS (SELECT 1 FROM packages WHERE blob = listed.value)
  AND NOT EXISTS (SELECT 1 FROM loose_blobs WHERE name = listed.value)

-- name: forget_blob
DELETE FROM loose_blobs WHERE name = $1
