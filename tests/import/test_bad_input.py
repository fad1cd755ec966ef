"""Wrappings, cuts, damage and foreign files, for every format."""

import functools
import gzip
import io
import random
import resource
import subprocess
import tarfile
import zipfile

import pytest
from harness import RELEASE, query, vivace
from traces import (
    BEGIN,
    END,
    chrome,
    packet,
    text_line,
    thread_track,
    track_event,
)

COUNT = "SELECT count(*) FROM slice WHERE dur = 1000000000 AND name GLOB 'step *'"
SECOND = 10**9


def protobuf(steps):
    trace = thread_track(1, 10, 11)
    for step in range(steps):
        ts, args = 2 * step * SECOND, dict(name="n", int=step)
        trace += track_event(ts, 1, BEGIN, f"step {step}", annotations=args) + track_event(
            ts + SECOND, 1, END
        )
    return trace


def text(steps):
    lines = (
        text_line(2 * step, 11, f"tracing_mark_write: B|10|step {step}")
        + text_line(2 * step + 1, 11, "tracing_mark_write: E|10")
        for step in range(steps)
    )
    return ("# tracer: nop\n" + "".join(lines)).encode()


def json_trace(steps):
    events = (
        dict(ph="X", name=f"step {step}", ts=2 * step * 10**6, dur=10**6, args=dict(n=step))
        for step in range(steps)
    )
    return chrome(*events).encode()


def zstd(data):
    return subprocess.run(
        ["zstd", "-q", "--zstd=wlog=12"], input=data, capture_output=True, check=True
    ).stdout


def zipped(data, **others):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as files:
        for name, content in {**others, "some folder/trace": data}.items():
            files.writestr(name, content)
    return archive.getvalue()


def tarred(data):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as files:
        member = tarfile.TarInfo("trace")
        member.size = len(data)
        files.addfile(member, io.BytesIO(data))
    return archive.getvalue()


def in_two_gzips(data):
    return gzip.compress(data[:99]) + gzip.compress(data[99:])


FORMATS = [protobuf, text, json_trace]
STEPS = 9000  # several pieces of each format
TRACES = {write: write(STEPS) for write in FORMATS}


def load(data):
    done = vivace("query", "-", COUNT, input=data)
    return int(done.stdout.split()[-1]), done.stderr


@pytest.mark.parametrize("wrap", [bytes, gzip.compress, in_two_gzips, zstd, zipped, tarred])
@pytest.mark.parametrize("write", FORMATS)
def test_any_format_in_any_wrapping_from_a_file_or_a_pipe(write, wrap, tmp_path):
    path = tmp_path / "no clue in the name"
    path.write_bytes(wrap(TRACES[write]))
    assert query(path, COUNT) == [(STEPS,)]
    assert load(path.read_bytes()) == (STEPS, "")


def test_an_archive_may_hold_several_traces_and_other_files():
    other = chrome(dict(ph="X", name="step 0", ts=0, dur=10**6, pid=77)).encode()
    archive = zipped(
        gzip.compress(protobuf(3)), **{"README": "Read me.", "b.json": other, "c.json": '{"a": 1}'}
    )
    assert load(archive) == (4, "")


def test_zstd_packets():
    assert load(packet(zstd_compressed_packets=zstd(protobuf(5)))) == (5, "")


