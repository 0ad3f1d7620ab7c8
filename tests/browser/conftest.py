import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

# The shell is Chromium without its windows, and opens a page for a fraction of the work.
CHROMIUM_NAMES = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome", "chrome")

REPORT_VIOLATIONS = """addEventListener("securitypolicyviolation", (event) =>
    reportError(new Error(`${event.effectiveDirective} forbids ${event.blockedURI} in ${event.documentURI}`)))"""

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    """Closed before other tests run: Django refuses the database while Playwright's event loop runs."""
    path = next(filter(None, map(shutil.which, CHROMIUM_NAMES)), None)
    if not path:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-quic"])


@pytest.fixture
def new_page(browser):
    """Opens a page in a browser profile of its own, logged in as a client from `tests.live` if given one.

    An uncaught error, or anything that the content security policy forbids, fails the test.
    """
    contexts, errors = [], []

    def open_page(client=None, **options):
        context = browser.new_context(
            **{"viewport": {"width": 1280, "height": 800}, "locale": "en-GB"} | options
        )
        contexts.append(context)
        context.add_init_script(REPORT_VIOLATIONS)
        context.on("weberror", lambda event: errors.append(event.error))
        if client:
            url = str(client.base_url)
            context.add_cookies(
                [{"name": name, "value": value, "url": url} for name, value in client.cookies.items()]
            )
        return context.new_page()

    yield open_page
    for context in contexts:
        context.close()
    assert not errors
