"""The agent, and the hand-written API."""

import shutil

import pytest
from harness import query

from jvm import AGENT, RUNTIME, call_tree, java, read_zip


def test_it_needs_nothing_else_and_traces_as_the_command_does(classes, record, trace, tmp_path):
    agent = shutil.copy(AGENT, tmp_path / "renamed.jar")
    by_agent = tmp_path / "agent.pftrace"
    done = java([classes], f"-javaagent:{agent}=include=app", "app.Waiting", trace=by_agent)
    assert done.stderr == ""
    record("app.Waiting")
    assert call_tree(by_agent) == call_tree(trace)


def test_classes_that_have_probes_get_no_more(record, trace):
    record(f"-javaagent:{AGENT}", "app.Depths", "1")
    assert call_tree(trace) == ["Depths.main", " Depths.descend", " Exits.after"]


def test_options(classes, trace):
    options = "include=app.Names.main,include=app.Names.put(String,int[]),max-depth=2"
    java([classes], f"-javaagent:{AGENT}={options}", "app.Names", trace=trace)
    assert call_tree(trace) == ["Names.main", " Names.put(String,int[])"]


@pytest.mark.parametrize(
    ("options", "message"),
    [("app", "include=app"), ("only=app", "unknown rule 'only'"), ("rules=none", "no such file")],
)
def test_bad_options(options, message, classes):
    assert message in java([classes], f"-javaagent:{AGENT}={options}", "app.Exits", status=2).stderr


def test_rules_that_match_nothing_are_reported(classes, trace):
    done = java([classes], f"-javaagent:{AGENT}=include=com.nothing", "app.Exits", trace=trace)
    assert "matched no class" in done.stderr


@pytest.mark.parametrize(("loader", "slices"), [("parentless", 9), ("strict", 0)])
def test_class_loaders_of_their_own(loader, slices, classes, trace):
    agent = f"-javaagent:{AGENT}=include=app.Exits"
    done = java([classes], agent, "app.Loaders", classes, loader, trace=trace)
    assert done.stdout == java([classes], "app.Exits").stdout
    assert len(call_tree(trace)) == slices
    assert ("hides vivace.runtime" in done.stderr) == (loader == "strict")


def test_its_asm_cannot_clash_with_an_apps():
    assert all(name.startswith(("vivace/", "META-INF/")) for name in read_zip(AGENT))


def test_sections_arguments_counters_and_flows(record, trace):
    assert record("app.ByHand").stdout == "true\n"
    assert call_tree(trace) == [
        "ByHand.main",
        " Decode 🎬",
        "  Parsed",
        " Main Thread Join",
        " ByHand.leak",
        "  Leaked",
        " ByHand.closeLate",
        "  Exits.after",
    ]
    sql = (
        "SELECT key, display_value FROM slice JOIN args USING (arg_set_id) WHERE key GLOB 'debug.*'"
    )
    assert dict(query(trace, sql)) == {
        "debug.frame": str(1 << 40),
        "debug.ratio": "0.5",
        "debug.key": "true",
        "debug.codec": "h264",
        "debug.missing": "null",
        "debug.début": "-2",
        "debug.long": "a\ufffd" + "x" * 5000,
    }
    sql = """SELECT name, value FROM counter JOIN counter_track ON counter_track.id = track_id
             WHERE name NOT GLOB 'vivace*' ORDER BY ts"""
    assert query(trace, sql) == [("Queue", 3), ("Load", 0.25)]
    sql = """SELECT a.name, b.name FROM flow
             JOIN slice a ON a.id = slice_out JOIN slice b ON b.id = slice_in"""
    assert query(trace, sql) == [("Decode 🎬", "Render")]


def test_the_api_is_silent_without_a_session(classes):
    assert java([classes, RUNTIME], "app.ByHand", "jank").stdout == "false\nUNDECLARED\n"


def test_a_trigger_starts_a_session_in_the_middle_of_a_method(record, trace, tmp_path):
    (tmp_path / "config").write_text(
        """buffers { size_kb: 1024 }
           data_sources { config { name: "track_event" } }
           trigger_config {
             trigger_mode: START_TRACING
             trigger_timeout_ms: 600000
             triggers { name: "go" stop_delay_ms: 600000 }
           }"""
    )
    done = record("app.LateStart", env={"VIVACE_CONFIG": tmp_path / "config"})
    assert done.stdout == "false UNDECLARED ACCEPTED\n"
    assert call_tree(trace)[-3:] == ["Depths.descend", " Depths.descend", "Exits.after"]
