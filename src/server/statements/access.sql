-- name: add_token
INSERT INTO tokens (id, hash, scope, app, note, created_ms) VALUES ($1, $2, $3, $4, $5, $6)

-- name: find_token
SELECT id, scope, app, note FROM tokens WHERE hash = $1 AND revoked_ms IS NULL

-- name: list_tokens
SELECT id, scope, app, note, created_ms, revoked_ms FROM tokens
WHERE $1 IS NULL OR app = $1
ORDER BY created_ms, id

-- name: revoke_token
UPDATE tokens SET revoked_ms = COALESCE(revoked_ms, $3) WHERE id = $1 AND ($2 IS NULL OR app = $2)

-- name: add_login
INSERT INTO logins VALUES ($1, $2, $3)

-- name: find_login
SELECT id, scope, app, note FROM logins JOIN tokens ON id = token
WHERE logins.hash = $1 AND expires_ms > $2 AND revoked_ms IS NULL

-- name: end_login
DELETE FROM logins WHERE hash = $1

-- name: expire_logins
DELETE FROM logins WHERE expires_ms <= $1

-- name: add_audit
INSERT INTO audit (at_ms, action, target, app, token, address) VALUES ($1, $2, $3, $4, $5, $6)
RETURNING number

-- name: note_refusal
UPDATE audit SET refusal = $2 WHERE number = $1

-- name: list_audit
SELECT number, at_ms, action, target, app, token, address, refusal FROM audit
WHERE number < $1 AND ($2 IS NULL OR app = $2)
ORDER BY number DESC LIMIT $3

-- name: expire_audit
DELETE FROM audit WHERE at_ms < $1
