CREATE PERFETTO FUNCTION f(n LONG) RETURNS LONG AS SELECT iif($n > 0, f($n - 1), hash($n, 'a'));
CREATE PERFETTO FUNCTION g(id LONG) RETURNS TABLE(id LONG, name STRING) AS
SELECT id, name FROM descendant_slice($id) UNION SELECT id, name FROM ancestor_slice($id);
SELECT f(3), g.name REGEXP 'n[1-4]+', regexp_extract(g.name, '(\d)'), reverse(g.name),
  regexp_replace_simple(g.name, '(n)|x*', '\1\\'), str_split(g.name, 'n', 1), unhex('0x1f')
FROM slice, g(slice.id) WHERE g.id = 3 OR g.name = 'n2';
SELECT percentile(dur, 90), median(ts), string_agg(name, ','), to_timecode(max(ts)) FROM slice;
SELECT * FROM following_flow(0) UNION SELECT * FROM preceding_flow(7);
