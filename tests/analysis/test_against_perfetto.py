"""Every figure, on real traces, against plain SQL in Perfetto's trace processor."""

import json
import os
import subprocess
from collections import Counter

import pytest
from harness import RELEASE, ROOT, parse_csv, vivace

TRACES = ROOT.parent / "shared" / "conformance" / "traces"
PERFETTO = os.environ.get("PERFETTO_TP")
# Perfetto refuses the first two, and drops the third's slice at a negative time.
UNREAD = {"atrace-z.ctrace", "tracecmd-report-sched.txt", "bazel-local.json.gz"}

pytestmark = pytest.mark.skipif(
    not (PERFETTO and TRACES.is_dir()), reason="needs PERFETTO_TP and the conformance traces"
)

SQL = """
INCLUDE PERFETTO MODULE slices.with_context;
INCLUDE PERFETTO MODULE intervals.intersect;
INCLUDE PERFETTO MODULE android.startup.startups;

CREATE PERFETTO TABLE calls AS
SELECT s.*, NOT EXISTS (
    SELECT 1 FROM ancestor_slice(s.id) a WHERE a.name IS s.name AND a.dur >= 0) AS outermost,
  max(0, ts + dur - max(ts, coalesce(max(ts + dur) OVER earlier, ts))) AS fresh
FROM thread_slice s WHERE dur >= 0
WINDOW earlier AS (
  PARTITION BY utid, name ORDER BY ts, id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING);

CREATE PERFETTO TABLE covered AS
SELECT p.id, sum(min(c.ts + c.dur, p.ts + p.dur) - c.ts) AS dur
FROM calls p JOIN calls c ON c.parent_id = p.id GROUP BY 1;

-- The last run on each CPU lasts until the last thing that any thread did.
CREATE PERFETTO TABLE runs AS
SELECT id, utid, ts, iif(dur >= 0, dur, max((SELECT max(ts) FROM sched),
  (SELECT coalesce(max(ts + max(dur, 0)), 0) FROM thread_slice)) - ts) AS dur
FROM sched WHERE utid AND (dur >= 0 OR id IN (SELECT max(id) FROM sched GROUP BY cpu));

CREATE PERFETTO TABLE on_cpu AS
SELECT id_0 AS id, sum(dur) AS dur FROM _interval_intersect!((
  (SELECT id, ts, dur, utid FROM calls WHERE dur > 0), (SELECT * FROM runs WHERE dur > 0)), (utid))
GROUP BY 1;

SELECT 'method', hex(name), count(*), sum(fresh),
  min(sum(fresh), sum(max(calls.dur - coalesce(covered.dur, 0), 0))),
  coalesce(sum(on_cpu.dur * outermost), 0), 0
FROM calls LEFT JOIN covered USING (id) LEFT JOIN on_cpu USING (id) GROUP BY upid, name
UNION ALL
SELECT 'thread', tid, sum(dur), 0, 0, 0, 0 FROM runs JOIN thread USING (utid)
WHERE is_main_thread IS NOT 1 GROUP BY utid HAVING sum(dur) > 0
UNION ALL
SELECT 'lock', ts, dur, 0, 0, 0, 0 FROM calls
WHERE is_main_thread AND name GLOB 'monitor contention*'
UNION ALL
SELECT 'binder', ts, dur, 0, 0, 0, 0 FROM calls WHERE name = 'binder transaction'
UNION ALL
SELECT 'startup', package, ts, dur, 0, 0, 0 FROM android_startups WHERE dur >= 0
UNION ALL
SELECT DISTINCT 'jank', pid, surface_frame_token, 0, 0, 0, 0
FROM actual_frame_timeline_slice JOIN process USING (upid)
WHERE surface_frame_token AND dur >= 0 AND jank_tag IN ('Self Jank', 'Other Jank', 'Dropped Frame')
"""

STARTUP_SQL = """
INCLUDE PERFETTO MODULE android.startup.startups;
INCLUDE PERFETTO MODULE slices.with_context;
WITH main AS (
  SELECT ts AS t0, ts + dur AS t1, utid FROM android_startup_threads WHERE is_main_thread)
SELECT
  (SELECT sum(min(ts + dur, t1) - max(ts, t0)) FROM thread_state s
   WHERE s.utid = main.utid AND state = 'Running' AND ts + dur > t0 AND ts < t1),
  (SELECT sum(min(ts + dur, t1) - max(ts, t0)) FROM thread_slice s
   WHERE s.utid = main.utid AND name = 'binder transaction' AND ts + dur > t0 AND ts < t1),
  (SELECT min(ts) - t0 FROM thread_state s WHERE s.utid = main.utid AND ts > t0)
FROM main
"""


def perfetto(trace, sql, folder):
    (folder / "query.sql").write_text(sql)
    command = [PERFETTO, "query", "-f", folder / "query.sql", trace]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    assert done.returncode == 0, done.stderr
    return parse_csv(done.stdout.lstrip())


def analyze(trace):
    options = ["--format", "json", "--top", 0, "--threshold", 0, "--exact-names"]
    return json.loads(vivace("analyze", trace, *options, build=RELEASE).stdout)


def rows_of(result):
    for method in result["methods"]:
        name = (method["name"] or "").encode().hex().upper()
        times = method["wall_ns"], method["self_ns"], method["cpu_ns"] or 0
        yield "method", name, method["calls"], *times
    yield from (("thread", t["tid"], t["cpu_ns"]) for t in result["threads"] if t["cpu_ns"])
    yield from (("lock", wait["ts"], wait["dur_ns"]) for wait in result["contention"])
    yield from (("binder", call["ts"], call["dur_ns"]) for call in result["binder"])
    yield from (("startup", s["package"], s["ts"], s["dur_ns"]) for s in result["startups"])
    for frame in result["janky_frames"]:
        if frame["jank_type"]:
            yield "jank", frame["pid"], frame["vsync_id"]


def real_traces():
    paths = sorted(TRACES.glob("*/*"))
    return [p for p in paths if p.parent.name != "awkward" and p.name not in UNREAD]


@pytest.mark.parametrize("trace", real_traces(), ids=lambda path: path.name)
def test_lists_match_sql(trace, tmp_path):
    result = analyze(trace)
    ours = Counter((*row, 0, 0, 0, 0)[:7] for row in rows_of(result))
    theirs = Counter(perfetto(trace, SQL, tmp_path))
    assert (list(ours - theirs)[:5], list(theirs - ours)[:5]) == ([], [])

    startups = [launch["main_thread"] for launch in result["startups"] if launch["main_thread"]]
    for breakdown in startups + result["busiest_threads"]:
        assert sum(filter(None, breakdown["parts_ns"].values())) == breakdown["dur_ns"]


def test_the_warm_start_matches_sql(tmp_path):
    trace = TRACES / "android" / "pixel6a-a13-warm-start.pftrace"
    (launch,) = analyze(trace)["startups"]
    main, parts = launch["main_thread"], launch["main_thread"]["parts_ns"]
    ours = (main["cpu_ns"], parts["binder"], parts["before_main"])
    assert [ours] == perfetto(trace, STARTUP_SQL, tmp_path)
