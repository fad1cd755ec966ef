"""The read API over many incidents, on each back end."""

import collections
import json
import math
import random
import time
from dataclasses import dataclass

import pytest
from harness import ROOT
from packages import APP, METADATA, MS, START, TRACE, hex_id, package
from server_api import ask, fetch, set_analysis
from traces import packet
from tracing_service import PATIENCE, eventually

from server import Process

DAY = 86400
VERSIONS = ["1.9.0", "1.10.0-beta", "1.10.0"]
CHOICES = {
    "app_version": VERSIONS,
    "preset": ["light", "full"],
    "trigger": ["app_ui_jank", "app_hang"],
    "page": ["Feed", "<b>'Cart'</b> & é", None],
    "scenario": ["scroll", "tap"],
    "device": ["Acme One", "Acme Two", None],
}
IN_METADATA = {"preset": "trace_preset", "scenario": "scenario_id", "device": "device_model"}


@dataclass
class Incident:
    id: str
    labels: dict
    duration_ns: int
    is_weak: bool
    received_at: int


def send(server, packages, ages_s=()):
    """Each arrives that many seconds ago. Returns their ids, and the time that counts as now."""
    now = int(time.time())
    if ages_s:
        server.restart("--workers", 0)
    ids = [server.upload(files) for files in packages]
    for package_id, age in zip(ids, ages_s, strict=False):
        server.sql(
            f"UPDATE packages SET received_ms = {(now - age) * 1000} WHERE id = '{package_id}'"
        )
    if ages_s:
        server.restart()
    server.drain()
    return ids, now


def send_random(server, count=60):
    chance, drafts, packages = random.Random(7), [], []
    for number in range(count):
        labels = {name: chance.choice(values) for name, values in CHOICES.items()}
        work, slow_ms = chance.choice(["Decode", "Inflate"]), chance.randrange(20, 60)
        is_weak = chance.random() < 0.2
        metadata = {IN_METADATA.get(name, name): value for name, value in labels.items()}
        packages.append(package(number, work, slow_ms, is_weak, **metadata))
        drafts.append((labels | {"cause": f"slow:in {work}"}, slow_ms * MS, is_weak))
    ages = sorted((chance.randrange(3 * DAY) for _ in drafts), reverse=True)
    ids, now = send(server, packages, ages)
    return [
        Incident(id, *draft, now - age) for id, draft, age in zip(ids, drafts, ages, strict=True)
    ]


def figures(incidents):
    values = sorted(each.duration_ns for each in incidents if not each.is_weak)
    ranks = {"p50": 50, "p90": 90, "p95": 95, "p99": 99, "max": 100}
    return dict(
        count=len(values), measured=len(values), weak_count=len(incidents) - len(values)
    ) | {
        name: values[math.ceil(len(values) * percent / 100) - 1] if values else None
        for name, percent in ranks.items()
    }


def figures_by(incidents, key):
    groups = collections.defaultdict(list)
    for each in incidents:
        groups[key(each)].append(each)
    return {value: figures(group) for value, group in groups.items()}


def answered(rows, key):
    return {key(row): {name: row[name] for name in figures([])} for row in rows}


def listed(server, **parameters):
    ids, cursor = [], {}
    while True:
        page = ask(server, "packages", limit=7, **parameters, **cursor)
        ids += [each["id"] for each in page["packages"]]
        if not page["next"]:
            assert page["total"] == len(ids)
            return ids
        cursor = {"cursor": page["next"]}


