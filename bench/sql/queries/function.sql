CREATE PERFETTO FUNCTION children(id LONG) RETURNS LONG AS
SELECT count(*) FROM slice WHERE parent_id = $id;
SELECT max(children(id)) AS most FROM slice;
