import csv
import gzip
import io
import os
import random
import subprocess
import zipfile
from pathlib import Path

import pytest
from harness import SANITIZED, parse_csv, query, require_program, vivace
from traces import (
    BEGIN,
    END,
    chrome,
    marker,
    text_line,
    thread_track,
    track_event,
)

MAPPING = Path(__file__).with_name("mapping.txt")
NAMES = "select name from slice order by ts"
CONTENTION = "monitor contention with owner main (7) at {} waiters=0 blocking from {}"

METHODS = {
    "a.b.c": "com.example.Cache.clear",
    "a.b.<init>": "com.example.Cache.<init>",
    "a.b.d(int)": "com.example.Cache.get(int)",
    "a.b.d(c)": "com.example.Cache.get(Key)",
    "a.b.d(c,at[])": "com.example.Cache.put",
    "a.b.d(a.c)": "com.example.Cache.get(Key)",
    "a.b.e": "com.example.Cache.evict",  # not what was inlined into it
    "a.b.f": "com.example.Cache.load(java.util.Date)",
    "a.b.g": "com.example.Cache.load(java.sql.Date)",
    "a.b.h(c[])": "com.example.Cache.trim",  # R8 changed its parameters
    "a.b.i": "com.example.Util.log",  # R8 moved it
    "a.b.toString": "com.example.Cache.toString",  # kept, so not listed
    "a.b.kept(c,int)": "com.example.Cache.kept(Key,int)",
    "a.c.a": "com.example.Key.compareTo",  # its bridge is no overload
    "a.c.b():long": "com.example.Key.weight",
    "at.accept": "com.example.Entry.accept",  # inlined into its bridge
    "at.a": "com.example.Entry.touch",
    "com.example.MainActivity.a": "com.example.MainActivity.warmUp",
    "java.lang.String.trim": "java.lang.String.trim",
}

OTHERS = {
    CONTENTION.format(
        "void a.b.c()(SourceFile:2)", "at a.b.d(a.c)(SourceFile:4)"
    ): CONTENTION.format(
        "void com.example.Cache.clear()(Cache.kt:11)",
        "com.example.Entry com.example.Cache.get(com.example.Key)(Cache.kt:41)",
    ),
    CONTENTION.format(
        "void a.b.e(long)(:1)", "at[] a.b.kept(int, at)(B.java:-1)"
    ): CONTENTION.format(
        "int com.example.Key.hash()(Key.java:7)",
        "com.example.Entry[] com.example.Cache.kept(int, com.example.Entry)(B.java:-1)",
    ),
    "JIT compiling void a.b.d(a.c, at[]) (kind=Baseline)": "JIT compiling void "
    "com.example.Cache.put(com.example.Key, com.example.Entry[]) (kind=Baseline)",
    "crash at a.b.d(SourceFile:5)": "crash at com.example.Cache.put(Cache.kt:50)",
    "VerifyClass at": "VerifyClass com.example.Entry",
    "VerifyClass a.c.b": "VerifyClass com.example.Key$Part",
    "La/b;": "Lcom/example/Cache;",
    "Lat;": "Lcom/example/Entry;",
    "android.os.Handler: a.c": "android.os.Handler: com.example.Key",
    "a.b": "com.example.Cache",
    "run a.b.c.": "run com.example.Cache.clear.",
    "a.b#draw 12": "com.example.Cache#draw 12",
    **{
        name: name
        for name in [
            "at",
            "look at this",
            "open /data/a.b",
            "open lib-a.b",
            "read at.txt now",
            "xa.b.c",
            "0badf00d~a.b.c",
        ]
    },
}


def slices(names, category=None):
    more = {"categories": category} if category else {}
    events = [
        track_event(10 * i + 1, 1, BEGIN, name, **more) + track_event(10 * i + 5, 1, END)
        for i, name in enumerate(names)
    ]
    return thread_track(1, 7, 7) + b"".join(events)


