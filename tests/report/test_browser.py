"""The report as a reader uses it, in Chromium."""

import http.server
import json
import re
import threading

import pytest
from handover import opening
from harness import ROOT, vivace
from pages import HOSTILE_NAMES, flat_trace, hostile, slow_start, write_page, write_runs
from traces import BEGIN, COUNTER, END, chrome, packet, thread_track, track_event

pytestmark = pytest.mark.heavy


@pytest.fixture(scope="module")
def analysis(tmp_path_factory):
    return write_page(tmp_path_factory.mktemp("analysis"), slow_start())


def compared(folder, sides, *options, status=1):
    vivace("compare", *sides, *options, "--html", folder / "report.html", status=status)
    return folder / "report.html"


@pytest.fixture(scope="module")
def comparison(tmp_path_factory):
    folder = tmp_path_factory.mktemp("comparison")
    return compared(
        folder, write_runs(folder), "--budget", "Db.open=25ms", "--budget", "View.draw=1s"
    )


def text(page, selector):
    return " ".join(page.locator(selector).first.inner_text().split())


def texts(page, selector):
    return [" ".join(each.split()) for each in page.locator(selector).all_inner_texts()]


def frame(page, name):
    return page.locator(".frame").filter(has=page.get_by_text(name, exact=True))


def share(page, name):
    return (
        frame(page, name).bounding_box()["width"] / page.locator(".flame").bounding_box()["width"]
    )


def near(value):
    return pytest.approx(value, abs=0.005)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).first.click()


def test_the_verdict_and_findings_come_first(show, analysis):
    page = show(analysis)
    assert text(page, "h1") == "Cold start in 200.0 ms"
    assert texts(
        page, "nav a"
    ) == "Findings|Startup|Flame graph|Methods|Threads|Contention|Health".split("|")
    assert page.locator(".findings li").first.bounding_box()["y"] < 400
    assert any(
        re.match("60.0 ms locks .* held by worker", each) for each in texts(page, ".findings li")
    )
    assert texts(page, ".parts .label")[:2] == ["Running", "Locks"]
    assert texts(page, ".timeline b") == ["bindApplication", "activityStart", "activityResume"]
    assert re.search(
        r"a\.Cache\.get.* 60.0 ms .* worker .*a\.Cache\.fill", text(page, "#contention tbody")
    )
    assert "No sign of lost" in text(page, "#health")


def test_widths_follow_time_and_a_click_zooms(show, analysis):
    page = show(analysis)
    assert share(page, "Config.parse") == near(40 / 185)
    frame(page, "Config.parse").click()
    assert (share(page, "Config.parse"), share(page, "Json.read")) == (near(1), near(0.25))
    assert not frame(page, "Db.open").count()
    assert "Wall 40.0 ms CPU 40.0 ms Self 30.0 ms" in text(page, ".details")
    press(page, "Reset zoom")
    press(page, "CPU")
    assert share(page, "Config.parse") == near(40 / 125)
    assert not frame(page, "Later.work").count()
    press(page, "Whole trace")
    assert share(page, "Later.work") == near(30 / 155)
    page.get_by_label("Thread", exact=True).select_option(label="worker (201)")
    assert texts(page, ".frame") == ["worker (201)", "Cache.fill"]


def test_the_keyboard_alone_is_enough(show, analysis):
    page = show(analysis)
    for _ in range(60):
        page.keyboard.press("Tab")
        if page.locator(".flame:focus").count():
            break
    for key, name in [
        ("ArrowDown", "activityResume"),
        ("ArrowRight", "bindApplication"),
        ("ArrowDown", "Config.parse"),
        ("ArrowLeft", "Config.parse"),
        ("Enter", "Config.parse"),
    ]:
        page.keyboard.press(key)
        assert text(page, ".details b") == text(page, ".frame.cursor") == name
    assert share(page, "Config.parse") == near(1)
    page.keyboard.press("Backspace")
    assert share(page, "Config.parse") == near(40 / 70)
    page.keyboard.press("Escape")
    assert share(page, "Config.parse") == near(40 / 185)
    page.keyboard.type("/cache.fill\n")
    assert text(page, ".details b").startswith("monitor contention")


