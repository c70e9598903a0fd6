"""In a real browser: each job can be finished, and the page says what happened and what is left."""

import re

import pytest
from playwright.sync_api import expect

from helpers.browsing import look_again, lose_replies, titles, visit
from helpers.histories import History
from helpers.repo import Repo
from helpers.transcripts import Claude

pytestmark = pytest.mark.slow


def test_answering_a_deferred_question_leaves_a_note_of_the_marker_to_replace(repo, server, page):
    decision_id = repo.ask()
    marker = repo.ok("defer", decision_id, "--rationale", "Later")["marker"]
    repo.write(repo.mission / "plan.md", f"# Plan\nWe use {marker}\n")
    visit(page, server, "/waiting")
    page.locator("summary").click()
    page.get_by_label("Your answer").fill(" ")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text('"Your answer" is blank')
    page.get_by_label("Your answer").fill("SQLite")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".note")).to_contain_text("kitty-specs/checkout/plan.md:2")
    repo.ask(key="other", text="Meanwhile?")
    look_again(page)
    expect(titles(page).first).to_have_text("Meanwhile?")
    old, new = page.locator(".note pre").all_inner_texts()
    repo.write(repo.mission / "plan.md", f"# Plan\nWe use {marker}\n".replace(old, new))
    assert repo.kinds() == ["OPEN_DECISION"]


def test_a_decision_is_amended_assigned_reopened_and_withdrawn_from_its_page(repo, server, page):
    def act(name, button, **fields):
        page.locator("summary", has_text=name).click()
        for label, text in fields.items():
            page.locator(".act[open]").get_by_label(label).first.fill(text)
        page.get_by_role("button", name=button).click()
        expect(page.locator(".act[open]")).to_have_count(0)

    decision_id = repo.answered(
        "B: warn loudly", "--option", "A: fail", "--option", "B: warn", "--tag", "old"
    )
    visit(page, server, f"/decisions/{decision_id}")
    expect(page.locator("li:has(.mark)")).to_contain_text("B: warn")
    expect(page.locator(".facts")).to_contain_text(re.compile("Decided by\\s*Test"))
    page.locator("summary", has_text="Amend").click()
    page.get_by_label("Remove old").check()
    page.locator("summary", has_text="Amend").click()
    act("Amend", "Amend it", Files="src/a.py\n\nsrc/b, c.py", Tags="alpha, beta")
    act("Set an owner", "Assign", Owner="Bo")
    shown = repo.ok("show", decision_id)
    assert (shown["files"], shown["tags"], shown["owner"]) == (
        ["src/a.py", "src/b, c.py"],
        ["alpha", "beta"],
        "Bo",
    )
    act("Reopen", "Reopen it", Reason="Prices rose")
    page.locator(".story > .notice a").click()
    expect(page.locator("header .badge")).to_have_text("open")
    act("Withdraw", "Withdraw it", Reason="Out of scope")
    expect(page.locator(".note")).to_contain_text("Withdrawn")
    assert repo.listed("--status", "open") == []
    act("Reopen", "Reopen it", Reason="Back in scope")
    assert len(repo.listed("--status", "open")) == 1


def test_imported_markdown_is_readable_and_never_active(repo, server, page):
    why = "It is **fast**:\n\n- see [this](https://example.com/a)\n- ![x](x.png) <b>`raw`</b>"
    repo.write(
        "adr/0001-db.md",
        f"# Use SQLite\n\nStatus: accepted\n\n## Context\n\nData.\n\n## Decision\n\n{why}\n",
    )
    repo.ok("import", "adr")
    visit(page, server, f"/decisions/{repo.listed()[0]}")
    expect(page.locator(".prose strong")).to_have_text("fast")
    expect(page.locator(".prose li")).to_have_text(["see this (https://example.com/a)", "x <b>raw</b>"])
    expect(page.locator(".facts")).to_contain_text(re.compile("Decided by\\s*Not recorded"))
    assert page.locator(".prose :is(a, img, b)").count() == 0


