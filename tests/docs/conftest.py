import shutil

import pytest
from harness import RELEASE, ROOT, require_program
from pages import slow_start, write_runs
from scenes import APP, call
from traces import marker

from jvm import javac, run

JAVA_APP = """package com.example;
public class App { public static void main(String[] a) throws Exception { Thread.sleep(20); } }"""
SCHEMA = """syntax = "proto2";
package perfetto.protos;
message TracePacket { extensions 900 to max; }
message Request { repeated int64 sizes = 1; }
extend TracePacket { optional Request request = 9000; }"""


def write_jar(folder, classes):
    require_program("javac")
    (classes / "App.java").write_text(JAVA_APP)
    javac(classes, [classes / "App.java"])
    run("jar", "cfe", folder / "app.jar", "com.example.App", "-C", classes, "com")


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """The files that the reference pages take the reader to have."""
    folder = tmp_path_factory.mktemp("samples")
    trace = slow_start() + call(1600, 2100, APP, "Choreographer#doFrame 1")
    trace += marker(2100 * 10**6, APP, f"C|{APP}|vivace.probe_cost_ns|50")
    (folder / "app.pftrace").write_bytes(trace)
    write_runs(folder)
    for name in "main", "branch", "before", "after":
        shutil.copytree(folder / "base", folder / name)
    write_jar(folder, tmp_path_factory.mktemp("classes"))
    for jar in RELEASE.glob("jvm/*.jar"):
        (folder / jar.name).symlink_to(jar)
    shutil.copy(RELEASE / "player", folder / "app")
    shutil.copy(ROOT / "examples/player/jank.pbtxt", folder / "app.pbtxt")
    texts = {
        "app.c": "int main(void) { return 0; }",
        "app.proto": SCHEMA,
        "app.rules": "include com.example",
        "mapping.txt": "com.example.Cache -> a.b:",
        "report.sql": "SELECT count(*) FROM slice;",
    }
    for name, text in texts.items():
        (folder / name).write_text(text + "\n")
    for name in "player.pftrace", "system.pftrace":
        run(RELEASE / "player", 5, env={"VIVACE_OUTPUT": folder / name})
    return folder
