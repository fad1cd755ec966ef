"""Probe cost, and the exclusions that lower it."""

import json

from harness import query, vivace
from native import build, record
from traces import BEGIN, COUNTER, END, packet, thread_track, track_event

from jvm import AGENT, NOT_BY_CHANCE, java, javac

COST = 40


def process(pid, *costs):
    counter = dict(uuid=pid + 2, parent_uuid=pid + 1, name="vivace.probe_cost_ns", counter={})
    return (
        packet(sequence=1, track_descriptor=dict(uuid=pid + 1, process=dict(pid=pid, name="app")))
        + packet(sequence=1, track_descriptor=counter)
        + thread_track(pid, pid, pid)
        + b"".join(track_event(1, pid + 2, COUNTER, counter_value=cost) for cost in costs)
    )


def call(start, end, name, inside=b"", category="jvm", pid=10):
    begin = track_event(start, pid, BEGIN, name, categories=category)
    return begin + inside + track_event(end, pid, END)


def calls(name, count=1000, each=100, start=1000, **options):
    times = range(start, start + 2 * each * count, 2 * each)
    return b"".join(call(ts, ts + each, name, **options) for ts in times)


def analyze(trace, *options):
    arguments = ["analyze", "-", "--format=json", "--threshold=0", *options]
    return json.loads(vivace(*arguments, input=trace).stdout)


def costs(trace):
    return {
        row["name"]: (row["probe_ns"], row["self_probe_ns"]) for row in analyze(trace)["methods"]
    }


def exclusions(trace, path, status=0):
    vivace("analyze", "-", "--top=1", "--exclusions", path, input=trace, status=status)
    lines = path.read_text().split("\n") if path.exists() else []
    return [line.removeprefix("exclude-exact ") for line in lines if line and line[0] != "#"]