def test_the_boxes_agree_with_the_list(repo, server, page):
    old = repo.answered("Stripe", text="Which provider?")
    repo.ok("supersede", old, "--final-answer", "Adyen", "--rationale", "Cheaper")
    repo.ask(key="queue", text="Which queue?")
    repo.recorded("Use UTC", "--file", "src/clock.py")
    visit(page, server, "/?q=utc")
    page.get_by_label("Search").press("Escape")
    expect(titles(page)).to_have_count(4)
    page.get_by_label("Mission").fill("heck")
    expect(titles(page)).to_have_count(3)
    page.get_by_label("Dated by").select_option(label="When it was answered")
    expect(titles(page)).to_have_text(["Which provider?"] * 2)
    page.get_by_label("Status").select_option("Superseded")
    expect(page.locator(".answer")).to_have_text(["Stripe"])
    page.goto(f"{server.base}/?file={repo.root}/src/clock.py")
    expect(titles(page)).to_have_text(["Use UTC"])
    page.goto(f"{server.base}/?from=2026-02-01&to=2026-01-01")
    expect(page.get_by_role("alert")).to_contain_text("The period ends before it begins")


def test_month_bars_are_labelled_as_months(repo, server, page):
    repo.dated(first="2024-01-15T10:00:00Z", last="2026-03-15T10:00:00Z")
    visit(page, server, "/")
    expect(page.locator(".bar title")).to_have_text(["Jan 2024: 1 decision", "Mar 2026: 1 decision"])


def test_the_static_search_finds_what_the_server_does(repo, server, page, tmp_path):
    repo.ok("mission", "new", "007-gift-cards")
    own = repo.answered(
        "Straße 東京", "--mission", "gift-cards", "--actor", "Søren", "--file", "src/my_cart.py"
    )
    repo.recorded("Use a cartridge")
    repo.ok("export", "--format", "html", "--out", tmp_path / "site")
    page.goto((tmp_path / "site/index.html").as_uri())
    wanted = {
        "007-gift": 1,
        "soren": 1,
        "my_cart.py": 1,
        "cart": 2,
        "art": 0,
        "STRASSE": 1,
        "東京": 1,
        "京東": 0,
    }
    for text, count in (wanted | {"?": 0, f"DM-{own}": 1}).items():
        page.get_by_label("Search").fill(text)
        assert (titles(page).count(), len(server.ids(q=text))) == (count, count), text


@pytest.mark.parametrize("way", ["pasted", "opened"])
def test_a_link_without_the_token_explains_itself_and_keeps_its_filters(server, page, way):
    page.goto(f"{server.base}/waiting?owner=Bo+%26+Cy")
    page.get_by_label("The token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not this server's")
    if way == "pasted":
        page.get_by_label("The token").fill(server.url)
        page.keyboard.press("Enter")
    else:
        page.goto(server.url)
    expect(page.get_by_label("Owner")).to_have_value("Bo & Cy")


def test_several_inbox_items_are_dismissed_taken_back_and_promoted(repo, server, page):
    repo.ok("project", "add")
    talk = Claude(repo.root).answered("SQLite")
    for name in ("cache", "queue", "mail"):
        talk.answered("Redis", f"Which {name}?", name)
    repo.ok("capture")
    visit(page, server, "/inbox")
    expect(page.locator(".card", has_text="Which database?").locator(".chosen")).to_contain_text("SQLite")
    page.get_by_label("All").check()
    page.get_by_role("button", name="Dismiss the ticked").click()
    expect(page.get_by_text("Nothing waits")).to_be_visible()
    page.wait_for_timeout(600)  # Sooner than this, a click is taken for the second half of a double click.
    page.get_by_role("button", name="Undo").click()
    for name in ("cache", "queue"):
        page.get_by_role("checkbox", name=f"Which {name}?").check()
    page.get_by_label("Mission for the ticked").fill("checkout")
    page.get_by_role("button", name="Promote the ticked").click()
    expect(page.locator(".note a")).to_have_count(2)
    assert len(repo.listed("--mission", "checkout")) == 2
    page.reload()
    expect(page.get_by_label("Into the mission").first).to_have_value("checkout")
    page.route("**/inbox", lambda route: route.abort())
    repo.ok("promote", "--yes", repo.ok("inbox")["items"][0]["id"])
    page.get_by_role("button", name="Dismiss", exact=True).first.click()
    expect(page.locator(".note")).to_contain_text("already promoted")


