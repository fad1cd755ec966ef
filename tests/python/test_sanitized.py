"""ASan must be in a process from its start, so the extension meets it in a second Python."""

import os
import subprocess
import sys
from pathlib import Path

from harness import ROOT, SANITIZED, require

HERE = Path(__file__).parent


def test_the_extension_under_asan_and_ubsan():
    folder = SANITIZED / "python"
    linked = subprocess.check_output(["ldd", folder / "vivace/_native.abi3.so"], text=True)
    runtimes = [line.split()[2] for line in linked.splitlines() if "libasan" in line]
    require(runtimes, "needs a build with sanitizers")
    settings = {
        "VIVACE_TEST_PACKAGE": str(folder),
        # ASan looks for the C++ runtime as it starts, and pyarrow throws exceptions.
        "LD_PRELOAD": f"{runtimes[0]} libstdc++.so.6",
        "ASAN_OPTIONS": "detect_leaks=0",
        "PYTHONMALLOC": "malloc",
    }
    files = [HERE / f"test_{name}.py" for name in ("results", "processor", "concurrency")]
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--capture=sys", *files]
    # ASan's own allocator stays locked in a child that was forked while another thread used it.
    command += ["-k", "not forked_child"]
    subprocess.run(command, cwd=ROOT, env=os.environ | settings, check=True, timeout=900)
