"""Features as their people would name them: missions, capabilities, areas, titles and search."""

import json
import random

import pytest

import decided
from helpers.histories import DAY, History
from helpers.repo import Repo


@pytest.fixture
def repo(empty):
    return empty


@pytest.fixture
def history(repo):
    return History(repo.root).commit("Initial commit", "README.md", "src/net/conn.go", "src/net/pack.go")


def numbers_by_title(repo):
    return {feature["title"]: feature["pull_requests"] for feature in repo.built()}


def transport(history):
    """Two capabilities, their fixes and some other work, all in one folder."""
    for message, *names in (
        ("feat(net): add SSH transport (#1)", "conn", "ssh"),
        ("Show progress while pushing (#2)", "pack", "progress"),
        ("Fix a leak of buffers (#3)", "conn", "pack"),
        ("fix: quote SSH destinations (#4)", "conn", "ssh"),
        ("Fix progress totals on retries (#5)", "pack", "progress"),
        ("Fix a crash on empty input (#6)", "conn", "pack"),
    ):
        history.commit(message, *(f"src/net/{name}.go" for name in names), at=history.now + 9 * DAY)
    history.save()


def test_a_capability_begins_a_feature_its_fixes_join_it_and_the_rest_is_an_area(repo, history):
    transport(history)
    assert [(f["kind"], f["title"], f["pull_requests"]) for f in repo.built()] == [
        ("area", "Pack", [3, 6]),
        ("feature", "Add SSH transport", [1, 4]),
        ("feature", "Show progress while pushing", [2, 5]),
    ]
    assert repo.built() == repo.built()


def test_areas_are_explained_and_a_step_does_not_end_in_how_it_was_placed(repo, history):
    transport(history)
    [area] = (each["feature_id"] for each in repo.built() if each["kind"] == "area")
    shown = repo.run("features", "show", area).stdout
    assert "An area holds" in shown
    assert shown.endswith("Fix a crash on empty input (Ann)\n")
    listed = repo.run("features", "list")
    area = next(each for each in decided.list_features(repo.root).features if each.kind == "area")
    assert ("An area holds" in listed.stderr, area.title in listed.stdout.splitlines()[-1]) == (True, True)


def test_a_list_that_unrelated_changes_keep_touching_ties_nothing_to_a_feature(repo, history):
    transport(history)
    for number, name in enumerate(["net-ssh", "robots", "caching", "mocks", "tracing"], 7):
        history.commit(
            f"Add {name} to the list of plugins (#{number})", "docs/plugins.md", at=history.now + 9 * DAY
        )
    history.commit("Support SSH2 transport (#12)", "src/net/ssh.go", at=history.now + 9 * DAY).save()
    found = numbers_by_title(repo)
    assert (found["Add SSH transport"], found["Plugins"]) == ([1, 4, 12], [7, 8, 9, 10, 11])


@pytest.mark.parametrize(
    "titles",
    [
        ["Polish", "Next part", "Address feedback", "Second pass", "Follow-up", "Small adjustments"],
        ["Add validation", "Add helper", "Fix edge case", "Improve logging", "feat: next step"],
        ["Work on {}", "More {}", "{} changes"],
    ],
)
def test_pull_requests_with_bland_titles_stay_with_their_folder(repo, history, titles):
    rng, folders = random.Random(1), {"cart": [], "search": [], "billing": []}
    for number in range(1, 31):
        name = rng.choice([*folders])
        folders[name].append(number)
        history.commit(f"{rng.choice(titles).format(name)} (#{number})", f"src/{name}/part{number}.py")
    history.save()
    assert sorted(feature["pull_requests"] for feature in repo.built()) == sorted(folders.values())


def test_bland_pull_requests_join_the_feature_that_began_their_folder_and_a_capability_does_not(
    repo, history
):
    for number, (title, path) in enumerate(
        [
            ("Add a cart", "cart/model"),
            ("Add search", "search/model"),
            ("Polish", "cart/totals"),
            ("Second pass", "search/ranking"),
            ("Next part", "cart/lines"),
            ("Add coupons", "search/coupons"),
        ],
        1,
    ):
        history.commit(f"{title} (#{number})", f"src/{path}.py", at=history.now + 9 * DAY)
    history.save()
    found = numbers_by_title(repo)
    assert (found["Add a cart"], found["Add coupons"]) == ([1, 3, 5], [6])


