-- What every connection starts with.

CREATE PERFETTO MACRO cast_int(value Expr) RETURNS Expr AS CAST($value AS INT);
CREATE PERFETTO MACRO cast_double(value Expr) RETURNS Expr AS CAST($value AS REAL);
CREATE PERFETTO MACRO cast_string(value Expr) RETURNS Expr AS CAST($value AS TEXT);

-- As 01:02:03 004 005 006.
CREATE PERFETTO FUNCTION to_timecode(ts TIMESTAMP) RETURNS STRING AS
SELECT printf(
  '%02d:%02d:%02d %03d %03d %03d',
  $ts / 3600000000000, $ts / 60000000000 % 60, $ts / 1000000000 % 60,
  $ts / 1000000 % 1000, $ts / 1000 % 1000, $ts % 1000
)
WHERE $ts IS NOT NULL;

CREATE PERFETTO FUNCTION extract_metadata(name STRING) RETURNS ANY AS
SELECT coalesce(int_value, str_value) FROM metadata WHERE name = $name LIMIT 1;

CREATE PERFETTO FUNCTION perfetto_tables() RETURNS TABLE(name STRING) AS
SELECT value FROM json_each(_table_names());

-- For lists. The expander does its work, and dialect/macro.c describes it.
CREATE PERFETTO MACRO _each() RETURNS Expr AS NULL;
