"""Pull requests from a loopback GitHub."""

import os
import shutil
import time

import pytest

import decided
from decided.features.github import locate
from decided.features.github import token as token_for
from helpers.github import TOKEN, GitHub, running
from helpers.histories import START, History

SSH = shutil.which("ssh")


@pytest.fixture
def programs(empty, monkeypatch, tmp_path):
    """A folder at the start of PATH, so that this machine's own gh and SSH settings are not used."""
    for name in ("gh", "ssh"):
        empty.write(tmp_path / "bin" / name, "#!/bin/sh\nexit 1\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return tmp_path / "bin"


@pytest.fixture
def github(empty, monkeypatch, programs):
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
    github.pull(3, "Find products", head="search")
    github.pull(4, "Rank them", base="search")
    github.pull(5, "Try blockchain", "closed")
    github.pull(6, "New vendor", "merged", user={"login": "helper", "type": "Bot"})
    github.pull(7, "Coupons", body="Builds on #1", user=None)
    assert build(empty).notes == []
    features = by_numbers(empty)
    assert {numbers: (f.title, f.status) for numbers, f in features.items()} == {
        (1, 7): ("Add a cart", "in_progress"),
        (2,): ("Log in", "shipped"),
        (3, 4): ("Find products", "in_progress"),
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
    assert (len(by_numbers(empty)), build(empty, START + 590).github_requests) == (200, 0)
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
        ((401, {}), "has expired", 0),
        ((410, {}), "upgrade decided", 0),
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
    assert [build(empty, START + wait + delay).github_requests for delay in (-9, 9)] == [0 if wait else 1, 1]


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


def test_the_token_comes_from_either_variable_or_from_gh(empty, github, monkeypatch, programs):
    monkeypatch.delenv("GH_TOKEN")
    assert ("no token" in build(empty).notes[0], github.requests) == (True, [])
    (programs / "gh").write_text(f'#!/bin/sh\n[ "$1 $2" = "auth token" ] && echo {TOKEN}\n')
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


def test_a_wait_is_counted_from_the_reply_and_not_from_the_start_of_the_build(empty, github, monkeypatch):
    github.refusal = 429, {}, {"Retry-After": 60}
    real = time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: real() + 15 * len(github.requests))
    build(empty)
    assert [build(empty, START + later).github_requests for later in (65, 85)] == [0, 1]


@pytest.mark.parametrize("changed", [1, 150])
def test_a_later_page_that_keeps_failing_holds_back_no_news_and_is_read_in_the_end(empty, github, changed):
    for number in range(1, 351):
        github.pull(number, f"Thing {number}")
    github.broken_page = 3
    build(empty)
    for number in range(1, changed + 1):
        github.pull(number, f"News {number}")
    assert "without older pull requests" in build(empty).notes[0]
    features = by_numbers(empty)
    assert (features[1,].title, features[changed,].title) == ("News 1", f"News {changed}")
    github.broken_page = None
    assert (build(empty).notes, len(by_numbers(empty)), build(empty).github_requests) == ([], 350, 1)


@pytest.fixture
def enterprise(empty, github, monkeypatch):
    monkeypatch.setenv("GITHUB_API_URL", f"{github.url}/api/v3")
    empty.git("remote", "set-url", "origin", "git@127.0.0.1:acme/shop.git")
    return github


@pytest.mark.parametrize("variable", ["GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN"])
def test_an_enterprise_server_gets_only_its_own_token(empty, enterprise, monkeypatch, programs, variable):
    (programs / "gh").write_text('#!/bin/sh\necho "$GH_TOKEN"\n')
    assert ("set GH_ENTERPRISE_TOKEN" in build(empty).notes[0], enterprise.requests) == (True, [])
    monkeypatch.setenv("GH_TOKEN", "for-github.com")
    monkeypatch.setenv(variable, TOKEN)
    assert (build(empty).notes, len(enterprise.requests)) == ([], 1)


def test_an_enterprise_server_gets_the_token_of_its_own_jobs(empty, enterprise, monkeypatch):
    monkeypatch.setenv("GITHUB_ACTIONS", "true")
    for server, requests in (("https://github.com", 0), (enterprise.url, 1)):
        monkeypatch.setenv("GITHUB_SERVER_URL", server)
        assert build(empty).github_requests == requests


@pytest.mark.parametrize(
    ("named", "host", "api", "token"),
    [
        ("https://git.example.com/api/v3", "github.com", "https://api.github.com", "cloud"),
        ("https://Git.example.com/api/v3/", "git.example.com", "https://Git.example.com/api/v3", "server"),
        ("https://api.acme.ghe.com", "acme.ghe.com", "https://api.acme.ghe.com", "cloud"),
    ],
)
def test_a_remote_belongs_to_its_own_hosts_api_and_token(programs, monkeypatch, named, host, api, token):
    monkeypatch.setenv("GITHUB_API_URL", named)
    monkeypatch.setenv("GH_TOKEN", "cloud")
    monkeypatch.setenv("GH_ENTERPRISE_TOKEN", "server")
    found = locate({"origin": [f"https://{host}/acme/shop.git"]})
    assert (found, token_for(found.host)) == ((host, api, "acme/shop"), token)


@pytest.mark.parametrize(
    ("written", "start", "rewritten"),
    [
        ("hub:shop", "hub:", "https://github.com/acme/"),
        ("https://github.com/acme/shop", "https://github.com/", "https://mirror.example.com/github/"),
    ],
)
def test_a_remote_counts_before_and_after_git_rewrites_it(empty, github, written, start, rewritten):
    empty.git("remote", "set-url", "origin", written)
    empty.git("config", "--global", f"url.{rewritten}.insteadOf", start)
    assert (build(empty).notes, len(github.requests)) == ([], 1)


@pytest.mark.skipif(not SSH, reason="ssh is not installed")
@pytest.mark.parametrize("url", ["git@github-work:acme/shop.git", "ssh://git@github-work:443/acme/shop"])
def test_an_ssh_alias_is_followed_or_said_to_be_passed_over(empty, github, programs, url):
    empty.git("remote", "set-url", "origin", url)
    assert "remote origin was passed over" in build(empty).notes[0]
    settings = empty.write(programs / "config", "Host github-work\n  HostName ssh.github.com\n")
    (programs / "ssh").write_text(f'#!/bin/sh\nexec {SSH} -F {settings} "$@"\n')
    assert (build(empty).notes, len(github.requests)) == ([], 1)
