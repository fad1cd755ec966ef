"""Each view shows the figures of the incidents that the server was sent."""

import math
from collections import Counter

import pytest
from made_up_fleet import DAY_S
from packages import APP, TRACE, hex_id, package
from tracing_service import eventually

pytestmark = pytest.mark.heavy

expect = pytest.importorskip("playwright.sync_api").expect


def rows_of(page, title):
    rows = page.get_by_role("table", name=title).locator("tbody tr")
    return [row.locator("td").all_inner_texts() for row in rows.all()]


def percentile(incidents, rank):
    """As the page writes it. A frame is 2 ms longer than the work in it."""
    times = sorted(each.ms + 2 for each in incidents)
    return f"{times[math.ceil(rank / 100 * len(times)) - 1]:.1f}\xa0ms"


def has_heading(page, text):
    expect(page.locator("h1")).to_have_text(text)


def test_the_commonest_and_the_new_problems(fleet, visit):
    page = visit(fleet)
    has_heading(page, f"{len(fleet.strong)} incidents")
    counts = Counter(each.problem for each in fleet.strong)
    rows = rows_of(page, "By dominant cause")
    assert [int(row[1]) for row in rows] == sorted(counts.values(), reverse=True)
    assert "Image.decode" in rows[0][0]
    assert rows[0][4] == percentile([each for each in fleet.strong if each.problem == "decode"], 50)
    assert [int(row[1]) for row in rows if row[0].endswith("New")] == [counts["lock"]]
    expect(page.locator("#new h2")).to_have_text("New in 8.13.0")
    expect(page.locator("#new li")).to_have_count(1)

    page.get_by_label("Version").select_option("8.12.0")
    expect(page.locator(".headline")).to_contain_text("8.12.0 has no new problem.")


