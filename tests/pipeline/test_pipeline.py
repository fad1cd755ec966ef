"""The pipeline around a real program and the real recorder, and around a scripted phone."""

import json
import signal
import subprocess
from pathlib import Path

import pytest
import scenes
from harness import RELEASE, ROOT, SANITIZED, require_program, vivace
from phone import Phone
from runs import names
from tracing_service import eventually

# Its slice has the same length however busy the machine is.
PROGRAM = """#include <vivace.h>
VV_CATEGORY(app, "app", "All of it");
int main(void) {
  vv_init(NULL);
  uint64_t start = vv_now();
  VV_BEGIN(app, "load", VV_AT(start));
  VV_END(app, VV_AT(start + LOAD_MS * 1000000));
}
"""
SETTINGS = """
build: 'echo $VIVACE_SIDE >> builds; cp "PROGRAMS/$VIVACE_SIDE" "$VIVACE_WORK/app"'
run: 'echo $VIVACE_SIDE >> order; . ./hook; "$VIVACE_WORK/app"'
"""
SAME = "test { build: 'cp PROGRAMS/base \"$VIVACE_WORK/app\"' }"


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("programs")
    (folder / "app.c").write_text(PROGRAM)
    for side, load in ("base", 1), ("test", 20):
        sources = [folder / "app.c", RELEASE / "libvivace.a", f"-I{ROOT}/include", "-pthread"]
        subprocess.run(["cc", f"-DLOAD_MS={load}", *sources, "-o", folder / side], check=True)
    return folder


@pytest.fixture
def setup(tmp_path, programs):
    """Writes the file. The hook is shell text that each launch runs first."""

    def write(settings, hook=""):
        (tmp_path / "hook").write_text(hook)
        (tmp_path / "pipeline").write_text((SETTINGS + settings).replace("PROGRAMS", str(programs)))
        return tmp_path / "pipeline"

    return write


def words(path):
    return path.read_text().split() if path.exists() else []


def report(folder):
    return json.loads((folder / "vivace-out/report.json").read_text())


def await_end(pid_file):
    """A killed process takes a moment. A zombie has ended too."""
    stat = Path(f"/proc/{int(pid_file.read_text())}/stat")

    def has_ended():
        try:
            return ") Z" in stat.read_text()
        except (FileNotFoundError, ProcessLookupError):
            return True

    eventually(has_ended)


def test_it_builds_warms_up_takes_turns_and_reports(setup, tmp_path):
    done = vivace("pipeline", setup("runs: 2"), status=1)
    assert done.stdout.startswith("Regression, on weak evidence: load is") and not done.stderr
    assert words(tmp_path / "builds") == ["base", "test"]
    assert words(tmp_path / "order") == ["base", "base", "test", "test", "test", "base"]
    assert report(tmp_path)["used"] == {"base": 2, "test": 2}
    for name in "report.txt", "report.md", "report.csv", "report.html", "junit.xml":
        assert "load" in (tmp_path / "vivace-out" / name).read_text()


def test_a_failed_run_is_tried_again_and_then_left_out(setup, tmp_path):
    hook = "case $(wc -l < order) in 1 | 3 | 4) echo out of luck; exit 7;; esac"
    done = vivace("pipeline", setup(SAME + " runs: 3 warmups: 0 retries: 1", hook))
    assert "run 1 of base failed, and is tried again" in done.stderr
    assert "run 1 of test failed: " in done.stderr and "out of luck" in done.stderr
    assert report(tmp_path)["used"] == {"base": 3, "test": 2}


def test_an_app_that_never_traces_is_given_up_with_no_evidence(setup, tmp_path):
    file = setup("runs: 50 warmups: 0 retries: 0", "[ $VIVACE_SIDE = base ] || exit 0")
    assert "giving up" in vivace("pipeline", file, status=3).stderr
    assert words(tmp_path / "order").count("test") == 3


def test_the_reports_say_why_runs_failed(setup, tmp_path):
    vivace(
        "pipeline",
        setup("runs: 4 warmups: 0 retries: 0", "[ $VIVACE_SIDE = base ] || exit 7"),
        status=3,
    )
    found = report(tmp_path)
    assert (
        "exited with" in found["headline"] and "logs/test-01.log, which ends" in found["headline"]
    )
    assert "not started" in found["runs"]["base"][3]["text"]


