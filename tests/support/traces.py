"""Builds traces for tests: protobuf from keyword arguments, ftrace text, and Chrome JSON.

    packet(timestamp=5, sequence=1, track_event=dict(type=BEGIN, name="a", track_uuid=7))

A list repeats a field. A field that SCHEMA lacks is written as f123=VALUE.
"""

import json
import struct

BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4
CLEARED, NEEDS_STATE = 1, 2
REALTIME, MONOTONIC, BOOTTIME = 1, 3, 6

# name=number, or name=number:type, where the type is a message, fixed64 or packed. The numbers are
# kept apart from the product's so that they check each other.
SCHEMA = {
    "packet": """ftrace_events=1:bundle process_tree=2:tree clock_snapshot=6:snapshot timestamp=8
        sequence=10 track_event=11:event interned_data=12:interned flags=13
        ftrace_stats=34:ftrace_stats trace_stats=35:trace_stats android_log=39:log
        previous_packet_dropped=42
        thread_descriptor=44:thread system_info=45:system_info trigger=46:trigger
        packages_list=47:packages compressed_packets=50 clock_id=58 defaults=59:defaults
        track_descriptor=60:track service_event=69:service_event frame_timeline=76:frames
        trusted_pid=79 translation_table=82:translation zstd_compressed_packets=133""",
    "defaults": "track_event=11:event clock_id=58",
    "snapshot": "clocks=1:clock primary_trace_clock=2",
    "clock": "id=1 timestamp=2 is_incremental=3 unit_multiplier_ns=4",
    "event": """timestamp_delta_us=1 thread_time_delta_us=2 category_iids=3 annotations=4:annotation
        legacy_event=6:legacy type=9 name_iid=10 track_uuid=11 extra_counter_values=12 categories=22
        name=23 counter_value=30 extra_counter_track_uuids=31 source_location_iid=34
        double_counter_value=44 flow_ids=47:fixed64 terminating_flow_ids=48:fixed64""",
    "legacy": "phase=2 duration_us=3 unscoped_id=6 bind_id=8 local_id=10 flow_direction=13",
    "annotation": """name_iid=1 bool=2 uint=3 int=4 double=5 string=6 pointer=7 legacy_json=9
        name=10 dict_entries=11:annotation array_values=12:annotation string_iid=17""",
    "interned": """categories=1:entry event_names=2:entry annotation_names=3:entry
        source_locations=4:entry kernel_symbols=26:entry annotation_strings=29:entry""",
    "entry": "iid=1 text=2 function=3 line=4",
    "track": """uuid=1 name=2 process=3:process thread=4:thread parent_uuid=5 counter=8:counter
        disallow_merging=9 description=14 sibling_merge_behavior=15 vivace=9001:vivace""",
    "vivace": "is_main_thread=1",
    "process": "pid=1 name=6",
    "thread": "pid=1 tid=2 name=5 reference_timestamp_us=6 reference_thread_time_us=7",
    "counter": "type=1 unit=3 unit_multiplier=4 is_incremental=5 unit_name=6",
    "bundle": """cpu=1 event=2:ftrace lost_events=3 compact_sched=4:compact ftrace_clock=5
        ftrace_timestamp=6 boot_timestamp=7 previous_bundle_end_timestamp=10""",
    "compact": """switch_timestamp=1:packed switch_prev_state=2:packed switch_next_pid=3:packed
        switch_next_prio=4:packed intern_table=5 switch_next_comm_index=6:packed
        waking_timestamp=7:packed waking_pid=8:packed""",
    "ftrace": """timestamp=1 pid=2 print=3:print sched_switch=4:switch cpu_frequency=11:power
        cpu_idle=13:power sched_blocked_reason=18:blocked sched_waking=20:task
        binder_transaction=50:binder binder_transaction_received=51:binder
        workqueue_execute_end=57:work workqueue_execute_start=58:work task_newtask=235:newtask
        task_rename=236:rename sched_process_free=240:task binder_return=486:binder_return""",
    "print": "buf=2",
    "switch": "prev_comm=1 prev_pid=2 prev_prio=3 prev_state=4 next_comm=5 next_pid=6 next_prio=7",
    "power": "state=1 cpu_id=2",
    "blocked": "pid=1 caller=2 io_wait=3",
    "task": "comm=1 pid=2",
    "binder": "debug_id=1 target_node=2 to_proc=3 to_thread=4 reply=5 code=6 flags=7",
    "binder_return": "cmd=1",
    "work": "work=1 function=2",
    "newtask": "pid=1 comm=2 clone_flags=3",
    "rename": "pid=1 oldcomm=2 newcomm=3",
    "tree": "processes=1:tree_process threads=2:tree_thread",
    "tree_process": "pid=1 ppid=2 cmdline=3 uid=5 nspid=6",
    "tree_thread": "tid=1 name=2 tgid=3 nstid=4",
    "ftrace_stats": "phase=1 cpu_stats=2:cpu_stats atrace_errors=5 unknown_events=6",
    "cpu_stats": "cpu=1 overrun=3",
    "trace_stats": "buffer_stats=1:buffer_stats writer_stats=18:writer_stats",
    "buffer_stats": "chunks_overwritten=3 chunks_discarded=18 trace_writer_packet_loss=19",
    "writer_stats": "sequence_id=1 buffer=4",
    "system_info": "utsname=1:utsname android_build_fingerprint=2 android_sdk_version=5",
    "utsname": "sysname=1 release=3",
    "trigger": "name=1 producer_name=2",
    "packages": "packages=1:package",
    "package": "name=1 uid=2 debuggable=3 profileable_from_shell=4 version_code=5",
    "service_event": "tracing_started=2 tracing_disabled=5",
    "translation": "slice_name=4:name_table",
    "name_table": "entries=1:map_entry",
    "map_entry": "key=1 value=2",
    "log": "events=1:log_entry",
    "log_entry": "pid=2 tid=3 timestamp=5 tag=6 prio=7 message=8",
    "frames": """expected_display=1:display_frame actual_display=2:display_frame
        expected_surface=3:surface_frame actual_surface=4:surface_frame end=5:display_frame""",
    "display_frame": "cookie=1 token=2 pid=3 present_type=4 jank_type=7",
    "surface_frame": """cookie=1 token=2 display_frame_token=3 pid=4 layer_name=5 present_type=6
        on_time_finish=7 jank_type=9""",
}
FIELDS = {name: dict(f.split("=") for f in fields.split()) for name, fields in SCHEMA.items()}


