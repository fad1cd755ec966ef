from urllib.parse import urlencode

import pytest
from harness import RELEASE
from made_up_fleet import incidents, upload_backdated
from tracing_service import PATIENCE

from server import Server

# The browser logs each refusal, and a test that causes one checks what the page makes of it.
REFUSAL = "Failed to load resource: the server responded with a status of 4"


@pytest.fixture(scope="session")
def fleet(tmp_path_factory):
    """A server that tests only read. It was sent `incidents`, of which `strong` count."""
    with Server(tmp_path_factory.mktemp("fleet")) as server:
        server.incidents = list(incidents())
        server.strong = [each for each in server.incidents if not each.is_weak]
        upload_backdated(server, server.incidents)
        yield server


@pytest.fixture
def empty(tmp_path):
    with Server(tmp_path) as server:
        yield server


@pytest.fixture
def new_page(browser):
    """An error, a breach of the policy or a request to another server fails the test. So ask for
    the server first: then it outlives the page, which may still be loading something."""
    from playwright.sync_api import expect

    expect.set_options(timeout=PATIENCE * 1000)
    contexts, faults = [], []

    def make(server, width=1280, **options):
        context = browser.new_context(viewport=dict(width=width, height=800), **options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("console", lambda line: line.text.startswith(REFUSAL) or faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(server.url) or faults.append(sent.url))
        return page

    yield make
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def visit(new_page):
    """Opens a view, signed in."""

    def open_view(server, query=(), token=None, **options):
        page = new_page(server, **options)
        login = dict(token=token or server.tokens["read"])
        # Playwright would use the connection again, perhaps just as the server hangs up.
        headers = {"Connection": "close"}
        assert page.request.post(f"{server.url}/login", data=login, headers=headers).ok
        page.goto(f"{server.url}/?{urlencode(query)}")
        page.wait_for_selector("main[aria-busy=false]")
        return page

    return open_view


@pytest.fixture
def screenshot():
    """Keeps it for a person to look at, and checks that nothing sticks out sideways."""

    def take(page, name):
        page.screenshot(path=RELEASE / f"screenshots/{name}.png", full_page=True)
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    return take