def check_against(server, chosen, filter):
    for label in [*CHOICES, "cause"]:
        found = ask(server, "percentiles", by=label, **filter)
        assert found["all"] == figures(chosen)
        expected = figures_by(chosen, lambda each, label=label: each.labels[label])
        assert answered(found["groups"], lambda row: row["value"]) == expected
    causes = ask(server, "causes", **filter)["causes"]
    assert answered(causes, lambda row: row["cause"]["signature"]) == expected
    assert all(sum(row["daily_counts"]) == row["count"] for row in causes)
    for interval, length in [("hour", 3600), ("day", DAY)]:
        found = ask(server, "trends", interval=interval, by="page", **filter)
        busy = [point for point in found["points"] if point["count"] or point["weak_count"]]
        expected = figures_by(chosen, lambda each, n=length: each.received_at // n * n)
        assert answered(busy, lambda row: row["start_at"]) == expected
        totals = [
            sum(counts) for counts in zip(*(s["counts"] for s in found["series"]), strict=True)
        ]
        assert totals == [point["count"] for point in found["points"]]
    devices = ask(server, "labels", **filter)["labels"]["device"]
    counts = collections.Counter(each.labels["device"] for each in chosen)
    assert {row["value"]: row["count"] + row["weak_count"] for row in devices} == counts
    latest_first = chosen[::-1]
    assert listed(server, **filter) == [each.id for each in latest_first]
    weak = [each.id for each in latest_first if each.is_weak]
    assert listed(server, evidence="weak", **filter) == weak


def test_every_figure_equals_an_exact_calculation(server):
    incidents = send_random(server)
    start, stop = incidents[10].received_at, incidents[50].received_at
    filters = [{}, {"page": ""}, {"page": CHOICES["page"][1]}, {"device": "unheard of"}]
    for filter in [*filters, {"app_version": "1.10.0", "cause": "slow:in Decode"}]:
        wanted = {name: value or None for name, value in filter.items()}.items()
        check_against(server, [each for each in incidents if each.labels.items() >= wanted], filter)
    during = [each for each in incidents if start <= each.received_at < stop]
    check_against(server, during, {"from": start, "to": stop})
    assert [row["value"] for row in ask(server, "percentiles")["groups"]] == VERSIONS[::-1]
    weeks = ask(server, "trends", interval="week")["points"]
    assert {time.gmtime(point["start_at"])[3:7] for point in weeks} == {(0, 0, 0, 0)}
    assert len(ask(server, "trends", interval="hour", **{"from": 1})["points"]) == 1000


def test_a_cause_is_new_in_the_lowest_version_with_strong_evidence_of_it(server):
    def new(**filter):
        found = ask(server, "causes", only_new="true", **filter)
        return found["new_in"], [row["cause"]["title"] for row in found["causes"]]

    send(server, [package(1, "Old", app_version="1.9", page="Cart")])
    assert new() == (None, [])
    later = [package(2, "Old", app_version="1.10"), package(3, "Fresh", app_version="1.10")]
    send(server, [*later, package(4, "Fresh", weak=True, app_version="1.9")])
    assert new() == new(page="Feed") == new(app_version="1.10") == ("1.10", ["Time in Fresh"])
    assert new(app_version="1.9") == (None, [])


RISING_VERSIONS = [
    *["debug", "dev", "0.9", "v1.2", "1.10", "2.0 alpha", "2.0-Beta", "2.0-beta.2", "2.0-beta.10"],
    *["2.0rc1", "2.0.0-rc2", "2.0", "2.0 (345)", "2.0.1", "2.0.1+9", "2.0.1+10", "2026.1.1"],
    *["2026.09.1", "2026.10", "9" * 30, "1" + "0" * 30],
]


def test_versions_are_in_the_order_of_their_release(local):
    shuffled = random.Random(3).sample(RISING_VERSIONS, len(RISING_VERSIONS))
    send(local, [package(n, app_version=name) for n, name in enumerate([None, *shuffled])])
    found = [row["value"] for row in ask(local, "labels")["labels"]["app_version"]]
    assert found[::-1] == [None, *RISING_VERSIONS]


def test_a_stray_version_is_not_the_latest(local):
    def landmarks():
        labels, causes = ask(local, "labels"), ask(local, "causes", only_new="true")
        new = [row["cause"]["title"] for row in causes["causes"]]
        return labels["previous_version"], labels["latest_version"], causes["new_in"], new

    def release(version, work, count):
        send(local, [package((version, n, count), work, app_version=version) for n in range(count)])

    release("dev", "Fresh", 6)
    release("0.0.1", "Old", 1)
    release("1.0", "Old", 30)
    assert landmarks() == (None, "1.0", None, [])
    release("1.1", "Fresh", 5)
    release("1.0.5", "Old", 1)
    release("99", "Odd", 4)
    assert landmarks() == ("1.0", "1.1", "1.1", ["Time in Fresh"])
    release("99", "Odd", 1)
    assert landmarks() == ("1.1", "99", "99", ["Time in Odd"])


def test_weak_evidence_dates_no_cause(local):
    weak = [package(name, name, weak=True) for name in ("Inflate", "Doubtful")]
    _, now = send(local, [weak[0], package("a", "Inflate"), weak[1]], [25 * DAY, 20 * DAY, 0])
    strong, doubtful = ask(local, "causes")["causes"]
    assert strong["first_seen_at"] == strong["last_seen_at"] == now - 20 * DAY
    assert strong["daily_counts"] == [0] * 13 + [1]
    assert (doubtful["first_seen_at"], doubtful["last_seen_at"]) == (None, None)


def test_a_version_too_slow_for_its_runs_to_be_compared_is_a_regression(local):
    def release(version, slow_ms, work="DecodeFrame"):
        return [
            package((version, work, n), work, slow_ms + n, app_version=version) for n in range(10)
        ]

    mended = release("3", 30, "Mild") + release("3", 45) + release("4", 45)
    send(local, release("1", 30) + release("2", 120) + mended)
    found = ask(local, "compare", base="1", test="2")
    (slower,) = found["slower_causes"]
    assert (found["verdict"], slower["base_ns"], slower["test_ns"]) == (
        "regression",
        34 * MS,
        124 * MS,
    )
    assert (found["base"]["passed_over"], found["test"]["passed_over"]) == (0, 10)
    said = "10 of the test incidents were passed over"
    assert said in found["comparison"]["headline"] and said in found["comparison"]["notes"][0]
    page = fetch(local, "compare", base="1", test="2", format="html").body
    assert said.encode() in page and b'"base_ns":34000000,"test_ns":124000000}]},"report"' in page
    assert ask(local, "compare", base="2", test="1")["verdict"] == "no_evidence"
    assert ask(local, "compare", base="3", test="4")["slower_causes"] == []


def test_versions_are_compared_on_like_incidents_with_strong_evidence(server):
    def release(version, slow_ms, **more):
        return [
            package((version, slow_ms, n), slow_ms=slow_ms + n / 10, app_version=version, **more)
            for n in range(6)
        ]

    misleading = release("2", 55, weak=True) + release("2", 56, trigger="app_hang")[:4]
    misleading += release("2", 900)
    send(server, release("1", 30) + release("2", 30) + release("3", 45) + misleading)
    same = ask(server, "compare", base="1", test="2")
    assert (same["comparison"]["verdict"], same["trigger"]) == ("no_regression", "app_ui_jank")
    assert (same["comparison"]["used"], same["test"]["weak_count"]) == (dict(base=6, test=6), 6)
    (worst,) = ask(server, "compare", base="1", test="3")["comparison"]["regressions"]
    assert (worst["name"], worst["path"]) == ("DecodeFrame", ["Frame"])
    assert worst["delta_ns"] == pytest.approx(3 * 15 * MS)
    assert b"DecodeFrame" in fetch(server, "compare", base="1", test="3", format="html").body
    assert ask(server, "compare", base="1", test="9")["comparison"]["verdict"] == "no_evidence"


def test_a_new_cause_in_a_minority_is_a_regression_unless_it_may_be_chance(local):
    usual = [package(n, app_version="1" if n < 60 else "2") for n in range(80)]
    send(local, [*usual, package("stray", "Inflate", app_version="2")])
    assert ask(local, "compare", base="1", test="2")["verdict"] == "no_regression"
    send(local, [package(("new", n), "Inflate", app_version="2") for n in range(6)])
    found = ask(local, "compare", base="1", test="2")
    assert (found["verdict"], found["comparison"]["verdict"]) == ("regression", "no_regression")
    assert [(row["cause"]["title"], row["count"]) for row in found["new_causes"]] == [
        ("Time in Inflate", 7)
    ]
    assert ask(local, "compare", base="2", test="1")["verdict"] == "no_regression"
    assert ask(local, "compare", base="0", test="2")["verdict"] == "no_evidence"


@pytest.mark.heavy
def test_the_report_works_in_its_sandbox(local, browser):
    (package_id,), _ = send(local, [package("a", work="Unmistakable")])
    with browser.new_page(
        extra_http_headers={"Authorization": f"Bearer {local.tokens['read']}"}
    ) as page:
        errors = []
        page.set_default_timeout(PATIENCE * 1000)
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(f"{local.url}/v1/packages/{package_id}/report")
        page.get_by_text("Unmistakable").first.wait_for()
        assert (errors, page.evaluate("window.origin")) == ([], "null")


def test_an_incident_has_its_files_and_its_report(server):
    files = package("a", work="Unmistakable")
    (package_id,), _ = send(server, [files])
    sizes = {row["name"]: row["bytes"] for row in ask(server, f"packages/{package_id}")["files"]}
    assert sizes == {name: len(content) for name, content in files.items()}
    for name, content in files.items():
        answer = fetch(server, f"packages/{package_id}/files/{name}")
        assert answer.body == content and "attachment" in answer.headers["Content-Disposition"]
    assert fetch(server, f"packages/{package_id}/trace").body == files[TRACE]
    report = fetch(server, f"packages/{package_id}/report")
    assert b"Unmistakable" in report.body and "sandbox" in report.headers["Content-Security-Policy"]
    ask(server, f"packages/{package_id}/files/secret.key", expect=404)
    ask(server, f"packages/{hex_id('b')}", expect=404)
    specification = (ROOT / "src/server/openapi.yaml").read_bytes()
    assert server.call("GET", "/openapi.yaml").body == specification


def test_an_incident_is_shown_though_its_files_cannot_be_read(local):
    (package_id,), _ = send(local, [package("a")])
    whole = ask(local, f"packages/{package_id}")
    assert whole["files_error"] is None
    (blob,) = local.backend.blob_paths()
    for spoil in [lambda: blob.write_bytes(blob.read_bytes()[:-9]), blob.unlink]:
        spoil()
        found = ask(local, f"packages/{package_id}")
        assert found["files_error"] and found | dict(files_error=None) == whole | dict(files=[])
        for below in ["trace", "report"]:
            ask(local, f"packages/{package_id}/{below}", expect=503)


def test_a_package_that_shrinks_with_its_log_stays_readable(local):
    files = package("a")
    files[TRACE] += packet(timestamp=START, sequence=1, trigger=dict(name="x" * 100_000)) * 100
    files["log_excerpt.txt"] += random.Random(1).randbytes(80_000).hex().encode()
    (package_id,), _ = send(local, [files], [2 * DAY])
    local.restart("--log-days", 1, "--sweep-seconds", 1)
    eventually(lambda: local.sql("SELECT has_log FROM packages") == [(0,)])
    assert ask(local, f"packages/{package_id}")["files_error"] is None
    assert fetch(local, f"packages/{package_id}/trace").body == files[TRACE]
    fetch(local, f"packages/{package_id}/report")


def test_packages_that_wait_or_were_rejected_are_listed_apart(server):
    rejected, _ = send(server, [package(n) | {TRACE: b"words"} for n in range(9)])
    server.restart("--workers", 0)
    pending = server.upload(package("waits"))
    assert listed(server, status="rejected") == rejected[::-1]
    assert (listed(server, status="pending"), listed(server)) == ([pending], [])
    server.sql(f"UPDATE packages SET received_ms = 5000 WHERE id = '{rejected[0]}'")
    assert listed(server, status="rejected", to=6, **{"from": 5}) == rejected[:1]
    assert listed(server, status="rejected", **{"from": 6}) == rejected[:0:-1]
    assert listed(server, status="rejected", to=5) == listed(server, status="pending", to=6) == []


def test_an_app_exists_while_it_has_a_package_or_a_token(server):
    send(server, [package("a"), package("b", package_name="org.gone", device_id=hex_id("gone"))])
    assert server.call("DELETE", f"/v1/devices/{hex_id('gone')}", "admin").status == 200
    for app in ["com.exmaple.app", "org.gone"]:
        set_analysis(server, app, expect=404)
        ask(server, "packages", expect=404, app=app, status="pending")
        for path in ["packages", "labels", "percentiles", "causes", "trends", "analysis"]:
            assert "that app" in ask(server, path, expect=404, app=app)["error"]
    assert server.call("PUT", "/v1/analysis?app=", "admin", {}).status in (400, 404)
    server.new_token("upload", "org.coming")
    set_analysis(server, "org.coming", summary_sql="SELECT 1")
    assert (ask(server, "causes", app="org.coming")["count"], ask(server, "causes")["count"]) == (
        0,
        1,
    )


def test_a_token_for_one_app_sees_nothing_of_another(server):
    other = dict(package_name="com.other", page="Secret", app_version="9")
    bad = package("bad", **other) | {TRACE: b"words"}
    (own, foreign, _), _ = send(server, [package("own"), package("x", "Secret", **other), bad])
    token = server.new_token("read", APP)
    for path in ["packages", "labels", "percentiles", "causes", "trends"]:
        assert "Secret" not in json.dumps(ask(server, path, token))
        assert "name one with app=" in ask(server, path, expect=400)["error"]
        ask(server, path, token, expect=403, app="com.other")
    assert listed(server, token=token, device_id=hex_id("device")) == [own]
    assert listed(server, token=token, status="rejected") == []
    assert ask(server, "compare", token, base="8.12.0", test="9")["test"]["count"] == 0
    for below in ["", "/trace", "/report", f"/files/{METADATA}"]:
        ask(server, f"packages/{foreign}{below}", token, expect=404)


def test_a_deleted_device_leaves_the_figures_of_every_server(server):
    peer = Process(server, "run", "--workers", 0).start()

    def pages(port):
        found = server.call("GET", "/v1/percentiles?by=page", port=port).json
        return {row["value"]: (row["count"], row["max"]) for row in found["groups"]}

    private = package("p", "Private", 90, device_id=hex_id("leaves"), page="Private")
    packages = [*(package(n) for n in range(20)), private]
    send(server, packages)
    server.upload(packages[0], status=200)
    assert pages(peer.port) == pages(None) == {"Feed": (20, 30 * MS), "Private": (1, 90 * MS)}
    assert server.call("DELETE", f"/v1/devices/{hex_id('leaves')}", "admin").status == 200
    assert pages(peer.port) == pages(None) == {"Feed": (20, 30 * MS)}
    assert "Private" not in json.dumps([ask(server, "causes"), ask(server, "labels")])
    counts = [
        server.sql(f"SELECT COUNT(*) FROM {name}") for name in ("incidents", "incident_details")
    ]
    assert counts == [[(20,)], [(20,)]]
    server.restart()
    assert pages(None) == {"Feed": (20, 30 * MS)}


def test_figures_outlive_traces_until_their_own_time_is_up(server):
    packages = [package(n, app_version=str(n % 2)) for n in range(4)]
    ids, _ = send(server, packages, [4 * DAY, 4 * DAY, 2 * DAY, 2 * DAY])
    server.restart("--trace-days", 1, "--log-days", 1, "--sweep-seconds", 1)
    eventually(lambda: server.sql("SELECT COUNT(blob) FROM packages") == [(0,)])
    assert ask(server, "percentiles")["all"]["count"] == 4
    assert ask(server, "compare", base="0", test="1")["comparison"]["used"] == dict(base=2, test=2)
    found = ask(server, f"packages/{ids[0]}")
    assert found["files"] == [] and found["detail"]["blame"]
    for below in ["trace", "report"]:
        ask(server, f"packages/{ids[0]}/{below}", expect=410)
    server.restart("--aggregate-days", 3, "--sweep-seconds", 1)
    eventually(lambda: ask(server, "percentiles")["all"]["count"] == 2)
    assert listed(server) == [ids[3], ids[2]]
    assert server.sql("SELECT COUNT(*) FROM incident_details") == [(2,)]


BAD_PARAMETERS = [
    ("packages", dict(version="1"), "version"),
    ("packages", dict(limit=0), "limit must be from 1 to 200"),
    ("packages", dict(cursor="x"), "cursor"),
    ("packages", dict(status="gone"), "analysed, pending, rejected"),
    ("packages", dict(status="rejected", app_version="1"), "app_version"),
    ("packages", dict(status="pending", evidence="weak"), "evidence"),
    ("percentiles", dict(by="colour"), "by must be one of app_version"),
    ("percentiles", dict(metric="nope"), "no incident has that metric"),
    ("causes", {"from": 5, "to": 4}, "from is after to"),
    ("trends", {"to": 10**30}, "to"),
    ("compare", dict(base="1"), "test must name a version"),
    ("compare", dict(base="1", test="1"), "the same version"),
]


def test_an_empty_fleet_answers_and_bad_parameters_are_named(server):
    check_against(server, [], {})
    for path, parameters, cause in BAD_PARAMETERS:
        assert cause in ask(server, path, expect=400, **parameters)["error"]