def varint(value):
    value &= 2**64 - 1
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def _field(number, kind, value):
    if kind == "fixed64" or isinstance(value, float):
        return varint(number << 3 | 1) + struct.pack("<Q" if kind == "fixed64" else "<d", value)
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    if kind == "packed":
        value = b"".join(map(varint, value))
    elif isinstance(value, dict):
        value = message(kind, **value)
    elif isinstance(value, str):
        value = value.encode()
    return varint(number << 3 | 2) + varint(len(value)) + value


def message(type_name, /, **fields):
    encoded = []
    for name, value in fields.items():
        number, _, kind = FIELDS.get(type_name, {}).get(name, name[1:]).partition(":")
        values = value if isinstance(value, list) and kind != "packed" else [value]
        encoded += [_field(int(number), kind, each) for each in values]
    return b"".join(encoded)


def packet(**fields):
    """One framed packet. A trace is packets joined with +."""
    return _field(1, "", message("packet", **fields))


def thread_track(uuid, pid, tid, name="", **more):
    thread = dict(pid=pid, tid=tid, name=name)
    return packet(sequence=1, track_descriptor=dict(uuid=uuid, thread=thread, **more))


def track_event(ts, track_uuid, type, name=None, **more):
    event = dict(type=type, track_uuid=track_uuid, **({"name": name} if name else {}), **more)
    return packet(timestamp=ts, sequence=1, track_event=event)


def ftrace(ts, tid, cpu=0, **payload):
    """A bundle of one kernel event."""
    return packet(ftrace_events=dict(cpu=cpu, event=dict(timestamp=ts, pid=tid, **payload)))


def marker(ts, tid, text, cpu=0):
    return ftrace(ts, tid, cpu, print=dict(buf=text + "\n"))


def switch(ts, prev, next, state=1, cpu=0):
    """The state is the kernel's: 0 for R, 1 for S and 2 for D."""
    fields = dict(prev_pid=prev, prev_state=state, next_pid=next, next_prio=120)
    return ftrace(ts, prev, cpu, sched_switch=fields)


def text_line(seconds, tid, event, task="task", pid=None, cpu=0):
    """One line of ftrace text. The event is its name, a colon and its details."""
    return f"{task:>16}-{tid:<5} ({pid or '-----':>5}) [{cpu:03}] .... {seconds:.6f}: {event}\n"


def chrome(*events):
    """A JSON trace. Events are on pid 1 and tid 1 unless they say otherwise."""
    return json.dumps({"traceEvents": [{"pid": 1, "tid": 1, **event} for event in events]})
