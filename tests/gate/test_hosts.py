"""The comment on a pull request, and the action's summary, against a mock of GitHub."""

import json
import os

import pytest
from ruamel.yaml import YAML

from helpers.github import TOKEN, GitHub, running
from helpers.repo import PROJECT


@pytest.fixture
def github(repo, tmp_path, monkeypatch):
    """A pull request's job, on a branch that has decided nothing yet."""
    repo.commit()
    repo.git("remote", "add", "origin", repo.root)
    repo.git("fetch", "--quiet", "origin")
    repo.git("switch", "--quiet", "--create", "topic")
    (tmp_path / "event.json").write_text(json.dumps({"pull_request": {"number": 7}}))
    with running(GitHub()) as server:
        for name, value in {
            "API_URL": server.url,
            "SERVER_URL": "https://github.test",
            "REPOSITORY": "acme/shop",
            "TOKEN": TOKEN,
            "BASE_REF": "main",
            "EVENT_PATH": tmp_path / "event.json",
            "STEP_SUMMARY": tmp_path / "summary.md",
        }.items():
            monkeypatch.setenv(f"GITHUB_{name}", str(value))
        yield server


def comment(repo):
    done = repo.run("diff", "--comment")
    assert done.exit_code == 0
    return done.stderr


def test_one_comment_is_kept_up_to_date(repo, github):
    pasted = {"body": "<!-- decided:diff -->\nMine", "user": {"login": "ann", "type": "User"}}
    github.comments += [{"id": n} | pasted if n == 0 else {"id": n, "body": "Hi"} for n in range(150)]
    assert (comment(repo), github.writes) == ("", [])
    page = repo.ok("record", "Use UTC", "--rationale", "Zones")["path"]
    assert comment(repo) + comment(repo) == ""
    head = repo.git("rev-parse", "HEAD").strip()
    assert f"(https://github.test/acme/shop/blob/{head}/{page})" in github.comments[150]["body"]
    repo.git("stash", "--include-untracked")
    comment(repo)
    assert (github.writes, len(github.comments)) == (["POST", "PATCH"], 151)
    assert "UTC" not in github.comments[150]["body"]


def test_a_token_that_only_reads_or_a_host_that_fails_is_a_warning(repo, github):
    repo.recorded("Use UTC")
    github.may_write = False
    assert "pull-requests: write" in comment(repo)
    github.refusal = 502, {}
    assert "status 502" in comment(repo)


@pytest.mark.slow
def test_the_action_writes_the_summary_and_never_fails_for_it(repo, github, tmp_path):
    step = next(
        s for s in YAML().load(PROJECT / "action.yml")["runs"]["steps"] if s.get("name") == "Summarise"
    )
    repo.recorded("Use UTC")

    def run(**inputs):
        given = dict.fromkeys(step["env"].keys() - {"GITHUB_TOKEN"}, "") | {"RUNNER_TEMP": "none"} | inputs
        done = repo.sh(f"set -euo pipefail\n{step['run']}", env=os.environ | given)
        assert done.returncode == 0
        return done.stdout

    assert (run(), github.writes) == ("", [])
    assert "**Use UTC**" in (tmp_path / "summary.md").read_text()
    assert (run(COMMENT="true"), github.writes) == ("", ["POST"])
    assert run(CHANGED="nowhere").startswith("::warning::")


def test_a_host_folds_away_all_but_the_pages(repo):
    repo.ok("init")
    names = [
        "decisions/index.json",
        "decisions/DM-1.json",
        "status.events.jsonl",
        "decisions/DM-1.md",
        "spec.md",
    ]
    said = repo.git("check-attr", "linguist-generated", *(f"specs/a/{name}" for name in names))
    assert [line.split()[-1] for line in said.splitlines()] == ["true"] * 3 + ["unspecified"] * 2
