"""In a real browser: what someone has typed is never lost, and nothing moves under them."""

import pytest
from playwright.sync_api import expect

from helpers.browsing import look_again, lose_replies, titles, top_of, visit

pytestmark = pytest.mark.slow


def many(repo, count):
    repo.dated(**{f"q{n}": f"2026-03-01T10:{n:02}:00Z" for n in range(count)})
    return repo.listed()


def begin(card, text):
    card.locator("summary").click()
    card.get_by_label("Your answer").fill(text)
    return card.get_by_label("Your answer")


def test_a_form_stays_where_it_is_and_says_who_answered_what(repo, server, page):
    many(repo, 30)
    visit(page, server, "/waiting")
    card = page.locator(".card").nth(20)
    field = begin(card, "Mine")
    decision_id = card.locator(".stop").get_attribute("href").split("/")[2].split("?")[0]
    before = top_of(field)
    repo.ok("resolve", decision_id, "--final-answer", "Theirs", "--resolved-by", "Bo")
    repo.ask(key="new", text="Meanwhile?")
    look_again(page)
    expect(page.get_by_role("alert")).to_contain_text("Bo answered this while you were writing: “Theirs”")
    expect(titles(page).first).to_have_text("Meanwhile?")
    field = page.locator("textarea:focus")
    assert (top_of(field), field.input_value()) == (pytest.approx(before, abs=1), "Mine")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Bo answered")
    page.get_by_role("link", name="Open it to supersede").click()
    expect(page.get_by_label("The new answer")).to_have_value("Mine")


def test_a_draft_outlives_a_fold_a_view_a_filter_and_a_reload(repo, server, page):
    other = repo.ask("--owner", "Bo", key="other", text="Other?")
    own = repo.ask()
    visit(page, server, "/waiting")
    begin(page.locator(".card").first, "Mine")
    page.locator("summary").first.click()
    page.get_by_label("Owner").fill("bo")
    expect(titles(page)).to_have_text(["Other?"])
    page.get_by_label("Owner").fill("")
    repo.ok("resolve", other, "--final-answer", "Done")
    look_again(page)
    expect(titles(page)).to_have_text(["Which database?"])
    for step in (page.reload, lambda: page.get_by_role("link", name="Inbox").click(), page.go_back):
        step()
    page.locator("summary").click()
    expect(page.get_by_label("Your answer")).to_have_value("Mine")
    expect(page.get_by_role("alert")).to_be_hidden()
    repo.ok("cancel", own, "--rationale", "Moot")
    page.reload()
    expect(page.get_by_role("status").filter(has_text="unsaved draft")).to_contain_text("Which database?")
    page.get_by_role("button", name="Discard it").click()
    page.reload()
    expect(page.get_by_text("unsaved draft")).to_be_hidden()


def test_a_save_whose_reply_is_lost_is_known_as_ours(repo, server, page):
    decision_id = repo.ask()
    visit(page, server, "/waiting")
    begin(page.locator(".card"), "Mine")
    page.route("**/resolve*", lambda route: route.abort())
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")
    repo.ok("resolve", decision_id, "--final-answer", "Mine")
    look_again(page)
    expect(page.locator(".note")).to_contain_text("Answered: Which database?")
    expect(page.get_by_text("No question waits")).to_be_visible()


def test_an_arrival_moves_neither_the_reading_nor_the_focus(repo, server, page):
    many(repo, 55)
    visit(page, server, "/")
    last = page.locator(".stop").last
    last.focus()
    before, title = top_of(last), last.inner_text()
    repo.recorded("Just now")
    look_again(page)
    expect(titles(page).first).to_have_text("Just now")
    assert (top_of(page.locator(":focus")), page.locator(":focus").inner_text()) == (
        pytest.approx(before, abs=1),
        title,
    )


