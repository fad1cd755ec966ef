"""ftrace_event, which is read from the input when a query first asks for it."""

import gzip
import os
import resource
import subprocess

import pytest
from harness import SANITIZED, parse_csv, query, vivace
from traces import CLEARED, chrome, ftrace, marker, message, packet, switch, text_line

FIELDS = """SELECT ts, e.name, cpu, tid,
    (SELECT group_concat(key || '=' || display_value, ' ') FROM args
     WHERE arg_set_id = e.arg_set_id)
    FROM ftrace_event e JOIN thread USING (utid)"""
COUNT = "SELECT count(*) FROM ftrace_event"
TWO_EVENTS = marker(10, 7, "B|7|draw") + marker(20, 7, "E|7")


def test_events_have_all_their_fields_in_order_of_time():
    migration = message("", f1="ui", f2=7, f3=-1, f4=0, f5=3)
    trace = ftrace(30, 9, cpu=3, f491=migration) + marker(10, 7, "not a marker") + switch(20, 7, 9)
    assert query(trace, FIELDS) == [
        (10, "print", 0, 7, "buf=not a marker\n"),
        (20, "sched_switch", 0, 7, "prev_pid=7 prev_state=1 next_pid=9 next_prio=120"),
        (30, "sched_migrate_task", 3, 9, "comm=ui pid=7 prio=-1 orig_cpu=0 dest_cpu=3"),
    ]


def test_compact_scheduling_is_spelled_out():
    compact = dict(
        intern_table=["ui", "worker"],
        switch_timestamp=[100, 50],
        switch_prev_state=[0, 2],
        switch_next_pid=[7, 8],
        switch_next_prio=[110, 120],
        switch_next_comm_index=[0, 1],
        waking_timestamp=[90, 30],
        waking_pid=[5, 8],
        f9=bytes([1, 2]),
        f10=bytes([99, 120]),
        f11=bytes([0, 1]),
        f12=bytes([0, 9]),
    )
    trace = packet(ftrace_events=dict(cpu=1, compact_sched=compact))
    left = "prev_comm=ui prev_pid=7 prev_prio=110 prev_state=2"
    assert query(trace, FIELDS) == [
        (120, "sched_waking", 1, 7, "comm=worker pid=8 prio=120 target_cpu=2"),
        (150, "sched_switch", 1, 7, f"{left} next_comm=worker next_pid=8 next_prio=120"),
    ]
    assert query(trace, "SELECT common_flags FROM raw") == [(9,), (0,)]


def test_events_that_describe_themselves_and_kernel_symbols():
    generic = message("", f1="fan", f2=[message("", f1="rpm", f4=-3), message("", f1="id", f3="a")])
    fields = [message("", f1="level", f3=2, f5=3), message("", f1="zone", f3=1, f5=9)]
    description = message("", f1=65536, f2=message("", f1="heat", f2=fields))
    events = [
        dict(timestamp=1, pid=4, f327=generic),
        dict(timestamp=2, pid=4, f65536=message("", f1="skin", f2=-40, f3=1)),
        dict(timestamp=3, pid=4, sched_blocked_reason=dict(pid=4, caller=1)),
    ]
    trace = packet(
        sequence=2,
        flags=CLEARED,
        interned_data=dict(kernel_symbols=dict(iid=1, text="io_schedule")),
        ftrace_events=dict(cpu=0, event=events, f11=description),
    )
    assert [(name, text) for _, name, _, _, text in query(trace, FIELDS)] == [
        ("fan", "rpm=-3 id=a"),
        ("heat", "zone=skin level=-40"),
        ("sched_blocked_reason", "pid=4 caller=io_schedule"),
    ]


def test_lines_of_text_are_split_at_their_keys():
    left = "prev_comm=Jit thread pool prev_pid=7 prev_prio=120"
    came = "next_comm=12 next_pid=8 next_prio=98"
    trace = (
        text_line(1, 7, f"sched_switch: {left} prev_state=D|K ==> {came}")
        + text_line(2, 8, "tracing_mark_write: B|8|a=b c")
        + text_line(3, 8, "clock_set_rate: gpu state=5 mask=0x1f")
    )
    assert [row[1:] for row in query(trace, FIELDS)] == [
        ("sched_switch", 0, 7, f"{left} prev_state=130 {came}"),
        ("print", 0, 8, "buf=B|8|a=b c"),
        ("clock_set_rate", 0, 8, "name=gpu state=5 mask=31"),
    ]
    assert query(trace, "SELECT extract_arg(arg_set_id, 'next_comm') FROM raw")[0] == ("12",)


def test_a_tid_that_is_used_again_is_another_thread():
    trace = (
        marker(1, 7, "first")
        + ftrace(2, 1, sched_process_free=dict(pid=7))
        + ftrace(3, 1, task_newtask=dict(pid=7, comm="again"))
        + marker(4, 7, "second")
        + switch(0, 0, 7)
    )
    sql = "SELECT end_ts, t.name FROM raw e JOIN thread t USING (utid) WHERE e.name = 'print'"
    assert query(trace, sql) == [(2, None), (None, "again")]


