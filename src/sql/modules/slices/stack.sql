-- Slices share a stack id if they and their ancestors have the same names and categories.

CREATE NATIVE TABLE slice_with_stack_id;

-- The slices with the stack, together with their relatives of one kind.
CREATE PERFETTO MACRO _stack_with(relatives TableOrSubquery, stack Expr) RETURNS TableOrSubquery AS (
  SELECT id, ts, dur, track_id, category, name, depth, parent_id, arg_set_id, thread_ts, thread_dur
  FROM slice
  WHERE id IN (
    SELECT id FROM slice_with_stack_id WHERE stack_id = $stack
    UNION
    SELECT other.id FROM slice_with_stack_id AS own, $relatives(own.id) AS other
    WHERE own.stack_id = $stack
  )
  ORDER BY id
);

CREATE PERFETTO FUNCTION ancestor_slice_by_stack(stack_hash LONG)
RETURNS TABLE(
  id LONG, ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING, depth LONG,
  parent_id LONG, arg_set_id ARGSETID, thread_ts TIMESTAMP, thread_dur DURATION
) AS
SELECT * FROM _stack_with!(ancestor_slice, $stack_hash);

CREATE PERFETTO FUNCTION descendant_slice_by_stack(stack_hash LONG)
RETURNS TABLE(
  id LONG, ts TIMESTAMP, dur DURATION, track_id LONG, category STRING, name STRING, depth LONG,
  parent_id LONG, arg_set_id ARGSETID, thread_ts TIMESTAMP, thread_dur DURATION
) AS
SELECT * FROM _stack_with!(descendant_slice, $stack_hash);
