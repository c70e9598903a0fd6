"""Sharing the ledger, with a bare remote and a second clone."""

import pytest

from decided.api.sharing import decision_ids, share, unshared
from decided.core.errors import DecisionError
from decided.support import git
from helpers.repo import Repo


@pytest.fixture
def remote(repo, tmp_path):
    """`repo` tracks this, and has one answer that is not committed."""
    repo.write("app.py", "")
    decision_id = repo.ask()
    repo.commit()
    repo.git("clone", "--quiet", "--bare", ".", tmp_path / "remote")
    repo.git("remote", "add", "--fetch", "origin", tmp_path / "remote")
    repo.git("branch", "--set-upstream-to", "origin/main")
    assert unshared(repo.root).paths == []
    repo.ok("resolve", decision_id, "--final-answer", "SQLite")
    return Repo(tmp_path / "remote")


def cloned(remote):
    remote.git("clone", "--quiet", ".", "../second")
    return Repo(remote.root.with_name("second"))


def script(repo, path, text):
    (written := repo.write(path, f"#!/bin/sh\n{text}\n")).chmod(0o755)
    return written


def state_of(repo):
    return [repo.git(*command.split()) for command in ("rev-parse HEAD", "ls-files --stage", "status -s")]


def test_it_commits_only_the_ledger_under_the_name_and_pushes(repo, remote):
    new = repo.recorded("Use UTC")
    repo.write("app.py", "staged")
    repo.git("add", "app.py")
    for path in ("app.py", "notes.txt", "kitty-specs/checkout/decisions/mine.txt"):
        repo.write(path, "not staged")
    repo.git("tag", "--annotate", "--message", "Private", "private")
    repo.git("config", "push.followTags", "true")
    assert new in decision_ids(unshared(repo.root).paths)
    done = share(repo.root, "Dana")
    assert (done.committed, done.pushed, done.ask, unshared(repo.root).paths) == (True, True, [], [])
    left = ["MM app.py", "?? kitty-specs/checkout/decisions/mine.txt", "?? notes.txt"]
    assert (repo.git("status", "-s").splitlines(), repo.git("show", ":app.py")) == (left, "staged")
    second = cloned(remote)
    assert second.git("log", "-1", "--format=%an <%ae> %cn").strip() == "Dana <> Test"
    assert (second.ok("list")["decisions"], second.git("tag")) == (repo.ok("list")["decisions"], "")
    assert not share(repo.root, "Dana").committed


@pytest.mark.parametrize(
    ("command", "asked"),
    [
        ("git commit --allow-empty -m 'Not ready'", "1 other commit"),
        ("echo x > app.py; git commit -m 'Shared-with: decided' app.py", "1 other commit"),
        ("git switch -c topic", "git push --set-upstream origin topic"),
        ("git switch -c topic --track origin/main", "git push --set-upstream origin topic"),
        ("git branch base; git branch --set-upstream-to base", "no upstream of its own"),
    ],
)
def test_it_pushes_nothing_else_and_only_to_the_branchs_own_upstream(repo, remote, command, asked):
    before = remote.git("for-each-ref")
    assert repo.sh(command).returncode == 0
    done = share(repo.root, "test")
    assert (done.committed, done.pushed, remote.git("for-each-ref")) == (True, False, before)
    assert repo.git("log", "-1", "--format=%ae").strip() == "test@example.com"
    assert asked in done.ask[0]
    assert unshared(repo.root).ask == done.ask[0]


@pytest.mark.parametrize(
    ("command", "asked"),
    [
        ("git switch --detach", "HEAD is detached"),
        ("git merge --no-ff --no-commit $(git commit-tree -p HEAD -m Other HEAD^{tree})", "finish the merge"),
        (
            "git stash; GIT_SEQUENCE_EDITOR='echo break >' git rebase -i HEAD; git stash pop",
            "finish the merge, rebase",
        ),
        ("rm kitty-specs/checkout/status.events.jsonl", "restore kitty-specs/checkout/status"),
        ("hook 'echo Lint failed; exit 1'", "Lint failed"),
        ("echo x > app.py; hook 'git add app.py'", "a hook added other files"),
        ("hook 'sleep 60'", "did not finish"),
    ],
)
def test_a_commit_that_cannot_be_made_leaves_everything_as_it_was(repo, remote, monkeypatch, command, asked):
    repo.recorded("Use UTC")
    hook = 'hook() { printf "#!/bin/sh\\n$1\\n" > .git/hooks/pre-commit; chmod +x .git/hooks/pre-commit; }'
    assert repo.sh(f"{hook}; {command}").returncode == 0
    if "sleep" in command:
        monkeypatch.setattr(git, "UNATTENDED_SECONDS", 1)
    before = state_of(repo)
    done = share(repo.root, "Dana")
    assert (done.committed, done.pushed, state_of(repo)) == (False, False, before)
    assert asked in done.ask[0]
    assert not list(repo.root.glob(".git/*.lock"))


