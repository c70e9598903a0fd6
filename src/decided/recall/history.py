"""What git's history says of files: the commits that tie them to decisions, and their former names.

Each commit is read once. When HEAD moves, the index only updates which commits are reachable from it.
"""

import json
import math
import os
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from decided.core.caller import Notify
from decided.core.paths import other_names, with_ancestors
from decided.recall.index import Index
from decided.recall.tables import Rows
from decided.recall.trailers import ids_in_trailers
from decided.support import git, git_log
from decided.support.stamps import of_files

STAGED = "staged"
"""Stands in for the id of the commit that the staged changes will become."""
_MOST_COMMITS = 20_000
_MOST_FILES_FOR_A_MISSION, _MOST_MISSIONS = 300, 2
"""A commit over these limits is a bulk edit or a merge of the trunk: it does not show who built a file."""
_MOST_FILES_WITH_A_DECISION, _MOST_DECISIONS = 10, 5
_PAGE = re.compile(r"/decisions/DM-([\w-]+)\.md\Z")
_MOST_NAMES = 20
AT_OR_UNDER = "(path = :path OR path > :path || '/' AND path < :path || '0')"
"""An SQL condition: the path is `:path`, or is inside that folder. "0" is the character after "/"."""


class Tip(NamedTuple):
    """The commit whose history counts, and the folder in which to ask git about it."""

    repository: Path
    commit: str = "HEAD"


class FormerName(NamedTuple):
    path: str
    until: float
    """Seconds since 1970."""


def refresh(index: Index, tip: Tip, notify: Notify, *, in_a_hurry: bool) -> None:
    """Index the new commits; `in_a_hurry` may leave some for later. If git fails, go on without history."""
    root, is_whole = tip.repository, True
    _unlink_changed_missions(index)
    stamp = of_files(git_log.state_files(root), settled_only=True)
    seen_stamp, seen_head = index.execute("SELECT stamp, head FROM history").fetchone() or (None, None)
    if stamp is not None and stamp == seen_stamp:
        return
    with suppress(git.GitError):
        head = git.run(root, "rev-parse", tip.commit, "--is-shallow-repository")
        if head != seen_head or head.endswith("true\n"):  # A shallow clone's history can grow under one head.
            is_whole = _index_new_commits(index, tip, notify, in_a_hurry=in_a_hurry)
        staged = git.renamed(root, "--cached") if tip.commit == "HEAD" else {}
        with index.transaction():
            _put_staged(index, staged)
            index.execute(
                "REPLACE INTO history (rowid, stamp, head) VALUES (1, ?, ?)",
                [stamp, head] if is_whole else [None, None],
            )


def former_names(index: Index, root: Path, path: str) -> list[FormerName]:
    """Return a path's old names, latest first. A file inherits its folder's renames, even earlier ones."""
    found = [FormerName(path, math.inf)]
    for name in found:
        older = next(_renames_to(index, root, name), None)
        if older and len(found) < _MOST_NAMES and all(older.path != each.path for each in found):
            found.append(older)
    return found[1:]


def _renames_in(index: Index, root: Path, commit: str) -> dict[str, str]:
    """Map the files that a commit renamed to their old names. This is slow, so it is done on demand."""
    rows = index.execute("SELECT new, old FROM renames WHERE commit_id = ?", [commit]).fetchall()
    if rows:
        return {new: old for new, old in rows if new}

    def ask(*options: str) -> dict[str, str]:
        found = git.renamed(root, *options, f"{commit}^", commit)
        return {_normalised(new): _normalised(old) for new, old in found.items()}

    with suppress(git.GitError):
        renames = ask()
        # The empty pair records that git was asked, even if the commit renamed nothing.
        index.remember("renames", [(commit, *row) for row in [("", ""), *renames.items()]])
        return renames
    with suppress(git.GitError):  # A partial clone that lacks the contents can still see a plain move.
        return ask("--find-renames=100%")
    return {}


def _unlink_changed_missions(index: Index) -> None:
    """Forget each commit that mentions a newly added or removed mission, so that it is linked again."""
    differing = (
        "SELECT path FROM missions WHERE path NOT IN linkable "
        "UNION ALL SELECT path FROM linkable WHERE path NOT IN (SELECT path FROM missions)"
    )
    if not index.execute(differing).fetchone():
        return
    with index.transaction():
        names = json.dumps([path.rpartition("/")[2] for (path,) in index.execute(differing)])
        mentioning = "SELECT c FROM mentions WHERE name IN (SELECT value FROM json_each(?))"
        if index.execute(mentioning, [names]).fetchone():
            for table in ("commits", "links", "changed", "added", "mentions"):
                index.execute(f"DELETE FROM {table} WHERE c IN ({mentioning})", [names])
            index.execute("DELETE FROM history")
        index.execute("DELETE FROM linkable")
        index.execute("INSERT INTO linkable SELECT path FROM missions")


def _index_new_commits(index: Index, tip: Tip, notify: Notify, *, in_a_hurry: bool) -> bool:
    wanted = git_log.latest(*tip, _MOST_COMMITS)
    known = dict(index.execute("SELECT id, leads_to_head FROM commits WHERE id != ?", [STAGED]).fetchall())
    leading = set(wanted)
    with index.transaction():
        flipped = [(not led, commit) for commit, led in known.items() if led != (commit in leading)]
        index.executemany("UPDATE commits SET leads_to_head = ? WHERE id = ?", flipped)
    missing = [commit for commit in wanted if commit not in known]
    if missing and not in_a_hurry:
        with suppress(git.GitError):  # With the remote out of reach, what is here can still be read.
            git_log.fetch_trees(tip.repository, [tip.commit], _MOST_COMMITS + 1)
    absent = git_log.needing_a_fetch(*tip, _MOST_COMMITS) if missing else set()
    here = [commit for commit in missing if commit not in absent]
    reader = _CommitIndexer(index, tip.repository)
    is_done = index.in_batches(here, reader.add, notify, "commits", size=500, in_a_hurry=in_a_hurry)
    return is_done and here == missing


