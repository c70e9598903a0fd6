"""The pages in a real browser."""

import os
import re

import pytest
from playwright.sync_api import expect

from helpers.browsing import titles
from helpers.histories import History
from helpers.serving import HOSTILE, serving
from helpers.transcripts import Claude

pytestmark = pytest.mark.slow

CUT_OFF = """() => [...document.querySelectorAll("nav a, button, summary, input, select")]
    .filter((each) => each.getBoundingClientRect().right > innerWidth).map((each) => each.outerHTML)"""


def test_the_timeline_filters_as_you_type_and_keeps_that_in_the_url(repo, server, page):
    repo.recorded("Store times in UTC", "--file", "src/clock/zone.py")
    repo.ask(text="Which queue?")
    page.goto(server.url)
    assert page.url == f"{server.base}/"
    expect(titles(page)).to_have_text(["Which queue?", "Store times in UTC"])
    page.keyboard.type("/ut")
    expect(titles(page)).to_have_text(["Store times in UTC"])
    page.get_by_label("Status").select_option("open")
    expect(page.get_by_text("No decision matches")).to_be_visible()
    assert page.url.endswith("/?q=ut&status=open")
    page.reload()
    expect(page.get_by_label("Status")).to_have_value("open")
    page.get_by_role("link", name="clear the filters").click()
    page.get_by_label("File or folder").fill("src/c")
    expect(page.locator("#files option").first).to_have_attribute("value", "src/clock/")
    page.get_by_label("File or folder").fill("zone.py")
    expect(page).to_have_url(re.compile("zone"))
    expect(titles(page)).to_have_text(["Store times in UTC"])
    page.get_by_label("File or folder").fill("src/clock/")
    page.keyboard.press("Enter")
    expect(titles(page)).to_have_text(["Store times in UTC"])
    page.locator(".chart .bar").click()
    expect(page).to_have_url(re.compile(r"file=src%2Fclock%2F&from=[-\d]+&to="))


def test_what_is_typed_survives_a_late_reply_a_late_script_and_clearing(repo, server, page):
    repo.recorded("Store times in UTC", "--file", "src/clock/zone.py")
    repo.ask(text="Which queue?")
    scripts, suggestions = [], []
    page.route("**/live/filters.js", lambda route: scripts.append(route))
    with page.expect_request("**/live/filters.js"):
        page.goto(server.url, wait_until="commit")
    page.get_by_label("Search").fill("queue")
    scripts[0].continue_()
    expect(titles(page)).to_have_text(["Which queue?"])

    page.route("**/api/files?prefix=&*", lambda route: suggestions.append(route))
    page.get_by_role("link", name="Clear the filters").click()
    page.get_by_label("File or folder").fill("src/c")
    offered = page.locator("#files option").first
    expect(offered).to_have_attribute("value", "src/clock/")
    with page.expect_response("**/api/files?prefix=&*"):
        suggestions[0].continue_()
    page.get_by_label("Search").fill("zone")
    expect(page).to_have_url(re.compile("q=zone"))
    assert (offered.get_attribute("value"), len(scripts)) == ("src/clock/", 1)
    page.unroute_all()

    page.get_by_label("File or folder").fill("")
    page.get_by_label("Search").fill("queue")
    page.keyboard.press("ArrowDown")
    expect(page.locator(".stop:focus")).to_have_text("Which queue?")

    page.locator(".chart .bar").wait_for()
    page.route("**/parts/chart*", lambda route: route.abort())
    page.get_by_label("Search").fill("utc")
    page.locator(".chart .bar").click()
    expect(page).to_have_url(re.compile(r"\?q=utc&from="))


def test_new_decisions_appear_without_a_reload_and_keys_open_them(repo, server, page):
    page.goto(server.url)
    expect(page.get_by_text("Nothing is decided yet")).to_be_visible()
    repo.recorded("First")
    expect(titles(page)).to_have_text(["First"])
    page.keyboard.press("j")
    repo.ask(text="Second?")
    expect(titles(page)).to_have_text(["Second?", "First"])
    expect(page.get_by_role("link", name="Needs an answer")).to_contain_text("1")
    page.keyboard.press("k")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Second?")
    page.keyboard.press("2")
    expect(page.locator("h1")).to_have_text("Needs an answer")


