"""Steps that the browser tests share."""

import pytest


def visit(page, server, path):
    page.goto(f"{server.base}{path}{'&' if '?' in path else '?'}token={server.token}")


def titles(page):
    return page.locator(".card:visible h3")


def look_again(page):
    """Makes the page ask the server now, as it does when its tab comes to the front."""
    page.evaluate("() => document.dispatchEvent(new Event('visibilitychange'))")


def top_of(locator):
    return locator.bounding_box()["y"]


def lose_replies(page, pattern):
    """Requests to these addresses reach the server, and their replies never reach the page."""
    if page.context.browser.browser_type.name == "firefox":
        pytest.skip("Playwright cannot pass on a request that it has stopped in Firefox")
    page.route(pattern, lambda route: (route.fetch(), route.abort()))
