"""Keeping the index in step with the decisions in documents, and showing each decision once."""

import json
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import cached_property
from typing import NamedTuple
from zlib import crc32

import msgspec

from decided.catalogue import locations
from decided.catalogue.locations import Home
from decided.core.caller import Notify
from decided.core.decision import Decision
from decided.recall import indexing
from decided.recall.tables import Rows, Tables
from decided.support import git, git_log
from decided.support.settings import SETTINGS_FILE
from decided.support.stamps import of_files

_HOMES_AT_ONCE = 25
_MAY_HAVE_COPIES = """
SELECT n, json FROM as_read WHERE n IN (
    SELECT n FROM fingerprints WHERE value IN (
        SELECT value FROM fingerprints AS own WHERE is_written
        AND EXISTS (SELECT 1 FROM fingerprints WHERE value = own.value AND n != own.n)
    )
    UNION SELECT n FROM decisions WHERE imported
) ORDER BY origin, n
"""


class _Stamped(NamedTuple):
    """A home, the state of its files, and the path of the mission that it is in, if any."""

    home: Home
    stamp: int | None
    mission: str = ""

    @property
    def name(self) -> str:
        return f"{self.home.reader} {self.home.path}"


def refresh(tables: Tables, notify: Notify, *, in_a_hurry: bool) -> bool:
    """Read the homes that changed, and forget deleted ones. Return False if some are left for later."""
    known = dict(tables.execute("SELECT name, stamp FROM homes").fetchall())
    for name in tables.project.settings.decision_folders or ():
        if name != "." and not any(tables.root.glob(name)):
            notify(f"Nothing is at '{name}', which {SETTINGS_FILE} names in `decision_folders`.")
    stale = [each for each in _homes(tables) if known.pop(each.name, None) != each.stamp or not each.stamp]
    reader = _HomeIndexer(tables, stale, notify)
    is_whole = tables.in_batches(
        stale, reader.add, notify, "documents", _HOMES_AT_ONCE, in_a_hurry=in_a_hurry
    )
    # Those that are left for later go too, so that they give no outdated answer.
    if gone := [*known, *(each.name for each in stale[reader.done :])]:
        with tables.transaction():
            for name in gone:
                _forget(tables, name)
    if tables.execute("SELECT 1 FROM unreconciled").fetchone():
        with tables.transaction():
            _reconcile(tables)
    return is_whole


def files_behind(tables: Tables) -> Iterator[str]:
    """Yield the documents and the folders that the index depends on, including any that do not exist yet."""
    paths = list(locations.watched_folders(tables.root))
    for (mission,) in tables.execute("SELECT path FROM missions"):
        paths += (f"{mission}/{name}" for name in locations.MISSION_DOCUMENTS)
    for home in _outside_missions(tables):
        paths += (home.path, *home.files)
    return (f"{tables.root}/{path}" for path in paths)


def copies_of(tables: Tables, decisions: Iterable[Decision]) -> list[Decision]:
    """The decisions that may be copies of these, as they were read. Those that are not shown count too."""
    values = json.dumps([value for each in decisions for value in indexing.fingerprints_of(each)])
    alike = "SELECT n FROM fingerprints WHERE value IN (SELECT value FROM json_each(?))"
    rows = tables.execute(f"SELECT json FROM as_read WHERE n IN ({alike}) ORDER BY origin, n", [values])
    return [msgspec.json.decode(row, type=Decision) for (row,) in rows]


def _homes(tables: Tables) -> Iterator[_Stamped]:
    root = str(tables.root)
    for home in _outside_missions(tables):
        stamp = of_files((f"{root}/{path}" for path in home.files), settled_only=True)
        # A rename within a folder leaves some systems' file times as they were.
        yield _Stamped(home, stamp and stamp ^ crc32(os.fsencode("".join(home.files))))
    reads_all = tables.places is None or tables.execute("SELECT 1 FROM decisions WHERE imported").fetchone()
    for (mission,) in tables.execute("SELECT path FROM missions").fetchall():
        for name, reader in locations.MISSION_DOCUMENTS.items():
            path, whole = f"{mission}/{name}", f"{root}/{mission}/{name}"
            if (reads_all or path in (tables.places or ())) and os.access(whole, os.F_OK):
                yield _Stamped(Home(path, reader, (path,)), of_files([whole], settled_only=True), mission)