def test_a_remote_that_is_ahead_or_was_rewound_is_left_alone(repo, remote):
    second = cloned(remote)
    second.commit("Theirs")
    second.git("push", "--quiet")
    assert "git pull --rebase" in share(repo.root, "Dana").ask[0]
    repo.git("pull", "--quiet", "--rebase")
    remote.git("update-ref", "refs/heads/main", "main~")
    assert (share(repo.root, "Dana").pushed, remote.git("log", "--format=%s")) == (False, "Work\n")
    second.git("push", "--quiet", "origin", "HEAD:main", "--force")
    assert share(repo.root, "Dana").pushed


def test_a_refused_push_is_explained_and_a_pull_requests_branch_counts_as_shared(repo, remote):
    script(remote, "hooks/update", 'test "$1" != refs/heads/main || { echo Protected; exit 1; }')
    [asked] = share(repo.root, "Dana").ask
    assert ("Protected" in asked, "open a pull request" in asked) == (True, True)
    assert unshared(repo.root).paths
    repo.git("push", "--quiet", "origin", "HEAD:refs/heads/answers")
    assert unshared(repo.root).paths == []


def test_nobody_is_asked_for_a_password(repo, remote, tmp_path):
    """The stand-in for ssh asks git for a credential, as a transport would, and then tries the terminal."""
    asks = script(repo, tmp_path / "asks", f"touch {tmp_path}/asked")
    fill = "printf 'protocol=https\\nhost=remote.invalid\\n' | git credential fill"
    ssh = script(repo, tmp_path / "ssh", f"{fill}; read word < /dev/tty")
    for key, value in {"core.askPass": asks, "core.sshCommand": ssh, "remote.origin.url": "ssh:shop"}.items():
        repo.git("config", key, value)
    assert "terminal prompts disabled" in share(repo.root, "Dana").ask[0]
    assert not (tmp_path / "asked").exists()


def test_what_a_spec_still_needs_is_asked_for(repo, remote):
    decision_id, marker = repo.deferred(key="later")
    repo.write(repo.mission / "plan.md", f"# Plan\n{marker}\n")
    done = share(repo.root, "Dana")
    assert (done.pushed, "commit and push kitty-specs/checkout/plan.md" in done.ask[0]) == (True, True)
    repo.commit()
    repo.git("push", "--quiet")
    repo.ok("resolve", decision_id, "--final-answer", "Now")
    done = share(repo.root, "Dana")
    assert (done.pushed, "update kitty-specs/checkout/plan.md:2" in done.ask[0]) == (True, True)


def test_a_project_in_a_subfolder_with_no_remote_and_no_git_user_is_committed(empty, tmp_path):
    inner = Repo(empty.write("shop/decided.toml", "").parent)
    empty.commit()
    (tmp_path / "home/.gitconfig").write_text("[user]\nuseConfigOnly = true\n")
    inner.recorded("Use UTC")
    done = share(inner.root, "Dana")
    assert (done.committed, done.pushed, "no upstream" in done.ask[0]) == (True, False, True)
    assert (empty.git("status", "-s"), unshared(inner.root).paths) == ("", [])


def test_a_damaged_ledger_and_a_blank_name_are_refused(repo, remote):
    with pytest.raises(DecisionError, match="name"):
        share(repo.root, " ")
    repo.write(repo.index, "{")
    with pytest.raises(DecisionError, match=r"index\.json"):
        share(repo.root, "Dana")
    assert repo.git("log", "--format=%s") == "Work\n"
