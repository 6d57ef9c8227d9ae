import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Open a file in a new tab. A page may not raise an error, open a dialog or use the network."""
    trouble = []

    def open_page(address, **settings):
        page = browser.new_page(**settings)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda what: trouble.append(what))
        page.on("request", lambda r: r.url.startswith(("file:", "data:")) or trouble.append(r))
        page.goto(address if isinstance(address, str) else address.as_uri())
        return page

    yield open_page
    for context in browser.contexts:
        context.close()
    assert not trouble
