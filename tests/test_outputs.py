"""No command replaces a file that it was given for another purpose, or exposes a private one."""

import shutil

import pytest
from harness import vivace
from traces import chrome, marker

FILES = {
    "trace.json": chrome(dict(ph="X", ts=1, dur=1, name="a")),
    "config.pbtxt": 'buffers { size_kb: 64 } data_sources { config { name: "track_event" } }',
    "budgets": "a = 1ms",
    "dictionary.json": "{}",
    "query.sql": "SELECT 1",
}
SIDES = "--base trace.json --test trace.json"


@pytest.mark.parametrize(
    "command",
    [
        "record -o app -- ./app",
        "record -c config.pbtxt -o config.pbtxt -- ./app",
        "record --config=config.pbtxt --out=./config.pbtxt -- ./app",
        "config config.pbtxt -o config.pbtxt",
        "config config.pbtxt -o trace.json",
        "analyze trace.json --dictionary dictionary.json --html dictionary.json",
        "analyze trace.json --html new.out --exclusions new.out",
        f"compare {SIDES} --json budgets --budgets budgets",
        f"compare {SIDES} --json new.out --html new.out",
        "-q query.sql -p query.sql trace.json",
        "-q query.sql -e query.sql trace.json",
        "export trace.json -f query.sql -o query.sql",
    ],
)
def test_a_file_that_is_named_twice_is_left_as_it_was(command, tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    shutil.copy(shutil.which("true"), tmp_path / "app")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    refusal = vivace(*command.split(), cwd=tmp_path, status=2).stderr
    assert "replaced" in refusal or "is not a database" in refusal
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_report_may_be_written_again_and_be_called_as_a_format_is(tmp_path):
    (tmp_path / "trace.json").write_text(FILES["trace.json"])
    vivace("analyze", "trace.json", "--format", "json", "--html", "json", cwd=tmp_path)
    for _ in range(2):
        vivace("analyze", "trace.json", "--html=report.html", cwd=tmp_path)
    assert (tmp_path / "json").read_text() == (tmp_path / "report.html").read_text()


@pytest.mark.parametrize("mode", [0o600, 0o640, 0o644], ids=oct)
@pytest.mark.parametrize(
    "command",
    ["cut in --from 1 -o out", "rename in -m map -o out", "export in -o out", "-e out in"],
)
def test_a_copy_of_a_trace_is_as_private_as_the_trace(command, mode, tmp_path):
    (tmp_path / "map").write_text("com.Long -> a:\n")
    (tmp_path / "in").write_bytes(marker(1, 7, "B|7|a") + marker(9, 7, "E|7"))
    (tmp_path / "in").chmod(mode)
    vivace(*command.split(), cwd=tmp_path, umask=0o022)
    assert (tmp_path / "out").stat().st_mode & 0o777 == mode
