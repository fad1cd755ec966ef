WITH w AS (
  SELECT s.*, lead(ts, 1, 0) OVER (PARTITION BY track_id ORDER BY ts) - ts AS gap,
    rank() OVER (ORDER BY name DESC) AS place
  FROM slice AS s WHERE dur > 0
)
SELECT name, sum(gap) OVER (PARTITION BY name ORDER BY ts), row_number() OVER () FROM w ORDER BY place;
SELECT last_non_null(parent_id) OVER v, median(dur) OVER v FROM slice
WINDOW v AS (ORDER BY id ROWS 2 PRECEDING);
