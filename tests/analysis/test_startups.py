"""Finding launches on each version of Android, and explaining them."""

import pytest
from scenes import (
    APP,
    BLOCKED,
    MS,
    OTHER,
    PACKAGE,
    RUNNABLE,
    SYSTEM,
    analyze,
    binder_call,
    call,
    contention,
    launch,
    processes,
    report,
    result,
    run,
    span,
    wake,
)
from traces import ftrace, packet, switch

INTENT = "MetricsLogger:launchObserverNotifyIntentStarted"
FINISHED = "MetricsLogger:launchObserverNotifyActivityLaunchFinished"
STEPS = {"cold": 3, "warm": 2, "hot": 1}


def lifecycle(at, kind, tid=APP):
    names = ["bindApplication", "activityStart", "activityResume"][-STEPS[kind] :]
    return b"".join(call(at + 2 * i, at + 2 * i + 1, tid, name) for i, name in enumerate(names))


def note(at, name):
    return call(at, at, SYSTEM, name)


def startups(trace, *options):
    found = result(trace, *options)["startups"]
    return [(row["package"], row["type"], row["dur_ns"] // MS) for row in found]


def health(trace):
    return {issue["name"]: issue for issue in result(trace)["health"]}


def slow_start():
    """A launch from 10 to 210 ms that spends a different time on each thing."""
    blocked = dict(pid=APP, io_wait=1)
    in_server = call(102, 128, SYSTEM + 1, "AIDL::java::IPackageManager::getInfo::server")
    return b"".join(
        [
            processes(33),
            launch(10, 210),
            run(1, 2, APP),
            wake(15, APP, by=SYSTEM),
            switch(3 * MS, 0, OTHER),
            switch(22 * MS, OTHER, APP, RUNNABLE),
            switch(40 * MS, APP, 0, BLOCKED),
            call(
                22,
                205,
                APP,
                "activityResume",
                contention(60, 100, APP, APP + 1),
                binder_call(100, 130, APP, SYSTEM + 1, in_server),
                call(130, 155, APP, "Main Thread Wait"),
                call(155, 200, APP, "draw"),
            ),
            ftrace(41 * MS, 0, sched_blocked_reason=blocked),
            wake(51, APP),
            run(51, 156, APP),
            call(160, 198, APP + 2, "DrawFrames 5"),
            wake(200, APP, by=APP + 2),
            run(200, 206, APP),
            run(220, 221, OTHER),
            call(300, 400, OTHER, "unrelated"),
        ]
    )


def test_the_parts_sum_to_the_startup():
    (startup,) = result(slow_start())["startups"]
    main = startup["main_thread"]
    parts = {name: ns / MS for name, ns in main["parts_ns"].items() if ns}
    assert parts == dict(
        before_main=5,
        runnable=7,
        running=34,
        io=11,
        lock=40,
        binder=30,
        object_wait=25,
        sleeping=44,
        idle=4,
    )
    assert sum(parts.values()) * MS == startup["dur_ns"]
    assert sum(phase["dur_ns"] for phase in main["phases"]) == startup["dur_ns"]
    assert [phase["name"] for phase in main["phases"]] == [None, None, "activityResume", None]
    assert (main["slices"][0]["name"], main["slices"][0]["self_ns"]) == ("draw", 45 * MS)


def test_each_wait_names_who_is_to_blame():
    causes = result(slow_start())["startups"][0]["main_thread"]["causes"]
    texts = {cause["part"]: cause["text"] for cause in causes}
    assert texts["runnable"] == "behind thread 300 of com.other"
    assert texts["lock"] == "in 'activityResume', held by worker in a.Cache.fill"
    assert texts["binder"] == "in 'activityResume', to system_server for IPackageManager.getInfo"
    assert texts["sleeping"] == "in 'draw', woken by RenderThread (busy with 'DrawFrames 5')"


def test_findings_are_ranked_and_come_first():
    kinds = [finding["kind"] for finding in result(slow_start())["findings"]]
    assert kinds[:4] == ["sleeping", "lock", "method", "binder"]
    assert report(slow_start()).startswith(
        "com.example: cold start in 200.0 ms Findings 1. The main thread slept for 44.0 ms (22%"
    )


def test_text_keeps_to_the_app_that_started_and_json_does_not():
    assert "unrelated" not in report(slow_start())
    assert "unrelated" in report(slow_start(), "--all")
    assert "unrelated" in [row["name"] for row in result(slow_start())["methods"]]
    other = result(slow_start(), "--process", "com.other")
    assert ([row["name"] for row in other["methods"]], other["startups"]) == (["unrelated"], [])


def test_what_was_not_recorded_is_null():
    trace = processes(33) + launch(10, 110) + call(30, 100, APP, "activityResume")
    main = result(trace)["startups"][0]["main_thread"]
    known = {name: ns for name, ns in main["parts_ns"].items() if ns is not None}
    assert known == dict(before_main=20 * MS, unknown=80 * MS)
    assert main["cpu_ns"] is None


@pytest.mark.parametrize("kind", STEPS)
@pytest.mark.parametrize("sdk", [28, 30, 33])
@pytest.mark.parametrize("states_sdk", [True, False])
def test_each_version_and_type(sdk, kind, states_sdk):
    markers = {
        28: span(10, 90, f"launching: {PACKAGE}"),
        30: note(10, INTENT) + span(12, 90, f"launching: {PACKAGE}") + note(91, FINISHED),
        33: launch(10, 90, "completed"),
    }
    trace = processes(sdk if states_sdk else None) + markers[sdk] + lifecycle(20, kind)
    assert startups(trace) == [(PACKAGE, kind, 80)]


def test_a_hot_start_before_android_10_ends_with_the_next_frame():
    frame = call(30, 40, APP, "Choreographer#doFrame") + call(38, 50, APP + 2, "DrawFrame")
    assert startups(processes(28) + lifecycle(20, "hot") + frame) == [(PACKAGE, "hot", 30)]


def test_the_type_that_the_system_reports_wins():
    """The process binds long before the launch, as a big app's does."""
    trace = processes(34) + call(1, 5, APP, "bindApplication") + lifecycle(500, "warm")
    assert startups(trace + launch(400, 900, "completed-cold")) == [(PACKAGE, "cold", 500)]


def test_types_are_not_mixed():
    trace = processes(33) + launch(10, 90, "completed") + lifecycle(20, "cold")
    trace += launch(200, 230, "completed", number=2) + lifecycle(210, "hot")
    trace += launch(300, 310, "completed-same-process", number=3)
    assert startups(trace) == [(PACKAGE, "cold", 80), (PACKAGE, "hot", 30)]
    assert "2 startups" in report(trace)


@pytest.mark.parametrize("sdk", [31, 33])
def test_a_launch_through_a_trampoline(sdk):
    hops = span(12, 30, "launching: com.other") + span(31, 90, f"launching: {PACKAGE}")
    markers = launch(10, 90, "completed") if sdk == 33 else note(10, INTENT) + note(91, FINISHED)
    trace = processes(sdk) + hops + markers + lifecycle(14, "warm", OTHER) + lifecycle(40, "cold")
    (startup,) = result(trace)["startups"]
    assert (startup["package"], startup["type"], startup["dur_ns"]) == (PACKAGE, "cold", 80 * MS)
    assert startup["dur_without_trampoline_ns"] == 59 * MS
    assert startup["main_thread"]["pid"] == APP


@pytest.mark.parametrize(
    ("sdk", "markers", "missing"),
    [
        (33, span(10, 90, "launchingActivity#1"), "launchingActivity#ID:completed"),
        (33, span(10, None, "launchingActivity#1"), "the trace stops first"),
        (30, note(10, INTENT) + span(12, 90, f"launching: {PACKAGE}"), FINISHED),
        (30, span(12, 90, f"launching: {PACKAGE}") + note(91, FINISHED), INTENT),
        (28, span(10, None, f"launching: {PACKAGE}"), "the trace stops first"),
    ],
    ids=range(5),
)
def test_an_incomplete_launch_names_what_it_lacks(sdk, markers, missing):
    trace = processes(sdk) + markers + lifecycle(20, "cold")
    assert startups(trace) == []
    assert missing in health(trace)["incomplete_launch"]["text"]


def test_an_app_with_no_process_name_is_still_explained():
    (startup,) = result(launch(10, 90, "completed") + lifecycle(20, "cold"))["startups"]
    assert (startup["main_thread"]["tid"], startup["type"]) == (APP, "cold")


def test_the_package_list_finds_a_renamed_process():
    tree = dict(processes=dict(pid=APP, ppid=1, cmdline="shared.ui", uid=1010123))
    packages = dict(packages=dict(name=PACKAGE, uid=10123))
    trace = packet(timestamp=0, process_tree=tree) + packet(packages_list=packages)
    trace += launch(10, 90, "completed") + lifecycle(20, "warm")
    assert startups(trace, "--process", PACKAGE) == [(PACKAGE, "warm", 80)]


def test_a_thin_config_gets_the_lines_that_it_lacks():
    """It has sched_switch, dalvik and the app's own slices, and nothing else."""
    trace = run(1, 50, APP) + call(2, 40, APP, "bindApplication", contention(5, 9, APP, APP + 1))
    text = analyze(trace).stdout
    for line in [
        "linux.process_stats",
        '"sched/sched_waking"',
        'categories: "am"',
        'categories: "wm"',
    ]:
        assert line in text
    assert "dalvik" not in text and "sched_switch" not in text
    assert "An app started" in health(trace)["startup_markers"]["text"]


def test_a_new_process_starts_cold_even_without_activity_start():
    steps = call(20, 30, APP, "bindApplication") + call(40, 50, APP, "activityResume")
    trace = processes(33) + launch(10, 60, "completed") + steps
    assert startups(trace) == [(PACKAGE, "cold", 50)]
