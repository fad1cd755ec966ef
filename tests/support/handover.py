"""Runs `vivace open` on a free port, for a UI that the test provides."""

import subprocess
from contextlib import contextmanager

from harness import SANITIZED


@contextmanager
def opening(trace, ui, *options, env=None):
    """Yields the process and the link that it printed."""
    command = [SANITIZED / "vivace", "open", trace, "--port", "0", "--ui", ui, *options]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdout=pipe, stderr=pipe, text=True, env=env) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()