def test_features_say_when_they_were_built_why_they_match_and_what_is_unplaced(repo, server, page):
    history = (
        History(repo.root).commit("Initial commit", "README.md").commit("Add search (#1)", "src/search.py")
    )
    history.commit("Fix search ranking (#2)", "src/search.py").save()
    repo.built()
    visit(page, server, "/features?q=ranks&file=search.py")
    expect(page.locator(".matches")).to_have_text("Matches pull request #2: Fix search ranking")
    expect(page.locator(".built")).to_contain_text("Built 20")
    page.get_by_role("link", name="1 commit in no feature").click()
    expect(page.locator(".chain .stop")).to_have_text(["Initial commit"])


def test_areas_come_after_features_and_titles_show_code(repo, server, page):
    history = History(repo.root).commit("Add `__search__` (#1)", "src/search.py")
    history.commit("Fix `__search__` ranking (#2)", "src/search.py")
    for number, title in enumerate(["Tidy", "Cleanup", "Tweaks", "Refactor"], 3):
        history.commit(f"{title} (#{number})", "billing/invoice.py")
    history.save()
    assert {each["kind"] for each in repo.built()} == {"feature", "area"}
    visit(page, server, "/features")
    expect(page.locator("#features + .areas")).to_contain_text("An area holds changes")
    assert [each["kind"] for each in server.get("/api/features", limit=1)["features"]] == ["feature"]
    page.locator("#features .stop:has(code)").click()
    expect(page.locator(".chain code")).to_have_text(["__search__"] * 2)
    assert not re.search("`|here by", page.locator("main").inner_text())


def test_the_branch_and_what_is_stale_have_views(repo, server, page):
    repo.write("src/clock.py", "")
    old = repo.answered("Stripe", text="Which provider?")
    repo.recorded("Use UTC", "--file", "src/clock.py")
    ruled = repo.recorded("No <i>naive</i> times", "--forbid", "utcnow")
    repo.commit("Start")
    repo.git("branch", "work")
    repo.recorded("From the base")
    repo.commit()
    repo.git("switch", "--quiet", "work")
    repo.git("merge", "--quiet", "--no-ff", "--no-edit", "main")
    visit(page, server, "/diff")
    expect(page.get_by_text("No decision is made")).to_be_visible()
    repo.ok("supersede", old, "--final-answer", "Adyen", "--rationale", "Cheaper")
    repo.git("rm", "--quiet", "src/clock.py")
    look_again(page)
    expect(page.locator("s")).to_have_text("Stripe")
    expect(page.get_by_role("heading", name="Standing decisions whose files change")).to_be_visible()
    in_terminal = re.sub(r"\b0\w{25}\b", "MISSION", repo.run("diff").stdout)
    on_page = [
        f"{each.rpartition(' ')[0]}:" if tag == "H2" else f"  - {each}"
        for tag, each in page.locator("#diff :is(h2, li)").evaluate_all(
            "all => all.map(each => [each.tagName, each.textContent])"
        )
    ]
    assert (
        re.sub("checkout|general", "MISSION", "\n".join(on_page)) == in_terminal.replace("\n\n", "\n").strip()
    )
    page.locator("#diff li:has(s) a").click()
    expect(page.locator(".chosen")).to_contain_text("Adyen")
    page.go_back()
    repo.ok("withdraw", ruled, "--rationale", "Moot")
    look_again(page)
    expect(page.locator("#diff li").first).to_contain_text("No <i>naive</i> times")
    assert not re.search(r"\b0\w{25}\b|From the base", page.locator("#diff").inner_text())
    page.get_by_label("Compared with").fill("nope")
    expect(page.get_by_role("alert")).to_contain_text("nope")
    repo.commit("Drop the clock")
    page.get_by_role("link", name="Stale").click()
    expect(titles(page)).to_have_text(["Use UTC"])
    assert (server.get("/api/stale")["count"], server.get("/api/diff")["branch"]) == (1, "work")


