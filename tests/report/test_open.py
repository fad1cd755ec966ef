"""`vivace open`, with the test in the place of the UI. No request goes to the UI's address."""

import http.client
import os
import random
import re
import socket
from urllib.parse import urlsplit

import pytest
from handover import opening
from harness import vivace
from tracing_service import eventually

UI = "http://ui.test:8000"
CONTENT = random.Random(1).randbytes(1000) * 30_000


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    path = tmp_path_factory.mktemp("open") / "my tråce#1&.pftrace"
    path.write_bytes(CONTENT)
    return path


def source_of(link):
    return urlsplit(link.partition("#!/?url=")[2])


def ask(link, method="GET", path=None, **headers):
    source = source_of(link)
    assert source.hostname == "127.0.0.1"
    connection = http.client.HTTPConnection(source.netloc, timeout=60)
    connection.request(method, path or source.path, headers=headers)
    return connection.getresponse()


def test_the_ui_gets_the_file_once(trace):
    with opening(trace, f"{UI}/v50", "--no-browser") as (process, link):
        source = r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/my_tr__ce_1_\.pftrace"
        assert re.fullmatch(rf"{UI}/v50/#!/\?url={source}", link)
        # Browsers open connections that they never use.
        with socket.create_connection(("127.0.0.1", source_of(link).port)):
            preflight = ask(link, "OPTIONS", Origin=UI)
            assert preflight.getheader("Access-Control-Allow-Private-Network") == "true"
            response = ask(link, Origin=UI)
            assert response.getheader("Access-Control-Allow-Origin") == UI
            assert response.read() == CONTENT
            assert process.wait(60) == 0


def test_nobody_else_gets_anything(trace):
    with opening(trace, UI, "--no-browser") as (process, link):
        source = source_of(link)
        folder, name = source.path.rsplit("/", 1)
        for response in [
            ask(link),
            ask(link, Origin="http://other.test:8000"),
            ask(link, Origin=f"{UI}0"),
            ask(link, Origin="null"),
            ask(link, Origin=UI, Host=f"other.test:{source.port}"),
            ask(link, "POST", Origin=UI),
            ask(link, "POST", "/status", Origin=UI),
            ask(link, path=f"/{name}", Origin=UI),
            ask(link, path=f"/{'0' * 32}/{name}", Origin=UI),
            ask(link, path=f"{folder}/../{name}", Origin=UI),
            ask(link, path=source.path + "x" * 1000, Origin=UI),
        ]:
            assert (response.status, response.read()) == (404, b"")
            assert response.getheader("Access-Control-Allow-Origin") is None
        assert process.poll() is None
        # This fails if it listens on every address.
        socket.create_server(("127.0.0.2", source.port)).close()


def test_an_abandoned_transfer_can_be_repeated(trace):
    with opening(trace, UI, "--no-browser") as (process, link):
        ask(link, Origin=UI).close()
        assert ask(link, Origin=UI).read() == CONTENT
        assert process.wait(60) == 0


def test_the_browser_is_given_the_link(trace, tmp_path):
    browser, seen = tmp_path / "browser", tmp_path / "seen"
    browser.write_text(f'#!/bin/sh\nprintf %s "$1" >{seen}.new && mv {seen}.new {seen}\n')
    browser.chmod(0o755)
    with opening(trace, UI, env=os.environ | {"BROWSER": str(browser)}) as (_, link):
        eventually(seen.exists)
        assert seen.read_text() == link


def test_it_gives_up_and_says_why(trace, tmp_path):
    missing = os.environ | {"BROWSER": str(tmp_path / "none")}
    with opening(trace, UI, "--timeout", "100ms", env=missing) as (process, _):
        assert process.wait(60) == 2
        assert re.search("open the link yourself.*did not fetch", process.stderr.read(), re.DOTALL)


def test_bad_usage(trace, tmp_path):
    (tmp_path / "empty").touch()
    os.mkfifo(tmp_path / "pipe")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        for arguments, message in [
            ([tmp_path / "missing"], "No such file"),
            ([tmp_path / "empty"], "is empty"),
            ([tmp_path / "pipe"], "not a regular file"),
            ([tmp_path], "not a regular file"),
            ([trace, "--port", taken.getsockname()[1]], "already in use"),
            ([trace, "--port", 65536], "not from 0 to 65535"),
            ([trace, "--ui", "ui.test"], "not an address"),
            ([], "takes one trace"),
        ]:
            done = vivace("open", "--no-browser", "--ui", UI, "--port", 0, *arguments, status=2)
            assert message in done.stderr and not done.stdout
