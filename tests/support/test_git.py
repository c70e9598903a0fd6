"""What git is asked, whatever the clone's remotes and the user's settings."""

import pytest

from decided.support import git
from helpers.histories import History


@pytest.mark.parametrize(
    ("refs", "copies"),
    [
        ("alice/HEAD:tax alice/tax alice/main origin/HEAD:live origin/live main", "origin/live"),
        ("alice/HEAD:tax alice/tax alice/main origin/main main", "origin/main main"),
        ("alice/HEAD:tax alice/tax upstream/HEAD:live upstream/live live", "upstream/live live"),
        ("origin/main upstream/main", "origin/main upstream/main"),
        ("origin/tax work/master", "work/master"),
        ("origin/HEAD:gone origin/tax master", "master"),
        ("origin/tax live", ""),
    ],
)
def test_the_default_branch_is_never_merely_the_one_checked_out(empty, refs, copies):
    def full(name):
        return f"refs/remotes/{name}" if "/" in name else f"refs/heads/{name}"

    History(empty.root).commit("Start", "a", on="tax").save()
    empty.git("symbolic-ref", "HEAD", "refs/heads/tax")
    for name, _, target in (each.partition(":") for each in refs.split()):
        if target:
            empty.git("symbolic-ref", full(name), full(name.replace("HEAD", target)))
        else:
            empty.git("update-ref", full(name), "tax")
    assert git.default_branch(empty.root) == [full(name) for name in copies.split()]


def test_with_no_other_sign_the_default_branch_is_the_one_that_came_first(repo):
    repo.commit()
    repo.git("branch", "--move", "live")
    repo.git("switch", "--create", "a-feature")
    repo.write("new.py", "")
    repo.commit()
    assert (git.default_branch(repo.root), git.changed_on_branch(repo.root)) == (
        ["refs/heads/live"],
        ["new.py"],
    )


def test_new_files_are_uncommitted_even_if_status_hides_them(empty):
    empty.git("config", "status.showUntrackedFiles", "no")
    empty.write("new.py", "")
    assert git.uncommitted(empty.root, ()) == ["new.py"]