def test_search_counts_nested_matches_once_and_crosses_threads(show, analysis):
    page = show(analysis)
    search = page.get_by_label("Search calls")
    search.fill("N*.")
    assert {"Config.parse", "Json.read"} < set(texts(page, ".frame.match"))
    assert text(page, ".found") == "2 paths, 100.0 ms (54%)"
    search.fill("(17*")
    assert text(page, ".found") == "1 path, 60.0 ms (32%)"
    search.fill("nowhere")
    assert text(page, ".found") == "No match"
    for name in "Cache.fill", "Later.work":
        page.locator("#methods").get_by_role("link", name=name, exact=True).click()
        assert text(page, ".flame:focus .cursor") == name


def test_calls_too_narrow_or_deep_to_draw_can_be_reached(show, tmp_path):
    depth = 20000
    nested = [
        dict(ph="X", name=f"f{n}", ts=n, dur=10**7 - 2 * n, pid=1, tid=1) for n in range(depth)
    ]
    tiny = dict(ph="X", name="tiny", ts=depth, dur=1, pid=1, tid=1)
    page = show(write_page(tmp_path, chrome(*nested, tiny)))
    assert page.locator(".frame.goes-on").count() == 1
    page.locator(".flame").focus()
    for _ in range(40):
        page.keyboard.press("ArrowDown")
    assert text(page, ".frame.cursor") == "f39"
    page.keyboard.type("/tiny\n")
    assert text(page, ".frame.cursor") == "tiny"


def test_tables_sort_filter_and_unfold(show, tmp_path):
    page = show(
        write_page(tmp_path, flat_trace([f"m{n:02}" for n in range(30)], lambda n: 20000 + 100 * n))
    )
    methods, names = page.locator("#methods"), "#methods td:first-child"
    assert texts(page, names)[:2] == ["caller", "m29"] and len(texts(page, names)) == 10
    for column, first, order in [
        ("Self", "m29", "descending"),
        ("Self", "caller", "ascending"),
        ("Name", "caller", "ascending"),
    ]:
        methods.get_by_role("button", name=column, exact=True).press("Enter")
        assert (texts(page, names)[0], texts(page, f"#methods [aria-sort={order}]")) == (
            first,
            [column],
        )
    methods.get_by_role("button", name="Show all 31").click()
    assert len(texts(page, names)) == 31
    methods.get_by_role("searchbox").fill("M1")
    assert texts(page, names) == [f"m{n}" for n in range(10, 20)]
    assert "CPU" not in text(page, "#methods thead") + text(page, ".controls")


def test_the_page_says_what_was_pruned(show, tmp_path):
    page = show(write_page(tmp_path, flat_trace([f"m{n}" for n in range(40000)], lambda _: 10)))
    assert "10,003 call paths with little time were pruned" in text(page, "#flame-graph")
    assert share(page, "(smaller paths, pruned)") == near(0.25)


def test_names_stay_text(show, tmp_path):
    page = show(write_page(tmp_path, hostile()))
    shown = [r"two\x0alines;x", "stray \ufffd\ufffd bytes", r"evil\u202egnp.exe"]
    plain = [name.decode() for name in HOSTILE_NAMES if name.isascii() and b"\n" not in name]
    assert set(texts(page, "#methods td:first-child")) == {*plain, *shown}
    assert set(plain) < set(page.locator(".frame").all_text_contents())
    assert "\u202e" not in page.locator("main").text_content()
    assert len(texts(page, "#methods td a")) == len(HOSTILE_NAMES)
    assert page.evaluate("[window.hacked, document.images.length]") == [None, 0]


@pytest.mark.parametrize("name", ["</script><img src=x onerror=window.hacked=1>", "<!--\u202e"])
def test_names_stay_text_in_a_comparison(show, tmp_path, name):
    page = show(compared(tmp_path, write_runs(tmp_path, name)))
    assert text(page, "#regressions h3") == name.replace("\u202e", r"\u202e")
    assert frame(page, text(page, "#regressions h3")).locator("b").inner_text() == "+15.0\xa0ms"
    assert page.evaluate("[window.hacked, document.images.length]") == [None, 0]


def test_a_long_name_leads_to_its_own_call(show, tmp_path):
    names = [f"{'Long<T>::' * 60}{end}" for end in ("first", "second")]
    page = show(write_page(tmp_path, flat_trace(names, lambda _: 20000)))
    page.locator("#methods").get_by_role("link", name=names[1]).press("Enter")
    assert text(page, ".details b").endswith("::second")


