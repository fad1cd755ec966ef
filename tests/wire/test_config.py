import pytest
from harness import ROOT, vivace

CLEAN = """buffers { size_kb: 64 fill_policy: DISCARD }
data_sources { config { name: "track_event" } producer_name_filter: "é" producer_name_filter: "b" }
"""
BINARY = b"\n\x04\x08\x40\x20\x02\x12\x16\n\x0d\n\x0btrack_event\x12\x02\xc3\xa9\x12\x01b"


def check(config, *options, status=0):
    data = config if isinstance(config, bytes) else config.encode()
    return vivace("config", "-", *options, input=data, status=status)


@pytest.mark.parametrize(
    "config",
    [
        CLEAN,
        BINARY,
        "\ufeff" + CLEAN.replace("\n", " # note\r\n"),
        CLEAN.replace("\n", " # note\r"),
        CLEAN.replace(" ", "\u00a0"),
        CLEAN.replace(" ", "\t").strip(),
        r"""buffers: [<size_kb: 0x40, fill_policy: 2>]; data_sources: {
            config { name: 'track' "\137e\x76ent" }, producer_name_filter: ["\u00e9", 'b'] }""",
    ],
)
def test_every_way_of_writing_it_gives_the_same_bytes(config, tmp_path):
    assert check(config, "-o", tmp_path / "out").stderr == ""
    assert (tmp_path / "out").read_bytes() == BINARY


def triggers(body):
    return CLEAN + f"trigger_config {{ trigger_mode: STOP_TRACING {body} }}"


@pytest.mark.parametrize(
    "config, message",
    [
        ("\n\n  buffer {}", "3:3: TraceConfig has no field 'buffer'; did you mean buffers?"),
        ("# é\r\nbuffers { name: 'é' sizekb: 1 }", "2:21: BufferConfig has no field 'sizekb'"),
        ("data_sources{config{sys_stats_config{meminfo_period:1}}}", "mean meminfo_period_ms?"),
        ("buffers { fill_policy: ring_buffer }", "1:24: fill_policy has no value 'ring_buffer'"),
        ("buffers { size_kb: -1 }", "1:20: expected a whole number from 0 to 4294967295"),
        ("buffers { size_kb: 4294967296 }", "found '4294967296'"),
        ("duration_ms: 10s", "found '10s'"),
        ("duration_ms 10", "1:13: expected ':'"),
        ("duration_ms: 1 duration_ms: 2", "1:16: duration_ms is given twice"),
        ("write_into_file: yes", "expected true or false"),
        ("buffers { size_kb: 1", "1:9: this '{' is never closed"),
        ("buffers { name: “a” }", "expected a string in straight quotes, found '“'"),
        ("output_path: 'C:\\Users'", "1:17: not an escape"),
        ("output_path: 'a\n'", "1:14: this string is not closed"),
        (CLEAN.encode("utf-16"), "save it as UTF-8"),
        (BINARY[:-2], "neither text nor a whole binary"),
        (" " * (1 << 20) + CLEAN, "larger than the limit"),
        ("", "no buffer"),
        ("buffers {}", "size_kb must be"),
        (CLEAN + "data_sources { config { name: 'a' target_buffer: 1 } }", "last buffer is 0"),
        (CLEAN + "data_sources { config {} producer_name_regex_filter: '(' }", "not a POSIX"),
        (triggers("triggers { name: 'a' } triggers { name: 'a' }"), "two triggers"),
        (triggers("triggers { name: 'a' skip_probability: 80 }"), "from 0 to 1"),
        (triggers("triggers { name: 'a' }") + "duration_ms: 1", "use trigger_timeout_ms"),
        (triggers("triggers { name: 'a' }") + "write_into_file: true", "whether or not"),
        (CLEAN + "trigger_config { triggers { name: 'a' } }", "trigger_mode must be"),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_errors_name_the_place_and_the_cause(config, message, tmp_path):
    assert message in check(config, "-o", tmp_path / "out", status=2).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "more, message",
    [
        ("bugreport_score: -1", "TraceConfig.bugreport_score is not served"),
        ("data_sources { config { name: 'android.log' } }", "android.log is not served"),
        ("data_sources { config { name: 'trackevent' } }", "did you mean track_event?"),
    ],
)
def test_what_is_real_but_not_served_is_a_warning(more, message):
    assert message in check(CLEAN + more).stderr
    assert check(CLEAN + more, "--for-perfetto").stderr == ""


@pytest.mark.parametrize(
    "more",
    [
        "trace_filter { bytecode: 'x' }",
        "data_sources { config { name: 'linux.ftrace' ftrace_config { print_filter {} } } }",
    ],
)
def test_an_unserved_privacy_filter_is_refused_in_text_and_in_binary(more, tmp_path):
    check(CLEAN + more, "--for-perfetto", "-o", tmp_path / "binary")
    for config in (CLEAN + more, (tmp_path / "binary").read_bytes()):
        assert "would leak" in check(config, status=2).stderr


def test_published_configs():
    configs = list((ROOT / "../shared/articles/configs").glob("*.pbtxt"))
    if not configs:
        pytest.skip("needs the shared configs")
    for config in configs:
        assert "has no field" not in vivace("config", config).stderr


@pytest.mark.parametrize(
    "more",
    [
        "data_sources { config { name: 'a\\n\\033' target_buffer: 9 } }",
        "data_sources { config { name: 'a' target_buffer_name: 'a\\n\\033' } }",
        "data_sources { config { name: 'a' } producer_name_regex_filter: '(a\\n\\033' }",
    ],
)
def test_a_refusal_stays_one_line_whatever_it_quotes(more):
    line = check(CLEAN + more, status=2).stderr.splitlines()[-1]
    assert line.startswith("vivace: ") and "a\\x0a\\x1b" in line