def test_what_is_stale_is_mended_with_buttons(repo, server, page):
    for name in ("old name.py", "gone.py"):
        repo.write(name, f"print({name!r})\n")
    moved = repo.recorded("Use UTC", "--file", "old name.py")
    gone, replaced = repo.recorded("Use cents", "--file", "gone.py"), repo.recorded("Use floats")
    newer = repo.ok("record", "Use decimals", "--rationale", f"This replaces {replaced}.")["decision_id"]
    repo.commit()
    repo.git("mv", "old name.py", "new name.py")
    repo.git("rm", "--quiet", "gone.py")
    repo.commit()
    visit(page, server, "/stale")
    for title, action in [("Use UTC", "Update its files"), ("Use decimals", "End the replaced one")]:
        card = page.locator(".card", has_text=title)
        card.get_by_text(action).click()
        card.get_by_role("button", name="Do it").click()
        expect(card).to_have_count(0)
    page.get_by_text("Withdraw", exact=True).click()
    page.get_by_label("Reason for withdrawing").fill("No prices now")
    page.get_by_role("button", name="Withdraw it").click()
    expect(page.get_by_text("Nothing has gone stale")).to_be_visible()
    assert repo.ok("show", moved)["files"] == ["new name.py"]
    assert (repo.ok("show", gone)["withdrawn"], repo.ok("show", replaced)["superseded_by"]) == (True, newer)


def test_a_form_sends_only_what_was_changed_and_never_to_an_ended_decision(repo, server, page):
    def assign(**fields):
        for label, text in fields.items():
            page.get_by_label(label, exact=True).fill(text)
        page.get_by_role("button", name="Assign").click()
        expect(page.locator(".act[open]")).to_have_count(0)
        return [repo.ok("show", decision_id)[key] for key in ("owner", "due")]

    decision_id = repo.ask("--owner", "Bo")
    visit(page, server, f"/decisions/{decision_id}")
    page.get_by_text("Owner and due date").click()
    repo.ok("amend", decision_id, "--owner", "Cy")
    assert assign(Due="2020-01-01") == ["Cy", "2020-01-01"]
    expect(page.locator("header .badge")).to_have_text("overdue")
    assert server.ids(overdue=1) == [decision_id]
    page.get_by_text("Owner and due date").click()
    assert assign(Owner="", Due="") == [None, None]
    expect(page.locator(".note")).to_have_count(1)

    page.get_by_text("Amend", exact=True).click()
    page.get_by_label("Tags to add").fill("late")
    page.route(lambda url: url.startswith(f"{server.base}/decisions/"), lambda route: route.abort())
    repo.ok("withdraw", decision_id, "--rationale", "Moot")
    page.get_by_role("button", name="Amend it").click()
    expect(page.get_by_role("alert")).to_contain_text("withdrawn while you were writing")
    assert repo.ok("show", decision_id)["tags"] == []


def test_a_withdrawn_decision_shows_as_that_and_is_reopened_from_its_own_page(repo, server, page, tmp_path):
    decision_id = repo.recorded("Use UTC")
    [ended] = repo.ok("withdraw", decision_id, "--rationale", "Moot", "--resolved-by", "Bo")["decisions"]
    repo.ok("export", "--format", "html", "--out", tmp_path / "site")
    for url in ((tmp_path / "site/index.html").as_uri(), server.url):
        page.goto(url)
        expect(page.locator(".card .badge")).to_have_text(["withdrawn"])
        expect(page.locator(".total b")).to_have_text("1 decision")
        for status, count in [("canceled", 0), ("withdrawn", 1), ("superseded", 0)]:
            page.get_by_label("Status").select_option(status)
            expect(titles(page)).to_have_count(count)
    visit(page, server, f"/decisions/{ended['superseded_by']}")
    expect(page.locator("h1")).to_have_text("Use UTC")
    expect(page.locator(".facts")).to_contain_text(re.compile(r"Withdrawn\s*20[-\d :]+ by Bo"))
    page.get_by_text("Reopen", exact=True).click()
    page.get_by_label("Reason for reopening").fill("Shops abroad")
    page.get_by_role("button", name="Reopen it").click()
    expect(page.locator(".chain .badge")).to_have_text(["reopened", "open"])
    expect(page.locator(".chain li").first).to_contain_text("by Bo: Moot")
    expect(page.get_by_text("Reopen", exact=True)).to_have_count(0)


