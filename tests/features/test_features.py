"""The feature log from a clone alone: gathering, placing, correcting and showing."""

import json
import sqlite3
import subprocess
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

import decided
from decided.capture import store as private
from decided.features import store
from decided.features.upkeep import Upkeep
from helpers.histories import DAY, LAYOUTS, NAMES, History, interleave, share_placed_rightly
from helpers.repo import SAMPLES, Repo, needs_samples
from helpers.serving import serving
from helpers.transcripts import Claude, codex


@pytest.fixture
def repo(empty):
    return empty


@pytest.fixture
def history(repo):
    return History(repo.root).commit("Initial commit", "README.md")


def grouped(repo):
    return sorted(feature["pull_requests"] for feature in repo.built())


def story(repo, feature):
    steps = repo.ok("features", "show", feature["feature_id"])["story"]
    return [(step["kind"], step["method"]) for step in steps]


def stamp(seconds):
    return datetime.fromtimestamp(seconds, UTC).isoformat()


def commits_in(talk, subject, output, at, call="call"):
    block = {
        "type": "tool_use",
        "id": call,
        "name": "Bash",
        "input": {"command": f"git commit -m '{subject}'"},
    }
    talk.row("assistant", [block], stamp(at)).result({}, call, stamp(at), content=output)


def edits(talk, path, at):
    block = {"type": "tool_use", "id": "e", "name": "Edit", "input": {"file_path": f"{talk.cwd}/{path}"}}
    talk.row("assistant", [block], stamp(at))


def test_merges_squashes_branches_and_plain_commits_are_gathered_and_bots_are_not(repo, history):
    history.commit("Model carts", "src/cart/model.py", on="cart")
    history.commit("Format", "src/cart/other.py", on="cart", author="pre-commit-ci[bot]")
    history.commit("Total carts", "src/cart/total.py", on="cart", author="Bo")
    history.commit("Merge pull request #7 from ann/cart\n\nAdd a cart", merging="cart", author="Lead")
    history.commit("Add search (#8)\n\nCo-authored-by: Cy <cy@example.com>", "src/search.py")
    history.commit("Use a new parser (#9)", "src/parser.py", author="dependabot[bot]")
    history.commit("Upgrade", "src/vendor.py", on="bot", author="Renovate Bot")
    history.commit("Merge pull request #10 from acme/bot", merging="bot")
    history.commit("Log in", "src/login.py").commit("Start refunds", "src/refund.py", on="refunds").save()
    before = repo.git("for-each-ref"), repo.snapshot(), sorted((repo.root / ".git").rglob("*"))

    features = repo.built()

    assert [
        (f["title"], f["status"], f["pull_requests"], len(f["commits"]), f["people"]) for f in features
    ] == [
        ("Add a cart", "shipped", [7], 3, ["Ann", "Bo"]),
        ("Add search", "shipped", [8], 1, ["Ann", "Cy"]),
        ("Log in", "shipped", [], 1, ["Ann"]),
        ("Start refunds", "in_progress", [], 1, ["Ann"]),
    ]
    assert (repo.git("for-each-ref"), repo.snapshot(), sorted((repo.root / ".git").rglob("*"))) == before
    assert store.path(repo.root).stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("message", "numbers"),
    [
        ("Merge branch 'cart' into 'main'\n\nAdd a cart\n\nSee merge request acme/shop!7", [7]),
        ("Merged in cart (pull request #7)\n\nAdd a cart", [7]),
        ("Merged PR 7: Add a cart", [7]),
        ("Add a cart (#7)", [7]),
        ("Merge branch 'cart'\n\nAdd a cart", []),
    ],
)
def test_each_forges_merge_is_one_change(repo, history, message, numbers):
    history.commit("One", "src/cart.py", on="cart").commit("Two", "src/tax.py", on="cart")
    history.commit(message, merging="cart").save()
    [feature] = repo.built()
    assert (feature["title"], feature["pull_requests"], len(feature["commits"])) == ("Add a cart", numbers, 3)