def test_a_method_bears_the_cost_of_all_the_calls_inside_it():
    section = call(500, 900_000, "section", calls("leaf"), category="app")
    trace = process(10, 9000, COST, 30) + call(100, 1_000_000, "outer", section)
    assert costs(trace) == {
        "outer": (1000 * COST + COST // 2, COST // 2),
        "section": (1000 * COST, 1000 * COST // 2),
        "leaf": (1000 * COST // 2, 1000 * COST // 2),
    }
    result = analyze(trace)
    assert result["probes"] == [
        dict(process="app", pid=10, call_ns=COST, calls=1001, total_ns=1001 * COST)
    ]
    assert result["tiny_methods"] == [
        dict(name="leaf", calls=1000, work_ns=80_000, saving_ns=1000 * COST)
    ]
    text = vivace("analyze", "-", "--threshold=0", input=trace).stdout
    assert "probes" in text and "20%  main    leaf" in text
    assert "1001 calls at 40 ns" in text and "Hot, tiny methods" in text


def test_recursion_counts_once_and_cost_never_passes_time():
    trace = process(10, COST) + call(100, 900, "f", call(200, 800, "f")) + call(950, 955, "short")
    assert costs(trace) == {"f": (COST * 3 // 2, COST * 3 // 2), "short": (5, 5)}


def test_names_that_the_list_merges_are_excluded_apart(tmp_path):
    trace = process(10, COST) + calls("f::{lambda()#1}") + calls("f::{lambda()#2}", start=10**6)
    assert exclusions(trace, tmp_path / "rules") == ["f::{lambda()#1}", "f::{lambda()#2}"]
    trace = process(10, COST) + calls("f 1") + calls("f 2", start=10**6)
    assert costs(trace) == {"f": (1000 * COST, 1000 * COST)}
    assert exclusions(trace, tmp_path / "more") == ["f 1", "f 2"]


def test_without_the_counter_the_cost_is_unknown(tmp_path):
    trace = process(10) + calls("leaf")
    assert costs(trace) == {"leaf": (None, None)}
    assert exclusions(trace, tmp_path / "rules", status=3) == []
    assert costs(trace + process(20, COST) + call(1, 101, "other", pid=20)) == {
        "leaf": (None, None),
        "other": (COST // 2, COST // 2),
    }


def test_only_what_is_hot_and_tiny_and_hides_nothing_is_excluded(tmp_path):
    second = 10**9
    wait = call(6 * second + 1, 6 * second + 9, "Main Thread Wait", category="jvm.wait")
    trace = process(10, COST) + process(20, COST)
    trace += calls("tiny") + calls("rare", 999, start=second)
    trace += calls("large", each=900, start=2 * second)
    trace += calls("by hand", start=3 * second, category="app")
    trace += calls("sometimes slow", 30000, start=4 * second)
    trace += call(5 * second, 5 * second + 11_000_000, "sometimes slow")
    trace += call(6 * second, 6 * second + 10, "waits", wait) + calls("waits", start=7 * second)
    trace += calls("large elsewhere", start=8 * second) + call(
        1, 9 * 10**6, "large elsewhere", pid=20
    )
    assert exclusions(trace, tmp_path / "rules") == ["tiny"]


def test_names_cannot_write_rules_of_their_own(tmp_path):
    names = ["a\nexclude *", "a\rb", " a", "a\xa0b", b"a\xffb", "*", "a # b"]
    trace = process(10, COST)
    trace += b"".join(calls(name, start=(i + 1) * 10**6) for i, name in enumerate(names))
    assert exclusions(trace, tmp_path / "rules") == ["*", "a # b"]


def test_a_rules_file_is_added_to_once_and_no_other_file_is_touched(tmp_path):
    trace, rules = process(10, COST) + calls("leaf"), tmp_path / "rules"
    rules.write_text("include app")
    assert exclusions(trace, rules) == exclusions(trace, rules) == ["include app", "leaf"]
    for other in [trace, b"int main;\n", "include app".encode("utf-16")]:
        rules.write_bytes(other)
        vivace("analyze", "-", "--exclusions", rules, input=trace, status=2)
        assert rules.read_bytes() == other


NATIVE = """
#include <unistd.h>
volatile int sink;
struct N { int operator/(const char *) { return sink; } };
void step(int) { sink = 1; }
void step(long) { usleep(1); }
int main() {
  for (int i = 0; i < 1000; i++) [] { step(N() / ""); }();
  step(1L);
}
"""

JAVA = """
package app;
public class Hot {
  static int step(int i) { return Integer.bitCount(i); }
  static void step$once() { Thread.yield(); }
  public static void main(String[] arguments) {
    for (int i = 0; i < 1000; i++) step(i);
    step$once();
  }
}
"""


def test_one_file_serves_the_native_hooks_and_the_jvm(tmp_path):
    (tmp_path / "hot.cc").write_text(NATIVE)
    (tmp_path / "Hot.java").write_text(JAVA)
    program = build(tmp_path / "hot", tmp_path / "hot.cc")
    classes = javac(tmp_path / "classes", [tmp_path / "Hot.java"])
    rules, trace = tmp_path / "rules", tmp_path / "jvm.pftrace"
    rules.touch()

    def record_both():
        java([classes], f"-javaagent:{AGENT}=rules={rules}", "app.Hot", trace=trace)
        return [record(program, VIVACE_RULES=rules).trace, trace]

    # The names are the probes' own. The times are not, as a busy machine makes any call look slow.
    for recorded in record_both():
        counts = query(recorded, "select name, count(*) from slice group by name")
        hot = [name for name, count in counts if count >= 1000]
        retimed = [calls(name, start=(i + 1) * 10**6) for i, name in enumerate(hot)]
        exclusions(process(10, COST) + b"".join(retimed), rules)
    sql = f"select name from slice where {NOT_BY_CHANCE}"
    names = [name for each in record_both() for (name,) in query(each, sql)]
    assert names == ["main", "step(long)", "app.Hot.main", "app.Hot.step$once"]
