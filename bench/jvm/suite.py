"""The cost of JVM probes: per call under JMH, on H2's startup, and in jar size."""

import json
import shutil
import statistics
import subprocess
import time
from pathlib import Path

from measure import BUILD, ROOT, SCRATCH, Options, print_header, print_row, run_once, verdict

FOLDER = SCRATCH / "jvm"
FETCHED = BUILD / "jvm-deps"
RUNTIME = BUILD / "jvm/vivace-runtime.jar"
TRACE = FOLDER / "run.pftrace"
RING = """buffers { size_kb: 32768 fill_policy: RING_BUFFER }
data_sources { config { name: "track_event" } }"""
PLAIN = "not instrumented"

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


def time_startup(command: Command) -> tuple[float, float]:
    """The seconds until H2's shell prints its last line, and until it has exited."""
    for old in (FOLDER / "new.mv.db", TRACE):
        old.unlink(missing_ok=True)
    sql = "CREATE TABLE t(id INT PRIMARY KEY); INSERT INTO t VALUES 1; SELECT * FROM t"
    command = [*command, "org.h2.tools.Shell", "-url", f"jdbc:h2:{FOLDER}/new", "-sql", sql]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        line_times = [time.perf_counter() for _ in process.stdout or []]
    if process.returncode:
        raise SystemExit(f"{command} failed")
    return line_times[-1] - start, time.perf_counter() - start


def measure_startup(options: Options) -> bool:
    h2 = FETCHED / "libraries/h2.jar"
    ahead = java(instrument(h2, "h2.jar"), RUNTIME)
    agent = [*java(h2), f"-javaagent:{BUILD / 'jvm/vivace-agent.jar'}"]
    cases = {
        "agent, recording": recording(agent),
        PLAIN: java(h2),
        "ahead of time, tracing off": ahead,
        "ahead of time, recording": recording(ahead),
    }
    # In turns, and each against the plain run beside it, so that drift falls on all alike.
    rounds = [
        {name: time_startup(command) for name, command in cases.items()}
        for _ in range(3 * options.runs)
    ]

    def slowdown(name: str, until: int) -> float:
        return statistics.median(one[name][until] / one[PLAIN][until] for one in rounds) - 1

    title = f"H2's startup ({ask_trace('SELECT count(*) FROM slice'):,.0f} slices)"
    print_header(title, "To its last result", "Slower", "Slower to exit", "Target", "")
    met = not lost_events()
    for name in sorted(cases, reverse=True):
        seconds = statistics.median(one[name][0] for one in rounds)
        within, has_target = slowdown(name, 0) <= MAX_SLOWDOWN, name.startswith("ahead")
        met &= within or not has_target
        figures = f"{seconds * 1000:.0f} ms", f"{slowdown(name, 0):.1%}", f"{slowdown(name, 1):.1%}"
        print_row(name, *figures, *(("10%", verdict(within)) if has_target else ("", "")))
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
