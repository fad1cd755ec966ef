import os

import pytest
from harness import parse_csv, query, require_program
from native import PROGRAMS, STATIC, assert_balanced, build, record, tree

from jvm import run

CALLS = (
    "main[many_arguments[leaf] inlined[leaf] large[leaf] varying[inlined[leaf]] "
    "recurse[recurse[recurse]] compare]"
)
SIGNALS = "signals[interrupted[handler[small] small] interrupted[handler[small]] big]"
DESCENT = "descend[descend[descend[descend]] small]"
JUMPS = (
    f"main[plain[middle[jumper] big near_jumper small] {DESCENT} "
    f"dispatch[jumper big jumper jumper small] {SIGNALS} {SIGNALS}]"
)
EXCEPTIONS = (
    "main[plain[guarded[thrower big] big] "
    f"dispatch[thrower big rethrows[thrower small] thrower small] {DESCENT} "
    "inlining[inlined_thrower small inlined_thrower small "
    "inlined_catcher[inlined_caller[thrower] small big] small]]"
)
# `plain` sleeps after its first call has been abandoned, which must not count as part of that call.
SLEPT_BETWEEN_CALLS = """select lead(ts) over (order by ts) - ts - dur >= 199e6 from slice
    where parent_id = (select id from slice where name = 'plain') order by ts limit 1"""

with_both_compilers = pytest.mark.parametrize("compiler", ["gcc", "clang"])


@with_both_compilers
@pytest.mark.parametrize("options", ["-O0", "-O2 -no-pie", "-O3", "-Os", "-static"])
def test_calls(tmp_path, compiler, options):
    program = build(tmp_path / "app", "calls.c", *options.split(), compiler=compiler)
    assert tree(record(program).trace) == CALLS


@with_both_compilers
def test_the_sdks_macros_nest_among_the_calls(tmp_path, compiler):
    program = build(tmp_path / "app", "with_macros.c", compiler=compiler)
    assert tree(record(program).trace) == "main[Scope[Begun[leaf] leaf]]"


@with_both_compilers
@pytest.mark.parametrize("options", ["-O0", "-O2", "-D_FORTIFY_SOURCE=2", "-static"])
def test_longjmp(tmp_path, compiler, options):
    trace = record(build(tmp_path / "app", "jumps.c", options, compiler=compiler)).trace
    assert tree(trace) == JUMPS
    assert query(trace, SLEPT_BETWEEN_CALLS) == [(1,)]


@with_both_compilers
@pytest.mark.parametrize("options", ["-O0", "-O2"])
def test_exceptions(tmp_path, compiler, options):
    trace = record(build(tmp_path / "app", "exceptions.cc", options, compiler=compiler)).trace
    assert tree(trace) == EXCEPTIONS
    assert query(trace, SLEPT_BETWEEN_CALLS) == [(1,)]


@with_both_compilers
def test_exceptions_are_found_from_the_stack_where_catches_are_not_reported(tmp_path, compiler):
    program = build(tmp_path / "app", "exceptions.cc", "-static-libstdc++", compiler=compiler)
    assert tree(record(program).trace).split("inlining")[0] == EXCEPTIONS.split("inlining")[0]


def test_perfetto_nests_ends_that_were_written_late(tmp_path):
    peer = os.environ.get("PERFETTO_TP") or pytest.skip("needs PERFETTO_TP")
    trace = record(build(tmp_path / "app", "exceptions.cc", compiler="clang")).trace
    sql = "select name, depth, dur from slice order by ts"
    assert parse_csv(run(peer, "query", trace, sql).stdout.lstrip()) == query(trace, sql)


def test_exit_ends_the_open_calls(tmp_path):
    trace = record(build(tmp_path / "app", "calls.c"), "quit").trace
    assert tree(trace).endswith("compare quits]")


def assert_only_long_calls(trace, sleepers):
    """On a busy machine, any other call may be long too."""
    assert_balanced(trace)
    assert query(trace, "select name from slice where dur < 190e6") == []
    assert set(enumerate(sleepers)) <= set(query(trace, "select depth, name from slice"))


