"""Memory, frequency, heat and power counters, the CPUs, and the kernel's calls."""

import struct

from harness import query, vivace
from traces import ftrace, marker, message, packet, switch, text_line

OF_PROCESSES = """SELECT ts, pid, t.name, value FROM counter
    JOIN process_counter_track t ON t.id = track_id JOIN process USING (upid)"""
NAMED = "SELECT t.name, value FROM counter JOIN counter_track t ON t.id = track_id"


def fields(**numbered):
    return message("", **numbered)


def rss(ts, tid, member, size, is_own, space):
    return ftrace(ts, tid, f313=fields(f1=member, f2=size, f3=is_own, f4=space))


def test_polled_memory_is_in_bytes():
    process = fields(f1=7, f2=100, f4=3, f7=0, f10=-900, f17=2, f21=55, f11=fields(f1=8))
    trace = packet(timestamp=5, f9=fields(f1=process))
    assert query(trace, OF_PROCESSES) == [
        (5, 7, "mem.virt", 102400),
        (5, 7, "mem.rss.anon", 3072),
        (5, 7, "mem.swap", 0),
        (5, 7, "oom_score_adj", -900),
        (5, 7, "mem.smaps.pss", 2048),
        (5, 7, "runtime.user_ns", 55),
    ]
    assert query(trace, "SELECT pid FROM thread JOIN process USING (upid) WHERE tid = 8") == [(7,)]


def test_a_change_of_memory_goes_to_the_process_that_owns_it():
    kswapd = 50
    trace = (
        rss(1, 8, 1, 4096, 1, 77)
        + rss(2, kswapd, 2, 8192, 0, 77)
        + rss(3, kswapd, 2, 1, 0, 99)
        + rss(4, 8, 0, -1, 1, 77)
        + ftrace(5, 1, f326=fields(f2=200, f3=8))
        + marker(6, 8, "B|7|only now is the process known")
        + rss(7, 30, 3, 5, 1, 88)
    )
    assert query(trace, OF_PROCESSES) == [
        (1, 7, "mem.rss.anon", 4096),
        (2, 7, "mem.swap", 8192),
        (5, 7, "oom_score_adj", 200),
    ]
    alone = "SELECT tid, t.name, type FROM thread_counter_track t JOIN thread USING (utid)"
    assert query(trace, alone) == [(30, "mem.rss.shmem", "process_memory_thread_fallback")]
    assert query(trace, "SELECT value FROM stats WHERE name GLOB 'rss_stat_*'") == [(1,), (1,)]


def test_counters_in_text():
    events = [
        "rss_stat: mm_id=1 curr=1 type=MM_ANONPAGES size=4096B",
        "rss_stat: member=0 size=12",
        "oom_score_adj_update: pid=8 comm=a b oom_score_adj=-100",
        "clock_set_rate: gpu state=5 cpu_id=0",
        "thermal_temperature: thermal_zone=skin id=1 temp_prev=1 temp=-2000",
        "cpu_frequency_limits: min=300 max=900 cpu_id=2",
    ]
    trace = "".join(text_line(1 + i, 8, event, pid=7) for i, event in enumerate(events))
    assert query(trace, NAMED) == [
        ("mem.rss.anon", 4096),
        ("mem.rss.file", 12),
        ("oom_score_adj", -100),
        ("gpu Frequency", 5),
        ("skin Temperature", -2000),
        ("Cpu 2 Max Freq Limit", 900),
        ("Cpu 2 Min Freq Limit", 300),
    ]


def test_polled_counters_of_the_system():
    stats = fields(
        f1=[fields(f1=3, f2=2), fields(f1=9999, f2=1)],
        f2=fields(f1=1, f2=40),
        f4=12,
        f14=fields(f1=5, f2=700),
        f15=fields(f1="thermal_zone0", f2=41, f3="skin"),
    )
    trace = packet(timestamp=1, f7=stats)
    assert query(trace, NAMED) == [
        ("MemAvailable", 2048),
        ("nr_free_pages", 40),
        ("num_forks", 12),
        ("psi.mem.some", 700),
        ("skin", 41),
    ]
    assert query(trace, "SELECT value FROM stats WHERE name = 'counters_unknown'") == [(1,)]


def test_polled_and_traced_frequencies_share_a_track():
    trace = packet(timestamp=1, f7=fields(f11=[300, 400]))
    trace += ftrace(2, 0, cpu_frequency=dict(state=500, cpu_id=1))
    sql = """SELECT cpu, group_concat(value) FROM counter
        JOIN cpu_counter_track t ON t.id = track_id GROUP BY track_id"""
    assert query(trace, sql) == [(0, "300.0"), (1, "400.0,500.0")]


def test_battery_and_power_rails():
    percent = b"\x15" + struct.pack("<f", 50.5)
    battery = fields(f3=-500_000, f7=4_000_000) + percent
    rails = [fields(f1=0, f2="S4M_VDD_CPUCL0", f3="CPU"), fields(f1=1, f2="ODD")]
    energy = [fields(f1=0, f2=2, f3=10), fields(f1=1, f2=3, f3=20), fields(f1=9, f2=3, f3=30)]
    trace = packet(timestamp=1, f38=battery) + packet(timestamp=2, f40=fields(f1=rails, f2=energy))
    assert query(trace, NAMED) == [
        ("batt.current_ua", -500_000),
        ("batt.voltage_uv", 4_000_000),
        ("batt.capacity_pct", 50.5),
        ("batt.power_mw", 2000),
        ("power.rails.cpu.little", 10),
        ("power.ODD_uws", 20),
    ]
    assert query(trace, "SELECT max(ts) FROM counter") == [(3_000_000,)]


