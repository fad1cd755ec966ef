-- Counting and merging the intervals of one table.

INCLUDE PERFETTO MODULE intervals._lists;
INCLUDE PERFETTO MODULE intervals.intersect;

-- How many are open from each `ts` on. One whose duration is -1 never ends.
CREATE PERFETTO MACRO intervals_overlap_count(
  segments TableOrSubquery, ts_column ColumnName, dur_column ColumnName
) RETURNS TableOrSubquery AS (
  SELECT ts, c0 AS value
  FROM _overlap_counts
  WHERE o0 IS (SELECT _intervals(0, $ts_column, $dur_column) FROM $segments)
);

CREATE PERFETTO MACRO intervals_overlap_count_by_group(
  segments TableOrSubquery, ts_column ColumnName, dur_column ColumnName, group_column ColumnName
) RETURNS TableOrSubquery AS (
  SELECT ts, c0 AS value, p0 AS group_name
  FROM _overlap_counts
  WHERE o0 IS (SELECT _intervals(0, $ts_column, $dur_column, $group_column) FROM $segments)
  ORDER BY ts, group_name
);

-- Finished intervals that overlap, or lie at most `epsilon` apart, become one.
CREATE PERFETTO MACRO interval_merge_overlapping(intervals TableOrSubquery, epsilon Expr)
RETURNS TableOrSubquery AS (
  SELECT ts, dur - ($epsilon) AS dur
  FROM _merged_intervals
  WHERE o0 IS (SELECT _intervals(0, ts, dur + ($epsilon)) FROM $intervals WHERE dur >= 0)
);

CREATE PERFETTO MACRO interval_merge_overlapping_partitioned(
  intervals TableOrSubquery, partition_columns ColumnNameList
) RETURNS TableOrSubquery AS (
  SELECT ts, dur _partitions_out!($partition_columns)
  FROM _merged_intervals
  WHERE o0 IS (
    SELECT _intervals(0, ts, dur _partitions_in!($partition_columns)) FROM $intervals WHERE dur >= 0
  )
);