def _outside_missions(tables: Tables) -> list[Home]:
    places = _tracked_places(tables) if tables.places is None else tables.places
    return locations.homes(tables.root, places, tables.project.settings.decision_folders)


def _tracked_places(tables: Tables) -> list[str]:
    """Return the homes' places that git tracks. The answer is cached until git's own index file changes."""
    if (git_folder := git.git_dir(tables.root)) is None:
        return []
    stamp = of_files([f"{git_folder}/index"], settled_only=True)
    if row := tables.execute("SELECT places FROM tracked WHERE stamp = ?", [stamp]).fetchone():
        return list(json.loads(row[0]))
    places = locations.tracked_places(tables.root)
    tables.remember("tracked (rowid, stamp, places)", [(1, stamp, json.dumps(places))])
    return places


def _forget(tables: Tables, name: str) -> None:
    tables.execute("DELETE FROM homes WHERE name = ?", [name])
    tables.forget(name)


class _HomeIndexer:
    """Reads the `stale` homes into the index, some at a time."""

    def __init__(self, tables: Tables, stale: list[_Stamped], notify: Notify) -> None:
        self._tables, self._stale, self._notify = tables, stale, notify
        self.done = 0

    def add(self, homes: Sequence[_Stamped]) -> None:
        from decided.catalogue.decisions import decisions_in  # Most queries find nothing to read.

        for each in homes:
            _forget(self._tables, each.name)
        rows: Rows = defaultdict(list)
        numbers = self._tables.new_numbers()
        for each in homes:
            rows["homes"].append((each.name, each.stamp))
            slug = each.mission.rpartition("/")[2]
            found = decisions_in(self._tables.root, each.home, slug, self._date_of, self._notify)
            by_id = {d.decision_id: d for d in found}
            for d in found:
                reverses = indexing.is_reversal(d, by_id.get(d.supersedes or ""))
                people = [d.resolved_by] if d.resolved_by else []
                indexing.add_read(rows, next(numbers), each.name, each.mission, d, people, reverses=reverses)
        self._tables.insert(rows)
        self.done += len(homes)

    def _date_of(self, path: str) -> datetime:
        """A file's first commit, or else its last change."""
        with suppress(OSError, ValueError, OverflowError):
            at = self._first_commits.get(path) or int(os.path.getmtime(self._tables.root / path))
            return datetime.fromtimestamp(at, UTC)
        return datetime.now(UTC)

    @cached_property
    def _first_commits(self) -> dict[str, int]:
        known = dict(self._tables.execute("SELECT path, at FROM first_commits").fetchall())
        if new := [path for each in self._stale for path in each.home.files if path not in known]:
            found = git_log.first_added(self._tables.root, new)
            self._tables.executemany("REPLACE INTO first_commits VALUES (?, ?)", found.items())
            known |= found
        return known


def _reconcile(tables: Tables) -> None:
    """Hide the copies, and put each imported decision in step with its document."""
    tables.execute("DELETE FROM unreconciled")
    wanted: dict[int, tuple[object, ...]] = {}
    if alike := {n: msgspec.json.decode(row, type=Decision) for n, row in tables.execute(_MAY_HAVE_COPIES)}:
        from decided.catalogue.copies import reconciled

        found = reconciled(alike)
        wanted |= {n: (n, alike[n].decision_id, other, None) for n, other in found.same_as.items()}
        wanted |= {n: (n, None, None, msgspec.json.encode(d)) for n, d in found.changed.items()}
    had = {row[0]: row for row in tables.execute("SELECT * FROM adjusted")}
    differing = [(n,) for n in had.keys() | wanted.keys() if had.get(n) != wanted.get(n)]
    tables.hide(differing)
    tables.executemany("DELETE FROM adjusted WHERE n = ?", differing)
    rows: Rows = defaultdict(list)
    for (n,) in differing:
        _, _, same_as, changed = wanted.get(n, (n, None, None, None))
        rows["adjusted"] += [wanted[n]] if n in wanted else []
        if same_as is None:
            stored = "SELECT mission, reversal, people, coalesce(?, json) FROM as_read WHERE n = ?"
            mission, reverses, people, row = tables.execute(stored, [changed, n]).fetchone()
            shown = msgspec.json.decode(row, type=Decision)
            indexing.add_shown(rows, n, mission, shown, json.loads(people), reverses=reverses)
    tables.insert(rows)
