"""The cost of JVM probes: per call under JMH, on H2's startup, and in jar size."""

import json
import shutil
import statistics
from pathlib import Path

from measure import BUILD, ROOT, SCRATCH, Options, print_header, print_row, run_once, verdict

FOLDER = SCRATCH / "jvm"
FETCHED = BUILD / "jvm-deps"
RUNTIME = BUILD / "jvm/vivace-runtime.jar"
TRACE = FOLDER / "run.pftrace"
RING = """buffers { size_kb: 32768 fill_policy: RING_BUFFER }
data_sources { config { name: "track_event" } }"""

MAX_CLOCK_READS = 2.7
MAX_IDLE_NS = 1.0
MAX_SLOWDOWN = 0.10
MAX_GROWTH = 0.20

Command = list[str | Path]


def instrument(source: Path, name: str, *rules: str) -> Path:
    run_once([BUILD / "vivace", "instrument", source, "-o", FOLDER / name, *rules])
    return FOLDER / name


def java(*class_path: Path) -> Command:
    return ["java", "-cp", ":".join(map(str, class_path))]


def recording(command: Command, *settings: str) -> Command:
    return ["env", f"VIVACE_OUTPUT={TRACE}", *settings, *command]


def ask_trace(sql: str) -> float:
    return float(run_once([BUILD / "vivace", "query", TRACE, sql]).output.split()[-1])


def lost_events() -> int:
    return int(ask_trace("SELECT total(value) FROM stats WHERE name GLOB '*packet_loss'"))


def jmh(command: Command, benchmarks: str, options: Options) -> dict[str, float]:
    """The median nanoseconds of each benchmark."""
    results = FOLDER / "jmh.json"
    timing = f"-f 1 -wi 3 -w 300ms -i {options.runs} -r 300ms -foe true".split()
    run_once(
        [*command, "org.openjdk.jmh.Main", benchmarks, *timing, "-rf", "json", "-rff", results]
    )
    return {
        row["benchmark"].split(".")[-1]: statistics.median(row["primaryMetric"]["rawData"][0])
        for row in json.loads(results.read_text())
    }


def measure_calls(options: Options) -> bool:
    source = Path(__file__).parent / "calls/Calls.java"
    processor = ["-processor", "org.openjdk.jmh.generators.BenchmarkProcessor"]
    run_once(["javac", "-cp", FETCHED / "jmh/*", *processor, "-d", FOLDER / "calls", source])
    probed = instrument(FOLDER / "calls", "calls-probed", "--include=*.withProbes")
    command = java(probed, RUNTIME, FETCHED / "jmh/*")
    (FOLDER / "ring.pbtxt").write_text(RING)

    idle = jmh(command, "Calls", options)
    ring = f"VIVACE_CONFIG={FOLDER / 'ring.pbtxt'}"
    on = jmh(recording(command, ring), "Calls.traced", options)["traced"] - idle["plain"]
    off, reads, lost = idle["traced"] - idle["plain"], on / idle["clock"], lost_events()
    own = ask_trace("SELECT max(value) FROM counter")
    on_met, off_met = reads <= MAX_CLOCK_READS and not lost, off <= MAX_IDLE_NS

    print_header("A traced JVM call (JMH)", "Cost", "Clock reads", "Lost", "Target", "")
    print_row("recording", f"{on:.1f} ns", f"{reads:.2f}", lost, "2.7 reads", verdict(on_met))
    print_row("the runtime's own estimate", f"{own:.0f} ns", "", "", "", "")
    print_row("tracing off", f"{off:.2f} ns", "", "", "1 ns", verdict(off_met))
    return on_met and off_met


def measure_startup(options: Options) -> bool:
    h2, app = FETCHED / "libraries/h2.jar", FOLDER / "app"
    run_once(["javac", "-d", app, ROOT / "tests/jvm/programs/workloads/Database.java"])
    ahead = java(instrument(app, "app-probed"), instrument(h2, "h2.jar"), RUNTIME)
    agent = [*java(app, h2), f"-javaagent:{BUILD / 'jvm/vivace-agent.jar'}"]
    cases = {
        "not instrumented": java(app, h2),
        "ahead of time, tracing off": ahead,
        "agent, recording": recording(agent),
        "ahead of time, recording": recording(ahead),
    }
    # In turns, so that drift falls on all alike.
    times: dict[str, list[float]] = {name: [] for name in cases}
    for _ in range(3 * options.runs):
        for name, command in cases.items():
            times[name].append(run_once([*command, "workloads.Database"]).seconds)

    slices = ask_trace("SELECT count(*) FROM slice")
    print_header(f"H2's startup ({slices:,.0f} slices)", "Time", "Slower", "Target", "")
    base, met = statistics.median(times["not instrumented"]), not lost_events()
    for name in sorted(cases, reverse=True):
        seconds = statistics.median(times[name])
        slowdown, has_target = seconds / base - 1, name.startswith("ahead")
        met &= slowdown <= MAX_SLOWDOWN or not has_target
        target = ("10%", verdict(slowdown <= MAX_SLOWDOWN)) if has_target else ("", "")
        print_row(name, f"{seconds * 1000:.0f} ms", f"{slowdown:.1%}", *target)
    return met


def measure_size(_: Options) -> bool:
    print_header("Jar, default rules", "Size", "Growth", "Target", "")
    met = True
    for name in ("h2", "guava", "kotlin-stdlib", "kotlinx-coroutines-core-jvm", "okhttp"):
        jar = FETCHED / f"libraries/{name}.jar"
        size = jar.stat().st_size
        growth = instrument(jar, jar.name).stat().st_size / size - 1
        met &= growth <= MAX_GROWTH
        print_row(
            name, f"{size / 1e6:.1f} MB", f"{growth:.1%}", "20%", verdict(growth <= MAX_GROWTH)
        )
    return met


def run(options: Options) -> bool:
    run_once([ROOT / "tools/fetch-jvm.sh", "jmh", "libraries"])
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir()
    cases = {"calls": measure_calls, "startup": measure_startup, "size": measure_size}
    return all([measure(options) for name, measure in cases.items() if options.only in name])
