"""Each fenced block of the manual is accepted by whatever would read it."""

import ast
import json
import shutil

import pytest
from harness import RELEASE, ROOT, require_program, vivace
from manual import PAGES, blocks_in

from jvm import instrument, javac, run

HERE = ROOT / "tests/docs"
CHECKED = {"sh", "c", "java", "python", "sql", "json", "pbtxt", "rules"}
UNCHECKED = {"text", "yaml", "groovy", "xml", "ini", "nginx"}
WORDS = {"run", "status", "file", "output", "policy", "request", "pipeline", "budgets", "summary"}
REST_OF_A_CONFIG = 'buffers { size_kb: 64 } data_sources { config { name: "track_event" } }\n'
INCIDENT_VIEW = "CREATE VIEW incident(upid, trigger_ts, from_ts, to_ts) AS SELECT 1, 2, 0, 3;\n"
JAVA_SURROUNDINGS = """import vivace.*;
import vivace.field.*;
import vivace.runtime.Probe;
class Examples { void run(long id, java.util.Queue<?> queue) throws Exception {
%s}}"""


def each(language):
    return pytest.mark.parametrize("block", blocks_in(language), ids=str)


@pytest.fixture
def saved(block, tmp_path):
    path = tmp_path / f"example.{block.language}"
    path.write_text(block.text)
    return path


@pytest.mark.parametrize("page", PAGES, ids=str)
def test_blocks_say_what_they_are(page):
    for block in page.blocks:
        assert block.language in CHECKED | UNCHECKED, f"{block}: see tests/docs/README.md"
        assert set(block.words) <= WORDS, f"{block}: see tests/docs/README.md"


@each("sh")
def test_shell(saved):
    run("bash", "-n", saved)


@each("c")
def test_c(block, saved):
    if "#include" not in block.text:
        saved.write_text(f'#include "surroundings.h"\nvoid example(void) {{\n{block.text}}}\n')
    phases = ROOT / "examples/player/phases.json"
    header = vivace("dictionary", phases, "--header", build=RELEASE).stdout
    saved.with_name("phases.h").write_text(header)
    folders = [f"-I{folder}" for folder in (ROOT / "include", HERE, saved.parent)]
    run("cc", "-fsyntax-only", "-Wall", "-Wextra", "-Werror", *folders, saved)


def test_java(tmp_path):
    """All in one class, since javac is slow to start."""
    require_program("javac")
    examples = "".join(f"{{ // {block}\n{block.text}}}\n" for block in blocks_in("java"))
    (tmp_path / "Examples.java").write_text(JAVA_SURROUNDINGS % examples.replace("...", ""))
    javac(tmp_path, [tmp_path / "Examples.java"])


def test_python():
    for block in blocks_in("python"):
        ast.parse(block.text, block.place)


@each("sql")
def test_sql(block, saved, samples):
    if "summary" in block.words:
        saved.write_text(INCIDENT_VIEW + block.text)
    vivace("query", "-f", saved, samples / "app.pftrace")


@each("json")
def test_json(block, saved, tmp_path):
    value = json.loads(block.text)
    if "request" in block.words:
        # A good request gets as far as looking for a broker.
        value.pop("elapsed_realtime_ns", None)
        saved.write_text(json.dumps(value))
        reply = vivace("field", "request", saved, "--socket", tmp_path / "none", status=1)
        assert reply.stdout.startswith("unavailable")
    if "policy" in block.words:
        for preset in value["presets"].values():
            shutil.copy(ROOT / "examples/player/jank.pbtxt", tmp_path / preset["config"])
        value["folder"] = "state"
        if "server" in value:
            value["server"]["public_key"] = "ab" * 32
        saved.write_text(json.dumps(value))
        vivace("field", "status", "-p", saved)


@each("pbtxt")
def test_protobuf_text(block, saved, samples):
    if "pipeline" in block.words:
        vivace("pipeline", saved, "--check")
    elif "budgets" in block.words:
        sides = ["--base", samples / "base", "--test", samples / "test"]
        assert "Budgets" in vivace("compare", *sides, "--budgets", saved, status=1).stdout
    else:
        if "buffers" not in block.text:
            saved.write_text(REST_OF_A_CONFIG + block.text)
        assert vivace("config", saved).stderr == ""


@each("rules")
def test_rules(saved, samples, tmp_path):
    instrument(samples / "app.jar", tmp_path / "traced.jar", "--rules", saved)
