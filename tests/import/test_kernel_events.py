import pytest
from harness import query
from traces import BOOTTIME, CLEARED, REALTIME, ftrace, marker, packet, switch

CLONE_THREAD = 0x10000
SLICES = "SELECT ts, dur, name FROM slice ORDER BY id"
SCHED = "SELECT ts, dur, tid, end_state FROM sched JOIN thread USING (utid) ORDER BY ts"


def states(trace, tid):
    sql = f"""SELECT ts, dur, state FROM thread_state
        JOIN thread USING (utid) WHERE tid = {tid} ORDER BY ts"""
    return query(trace, sql)


def test_compact_scheduling_infers_who_left_and_who_woke():
    compact = dict(
        switch_timestamp=[10, 10, 30],
        switch_prev_state=[0, 1, 2],
        switch_next_pid=[1, 2, 1],
        switch_next_prio=[120] * 3,
        intern_table=["one", "two"],
        switch_next_comm_index=[0, 1, 0],
        waking_timestamp=[5, 30],
        waking_pid=[9, 1],
    )
    trace = packet(ftrace_events=dict(cpu=0, compact_sched=compact))
    assert query(trace, SCHED) == [(20, 30, 2, "D"), (50, -1, 1, None)]
    assert states(trace, 1) == [(20, 15, "S"), (35, 15, "R"), (50, -1, "Running")]
    waker = "SELECT w.name FROM thread_state JOIN thread w ON w.utid = waker_utid"
    assert query(trace, waker) == [("two",)]


@pytest.mark.parametrize(
    "release, raw, letters",
    [
        ("5.10.1", 0x100, "R+"),
        ("5.10.1", 0x80, "I"),
        ("4.9.0", 0x1000, "R+"),
        ("4.9.0", 0x402, "I"),
        ("4.4.0", 0x82, "DK"),
    ],
)
def test_the_kernel_version_decides_what_a_state_means(release, raw, letters):
    trace = (
        packet(system_info=dict(utsname=dict(release=release)))
        + switch(1, 0, 7)
        + switch(2, 7, 0, raw)
    )
    assert query(trace, SCHED)[0] == (1, 1, 7, letters)


def test_lost_switches_leave_no_invented_run():
    trace = switch(10, 0, 1) + switch(50, 2, 3) + switch(60, 3, 0)
    assert query(trace, SCHED)[:2] == [(10, -1, 1, None), (50, 10, 3, "S")]


def test_a_blocked_reason_annotates_the_sleep():
    symbols = packet(
        flags=CLEARED, interned_data=dict(kernel_symbols=dict(iid=3, text="read_page"))
    )
    trace = symbols + switch(1, 0, 7) + switch(2, 7, 0, 2) + ftrace(5, 0, sched_waking=dict(pid=7))
    trace += ftrace(6, 0, sched_blocked_reason=dict(pid=7, caller=3, io_wait=1))
    sql = "SELECT dur, io_wait, blocked_function FROM thread_state WHERE state = 'D'"
    assert query(trace, sql) == [(3, 1, "read_page")]


def test_a_reused_pid_and_its_reused_tids_get_rows_of_their_own():
    def life(ts, name):
        trace = ftrace(ts, 1, task_newtask=dict(pid=50, comm=name))
        trace += ftrace(
            ts + 1, 50, task_newtask=dict(pid=51, comm="worker", clone_flags=CLONE_THREAD)
        )
        return (
            trace
            + marker(ts + 2, 51, f"B|50|{name} work")
            + ftrace(ts + 3, 1, sched_process_free=dict(pid=50))
        )

    sql = """INCLUDE PERFETTO MODULE slices.with_context;
        SELECT name, process_name, depth FROM thread_slice ORDER BY ts"""
    assert query(life(10, "old") + life(20, "new"), sql) == [
        ("old work", "old", 0),
        ("new work", "new", 0),
    ]


def test_threads_cloned_before_their_process_is_known_join_it_later():
    trace = ftrace(1, 61, task_newtask=dict(pid=62, clone_flags=CLONE_THREAD))
    trace += ftrace(2, 62, task_newtask=dict(pid=63, clone_flags=CLONE_THREAD)) + marker(
        3, 63, "I|60|x"
    )
    sql = "SELECT tid FROM thread JOIN process USING (upid) WHERE pid = 60 ORDER BY tid"
    assert query(trace, sql) == [(60,), (61,), (62,), (63,)]


def test_every_kind_of_atrace_marker():
    texts = [
        "B|5|a|b",
        "I|5|now",
        "E",
        "S|5|load|1",
        "S|5|load|2",
        "S|5|load|1",
        "F|5|load|1",
        "F|5|load|2",
    ]
    texts += ["G|5|net|get|3", "N|5|net|ping", "H|5|net|get|3", "C|5|queue|-4", "not a marker"]
    trace = b"".join(marker(ts, 6, text) for ts, text in enumerate(texts, 1))
    assert query(trace, SLICES) == [
        (1, 2, "a|b"),
        (2, 0, "now"),
        (4, 3, "load"),
        (5, 3, "load"),
        (9, 2, "get"),
        (10, 0, "ping"),
    ]
    assert query(
        trace, "SELECT name, value FROM counter JOIN counter_track t ON t.id = track_id"
    ) == [("queue", -4)]
    assert query(trace, "SELECT value FROM stats WHERE name = 'systrace_parse_failure'") == [(1,)]


def test_a_name_cut_inside_a_character_stays_valid_text():
    trace = ftrace(1, 6, print=dict(buf="B|5|né€".encode()[:-1]))
    assert query(trace, SLICES) == [(1, -1, "né")]