def test_from_a_new_problem_to_an_incidents_report_and_files(fleet, visit):
    page = visit(fleet)
    page.locator("#new a").click()
    expect(page.locator(".headline")).to_contain_text("It is new in 8.13.0.")
    locks = [each for each in fleet.strong if each.problem == "lock"]
    by_device = {row[0]: int(row[1]) for row in rows_of(page, "By device")}
    assert by_device == Counter(each.device for each in locks)

    page.locator("#latest tbody a").first.click()
    expect(page.locator(".eyebrow")).to_contain_text(hex_id(locks[-1].number))
    expect(page.locator("#findings")).to_contain_text("held by worker")
    expect(page.locator("#flame-graph .frame").first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("link", name=TRACE).click()
    assert download.value.path().read_bytes() == locks[-1].package()[TRACE]
    with page.expect_download() as download:
        page.get_by_role("link", name="Save the report").click()
    assert download.value.path().read_text().startswith("<!doctype html>")


def test_paging_lists_each_incident_once(fleet, visit):
    page = visit(fleet, dict(view="incidents", page="Feed"))
    wanted = [each for each in fleet.strong if each.problem not in ("inflate", "parse")]
    listed = []
    for _ in range(math.ceil(len(wanted) / 50)):
        if listed:
            page.get_by_role("link", name="Older").click()
            expect(page.locator(f"a[href$='{listed[-1]}']")).to_have_count(0)
        listed += page.locator("tbody a").evaluate_all("all => all.map(a => a.href.slice(-32))")
    assert listed == [hex_id(each.number) for each in reversed(wanted)]
    expect(page.get_by_role("link", name="Older")).to_have_count(0)


def test_weak_evidence_is_apart_and_says_why(fleet, visit):
    page = visit(fleet)
    weak = len(fleet.incidents) - len(fleet.strong)
    expect(page.locator(".tiles .weak")).to_have_text(str(weak))
    page.locator(".tiles .weak").click()
    has_heading(page, f"{weak} incidents")
    page.locator("tbody a").first.click()
    expect(page.locator(".tiles").first).to_contain_text("Weak")
    expect(page.locator(".health").first).to_contain_text("Weak evidence")


def test_percentiles_by_a_label(fleet, visit):
    page = visit(fleet, dict(view="percentiles"))
    assert [row[0] for row in rows_of(page, "By version")] == ["8.13.0", "8.12.0", "8.11.2"]
    page.get_by_role("link", name="Device").click()
    has_heading(page, "Duration by device")
    rows = rows_of(page, "By device")
    assert len(rows) == 4
    for device, _, _, *ranks, _ in rows:
        its = [each for each in fleet.strong if each.device == device]
        assert ranks == [percentile(its, rank) for rank in (50, 90, 95, 99, 100)]


def test_version_against_version(fleet, visit):
    page = visit(fleet, dict(view="versions"))
    expect(page.get_by_label("Base")).to_have_value("8.12.0")
    latest = [each for each in fleet.strong if each.version == "8.13.0"]
    share = sum(each.problem == "lock" for each in latest) / len(latest)
    assert rows_of(page, "Share of the incidents")[0][1:3] == ["0%", f"{share:.0%}"]
    expect(page.locator(".headline")).to_contain_text(f"is new, and in {share:.0%}")
    expect(page.locator(".tiles dd").first).to_have_text("Regression")
    page.get_by_label("Base").select_option("8.13.0")
    has_heading(page, "The same version")


def test_a_method_that_a_version_made_slower(empty, visit):
    for number in range(12):
        version, ms = ("2.10", 60) if number % 2 else ("2.9", 30)
        empty.upload(package(number, slow_ms=ms + number / 10, app_version=version))
    empty.drain()
    page = visit(empty, dict(view="versions"))
    has_heading(page, "2.10 against 2.9")
    expect(page.locator("#verdict .badge")).to_have_text("Regression")
    expect(page.locator("#regressions h3")).to_have_text("DecodeFrame")


def test_a_far_slower_version_is_named_whatever_strays_there_are(empty, visit, screenshot):
    for number, version in enumerate(["1.0", "1.1"] * 8 + ["dev", "1.0.5", "99"]):
        slow_ms = 120 if version == "1.1" else 30
        empty.upload(package(number, slow_ms=slow_ms, app_version=version))
    empty.drain()
    page = visit(empty, dict(view="versions"))
    has_heading(page, "1.1 against 1.0")
    expect(page.locator(".tiles dd").first).to_have_text("Regression")
    expect(page.locator(".headline")).to_contain_text("DecodeFrame lasts longer: typically 120")
    expect(page.locator("#verdict")).to_contain_text("8 of the test incidents were passed over")
    expect(page.locator("#verdict")).not_to_contain_text("0 and 0")
    screenshot(page, "slower-version")


def test_versions_that_cannot_be_compared_say_why(empty, visit):
    empty.upload(package("a", app_version="1"))
    empty.upload(package("b", app_version="2", weak=True))
    empty.drain()
    page = visit(empty, dict(view="versions"))
    expect(page.locator(".tiles dd").first).to_have_text("No evidence")
    expect(page.locator(".headline")).to_contain_text("no test traces")


def test_the_address_holds_the_state(fleet, visit):
    page = visit(fleet, dict(view="incidents"))
    page.get_by_label("Device").select_option("Bolt 5")
    bolts = [each for each in fleet.strong if each.device == "Bolt 5"]
    has_heading(page, f"{len(bolts)} incidents")
    page.get_by_label("Version").select_option("8.11.2")
    both = f"{sum(each.version == '8.11.2' for each in bolts)} incidents"
    has_heading(page, both)
    page.reload()
    has_heading(page, both)
    page.go_back()
    has_heading(page, f"{len(bolts)} incidents")
    page.get_by_role("link", name="Clear").click()
    has_heading(page, f"{len(fleet.strong)} incidents")


def test_by_keyboard_from_the_chart_to_an_incident(fleet, visit):
    page = visit(fleet)
    page.get_by_label("Period").focus()
    page.keyboard.press("End")
    page.wait_for_selector(".picker.set")
    expect(page.get_by_label("Period")).to_be_focused()

    day = fleet.incidents[-1].received_s // DAY_S - 2
    that_day = [each for each in fleet.strong if each.received_s // DAY_S == day]
    page.locator(".steps").first.focus()
    for key in "ArrowLeft", "ArrowLeft":
        page.keyboard.press(key)
    assert sum(map(int, page.locator(".key b").all_inner_texts())) == len(that_day)
    page.keyboard.press("Enter")
    has_heading(page, f"{len(that_day)} incidents")
    for key in "j", "j", "j", "k", "Enter":
        page.keyboard.press(key)
    expect(page.locator(".eyebrow")).to_contain_text(hex_id(that_day[-2].number))


@pytest.mark.parametrize(
    "query, heading",
    [
        (dict(page="Nowhere"), "No incident matches"),
        (dict(view="incidents", cause="none"), "No incident matches"),
        (dict(view="incident", id="missing"), "This cannot be shown"),
        (dict(view="percentiles", by="colour"), "This cannot be shown"),
    ],
)
def test_an_address_that_leads_nowhere_has_a_way_back(fleet, visit, query, heading):
    page = visit(fleet, query)
    has_heading(page, heading)
    page.locator(".headline a, .actions a").click()
    has_heading(page, f"{len(fleet.strong)} incidents")


@pytest.mark.parametrize("look, width, scheme", [("wide", 1280, "light"), ("phone", 390, "dark")])
def test_every_view_fits(fleet, visit, screenshot, look, width, scheme):
    page = visit(fleet, width=width, color_scheme=scheme)
    assert page.evaluate("getComputedStyle(document.body).colorScheme") == scheme
    screenshot(page, f"problems-{look}")
    for name, link in [("problem", "#new a"), ("incident", "#latest tbody a")]:
        page.locator(link).first.click()
        page.wait_for_selector("#latest" if name == "problem" else "#flame-graph")
        screenshot(page, f"{name}-{look}")
    for title in "Problems", "Incidents", "Percentiles", "Versions":
        page.get_by_role("link", name=title, exact=True).click()
        expect(page.locator("nav [aria-current]")).to_have_text(title)
        screenshot(page, f"{title.lower()}-{look}")


def test_a_metric_of_the_apps_own(empty, visit):
    sql = "SELECT MAX(dur) / 1e6 AS decode_ms FROM slice WHERE name = 'DecodeFrame'"
    empty.new_token("upload", APP)
    assert (
        empty.call("PUT", f"/v1/analysis?app={APP}", "admin", dict(summary_sql=sql)).status == 200
    )
    empty.upload(package("a", slow_ms=41))
    empty.drain()
    page = visit(empty)
    page.get_by_label("Metric").select_option("Decode")
    expect(page.locator(".tiles > *").first).to_have_text("Decode, p5040.0 ms")
    page.get_by_role("link", name="Incidents").click()
    has_heading(page, "1 incident")
    page.locator(".fixed a").click()
    expect(page.locator(".facts").last).to_have_text("Decode40.0 ms")


def test_an_incident_outlives_its_trace(empty, visit):
    package_id = empty.upload(package("a"))
    empty.drain()
    empty.restart("--sweep-seconds", 1, "--trace-days", 1e-5)
    eventually(lambda: empty.sql("SELECT has_trace FROM packages") == [(0,)])
    page = visit(empty, dict(view="incident", id=package_id))
    has_heading(page, "Time in DecodeFrame")
    expect(page.locator("main")).to_contain_text("The trace has expired")
    expect(page.get_by_role("button", name="Open in Perfetto")).to_have_count(0)
