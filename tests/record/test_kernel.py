"""Scheduling and the kernel's other events, from ftrace as root and from perf events without."""

import os
import signal
import subprocess

from harness import require_program
from recording import CPU_TIME, agreed_rows, in_tracefs, instances_of
from tracing_service import eventually, freeze

from sdk import TROUBLE, column, peer_rows, rows, stat

MS = 1_000_000
SWITCHES = "ftrace_events: 'sched/sched_switch'"


def ftrace_config(settings, buffer_kb=16384):
    return f"""buffers {{ size_kb: {buffer_kb} }}
        data_sources {{ config {{ name: 'linux.ftrace' ftrace_config {{ {settings} }} }} }}"""


def test_a_slice_that_spins_and_sleeps_has_the_cpu_time_of_its_spinning(anyone):
    summary = anyone.run("--", "./app", "spin")
    assert agreed_rows(anyone.trace, CPU_TIME) == [("SpinAndSleep", *anyone.spins())]
    longest_sleep = """SELECT MAX(s.dur) FROM thread_state s JOIN thread_slice USING (utid)
        WHERE state = 'S'"""
    assert agreed_rows(anyone.trace, longest_sleep)[0][0] >= 290 * MS
    assert agreed_rows(anyone.trace, TROUBLE) == []
    assert "context switches" in summary and "2 events from app" in summary
    assert "warning" not in summary


def test_threads_and_children_that_outlive_the_command_are_followed(anyone):
    anyone.run("--", "sh", "-c", "./app family; true")
    sql = "SELECT thread_name, is_main_thread, pid FROM thread_slice ORDER BY ts"
    worker, orphan = agreed_rows(anyone.trace, sql)
    assert (worker[:2], orphan[:2]) == (("worker", 0), ("orphan", 1))
    assert [cpu for _, cpu in agreed_rows(anyone.trace, CPU_TIME)] == anyone.spins()
    family = f"""SELECT child.pid, parent.pid FROM process child
        LEFT JOIN process parent ON parent.upid = child.parent_upid
        WHERE child.pid IN ({worker[2]}, {orphan[2]}) ORDER BY child.start_ts"""
    parent, child = agreed_rows(anyone.trace, family)
    assert child == (orphan[2], parent[0])
    assert agreed_rows(anyone.trace, TROUBLE) == []


def test_programs_without_the_sdk_have_names_however_short_their_life(anyone):
    summary = anyone.run("--", "sh", "-c", "/bin/true; sleep 1.234; exit")
    ran = """SELECT DISTINCT thread.name, cmdline FROM sched JOIN thread USING (utid)
        JOIN process USING (upid) JOIN (SELECT upid AS parent_upid FROM process
        WHERE cmdline GLOB 'sh -c /bin/true; sleep 1.234*') USING (parent_upid) ORDER BY 1"""
    sleep, true = agreed_rows(anyone.trace, ran)
    assert sleep == ("sleep", "sleep 1.234") and true[0] == "true"
    assert "nothing: no program with the Vivace or Perfetto SDK connected" in summary


def test_an_ordinary_user_is_told_why_only_the_command_is_there(user):
    assert "of the command alone (ftrace needs root)" in user.run("--", "./app", "once")
    assert set(column(user.trace, "SELECT name FROM thread JOIN sched USING (utid)")) <= {
        "swapper",
        "app",
        "vivace",
    }


def test_an_ordinary_user_without_a_command_gets_the_cause_and_no_file(user):
    errors = user.run("--own-service", "-t", "100ms", status=3)
    assert "linux.ftrace yielded nothing: ftrace needs root" in errors
    assert user.traces() == []


def test_in_a_container_the_thread_ids_are_those_of_the_container(root):
    container = [require_program("unshare"), "--pid", "--fork", "--mount-proc"]
    assert "PID namespace" in root.run("--", "./app", "spin", under=container)
    assert agreed_rows(root.trace, CPU_TIME) == [("SpinAndSleep", *root.spins())]


def test_a_start_trigger_begins_the_scheduling_of_a_running_command(anyone):
    config = f"""{ftrace_config(SWITCHES)} data_sources {{ config {{ name: 'track_event' }} }}
        trigger_config {{ trigger_mode: START_TRACING trigger_timeout_ms: 60000
                          triggers {{ name: 'app_ui_jank' }} }}"""
    anyone.run("--", "./app", "spin", "fire", "await-start", "spin", config=config)
    spins = [cpu for name, cpu in agreed_rows(anyone.trace, CPU_TIME) if name == "SpinAndSleep"]
    assert spins == anyone.spins()[1:]
    assert agreed_rows(anyone.trace, TROUBLE) == []


def test_the_top_level_and_the_mounts_are_left_as_they_were(root):
    def top_level():
        state = in_tracefs("cat tracing_on trace_clock buffer_size_kb set_event trace_options")
        with open("/proc/mounts") as mounts:
            return state.stdout, [line for line in mounts if "tracefs" in line]

    before = top_level()
    process = root.start("--", "./app", "ready", "forever")
    process.stdout.readline()
    assert len(instances_of(process.pid)) == 1
    assert top_level() == before
    process.send_signal(signal.SIGTERM)
    root.finish(process)
    assert instances_of(process.pid) == [] and top_level() == before


def test_a_mounted_tracefs_is_used(root):
    script = 'mount -t tracefs tracefs /sys/kernel/tracing; exec "$@"'
    mounted = ["unshare", "--mount", "sh", "-c", script, "-"]
    check = "case $VIVACE_TRACE_MARKER in /sys/kernel/tracing/instances/*) ;; *) exit 1;; esac"
    assert "context switch" in root.run("--", "sh", "-c", check, under=mounted)