def test_the_policy_lets_nothing_else_run_or_load(browser, analysis, tmp_path):
    (tmp_path / "other.js").write_text("window.hacked = 1")
    planted = '<script>window.hacked = 1</script><script src="other.js"></script></body>'
    (tmp_path / "planted.html").write_text(analysis.read_text().replace("</body>", planted))
    with browser.new_page() as page:
        page.goto((tmp_path / "planted.html").as_uri())
        assert text(page, "h1") == "Cold start in 200.0 ms"
        assert page.evaluate("window.hacked") is None
        assert page.evaluate("fetch('data:,x').then(() => 'fetched', () => 'refused')") == "refused"


def test_a_regression_comes_with_its_runs_and_its_path(show, comparison):
    page = show(comparison)
    assert text(page, "h1") == "Regression"
    worst = text(page, "#regressions li")
    assert re.match(r"\+15\.\d ms \+7\d% Config.parse .* Called from App.start", worst)
    strips = page.locator("#regressions li").first.locator(".runs").all()
    base, test = (
        [dot.bounding_box()["x"] for dot in each.locator(".run").all()] for each in strips
    )
    assert len(base) == len(test) == 7
    assert sorted(base)[-2] < min(test) < max(base) < max(test)
    assert (
        strips[0]
        .locator(".run")
        .nth(4)
        .get_attribute("title")
        .endswith("base/4.pftrace: 80.0\xa0ms")
    )
    assert sorted(texts(page, "#budgets .badge")) == ["Over", "Within"]
    assert "Old.cleanup" in page.get_by_role("table", name="Vanished").inner_text()
    assert text(page, "#contention tbody").startswith("App.start 4.0 ms 4.0 ms")
    assert len(texts(page, "#health tbody tr")) == 10


def test_the_differential_flame_graph_shows_both_sides(show, comparison):
    page = show(comparison)
    assert text(page, ".details").startswith("Config.parse Wall 20.0 ms → 35.0 ms (+15.0 ms)")

    def colour(name):
        return frame(page, name).evaluate(
            f"frame => ({RGB})(getComputedStyle(frame).backgroundColor)"
        )

    red, green, blue = colour("Config.parse")
    assert red > blue + 80
    red, green, blue = colour("Old.cleanup")
    assert blue > red + 10
    assert max(colour("View.draw")) - min(colour("View.draw")) < 15
    press(page, "Test")
    assert share(page, "Config.parse") == near(35 / 115) and not frame(page, "Old.cleanup").count()
    press(page, "Base")
    assert share(page, "Config.parse") == near(20 / 106)


def test_other_verdicts(show, tmp_path):
    write_runs(tmp_path)
    base, one = tmp_path / "base", tmp_path / "base/0.pftrace"
    page = show(compared(tmp_path, ["--base", one, "--test", base / "3.pftrace"], status=0))
    assert text(page, "h1") == "No regression" and "weak evidence" in text(page, ".headline")
    (tmp_path / "empty").touch()
    page = show(compared(tmp_path, ["--base", base, "--test", tmp_path / "empty"], status=3))
    assert text(page, "h1") == "No evidence"
    assert "Left out" in text(page, "#health tbody tr") and not page.locator(".flame").count()


def test_probe_cost_is_shown(show, tmp_path):
    counter = dict(uuid=3, parent_uuid=2, name="vivace.probe_cost_ns", counter={})
    trace = packet(sequence=1, track_descriptor=dict(uuid=2, process=dict(pid=7, name="app")))
    trace += packet(sequence=1, track_descriptor=counter) + thread_track(1, 7, 7)
    trace += track_event(1, 3, COUNTER, counter_value=40)
    for ts in range(200, 200_200, 200):
        trace += track_event(ts, 1, BEGIN, "leaf", categories="jvm") + track_event(ts + 100, 1, END)
    page = show(write_page(tmp_path, trace))
    assert texts(page, "#probes tbody") == ["app 40.0 µs 1,000 40 ns", "leaf 40.0 µs 80.0 µs 1,000"]


def test_a_trace_without_slices(show, tmp_path):
    page = show(write_page(tmp_path, chrome(dict(ph="C", name="c", ts=1, pid=1, args=dict(v=1)))))
    assert not page.locator(".flame").count() and "Not recorded" in text(page, "#health")


RGB = """(...layers) => {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d");
  for (canvas.fillStyle of layers) canvas.fillRect(0, 0, 1, 1);
  return [...canvas.getImageData(0, 0, 1, 1).data].slice(0, 3);
}"""

