WITH ranked AS (
  SELECT id, name, dur, row_number() OVER (PARTITION BY track_id ORDER BY dur DESC, id) AS place
  FROM slice
)
SELECT count(*) AS slowest, sum(dur) AS total FROM ranked WHERE place <= 3;
