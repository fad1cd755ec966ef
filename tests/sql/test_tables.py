"""The tables and modules, on traces with known answers."""

import pytest
from harness import query
from sql_traces import APP, PHONE, SECOND, START, contention


def phone(module, sql):
    return query(PHONE, f"INCLUDE PERFETTO MODULE {module}; {sql}")


def test_slices_join_their_thread_and_process():
    expected = [("draw", 1000, 9000, 0, "ui", "app"), ("measure", 2000, 3000, 1, "ui", "app")]
    joined = """SELECT s.name, ts, dur, depth, t.name, p.name FROM slice s
        JOIN thread_track k ON k.id = track_id JOIN thread t USING (utid)
        JOIN process p USING (upid) ORDER BY ts"""
    assert query(APP, joined) == expected
    with_context = """INCLUDE PERFETTO MODULE slices.with_context;
        SELECT name, ts, dur, depth, thread_name, process_name FROM thread_slice"""
    assert query(APP, with_context) == expected


def test_arguments_keep_their_types():
    keys = ["n", "ratio", "text", "on", "list[1]", "absent"]
    columns = ", ".join(f"EXTRACT_ARG(arg_set_id, 'args.{key}')" for key in keys)
    rows = query(APP, f"SELECT {columns} FROM slice")
    assert rows == [(7, 1.5, 'a "b"', 1, 5, None), (None,) * 6]
    listed = "SELECT flat_key, value_type, display_value FROM slice JOIN args USING (arg_set_id)"
    assert sorted(query(APP, listed)) == [
        ("args.list", "int", "4"),
        ("args.list", "int", "5"),
        ("args.n", "int", "7"),
        ("args.on", "bool", "true"),
        ("args.ratio", "real", "1.5"),
        ("args.text", "string", 'a "b"'),
    ]


def test_extract_arg_takes_keys_that_vary_and_sets_that_do_not_exist():
    varying = "SELECT count(*) FROM args WHERE EXTRACT_ARG(arg_set_id, key) IS NULL"
    assert query(APP, varying + " AND value_type != 'null'") == [(0,)]
    odd = "SELECT EXTRACT_ARG(-1, 'args.n'), EXTRACT_ARG(1 << 32, 'args.n'), EXTRACT_ARG(1, NULL)"
    assert query(APP, odd) == [(None, None, None)]


def test_counters_are_on_the_tracks_of_their_owners():
    sql = "SELECT name, value FROM counter JOIN {} t ON t.id = track_id"
    assert query(PHONE, sql.format("cpu_counter_track")) == [("cpufreq", 1e6), ("cpufreq", 2e6)]
    assert query(PHONE, sql.format("process_counter_track")) == [("queue", 3.0)]
    assert query(PHONE, sql.format("thread_counter_track")) == []


def test_scheduling():
    runs = "SELECT dur, cpu, end_state FROM sched_with_thread_process WHERE thread_name = 'worker'"
    assert phone("sched.with_context", runs) == [(15 * SECOND, 1, "S"), (5 * SECOND, 1, "S")]
    states = "SELECT state, dur FROM thread_state JOIN thread USING (utid) WHERE tid = 101"
    expected = [("Running", 15 * SECOND), ("S", SECOND), ("Running", 5 * SECOND), ("S", -1)]
    assert query(PHONE, states) == expected
    assert query(PHONE, "SELECT * FROM trace_bounds") == [(START, START + 22 * SECOND)]


def test_process_slices_are_apart_from_thread_slices():
    count = "SELECT count(*) FROM {} WHERE name = 'launchingActivity#7'"
    tables = {"thread_slice": 0, "process_slice": 1, "thread_or_process_slice": 1}
    for table, expected in tables.items():
        assert phone("slices.with_context", count.format(table)) == [(expected,)]


def test_times_of_a_slice():
    where = "WHERE name = 'activityResume'"
    cpu = f"SELECT cpu_time FROM thread_slice_cpu_time {where}"
    assert phone("slices.cpu_time", cpu) == [(13 * SECOND,)]
    own = f"SELECT self_dur FROM slice_self_dur JOIN slice USING (id) {where}"
    assert phone("slices.self_dur", own) == [(5 * SECOND,)]
    states = f"SELECT state, dur FROM thread_slice_time_in_state {where} ORDER BY 1"
    assert phone("slices.time_in_state", states) == [("Running", 13 * SECOND), ("S", 5 * SECOND)]


