"""Compiling and running C and C++ programs with the hooks, and reading their traces."""

from harness import RELEASE, ROOT, query, require_program

from jvm import run

PROGRAMS = ROOT / "tests/native/programs"
STATIC = RELEASE / "libvivace-native.a"
SHARED = RELEASE / "libvivace-native.so"


def build(output, source, *options, compiler="gcc", hooks=STATIC):
    if str(source).endswith(".cc"):
        compiler = {"gcc": "g++", "clang": "clang++"}[compiler]
    common = ["-O2", "-finstrument-functions", "-pthread", "-I", ROOT / "include"]
    libraries = [hooks] if hooks else []
    run(require_program(compiler), *common, PROGRAMS / source, *options, *libraries, "-o", output)
    return output


def record(program, *arguments, **env):
    """Runs it in its own folder. The result's `trace` is the path of what it recorded."""
    trace = program.with_suffix(".pftrace")
    done = run(program, *arguments, env={"VIVACE_OUTPUT": trace, **env}, cwd=program.parent)
    done.trace = trace
    return done


def assert_balanced(trace):
    assert query(trace, "select name from slice where dur < 0") == []
    assert query(trace, "select name from stats where value > 0 and severity != 'info'") == []


def tree(trace):
    """The calls as text: 'a[b c[d]]' is a, which calls b and then c, which calls d."""
    assert_balanced(trace)
    text, level = "", 0
    for name, depth in query(trace, "select name, depth from slice order by track_id, ts"):
        text += ("[" if depth > level else "]" * (level - depth) + " ") + name
        level = depth
    return text.lstrip() + "]" * level