def test_answers_keep_a_name_and_are_marked_until_they_are_shared(repo, server, page, tmp_path):
    def answer(text):
        page.get_by_label("Your answer").first.fill(text)
        page.get_by_role("button", name="Save").click()

    for key in ("a", "b"):
        repo.ask(key=key, text=f"Which {key}?")
    repo.commit()
    repo.git("clone", "--quiet", "--bare", ".", tmp_path / "remote")
    repo.git("remote", "add", "--fetch", "origin", tmp_path / "remote")
    repo.git("branch", "--set-upstream-to", "origin/main")
    refusal = repo.write(tmp_path / "remote/hooks/pre-receive", "#!/bin/sh\necho '<b>Protected'; exit 1\n")
    refusal.chmod(0o755)
    visit(page, server, "/waiting")
    page.locator("summary").first.click()
    page.get_by_label("Your name").first.fill(" ")
    answer("One")
    expect(page.get_by_label("Your name").first).to_be_focused()
    page.get_by_label("Your name").first.fill("Dana")
    answer("One")
    expect(page.locator("#unshared")).to_contain_text("Only this computer has the changes to 1 decision")
    page.reload()
    page.locator("summary").click()
    answer("Two")
    expect(page.get_by_text("No question waits")).to_be_visible()
    assert [each["resolved_by"] for each in repo.entries()] == ["Dana", "Dana"]
    page.get_by_role("link", name="Timeline").click()
    expect(page.locator(".card[data-unshared]")).to_have_count(2)
    page.get_by_role("button", name="Share").click()
    expect(page.get_by_role("alert")).to_contain_text(
        re.compile("not shared.*pull request.*<b>Protected", re.S)
    )
    expect(page.locator(".card[data-unshared]")).to_have_count(2)
    refusal.unlink()
    page.get_by_role("button", name="Share").click()
    expect(page.locator("#unshared")).to_have_text("Shared.\u00d7")
    expect(page.locator("[data-unshared]")).to_have_count(0)
    assert repo.git("-C", tmp_path / "remote", "log", "--format=%an").split() == ["Dana", "Test"]


def test_a_part_of_an_owners_name_filters_the_questions_and_the_findings(repo, server, page):
    for owner in ("Dana Lee", "Bo"):
        decision_id = repo.ask("--owner", owner, key=owner[:2], text=f"For {owner}?")
        repo.ok("defer", decision_id, "--rationale", "Later")
    visit(page, server, "/waiting")
    expect(page.locator("#findings .card")).to_have_count(2)
    page.get_by_label("Owner").fill("lee")
    expect(page.locator(".ask h3")).to_have_text(["For Dana Lee?"])
    expect(page.locator("#findings .card")).to_contain_text(["for Dana Lee"])
    expect(page.locator("#findings .card")).to_have_count(1)


def test_the_inbox_on_a_phone_asks_about_another_mission_and_brings_items_back(repo, server, page):
    repo.ok("project", "add")
    waiting = [repo.ask(key=name, text=f"Which {name}?") for name in ("cache", "queue")]
    talk = Claude(repo.root)
    for name in ("cache", "queue", "mail", "bus", "font"):
        talk.answered("Redis", f"Which {name}?", name)
    repo.ok("capture")
    repo.ok("dismiss", repo.ok("inbox")["items"][0]["id"])
    page.set_viewport_size({"width": 360, "height": 640})
    visit(page, server, "/inbox")
    promote = page.get_by_role("button", name="Promote the ticked")
    for name, choice in [("cache", "Put it into general"), ("queue", "Answer it there")]:
        page.get_by_role("checkbox", name=f"Which {name}?").check()
        expect(promote).to_be_in_viewport(ratio=1)
        promote.click()
        expect(
            page.get_by_text(f"The mission checkout already has this question: Which {name}?")
        ).to_be_visible()
        assert repo.listed("--status", "open") == waiting[::-1]
        page.get_by_role("button", name=choice).click()
        expect(page.get_by_role("button", name=choice)).to_have_count(0)
    assert (repo.listed("--status", "open"), len(repo.listed("--mission", "general"))) == (waiting[:1], 1)
    page.locator("#dismissed summary").click()
    page.get_by_role("button", name="Bring back").click()
    expect(page.locator(".stop:focus")).to_have_text("Which font?")