def test_cycles_follow_the_frequency_and_need_an_unbroken_run():
    sql = """SELECT millicycles, megacycles FROM thread_slice_cpu_cycles
        WHERE name IN ('activityResume', 'Lcom/example/Main;') ORDER BY id"""
    assert phone("slices.cpu_time", sql) == [(None, None), (3 * 10**12, 3000)]


def test_time_conversion():
    sql = "SELECT time_to_ms(2999999), time_from_us(1.5), time_from_days(1), time_to_s(NULL)"
    assert phone("time.conversion", sql) == [(2, 1500.0, 86400 * 10**9, None)]


def test_startups():
    def startups(sql):
        return phone("android.startup.startups", sql)

    launch = "SELECT startup_id, ts, ts_end, package, startup_type FROM android_startups"
    assert startups(launch) == [(7, START, START + 21 * SECOND, "com.example", "hot")]
    assert startups("SELECT tid FROM android_startup_threads WHERE is_main_thread") == [(100,)]
    classes = "SELECT slice_name FROM android_class_loading_for_startup"
    assert startups(classes) == [("Lcom/example/Main;",)]
    sums = """SELECT android_sum_dur_for_startup_and_slice(7, 'monitor*'),
        android_sum_dur_on_main_thread_for_startup_and_slice(7, 'monitor*')"""
    assert startups(sums) == [(8 * SECOND, 4 * SECOND)]
    calls = """SELECT slice_dur
        FROM android_startups s, android_binder_transaction_slices_for_startup(s.startup_id, 1e6)"""
    assert startups(calls) == [(7 * SECOND,)]


def test_binder():
    calls = """SELECT interface, method_name, client_tid, client_dur, server_tid, server_dur,
        is_sync FROM android_binder_txns"""
    expected = [("IWindow", "open", 100, 7 * SECOND, 200, 3 * SECOND, 1)]
    assert phone("android.binder", calls) == expected
    states = """SELECT thread_state_type, thread_state, thread_state_dur, thread_state_count
        FROM android_sync_binder_thread_state_by_txn"""
    assert phone("android.binder", states) == [
        ("binder_reply", "Running", 3 * SECOND, 1),
        ("binder_txn", "Running", 2 * SECOND, 2),
        ("binder_txn", "S", 5 * SECOND, 1),
    ]


def test_contention_chains():
    def contentions(sql):
        return phone("android.monitor_contention", sql)

    chain = """SELECT blocked_thread_tid, blocking_tid, short_blocking_method, blocked_src,
        parent_id IS NOT NULL, child_id IS NOT NULL FROM android_monitor_contention_chain"""
    assert contentions(chain) == [
        (101, 102, "a.Cache.fill", "Cache.java:20", 0, 1),
        (100, 101, "a.Cache.fill", "Cache.java:20", 1, 0),
    ]
    holder = """SELECT thread_state, thread_state_dur, thread_state_count
        FROM android_monitor_contention_chain_thread_state_by_txn"""
    assert contentions(holder) == [("Running", 3 * SECOND, 2), ("S", SECOND, 1)]
    parts = ["blocking_thread", "blocking_tid", "blocked_method", "blocking_src", "waiter_count"]
    calls = ", ".join(f"android_extract_android_monitor_contention_{part}(name)" for part in parts)
    assert contentions(f"SELECT {calls} FROM (SELECT '{contention('worker')}' AS name)") == [
        ("worker", 101, "int a.Cache.get()", "Cache.java:10", 0)
    ]


def protobuf_fields(data):
    """Of a message with only varints and nested bytes."""

    def varint():
        value = shift = 0
        for byte in stream:
            value |= (byte & 127) << shift
            shift += 7
            if byte < 128:
                return value
        return None

    stream = iter(data)
    fields = {}
    while (tag := varint()) is not None:
        value = varint()
        if tag & 7 == 2:
            value = bytes(next(stream) for _ in range(value))
        fields.setdefault(tag >> 3, []).append(value)
    return fields


