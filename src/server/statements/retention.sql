-- name: ttls
SELECT ms FROM ttls ORDER BY kind

-- name: set_ttl
UPDATE ttls SET ms = $2 WHERE kind = $1

-- A time in the future means that the clock has been set back.
-- name: claim_sweep
UPDATE sweeps SET last_ms = $1 WHERE last_ms <= $1 - $2 OR last_ms > $1 + $2

-- name: note_sweep
UPDATE sweeps SET last_ms = $1

-- name: next_shelf
UPDATE sweeps SET shelf = (shelf + 1) % $1 RETURNING shelf

-- Both go on from the package ($2, $3), so that one which fails does not hold up the others.
-- name: expired_traces
SELECT number, id, app, device_id, received_ms, blob, sealed_to, has_trace, has_log, has_log_lines
FROM packages WHERE has_trace = 1 AND received_ms < $1 AND (received_ms, number) > ($2, $3)
ORDER BY received_ms, number LIMIT $4

-- name: expired_logs
SELECT number, id, app, device_id, received_ms, blob, sealed_to, has_trace, has_log, has_log_lines
FROM packages WHERE has_log = 1 AND received_ms < $1 AND (received_ms, number) > ($2, $3)
ORDER BY received_ms, number LIMIT $4

-- It changes nothing if another came first.
-- name: rewrite_package
UPDATE packages SET has_trace = $5, has_log = $6, sealed_to = $7, blob = $8
WHERE number = $1 AND has_trace = $2 AND has_log = $3 AND sealed_to = $4

-- A package stays until its files are gone.
-- name: expire_packages
DELETE FROM packages
WHERE number IN (SELECT number FROM packages WHERE received_ms < $1 AND blob IS NULL LIMIT $2)

-- name: packages_of_device
SELECT number, id, app, device_id, received_ms, blob, sealed_to, has_trace, has_log, has_log_lines
FROM packages WHERE device_id = $1 AND ($2 IS NULL OR app = $2)
ORDER BY app, number LIMIT $3
FOR UPDATE -- postgres

-- name: delete_package
DELETE FROM packages WHERE number = $1
