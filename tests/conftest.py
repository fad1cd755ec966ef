import os

import pytest
from harness import require_program

# No program under test may find this machine's own tracing service.
for variable in ("PERFETTO_PRODUCER_SOCK_NAME", "PERFETTO_CONSUMER_SOCK_NAME"):
    os.environ[variable] = "/dev/null/no-service"


@pytest.fixture(scope="session")
def browser():
    """Playwright allows one at a time, so all tests share it."""
    from playwright.sync_api import sync_playwright

    # Nothing that the browser does on its own may leave the machine.
    arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=require_program("chromium"), args=arguments
        )


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    """Ends the run with one line that counts the tests of every language."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter:
        counts = {outcome: len(reports) for outcome, reports in reporter.stats.items()}
        failed = counts.get("failed", 0) + counts.get("error", 0)
        print(f"{counts.get('passed', 0)} passed, {failed} failed")
