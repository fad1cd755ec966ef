-- name: list_keys
SELECT number, public_key FROM keys ORDER BY number

-- name: add_key
INSERT INTO keys SELECT COALESCE(MAX(number), 0) + 1, $1 FROM keys WHERE TRUE
ON CONFLICT (public_key) DO NOTHING

-- name: drop_key
DELETE FROM keys WHERE public_key = $1 AND number < (SELECT MAX(number) FROM keys)

-- name: count_sealed_to_key
SELECT COUNT(*) FROM packages WHERE sealed_to = (SELECT number FROM keys WHERE public_key = $1)

-- name: is_any_behind_key
SELECT 1 FROM packages WHERE sealed_to < $1 LIMIT 1

-- It goes on from the package ($2, $3).
-- name: packages_behind_key
SELECT number, id, app, device_id, received_ms, blob, sealed_to, has_trace, has_log, has_log_lines
FROM packages WHERE sealed_to < $1 AND (sealed_to, number) > ($2, $3)
ORDER BY sealed_to, number LIMIT $4
