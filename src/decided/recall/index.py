"""The index: a SQLite copy of every mission's decisions, for queries that cannot wait to read them all.

It is checked against the files before each use, never flows back into the ledger, and may be deleted at any
time. Where it cannot be stored, it is built in memory.
"""

import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path
from typing import TypeVar

import msgspec

from decided.core import ids, limits
from decided.core.caller import Notify, Progress, ignore
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.paths import concerns, with_ancestors
from decided.core.version import __version__
from decided.ledger import stamps
from decided.ledger.damage import Damage
from decided.ledger.mission import DECISIONS
from decided.ledger.project import Project
from decided.recall import indexing
from decided.support.settings import SETTINGS_FILE
from decided.support.sqlite import has_full_text_search, require_full_text_search, transaction
from decided.support.user_folders import cache_folder
from decided.support.work_tree import as_meant

_Result = TypeVar("_Result")
_LAYOUT = f"{__version__} 12"
"""Part of the index file's name. Raise the number when the schema or the splitting of words changes."""
_SECONDS_A_BATCH = 0.5
_MISSIONS_AT_ONCE, _FILES_IN_A_HURRY = 50, 400
_Item = TypeVar("_Item")
State = tuple[str, int]

_SCHEMA = """
CREATE TABLE IF NOT EXISTS missions (path TEXT PRIMARY KEY, changed_at TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS stamps (
    path TEXT PRIMARY KEY, stamp INTEGER, mirror TEXT, has_id INTEGER, own_files TEXT
);
CREATE TABLE IF NOT EXISTS decisions (
    n INTEGER PRIMARY KEY, mission TEXT, id TEXT, created_at TEXT, changed_at TEXT, status TEXT, flow TEXT,
    decided_by TEXT, current INTEGER, waiting INTEGER, reversal INTEGER, disputed INTEGER, due TEXT,
    owner TEXT, forbids INTEGER
);
CREATE INDEX IF NOT EXISTS by_mission ON decisions (mission, created_at);
CREATE INDEX IF NOT EXISTS by_id ON decisions (id);
CREATE INDEX IF NOT EXISTS by_time ON decisions (created_at);
CREATE INDEX IF NOT EXISTS by_change ON decisions (changed_at);
CREATE INDEX IF NOT EXISTS waiting ON decisions (created_at, mission, disputed, due) WHERE waiting;
CREATE INDEX IF NOT EXISTS reversals ON decisions (created_at) WHERE reversal;
CREATE INDEX IF NOT EXISTS forbidding ON decisions (created_at) WHERE forbids;
CREATE INDEX IF NOT EXISTS charter ON decisions (created_at) WHERE flow = 'charter';
CREATE TABLE IF NOT EXISTS as_json (n INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE IF NOT EXISTS tags (n INTEGER, tag TEXT, PRIMARY KEY (n, tag)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS people (
    n INTEGER, place INTEGER, name TEXT, folded TEXT, PRIMARY KEY (n, place)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (n INTEGER, pattern TEXT, base TEXT, PRIMARY KEY (n, pattern)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_base ON files (base);
CREATE TABLE IF NOT EXISTS signs (n INTEGER, sign TEXT, PRIMARY KEY (n, sign)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_sign ON signs (sign);
CREATE TABLE IF NOT EXISTS sources (path TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tracked (stamp INTEGER, folders TEXT);
CREATE TABLE IF NOT EXISTS written (
    n INTEGER PRIMARY KEY, source TEXT, mission TEXT, exported_id TEXT, path TEXT, line INTEGER,
    question TEXT, answer TEXT, reason TEXT
);
CREATE INDEX IF NOT EXISTS by_source ON written (source);
CREATE TABLE IF NOT EXISTS embedded (
    n INTEGER, model TEXT, digest BLOB, PRIMARY KEY (n, model)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB);
CREATE INDEX IF NOT EXISTS written_by_mission ON written (mission);
CREATE TABLE IF NOT EXISTS names (n INTEGER, name TEXT, PRIMARY KEY (n, name)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_name ON names (name);
CREATE TABLE IF NOT EXISTS tasks (mission TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS owned (mission TEXT, pattern TEXT, path TEXT, PRIMARY KEY (mission, pattern));
CREATE INDEX IF NOT EXISTS owned_by_path ON owned (path);
CREATE TABLE IF NOT EXISTS history (stamp INTEGER, head TEXT);
CREATE TABLE IF NOT EXISTS commits (
    c INTEGER PRIMARY KEY, id TEXT UNIQUE, at REAL, size INTEGER, deletes INTEGER, is_merge INTEGER,
    leads_to_head INTEGER
);
CREATE TABLE IF NOT EXISTS links (
    c INTEGER, basis TEXT, target TEXT, PRIMARY KEY (c, basis, target)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS linkable (path TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS mentions (name TEXT, c INTEGER, PRIMARY KEY (name, c)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS changed (path TEXT, c INTEGER, PRIMARY KEY (path, c)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS added (path TEXT, c INTEGER, name TEXT, PRIMARY KEY (path, c)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS added_by_name ON added (name);
CREATE INDEX IF NOT EXISTS staged ON added (c) WHERE c = 0;
CREATE TABLE IF NOT EXISTS renames (
    commit_id TEXT, new TEXT, old TEXT, PRIMARY KEY (commit_id, new)
) WITHOUT ROWID;
"""
"""The table `signs` holds the fingerprints by which an imported decision is matched to its document."""
_FULL_TEXT = """
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    question, answer, rationale, options, tags, about, tokenize=ascii
);
CREATE VIRTUAL TABLE IF NOT EXISTS stems USING fts5(asked, answered, about, tokenize='porter ascii');
"""
_WITHOUT_FULL_TEXT = """
CREATE TABLE IF NOT EXISTS words (question, answer, rationale, options, tags, about);
CREATE TABLE IF NOT EXISTS stems (asked, answered, about);
"""
"""Lets `list` work where SQLite lacks FTS5. A search fails on these tables, which triggers a rebuild."""


