"""In a real browser: only its own page has access, and that page behaves like any other."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from helpers.browsing import look_again, titles, visit
from helpers.serving import serving, starting_a_browser

pytestmark = pytest.mark.slow

READ = """async (url) => {
    const reply = await fetch(url, { credentials: "include" }).catch(() => null);
    return [reply && (await reply.text()), document.cookie, document.referrer, localStorage.length];
}"""


@pytest.fixture
def neighbour():
    """Another server on 127.0.0.1, and the headers of each request that it has had."""
    received = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            received.append(dict(self.headers))
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as other:
        threading.Thread(target=other.serve_forever).start()
        yield f"http://127.0.0.1:{other.server_port}/", received
        other.shutdown()


def test_a_server_on_another_port_learns_nothing(repo, server, browser, neighbour):
    (address, received), decision_id = neighbour, repo.ask()
    with browser.new_context() as context:
        page = context.new_page()
        page.goto(f"{server.base}/waiting")
        expect(page.get_by_label("The token")).to_be_focused()
        page.goto(server.url)
        expect(page.locator("h1")).to_have_text("Needs an answer")
        page.evaluate("(address) => { location.href = address }", address)
        page.wait_for_url(address)
        assert page.evaluate(READ, f"{server.base}/api/decisions") == [None, "", "", 0]
        assert context.cookies() == []
    assert {"cookie", "authorization", "referer"}.isdisjoint(map(str.lower, received[0]))
    for headers in received:
        replayed = {"Authorization": None, **headers, "Host": f"127.0.0.1:{server.port}"}
        assert server.request("GET", f"/decisions/{decision_id}", **replayed).status == 401
        assert server.request("POST", f"/api/decisions/{decision_id}/withdraw", **replayed).status == 401


def test_the_browsers_file_leads_to_the_page_and_other_tabs_follow(repo, page, tmp_path):
    repo.ask()
    with starting_a_browser(repo, tmp_path) as (server, address):
        page.goto(address, wait_until="commit")
        expect(titles(page)).to_have_text(["Which database?"])
        expect(page).to_have_url(f"{server.base}/")
        other = page.context.new_page()
        other.goto(f"{server.base}/waiting")
        expect(other).to_have_title("Needs an answer · decided")
        other.goto(f"{server.base}/nothing")
        expect(other.get_by_role("alert")).to_contain_text("The timeline is at /")


def test_an_anchor_a_reload_and_back_keep_their_places(repo, server, page):
    repo.dated(**{f"q{n}": f"2026-03-01T10:{n:02}:00Z" for n in range(40)})
    visit(page, server, "/")
    page.goto(f"{server.base}/waiting#gate")
    expect(page.locator("#gate")).to_be_in_viewport()
    link = page.locator(".stop").nth(20)
    link.evaluate("(link) => link.scrollIntoView({ block: 'center' })")
    page.reload()
    expect(link).to_be_in_viewport()
    link.click()
    expect(page.locator(".facts")).to_be_visible()
    page.go_back()
    expect(link).to_be_in_viewport()
    page.go_forward()
    expect(page.locator(".facts")).to_be_visible()


def test_an_open_tab_goes_on_once_the_next_runs_link_is_opened(repo, page):
    with serving(repo) as first:
        page.goto(first.url)
    repo.ask()
    with serving(repo, "--port", str(first.port)) as second:
        look_again(page)
        expect(page.get_by_text("The server refused this page")).to_be_visible()
        page.context.new_page().goto(second.url)
        look_again(page)
        expect(titles(page)).to_have_text(["Which database?"])
