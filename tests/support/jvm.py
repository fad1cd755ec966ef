"""Compiling, instrumenting and running Java programs, and reading their traces."""

import os
import subprocess
import zipfile
from pathlib import Path

from harness import RELEASE, ROOT, query, require_program, vivace

AGENT = RELEASE / "jvm/vivace-agent.jar"
RUNTIME = RELEASE / "jvm/vivace-runtime.jar"
ASM = Path("/usr/share/java/asm.jar")
PROGRAMS = ROOT / "tests/jvm/programs"
# The JVM's own threads can contend for a monitor in any program.
NOT_BY_CHANCE = "category IS NOT 'jvm.lock'"
QUICK_START = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData"]


def run(*command, status=0, env=None, timeout=300, **options):
    done = subprocess.run(
        list(map(str, command)),
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
        timeout=timeout,
        **options,
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def joined(paths):
    return ":".join(map(str, paths))


def javac(output, sources, class_path=(), program="javac"):
    options = [f"-J{option}" for option in QUICK_START]
    run(program, *options, "-cp", joined([RUNTIME, *class_path]), "-d", output, *sources)
    return output


def instrument(source, output, *options, **expected):
    return vivace("instrument", source, "-o", output, *options, build=RELEASE, **expected)


def java(class_path, *arguments, trace=None, env=None, program="java", **expected):
    """Runs a program, and records it if `trace` is a path."""
    env = {**(env or {}), **({"VIVACE_OUTPUT": trace} if trace else {})}
    return run(program, *QUICK_START, "-cp", joined(class_path), *arguments, env=env, **expected)


def fetch(group):
    """The folder of a group of tools/fetch-jvm.sh."""
    require_program("micromamba" if group == "gradle" else "mvn")
    run(ROOT / "tools/fetch-jvm.sh", group, timeout=900)
    return RELEASE / "jvm-deps" / group


def java_home():
    properties = run("java", "-XshowSettings:properties", "-version").stderr
    return Path(properties.split("java.home = ")[1].splitlines()[0])


def newest_jdk():
    """The bin folder of the newest installed JDK, and its version."""
    versions = {
        release.parent / "bin": int(line.split('"')[1].split(".")[0])
        for release in Path("/usr/lib/jvm").glob("*/release")
        for line in release.read_text().splitlines()
        if line.startswith("JAVA_VERSION=") and (release.parent / "bin/javac").exists()
    }
    return max(versions.items(), key=lambda item: item[1], default=(None, 0))


def write_zip(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def read_zip(source):
    with zipfile.ZipFile(source) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def read_folder(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def assert_balanced(trace):
    assert query(trace, f"SELECT name FROM slice WHERE dur < 0 AND {NOT_BY_CHANCE}") == []
    faults = "SELECT name FROM stats WHERE value > 0 AND (severity != 'info' OR name GLOB 'mispl*')"
    assert query(trace, faults) == []


def call_tree(trace, thread="main"):
    """A thread's slices in order, indented by depth. Chance contention is left out."""
    assert_balanced(trace)
    rows = query(
        trace,
        f"""INCLUDE PERFETTO MODULE slices.with_context;
            SELECT depth, name FROM thread_slice
            WHERE thread_name = '{thread}' AND {NOT_BY_CHANCE} ORDER BY ts, depth, id""",
    )
    return [" " * depth + name.removeprefix("app.") for depth, name in rows]