def test_a_run_that_hangs_is_ended_with_its_children(setup, tmp_path):
    hook = "[ $VIVACE_SIDE = base ] || { trap '' TERM; sleep 600 & echo $! > child; wait; }"
    file = setup("runs: 1 warmups: 0 retries: 0 timeout: '10s'", hook)
    assert "took longer than" in vivace("pipeline", file, status=3).stderr
    await_end(tmp_path / "child")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_it_resumes_after_an_interruption(setup, tmp_path, stop):
    hook = "[ $(wc -l < order) != 3 ] || { echo $$ > pid; mv pid stuck; exec sleep 600; }"
    file = setup(SAME + " runs: 2 warmups: 0", hook)
    with subprocess.Popen(
        [SANITIZED / "vivace", "pipeline", file],
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as first:
        eventually(lambda: (tmp_path / "stuck").exists() or first.poll() is not None)
        second = vivace("pipeline", file, status=2)
        first.send_signal(stop)
    assert "another pipeline" in second.stderr
    assert first.returncode == -stop
    await_end(tmp_path / "stuck")
    vivace("pipeline", file, "--resume")
    assert words(tmp_path / "builds") == ["base"]
    assert words(tmp_path / "order") == ["base", "test", "test", "test", "base"]


def test_old_runs_are_used_only_on_request_and_with_the_same_settings(setup, tmp_path):
    file = setup(SAME + " runs: 1 warmups: 0")
    vivace("pipeline", file)
    vivace("pipeline", file, "--resume", "--runs", 2)
    assert len(words(tmp_path / "order")) == 4
    vivace("pipeline", file)
    assert report(tmp_path)["used"] == {"base": 1, "test": 1}
    assert "other settings" in vivace("pipeline", setup("runs: 1"), "--resume", status=2).stderr


def test_a_failed_build_shows_its_log_and_leaves_no_old_verdict(setup, tmp_path):
    vivace("pipeline", setup(SAME + " runs: 1 warmups: 0"))
    done = vivace("pipeline", setup("test { build: 'echo no such type; false; true' }"), status=2)
    assert "cannot build test: it exited with 1" in done.stderr and "no such type" in done.stderr
    assert not (tmp_path / "vivace-out/report.md").exists()


def test_other_files_are_never_removed(setup, tmp_path):
    (tmp_path / "work").mkdir()
    assert "holds other files" in vivace("pipeline", setup("output: '.'"), status=2).stderr
    assert (tmp_path / "work").exists()


@pytest.mark.parametrize(
    "text, message",
    [
        ("", "nothing to run"),
        ("base { run: 'a' }", "test needs a run command"),
        ("run: 'a' rums: 3", "pipeline:1:10: Pipeline has no field 'rums'; did you mean runs?"),
        ("run: 'a' runs: 0", "runs must be from 1 to 1000"),
        ("run: 'a' timeout: '60'", "timeout: '60' needs one of the units"),
        ("run: 'a' instrument { input: 'a' output: 'b' }", "both sides instrument into"),
        ("run: './app' base { build: 'make old' } test { build: 'make' }", "what was built last"),
        ("run: 'a' adb { package: 'p' }", "base needs an apk"),
        ("run: 'a' budget { method: 'm' }", "needs max or max_increase"),
        ("run: 'a' directory: 'nowhere' build: 'true'", "nowhere: No such file"),
        ("run: 'a' budget { method: 'm\\nn' }", "the budget of m\\x0an: "),
        ("run: 'a' config: 'nowhere'", "nowhere: No such file"),
        ("run: 'a\\0b'", "NUL"),
    ],
)
def test_a_bad_file(tmp_path, text, message):
    (tmp_path / "pipeline").write_text(text)
    assert message in vivace("pipeline", tmp_path / "pipeline", status=2).stderr


def test_through_adb_each_install_is_followed_by_a_warm_up_and_cold_starts(tmp_path):
    # The scripted phone records the trace that was installed as its APK.
    for side, parse in ("base", 20), ("test", 40):
        calls = scenes.call(1, 50, scenes.APP, "main", scenes.call(2, parse, scenes.APP, "parse"))
        (tmp_path / side).write_bytes(scenes.processes() + calls)
    (tmp_path / "pipeline").write_text(
        f"""build: "cp $VIVACE_SIDE app.apk" apk: "app.apk" runs: 2
            adb {{ package: "{scenes.PACKAGE}" serial: "b" }}"""
    )
    phone = Phone(tmp_path, devices={"a": "device", "b": "device"}, packages={scenes.PACKAGE: True})
    vivace("pipeline", tmp_path / "pipeline", env=phone.env, status=1)
    assert names(report(tmp_path)["regressions"]) == ["parse"]
    assert {call[0] for call in phone.calls()} == {"b"}
    marks = ["base.apk", "test.apk", "force-stop", "am start"]
    steps = [mark for call in phone.calls() for mark in marks if mark in " ".join(call)]
    cold = ["force-stop", "am start"]
    assert steps == ["base.apk", *cold * 2, "test.apk", *cold * 3, "base.apk", *cold * 2]


def test_the_example_names_its_planted_regression(tmp_path):
    require_program("javac")
    file = ROOT / "examples/startup-app/pipeline.pbtxt"
    options = ["-o", tmp_path, "--format=json"]
    found = json.loads(
        vivace("pipeline", file, *options, status=1, build=RELEASE, timeout=900).stdout
    )
    assert found["used"] == {"base": 6, "test": 6}
    (culprit,) = [row for row in found["regressions"] if row["name"].endswith("SlowDevice.take")]
    assert culprit["path"][-1].endswith("Catalog.size")
