"""What an armed recorder costs the player, and the time and memory that a package takes."""

import json
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from measure import BUILD, ROOT, Options, print_header, print_row, verdict

FRAMES = 300
TARGET = 0.01
CONFIG = ROOT / "examples/player/jank.pbtxt"
RING_KB = 32 * 1024
MEMORY_TARGET = 1.5  # times the ring


def write_policy(folder: Path, sampling_rate: float, config: Path = CONFIG) -> Path:
    preset = {"config": str(config), "sampling_rate": sampling_rate}
    policy = {
        "folder": "state",
        "callers": [{"package_name": "com.example.app"}],
        "presets": {"ui_jank_field_v3": preset},
    }
    path = folder / "policy.json"
    path.write_text(json.dumps(policy))
    return path


@contextmanager
def running(env: dict[str, str], *arguments: str | Path) -> Iterator[subprocess.Popen[str]]:
    command: list[str | Path] = [BUILD / "vivace", *arguments]
    with subprocess.Popen(
        command, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


def await_line(process: subprocess.Popen[str], word: str) -> None:
    if not any(word in line for line in process.stdout or ()):
        raise SystemExit(f"{process.args!r} ended before it said '{word}'")


def cpu_of_player(env: dict[str, str], expected: str, *policy: Path) -> float:
    """The player's work is a fixed amount of CPU time, so a busy machine changes this little."""
    command: list[str | Path] = [BUILD / "field-player", str(FRAMES), *policy]
    process = subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True)
    await_line(process, expected)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit("the player failed")
    return usage.ru_utime + usage.ru_stime


def seconds_to_package(env: dict[str, str], folder: Path) -> float:
    command: list[str | Path] = [BUILD / "field-player", "90", write_policy(folder, 1)]
    with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as process:
        await_line(process, "accepted")
        start = time.perf_counter()
        await_line(process, "package")
        seconds = time.perf_counter() - start
        process.communicate()
    return seconds


def memory_to_package(env: dict[str, str], folder: Path) -> float:
    """What packaging a full ring adds to the app's peak memory, as a multiple of the ring."""
    config = folder / "large.pbtxt"
    config.write_text(CONFIG.read_text().replace("size_kb: 1024", f"size_kb: {RING_KB}"))
    command = [BUILD / "bench-bin/field-packaging", write_policy(folder, 1, config)]
    package, added_kb = subprocess.check_output(command, env=env, text=True).splitlines()
    if Path(package, "trace.perfetto-trace").stat().st_size < RING_KB * 1024 * 0.75:
        raise SystemExit("the package holds too little of the ring")
    return int(added_kb) / RING_KB


def run(options: Options) -> bool:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        sockets = {
            "PERFETTO_PRODUCER_SOCK_NAME": f"{name}/producer",
            "PERFETTO_CONSUMER_SOCK_NAME": f"{name}/consumer",
            "VIVACE_FIELD_SOCKET": f"{name}/field",
        }
        env = os.environ | sockets
        policy = write_policy(folder, 0)
        seconds: dict[str, list[float]] = {"not armed": [], "in-process": [], "broker": []}
        for _ in range(options.runs):
            seconds["not armed"].append(cpu_of_player(env, "unavailable"))
            seconds["in-process"].append(cpu_of_player(env, "sampled_out", policy))
            with running(env, "daemon", "--no-probes") as service:
                await_line(service, "serving")
                with running(env, "field", "broker", "-p", policy) as broker:
                    await_line(broker, "armed ui_jank")
                    seconds["broker"].append(cpu_of_player(env, "sampled_out"))
        packaging = seconds_to_package(env, folder)
        memory = memory_to_package(env, folder)

    base = statistics.median(seconds.pop("not armed"))
    costs = {route: statistics.median(runs) / base - 1 for route, runs in seconds.items()}
    print_header("Armed recorder", f"CPU added to {base * 1e3:.0f} ms", "Target", "")
    for route, cost in costs.items():
        print_row(route, f"{cost:.2%}", f"{TARGET:.0%}", verdict(cost < TARGET))
    print(f"\nFrom a decision to its package, with 20 ms of window left: {packaging * 1e3:.0f} ms")
    print_header("Packaging", "Memory added, in rings", "Target", "")
    fits = memory < MEMORY_TARGET
    print_row(f"in-process, {RING_KB // 1024} MB", f"{memory:.2f}", MEMORY_TARGET, verdict(fits))
    return max(costs.values()) < TARGET and fits
