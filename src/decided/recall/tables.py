"""The index's tables in SQLite, and adding and removing their rows."""

import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from itertools import count
from typing import TypeVar

from decided.core.caller import Notify, Progress
from decided.core.version import __version__
from decided.ledger.project import Project
from decided.support.sqlite import has_full_text_search, require_full_text_search, transaction

LAYOUT = f"{__version__} 17"
"""Part of the index file's name. Raise the number with a change to the schema, a reader or the tokeniser."""
_SECONDS_A_BATCH, _SECONDS_OF_SILENCE = 0.5, 1
_Item = TypeVar("_Item")
Rows = defaultdict[str, list[tuple[object, ...]]]
"""Rows to insert, by the name of their table."""

_SCHEMA = """
CREATE TABLE IF NOT EXISTS missions (path TEXT PRIMARY KEY, changed_at TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS stamps (
    path TEXT PRIMARY KEY, stamp INTEGER, mirror TEXT, has_id INTEGER, own_files TEXT
);
CREATE TABLE IF NOT EXISTS decisions (
    n INTEGER PRIMARY KEY, mission TEXT, id TEXT, created_at TEXT, changed_at TEXT, status TEXT, flow TEXT,
    decided_by TEXT, current INTEGER, waiting INTEGER, reversal INTEGER, disputed INTEGER, due TEXT,
    owner TEXT, forbids INTEGER, source TEXT, proposed INTEGER, imported INTEGER, ending TEXT
);
CREATE INDEX IF NOT EXISTS by_mission ON decisions (mission, created_at);
CREATE INDEX IF NOT EXISTS by_id ON decisions (id);
CREATE INDEX IF NOT EXISTS by_time ON decisions (created_at);
CREATE INDEX IF NOT EXISTS by_change ON decisions (changed_at);
CREATE INDEX IF NOT EXISTS waiting ON decisions (created_at, mission, disputed, due) WHERE waiting;
CREATE INDEX IF NOT EXISTS reversals ON decisions (created_at) WHERE reversal;
CREATE INDEX IF NOT EXISTS forbidding ON decisions (created_at) WHERE forbids;
CREATE INDEX IF NOT EXISTS charter ON decisions (created_at) WHERE flow = 'charter';
CREATE INDEX IF NOT EXISTS imports ON decisions (id) WHERE imported;
CREATE TABLE IF NOT EXISTS as_read (
    n INTEGER PRIMARY KEY, origin TEXT, mission TEXT, reversal INTEGER, people TEXT, json BLOB
);
CREATE INDEX IF NOT EXISTS by_origin ON as_read (origin);
CREATE TABLE IF NOT EXISTS adjusted (n INTEGER PRIMARY KEY, id TEXT, same_as INTEGER, json BLOB);
CREATE TABLE IF NOT EXISTS unreconciled (yes INTEGER PRIMARY KEY);
CREATE TABLE IF NOT EXISTS tags (n INTEGER, tag TEXT, PRIMARY KEY (n, tag)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS people (
    n INTEGER, place INTEGER, name TEXT, folded TEXT, PRIMARY KEY (n, place)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (n INTEGER, pattern TEXT, base TEXT, PRIMARY KEY (n, pattern)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_base ON files (base);
CREATE TABLE IF NOT EXISTS fingerprints (
    n INTEGER, value INTEGER, is_written INTEGER, PRIMARY KEY (n, value)
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_fingerprint ON fingerprints (value);
CREATE INDEX IF NOT EXISTS written_fingerprints ON fingerprints (value) WHERE is_written;
CREATE TABLE IF NOT EXISTS homes (name TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tracked (stamp INTEGER, places TEXT);
CREATE TABLE IF NOT EXISTS first_commits (path TEXT PRIMARY KEY, at INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS embedded (
    n INTEGER, model TEXT, digest BLOB, PRIMARY KEY (n, model)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB);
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
CREATE TABLE IF NOT EXISTS passages (
    p INTEGER PRIMARY KEY, kind TEXT, origin TEXT, text TEXT, line INTEGER, last_line INTEGER, reason REAL,
    model TEXT, vector BLOB
);
CREATE INDEX IF NOT EXISTS passages_by_origin ON passages (origin, kind);
CREATE TABLE IF NOT EXISTS passage_files (path TEXT PRIMARY KEY, stamp INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS passage_head (head TEXT);
"""
"""`as_read` has every decision that a mission or a home holds, and `decisions` those that are shown.
`adjusted` has the difference: the copies that are left out, and the imported ones that follow a document."""
_FULL_TEXT = """
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    question, answer, rationale, options, tags, about, tokenize=ascii
);
CREATE VIRTUAL TABLE IF NOT EXISTS stems USING fts5(asked, answered, about, tokenize='porter ascii');
CREATE VIRTUAL TABLE IF NOT EXISTS passage_stems USING fts5(words, context, tokenize='porter ascii');
"""
_WITHOUT_FULL_TEXT = """
CREATE TABLE IF NOT EXISTS words (question, answer, rationale, options, tags, about);
CREATE TABLE IF NOT EXISTS stems (asked, answered, about);
"""
"""Lets `list` work where SQLite lacks FTS5. A search fails on these tables, which triggers a rebuild."""


