"""What became of each branch: it landed under other commits, it was renamed, or it was given up."""

from functools import cached_property
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from decided.features.model import CodeChange, Commit
from decided.support import git

_MOST_COMPARED = 3


def followed(
    root: Path, changes: list[CodeChange], earlier: list[CodeChange]
) -> tuple[list[CodeChange], list[CodeChange]]:
    """Work out what became of each branch.

    Returns the changes, each branch once, and the branches to remember.
    """
    live = {change.key: change for change in changes if change.key.startswith("branch:")}
    gone = [replace(branch, state="closed") for branch in earlier if branch.key not in live]
    finder, remembered, dropped = _Finder(root, changes), [], set()
    for branch in (*live.values(), *gone):
        heirs = finder.landed(branch, gone=branch.key not in live)
        renamed = [] if heirs or branch.key in live else finder.renamed(branch)
        if not renamed:
            remembered.append(replace(branch))
        for heir in heirs or renamed:
            dropped.add(branch.key)
            heir.was += (branch.key,)
            if len(heirs) == 1:
                heir.branch, heir.base = heir.branch or branch.branch, heir.base or branch.base
                heir.drafts += tuple(branch.commits)
    return [change for change in (*changes, *gone) if change.key not in dropped], remembered


class _Finder:
    def __init__(self, root: Path, changes: list[CodeChange]) -> None:
        self._root, self._changes = root, changes

    def landed(self, branch: CodeChange, *, gone: bool) -> list[CodeChange]:
        """The merged changes that hold its commits, or the one that they were squashed into."""
        work = [commit for commit in branch.commits if len(commit.parents) < 2]
        # A branch that is still there may have had only its last commit picked.
        if all(_identity(commit) in self._merged for commit in (work[-1:] if gone else work)):
            return list(
                dict.fromkeys(self._merged[each] for each in map(_identity, work) if each in self._merged)
            )
        later = (
            each for each in self._squashes.get(frozenset(branch.paths), ()) if each.ended >= work[-1].at
        )
        for change in islice(later, _MOST_COMPARED):
            [squash] = change.commits
            named = any(commit.subject in f"{change.title}\n{change.body}" for commit in work)
            # A host's merge button squashes a pull request and deletes its branch, so look for that pattern.
            likely = gone and change.number and squash.author == work[-1].author
            if (
                named
                or likely
                or git.have_alike(self._root, branch.commits[-1].sha, squash.sha, branch.paths[:100])
            ):
                return [change]
        return []

    def renamed(self, gone: CodeChange) -> list[CodeChange]:
        """The branch with its commits, or with its name and some of its files."""
        by_commit = (self._unmerged.get(_identity(commit)) for commit in gone.commits)
        named = self._unmerged.get(gone.branch)
        heir = next(filter(None, by_commit), named if named and set(gone.paths) & set(named.paths) else None)
        return [heir] if heir else []

    @cached_property
    def _unmerged(self) -> dict[object, CodeChange]:
        unmerged = (change for change in self._changes if change.state != "merged")
        return {name: each for each in unmerged for name in (each.branch, *map(_identity, each.commits))}

    @cached_property
    def _merged(self) -> dict[tuple[int, str], CodeChange]:
        merged = (change for change in self._changes if change.state == "merged")
        return {_identity(commit): change for change in merged for commit in change.commits}

    @cached_property
    def _squashes(self) -> dict[frozenset[str], list[CodeChange]]:
        by_paths: dict[frozenset[str], list[CodeChange]] = {}
        for change in self._changes:
            if change.state == "merged" and len(change.commits) == 1:
                by_paths.setdefault(frozenset(change.paths), []).append(change)
        return by_paths


def _identity(commit: Commit) -> tuple[int, str]:
    """A commit's author time and subject, which a rebase does not change."""
    return commit.at, commit.subject