def test_the_keyboard_keeps_its_place_after_show_more_back_and_a_save(repo, server, page):
    many(repo, 55)
    visit(page, server, "/waiting")
    page.get_by_role("link", name="Show more").press("Enter")
    expect(page.locator(".stop").nth(50)).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator(".facts")).to_be_visible()
    page.go_back()
    expect(page.locator(".stop").nth(50)).to_be_focused()
    following = page.locator(".stop").nth(51).inner_text()
    begin(page.locator(".card").nth(50), "Mine")
    page.get_by_role("button", name="Save").press("Enter")
    expect(page.locator(".stop:focus")).to_have_text(following)
    expect(page.locator(".note")).to_be_in_viewport()


def test_the_draft_of_a_withdrawn_question_can_still_be_read(repo, server, page):
    decision_id = repo.ask("--option", "SQLite")
    visit(page, server, "/waiting")
    page.locator("summary").click()
    page.get_by_label("SQLite").check()
    page.get_by_label("Why").fill("One file")
    repo.ok("withdraw", decision_id, "--rationale", "Moot")
    look_again(page)
    expect(page.get_by_role("alert")).to_contain_text("withdrawn while you were writing: “Moot”")
    page.get_by_role("link", name="Show it as it is now").click()
    expect(page.locator(".note .quote")).to_have_text("SQLite One file")


def test_a_draft_that_was_answered_while_filtered_out_is_shown(repo, server, page):
    decision_id = repo.ask()
    visit(page, server, "/waiting")
    begin(page.locator(".card"), "Mine")
    page.get_by_label("Owner").fill("Bo")
    expect(titles(page)).to_have_count(0)
    repo.ok("resolve", decision_id, "--final-answer", "Theirs")
    page.get_by_label("Owner").fill("")
    expect(page.get_by_role("heading", name="No question waits", exact=True)).to_be_visible()
    expect(page.locator(".note .quote")).to_have_text("Mine")


def test_a_draft_shows_in_a_form_that_has_gained_choices(repo, server, page):
    decision_id = repo.disputed()
    repo.git("switch", "--quiet", "--detach", "other~")
    visit(page, server, f"/decisions/{decision_id}")
    begin(page.locator(".act").first, "Mine")
    repo.git("switch", "--quiet", "main")
    look_again(page)
    page.get_by_role("link", name="Show it as it is now").click()
    expect(page.get_by_role("textbox", name="Your own answer")).to_have_value("Mine")


def test_a_second_tab_follows_a_draft_and_never_puts_older_text_back(repo, server, page):
    repo.ask()
    visit(page, server, "/waiting")
    field = begin(page.locator(".card"), "Half")
    other = page.context.new_page()
    visit(other, server, "/waiting")
    field.fill("Half, and whole")
    expect(other.get_by_label("Your answer")).to_have_value("Half, and whole")
    page.get_by_role("button", name="Save").click()
    expect(other.get_by_label("Your answer")).to_have_value("")


def test_a_withdrawal_whose_reply_is_lost_is_known_as_ours(repo, server, page):
    visit(page, server, f"/decisions/{repo.ask()}")
    lose_replies(page, "**/withdraw*")
    page.locator("summary", has_text="Withdraw").click()
    page.get_by_label("Reason for withdrawing").fill("Moot")
    page.get_by_role("button", name="Withdraw it").click()
    expect(page.locator(".note")).to_contain_text("Withdrawn.")


def test_an_arrival_in_a_list_that_is_not_by_time_leaves_the_focus_on_its_card(repo, server, page):
    repo.ok("mission", "new", "billing")
    repo.committed_and_deleted("gone.py")
    repo.recorded("Use UTC", "--file", "gone.py", "--mission", "checkout")
    visit(page, server, "/stale")
    page.get_by_role("link", name="Use UTC").focus()
    for mission in ("billing", "checkout"):
        repo.recorded(f"Log {mission}", "--file", "gone.py", "--mission", mission)
    look_again(page)
    expect(titles(page)).to_have_count(3)
    expect(page.locator(":focus")).to_have_text("Use UTC")


def test_escape_leaves_the_keyboard_at_its_form(repo, server, page):
    many(repo, 3)
    visit(page, server, "/waiting")
    begin(page.locator(".card").nth(1), "Mine").press("Escape")
    page.keyboard.press("j")
    expect(page.locator(".stop").nth(2)).to_be_focused()