@pytest.fixture
def rename(tmp_path):
    def run(trace, mapping=MAPPING, **options):
        source, run.output = tmp_path / "in.pftrace", tmp_path / "out.pftrace"
        source.write_bytes(trace)
        if not isinstance(mapping, Path):
            (tmp_path / "mapping.txt").write_bytes(mapping)
            mapping = tmp_path / "mapping.txt"
        run.messages = vivace("rename", source, "-m", mapping, "-o", run.output, **options).stderr
        assert source.read_bytes() == trace
        assert not list(tmp_path.glob("*.partial"))
        return [name for (name,) in query(run.output, NAMES)] if run.output.exists() else None

    return run


@pytest.mark.parametrize("category", ["jvm", None])
def test_methods_get_the_names_that_the_instrumenter_gives(rename, category):
    assert rename(slices(METHODS, category)) == list(METHODS.values())
    assert rename.messages == "Renamed 18 of 19 slice names, 0 ambiguous.\n"


def test_names_inside_other_slices_change_and_ordinary_words_do_not(rename):
    assert rename(slices(OTHERS)) == list(OTHERS.values())


def test_contention_analysis_sees_the_original_methods(rename):
    rename(slices([next(iter(OTHERS))]))
    sql = """include perfetto module android.monitor_contention;
        select android_extract_android_monitor_contention_short_blocked_method(name) from slice"""
    assert query(rename.output, sql) == [("com.example.Cache.get",)]


def test_ambiguous_names_show_each_choice_and_are_reported(rename):
    assert rename(slices(["a.b.d", "a.b.c(long)", "in a.b.h now"], "app")) == [
        "com.example.Cache.{get(Key)|get(int)|put}",
        "com.example.Cache.{c(long)|clear}",
        "in com.example.Cache.{grow|trim} now",
    ]
    assert (
        "ambiguous: 'a.b.d' is now 'com.example.Cache.{get(Key)|get(int)|put}'" in rename.messages
    )
    assert "3 ambiguous" in rename.messages


def test_a_class_and_a_method_of_one_name_are_told_apart_by_category(rename):
    mapping = b"p.Outer -> a.a:\n    void run() -> b\np.q.Other -> a.a.b:\n"
    assert rename(slices(["a.a.b"], "jvm"), mapping) == ["p.Outer.run"]
    assert rename(slices(["a.a.b"]), mapping) == ["p.{Outer.run|q.Other}"]


def test_atrace_slices_and_their_tracks_are_renamed(rename):
    texts = ["B|7|a.b.c", "E|7", "S|7|a.b.e|1", "F|7|a.b.e|1"]
    trace = b"".join(marker(10 + i, 7, text) for i, text in enumerate(texts))
    assert rename(trace) == ["com.example.Cache.clear", "com.example.Cache.evict"]
    assert query(rename.output, "select name from process_track") == [("com.example.Cache.evict",)]


def test_perfetto_reads_the_new_names(rename):
    peer = os.environ.get("PERFETTO_TP") or pytest.skip("needs PERFETTO_TP")
    names = METHODS | OTHERS
    rename(slices(names))
    rename(rename.output.read_bytes(), b"x.Lib -> com.example.Util:\n")
    done = subprocess.run([peer, "query", rename.output, NAMES], capture_output=True, text=True)
    expected = [name.replace("com.example.Util", "x.Lib") for name in names.values()]
    assert [name for (name,) in parse_csv(done.stdout.lstrip())] == expected


def test_a_second_mapping_applies_to_the_result_of_the_first(rename):
    rename(slices(["a.a.a", "b.b.b"]), b"b.b -> a.a:\n    void b() -> a\nc.c -> b.b:\n")
    second = b"p.Real -> b.b:\n    void run() -> b\n"
    assert rename(rename.output.read_bytes(), second) == ["p.Real.run", "c.c.b"]


def zipped(*members):
    memory = io.BytesIO()
    with zipfile.ZipFile(memory, "w", zipfile.ZIP_DEFLATED) as archive:
        for i, member in enumerate(members):
            archive.writestr(f"file{i}", member)
    return memory.getvalue()


def zstd(data):
    return subprocess.run([require_program("zstd")], input=data, capture_output=True).stdout


@pytest.mark.parametrize("wrap", [gzip.compress, zstd, lambda data: zipped("notes", data)])
def test_compressed_input(rename, wrap):
    assert rename(wrap(slices(["a.b.c"]))) == ["com.example.Cache.clear"]


