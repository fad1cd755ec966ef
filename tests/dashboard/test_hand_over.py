"""Handing an incident's trace to a stand-in for the Perfetto UI, on an origin of its own."""

import http.server
import threading

import pytest
from packages import TRACE, package

from server import Server

pytestmark = pytest.mark.heavy

expect = pytest.importorskip("playwright.sync_api").expect

# Like the real one, it is deaf until it has loaded.
UI = b"""<!doctype html><script>
function listen() {
  onmessage = ({data, source}) => {
    if (data === "PING") source.postMessage("PONG", "*");
    else window.got = {...data.perfetto, buffer: [...new Uint8Array(data.perfetto.buffer)]};
  };
}
</script>"""


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(UI)

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(tmp_path):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as ui:
        threading.Thread(target=ui.serve_forever, daemon=True).start()
        with Server(tmp_path, "--perfetto-ui", f"http://127.0.0.1:{ui.server_port}") as running:
            yield running
        ui.shutdown()


@pytest.fixture
def incident_page(server, visit):
    package_id = server.upload(package("one"))
    server.drain()
    return visit(server, dict(view="incident", id=package_id))


def open_ui(page):
    with page.expect_popup() as popup:
        page.get_by_role("button", name="Open in Perfetto").click()
    popup.value.wait_for_load_state()
    return popup.value


def test_the_ui_gets_the_trace_once_it_listens(incident_page):
    tab = open_ui(incident_page)
    expect(incident_page.locator(".actions")).to_contain_text("Opening…")
    tab.evaluate("listen()")
    got = tab.wait_for_function("window.got").json_value()
    assert bytes(got["buffer"]) == package("one")[TRACE]
    assert got["title"] == incident_page.locator("h1").inner_text()
    assert "#!/?visStart=" in tab.url


def test_a_ui_that_never_answers_is_reported(incident_page):
    open_ui(incident_page).close()
    expect(incident_page.locator(".actions")).to_contain_text("did not answer")