def test_a_line_of_development_and_a_pull_carry_changes_and_are_none(repo, history):
    history.commit("Add a cart (#1)", "src/cart.py", on="develop").commit(
        "Add tax (#2)", "src/tax.py", on="develop"
    )
    history.commit("Merge pull request #3 from acme/develop", merging="develop")
    history.commit("Log in", "src/login.py", on="theirs").commit("Add search", "src/search.py", on="theirs")
    history.commit("Merge branch 'main' of example.com:acme/shop", merging="theirs").save()
    assert grouped(repo) == [[], [], [1], [2]]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("features", "count"), [(4, 30), (12, 150)])
def test_nine_in_ten_interleaved_pull_requests_land_in_their_feature(repo, layout, features, count):
    truth = interleave(History(repo.root), layout, 99, NAMES[:features], count)
    assert share_placed_rightly(truth, repo.built()) >= 0.9


def test_a_longer_history_corrects_how_a_folder_was_read_and_keeps_the_id(repo, history):
    built = []
    for number, name in enumerate(["coupon", "coupon", "refund", "refund", "coupon"], 1):
        history.commit(f"Step (#{number})", f"internal/commerce/{name}/part{number}.go").save()
        built.append(repo.built())
    assert [feature["pull_requests"] for feature in built[-1]] == [[1, 2, 5], [3, 4]]
    assert len({features[0]["feature_id"] for features in built}) == 1


@pytest.mark.parametrize(("same", "statuses"), [(True, {"shipped"}), (False, {"in_progress"})])
def test_a_kept_branch_has_shipped_only_if_its_content_has(repo, same, statuses):
    repo.commit("Initial commit")
    for branch, message, text in (
        ("wish", "Add a wishlist", "one"),
        ("main", "Other words (#3)", "one" if same else "two"),
    ):
        repo.git("switch", "--quiet", "--force-create", branch, "main")
        repo.write("src/wish/a.py", text)
        repo.write("src/wish/b.py", text)
        repo.commit(message)
    assert {feature["status"] for feature in repo.built()} == statuses


def test_old_work_on_top_of_main_is_not_abandoned_and_a_name_can_be_used_again(repo, history):
    history.commit("Add a cart", "src/cart.py", at=history.now + 200 * DAY)
    history.commit("Old work", "src/wish.py", on="fix", at=history.now - 199 * DAY).save()
    assert repo.built()[0]["status"] == "in_progress"
    repo.git("branch", "--delete", "--force", "fix")
    repo.git("switch", "--quiet", "--create", "fix")
    repo.write("src/search.py", "")
    repo.git("add", "src/search.py")
    repo.git("commit", "--message", "Search", "src/search.py")
    assert {f["title"]: f["status"] for f in repo.built()} == {
        "Old work": "abandoned",
        "Add a cart": "shipped",
        "Search": "in_progress",
    }


def test_a_correction_survives_an_amended_message_and_renames_nothing(repo, history):
    history.commit("Search", "src/search.py").commit("Cart", "src/cart.py").save()
    repo.git("reset", "--hard")
    repo.write("src/search.py", "More")
    repo.commit("Tune")
    cart = repo.built()[1]["feature_id"]
    assert repo.ok("features", "move", repo.git("rev-parse", "HEAD").strip(), cart)["title"] == "Cart"
    repo.git("commit", "--amend", "--message", "Tune the thing")
    assert [len(feature["commits"]) for feature in repo.built()] == [1, 2]


def test_a_changelog_or_a_lock_file_joins_nothing(repo, history):
    shared = "CHANGELOG.md", "package-lock.json", "pyproject.toml"
    history.commit("A (#1)", "src/cart.py", *shared).commit("B (#2)", "src/search.py", *shared)
    history.commit("C (#3)", *shared).commit("Fix a typo (#4)", "docs/faq.md").save()
    assert grouped(repo) == [[1], [2]]
    assert repo.ok("features", "show", "unplaced")["pull_requests"] == [3, 4]


