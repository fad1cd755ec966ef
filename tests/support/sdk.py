"""Builds and runs the apps of tests/sdk/programs, and reads their traces."""

import os
import subprocess
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import pytest
from harness import RELEASE, ROOT, SANITIZED, parse_csv, require_program, vivace

PROGRAMS = ROOT / "tests/sdk/programs"
AMALGAMATION = RELEASE / "amalgamation"
EVENTS = "data_sources { config { name: 'track_event' } }"
TROUBLE = "SELECT name, value FROM stats WHERE value AND severity != 'info' ORDER BY name"

# The compiler and its options, and what runs the result. All of these build the amalgamation.
OTHER_BUILDS = {
    "plain": (["gcc", "-O2"], []),
    "tsan": (["gcc", "-O1", "-g1", "-fsanitize=thread"], ["setarch", "-R"]),
    "musl": (["musl-gcc", "-O2", "-static"], []),
    "arm64": (["aarch64-linux-gnu-gcc", "-O2", "-static"], ["qemu-aarch64"]),
}
FLAVOURS = ["asan", "tsan", "musl", pytest.param("arm64", marks=pytest.mark.heavy)]


def compile_c(output, *arguments, compiler="gcc"):
    command = [require_program(compiler), "-D_GNU_SOURCE", "-Wall", "-Wextra", "-Werror"]
    subprocess.run([*command, *arguments, "-pthread", "-o", output], check=True)
    return output


@cache
def scenario_command(flavour):
    if flavour == "asan":
        return [SANITIZED / "sdk-scenarios"]
    (compiler, *options), runner = OTHER_BUILDS[flavour]
    program = RELEASE / "sdk-tests" / flavour / "sdk-scenarios"
    program.parent.mkdir(parents=True, exist_ok=True)
    sources = [AMALGAMATION / "vivace.c", PROGRAMS / "scenario.c", *PROGRAMS.glob("*_scenarios.c")]
    newest = max(path.stat().st_mtime for path in [*sources, PROGRAMS / "scenario.h"])
    if not program.exists() or program.stat().st_mtime < newest:
        compile_c(program, *options, f"-I{AMALGAMATION}", *sources, compiler=compiler)
    return [*map(require_program, runner[:1]), *runner[1:], program]


def rows(trace, sql):
    sql = "INCLUDE PERFETTO MODULE slices.with_context; " + sql
    return parse_csv(vivace("query", trace, sql, build=RELEASE).stdout)


def column(trace, sql):
    return [value for (value,) in rows(trace, sql)]


def numbers(trace):
    """The arguments of the finished "work" slices, in order of time."""
    sql = "SELECT EXTRACT_ARG(arg_set_id, 'debug.i') FROM slice WHERE name = 'work' AND dur >= 0"
    return column(trace, sql + " ORDER BY ts")


def stat(trace, name):
    return column(trace, f"SELECT IFNULL(SUM(value), 0) FROM stats WHERE name = '{name}'")[0]


def assert_sound(trace):
    """Nothing is lost or wrong, for our reader and for Perfetto's where that is at hand."""
    assert rows(trace, TROUBLE) == []
    if peer := os.environ.get("PERFETTO_TP"):
        assert peer_rows(peer, trace, TROUBLE) == []
        summary = "SELECT name, COUNT(*), SUM(dur), MIN(ts) FROM slice GROUP BY name ORDER BY name"
        assert peer_rows(peer, trace, summary) == rows(trace, summary)


def peer_rows(peer, trace, sql):
    command = [peer, "query", "-f", "/dev/stdin", trace]
    done = subprocess.run(command, input=sql, capture_output=True, text=True, check=True)
    return parse_csv(done.stdout.lstrip("\n"))


@dataclass
class App:
    """A program that runs in `folder`, and by default records into `trace`."""

    command: list
    folder: Path
    flavour: str = ""

    @property
    def trace(self):
        return self.folder / "app.pftrace"

    def files(self):
        return sorted(path.name for path in self.folder.iterdir() if path.name != "config")

    def start(self, *arguments, config=None, output="app.pftrace", **variables):
        env = {key: value for key, value in os.environ.items() if not key.startswith("VIVACE_")}
        # With a socket that does not exist, no app finds a real tracing service.
        env |= {"PERFETTO_PRODUCER_SOCK_NAME": str(self.folder / "no-service")}
        env |= {"VIVACE_OUTPUT": output or "", **variables}
        if config is not None:
            data = config if isinstance(config, bytes) else config.encode()
            (self.folder / "config").write_bytes(data)
            env["VIVACE_CONFIG"] = "config"
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        command = [*self.command, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=env, text=True, **pipes)

    def run(self, *arguments, status=0, warns=None, **settings):
        """Returns the lines of standard output. Standard error must hold `warns`, or be empty."""
        with self.start(*arguments, **settings) as process:
            try:
                output, errors = process.communicate(timeout=120)
            finally:
                process.kill()
        assert process.returncode == status, errors
        assert warns in errors if warns is not None else not errors, errors
        return output.splitlines()
