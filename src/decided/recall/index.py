"""The index: a SQLite copy of the decisions in the ledger and in documents, so that queries are quick.

It is checked against the files before each use, never flows back into the ledger, and may be deleted at any
time. Where it cannot be stored, it is built in memory.
"""

import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from decided.core import ids, limits
from decided.core.caller import Notify, ignore
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.paths import concerns, covers, with_ancestors
from decided.ledger import stamps
from decided.ledger.damage import Damage
from decided.ledger.mission import DECISIONS
from decided.ledger.project import Project
from decided.recall import in_documents, indexing
from decided.recall.tables import LAYOUT, Rows, Tables, set_up
from decided.support.settings import SETTINGS_FILE
from decided.support.user_folders import cache_folder
from decided.support.work_tree import as_meant

_Result = TypeVar("_Result")
_MISSIONS_AT_ONCE, _FILES_IN_A_HURRY = 50, 400
Documents = Literal["all", "in a hurry", "if imported"]
State = tuple[str, int]


class Index(Tables):
    """One project's index, open for one `query`."""

    has_all_documents = False
    """Whether this query has brought every document up to date."""

    @classmethod
    def query(
        cls,
        project: Project,
        ask: Callable[["Index"], _Result],
        notify: Notify | None,
        *,
        left_out: Damage | None = None,
        within: str | None = None,
        prepare: Callable[["Index"], object] | None = None,
        only_lists: bool = False,
        in_a_hurry: bool = False,
        documents: Documents = "all",
        checked: State | None = None,
        places: list[str] | None = None,
        makes_a_cache: bool = True,
    ) -> _Result:
        """Run `ask` on an up-to-date index. If the file proves corrupt, `ask` runs again on a new one.

        Args:
            project: The project to ask about.
            ask: Reads the index, and sees one state of it throughout.
            notify: Called with progress and warnings.
            left_out: Gets the missions that cannot be read, before `ask` runs, and the caller must name them
                in its reply. Without it, such a mission fails the query.
            within: The path of the one mission that is asked about. Only its damage counts, and that always
                fails the query.
            prepare: May add to the index before `ask` reads it.
            only_lists: `ask` does no full-text search, so FTS5 is optional and only `within` is refreshed.
            in_a_hurry: Skip the missions that would take long to index. The caller must then read what it
                finds again from the files.
            documents: Which to bring up to date. `in a hurry` leaves out what takes over half a second to
                read, until a later query. `if imported` is for an `ask` that keeps to the ledger.
            checked: The `state` from a query just before. If it is the same, missions are not checked again.
            places: For a project that is a copy of a commit, where its documents are. A mission's are read
                only if they are listed, or if anything was imported. Its index is not kept.
            makes_a_cache: If False, and the project has no index yet, it is built in memory.
        """
        say = notify or ignore

        def attempt(place: Path | str) -> _Result:
            with closing(sqlite3.connect(place, timeout=5, isolation_level=None)) as db:
                set_up(db, needs_full_text=not only_lists)
                index = cls(db, project, places)
                if checked is None or checked != index.state():
                    damage = index._refresh(within if only_lists else None, say, in_a_hurry=in_a_hurry)
                    _report_damage(damage, left_out, within, say)
                    if documents != "if imported" or index.count("imported"):
                        is_whole = in_documents.refresh(index, say, in_a_hurry=documents == "in a hurry")
                        index.has_all_documents = is_whole
                if prepare:
                    prepare(index)
                db.execute("BEGIN")
                result = ask(index)
                db.commit()
                return result

        made_for = f"{LAYOUT} {project.root} {project.settings.mission_folders}"
        name = sha256(os.fsencode(made_for)).hexdigest()[:24]
        path = cache_folder() / f"search-{name}.sqlite3"
        if places is not None or not (makes_a_cache or os.path.exists(path)):
            return attempt(":memory:")
        with suppress(OSError):
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            for _ in ("as it is", "afresh"):
                try:
                    return attempt(path)
                except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeDecodeError) as error:
                    if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY:
                        break
                    for suffix in ("", "-wal", "-shm"):
                        Path(f"{path}{suffix}").unlink(missing_ok=True)
        return attempt(":memory:")

    # Finding decisions

    def fetch(self, numbers: Iterable[int]) -> list[Decision]:
        shown = "SELECT coalesce(a.json, r.json) FROM as_read r LEFT JOIN adjusted a USING (n) WHERE n = ?"
        rows = (self.execute(shown, [n]).fetchone() for n in numbers)
        return [msgspec.json.decode(row[0] if row else b"", type=Decision) for row in rows]

    def select(self, condition: str, *values: object, limit: int | None = None) -> list[Decision]:
        """Return the decisions that meet a trusted SQL condition (all, if it is empty), newest first."""
        rows = self.execute(
            f"SELECT n FROM decisions WHERE {condition or 1} "
            "ORDER BY created_at DESC, id DESC, mission LIMIT ?",
            [*values, -1 if limit is None else min(limit, 2**31)],
        )
        return self.fetch([n for (n,) in rows])

    def count(self, condition: str = "", *values: object) -> int:
        # With no condition at all, SQLite counts pages and not rows.
        only = f"WHERE {condition}" if condition else ""
        return int(self.execute(f"SELECT count(*) FROM decisions {only}", values).fetchone()[0])

    def with_id(self, part: str, mission: str | None = None) -> list[Decision]:
        """Return the decisions with this id, or else a few that start or end so. `mission` is a path.

        The id of a copy that is not shown gives the decision that is shown in its place.
        """
        if len(part) < limits.SHORTEST_ID_CHARS or not ids.is_file_safe(part):
            return []
        inside = "mission = coalesce(?, mission)"
        copied = "n IN (SELECT same_as FROM adjusted WHERE id GLOB ? OR id GLOB ?)"
        return (
            self.select(f"id = ? AND {inside}", part, mission)
            or self.select(f"(id GLOB ? OR id GLOB ?) AND {inside}", f"{part}*", f"*{part}", mission, limit=5)
            or self.select(f"{copied} AND {inside}", f"{part}*", f"*{part}", mission, limit=5)
        )

    def the_one_with_id(self, written: str) -> Decision | None:
        found = self.with_id(written.upper())
        return found[0] if len({each.decision_id for each in found}) == 1 else None

    def in_step(self, stored: Decision) -> Decision:
        """A decision from the ledger's files, with what its document says now if it was imported."""
        if not stored.imported:
            return stored
        for each in self.select("id = ?", stored.decision_id.upper()):
            if each.path == stored.path:
                return each
        # A submodule's decision has another id in this index, so it is found by its path.
        at_path = (
            "n IN (SELECT n FROM as_read WHERE origin = ? AND json_extract(CAST(json AS TEXT), '$.path') = ?)"
        )
        mission = stored.path.rpartition(f"/{DECISIONS}/")[0]
        return next(iter(self.select(at_path, mission, stored.path)), stored)

    def concerning(
        self,
        wanted: Iterable[str],
        mission: str | None = None,
        *,
        current: bool = True,
        work_tree: Path | None = None,
    ) -> list[int]:
        """The numbers of the decisions that concern any of these paths, the closest first.

        `work_tree` is where the files are, if the project is only a copy of the ledger.
        """
        ranks: dict[int, tuple[int, str]] = {}
        meant = partial(as_meant, work_tree or self.root)
        exclusions = self.execute("SELECT n, pattern FROM files WHERE base IS NULL").fetchall()
        for path in wanted:
            left_out = {n for n, pattern in exclusions if covers(meant(pattern[1:]), path)}
            *folders, own = with_ancestors(path)
            below = (f"{own}/", f"{own}0") if own else ("", "\U0010ffff")  # "0" is the character after "/".
            rows = self.execute(
                "SELECT n, pattern, base, created_at FROM files CROSS JOIN decisions USING (n) "
                f"WHERE (base IN ({'?, ' * len(folders)}?) OR base >= ? AND base < ?) "
                "AND (current AND NOT proposed) >= ? AND mission = coalesce(?, mission)",
                [*folders, own, *below, current, mission],
            )
            for n, pattern, start, created_at in rows:
                if n in left_out and pattern != own:  # It may name its check in a folder that it leaves out.
                    continue
                if pattern == start or concerns(meant(pattern), path):
                    rank = len(own) + 1 if start == own else min(len(start), len(own)), created_at
                    ranks[n] = max(rank, ranks.get(n, rank))
        return sorted(ranks, key=ranks.__getitem__, reverse=True)

    # Keeping up with the files

    def state(self) -> State:
        """Return the file and its mission count, which differ for an index in memory or being rebuilt."""
        _, _, file = self.execute("PRAGMA database_list").fetchone()
        return file, self.execute("SELECT count(*) FROM missions").fetchone()[0]

    def files_behind(self) -> Iterator[str]:
        """Yield the paths to watch: whenever a mission's rows become stale, one of these has changed."""
        yield from map(str, (self.root / SETTINGS_FILE, *self.project.parents))
        for path, mirror, names in self.execute("SELECT path, mirror, own_files FROM stamps"):
            yield f"{self.root}/{path}"
            yield from stamps.stamped_paths(self.root, path, mirror, names.split("/") if names else ())
        yield from in_documents.files_behind(self)

    def is_fresh(self) -> bool:
        return self._stale(None) == ([], [])

    def _refresh(self, only: str | None, notify: Notify, *, in_a_hurry: bool) -> Damage:
        """Index the missions that changed. An unreadable one is not stored, so the next query retries it."""
        (stale, gone), damage = self._stale(only), Damage()
        for path in gone:
            with self.transaction():
                self._forget(path)
        wanted = _quick_to_read(self.project, stale) if in_a_hurry else stale
        self.in_batches(
            wanted, lambda some: self._reread(some, damage), notify, "missions", _MISSIONS_AT_ONCE
        )
        return Damage(damage | self.project.passed_over())

    def _stale(self, only: str | None) -> tuple[list[str], list[str]]:
        """The missions that are new or changed, and those that are gone. `only` checks just that one."""
        rows = self.execute("SELECT * FROM stamps WHERE path = coalesce(?, path)", [only])
        known, stale = {row[0]: row[1:] for row in rows}, []
        candidates = [only] if only else self.project.top_paths()
        tops = set() if only else set(candidates)
        for path in candidates:
            stamp, mirror, has_id, names = known.pop(path, (None, None, False, ""))
            own_files = names.split("/") if names else ()
            changed = stamp is None or stamp != stamps.of_mission(self.root, path, mirror, own_files)
            if changed:
                stale.append(path)
            # Scanning every folder would double a query's time, and a mission with an id has no nested ones.
            if path in tops and (changed or not has_id):
                candidates += [each for each in self.project.paths_nested_in(path) if each not in tops]
        return list(dict.fromkeys(stale)), list(known)

    def _reread(self, missions: Sequence[str], damage: Damage) -> None:
        """Replace these missions' rows, all at once because many small inserts into FTS5 are slow."""
        for path in missions:
            self._forget(path)
        rows: Rows = defaultdict(list)
        numbers = self.new_numbers()
        for path in missions:
            try:
                indexing.add_mission(rows, numbers, self.project, path)
            except DecisionError as error:
                damage[path] = error
        self.insert(rows)

    def _forget(self, mission: str) -> None:
        for table in ("missions", "stamps"):
            self.execute(f"DELETE FROM {table} WHERE path = ?", [mission])
        self.forget(mission)


def _report_damage(damage: Damage, left_out: Damage | None, within: str | None, notify: Notify) -> None:
    if within is not None:
        if within in damage:
            raise damage[within]
    elif left_out is None:
        damage.refuse()
    else:
        for path, error in damage.items():
            if path not in left_out:
                notify(f"Left out of the results. {error.message}")
        left_out.update(damage)


def _quick_to_read(project: Project, stale: list[str]) -> list[str]:
    """Choose the missions to index in a hurry: as many as fit within `_FILES_IN_A_HURRY` files."""
    quick, room = [], _FILES_IN_A_HURRY
    for path in stale[:_FILES_IN_A_HURRY]:
        size = 2
        with suppress(OSError):
            size += len(os.listdir(project.root / path / DECISIONS))
        if size <= room:
            quick.append(path)
            room -= size
    return quick