def test_hard_evidence_beats_paths(repo, history):
    history.commit("A (#1)", "src/cart.py").commit("B (#2)", "src/search.py")
    history.commit("C (#3)\n\nFollows #1.", "src/search.py")
    history.commit("D (#4)\n\nFixes #90", "src/tax.py").commit("E (#5)\n\nPart of #90", "src/vat.py")
    history.commit("Notes (#6)\n\n#1 #2 #4 #5", "src/notes.py").commit("F (#7)\n\nother/repo#1", "src/f.py")
    history.commit("Lower", "src/queue.py", on="lower").commit(
        "Upper", "src/mail.py", on="upper", start="lower"
    )
    history.save()
    assert grouped(repo) == [[], [1, 3], [2], [4, 5], [6], [7]]
    assert story(repo, repo.built()[-1]) == [("branch", "stack")] * 2


def test_a_mission_is_a_feature_and_two_are_never_one(repo, history):
    for name in ("001-gift-cards", "search"):
        repo.ok("mission", "new", name)
    own = repo.answered("Stripe", "--mission", "gift-cards")
    history.commit("Specify (#1)", "kitty-specs/001-gift-cards/spec.md").save()
    assert {f["title"]: f["status"] for f in repo.built()} == {
        "Gift cards": "in_progress",
        "Search": "in_progress",
    }
    history.commit("Sell", "src/shop.py", on="feature/gift-cards")
    history.commit("Merge pull request #2 from acme/feature/gift-cards", merging="feature/gift-cards")
    history.commit("Find (#3)\n\nAfter #2", "src/shop.py", "kitty-specs/search/plan.md").save()
    gifts, search = repo.built()
    assert (gifts["status"], gifts["pull_requests"], gifts["decisions"]) == ("shipped", [1, 2], [own])
    assert gifts["key_decisions"] == [{"decision_id": own, "text": "Which database? Stripe"}]
    assert repo.ok("features", "list", "--mission", "search")["features"] == [search]


def test_a_decision_follows_its_trailer_or_the_commit_that_holds_it(repo, history):
    named, held = repo.recorded("Use cents"), repo.recorded("Use UTC")
    history.commit(f"Add a cart\n\nDecision: {named}", "src/cart.py")
    history.commit("Add a clock", "src/clock.py", f"kitty-specs/general/decisions/DM-{held}.md").save()
    assert [feature["decisions"] for feature in repo.built()] == [[named], [held]]


def test_conversations_are_linked_by_evidence_and_bring_their_decisions(repo, history):
    repo.ok("project", "add")
    history.commit("A (#1)", "src/cart.py").commit("B (#2)", "src/tax.py").commit("C (#3)", "src/search.py")
    history.commit("D (#4)", "src/login.py").save()
    _, third, _, first = (line.split() for line in repo.git("log", "-4", "--format=%h %at").splitlines())
    assert grouped(repo) == [[1], [2], [3], [4]]
    talk = (
        Claude(repo.root).answered(at=stamp(int(first[1]) - 60)).answered("Redis", "Which cache?", "toolu_2")
    )
    commits_in(talk, "Reworded since", f"[main {first[0]}] Reworded since", 0)
    commits_in(talk, "B (#2)", "", int(first[1]) + 3590, "quiet")
    edits(talk, "src/login.py", int(first[1]) - DAY)
    talk.result({}, "a log", content=f"[main {third[0]}] C (#3), says this commit log")
    patch = {"type": "custom_tool_call", "name": "apply_patch", "input": "*** Update File: src/search.py\n"}
    path = codex(repo.root, patch)
    path.write_text(path.read_text().replace("2026-03-02T10:00:00.000Z", stamp(int(third[1]) - 600)))
    repo.ok("capture")
    promoted = repo.ok("promote", "--yes", repo.ok("inbox")["items"][-1]["id"])["decision_id"]

    cart, search, login = repo.built()

    assert (cart["pull_requests"], cart["decisions"]) == ([1, 2], [promoted])
    kinds = ["decision", "conversation", "pull_request", "pull_request", "captured"]
    assert story(repo, cart) == [
        (kind, "committed" if kind == "conversation" else "conversation") for kind in kinds
    ]
    assert (story(repo, search)[0], len(story(repo, login))) == (("conversation", "edited"), 1)
    talk.path.unlink()
    assert repo.built()[0] == cart
    repo.ok("project", "remove", "--purge")
    with private.opened() as db:
        assert db.execute("SELECT * FROM traces").fetchall() == []


