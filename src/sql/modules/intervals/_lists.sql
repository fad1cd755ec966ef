-- For other modules: lists of partition columns, on their way into an operation and out of it.
--
-- An operation is a table of src/sql/intervals, such as `_intersection`. Its hidden columns o0, o1...
-- take what `_intervals` or `_samples` has gathered. Its rows have ts, dur, the results c0, c1...
-- and the partition p0 to p3.

CREATE PERFETTO MACRO _comma_then(unused Expr, item Expr) RETURNS Expr AS , $item;
CREATE PERFETTO MACRO _comma_then_as(unused Expr, name ColumnName, cell ColumnName) RETURNS Expr AS
, $cell AS $name;

CREATE PERFETTO MACRO _partitions_in(names ColumnNameList) RETURNS Expr AS
_each!(_comma_then, 0, $names);

CREATE PERFETTO MACRO _partitions_out(names ColumnNameList) RETURNS Expr AS
_each!(_comma_then_as, 0, $names, (p0, p1, p2, p3));
