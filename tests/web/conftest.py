"""A real browser: Chromium, or with DECIDED_FIREFOX the Firefox at that path."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

FIREFOX = os.environ.get("DECIDED_FIREFOX")
CHROMIUM = os.environ.get("DECIDED_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
expect.set_options(timeout=20_000)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not (CHROMIUM or FIREFOX):
        pytest.skip("the browser tests need chromium on PATH, or its path in DECIDED_CHROMIUM")
    with sync_playwright() as playwright:
        home = {"HOME": str(tmp_path_factory.mktemp("browser")), "PATH": os.environ["PATH"]}
        if FIREFOX:
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=FIREFOX, env=home)
        else:
            yield playwright.chromium.launch(executable_path=CHROMIUM, env=home)


@pytest.fixture
def page(browser):
    """A test fails if a page throws, breaks its policy or asks for anything from elsewhere."""
    context, faults = browser.new_context(), []
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error))
    page.on("console", lambda said: "Failed to load" in said.text or faults.append(said.text))
    page.on(
        "request", lambda sent: sent.url.startswith(("http://127.0.0.1", "file:")) or faults.append(sent.url)
    )
    yield page
    context.close()
    assert faults == []
