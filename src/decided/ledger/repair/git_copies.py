"""The copies of a ledger file that git holds: a merge's sides, and its versions in earlier commits."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from decided.support import git

_COMMITS_SEARCHED = 20


class Sides(NamedTuple):
    """A file's common ancestor and its two versions. One that a side does not have is empty."""

    base: bytes
    ours: bytes
    theirs: bytes

    @property
    def differ(self) -> bool:
        return self.ours != self.theirs


def last_whole(folder: Path, name: str, is_whole: Callable[[bytes], bool]) -> Sides | None:
    """The undamaged versions that a damaged file came from, according to git.

    After a merge these are its base and its two sides; a side that is damaged itself counts as unchanged.
    Otherwise all three are the last good commit's copy.
    """
    with suppress(git.GitError):
        for base, ours, theirs in _candidates(folder, name):
            whole = [side for side in (ours, theirs) if side is not None and is_whole(side)]
            if whole:
                old = base if base is not None and is_whole(base) else b""
                return Sides(
                    old, *(side if side in whole else old if side else b"" for side in (ours, theirs))
                )
    return None


def _candidates(folder: Path, name: str) -> Iterator[tuple[bytes | None, ...]]:
    """Base, ours and theirs: of the merge under way, and then of the commits that last changed the file."""

    def at(*commits: str | None) -> tuple[bytes | None, ...]:
        return tuple(git.stored(folder, commit, name) if commit else None for commit in commits)

    def merge_of(one: str, other: str) -> tuple[bytes | None, ...]:
        try:
            return at(git.merge_base(folder, one, other), one, other)
        except git.GitError:
            return at(None, one, other)

    yield at(":1", ":2", ":3")
    # `git add` forgets those three, but the commits that are being joined are still known.
    if git.under_way(folder, "MERGE_HEAD"):
        yield merge_of("HEAD", "MERGE_HEAD")
    for picked in ("CHERRY_PICK_HEAD", "REBASE_HEAD"):
        if git.under_way(folder, picked):
            yield at(f"{picked}^", "HEAD", picked)
    if git.under_way(folder, "REVERT_HEAD"):
        yield at("REVERT_HEAD", "HEAD", "REVERT_HEAD^")
    yield at(":0") * 3
    log = ["log", f"--max-count={_COMMITS_SEARCHED}", "--format=%H"]
    for commit in git.run(folder, *log, "--", f":(literal){name}").split():
        yield at(commit) * 3
        if git.commit_id(folder, f"{commit}^2"):
            yield merge_of(f"{commit}^1", f"{commit}^2")