def _put_staged(index: Index, renamed: dict[str, str]) -> None:
    """Store the staged renames as if they were the latest commit, under the number 0."""
    index.execute("DELETE FROM added WHERE c = 0")
    index.execute("DELETE FROM renames WHERE commit_id = ?", [STAGED])
    index.execute("REPLACE INTO commits VALUES (0, ?, 1e18, 0, 1, 0, 1)", [STAGED])
    for new, old in renamed.items():
        index.execute(
            "REPLACE INTO added VALUES (?, 0, ?)", [_normalised(new), _normalised(new).rpartition("/")[2]]
        )
        index.execute("REPLACE INTO renames VALUES (?, ?, ?)", [STAGED, _normalised(new), _normalised(old)])


def _normalised(path: str) -> str:
    return normalize("NFC", path.encode(errors="replace").decode())


def _mission_names_in(commit: git_log.Commit) -> list[str]:
    """Return the hyphenated words of the subject. A plain word such as `checkout` is too common to count."""
    return [word for word in re.findall(r"[\w-]++", commit.message.partition("\n")[0]) if "-" in word]


class _CommitIndexer:
    def __init__(self, index: Index, repository: Path) -> None:
        self._index, self._root = index, repository
        self._parents = tuple(f"{folder}/" for folder in index.project.settings.mission_folders)
        self._missions = {path for (path,) in index.execute("SELECT path FROM missions")}
        self._by_name = {path.rpartition("/")[2]: path for path in self._missions}

    def add(self, ids: Sequence[str]) -> None:
        rows: Rows = defaultdict(list)
        options = "--no-walk=unsorted", *git_log.WITH_CHANGES, "--diff-merges=first-parent"
        for commit in git_log.read(self._root, *options, revisions=ids):
            own = {
                _normalised(p): how for p, how in commit.changes.items() if not p.startswith(self._parents)
            }
            facts = commit.id, commit.committed_at, len(own), "D" in own.values(), len(commit.parents) > 1
            # Another call may have added it since we looked.
            added = self._index.execute(
                "INSERT OR IGNORE INTO commits VALUES (NULL, ?, ?, ?, ?, ?, 1)", facts
            )
            if added.rowcount and own:
                c = added.lastrowid
                rows["added"] += [(p, c, p.rpartition("/")[2]) for p, how in own.items() if how == "A"]
                rows["mentions"] += [(name, c) for name in self._possible_missions(commit)]
                if links := set(self._links(commit, len(own))):
                    rows["links"] += [(c, *link) for link in links]
                    rows["changed"] += [(path, c) for path in own]
        self._index.insert(rows)

    def _links(self, commit: git_log.Commit, size: int) -> Iterator[tuple[str, str]]:
        """Yield (basis, target) for each decision id or mission path that the commit links its files to."""
        yield from (("trailer", each) for each in ids_in_trailers(commit.message))
        in_missions = [path for path in commit.changes if path.startswith(self._parents)]
        pages = [page[1] for p in in_missions if commit.changes[p] == "A" and (page := _PAGE.search(p))]
        if size <= _MOST_FILES_WITH_A_DECISION and len(pages) <= _MOST_DECISIONS:
            yield from (("commit", each.upper()) for each in pages)
        missions = {mission for path in in_missions if (mission := self._mission_of(path))}
        missions.update(self._by_name[name] for name in _mission_names_in(commit) if name in self._by_name)
        if size <= _MOST_FILES_FOR_A_MISSION and len(missions) <= _MOST_MISSIONS:
            yield from (("mission", each) for each in missions)

    def _possible_missions(self, commit: git_log.Commit) -> set[str]:
        """Return the names for which adding or removing a mission would change this commit's links."""
        inside = (_normalised(path) for path in commit.changes if path.startswith(self._parents))
        return {*_mission_names_in(commit), *(folder for path in inside for folder in path.split("/")[1:-1])}

    def _mission_of(self, path: str) -> str | None:
        while path and path not in self._missions:
            path = path.rpartition("/")[0]
        return path or None


def _renames_to(index: Index, root: Path, name: FormerName) -> Iterator[FormerName]:
    for commit, at in _adding_commit(index, "path = :path", name, latest=True):
        if old := _renames_in(index, root, commit).get(name.path):
            yield FormerName(old, at)
    for folder in reversed(with_ancestors(name.path)[1:]):
        for commit, at in _adding_commit(index, AT_OR_UNDER, name._replace(path=folder), latest=False):
            for was in other_names(folder, _renames_in(index, root, commit).items()):
                if not os.path.lexists(root / was):
                    yield FormerName(was + name.path.removeprefix(folder), at)


def _adding_commit(index: Index, where: str, name: FormerName, *, latest: bool) -> list[tuple[str, float]]:
    """Find the first or last commit that added a matching path. Only one that also deletes can rename."""
    order = "at DESC" if latest else "at"
    rows = index.execute(
        f"SELECT id, at, deletes FROM added JOIN commits USING (c) WHERE {where} AND leads_to_head "
        f"AND at <= :until ORDER BY is_merge, {order} LIMIT 1",
        name._asdict(),
    )
    return [(commit, at) for commit, at, deletes in rows if deletes]