def test_a_binder_call_has_a_slice_on_each_side_and_a_flow():
    trace = ftrace(10, 1, binder_transaction=dict(debug_id=7, to_proc=2, code=3))
    trace += ftrace(12, 2, binder_transaction_received=dict(debug_id=7))
    trace += ftrace(17, 2, binder_transaction=dict(debug_id=8, reply=1, to_thread=1))
    trace += ftrace(20, 1, binder_transaction_received=dict(debug_id=8))
    trace += ftrace(30, 1, binder_transaction=dict(debug_id=9)) + ftrace(
        31, 1, binder_return=dict(cmd=0x7205)
    )
    assert query(trace, SLICES) == [
        (10, 10, "binder transaction"),
        (12, 5, "binder reply"),
        (30, 1, "binder transaction"),
    ]
    assert query(trace, "SELECT slice_out, slice_in FROM flow") == [(0, 1)]
    assert query(
        trace, "SELECT EXTRACT_ARG(arg_set_id, 'destination thread') FROM slice WHERE id = 0"
    ) == [(2,)]


def test_work_items_and_cpu_power():
    trace = ftrace(1, 9, workqueue_execute_start=dict(function=0xABC)) + ftrace(
        4, 9, workqueue_execute_end={}
    )
    trace += ftrace(5, 0, cpu_frequency=dict(state=300000, cpu_id=2)) + ftrace(
        6, 0, cpu_idle=dict(state=2**32 - 1, cpu_id=1)
    )
    assert query(trace, SLICES) == [(1, 3, "0xabc")]
    sql = """SELECT name, cpu, value FROM counter
        JOIN cpu_counter_track t ON t.id = track_id ORDER BY ts"""
    assert query(trace, sql) == [("cpufreq", 2, 300000), ("cpuidle", 1, 4294967295)]


def test_events_left_in_the_kernel_from_before_the_trace_are_dropped():
    trace = (
        marker(5, 6, "I|5|stale")
        + marker(15, 6, "I|5|fresh")
        + packet(timestamp=10, service_event=dict(tracing_started=1))
    )
    assert query(trace, SLICES) == [(15, 0, "fresh")]


def test_a_bundle_on_the_local_clock_is_moved_to_boot_time():
    event = dict(timestamp=110, pid=6, print=dict(buf="I|5|x"))
    bundle = dict(cpu=0, event=event, ftrace_clock=3, ftrace_timestamp=100, boot_timestamp=7000)
    assert query(packet(sequence=1, ftrace_events=bundle), SLICES) == [(7010, 0, "x")]


def test_kernel_loss_is_counted_by_cpu():
    trace = packet(ftrace_events=dict(cpu=3, lost_events=1))
    for phase, overrun in ((1, 10), (2, 25)):
        trace += packet(ftrace_stats=dict(phase=phase, cpu_stats=dict(cpu=3, overrun=overrun)))
    sql = "SELECT name, idx, value FROM stats WHERE name GLOB 'ftrace_cpu*' AND value ORDER BY name"
    assert query(trace, sql) == [
        ("ftrace_cpu_has_data_loss", 3, 1),
        ("ftrace_cpu_overrun_delta", 3, 15),
    ]


def test_a_process_tree_names_processes_and_threads():
    processes = [
        dict(pid=5, ppid=1, cmdline=["/bin/app", "-v"], uid=10123),
        dict(pid=8, ppid=2, cmdline="kworker/0:1-events"),
    ]
    trace = packet(
        timestamp=1, process_tree=dict(processes=processes, threads=dict(tid=6, tgid=5, name="io"))
    )
    sql = "SELECT name, cmdline, uid FROM process WHERE pid IN (5, 8) ORDER BY pid"
    assert query(trace, sql) == [
        ("/bin/app", "/bin/app -v", 10123),
        ("kworker/0:1", "kworker/0:1", None),
    ]
    assert query(
        trace, "SELECT t.name, pid FROM thread t JOIN process USING (upid) WHERE tid = 6"
    ) == [("io", 5)]


def test_a_late_app_frame_is_linked_to_the_display_frame_that_showed_it():
    def frame(ts, **event):
        return packet(timestamp=ts, frame_timeline=event)

    surface = dict(token=70, display_frame_token=80, pid=5, layer_name="Main")
    trace = frame(1, expected_surface=dict(cookie=1, **surface)) + frame(17, end=dict(cookie=1))
    trace += frame(
        1, actual_surface=dict(cookie=2, present_type=2, jank_type=64 | 128, **surface)
    ) + frame(40, end=dict(cookie=2))
    trace += frame(41, actual_display=dict(cookie=3, token=80, pid=2, jank_type=1)) + frame(
        50, end=dict(cookie=3)
    )
    sql = """SELECT name, dur, layer_name, jank_type, jank_tag
        FROM actual_frame_timeline_slice ORDER BY ts"""
    assert query(trace, sql) == [
        ("70", 39, "Main", "App Deadline Missed, Buffer Stuffing", "Self Jank"),
        ("80", 9, None, "None", "No Jank"),
    ]
    assert query(trace, "SELECT dur, surface_frame_token FROM expected_frame_timeline_slice") == [
        (16, 70)
    ]
    assert query(trace, "SELECT count(*) FROM flow") == [(1,)]


def test_log_messages_are_moved_from_the_wall_clock():
    clocks = [dict(id=BOOTTIME, timestamp=100), dict(id=REALTIME, timestamp=9000)]
    entry = dict(pid=5, tid=6, timestamp=9050, tag="Player", prio=5, message="stalled")
    trace = packet(clock_snapshot=dict(clocks=clocks)) + packet(android_log=dict(events=entry))
    sql = "SELECT ts, tid, prio, tag, msg FROM android_logs JOIN thread USING (utid)"
    assert query(trace, sql) == [(150, 6, 5, "Player", "stalled")]