def test_a_long_timeline_grows_by_day(repo, server, page):
    repo.dated(**{f"q{n}": f"2026-03-{1 + n // 30:02}T10:{n:02}:00Z" for n in range(60)})
    page.goto(server.url)
    expect(titles(page)).to_have_count(50)
    page.get_by_text("Show more").click()
    expect(titles(page)).to_have_count(60)
    expect(page.locator(".day h2")).to_have_text(["2 Mar 2026", "1 Mar 2026"])


def test_a_question_is_answered_and_then_superseded(repo, server, page):
    decision_id = repo.ask("--option", "Two\r\nlines", "--option", "SQLite")
    marker = repo.ok("defer", decision_id, "--rationale", "Later", "--due", "2020-01-01")["marker"]
    repo.write(repo.mission / "plan.md", f"# Plan\n{marker}\n[NEEDS CLARIFICATION: Who pays?]\n")
    page.goto(server.url.replace("/?", "/waiting?"))
    expect(page.get_by_role("heading", name="Overdue")).to_be_visible()
    expect(page.locator("#findings")).to_contain_text("UNANCHORED_MARKER")
    page.locator("summary").click()
    page.get_by_label("Two").check()
    page.get_by_label("Why").fill("Half typed")
    repo.ask(key="other", text="Meanwhile?")
    expect(page.get_by_role("link", name="Meanwhile?")).to_be_visible()
    page.keyboard.type(", and whole")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("heading", name="Overdue")).to_be_hidden()
    shown = repo.ok("show", decision_id)
    assert [
        shown[key] for key in ("final_answer", "other_answer", "rationale", "resolved_by", "decided_by")
    ] == [*("Two\r\nlines", False, "Half typed, and whole", "Test", "human")]

    page.goto(f"{server.base}/decisions/{decision_id}")
    expect(page.locator(".chosen")).to_contain_text("Two")
    expect(page.locator(".source")).to_contain_text("kitty-specs/checkout/plan.md:2")
    page.get_by_text("Supersede", exact=True).click()
    page.get_by_label("Something else").check()
    page.get_by_label("Your own answer").fill("DuckDB")
    page.get_by_label("Why").fill(" ")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text('"Why" is blank')
    page.get_by_label("Why").fill("Reports")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".chain .stop")).to_have_text(["Two lines", "DuckDB"])


def test_rival_answers_stand_side_by_side_on_a_phone_and_can_be_settled(repo, server, page):
    decision_id = repo.disputed()
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(server.url.replace("/?", "/waiting?"))
    left, right = (rival.bounding_box() for rival in page.locator(".rival").all())
    assert (left["y"], left["x"] < right["x"]) == (right["y"], True)
    page.locator("summary").click()
    page.get_by_label("Stripe").check()
    page.get_by_label("Why").fill("We have an account")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("No question waits")).to_be_visible()
    assert repo.kinds() == []
    expect(page.locator(".note > div")).to_have_text("Settled: Stripe")
    page.locator(".note a").click()
    expect(page.locator("header .badge")).to_have_text("resolved")
    page.goto(f"{server.base}/decisions/{decision_id}")
    expect(page.locator(".rival .strong")).to_have_text(["Adyen", "Stripe"])


def test_the_inbox_promotes_and_dismisses(repo, server, page):
    page.goto(server.url.replace("/?", "/inbox?"))
    expect(page.get_by_text("No project is being captured")).to_be_visible()
    repo.ok("project", "add")
    Claude(repo.root).answered("SQLite").answered("Redis", "Which cache?", "toolu_2")
    page.get_by_role("button", name="Look for new answers").click()
    expect(titles(page)).to_have_count(2)
    page.get_by_role("button", name="Dismiss", exact=True).first.dblclick(delay=100)
    expect(titles(page)).to_have_text(["Which database?"])
    page.locator("summary", has_text="Promote").click()
    page.get_by_label("Into the mission").fill("checkout")
    page.get_by_role("button", name="Write to the ledger").click()
    expect(page.get_by_text("Nothing waits")).to_be_visible()
    page.goto(f"{server.base}/decisions/{repo.listed('--mission', 'checkout')[0]}")
    expect(page.locator("blockquote")).to_have_text("SQLite")
    expect(page.get_by_text("Turn 1")).to_be_visible()


