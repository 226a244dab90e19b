import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium")):
        pytest.skip("needs chromium")
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture
def browse(browser):
    """Open a page offline. The test fails if it asks the network for anything, or logs an error."""
    context, faults = browser.new_context(offline=True), []
    context.set_default_timeout(180_000)
    context.on(
        "request", lambda r: r.url.startswith(("file:", "data:", "blob:")) or faults.append(r)
    )
    context.on("console", lambda line: line.type == "error" and faults.append(line.text))
    context.on("weberror", lambda event: faults.append(event.error))
    context.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))

    def opened(path, width=1300):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 1300})
        page.goto(path.as_uri())
        page.locator("body[data-drawn]").wait_for()
        assert not faults
        return page

    yield opened
    context.close()
    assert not faults