def test_limits(tmp_path):
    program = build(tmp_path / "app", "calls.c")
    shallow = "main[many_arguments inlined large varying recurse compare]"
    assert tree(record(program, VIVACE_MAX_DEPTH=2).trace) == shallow
    lasting = record(program, "quit", WAIT=1, VIVACE_MIN_DURATION="190ms")
    assert_only_long_calls(lasting.trace, ["main", "waits", "slow"])
    refused = record(program, VIVACE_MIN_DURATION="5")
    assert "minimum duration" in refused.stderr
    assert tree(refused.trace) == ""


def test_limits_hold_through_exceptions(tmp_path):
    program = build(tmp_path / "app", "exceptions.cc", compiler="clang")
    assert tree(record(program, VIVACE_MIN_DURATION="1ns").trace) == EXCEPTIONS
    assert_only_long_calls(record(program, VIVACE_MIN_DURATION="190ms").trace, ["main", "plain"])
    assert (
        tree(record(program, VIVACE_MAX_DEPTH=2).trace) == "main[plain dispatch descend inlining]"
    )


@pytest.fixture(scope="module")
def concurrent(tmp_path_factory):
    return build(tmp_path_factory.mktemp("concurrent") / "app", "concurrent.c")


def test_threads(concurrent):
    trace = record(concurrent, "threads").trace
    assert_balanced(trace)
    sql = """select name, depth, count(*), count(distinct utid) from thread_slice
        where name not in ('main', 'threads') group by 1, 2"""
    sql = "include perfetto module slices.with_context; " + sql
    assert query(trace, sql) == [("leaf", 1, 160000, 8), ("quits", 1, 8, 8), ("worker", 0, 8, 8)]


def test_a_forked_child_has_a_balanced_trace_of_its_own(concurrent):
    assert tree(record(concurrent, "forks").trace) == "main[forks[leaf]]"
    (child,) = concurrent.parent.glob("app.*.pftrace")
    assert tree(child) == "in_child[leaf]"


def test_signals_that_interrupt_the_hooks_lose_nothing(concurrent):
    done = record(concurrent, "storm")
    assert_balanced(done.trace)
    sql = "select count(*) from slice where name = '{}'"
    assert query(done.trace, sql.format("leaf")) == [(200000,)]
    nested = (
        sql.format("count_tick") + " and parent_id in (select id from slice where name = 'on_tick')"
    )
    assert query(done.trace, nested) == [(int(done.stdout),)]
    assert int(done.stdout) > 0


def test_sessions_that_start_inside_a_call_get_no_stray_ends(concurrent):
    run(concurrent, "sessions", cwd=concurrent.parent)
    for name in ["first", "second"]:
        trace = concurrent.with_name(f"{name}.pftrace")
        assert query(trace, "select name, depth, dur < 0 from slice") == [
            ("leaf", 0, 0),
            ("stops", 0, 1),
        ]
        assert query(trace, "select name from stats where value > 0 and severity != 'info'") == []


def test_coroutines_whose_stacks_are_freed(concurrent):
    calls = "coroutine[leaf yields leaf yields] leaf"
    assert (
        tree(record(concurrent, "coroutines").trace) == f"main[coroutines[{calls} {calls} {calls}]]"
    )


def test_clang_can_instrument_after_inlining(tmp_path):
    program = tmp_path / "app"
    source = PROGRAMS / "exceptions.cc"
    run(
        require_program("clang++"),
        "-O2",
        "-finstrument-functions-after-inlining",
        source,
        STATIC,
        "-o",
        program,
    )
    assert tree(record(program).trace).endswith("inlining[small small thrower small big small]]")


def test_recursion_past_the_last_frame(concurrent):
    trace = record(concurrent, "too_deep", VIVACE_MAX_DEPTH=3).trace
    assert tree(trace) == "main too_deep[deep[deep] leaf]"


def test_the_cost_of_a_call_is_written_and_repeated(concurrent):
    sql = """select count(*), min(value) from counter join process_counter_track t
        on t.id = track_id where name = 'vivace.probe_cost_ns'"""
    ((count, cost),) = query(record(concurrent, "storm").trace, sql)
    assert count >= 4
    assert cost > 0


def test_an_instrumented_malloc_is_not_entered_from_the_hooks(tmp_path):
    trace = record(build(tmp_path / "app", "allocator.cc", "-fno-builtin")).trace
    assert "main[malloc[heap::take(unsigned long)]]" in tree(trace)
