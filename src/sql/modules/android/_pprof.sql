-- For other modules: one frame of a stack for _pprof, or nothing for NULL.

CREATE PERFETTO FUNCTION _frame(name STRING) RETURNS STRING AS
SELECT coalesce(replace($name, char(31), ' ') || char(31), '');
