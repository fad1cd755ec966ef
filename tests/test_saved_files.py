"""Each kind of file that people write, in each way that their editors save it."""

import json
import subprocess

import pytest
from harness import RELEASE, ROOT, SANITIZED, query
from native import build
from traces import marker

from jvm import javac

TRACE = marker(1, 7, "B|7|a.b") + marker(2_000_000, 7, "E|7")
DICTIONARY = dict(
    name="app",
    arg_schema_version=1,
    events=[dict(event_name="Décode", category="app", phase="decode", sampling="Each\n\tframe")],
)
POLICY = dict(folder="été", callers=[dict(package_name="app")], presets=dict(p=dict(config="c")))
NAMES = "SELECT name FROM slice"


def vivace_says(*arguments, build=SANITIZED):
    """Whether it refused, and all that it printed."""
    done = subprocess.run([build / "vivace", *arguments], capture_output=True)
    return done.returncode == 2, done.stdout + done.stderr


def config(path):
    refused, said = vivace_says("config", path, "-o", path.with_name("out"))
    return refused, said if refused else path.with_name("out").read_bytes()


def pipeline(path):
    refused, said = vivace_says("pipeline", path, "-o", path.with_name("out"))
    log = path.with_name("out") / "logs/base-build.log"
    return (False, log.read_bytes()) if log.exists() else (refused, said)


def budgets(path):
    (trace := path.with_name("trace")).write_bytes(TRACE)
    return vivace_says("compare", "--base", trace, "--test", trace, "--budgets", path)


def mapping(path):
    (trace := path.with_name("trace")).write_bytes(TRACE)
    refused, said = vivace_says("rename", trace, "--mapping", path, "-o", path.with_name("out"))
    return refused, said if refused else repr(query(path.with_name("out"), NAMES)).encode()


def dictionary(path):
    return vivace_says("dictionary", path, "--header")


def policy(path):
    refused, said = vivace_says("field", "status", "-p", path)
    return refused, said if refused else bytes(next(path.parent.glob("*/ledger.json")).parent)


def jvm_rules(path):
    (source := path.with_name("A.java")).write_text(r"class A { void caf\u00e9() { toString(); } }")
    classes = javac(path.with_name("classes"), [source])
    options = "-o", path.with_name("out"), "--rules", path
    return vivace_says("instrument", classes, *options, build=RELEASE)


def native_rules(path):
    (source := path.with_name("a.c")).write_text(r"void caf\u00e9() {} int main() { caf\u00e9(); }")
    program, trace = build(path.with_name("a"), source), path.with_name("trace")
    env = {"VIVACE_RULES": path, "VIVACE_OUTPUT": trace}
    said = subprocess.run(program, env=env, capture_output=True).stderr
    return bool(said), said or repr(query(trace, NAMES)).encode()


# How to use each, its text, and what the result then holds.
KINDS = [
    (config, "# é\nbuffers { size_kb: 4 }\ndata_sources { config { name: 'é' } }\n", "\x02é"),
    (pipeline, "# é\nbuild: 'echo café; false'\nrun: 'true'\n", "café\n"),
    (budgets, "# é\nbudget { method: 'café' max: '1ms' }\n", "No method café "),
    (mapping, "# é\nCafé -> a:\n    void thé() -> b\n", "[('Café.thé',)]"),
    (dictionary, json.dumps(DICTIONARY, indent=1, ensure_ascii=False) + "\n", '"Décode"'),
    (policy, json.dumps(POLICY, indent=1, ensure_ascii=False) + "\n", "/été"),
    (jvm_rules, "# é\ninclude A.café\n", ": 1 methods"),
    (native_rules, "# é\ninclude café\n", "[('café',)]"),
]
each_kind = pytest.mark.parametrize(
    ("use", "text", "result"), KINDS, ids=[k[0].__name__ for k in KINDS]
)


@pytest.fixture
def path(tmp_path):
    (folder := tmp_path / "mes données").mkdir()
    return folder / "un fichier.TXT"


@each_kind
def test_a_mark_crlf_and_no_final_newline_change_nothing(path, use, text, result):
    path.write_bytes(text.replace("\n", "\r\n").rstrip().encode("utf-8-sig"))
    refused, said = use(path)
    assert not refused and result in said.decode()


@each_kind
@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_another_encoding_is_read_or_named(path, use, text, result, encoding):
    path.write_bytes(text.encode(encoding))
    refused, said = use(path)
    assert ("as UTF-8" if refused else result) in said.decode()


def test_a_whole_number_may_have_a_point(path):
    clean = ROOT / "examples/player/phases.json"
    path.write_text(json.dumps(json.loads(clean.read_text(), parse_int=float)))
    assert dictionary(path) == dictionary(clean)
    path.write_text(json.dumps(DICTIONARY | dict(arg_schema_version=1.5)))
    assert b"must be a whole number" in dictionary(path)[1]
