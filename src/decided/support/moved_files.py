"""Whether a path or a glob still matches anything in the work tree, and where its files have moved."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from decided.core import paths
from decided.support import git, git_log, work_tree

_MOST_RENAMES_TRACED, _COMMITS_PER_FOLDER = 200, 3


class _Step(NamedTuple):
    """A change from one commit to the next, or to the work tree if `after` is None."""

    before: str
    after: str | None = None


class MovedFiles:
    def __init__(self, root: Path) -> None:
        self._root, self._traced = root, 0
        self._has: dict[str, bool] = {}
        self._moves: dict[_Step, dict[str, str]] = {}

    def as_meant(self, pattern: str) -> str:
        """Like `work_tree.as_meant`, but a name with brackets also stays a name after its file has gone."""
        meant = work_tree.as_meant(self._root, pattern)
        if meant == pattern and "[" in pattern:
            with suppress(git.GitError):
                if git.files_at(self._root, "HEAD", pattern) or git.last_deletion(self._root, pattern):
                    return paths.escaped(pattern)
        return meant

    def has(self, pattern: str) -> bool:
        if pattern not in self._has:
            self._has[pattern] = os.path.lexists(self._root / pattern) or any(self.matching(pattern))
        return self._has[pattern]

    def moved(self, pattern: str) -> str | None:
        """Rewrite the pattern to follow renames of its file or folder. None if it then matches nothing."""
        pattern = self.as_meant(pattern)
        while len(names := self._after_removal(pattern)) == 1:
            if self.has(pattern := names[0]):
                is_path = paths.escaped(paths.base(pattern)) == pattern
                return paths.base(pattern) if is_path else pattern
        return None

    def later_names(
        self, patterns: Collection[str], since: str | None, was_meant_at: Callable[[str, str], bool]
    ) -> dict[str, list[str]]:
        """Map each pattern to its rewritten forms, one for each rename of its file or folder.

        If something else has taken the old name, the rename counts only if it is later than the time `since`
        and `was_meant_at(commit, pattern)` holds for the commit before it.
        """
        found: dict[str, list[str]] = {pattern: [] for pattern in patterns}
        waiting = [(pattern, self.as_meant(pattern)) for pattern in patterns]
        while waiting:
            places = {paths.base(name) for _, name in waiting} - {""}
            present = {place for place in places if os.path.lexists(self._root / place)}
            vacated, following = self._vacated(present, since), []
            for pattern, name in waiting:
                place = paths.base(name)
                names = self._after_removal(name) if place not in present else []
                for step in vacated.get(place, ()):
                    if was_meant_at(step.before, pattern):
                        names += self._after(step, name)
                for new in (each for each in names if each not in found[pattern]):
                    found[pattern].append(new)
                    following.append((pattern, new))
            waiting = following
        return found

    def removed(self, pattern: str) -> dict[str, int | None]:
        """Map each deleted file that the pattern matched to its time of deletion, or None if uncommitted."""
        pattern = self.as_meant(pattern)
        under = self._removed_under.get(paths.base(pattern), {})
        return {path: at for path, at in under.items() if paths.concerns(pattern, path)}

    def holds_the_same(self, old: str, new: str) -> bool:
        """Whether `new` matches the files that `old` did and no others, as when a whole folder is renamed."""
        then, now = self.removed(old), self.matching(new)
        return _names_within(self.as_meant(old), then) == _names_within(self.as_meant(new), now)

    def matching(self, pattern: str) -> Iterator[str]:
        pattern = self.as_meant(pattern)
        return (path for path in self._under.get(paths.base(pattern), ()) if paths.concerns(pattern, path))

    def _after_removal(self, pattern: str) -> list[str]:
        """Rewrite the pattern to follow the change that removed its file or folder."""
        with suppress(git.GitError):
            if (place := paths.base(pattern)) and self._traced < _MOST_RENAMES_TRACED:
                self._traced += 1
                if names := self._after(_Step("HEAD"), pattern):
                    return names
                if commit := git.last_deletion(self._root, place):
                    return self._after(_Step(f"{commit}^", commit), pattern)
        return []

    def _after(self, step: _Step, pattern: str) -> list[str]:
        """Rewrite the pattern for one step. Files moved into an existing folder are named one by one."""
        place = paths.base(pattern)
        moves = {new: old for new, old in self._moves_in(step).items() if f"{old}/".startswith(f"{place}/")}
        likeliest = paths.other_names(place, ((old, new) for new, old in moves.items()))[:1]
        whole = [each for each in likeliest if not git.files_at(self._root, step.before, each)]
        names = [paths.rebased(pattern, each) for each in whole]
        singly = (new for new, old in moves.items() if paths.concerns(pattern, old))
        return names + [paths.escaped(new) for new in singly if not (names and paths.concerns(names[0], new))]

    def _moves_in(self, step: _Step) -> dict[str, str]:
        """Map new names to old for the files that moved, even if another file took the old name at once."""
        if step not in self._moves:
            copies = git.renamed(self._root, *filter(None, step), copies=True)
            self._moves[step] = {new: old for new, old in copies.items() if self._moved_away(step, old)}
        return self._moves[step]

    def _moved_away(self, step: _Step, path: str) -> bool:
        after = b""
        with suppress(OSError):
            after = (
                git.stored(self._root, step.after, path) or b""
                if step.after
                else (self._root / path).read_bytes()
            )
        return _is_replaced(git.stored(self._root, step.before, path) or b"", after)

    def _vacated(self, places: Collection[str], since: str | None) -> dict[str, list[_Step]]:
        """For each of these existing paths, find the steps that moved all of its earlier content away."""
        found: dict[str, list[_Step]] = {}
        with suppress(git.GitError), git.offline():
            for place, step in self._possibly_vacated(places, since) if places else ():
                had = {path for path, size in git.files_at(self._root, step.before, place).items() if size}
                if had and had <= set(self._moves_in(step).values()):
                    found.setdefault(place, []).append(step)
        return found

    def _possibly_vacated(self, places: Collection[str], since: str | None) -> Iterator[tuple[str, _Step]]:
        """The steps that replaced one of these files, or that deleted most from one of these folders."""
        pathspecs, limit = [f":(literal){place}" for place in places], [f"--since={since}"] if since else []
        changes = git_log.changes_in_work_tree(self._root, "HEAD", pathspecs)
        with suppress(git.GitError):
            changes += git_log.file_changes(self._root, [*limit, "HEAD"], pathspecs)
        changes = [each for each in changes if each.old and len(each.parents) == 1]
        of_files = [each for each in changes if each.path in places]
        contents = git.blobs(
            self._root, {blob for e in of_files if e.commit for blob in (e.old, e.new) if blob}
        )
        for each in of_files:
            if not each.commit or _is_replaced(contents.get(each.old, b""), contents.get(each.new, b"")):
                yield each.path, _Step(each.parents[0], each.commit)
        deleted: dict[str, Counter[_Step]] = {}
        for each in changes:
            if not (each.new if each.commit else os.path.lexists(self._root / each.path)):
                for folder in filter(places.__contains__, paths.folders_above(each.path)):
                    deleted.setdefault(folder, Counter())[_Step(each.parents[0], each.commit)] += 1
        for folder, steps in deleted.items():
            yield from ((folder, step) for step, _ in steps.most_common(_COMMITS_PER_FOLDER))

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
        """The files at or under each path, including those that a sparse checkout leaves out."""
        listed, under = work_tree.listing(self._root), dict[str, list[str]]()
        present = (path for path in listed.tracked if os.path.lexists(f"{self._root}/{path}"))
        for path in (*present, *listed.untracked, *listed.left_out):
            for ancestor in paths.with_ancestors(path):
                under.setdefault(ancestor, []).append(path)
        return under


def _is_replaced(before: bytes, after: bytes) -> bool:
    """Whether a file has kept less than half of its lines."""
    lines = set(before.splitlines())
    return not after or 2 * len(lines.intersection(after.splitlines())) < len(lines)


def _names_within(pattern: str, files: Iterable[str]) -> set[str]:
    return {paths.plain(path).removeprefix(paths.base(pattern)) for path in files}
