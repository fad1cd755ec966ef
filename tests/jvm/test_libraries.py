"""Real libraries with a probe in every method, getters included."""

import pytest
from dex_monitors import methods_with_monitors
from harness import query, require_program

from jvm import (
    ASM,
    PROGRAMS,
    RUNTIME,
    assert_balanced,
    fetch,
    instrument,
    java,
    java_home,
    javac,
    joined,
    read_folder,
    run,
    write_zip,
)

pytestmark = pytest.mark.heavy

LIBRARIES = ["guava", "kotlin-stdlib", "kotlinx-coroutines-core-jvm", "okhttp", "okio-jvm", "h2"]


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    """The jars of the libraries and of the workloads, and after them those that they need."""
    folder = tmp_path_factory.mktemp("workloads")
    jars = [fetch("libraries") / f"{name}.jar" for name in [*LIBRARIES, "failureaccess"]]
    javac(folder / "classes", PROGRAMS.glob("workloads/*.java"), jars)
    java(
        [fetch("kotlin") / "*"],
        "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler",
        *["-no-stdlib", "-no-reflect", "-cp", joined(jars), "-d", folder / "classes"],
        PROGRAMS / "workloads/Coroutines.kt",
    )
    return [write_zip(folder / "workloads.jar", read_folder(folder / "classes")), *jars]


def instrument_all(jars, folder):
    for jar in jars:
        assert "skipped" not in instrument(jar, folder / jar.name, "--include-trivial=*").stderr
    return [folder / jar.name for jar in jars]


@pytest.fixture(scope="module")
def traced(plain, tmp_path_factory):
    return instrument_all(plain, tmp_path_factory.mktemp("traced"))


def verify(jars):
    return java([*jars, RUNTIME], PROGRAMS / "Verify.java", *jars).stdout.splitlines()


def test_every_class_verifies(plain, traced):
    outcomes = verify(traced)
    assert outcomes == verify(plain)
    assert [line for line in outcomes if "FAILED" in line] == []
    assert sum(line.endswith(" verified") for line in outcomes) > 5000


@pytest.mark.parametrize(
    ("workload", "packages"),
    [
        ("Collections", ["com.google.common"]),
        ("Database", ["org.h2"]),
        ("Http", ["okhttp3", "okio"]),
        ("CoroutinesKt", ["kotlin", "kotlinx.coroutines"]),
    ],
)
def test_workloads_give_the_same_results(workload, packages, plain, traced, trace):
    done = java([*traced, RUNTIME], f"workloads.{workload}", trace=trace)
    assert done.stdout == java(plain, f"workloads.{workload}").stdout != ""
    assert_balanced(trace)
    for package in packages:
        sql = f"SELECT count(DISTINCT name) > 100 FROM slice WHERE name GLOB '{package}.*'"
        assert query(trace, sql) == [(1,)]


def test_a_suspend_function_has_a_slice_for_each_resume(traced, trace):
    java([*traced, RUNTIME], "workloads.CoroutinesKt", trace=trace)
    sql = """SELECT category, count(*), count(DISTINCT track_id) > 1 FROM slice
             WHERE name = 'workloads.CoroutinesKt.hop'"""
    assert query(trace, sql) == [("jvm.resume", 4, 1)]


def test_a_jar_minified_by_r8(plain, tmp_path, trace):
    (tmp_path / "keep.pro").write_text(
        """-dontwarn **
           -repackageclasses ''
           -allowaccessmodification
           -keep class workloads.CoroutinesKt { public static void main(java.lang.String[]); }
           -keepclassmembers class * { volatile <fields>; }"""
    )
    small = tmp_path / "small.jar"
    options = ["--classfile", "--release", "--pg-conf", tmp_path / "keep.pro", "--output", small]
    r8("R8", *options, *(jar for jar in plain if jar.name.startswith(("workloads", "kotlin"))))
    jars = instrument_all([small], tmp_path / "traced")
    assert all(line.endswith(" verified") for line in verify(jars))
    done = java([*jars, RUNTIME], "workloads.CoroutinesKt", trace=trace)
    assert done.stdout == java(plain, "workloads.CoroutinesKt").stdout
    assert_balanced(trace)


def r8(tool, *arguments):
    return java(
        [fetch("r8") / "r8.jar"], f"com.android.tools.r8.{tool}", "--lib", java_home(), *arguments
    )


def monitor_faults_in_dex(jars, folder):
    folder.mkdir()
    r8("D8", "--release", "--min-api", 26, "--output", folder, RUNTIME, *jars)
    listings = (run(require_program("dexdump"), "-d", dex).stdout for dex in folder.glob("*.dex"))
    return {name: found for text in listings for name, found in methods_with_monitors(text).items()}


def test_the_check_of_arts_rules_can_fail(tmp_path):
    java([ASM], PROGRAMS / "Shapes.java", tmp_path)
    methods = monitor_faults_in_dex([tmp_path / "UnpairedLock.class"], tmp_path / "dex")
    assert [found for found in methods.values() if found] == [
        {"no catch-all while a monitor is held", "returns with a monitor held"}
    ]


def test_the_output_converts_to_dex_that_keeps_arts_rules(traced, tmp_path):
    methods = monitor_faults_in_dex(traced, tmp_path / "dex")
    assert len(methods) > 500 and any("CoroutinesKt.locked" in name for name in methods)
    assert {name: found for name, found in methods.items() if found} == {}