def test_stored_text_stays_text_and_fits_a_phone(repo, server, page, tmp_path):
    text = f"{HOSTILE} {'W' * 200}\u202e"
    details = "--option", text, "--tag", text, "--file", text.replace("/", ""), "--actor", text
    decision_id = repo.ask(*details, text=text)
    repo.ok("defer", decision_id, "--rationale", text)
    repo.ok("project", "add", "--name", text)
    Claude(repo.root).answered(text, text, note=text)
    repo.ok("capture")
    History(repo.root).commit(text, f"src/{'W' * 200}.py", author="W" * 200).save()
    feature = next(each for each in repo.built() if each["commits"])["feature_id"]
    repo.ok("export", "--format", "html", "--out", tmp_path / "site")
    page.set_viewport_size({"width": 320, "height": 740})
    page.goto(server.url)
    served = [f"{server.base}{path}" for path in ("/", "/waiting", "/inbox", f"/decisions/{decision_id}")]
    served += [f"{server.base}/features", f"{server.base}/features/{feature}", f"{server.base}/diff"]
    for url in [*served, *(path.as_uri() for path in tmp_path.glob("site/**/*.html"))]:
        page.goto(url)
        expect(page.locator("main")).to_contain_text(HOSTILE)
        assert "\u202e" not in page.locator("main").inner_text()
        assert page.locator("main img, main script").count() == 0
        assert page.evaluate("() => document.documentElement.scrollWidth") <= 320, url
        assert page.evaluate(CUT_OFF) == [], url


@pytest.mark.skipif("DECIDED_FIREFOX" in os.environ, reason="Firefox cannot be told the system's theme")
def test_the_theme_follows_the_system_until_it_is_switched(server, page):
    def is_dark():
        return page.evaluate("() => getComputedStyle(document.body).backgroundColor") == "rgb(18, 20, 22)"

    page.goto(server.url)
    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_label("Switch between light and dark").click()
    page.reload()
    assert not is_dark()


def test_a_page_says_when_its_server_has_gone(repo, page):
    with serving(repo) as server:
        page.goto(server.url)
    expect(page.get_by_text("The server is not answering")).to_be_visible()


def test_the_static_copy_is_searchable_from_a_disk(repo, page, tmp_path):
    old = repo.answered("Café")
    repo.ok("supersede", old, "--final-answer", "Tea", "--rationale", "Cheaper")
    repo.recorded("Use UTC")
    repo.ok("export", "--format", "html", "--out", tmp_path / "site")
    page.goto((tmp_path / "site/index.html").as_uri())
    page.keyboard.type('/"CHEAP", data')
    expect(titles(page)).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator(".chain .stop")).to_have_text(["Café", "Tea"])
    page.get_by_role("link", name="checkout").click()
    expect(page.get_by_role("status").first).to_have_text("2 decisions")


def test_features_are_bars_over_time_that_lead_to_their_stories(repo, server, page):
    page.goto(server.url.replace("/?", "/features?"))
    expect(page.get_by_text("No features yet")).to_be_visible()
    history = History(repo.root).commit("Add search (#1)", "src/search.py")
    history.commit("Pay by card (#2)", "src/pay.py", "kitty-specs/checkout/plan.md").save()
    repo.answered("Stripe", text="Which provider?")
    repo.built()
    expect(titles(page)).to_have_text(["Checkout", "Add search"])
    later, earlier = (bar.bounding_box() for bar in page.locator(".span").all())
    assert later["width"] > 10 * earlier["width"]
    page.keyboard.type("/card")
    expect(titles(page)).to_have_text(["Checkout"])
    titles(page).get_by_role("link").click()
    expect(page.locator(".chain .stop")).to_have_text(["Checkout", "Pay by card", "Which provider?"])
    page.get_by_role("link", name="Which provider? Stripe").click()
    expect(page.locator(".chosen")).to_have_text("Stripe")
