-- name: count_change
INSERT INTO fleets (app, changes) VALUES ($1, 1)
ON CONFLICT (app) DO UPDATE SET changes = fleets.changes + 1
RETURNING changes

-- name: add_incident
INSERT INTO incidents (
  package, app, change, received_ms, app_version, preset, trigger_name, page, scenario, device,
  cause, is_strong, duration_ns, window_ns, metrics)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15)

-- name: add_incident_detail
INSERT INTO incident_details (package, detail, run) VALUES ($1, $2, $3)

-- name: remove_incident
DELETE FROM incidents WHERE package = $1

-- name: add_erasure
INSERT INTO erasures (app, change, package, received_ms) VALUES ($1, $2, $3, $4)

-- Most have gone with their packages; these have files that are kept for longer.
-- name: expire_incidents
DELETE FROM incidents WHERE package IN (SELECT number FROM packages WHERE received_ms < $1)

-- name: expire_fleets
UPDATE fleets SET kept_from_ms = $1 WHERE kept_from_ms < $1

-- name: expire_erasures
DELETE FROM erasures WHERE received_ms < $1

-- name: list_fleets
SELECT app FROM fleets ORDER BY app

-- name: find_fleet
SELECT changes, kept_from_ms FROM fleets WHERE app = $1

-- name: new_incidents
SELECT package, received_ms, is_strong, duration_ns, metrics,
  app_version, preset, trigger_name, page, scenario, device, cause
FROM incidents WHERE app = $1 AND change > $2 AND change <= $3 ORDER BY change

-- name: new_erasures
SELECT package FROM erasures WHERE app = $1 AND change > $2 AND change <= $3

-- name: find_analysis
SELECT summary_sql, dictionary FROM fleets WHERE app = $1

-- name: set_analysis
INSERT INTO fleets (app, summary_sql, dictionary) VALUES ($1, $2, $3)
ON CONFLICT (app) DO UPDATE SET summary_sql = excluded.summary_sql, dictionary = excluded.dictionary

-- name: describe_packages
SELECT number, id, state, packages.received_ms, reason, device_id, is_strong, duration_ns,
  app_version, preset, trigger_name, page, scenario, device, cause
FROM packages LEFT JOIN incidents ON package = number
WHERE number = ANY (string_to_array($1, ',')::BIGINT[]) -- postgres
WHERE number IN (SELECT value FROM json_each('[' || $1 || ']')) -- sqlite
ORDER BY number DESC

-- name: find_incident_detail
SELECT detail FROM incident_details WHERE package = $1

-- name: list_device_packages
SELECT number FROM packages WHERE device_id = $1 ORDER BY number

-- "+ 0" keeps these two off the index by age, which has all the analysed packages too.
-- name: list_unjudged
SELECT number FROM packages
WHERE state <> 'analysed' AND state = $1 AND COALESCE($2, app) = app
  AND COALESCE($3, device_id) = device_id AND received_ms + 0 >= $4 AND received_ms + 0 < $5
  AND number < $6
ORDER BY number DESC LIMIT $7

-- name: count_unjudged
SELECT COUNT(*) FROM packages
WHERE state <> 'analysed' AND state = $1 AND COALESCE($2, app) = app
  AND COALESCE($3, device_id) = device_id AND received_ms + 0 >= $4 AND received_ms + 0 < $5

-- name: find_windows
SELECT package, window_ns FROM incidents
WHERE package = ANY (string_to_array($1, ',')::BIGINT[]) -- postgres
WHERE package IN (SELECT value FROM json_each('[' || $1 || ']')) -- sqlite
ORDER BY package DESC

-- name: find_runs
SELECT id, run FROM packages JOIN incident_details ON package = number
WHERE number = ANY (string_to_array($1, ',')::BIGINT[]) -- postgres
WHERE number IN (SELECT value FROM json_each('[' || $1 || ']')) -- sqlite
  AND run IS NOT NULL
ORDER BY number DESC
