"""The main thread's waits, and monitor contention."""

import re
from collections import Counter

from harness import query

from jvm import AGENT, PROGRAMS, assert_balanced, call_tree, java, javac


def test_each_kind_of_wait_shows_on_the_main_thread_only(record, trace):
    assert record("app.Waiting").stdout == "interrupted\ninterrupted\ntimed out\n"
    assert_balanced(trace)
    sql = """SELECT parent.name, slice.name FROM slice
             JOIN slice parent ON parent.id = slice.parent_id WHERE slice.category = 'jvm.wait'"""
    assert Counter(query(trace, sql)) == {
        ("app.Waiting.waits", "Main Thread Wait"): 3,
        ("app.Waiting.sleeps", "Main Thread Sleep"): 3,
        ("app.Waiting$Worker.nap", "Main Thread Sleep"): 1,
        ("app.Waiting.joins", "Main Thread Join"): 3,
        ("app.Waiting.parks", "Main Thread Park"): 10,
    }
    assert query(trace, "SELECT max(dur) >= 2e7 FROM slice WHERE name GLOB '*Sleep'") == [(1,)]
    worker = call_tree(trace, "a worker with a long name é🧵")
    assert worker == ["Waiting$Worker.run", " Waiting.waits", " Waiting$Worker.nap"]


def test_the_main_thread_is_marked(record, trace):
    record("app.Waiting")
    sql = """SELECT thread.name, tid = pid FROM thread JOIN process USING (upid)
             WHERE is_main_thread AND pid"""
    assert query(trace, sql) == [("main", 0)]


def test_waits_show_below_the_depth_limit(record, trace):
    record("-Dvivace.max-depth=1", "app.Waiting")
    assert call_tree(trace)[:2] == ["Waiting.main", " Main Thread Wait"]


def test_contention_in_a_method_whose_types_have_parentheses_in_their_names(tmp_path, trace):
    """Kotlin puts a function's name, which may be `a test (slow)`, in those of its classes."""
    source = (PROGRAMS / "app/Locks.java").read_text().replace("return held;", "return null;")
    source = source.replace("boolean enter(String text", "Odd_1_ enter(Odd_1_ text")
    source = source.replace('enter("", 1)', "enter(null, 1)") + "class Odd_1_ {}"
    (tmp_path / "Locks.java").write_text(source)
    compiled = javac(tmp_path / "classes", [tmp_path / "Locks.java"]) / "app/Locks.class"
    compiled.write_bytes(compiled.read_bytes().replace(b"Odd_1_", b"Odd(1)"))
    java([tmp_path / "classes"], f"-javaagent:{AGENT}", "app.Locks", trace=trace)
    ((name,),) = query(trace, "SELECT name FROM slice WHERE name GLOB '*from *Locks.enter*'")
    assert "blocking from app.Odd(1) app.Locks.enter(app.Odd(1), int)(Locks.java:" in name


def line_of(text):
    lines = (PROGRAMS / "app/Locks.java").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


def test_contention_is_one_slice_in_arts_wording(record, trace):
    record("app.Locks")
    assert_balanced(trace)
    ((owner,),) = query(trace, "SELECT tid FROM thread WHERE name = 'owner (1)'")
    inside = """SELECT name, dur FROM slice
                WHERE parent_id = (SELECT id FROM slice WHERE name = 'app.Locks.enter')"""
    ((name, duration),) = query(trace, inside)
    assert duration > 50e6
    line = line_of("linger(blocked)")
    assert re.sub(r":\d+\)$", ")", name) == (
        f"monitor contention with owner owner [1] ({owner})"
        f" at void app.Locks.hold(java.lang.Thread, long[])(Locks.java:{line})"
        " waiters=0 blocking from boolean app.Locks.enter(java.lang.String, int)(Locks.java)"
    )

    sql = """INCLUDE PERFETTO MODULE android.monitor_contention;
             SELECT short_blocking_method, blocking_thread_name, is_blocked_thread_main
             FROM android_monitor_contention WHERE short_blocked_method = 'app.Locks.enter'"""
    assert query(trace, sql) == [("app.Locks.hold", "owner [1]", 1)]
