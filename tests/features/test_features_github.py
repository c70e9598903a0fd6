"""Pull requests from a loopback GitHub."""

import os

import pytest

import decided
from support.github import TOKEN, GitHub, running
from support.histories import START, History


@pytest.fixture
def github(empty, monkeypatch):
    with running(GitHub()) as server:
        monkeypatch.setenv("GITHUB_API_URL", server.url)
        monkeypatch.setenv("GH_TOKEN", TOKEN)
        empty.git("remote", "add", "origin", "git@github.com:acme/shop.git")
        yield server


def build(repo, now=START):
    return decided.build_features(repo.root, use_model=False, clock=lambda: now)


def by_numbers(repo):
    return {tuple(f.pull_requests): f for f in decided.list_features(repo.root).features}


def test_titles_descriptions_and_states_are_added(empty, github):
    history = History(empty.root).commit("wip (#1)", "src/cart.py").commit("Rebased", "src/login.py")
    history.commit("Search", "src/search.py", on="search").commit("Bump (#6)", "src/vendor.py").save()
    build(empty)
    branch = next(f for f in decided.list_features(empty.root).features if f.title == "Search")
    github.pull(1, "Add a cart", "merged")
    github.pull(2, "Log in", "merged", merge_commit_sha=empty.git("rev-parse", "main~1").strip())
    github.pull(3, "Find things", head="search")
    github.pull(4, "Rank them", base="search")
    github.pull(5, "Try blockchain", "closed")
    github.pull(6, "New vendor", "merged", user={"login": "helper", "type": "Bot"})
    github.pull(7, "Coupons", body="Builds on #1", user=None)
    assert build(empty).notes == []
    features = by_numbers(empty)
    assert {numbers: (f.title, f.status) for numbers, f in features.items()} == {
        (1, 7): ("Add a cart", "in_progress"),
        (2,): ("Log in", "shipped"),
        (3, 4): ("Find things", "in_progress"),
        (5,): ("Try blockchain", "abandoned"),
    }
    assert features[3, 4].feature_id == branch.feature_id


def test_a_merge_by_rebase_takes_all_of_its_branchs_commits(empty, github):
    history = History(empty.root).commit("Initial commit", "README.md")
    history.commit("One", "src/a.py", on="cart").commit("Two", "src/b.py", on="cart").save()
    github.pull(3, "A cart", head="cart")
    build(empty)
    empty.git("update-ref", "refs/heads/main", "cart")
    github.pull(3, "A cart", "merged", head="cart", merge_commit_sha=empty.git("rev-parse", "main").strip())
    build(empty)
    [feature] = by_numbers(empty).values()
    assert (feature.status, len(feature.commits), feature.people) == ("shipped", 2, ["Ann"])
    assert len(decided.show_feature(empty.root, feature.feature_id).story) == 1


def test_an_unchanged_repository_costs_one_request_and_a_changed_one_only_its_new_pages(empty, github):
    for number in range(1, 251):
        github.pull(number, f"Thing {number}")
    assert [build(empty).github_requests for _ in range(2)] == [3, 1]
    assert (github.remaining, len(by_numbers(empty))) == (4997, 250)
    github.pull(1, "Renamed", "closed")
    assert (build(empty).github_requests, by_numbers(empty)[1,].title) == (1, "Renamed")


def test_a_rate_limit_is_waited_out_and_the_reading_goes_on_where_it_stopped(empty, github):
    for number in range(1, 251):
        github.pull(number, f"Thing {number}")
    github.remaining, github.reset = 2, START + 600
    assert "rate limit holds" in build(empty).notes[0]
    assert (len(by_numbers(empty)), build(empty, START + 599).github_requests) == (200, 0)
    github.remaining = 10
    github.pull(3, "Updated meanwhile")
    assert build(empty, START + 600).github_requests == 2
    assert (len(by_numbers(empty)), by_numbers(empty)[3,].title) == (250, "Updated meanwhile")


@pytest.mark.parametrize(
    ("refusal", "cause", "wait"),
    [
        ((403, {}, {"Retry-After": 30}), "rate limit", 30),
        ((403, {"message": "You have exceeded a secondary rate limit"}), "rate limit", 60),
        ((429, {}), "rate limit", 60),
        ((404, {}), "token can read", 0),
        ((502, None), "HTTP 502", 0),
        ((200, {"not": "a list"}), "not a list", 0),
        ((301, {}, {"Location": "/repos/acme/shop/pulls"}), "HTTP 301", 0),
    ],
)
def test_a_refusal_is_noted_and_the_clone_is_still_read(empty, github, refusal, cause, wait):
    History(empty.root).commit("A cart (#1)", "src/cart.py").save()
    github.refusal = refusal
    assert (cause in build(empty).notes[0], list(by_numbers(empty))) == (True, [(1,)])
    github.refusal = None
    assert [build(empty, START + wait + delay).github_requests for delay in (-1, 0)] == [0 if wait else 1, 1]


def test_it_goes_on_with_what_it_has_when_github_is_out_of_reach(empty, github):
    github.pull(1, "A cart")
    build(empty)
    github.shutdown()
    github.server_close()
    assert ("out of reach" in build(empty).notes[0], list(by_numbers(empty))) == (True, [(1,)])


def test_the_token_goes_only_to_the_server_that_the_user_named(empty, github):
    github.pull(1, "A cart")
    empty.git("remote", "set-url", "origin", "https://github.com/acme/old-name")
    assert (build(empty).github_requests, list(by_numbers(empty))) == (2, [(1,)])
    with running(GitHub()) as other:
        github.refusal = 301, {}, {"Location": f"{other.url}/repos/acme/shop/pulls"}
        assert ("another server" in build(empty).notes[0], other.requests) == (True, [])
    empty.git("remote", "set-url", "origin", "https://git.example.com/acme/shop.git")
    assert (build(empty).github_requests, build(empty).notes) == (0, [])


def test_the_token_comes_from_either_variable_or_from_gh(empty, github, monkeypatch, tmp_path):
    program = empty.write(tmp_path / "bin/gh", "#!/bin/sh\nexit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.delenv("GH_TOKEN")
    assert ("no token" in build(empty).notes[0], github.requests) == (True, [])
    program.write_text(f'#!/bin/sh\n[ "$1 $2" = "auth token" ] && echo {TOKEN}\n')
    assert build(empty).notes == []
    monkeypatch.setenv("GITHUB_TOKEN", "secret\nline")
    assert "secret" not in build(empty).notes[0]


def test_a_forks_branch_or_a_later_one_of_the_same_name_is_another_branch(empty, github):
    History(empty.root).commit("Initial commit", "README.md").commit("Mine", "src/cart.py", on="fix").save()
    github.pull(1, "Lower", head="feat")
    github.pull(2, "Upper", "merged", base="feat")
    github.pull(1, "Lower", "merged", head="feat", created_at=github.pulls[1]["created_at"])
    github.pull(3, "Later", head="feat")
    github.pull(4, "Theirs")
    github.pulls[4] |= {"head": {"ref": "fix", "repo": {"id": 2}}, "base": {"ref": "main", "repo": {"id": 1}}}
    build(empty)
    statuses = {numbers: feature.status for numbers, feature in by_numbers(empty).items()}
    assert statuses == {(1, 2): "shipped", **dict.fromkeys([(), (3,), (4,)], "in_progress")}