def test_pipes(tmp_path):
    with open(tmp_path / "out", "wb") as output:
        command = [SANITIZED / "vivace", "rename", "-", "-m", MAPPING, "-o", "-"]
        subprocess.run(command, input=gzip.compress(slices(["a.b.c"])), stdout=output, check=True)
    assert query(tmp_path / "out", NAMES) == [("com.example.Cache.clear",)]


def test_a_large_trace_keeps_every_byte_and_a_large_table_every_name(rename):
    count = 30000
    mapping = "".join(f"com.example.with.a.long.name.C{i} -> p.c{i}:\n" for i in range(count))
    trace = slices([f"p.c{i}.m" for i in range(count)] + ["x" * 3_000_000])
    csv.field_size_limit(2**24)
    names = rename(trace, mapping.encode())
    assert names[:-1] == [f"com.example.with.a.long.name.C{i}.m" for i in range(count)]
    assert rename.output.read_bytes().startswith(trace)


def test_a_cut_off_trace_does_not_swallow_the_table(rename):
    assert rename(slices(["a.b.c", "a.b.e"])[:-3]) == [
        "com.example.Cache.clear",
        "com.example.Cache.evict",
    ]
    assert "warning" in rename.messages


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.replace("    ", "\t").replace("\n", "  \n\n").encode(),
        lambda text: text.replace("    ", "").rstrip().encode(),
        lambda text: ("  " + text.replace("\n", "\n  ")).encode(),
        lambda text: gzip.compress(text.encode()),
    ],
)
def test_mappings_as_people_save_them(rename, save):
    assert rename(slices(METHODS), save(MAPPING.read_text())) == list(METHODS.values())


@pytest.mark.parametrize(
    "trace, mapping, message",
    [
        (chrome(dict(ph="X", ts=1, dur=1, name="a.b.c")).encode(), MAPPING, "is Chrome JSON"),
        (text_line(1, 7, "tracing_mark_write: B|7|a.b.c").encode(), MAPPING, "is ftrace text"),
        (zipped(slices("a"), slices("b")), MAPPING, "several traces"),
        (b"", MAPPING, "in.pftrace: the file is empty"),
        (slices("a"), b"# nothing\n", "holds no class"),
        (slices("a"), b"-keep class a\n", "mapping.txt:1: not a line of"),
        (slices("a"), b"a.B -> a:\na.C -> b\n", "mapping.txt:2: not a line of"),
        (slices(["a.a"]), b"a.B -> a:\n\n    void f( -> a\n", "mapping.txt:3: not a line of"),
        (slices("a"), gzip.compress(MAPPING.read_bytes())[:-20], "cut off"),
        (slices("a"), Path("/nonexistent"), "/nonexistent: No such file"),
    ],
    ids=range(10),
)
def test_bad_input_is_named_and_leaves_no_output(rename, trace, mapping, message):
    assert rename(trace, mapping, status=2) is None
    assert message in rename.messages


def test_inputs_and_an_earlier_output_are_never_harmed(tmp_path):
    trace, output = tmp_path / "app.pftrace.partial", tmp_path / "app.pftrace"
    trace.write_bytes(slices(["a.b.c"]))
    os.link(trace, tmp_path / "link")
    refused = vivace("rename", trace, "-m", MAPPING, "-o", tmp_path / "link", status=2)
    assert "is an input" in refused.stderr
    vivace("rename", trace, "-m", MAPPING, "-o", output)
    before = output.read_bytes()
    vivace("rename", MAPPING, "-m", MAPPING, "-o", output, status=2)
    assert (trace.read_bytes(), output.read_bytes()) == (slices(["a.b.c"]), before)


def test_the_wrong_mapping_gets_a_warning(rename):
    assert rename(slices(["draw"])) == ["draw"]
    assert "no name changed" in rename.messages


def test_scrambled_names_are_survived(rename):
    chooser = random.Random(1)
    parts = [*"abcdeh.,;:/-$L()[] 1", "a.b.", "a.b.d(", "at", "(S:1)", "<init>", "VerifyClass "]
    names = ["".join(chooser.choices(parts, k=chooser.randint(1, 9))) for _ in range(20000)]
    for name, result in zip(names, rename(slices(names)), strict=True):
        assert result == name or "example" in result