def test_cpus_of_one_top_frequency_are_a_cluster():
    cpus = [fields(f1="big", f2=[300, 900]), fields(f2=[500]), fields(f2=[900])]
    trace = packet(f67=fields(f1=cpus))
    assert query(trace, "SELECT cpu, cluster_id, processor, capacity FROM cpu") == [
        (0, 1, "big", None),
        (1, 0, None, None),
        (2, 1, None, None),
    ]
    assert query(trace, "SELECT freq FROM cpu_available_frequencies WHERE cpu = 0") == [
        (300,),
        (900,),
    ]
    assert query(switch(1, 0, 7, cpu=5), "SELECT cpu FROM cpu") == [(5,)]


def system_call(ts, number, result=None):
    if result is None:
        return ftrace(ts, 7, f329=fields(f1=number))
    return ftrace(ts, 7, f330=fields(f1=number, f2=result))


def test_system_calls_are_slices_and_give_way_to_markers():
    write, read = 64, 63
    calls = (
        system_call(10, write)
        + marker(11, 7, "B|7|load")
        + system_call(12, write, 8)
        + system_call(20, read)
        + system_call(25, read, -11)
        + system_call(30, write)
        + marker(31, 7, "E|7")
        + system_call(32, write, 3)
    )
    machine = packet(system_info=dict(utsname=dict(sysname="Linux", release="6.1", f4="aarch64")))
    sql = "SELECT name, dur, depth, extract_arg(arg_set_id, 'ret') FROM slice"
    assert query(machine + calls, sql) == [
        ("sys_write", 1, 0, None),
        ("load", 20, 0, None),
        ("sys_read", 5, 1, -11),
        ("sys_write", 1, 1, None),
    ]
    assert query(system_call(1, read), "SELECT name FROM slice") == [("sys_63",)]


def test_the_function_graph_has_its_own_track():
    trace = ftrace(1, 7, f437=fields(f2=0xAB)) + ftrace(4, 7, f438=fields(f3=0xAB))
    sql = "SELECT s.name, dur, t.name FROM slice s JOIN thread_track t ON t.id = track_id"
    assert query(trace, sql) == [("0xab", 3, "Funcgraph")]


def test_attributes_are_metadata():
    trace = packet(f126=fields(f1=[fields(f1="run", f2=3), fields(f1="build", f3="debug")]))
    sql = "SELECT name, int_value, str_value FROM metadata WHERE name GLOB 'trace_attribute.*'"
    assert query(trace, sql) == [
        ("trace_attribute.run", 3, None),
        ("trace_attribute.build", None, "debug"),
    ]


def test_fences_of_a_timeline_take_turns():
    def fence(ts, kind, number):
        return ftrace(ts, 7, **{f"f{kind}": fields(f1=3, f3=number, f4="gpu")})

    born, signalled = 414, 416
    trace = fence(1, signalled, 4) + fence(10, born, 5) + fence(12, born, 6)
    trace += fence(20, signalled, 5) + fence(23, signalled, 6)
    sql = """SELECT t.name, ts, dur, extract_arg(arg_set_id, 'fence seqno') FROM slice
        JOIN track t ON t.id = track_id"""
    assert query(trace, sql) == [("fence-gpu-3", 10, 10, 5), ("fence-gpu-3", 20, 3, 6)]


def test_redacting_lets_no_other_process_or_setting_through(tmp_path):
    processes = [dict(pid=7, ppid=1, cmdline="app"), dict(pid=9, ppid=1, cmdline="secret")]
    trace = (
        packet(timestamp=1, process_tree=dict(processes=processes))
        + marker(2, 7, "B|7|draw")
        + packet(timestamp=3, f9=fields(f1=[fields(f1=7, f4=1), fields(f1=9, f4=2)]))
        + rss(4, 9, 1, 4096, 1, 77)
        + rss(5, 7, 1, 8192, 0, 77)
        + ftrace(6, 7, f414=fields(f1=3, f3=1, f4="secret"))
        + packet(timestamp=7, f83=fields(f1=fields(f1="secret")))
        + packet(timestamp=8, f126=fields(f1=fields(f1="who", f3="secret")))
    )
    redacted = tmp_path / "redacted"
    vivace("redact", "-", "--keep", "app", "-o", redacted, input=trace)
    assert len(query(trace, NAMED)) == 4
    assert query(redacted, NAMED) == []
    assert b"draw" in redacted.read_bytes() and b"secret" not in redacted.read_bytes()


def test_the_uuid_comes_from_its_own_packet_or_else_from_the_config():
    config, own = packet(f33=fields(f22="nightly", f27=1, f28=2)), packet(f89=fields(f1=1, f2=3))
    sql = """SELECT coalesce(str_value, int_value) FROM metadata
        WHERE name IN ('trace_size_bytes', 'trace_uuid', 'unique_session_name') ORDER BY name"""
    for trace, last_digit in [(config, 2), (own + config, 3), (config + own, 3)]:
        trace += ftrace(1, 7)
        uuid = f"00000000-0000-0001-0000-00000000000{last_digit}"
        assert query(trace, sql) == [(len(trace),), (uuid,), ("nightly",)]
