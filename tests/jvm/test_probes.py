"""Instrumented programs run as before, and their slices pair and nest."""

import re
import shutil

import pytest
from harness import query

from jvm import (
    ASM,
    NOT_BY_CHANCE,
    PROGRAMS,
    RUNTIME,
    assert_balanced,
    call_tree,
    instrument,
    java,
    javac,
    newest_jdk,
    run,
)


def test_every_exit_ends_the_slice(classes, record, trace):
    assert record("app.Exits").stdout == java([classes], "app.Exits").stdout
    assert call_tree(trace) == [
        "Exits.main",
        " Exits.returns",
        " Exits.returns",
        " Exits.finishes",
        "  Exits.fails",
        "  Exits.after",
        " Exits.passesOn",
        "  Exits.fails",
        " Exits.after",
    ]


def test_nothing_shows_when_nobody_records(classes, probed, tmp_path):
    done = java([probed, RUNTIME], f"-Djava.io.tmpdir={tmp_path}", "app.Exits", cwd=tmp_path)
    assert (done.stdout, done.stderr) == (java([classes], "app.Exits").stdout, "")
    assert list(tmp_path.iterdir()) == []


def test_the_app_runs_on_without_the_native_library(classes, probed):
    done = java([probed, RUNTIME], "-Dvivace.library=missing.so", "app.Waiting")
    assert done.stdout == java([classes], "app.Waiting").stdout
    assert "tracing is off" in done.stderr and "missing.so" in done.stderr


def test_constructors_and_a_throwing_super(record, trace):
    record("app.Constructors")
    base, child = " Constructors$Base.<init>", " Constructors$Child.<init>"
    made = [base, base, child + "(boolean)", "  Exits.after"]
    assert call_tree(trace) == [
        "Constructors.main",
        *made,
        *[base, " Exits.after"],
        *[*made, child + "()", "  Exits.fails", " Exits.after"],
    ]


def test_overloads_are_told_apart_and_trivial_methods_skipped(record, trace):
    record("app.Names")
    assert call_tree(trace) == [
        "Names.main",
        " Names.getDigits",
        " Names.get",
        " Names.put(int)",
        " Names.put(String,int[])",
        " Names.put(java.util.Date)",
        " Names.put(java.sql.Date)",
        " Names$Nested.run",
    ]


def test_long_names_are_whole(record, trace):
    record("app.LongNames")
    names = call_tree(trace)[1:]
    assert len(set(names)) == 4 and all(len(name) > 127 for name in names)


def test_begin_and_end_lie_outside_the_handlers_range(probed):
    listing = run("javap", "-c", "-p", probed / "app/Exits.class").stdout
    method = listing.split("static int finishes")[1].split("\n\n")[0]
    probes = [int(at) for at in re.findall(r"(\d+): invokestatic .*Probe", method)]
    table = [tuple(map(int, row)) for row in re.findall(r"(\d+) +(\d+) +(\d+) +any", method)]
    ranges = [range(start, end) for start, end, handler in table if handler == table[-1][2]]
    assert (len(probes), len(ranges)) == (4, 3)
    assert not any(at in covered for at in probes for covered in ranges)


def test_a_stack_overflow_leaves_nothing_open(record, trace):
    record("-Xss256k", "app.Depths", "overflow")
    assert_balanced(trace)
    shallow = query(
        trace, f"SELECT name FROM slice WHERE depth = 1 AND {NOT_BY_CHANCE} ORDER BY ts"
    )
    assert shallow == [("app.Depths.overflow",)] * 3 + [("app.Exits.after",)]


def test_recursion_deeper_than_perfetto_reads(record, trace):
    record("app.Depths", "2000")
    sql = f"SELECT max(depth), count(*) FROM slice WHERE {NOT_BY_CHANCE}"
    assert query(trace, sql) == [(2000, 2002)]


@pytest.mark.parametrize(
    ("options", "env"), [(["-Dvivace.max-depth=3"], {}), ([], {"VIVACE_MAX_DEPTH": 3})]
)
def test_depth_limit(options, env, record, trace):
    record(*options, "app.Depths", "2000", env=env)
    assert call_tree(trace) == [
        "Depths.main",
        " Depths.descend",
        "  Depths.descend",
        " Exits.after",
    ]