def test_later_builds_read_only_what_is_new_and_keep_ids(repo, history):
    history.commit("A (#1)", "src/cart.py").commit("B (#2)", "src/search.py").save()
    before = [feature["feature_id"] for feature in repo.built()]
    assert repo.ok("features", "build", "--no-llm")["new_commits"] == 0
    history.commit("C (#3)", "src/search.py").save()
    assert repo.ok("features", "build", "--dry-run")["new_commits"] == 1
    assert repo.ok("features", "list")["features"][0]["pull_requests"] == [2]
    assert [(f["feature_id"], f["pull_requests"]) for f in repo.built()] == [
        (before[0], [1]),
        (before[1], [2, 3]),
    ]
    repo.git("update-ref", "refs/heads/main", "main~1")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now", "--quiet")
    assert grouped(repo) == [[1], [2]]


@pytest.mark.parametrize("fate", ["merged", "squashed", "rebased", "renamed", "deleted", "left"])
@pytest.mark.parametrize("kept", [True, False])
@pytest.mark.slow
def test_a_branch_keeps_its_feature_and_its_correction_whatever_becomes_of_it(repo, history, fate, kept):
    history.commit("Add search (#1)", "src/search.py")
    times = [history.commit(name, f"src/cart/{name}.py", on="cart").now for name in ("one", "two")]
    history.save()
    repo.built()
    own = repo.ok("features", "move", "cart", "--new", "Mine")["feature_id"]
    if fate == "merged":
        history.commit("Merge pull request #2 from acme/cart", merging="cart")
    elif fate == "squashed":
        history.commit("A cart (#2)\n\n* one\n* two", "src/cart/one.py", "src/cart/two.py")
    elif fate == "left":
        history.commit("More search", "src/search.py", at=history.now + 100 * DAY)
    for name, at in zip(("one", "two"), times, strict=True) if fate == "rebased" else ():
        history.commit(name, f"src/cart/{name}.py", "CHANGELOG.md", at=at)
    history.save()
    if fate == "renamed":
        repo.git("branch", "--move", "cart", "basket")
    elif fate == "deleted" or not kept:
        repo.git("branch", "--delete", "--force", "cart")
    for _ in range(2):
        _, feature = repo.built()
        status = {"renamed": "in_progress", "deleted": "abandoned", "left": "abandoned"}.get(fate, "shipped")
        assert (feature["feature_id"], feature["title"], feature["status"]) == (own, "Mine", status)
        assert {method for _, method in story(repo, feature)} == {"person"}


def test_no_later_build_undoes_a_move_or_a_merge(repo, history):
    history.commit("A (#1)", "src/cart.py").commit("B (#2)\n\nAfter #1", "src/cart.py")
    history.commit("C (#3)", "src/search.py").commit("D (#4)", "src/login.py").commit(
        "E (#5)", "src/cart.py"
    ).save()
    cart, search, login = (feature["feature_id"] for feature in repo.built())
    repo.ok("features", "move", "#1", search[:6])
    repo.ok("features", "move", repo.git("rev-parse", "--short", "main").strip(), "unplaced")
    for _ in range(2):
        assert repo.ok("features", "merge", search, login)["pull_requests"] == [1, 3, 4]
    history.commit("F (#6)\n\nAfter #3", "src/other.py").save()
    assert {f["feature_id"]: f["pull_requests"] for f in repo.built()} == {cart: [2], login: [1, 3, 4, 6]}
    repo.ok("features", "move", "2", search)
    assert [repo.ok("features", "show", old)["feature_id"] for old in (cart, search)] == [login, login]


def test_a_key_decision_keeps_a_heading_apart_from_its_answer(repo, history):
    history.commit("Add jobs (#1)", "kitty-specs/jobs/spec.md", "src/jobs.py").save()
    repo.ok("mission", "new", "jobs")
    asked = repo.ok("open", "Job queue", "--key", "queue", "--mission", "jobs")
    repo.ok("resolve", asked["decision_id"], "--final-answer", "Use SQS")
    [feature] = repo.built()
    assert [each["text"] for each in feature["key_decisions"]] == ["Job queue: Use SQS"]