@pytest.mark.parametrize("tables", ["args CROSS JOIN ftrace_event", "ftrace_event CROSS JOIN args"])
def test_arguments_appear_in_a_table_that_was_used_before(tables):
    trace = switch(1, 9, 7) + switch(2, 7, 3) + switch(3, 3, 8)
    sql = f"""CREATE TABLE before AS SELECT * FROM args WHERE arg_set_id = 1;
        SELECT int_value FROM {tables} USING (arg_set_id)
        WHERE key = 'next_pid' ORDER BY int_value"""
    assert query(trace, sql) == [(3,), (7,), (8,)]


def test_a_trace_without_kernel_events_has_none():
    assert query(chrome(dict(ph="i", ts=1, name="a")), COUNT) == [(0,)]


def test_a_pipe_is_copied_and_leaves_nothing_behind(tmp_path):
    environment = {**os.environ, "TMPDIR": str(tmp_path)}
    result = vivace("query", "-", COUNT, input=gzip.compress(TWO_EVENTS), env=environment)
    assert parse_csv(result.stdout) == [(2,)]
    assert not list(tmp_path.iterdir())


def test_without_room_for_the_copy_only_this_table_fails(tmp_path):
    options = dict(input=TWO_EVENTS, env={**os.environ, "TMPDIR": str(tmp_path / "absent")})
    failed = vivace("query", "-", f"SELECT dur FROM slice; {COUNT}", status=2, **options)
    assert parse_csv(failed.stdout) == [(10,)]
    assert "cannot read ftrace_event: the input could not be copied" in failed.stderr


def count_after(change, path):
    """Makes the change once the shell has loaded the trace."""
    path.write_bytes(TWO_EVENTS)
    pipes = dict(stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    with subprocess.Popen([SANITIZED / "vivace", "shell", path], text=True, **pipes) as shell:
        print("SELECT 1;", file=shell.stdin, flush=True)
        shell.stdout.readline()
        shell.stdout.readline()
        change()
        return shell.communicate(COUNT + ";\n")[0]


def test_a_deleted_file_is_still_read(tmp_path):
    path = tmp_path / "trace"
    assert count_after(path.unlink, path).split()[-1] == "2"


def test_a_file_that_was_written_over_is_refused(tmp_path):
    path = tmp_path / "trace"
    assert "has changed" in count_after(lambda: path.write_bytes(switch(1, 2, 3)), path)


def test_arguments_are_read_after_the_rows_were():
    sql = f"CREATE TABLE names AS SELECT name FROM ftrace_event; {FIELDS}"
    assert [row[-1] for row in query(TWO_EVENTS, sql)] == ["buf=B|7|draw\n", "buf=E|7\n"]


def test_events_printed_as_text_read_back_the_same():
    second = 10**9
    fields = dict(prev_comm="a-b", prev_pid=7, prev_prio=120, prev_state=130)
    left = dict(**fields, next_comm="c d", next_pid=8, next_prio=98)
    trace = marker(second, 7, "B|7|draw") + ftrace(2 * second, 7, cpu=1, sched_switch=left)
    trace += ftrace(3 * second, 8, cpu_idle=dict(state=2**32 - 1, cpu_id=1))
    lines = [line for (line,) in query(trace, "SELECT to_ftrace(id) FROM ftrace_event")]
    assert (
        lines[0]
        == "             a_b-7     (    7) [000] .... 1.000000: tracing_mark_write: B|7|draw"
    )
    assert "prev_state=D|K ==> next_comm=c d" in lines[1]
    assert query("\n".join(lines) + "\n", FIELDS)[1:] == query(trace, FIELDS)[1:]
    assert (
        "takes the id" in vivace("query", "-", "SELECT to_ftrace(3)", input=trace, status=2).stderr
    )


@pytest.mark.parametrize("table", ['"ftrace_event"', "main.RAW", "[raw]", "'raw'"])
def test_a_piped_trace_is_kept_however_the_table_is_spelt(table):
    assert query(TWO_EVENTS, f"SELECT count(*) FROM {table}") == [(2,)]


def test_with_few_descriptors_the_file_is_opened_again(tmp_path):
    (tmp_path / "trace").write_bytes(TWO_EVENTS)

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (12, 12))

    assert parse_csv(vivace("query", tmp_path / "trace", COUNT, preexec_fn=limit).stdout) == [(2,)]


def test_a_search_of_all_arguments_finds_those_of_kernel_events():
    assert query(switch(1, 9, 7), "SELECT int_value FROM args WHERE key = 'next_pid'") == [(7,)]


def test_arguments_of_slices_do_not_read_the_kernel_events():
    trace = marker(1, 7, "S|7|load|5") + switch(2, 7, 9)
    join = "SELECT key FROM slice JOIN args USING (arg_set_id)"
    # The first of the kernel's sets would come right after those that there are.
    next_set = "(SELECT max(dimension_arg_set_id) + 1 FROM track)"
    assert query(trace, f"{join} UNION ALL SELECT key FROM args WHERE arg_set_id = {next_set}") == [
        ("cookie",)
    ]
