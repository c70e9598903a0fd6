"""Whether a path or a glob still matches anything in the work tree, and if not, where its files went."""

import os
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from decided.core import paths
from decided.system import git, work_tree

_MOST_RENAMES_TRACED = 200


class MovedFiles:
    def __init__(self, root: Path) -> None:
        self._root, self._traced = root, 0
        self._has: dict[str, bool] = {}

    def has(self, pattern: str) -> bool:
        if pattern not in self._has:
            self._has[pattern] = os.path.lexists(self._root / pattern) or any(
                paths.concerns(pattern, path) for path in self._under.get(paths.base(pattern), ())
            )
        return self._has[pattern]

    def moved(self, pattern: str) -> str | None:
        """The pattern as it reads after the renames of its file or folder, if it then matches again."""
        with suppress(git.GitError):
            while self._traced < _MOST_RENAMES_TRACED and (old := paths.base(pattern)):
                self._traced += 1
                if (new := self._renamed(old)) is None:
                    break
                if self.has(pattern := new + paths.plain(pattern).removeprefix(old)):
                    return pattern
        return None

    def removed(self, pattern: str) -> dict[str, int | None]:
        """The files that it once matched, with when each went. None if that is not committed yet."""
        under = self._removed_under.get(paths.base(pattern), {})
        return {path: at for path, at in under.items() if paths.concerns(pattern, path)}

    def holds_the_same(self, old: str, new: str) -> bool:
        """Whether `new` matches the files that `old` did and no others, as when a whole folder is renamed."""
        now = (path for path in self._under.get(paths.base(new), ()) if paths.concerns(new, path))
        return _names_within(old, self.removed(old)) == _names_within(new, now)

    def _renamed(self, path: str) -> str | None:
        commit = git.last_deletion(self._root, path)
        for compared in (["HEAD"], [f"{commit}^", commit]) if commit else (["HEAD"],):
            for new, old in git.renamed(self._root, *compared).items():
                if f"{old}/".startswith(f"{path}/") and new.endswith(rest := old.removeprefix(path)):
                    return new.removesuffix(rest)
        return None

    @cached_property
    def _removed_under(self) -> dict[str, dict[str, int | None]]:
        under: dict[str, dict[str, int | None]] = {}
        with suppress(git.GitError):
            for path, at in (
                git.deletions(self._root) | dict.fromkeys(git.uncommitted_deletions(self._root))
            ).items():
                for ancestor in paths.with_ancestors(path):
                    under.setdefault(ancestor, {})[path] = at
        return under

    @cached_property
    def _under(self) -> dict[str, list[str]]:
        """The files at or under each path, with those that a sparse checkout leaves out."""
        listed, under = work_tree.listing(self._root), dict[str, list[str]]()
        present = (path for path in listed.tracked if os.path.lexists(f"{self._root}/{path}"))
        for path in (*present, *listed.untracked, *listed.left_out):
            for ancestor in paths.with_ancestors(path):
                under.setdefault(ancestor, []).append(path)
        return under


def _names_within(pattern: str, files: Iterable[str]) -> set[str]:
    return {paths.plain(path).removeprefix(paths.base(pattern)) for path in files}