def test_mistakes_say_what_to_do(repo, history, tmp_path):
    assert "no feature log yet" in repo.run("features", "list").stderr
    assert "features build" in repo.fails("FEATURE_NOT_FOUND", "features", "move", "1", "abcdef")["error"]
    assert repo.built() == []
    history.commit("A (#1)", "src/cart.py").save()
    [feature] = repo.built()
    repo.fails("FEATURE_NOT_FOUND", "features", "show", "*" * 6)
    for arguments in (["move", "9", feature["feature_id"]], ["move", "1"], ["list", "--status", "done"]):
        repo.fails("DECISION_INVALID_INPUT", "features", *arguments)
    (tmp_path / "plain").mkdir()
    assert (
        "git repository"
        in Repo(tmp_path / "plain").fails("DECISION_INVALID_INPUT", "features", "build")["error"]
    )
    with closing(sqlite3.connect(store.path(repo.root))) as db:
        db.execute("PRAGMA user_version = 2")
    assert "Upgrade" in repo.fails("LEDGER_UNREADABLE", "features", "build")["error"]
    store.path(repo.root).write_bytes(b"damaged" * 100)
    assert "Move it aside" in repo.fails("LEDGER_UNREADABLE", "features", "list")["error"]
    assert repo.run("why", "src/cart.py").exit_code == 0


