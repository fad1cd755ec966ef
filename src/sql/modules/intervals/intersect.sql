-- Where intervals of several tables overlap. Each table has id, ts and a dur that is not negative.

INCLUDE PERFETTO MODULE intervals._lists;

CREATE PERFETTO MACRO _id_of_operand(
  unused Expr, operand TableOrSubquery, cell ColumnName, name ColumnName
) RETURNS Expr AS , $cell AS $name;

CREATE PERFETTO MACRO _pass_operand(
  partitions ColumnNameList, operand TableOrSubquery, parameter ColumnName
) RETURNS Expr AS
AND ($parameter IS (SELECT _intervals(id, ts, dur _partitions_in!($partitions)) FROM $operand));

-- _interval_intersect!((a, b), (utid)) has ts, dur, id_0, id_1 and utid.
CREATE PERFETTO MACRO _interval_intersect(tables _TableNameList, partitions ColumnNameList)
RETURNS TableOrSubquery AS (
  SELECT ts, dur
    _each!(
      _id_of_operand, 0, $tables,
      (c0, c1, c2, c3, c4, c5, c6, c7, c8, c9, c10, c11, c12, c13, c14),
      (id_0, id_1, id_2, id_3, id_4, id_5, id_6, id_7, id_8, id_9, id_10, id_11, id_12, id_13, id_14)
    )
    _partitions_out!($partitions)
  FROM _intersection
  WHERE (TRUE) _each!(
    _pass_operand, $partitions, $tables,
    (o0, o1, o2, o3, o4, o5, o6, o7, o8, o9, o10, o11, o12, o13, o14)
  )
);

-- The table's intervals, cut to one stretch of time.
CREATE PERFETTO MACRO _interval_intersect_single(ts Expr, dur Expr, intervals TableOrSubquery)
RETURNS TableOrSubquery AS (
  SELECT c0 AS id, ts, dur
  FROM _intersection
  WHERE o0 IS (SELECT _intervals(id, ts, dur) FROM $intervals)
    AND o1 IS (SELECT _intervals(0, start, length) FROM (SELECT $ts AS start, $dur AS length))
);
