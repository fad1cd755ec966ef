import os

import pytest

# No program under test may find this machine's own tracing service.
for variable in ("PERFETTO_PRODUCER_SOCK_NAME", "PERFETTO_CONSUMER_SOCK_NAME"):
    os.environ[variable] = "/dev/null/no-service"


@pytest.hookimpl(trylast=True)
def pytest_unconfigure(config):
    """Ends the run with one line that counts the tests of every language."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter:
        counts = {outcome: len(reports) for outcome, reports in reporter.stats.items()}
        failed = counts.get("failed", 0) + counts.get("error", 0)
        print(f"{counts.get('passed', 0)} passed, {failed} failed")
