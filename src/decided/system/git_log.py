"""What commits changed, read from git in bulk."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from decided.system import git


class Commit(NamedTuple):
    """One commit, with paths that start at the folder which was asked about.

    `changes` holds a letter for each path, such as A for added and D for deleted. A merge's changes are what
    it brought to its first parent.
    """

    id: str
    at: int
    is_merge: bool
    message: str
    changes: dict[str, str]


def latest(folder: Path, tip: str, most: int) -> list[str]:
    """The ids of the commits that lead to `tip`, newest first."""
    return git.run(folder, "rev-list", f"--max-count={most}", tip, "--").split()


def read(folder: Path, ids: Sequence[str]) -> Iterator[Commit]:
    form = ["--format=%x00%x00%H %ct %P%n%B", "-z", "--no-show-signature", "--encoding=UTF-8"]
    changes = ["--name-status", "--no-renames", "--relative", "--root", "--diff-merges=first-parent"]
    arguments = ["log", "--no-walk=unsorted", "--stdin", *form, *changes]
    listed = b"".join(git.streamed(folder, arguments, "\n".join(ids) + "\n"))
    for record in listed.removeprefix(b"\0\0").split(b"\0\0\0"):
        text, *fields = record.rstrip(b"\0").decode(errors="replace").split("\0")
        head, _, message = text.partition("\n")
        commit, at, *parents = head.split()
        letters = (letter.strip() for letter in fields[::2])
        yield Commit(
            commit, int(at), len(parents) > 1, message, dict(zip(fields[1::2], letters, strict=True))
        )


def state_files(folder: Path) -> list[str]:
    """Files of which one changes whenever HEAD's history or the staged files do."""
    own, common = git.git_dir(folder), git.common_dir(folder)
    if own is None or common is None:
        return []
    shared = ["packed-refs", "shallow", "reftable/tables.list", f"refs/heads/{git.branch(folder)}"]
    return [os.fspath(path) for path in (own / "HEAD", own / "index", *(common / name for name in shared))]