@pytest.mark.parametrize(
    ("subject", "title"),
    [
        ("fix(ui): align the cart's totals", "Align the cart's totals"),
        ("feat!: iOS checkout, closes #12", "iOS checkout"),
        ("[SHOP-3] add a cart (WP04)", "Add a cart"),
        ("Ann/shopping cart", "Shopping cart"),
        ("Feature/shopping cart", "Shopping cart"),
        ("HTTP/2 support for carts", "HTTP/2 support for carts"),
        ("Import/export of carts", "Import/export of carts"),
        ("OAuth: sign in to a cart", "OAuth: sign in to a cart"),
        ("SHOP-3: add a cart", "Add a cart"),
        (".NET carts.", ".NET carts"),
        ("commit", "Cart"),
        ("save", "Cart"),
        ("Main", "Cart"),
        ("WIP: more changes", "Cart"),
    ],
)
def test_a_title_is_for_people(repo, history, subject, title):
    history.commit(subject, "src/cart/total.py").save()
    assert [feature["title"] for feature in repo.built()] == [title]


def test_a_merged_branch_gives_each_of_its_missions_its_own_commits(repo, history):
    for name in ("001-gift-cards", "002-refunds"):
        history.commit("Specify", f"kitty-specs/{name}/spec.md", on="both")
        history.commit("Build it", f"src/{name[4:]}.py", on="both")
    history.commit("Close", "kitty-specs/001-gift-cards/tasks.md", on="both")
    history.commit("Merge pull request #1 from ann/both", merging="both").save()
    assert [(f["title"], f["status"], f["pull_requests"], len(f["commits"])) for f in repo.built()] == [
        ("Gift cards", "shipped", [1], 4),
        ("Refunds", "shipped", [1], 2),
    ]
    assert len(repo.ok("features", "move", "#1", "--new", "Both")["commits"]) == 6


def test_a_mission_has_its_own_date_and_name_and_the_pull_request_that_names_it(repo, history):
    record = {"created_at": "2026-01-01T01:30:00+00:00", "friendly_name": "gift cards for all"}
    repo.write("kitty-specs/001-giftcards-sale/meta.json", json.dumps(record))
    history.commit("Specify", "kitty-specs/002-store-credit/spec.md")
    history.commit(
        "feat: sale of GiftCards (#1)", "src/a.py", "src/b.py", "kitty-specs/002-store-credit/status.json"
    )
    history.save()
    gifts, credit = repo.built()
    assert (gifts["title"], gifts["status"], gifts["pull_requests"]) == ("Gift cards for all", "shipped", [1])
    assert (gifts["started_at"][:16], credit["status"]) == ("2026-01-01T01:30", "in_progress")


def test_search_ranks_stems_and_shows_what_matched(repo, history):
    transport(history)
    history.commit("Retry a failed upload (#7)", "src/retry.go", at=history.now - 50 * DAY).save()
    repo.built()
    found = repo.ok("features", "list", "retrying")
    assert [[step["ref"] for step in each["matches"]] for each in found["features"]] == [["#7"], ["#5"]]
    assert found["built_at"]
    assert "- #4 fix: quote SSH destinations" in repo.run("features", "list", "destinatio", "ssh").stdout
    assert decided.list_features(repo.root, words="ssh progress").count == 0


def test_an_answer_that_is_overruled_after_the_build_is_no_key_decision(repo, history):
    old = repo.recorded("Use cents")
    history.commit(f"Add a cart\n\nDecision: {old}", "src/cart.py").save()
    [cart] = repo.built()
    new = repo.ok("supersede", old, "--final-answer", "Use decimals", "--rationale", "Yen")["decision_id"]
    shown, [listed] = repo.ok("features", "show", cart["feature_id"]), repo.ok("features", "list")["features"]
    assert [[each["decision_id"] for each in f["key_decisions"]] for f in (cart, shown, listed)] == [
        [old],
        [new],
        [new],
    ]
    assert [step["state"] for step in shown["story"] if step["ref"] == old] == ["superseded"]


def test_corrections_follow_a_clone_that_moves_and_not_one_that_is_copied(repo, history, tmp_path):
    transport(history)
    repo.git("clone", repo.root, tmp_path / "first")
    first = Repo(tmp_path / "first")
    first.built()
    first.ok("features", "move", "3", "--new", "Mine")
    assert "Mine" not in numbers_by_title(repo)
    first.root.rename(tmp_path / "second")
    stranger = Repo(tmp_path / "stranger")
    repo.git("init", stranger.root)
    assert stranger.built() == []
    assert numbers_by_title(Repo(tmp_path / "second"))["Mine"] == [3]
