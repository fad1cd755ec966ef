CREATE PERFETTO TABLE copied AS SELECT * FROM slice WHERE dur > 0;
CREATE PERFETTO TABLE computed AS SELECT id, name, dur / 1e6 AS ms FROM copied;
SELECT count(*) AS slices, max(ms) AS longest FROM computed;
