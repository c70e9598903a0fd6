"""Passages in the HTTP API and on the page."""

import pytest
from playwright.sync_api import expect

from helpers.browsing import look_again, visit

pytestmark = pytest.mark.slow
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
MESSAGE = (
    f"Retry <b>payments</b>\n\nThe bank drops calls. {'More is said here. ' * 50}Use {TOKEN} at the end."
)


def test_the_api_gives_each_passage_cut_and_whole(repo, server):
    repo.write("a.py", "x = 1\n")
    repo.commit(MESSAGE)
    for asked in ("Why retry payments?", "a.py:1"):
        [found] = server.get("/api/passages", q=asked)["passages"]
        assert ("at the end" in found["text"], "at the end" in found["whole"]) == (False, True)
        assert TOKEN not in found["whole"]
    assert server.get("/api/passages", 400)["details"]["field"] == "q"


def test_a_search_shows_passages_and_an_opened_one_stays_open(repo, server, page):
    repo.commit(MESSAGE)
    visit(page, server, "/")
    page.get_by_label("Search").fill("why retry payments")
    page.locator(".passage summary", has_text="Retry <b>payments</b>").click()
    repo.write("a.py", "# Retry payments, because it is cheap.\n")
    look_again(page)
    expect(page.locator(".passage")).to_have_count(2)
    expect(page.locator(".passage[open] pre")).to_contain_text("at the end")