class Index:
    """One project's index, open for one `query`. Each decision is identified by its row number, `n`."""

    def __init__(self, db: sqlite3.Connection, project: Project) -> None:
        self.project, self.root = project, project.root
        self.execute, self.executemany = db.execute, db.executemany
        self._db = db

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
        checked: State | None = None,
        keep: bool = True,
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
            checked: The `state` from a query just before. If it is the same, missions are not checked again.
            keep: False builds the index in memory, for a project that is about to be deleted.
        """
        say = notify or ignore

        def attempt(place: Path | str) -> _Result:
            with closing(sqlite3.connect(place, timeout=5, isolation_level=None)) as db:
                _set_up(db, needs_full_text=not only_lists)
                index = cls(db, project)
                if checked is None or checked != index.state():
                    damage = index._refresh(within if only_lists else None, say, in_a_hurry=in_a_hurry)
                    _report_damage(damage, left_out, within, say)
                if prepare:
                    prepare(index)
                db.execute("BEGIN")
                result = ask(index)
                db.commit()
                return result

        if not keep:
            return attempt(":memory:")
        made_for = f"{_LAYOUT} {project.root} {project.settings.mission_folders}"
        name = sha256(os.fsencode(made_for)).hexdigest()[:24]
        with suppress(OSError):
            cache_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
            path = cache_folder() / f"search-{name}.sqlite3"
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
        rows = (self.execute("SELECT json FROM as_json WHERE n = ?", [n]).fetchone() for n in numbers)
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
        """Return the decisions with this id, or else a few that start or end so. `mission` is a path."""
        if len(part) < limits.SHORTEST_ID_CHARS or not ids.is_file_safe(part):
            return []
        inside = "mission = coalesce(?, mission)"
        return self.select(f"id = ? AND {inside}", part, mission) or self.select(
            f"(id GLOB ? OR id GLOB ?) AND {inside}", f"{part}*", f"*{part}", mission, limit=5
        )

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
        for path in wanted:
            *folders, own = with_ancestors(path)
            below = (f"{own}/", f"{own}0") if own else ("", "\U0010ffff")  # "0" is the character after "/".
            rows = self.execute(
                "SELECT n, pattern, base, created_at FROM files CROSS JOIN decisions USING (n) "
                f"WHERE (base IN ({'?, ' * len(folders)}?) OR base >= ? AND base < ?) "
                "AND current >= ? AND mission = coalesce(?, mission)",
                [*folders, own, *below, current, mission],
            )
            for n, pattern, start, created_at in rows:
                if pattern == start or concerns(as_meant(work_tree or self.root, pattern), path):
                    rank = len(own) + 1 if start == own else min(len(start), len(own)), created_at
                    ranks[n] = max(rank, ranks.get(n, rank))
        return sorted(ranks, key=ranks.__getitem__, reverse=True)

    # Adding and removing rows

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self._db)

    def insert(self, rows: indexing.Rows) -> None:
        for table, values in rows.items():
            if values:
                self.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values[0]))})", values)

    def remember(self, table: str, rows: list[tuple[object, ...]]) -> None:
        """Cache rows that a query has computed. Skip this if another process is writing."""
        with suppress(sqlite3.OperationalError):
            self.executemany(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def delete(self, numbers: list[tuple[int]], *tables: str) -> None:
        """Delete numbered rows from these tables, and from those that the ledger shares with documents."""
        for table in (*tables, "stems", "signs", "names", "embedded"):
            key = "rowid" if table in ("words", "stems") else "n"
            self.executemany(f"DELETE FROM {table} WHERE {key} = ?", numbers)

    def in_batches(
        self,
        items: Sequence[_Item],
        add: Callable[[Sequence[_Item]], object],
        notify: Notify,
        what: str,
        size: int = 1,
        *,
        in_a_hurry: bool = False,
    ) -> bool:
        """Call `add` on `size` items at a time, and return whether all were added.

        Transactions are short, so that other calls can write and a killed run can resume. `in_a_hurry`
        stops after one transaction.
        """
        done, notified_at = 0, time.monotonic()
        while done < len(items):
            with self.transaction():
                deadline = time.monotonic() + _SECONDS_A_BATCH
                while done < len(items) and time.monotonic() < deadline:
                    add(items[done : done + size])
                    done = min(done + size, len(items))
            if in_a_hurry:
                break
            if time.monotonic() - notified_at > 2:
                notified_at = time.monotonic()
                notify(Progress(f"Indexed {done:,} of {len(items):,} {what}."))
        return done == len(items)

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
        rows: indexing.Rows = defaultdict(list)
        numbers = count(self.execute("SELECT coalesce(max(n), 0) + 1 FROM decisions").fetchone()[0])
        for path in missions:
            try:
                indexing.add_mission(rows, numbers, self.project, path)
            except DecisionError as error:
                damage[path] = error
        self.insert(rows)

    def _forget(self, mission: str) -> None:
        if self.execute("DELETE FROM missions WHERE path = ?", [mission]).rowcount:
            self.execute("DELETE FROM stamps WHERE path = ?", [mission])
            numbers = self.execute("SELECT n FROM decisions WHERE mission = ?", [mission]).fetchall()
            self.delete(numbers, "as_json", "tags", "people", "files", "words", "decisions")


def _set_up(db: sqlite3.Connection, *, needs_full_text: bool) -> None:
    db.execute("PRAGMA synchronous = NORMAL")
    db.execute("PRAGMA cache_size = -32000")
    if not db.execute("PRAGMA user_version").fetchone()[0]:
        if needs_full_text:
            require_full_text_search(db)
        schema = _SCHEMA + (_FULL_TEXT if has_full_text_search(db) else _WITHOUT_FULL_TEXT)
        db.executescript(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; "
            f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = 1; COMMIT"
        )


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