class Tables:
    """One project's tables. Each decision is identified by its row number, `n`."""

    def __init__(self, db: sqlite3.Connection, project: Project, places: list[str] | None) -> None:
        self.project, self.root, self.places = project, project.root, places
        self.execute, self.executemany = db.execute, db.executemany
        self._db = db

    def transaction(self) -> AbstractContextManager[None]:
        return transaction(self._db)

    def insert(self, rows: Rows) -> None:
        for table, values in rows.items():
            if values:
                self.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(values[0]))})", values)

    def remember(self, table: str, rows: list[tuple[object, ...]]) -> None:
        """Cache rows that a query has computed. Skip this if another process is writing."""
        with suppress(sqlite3.OperationalError):
            self.executemany(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    def new_numbers(self) -> Iterator[int]:
        return count(self.execute("SELECT coalesce(max(n), 0) + 1 FROM as_read").fetchone()[0])

    def forget(self, origin: str) -> None:
        """Delete the decisions that were read from a mission or a home."""
        numbers = self.execute("SELECT n FROM as_read WHERE origin = ?", [origin]).fetchall()
        self.hide(numbers)
        for table in ("as_read", "fingerprints", "adjusted"):
            self.executemany(f"DELETE FROM {table} WHERE n = ?", numbers)
        self.execute("REPLACE INTO unreconciled VALUES (1)")

    def hide(self, numbers: list[tuple[int]]) -> None:
        """Delete the rows by which queries find these decisions."""
        for table in ("decisions", "tags", "people", "files", "names", "embedded", "words", "stems"):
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
        done, report = 0, _reporter(notify, len(items), what)
        while done < len(items):
            with self.transaction():
                deadline = time.monotonic() + _SECONDS_A_BATCH
                while done < len(items) and time.monotonic() < deadline:
                    add(items[done : done + size])
                    done = min(done + size, len(items))
            if in_a_hurry:
                break
            report(done)
        return done == len(items)


def with_progress(items: Sequence[_Item], notify: Notify, what: str, size: int) -> Iterator[Sequence[_Item]]:
    """Yield `size` items at a time, for slow work that should not hold a transaction."""
    report = _reporter(notify, len(items), what)
    for done in range(0, len(items), size):
        report(done)
        yield items[done : done + size]


def _reporter(notify: Notify, total: int, what: str) -> Callable[[int], None]:
    notified_at = time.monotonic()

    def report(done: int) -> None:
        nonlocal notified_at
        if time.monotonic() - notified_at > _SECONDS_OF_SILENCE:
            notified_at = time.monotonic()
            notify(Progress(f"Indexed {done:,} of {total:,} {what}."))

    return report


def set_up(db: sqlite3.Connection, *, needs_full_text: bool) -> None:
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
