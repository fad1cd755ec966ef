"""The man pages and completions, in the real programs."""

import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, require_program, vivace

# The classic flags that are refused, ignored or aliases stand in no list.
UNLISTED = {"classic_flags.c"}


def run(program, *arguments):
    command = [require_program(program), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def bash(prefix, line):
    script = """source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _vivace
        echo "${COMPREPLY[@]}" """
    file = prefix / "share/bash-completion/completions/vivace"
    return run("bash", "-c", script, file, *line.split(" ")).split()


def zsh(prefix, line):
    driver = Path(__file__).with_name("complete.zsh")
    return run("zsh", driver, prefix / "share/zsh/site-functions", line).split()


def fish(prefix, line):
    file = prefix / "share/fish/vendor_completions.d/vivace.fish"
    script = "source $argv[1]; complete -C $argv[2]"
    return re.findall(r"^\S+", run("fish", "--no-config", "-c", script, file, line), re.M)


@pytest.mark.parametrize(
    "shell", [bash, *(pytest.param(s, marks=pytest.mark.heavy) for s in (zsh, fish))]
)
def test_completion(prefix, shell, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for line, expected in {
        "vivace rec": "record recover",
        "vivace analyze a.pftrace --ex": "--exact-names --exclusions",
        "vivace analyze --format f": "folded folded-cpu",
        "vivace query --format ": "table csv json",
        "vivace record -p ": "default startup jank",
        "vivace compare --j": "--json --junit",
        "vivace compare --ba": "--base",
        "vivace field u": "upload",
        "vivace field upload --w": "--watch",
        "vivace -D --http-p": "--http-port",
    }.items():
        assert set(shell(prefix, line)) == set(expected.split()), line


def test_every_option_in_the_source_is_completed(prefix):
    script = (prefix / "share/bash-completion/completions/vivace").read_text()
    sources = [path for path in (ROOT / "src").rglob("*.c") if path.name not in UNLISTED]
    pattern = re.compile(r'\{"([\w-]+)", (?:no|required|optional)_argument')
    accepted = {name for path in sources for name in pattern.findall(path.read_text())}
    assert len(accepted) > 50
    assert accepted <= set(re.findall(r"--([\w-]+)", script))


@pytest.mark.heavy
def test_man_pages_hold_all_of_the_help(prefix, monkeypatch):
    monkeypatch.setenv("MANWIDTH", "200")
    installed = dict(build=prefix / "bin")
    for name in re.findall(r"^  (\w+)", vivace("--help", **installed).stdout, re.M):
        page = run("man", "--warnings", "-M", prefix / "share/man", f"vivace-{name}")
        said = vivace(name, "--help", **installed).stdout.removeprefix("usage:")
        assert "".join(said.split()) in "".join(page.replace("DESCRIPTION", "").split())