def test_an_instance_left_under_the_same_pid_is_not_taken_over(root):
    mount = "mount -t tracefs tracefs /sys/kernel/tracing"
    script = f'{mount}; mkdir /sys/kernel/tracing/instances/vivace-$$.1 && exec "$@"'
    after_a_crash = ["unshare", "--mount", "sh", "-c", script, "-"]
    check = "case $VIVACE_TRACE_MARKER in *.2/trace_marker) ;; *) exit 1;; esac"
    process = root.start("--", "sh", "-c", check, under=after_a_crash)
    root.finish(process)
    eventually(lambda: not instances_of(process.pid))


def test_the_instance_goes_when_the_recorder_is_killed_even_if_an_app_holds_its_marker(root):
    process = root.start("--", "./app", "ready", "forever", env={"VIVACE_ATRACE": "1"})
    with process:
        app = int(process.stdout.readline().split()[1])
        (instance,) = instances_of(process.pid)
        process.kill()
        eventually(lambda: in_tracefs(f"cat instances/{instance}/set_event").stdout == "")
        os.kill(app, signal.SIGKILL)
    eventually(lambda: not instances_of(process.pid))


def test_markers_reach_the_instance(root):
    config = ftrace_config(f"{SWITCHES} atrace_apps: '*'")
    assert "2 markers" in root.run("--", "./app", "spin", config=config, env={"VIVACE_ATRACE": "1"})
    assert [dict(agreed_rows(root.trace, CPU_TIME))["SpinAndSleep"]] == root.spins()


def test_any_event_is_recorded_by_name(root):
    events = "sched_process_exec", "syscalls/sys_enter_fchmodat", "signal/*", "sched/no_such_event"
    config = ftrace_config(" ".join(f"ftrace_events: '{event}'" for event in events))
    script = "chmod 751 app; trap : USR2; kill -USR2 $$; echo $$ > pid"
    errors = root.run("--", "sh", "-c", script, config=config)
    assert "warning: the kernel has no event sched/no_such_event\n" in errors
    trace = root.trace.read_bytes()
    assert b"sys_enter_fchmodat" in trace and b"bin/chmod" in trace
    assert stat(root.trace, "ftrace_setup_errors") == 1
    if peer := os.environ.get("PERFETTO_TP"):
        sql = "SELECT name, key, display_value FROM ftrace_event JOIN args USING (arg_set_id)"
        seen = set(peer_rows(peer, root.trace, sql))
        assert ("sys_enter_fchmodat", "mode", str(0o751)) in seen
        assert ("signal_generate", "pid", (root.folder / "pid").read_text().strip()) in seen
        assert any(row[1] == "filename" and row[2].endswith("bin/chmod") for row in seen)


def test_scheduling_can_be_recorded_without_the_compact_form(root):
    events = f"{SWITCHES} ftrace_events: 'sched/sched_waking' compact_sched {{ enabled: false }}"
    config = ftrace_config(events, 65536) + "data_sources { config { name: 'track_event' } }"
    root.run("--", "./app", "spin", config=config)
    assert agreed_rows(root.trace, CPU_TIME)[0][1] > 0
    assert column(root.trace, "SELECT COUNT(waker_utid) FROM thread_state")[0] > 0


def flood_while_stopped(recorder, settings):
    script = "echo ready; read go; VIVACE_SYSTEM=0 ./app flood; echo done"
    config = ftrace_config(settings)
    process = recorder.start("--", "sh", "-c", script, config=config, stdin=subprocess.PIPE)
    process.stdout.readline()
    freeze(process)
    print(file=process.stdin, flush=True)
    process.stdout.readline()
    process.send_signal(signal.SIGCONT)
    return recorder.finish(process)


def test_events_that_ftrace_lost_are_counted_and_reported(root):
    assert "warning: the kernel lost" in flood_while_stopped(root, f"{SWITCHES} buffer_size_kb: 8")
    trouble = dict(agreed_rows(root.trace, TROUBLE))
    assert "ftrace_cpu_has_data_loss" in trouble and stat(root.trace, "ftrace_cpu_overrun_delta")


def test_switches_that_perf_lost_are_reported(user):
    assert "some of the kernel's events were lost" in flood_while_stopped(user, SWITCHES)
    assert dict(agreed_rows(user.trace, TROUBLE)) == {"ftrace_cpu_has_data_loss": 1}


def test_a_ring_that_has_wrapped_still_names_its_processes(root):
    config = ftrace_config(SWITCHES, buffer_kb=512)
    # The app runs on to the end of the recording, as only a live process has a command line.
    script = "trap '' INT; exec ./app flood ready forever"
    process = root.start("--", "sh", "-c", script, config=config)
    process.stdout.readline()
    process.send_signal(signal.SIGINT)
    assert "a ring buffer wrapped" in root.finish(process)
    assert rows(root.trace, "SELECT 1 FROM process WHERE cmdline = './app flood ready forever'")


def test_process_stats_alone_lists_every_process(recorder):
    config = "buffers { size_kb: 4096 } data_sources { config { name: 'linux.process_stats' } }"
    recorder.run("--own-service", "-t", "50ms", config=config)
    sql = f"SELECT uid, tid FROM process JOIN thread USING (upid) WHERE tid = {os.getpid()}"
    assert agreed_rows(recorder.trace, sql) == [(os.getuid(), os.getpid())]
