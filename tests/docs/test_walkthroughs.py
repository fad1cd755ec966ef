"""Follows each page as a reader would, and compares what is printed with what it shows."""

import contextlib
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys

import pytest
from harness import RELEASE, ROOT
from manual import PAGES, Page

from server import reserve_port

FIGURE = re.compile(r"[\d.,]*\d( ?(ns|us|ms|s|kB|MB)\b)?")
PORT = re.compile(r"(?<=127\.0\.0\.1:)\d+")


def lay_out_project(folder):
    """Like the project's root, but that what is written there stays there."""
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "include").symlink_to(ROOT / "include")
    (folder / "build").mkdir()
    for path in RELEASE.iterdir():
        if path.is_file() or path.name in ("jvm", "amalgamation"):
            (folder / "build" / path.name).symlink_to(path)


@contextlib.contextmanager
def with_own_ports(script):
    with contextlib.ExitStack() as held:
        ports = {port: held.enter_context(reserve_port()) for port in set(PORT.findall(script))}
        yield PORT.sub(lambda port: str(ports[port[0]].getsockname()[1]), script)


def script_for(page, logs):
    """Block N prints to the file N, and notes in N.failed each status that is not 0."""
    lines = ["set -uo pipefail", "trap 'echo $? >>\"$_log.failed\"' ERR"]
    for number, block in enumerate(page.blocks):
        text = shlex.quote(block.text)
        if "file" in block.words:
            lines.append(f"printf %s {text} >{block.words['file']}")
        if "run" in block.words:
            lines.append(f'_log={shlex.quote(f"{logs}/{number}")}; exec >"$_log" 2>&1')
            lines.append(
                f"{sys.executable} -c {text}" if block.language == "python" else block.text
            )
    return "\n".join(lines)


def run_and_stop_the_rest(script, folder):
    env = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    env |= {"HOME": str(folder), "PATH": f"{RELEASE}:{env['PATH']}"}
    env |= {"PYTHONPATH": str(RELEASE / "python"), "PYTHONDONTWRITEBYTECODE": "1"}
    options = dict(cwd=folder, env=env, stdin=subprocess.DEVNULL, start_new_session=True)
    with subprocess.Popen(["bash", "-c", script], **options) as shell:
        try:
            shell.wait(timeout=600)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


def without_figures(text):
    return " ".join(FIGURE.sub("N", text).split())


def follow(page, folder, logs):
    with with_own_ports(script_for(page, logs)) as script:
        run_and_stop_the_rest(script, folder)
    for number, block in enumerate(page.blocks):
        if "run" in block.words:
            printed = (logs / str(number)).read_text()
            failed = logs / f"{number}.failed"
            statuses = failed.read_text().split() if failed.exists() else []
            assert statuses == block.words.get("status", "").split(), f"{block}:\n{printed}"
        if "output" in block.words:
            for piece in block.text.split("..."):
                assert without_figures(piece) in without_figures(printed), f"{block}:\n{printed}"


@pytest.mark.parametrize(
    "page", [page for page in PAGES if any("run" in block.words for block in page.blocks)], ids=str
)
def test_page(page, samples, tmp_path):
    folder = tmp_path / "project"
    if page.path.parent.name != "guides":
        shutil.copytree(samples, folder, symlinks=True)
    lay_out_project(folder)
    follow(page, folder, tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "```sh run\nfalse\ntrue\n```",
        "```sh run status=1\ntrue\n```",
        "```sh run\necho 3 ms in a\n```\n```text output\n5 ms in b\n```",
    ],
)
def test_a_page_that_is_wrong_fails(text, tmp_path):
    (tmp_path / "page.md").write_text(text)
    with pytest.raises(AssertionError, match="page.md"):
        follow(Page(tmp_path / "page.md"), tmp_path, tmp_path)