def test_minimum_duration_keeps_long_calls_whole(record, trace):
    record("app.Depths", "durations", env={"VIVACE_MIN_DURATION": "300ms"})
    assert {"Depths.main", " Depths.outer", "  Depths.slow"} <= set(call_tree(trace))
    assert query(trace, f"SELECT name FROM slice WHERE dur < 3e8 AND {NOT_BY_CHANCE}") == []
    assert query(trace, "SELECT dur > 3.99e8 FROM slice WHERE name GLOB '*.slow'") == [(1,)]


@pytest.mark.parametrize(
    ("option", "cause"), [("min-duration=5", "needs one of the units"), ("max-depth=-1", "'-1'")]
)
def test_a_bad_limit_is_reported_and_hides_nothing(option, cause, record, trace):
    assert cause in record(f"-Dvivace.{option}", "app.Depths", "5").stderr
    assert len(call_tree(trace)) == 7


def test_the_trace_names_the_program_and_holds_the_probe_cost(record, trace):
    record("app.Exits")
    sql = """SELECT process.name, value FROM counter
             JOIN process_counter_track track ON track.id = track_id JOIN process USING (upid)
             WHERE track.name = 'vivace.probe_cost_ns'"""
    ((process, cost),) = query(trace, sql)
    assert process == "app.Exits" and 1 < cost < 100_000


@pytest.fixture(scope="module")
def shapes(tmp_path_factory):
    """Classes as optimizers and other compilers write them, instrumented, and the warnings."""
    folder = tmp_path_factory.mktemp("shapes")
    (folder / "plain").mkdir()
    java([ASM], PROGRAMS / "Shapes.java", folder / "plain")
    return folder / "probed", instrument(folder / "plain", folder / "probed").stderr


@pytest.mark.parametrize(
    ("shape", "inside_run"),
    [
        ("ReusedLocals", []),
        ("UnevenStacks", []),
        ("TwoSuperCalls", ["<init>"]),
        ("KotlinLock", []),
        ("UnpairedLock", []),
        ("Subroutine", []),
        ("Huge", []),
        ("FarBranch", []),
        ("SameButForResult", ["a():int", "a():long"]),
    ],
)
def test_unusual_bytecode(shape, inside_run, shapes, trace):
    java([shapes[0], RUNTIME], shape, trace=trace)
    one_run = [f" {shape}.run", *(f"  {shape}.{name}" for name in inside_run)]
    assert call_tree(trace) == [f"{shape}.main", *one_run, *one_run]


def test_methods_that_cannot_take_probes_are_listed(shapes):
    assert shapes[1].splitlines() == [
        "vivace: warning: skipped Huge.<clinit>: probes would take it past 64 KB",
        "vivace: warning: skipped UnpairedLock.lock: its monitors do not pair",
    ]


def test_our_handler_comes_last_and_covers_no_held_monitor(shapes):
    listing = run("javap", "-c", shapes[0] / "KotlinLock.class").stdout.split("\n\n")[0]
    table = [tuple(map(int, row)) for row in re.findall(r"(\d+) +(\d+) +(\d+) +[aC]", listing)]
    ours = max(handler for _, _, handler in table)
    assert [handler == ours for _, _, handler in table] == [False, False, True, True]
    held = [int(at) for at in re.findall(r"(\d+): (?:idiv|monitorexit)", listing)]
    assert len(held) == 3
    assert not any(start <= at < end for at in held for start, end, _ in table[2:])


def test_hotspot_still_compiles_synchronized_blocks(probed):
    compile_all = [
        "-Xcomp",
        "-XX:-Inline",
        "-XX:CompileCommand=compileonly,app.*::*",
        "-XX:+PrintCompilation",
    ]
    log = java([probed, RUNTIME], *compile_all, "-Xlog:monitormismatch", "app.Exits").stdout
    assert "app.Exits::passesOn" in log
    assert "mismatch" not in log and "SKIPPED" not in log


def test_java_25(tmp_path, trace):
    tools, version = newest_jdk()
    if version < 25:
        pytest.skip("needs a JDK 25 in /usr/lib/jvm")
    source = shutil.copy(PROGRAMS / "Modern.java.txt", tmp_path / "Modern.java")
    instrument(javac(tmp_path / "plain", [source], program=tools / "javac"), tmp_path / "probed")
    options = ["--enable-native-access=ALL-UNNAMED", "Modern"]
    done = java([tmp_path / "probed", RUNTIME], *options, trace=trace, program=tools / "java")
    assert (done.stdout, done.stderr) == ("refused\ntrue\n", "")
    assert call_tree(trace) == [
        "Modern.main",
        " Modern.<init>",
        " Main Thread Sleep",
        *[" Main Thread Join"] * 21,
    ]