def stacks_of(module, call):
    ((encoded,),) = phone(module, f"SELECT hex(pprof) FROM {call}")
    profile = protobuf_fields(bytes.fromhex(encoded))
    names = {f[1][0]: profile[6][f[2][0]].decode() for f in map(protobuf_fields, profile[5])}
    locations = map(protobuf_fields, profile[4])
    frames = {f[1][0]: names[protobuf_fields(f[4][0])[1][0]] for f in locations}
    samples = map(protobuf_fields, profile[2])
    return {tuple(frames[place] for place in reversed(s[1])): s[2][0] for s in samples}


def test_graphs_are_pprof_profiles():
    ((stack, time),) = stacks_of("android.binder", "android_binder_outgoing_graph(NULL)").items()
    assert (stack[0], stack[-2:], time) == ("com.example", ("IWindow", "open"), 3 * SECOND)
    call = "process p, android_monitor_contention_graph(p.upid) WHERE pid = 100"
    inner = ("worker:a.Cache.get", "loader:a.Cache.fill")
    outer = ("com.example:a.Cache.get", "worker:a.Cache.fill")
    expected = {inner: 4 * SECOND, outer + inner: 4 * SECOND}
    assert stacks_of("android.monitor_contention", call) == expected


@pytest.mark.parametrize(
    "sql, plan",
    [
        ("SELECT name, count(*) FROM slice GROUP BY name", "sorted by name"),
        ("SELECT * FROM slice WHERE name GLOB 'a*' ORDER BY dur DESC", "name GLOB sorted by dur"),
        ("SELECT max(ts) FROM slice WHERE ts < 5", "ts < backwards by ts DESC"),
        ("SELECT 1 FROM slice a LEFT JOIN slice b ON b.parent_id = a.id", "where parent_id ="),
    ],
)
def test_tables_take_over_conditions_and_order(sql, plan):
    steps = " ".join(row[-1] for row in query(PHONE, "EXPLAIN QUERY PLAN " + sql))
    assert plan in steps
    assert "TEMP B-TREE" not in steps


@pytest.mark.parametrize("keys, size, repeats", [(6000, 5000, 1), (6000, 5000, 3), (60000, 1, 1)])
def test_groups_are_right_when_they_outgrow_the_hash_table(keys, size, repeats):
    sql = f"""WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {2 * keys * repeats})
        SELECT DISTINCT count(*), sum(i % {repeats}), max(i) - min(i), avg(2), count(NULL)
        FROM n GROUP BY hex(zeroblob({size})) || (i / {repeats} % {keys})"""
    spread = keys * repeats + repeats - 1
    assert query(APP, sql) == [(2 * repeats, 2 * sum(range(repeats)), spread, 2.0, 0)]


def test_both_infinities_have_no_sum():
    sql = """CREATE PERFETTO TABLE t AS
          WITH n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT 20000)
          SELECT i, iif(i % 2, 9e999, -9e999) AS x FROM n;
        SELECT count(*), sum(i), total(x), avg(x), sum(x) FROM t """
    nothing = (None, None, None)
    assert query(APP, sql) == [(20000, sum(range(20000)), *nothing)]
    halves = [(10000, sum(range(start, start + 10000)), *nothing) for start in (0, 10000)]
    assert query(APP, sql + "GROUP BY i / 10000") == halves


def test_a_join_on_any_column_is_not_quadratic():
    count = 200_000
    events = (f'{{"ph":"X","ts":{i * 10**6},"dur":{i},"name":"{i}"}}' for i in range(count))
    joins = ["a.name = b.name", "a.dur = b.dur", "a.name = b.id", "b.ts BETWEEN a.ts AND a.ts + 1"]
    for extreme, bound in [("min", ">="), ("max", "<=")]:
        nearest = f"SELECT {extreme}(ts) FROM slice WHERE ts {bound} a.ts"
        joins.append(f"a.id = b.id AND a.ts = ({nearest})")
    counts = ", ".join(f"(SELECT count(*) FROM slice b, slice a WHERE {on})" for on in joins)
    assert query(f"[{','.join(events)}]", f"SELECT {counts}") == [(count,) * len(joins)]