def test_a_shallow_clone_is_read_again_once_deepened_and_a_worktree_shares_its_log(repo, history, tmp_path):
    history.commit("A (#1)", "src/cart.py").commit("B (#2)", "src/search.py").save()
    repo.git("clone", "--depth=1", repo.root.as_uri(), tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert grouped(clone) == [[2]]
    clone.git("fetch", "--unshallow")
    assert sorted(number for numbers in grouped(clone) for number in numbers) == [1, 2]
    clone.git("worktree", "add", tmp_path / "other")
    assert Repo(tmp_path / "other").ok("features", "list") == clone.ok("features", "list")


@pytest.mark.slow
def test_why_and_the_api_and_the_watch_know_the_features(repo, history):
    for number, name in enumerate(["cart", "search", "login"], 1):
        history.commit(
            f"Add {name} (#{number})",
            f"src/{name}/main.py",
            "CHANGELOG.md",
            author=name,
            at=history.now + DAY,
        )
    history.save()
    assert repo.ok("why", "src/cart")["feature"] is None
    cart, search, login = (feature["feature_id"] for feature in repo.built())
    assert [
        (repo.ok("why", path)["feature"] or {}).get("feature_id")
        for path in ("src/cart/main.py", "src/cart", "src/car", "src", "CHANGELOG.md")
    ] == [cart, cart, None, None, None]
    assert "Add cart (shipped)" in repo.run("why", "src/cart").stdout
    with serving(repo) as server:

        def ids(**query):
            return [feature["feature_id"] for feature in server.get("/api/features", **query)["features"]]

        first = server.get("/api/features", limit=2)
        assert (first["total"], ids(cursor=first["next_cursor"])) == (3, [cart])
        assert ids(q="SEAR") == ids(person="Search") == ids(file="src/search/") == [search]
        assert ids(**{"from": "2026-01-03", "to": "2026-01-04"}) == [search]
        assert (ids(status="shipped"), ids(status="abandoned")) == ([login, search, cart], [])
        for name in ("status", "mission", "cursor", "limit", "from", "project"):
            assert server.get("/api/features", 400, **{name: "nope"})["details"]["field"] == name
        assert server.get(f"/api/features/{cart}") == repo.ok("features", "show", cart) | {"project": "shop"}
        server.get("/api/features/abcdef", 404)
    repo.ok("project", "add")
    history.commit("More cart (#4)", "src/cart/more.py").save()
    Upkeep(use_model=True, notify=pytest.fail)()
    assert decided.show_feature(repo.root, cart).pull_requests == [1, 4]


@needs_samples
def test_a_real_history_gives_features_that_its_people_would_name(repo):
    History(repo.root).replay(
        map(json.loads, (SAMPLES / "history/httpx.jsonl").read_text().splitlines())
    ).save()
    features = {feature["title"]: feature for feature in repo.built()}
    assert (features["Multipart"]["kind"], features["SOCKS proxy support"]["kind"]) == ("area", "feature")
    assert features["SOCKS proxy support"]["pull_requests"] == [2034, 3178]
    assert features["HTTP/2 support for tunnelled proxy cases"]["pull_requests"] == [2009]
    assert max(len(feature["commits"]) for feature in features.values()) < 70
    assert not any("[bot]" in name for feature in features.values() for name in feature["people"])


def test_a_change_that_is_away_for_one_build_keeps_its_place(repo, history):
    history.commit("A (#1)", "src/cart.py").commit("B (#2)", "src/cart.py").save()
    repo.built()
    own, tip = (
        repo.ok("features", "move", "2", "--new", "Mine")["feature_id"],
        repo.git("rev-parse", "main").strip(),
    )
    repo.git("update-ref", "refs/heads/main", "main~1")
    assert grouped(repo) == [[1]]
    repo.git("update-ref", "refs/heads/main", tip)
    assert [repo.built()[1][key] for key in ("feature_id", "pull_requests")] == [own, [2]]
    repo.ok("features", "move", "2", "unplaced")
    assert repo.ok("features", "show", own)["feature_id"] == "unplaced"
    assert "--new" in repo.fails("DECISION_INVALID_INPUT", "features", "move", "2", own)["error"]


def test_a_mission_moves_with_its_work(repo, history):
    repo.ok("mission", "new", "checkout")
    history.commit("Pay", "src/pay.py", on="checkout").save()
    repo.built()
    assert len(repo.ok("features", "move", "checkout", "--new", "Mine")["commits"]) == len(repo.built()) == 1


def test_picking_a_branchs_last_commit_does_not_ship_it(repo, history):
    history.commit("Tax", "src/tax.py", on="tax").commit("Hotfix", "src/login.py", on="tax")
    history.commit("Hotfix", "src/login.py", at=history.now).save()
    assert next(f["status"] for f in repo.built() if "src/tax.py" in f["paths"]) == "in_progress"


def test_an_octopus_merge_keeps_its_branches_apart(repo, history):
    history.commit("Cart", "src/cart.py", on="a").commit("Tax", "src/tax.py", on="b").commit(
        "More", "NEWS"
    ).save()
    before = [feature["feature_id"] for feature in repo.built()]
    repo.git("reset", "--hard")
    repo.git("merge", "a", "b")
    assert [(f["feature_id"], f["status"]) for f in repo.built()] == [(each, "shipped") for each in before]


def test_a_title_that_only_starts_like_a_chore_begins_a_feature(repo, history):
    history.commit("Versioned documents (#1)", "src/documents.py").commit(
        "Format prices (#2)", "src/prices.py"
    )
    history.commit("Version 1.2.0 (#3)", "src/about.py").commit("chore: tidy (#4)", "src/misc.py").save()
    assert grouped(repo) == [[1], [2]]


def test_the_watch_command_keeps_the_log_current(repo, history):
    history.commit("A (#1)", "src/cart.py").save()
    repo.ok("project", "add")
    repo.built()
    history.commit("B (#2)", "src/search.py").save()
    with subprocess.Popen(["decided", "capture", "--watch"]) as watch:
        try:
            deadline = time.monotonic() + 60
            while repo.ok("features", "list")["count"] < 2:
                assert time.monotonic() < deadline
                time.sleep(0.1)
        finally:
            watch.terminate()


@pytest.mark.parametrize("trunk", ["live", "main"])
def test_neither_the_current_branch_nor_a_colleagues_main_ships_a_feature(repo, trunk):
    history = History(repo.root)
    history.commit("Cart", "src/cart.py", on=trunk).commit("Tax", "src/tax.py", on="tax", start=trunk).save()
    repo.git("symbolic-ref", "HEAD", "refs/heads/tax")
    repo.git("update-ref", f"refs/remotes/origin/{trunk}", trunk)
    repo.git("update-ref", f"refs/remotes/alice/{trunk}", "tax")
    assert {f["paths"][0]: f["status"] for f in repo.built()} == {
        "src/cart.py": "shipped",
        "src/tax.py": "in_progress",
    }
