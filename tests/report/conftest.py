import pytest


@pytest.fixture
def show(browser):
    """Opens a report. An error, a breach of its policy or any other request fails the test."""
    pages, faults = [], []

    def open_page(path, width=1280, **options):
        page = browser.new_page(viewport=dict(width=width, height=800), **options)
        page.on("pageerror", faults.append)
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda sent: sent.url == path.as_uri() or faults.append(sent.url))
        page.goto(path.as_uri())
        page.wait_for_selector("h1")
        pages.append(page)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert not faults