# Each text whose contrast is below WCAG's 4.5, and the lightness of the page.
CONTRASTS = f"""() => {{
  const lightness = (...layers) => ({RGB})(...layers)
    .map((value) => (value > 10 ? ((value / 255 + 0.055) / 1.055) ** 2.4 : value / 3295))
    .reduce((sum, value, at) => sum + value * [0.2126, 0.7152, 0.0722][at], 0.05);
  const behind = (element) =>
    element ? [...behind(element.parentElement), getComputedStyle(element).backgroundColor] : [];
  const faint = [...document.querySelectorAll("nav *, main *")].filter((element) => {{
    const ratio = lightness(getComputedStyle(element).color) / lightness(...behind(element));
    return element.firstChild?.nodeType === Node.TEXT_NODE && ratio < 4.5 && ratio > 1 / 4.5;
  }});
  return [faint.map((element) => element.textContent), lightness(...behind(document.body))];
}}"""


@pytest.mark.parametrize("report", ["analysis", "comparison"])
def test_both_themes_are_legible(show, request, report):
    page = show(request.getfixturevalue(report), color_scheme="dark")
    faint, lightness = page.evaluate(CONTRASTS)
    assert not faint and lightness < 0.1
    press(page, "Dark theme")
    faint, lightness = page.evaluate(CONTRASTS)
    assert not faint and lightness > 0.9


@pytest.mark.parametrize("report", ["analysis", "comparison"])
def test_a_phone_needs_no_sideways_scrolling(show, request, report):
    page = show(request.getfixturevalue(report), width=340, has_touch=True)
    assert page.evaluate("document.documentElement.scrollWidth") == 340
    frame(page, "Config.parse").tap()
    assert share(page, "Config.parse") == near(1)
    assert page.locator(".details").evaluate("box => box.scrollHeight <= box.clientHeight")


class MockUi(http.server.BaseHTTPRequestHandler):
    """Fetches the `url` in its fragment, as the Perfetto UI does."""

    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"""<script>
          const url = new URLSearchParams(location.hash.split("?")[1]).get("url");
          window.loaded = fetch(url).then((reply) => reply.text(), () => "refused");
        </script>""")

    def log_message(self, *_):
        pass


def test_open_hands_the_trace_to_a_browser_only_at_the_right_origin(browser, tmp_path):
    (tmp_path / "t.json").write_text("[]" * 100000)
    servers = [http.server.ThreadingHTTPServer(("127.0.0.1", 0), MockUi) for _ in range(2)]
    ui, other = (f"http://127.0.0.1:{server.server_port}" for server in servers)
    for server in servers:
        threading.Thread(target=server.serve_forever, daemon=True).start()
    with (
        opening(tmp_path / "t.json", ui, "--no-browser") as (process, link),
        browser.new_page() as page,
    ):
        page.goto(link.replace(f"{ui}/#", f"{other}/#"))
        assert page.evaluate("window.loaded") == "refused"
        page.goto(link)
        assert page.evaluate("window.loaded") == "[]" * 100000
        assert process.wait(60) == 0
    for server in servers:
        server.shutdown()
        server.server_close()


def test_a_dictionary_adds_the_frames_that_are_not_complete(show, tmp_path):
    identity = dict(session_id=1, stream_id="<b>7</b>", frame_id=42)
    trace = chrome(dict(ph="X", name="DecodeFrame", ts=0, dur=2000, args=identity))
    dictionary = ROOT / "examples/player/phases.json"
    page = show(write_page(tmp_path, trace, "--dictionary", dictionary))
    section = text(page, "#evidence")
    assert "stream_id=<b>7</b> frame_id=42 partial no UploadTexture;RenderSubmit" in section
    assert "decode_max_ms 2 " in section


def test_a_cause_that_the_server_found_overrules_the_verdict(show, tmp_path):
    write_runs(tmp_path)
    path = compared(tmp_path, ["--base", tmp_path / "base", "--test", tmp_path / "base"], status=0)
    causes = dict(new_causes=[dict(cause=dict(title="Inflate"), count=6)])
    causes["slower_causes"] = [dict(cause=dict(title="Bind"), base_ns=10**7, test_ns=10**8)]
    path.write_text(
        path.read_text().replace('"report":', f'"causes":{json.dumps(causes)},"report":')
    )
    page = show(path)
    assert text(page, "h1") == "Regression"
    assert texts(page, "#causes li") == [
        "New Inflate is new, and in 6 incidents.",
        "Slower Bind lasts longer: typically 100.0 ms, up from 10.0 ms.",
    ]
