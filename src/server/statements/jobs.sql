-- name: add_job
INSERT INTO jobs (package, due_ms) VALUES ($1, $2)

-- name: claim_job
UPDATE jobs SET due_ms = $2, claims = claims + 1
WHERE package = (
  SELECT package FROM jobs WHERE due_ms <= $1 ORDER BY due_ms LIMIT 1
  FOR UPDATE SKIP LOCKED -- postgres
)
RETURNING claims, strikes, (SELECT id FROM packages WHERE number = package)

-- name: postpone_job
UPDATE jobs SET due_ms = $2, strikes = strikes + $3 WHERE package = $1

-- Of all the workers that ever had a job, this changes a row for just one.
-- name: settle_package
UPDATE packages SET state = $2, reason = $3 WHERE number = $1 AND state = 'queued'

-- name: end_job
DELETE FROM jobs WHERE package = $1

-- name: requeue_package
UPDATE packages SET state = 'queued', reason = NULL
WHERE number = $1 AND state = 'set_aside' AND has_trace = 1

-- name: queue_figures
SELECT
  (SELECT COUNT(*) FROM jobs),
  (SELECT received_ms FROM packages WHERE state <> 'analysed' AND state = 'queued'
   ORDER BY number LIMIT 1),
  (SELECT COUNT(*) FROM packages WHERE state <> 'analysed' AND state = 'set_aside'),
  (SELECT COUNT(*) FROM loose_blobs WHERE is_doomed = 1)