@pytest.mark.parametrize("wrap", [bytes, gzip.compress, zstd, zipped])
@pytest.mark.parametrize("write", FORMATS)
def test_a_cut_trace_gives_its_intact_part_and_says_so(write, wrap):
    rng = random.Random(3)
    whole = wrap(TRACES[write])
    for _ in range(4):
        size = rng.randrange(len(whole) // 10, len(whole) * 9 // 10)
        while wrap is bytes and (whole[size] == 10 or not whole[:size].split(b"\n")[-1].strip()):
            size += 1  # a cut between two packets or lines leaves a whole trace
        count, warnings = load(whole[:size])
        assert "truncated" in warnings
        assert abs(count / STEPS - size / len(whole)) < 0.05


@pytest.mark.parametrize("write", FORMATS)
@pytest.mark.parametrize(
    "junk",
    [b"\0" * 300, b"\xff" * 300, random.Random(4).randbytes(300)],
    ids=["zeros", "ones", "random"],
)
def test_damage_in_the_middle_costs_only_the_events_there(write, junk):
    whole = TRACES[write]
    for at in (len(whole) // 7, len(whole) // 2, (256 << 10) - 150):
        count, warnings = load(whole[:at] + junk + whole[at + len(junk) :])
        assert STEPS - 12 < count < STEPS
        assert "skipped" in warnings and "truncated" not in warnings


def test_a_damaged_length_does_not_swallow_the_packets_after_it():
    start, rest = protobuf(2), protobuf(STEPS)[len(protobuf(2)) :]
    count, warnings = load(start + b"\x0a\xff\xff\xff\x3f" + rest)
    assert count == STEPS
    assert f"damaged bytes skipped: 5, the first at byte {len(start)}" in warnings


def test_a_bad_checksum_is_reported():
    damaged = bytearray(gzip.compress(protobuf(5)))
    damaged[-6] ^= 1
    assert "compressed data is damaged" in load(bytes(damaged))[1]


def test_an_impossible_time_is_skipped():
    count, warnings = load(protobuf(1) + track_event(2**63 - 1, 1, BEGIN, "never"))
    assert count == 1 and "impossible time: 1" in warnings


@pytest.mark.parametrize(
    "content, cause",
    [
        (b"", "the file is empty"),
        (b" \r\n", "the file is empty"),
        (gzip.compress(b""), "the file is empty"),
        (b"Dear diary,\ntoday I traced nothing.\n", "not a trace"),
        (b"\nDear diary, today I began with a blank line.\n", "not a trace"),
        (random.Random(5).randbytes(5000), "not a trace"),
        (b"\x89PNG\r\n\x1a\n\0\0", "a PNG image"),
        (b"\x17\x08\x44tracing6\0", "trace-cmd report"),
        (b"VVBUFFER\1\0\0\0", "vivace recover"),
        (b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (b'{"name": "package", "version": 1}', 'no "traceEvents"'),
        (b'[{"id": 1}]', "no trace events"),
        (b'{"traceEvents": [{"ph": "X", "na', "truncated"),
        (b"<!DOCTYPE html><html><p>404</p></html>", "no systrace events"),
        (b"# tracer: nop\n#\n", "no events"),
        (protobuf(1)[:6], "truncated"),
        (gzip.compress(protobuf(1))[:14], "truncated"),
        (zipped(b"Not a trace."), "holds no trace"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_a_trace_gets_one_line_that_names_the_cause(content, cause, tmp_path):
    path = tmp_path / "input"
    path.write_bytes(content)
    done = vivace("analyze", path, status=2)
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1 and str(path) in done.stderr and cause in done.stderr


def test_a_missing_file_and_a_folder(tmp_path):
    assert "No such file" in vivace("analyze", tmp_path / "absent", status=2).stderr
    assert "Is a directory" in vivace("analyze", tmp_path, status=2).stderr


def test_endless_wrappings_are_refused():
    data = protobuf(1)
    for _ in range(20):
        data = gzip.compress(data)
    assert "layers of compression" in vivace("analyze", "-", input=data, status=2).stderr


def cap_memory(megabytes):
    return lambda: resource.setrlimit(resource.RLIMIT_AS, (megabytes << 20, megabytes << 20))


@functools.cache
def bomb(kind):
    """A few kilobytes that would unpack to a terabyte."""
    events = dict(text=text(1), json=json_trace(1)[1:-1] + b",", packets=protobuf(1))[kind]
    megabyte = events * (10**6 // len(events))
    if kind == "packets":
        return zstd(packet(zstd_compressed_packets=zstd(megabyte)) * 1000) * 1000
    return zstd(zstd(b"{" * (kind == "json") + megabyte)) + zstd(zstd(megabyte) * 1000) * 1000


@pytest.mark.parametrize(
    "command, kind",
    [("analyze", "text"), ("analyze", "json"), ("analyze", "packets"), ("cut", "packets")],
)
def test_a_compression_bomb_is_refused_in_little_memory(command, kind):
    options = ["--from", "0s", "-o", "-"] if command == "cut" else []
    done = vivace(
        command,
        "-",
        *options,
        input=bomb(kind),
        status=2,
        build=RELEASE,
        preexec_fn=cap_memory(900),
    )
    assert "unpacks to more than 1000 times its size" in done.stderr


def test_text_whose_lines_end_in_cr_alone():
    assert load(TRACES[text].replace(b"\n", b"\r")) == load(TRACES[text])


def test_a_trace_too_large_for_a_memory_cap_is_a_clear_error():
    endless = zstd(text(2000)) * 3000
    done = vivace(
        "analyze", "-", input=endless, status=2, build=RELEASE, preexec_fn=cap_memory(200)
    )
    assert done.stderr == "vivace: standard input: out of memory\n"


def test_a_member_cut_off_before_its_first_event_is_a_truncation(tmp_path):
    whole = chrome(dict(ph="X", name="a", ts=1, dur=2))
    with zipfile.ZipFile(tmp_path / "two.zip", "w") as archive:
        archive.writestr("whole.json", whole)
        archive.writestr("cut.json", whole[:30])
    assert "truncated" in vivace("query", tmp_path / "two.zip", "SELECT 1").stderr