def test_a_documents_decision_and_a_lead_are_read_whole(repo, server, page):
    secret = "postgres://app:hunter2hunter2@db/shop"
    context = f"We sell <b>globes</b> from {secret}."
    repo.write("adr/0001-db.md", f"# Store orders\n\n## Context\n\n{context}\n\n## Decision\n\nUse SQLite.\n")
    visit(page, server, "/?q=store+orders+abroad")
    page.locator(".leads .stop").click()
    page.get_by_role("link", name="Read the whole document").click()
    expect(page.locator(".prose")).to_contain_text("We sell <b>globes</b>")
    assert "hunter2" not in page.content()


def test_what_a_bulk_promotion_left_is_said_until_it_is_closed(repo, server, page, tmp_path):
    blog = Repo.create(tmp_path / "blog")
    for each in (repo, blog):
        each.ok("project", "add")
    repo.answered("PostgreSQL")
    Claude(repo.root).answered("SQLite").answered("Redis", "Which cache?", "cache")
    Claude(blog.root, "two").answered("Redis", "Which queue?", "queue").answered("Redis", "Which bus?", "bus")
    repo.ok("capture")
    visit(page, server, "/inbox")
    page.get_by_label("All").check()
    page.keyboard.press("j")
    expect(page.locator(".stop").first).to_be_focused()
    page.get_by_label("Mission for the ticked").fill("checkout")
    page.get_by_role("button", name="Promote the ticked").click()
    expect(titles(page)).to_have_count(3)
    expect(page.locator(".note.good a")).to_have_text(["Which cache?"])
    expect(page.get_by_role("alert")).to_contain_text("2 items: There is no mission 'checkout'")
    expect(page.get_by_role("alert")).to_contain_text("the ledger has another outcome: Which database?")


@pytest.mark.parametrize(("button", "said"), [("Write to", "Promoted into general"), ("Dismiss", "Undo")])
def test_an_inbox_job_whose_reply_is_lost_can_be_finished(repo, server, page, button, said):
    repo.ok("project", "add")
    Claude(repo.root).answered("SQLite")
    repo.ok("capture")
    visit(page, server, "/inbox")
    lose_replies(page, "**/api/inbox/**")
    page.locator("summary").click()
    page.get_by_role("button", name=button).click()
    expect(page.get_by_text("Nothing waits")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("The server did not answer")
    page.unroute_all()
    page.get_by_role("button", name="Try again").click()
    expect(page.locator(".note")).to_contain_text(said)


def test_several_projects_are_each_named_once(repo, server, page, tmp_path):
    blog = Repo.create(tmp_path / "blog")
    blog.ok("project", "add")
    blog.committed_and_deleted("gone.py")
    blog.recorded("Use UTC", "--file", "gone.py")
    visit(page, server, "/diff?project=shop")
    expect(page.locator("select option")).to_have_text(["shop", "blog"])
    visit(page, server, "/stale")
    expect(page.locator(".card .meta")).to_contain_text("blog")


def test_an_imported_question_waits_without_its_markdown(repo, server, page):
    repo.write(
        "adr/0001-db.md", "# Use `sqlite3`\n\nStatus: proposed\n\n## Context\n\nData.\n\n## Decision\n\nDo.\n"
    )
    repo.ok("import", "adr")
    visit(page, server, "/waiting")
    expect(page.locator(".ask h3")).to_have_text("Use sqlite3")
