-- A slice and then its relatives of one kind.

CREATE PERFETTO MACRO _slice_and(relatives TableOrSubquery, slice Expr) RETURNS TableOrSubquery AS (
  SELECT id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id, thread_ts, thread_dur
  FROM slice WHERE id = $slice
  UNION ALL
  SELECT id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id, thread_ts, thread_dur
  FROM $relatives($slice)
);

CREATE PERFETTO FUNCTION _slice_ancestor_and_self(slice_id JOINID(slice.id))
RETURNS TABLE(
  id LONG, ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING, depth LONG,
  parent_id LONG, arg_set_id ARGSETID, thread_ts TIMESTAMP, thread_dur DURATION
) AS
SELECT * FROM _slice_and!(ancestor_slice, $slice_id);

CREATE PERFETTO FUNCTION _slice_descendant_and_self(slice_id JOINID(slice.id))
RETURNS TABLE(
  id LONG, ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING, depth LONG,
  parent_id LONG, arg_set_id ARGSETID, thread_ts TIMESTAMP, thread_dur DURATION
) AS
SELECT * FROM _slice_and!(descendant_slice, $slice_id);
