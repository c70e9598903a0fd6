"""A SQLite copy of every mission's decisions, for queries that cannot wait to read them all.

It is checked against the files before each use, never flows back into the ledger, and may be deleted at any
time. Where it cannot be stored, it is built in memory.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec

from decided.core import ids, limits
from decided.core.caller import Notify, ignore
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.model import Status
from decided.core.version import __version__
from decided.ledger import stamps
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.recall import paths
from decided.recall.words import indexed
from decided.system.sqlite import require_full_text_search
from decided.system.user_folders import cache_folder

_Result = TypeVar("_Result")
_LAYOUT = f"{__version__} 4"
"""Part of the file's name. Change the number with the schema or with how words are made."""
_SECONDS_A_BATCH = 0.5

_SCHEMA = """
CREATE TABLE IF NOT EXISTS missions (
    path TEXT PRIMARY KEY, stamp INTEGER, mirror TEXT, written_at REAL, has_id INTEGER
) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_activity ON missions (written_at);
CREATE TABLE IF NOT EXISTS decisions (
    n INTEGER PRIMARY KEY, mission TEXT, id TEXT, created_at TEXT, changed_at TEXT, status TEXT, flow TEXT,
    decided_by TEXT, current INTEGER, waiting INTEGER, reversal INTEGER, disputed INTEGER, due TEXT
);
CREATE INDEX IF NOT EXISTS by_mission ON decisions (mission, created_at);
CREATE INDEX IF NOT EXISTS by_id ON decisions (id);
CREATE INDEX IF NOT EXISTS by_time ON decisions (created_at);
CREATE INDEX IF NOT EXISTS by_change ON decisions (changed_at);
CREATE INDEX IF NOT EXISTS waiting ON decisions (created_at) WHERE waiting;
CREATE INDEX IF NOT EXISTS reversals ON decisions (created_at) WHERE reversal;
CREATE INDEX IF NOT EXISTS charter ON decisions (created_at) WHERE flow = 'charter';
CREATE TABLE IF NOT EXISTS documents (n INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE IF NOT EXISTS tags (n INTEGER, tag TEXT, PRIMARY KEY (n, tag)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS people (
    n INTEGER, place INTEGER, name TEXT, folded TEXT, PRIMARY KEY (n, place)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS files (n INTEGER, pattern TEXT, base TEXT, PRIMARY KEY (n, pattern)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_base ON files (base);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    question, answer, rationale, options, tags, tokenize=ascii
);
CREATE VIRTUAL TABLE IF NOT EXISTS stems USING fts5(asked, answered, tokenize='porter ascii');
"""


def query(
    project: Project,
    ask: Callable[[sqlite3.Connection], _Result],
    notify: Notify | None,
    *,
    only_latest: int | None = None,
    left_out: Notify | None = None,
) -> _Result:
    """Run `ask` on an up-to-date cache.

    `notify` is told of progress, and of missions that cannot be read; `left_out`, if given, is told of those
    instead. With `only_latest`, only that many recently written missions are checked for changes, and the
    caller must check the rest.
    """
    say = notify or ignore

    def attempt(place: Path | str) -> _Result:
        with closing(sqlite3.connect(place, timeout=5, isolation_level=None)) as db:
            db.execute("PRAGMA synchronous = NORMAL")
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                require_full_text_search(db)
                db.executescript(
                    f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {_SCHEMA} PRAGMA user_version = 1; COMMIT"
                )
            _refresh(db, project, _stale(db, project, only_latest), say, left_out or say)
            db.execute("BEGIN")
            return ask(db)

    name = sha256(os.fsencode(f"{_LAYOUT} {project.root}")).hexdigest()[:24]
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


def fetch(db: sqlite3.Connection, numbers: Iterable[int]) -> list[Decision]:
    documents = (db.execute("SELECT json FROM documents WHERE n = ?", [n]).fetchone() for n in numbers)
    return [msgspec.json.decode(row[0] if row else b"", type=Decision) for row in documents]


def select(db: sqlite3.Connection, condition: str, *values: object, limit: int = -1) -> list[Decision]:
    """The decisions that meet an SQL condition of ours, newest first."""
    rows = db.execute(
        f"SELECT n FROM decisions WHERE {condition} ORDER BY created_at DESC LIMIT ?", [*values, limit]
    )
    return fetch(db, [n for (n,) in rows])


def is_reversal(decision: Decision, replaced: Decision | None) -> bool:
    """Whether a supersession changed an answer, and did not just repeat it or replace a cancellation."""
    if replaced is None or not replaced.final_answer:
        return False
    return decision.status is Status.RESOLVED and decision.final_answer != replaced.final_answer


def with_id(db: sqlite3.Connection, part: str) -> list[Decision]:
    """The decisions that have this id, or else a few whose id starts or ends so."""
    if len(part) < limits.SHORTEST_ID_CHARS or not ids.is_file_safe(part):
        return []
    return select(db, "id = ?", part) or select(db, "id GLOB ? OR id GLOB ?", f"{part}*", f"*{part}", limit=5)


def _stale(db: sqlite3.Connection, project: Project, only_latest: int | None) -> list[str]:
    """The missions that are new or changed. Those that are gone are forgotten."""
    latest = "" if only_latest is None else f"ORDER BY written_at DESC LIMIT {only_latest}"
    rows = db.execute(f"SELECT path, stamp, mirror, has_id FROM missions {latest}")
    known = {path: (stamp, mirror, has_id) for path, stamp, mirror, has_id in rows}
    only_known = bool(only_latest) and len(known) == only_latest
    stale, candidates = [], list(known) if only_known else project.top_paths()
    top_count = len(candidates)
    for number, path in enumerate(candidates):
        stamp, mirror, has_id = known.pop(path, (None, None, False))
        changed = stamp is None or stamp != stamps.of_mission(project.root, path, mirror)
        if changed:
            stale.append(path)
        # Looking into every folder would double a query's time. One with an id holds no other mission.
        if number < top_count and not only_known and (changed or not has_id):
            candidates += project.paths_nested_in(path)
    for path in known:
        db.execute("BEGIN IMMEDIATE")
        _forget(db, path)
        db.execute("COMMIT")
    return stale


def _refresh(
    db: sqlite3.Connection, project: Project, stale: list[str], notify: Notify, left_out: Notify
) -> None:
    done, started = 0, time.monotonic()
    while done < len(stale):
        # Short transactions let other calls in, and let a first indexing that is killed go on later.
        db.execute("BEGIN IMMEDIATE")
        deadline = time.monotonic() + _SECONDS_A_BATCH
        while done < len(stale) and time.monotonic() < deadline:
            _reread(db, project, stale[done], left_out)
            done += 1
        db.execute("COMMIT")
        if time.monotonic() - started > 1:
            notify(f"Indexed {done:,} of {len(stale):,} missions.")


def _forget(db: sqlite3.Connection, path: str) -> None:
    for table in ("documents", "tags", "people", "files", "words", "stems"):
        column = "rowid" if table in ("words", "stems") else "n"
        db.execute(
            f"DELETE FROM {table} WHERE {column} IN (SELECT n FROM decisions WHERE mission = ?)", [path]
        )
    db.execute("DELETE FROM decisions WHERE mission = ?", [path])
    db.execute("DELETE FROM missions WHERE path = ?", [path])


def _reread(db: sqlite3.Connection, project: Project, path: str, notify: Notify) -> None:
    from decided.ledger.store import Store  # Most queries find nothing to read.

    _forget(db, path)
    try:
        mission = Mission(project.root, project.root / path)
        mirror = str(folder) if (folder := mission.mirror_folder()) else None
        stamp = stamps.of_mission(project.root, path, mirror, settled_only=True)
        # A fresh mission reads meta.json again, so that nothing stored is older than its stamp.
        ledger = Store(mission.reread()).ledger
        decisions = {decision_id: ledger.decision(decision_id) for decision_id in ledger}
    except DecisionError as error:
        notify(f"Left out of the results. {error.message}")
        return
    for decision_id, decision in decisions.items():
        reversal = is_reversal(decision, decisions.get(decision.supersedes or ""))
        _insert(db, path, decision, reversal, ledger[decision_id].people)
    db.execute(
        "INSERT INTO missions VALUES (?, ?, ?, ?, ?)",
        [path, stamp, mirror, stamps.last_written(mission), ledger.mission_id is not None],
    )


def _insert(db: sqlite3.Connection, mission: str, d: Decision, reversal: bool, people: list[str]) -> None:
    current = d.superseded_by is None
    waiting = d.disputed or (current and not d.status.final)
    row = [mission, d.decision_id.upper(), d.created_at, d.resolved_at or d.created_at, d.status]
    kinds = [d.origin_flow, d.decided_by, current, waiting, reversal, d.disputed, d.due]
    n = db.execute(f"INSERT INTO decisions VALUES (NULL{', ?' * 12})", [*row, *kinds]).lastrowid
    named = [(n, place, name, name.casefold()) for place, name in enumerate(people)]
    db.executemany("INSERT INTO people VALUES (?, ?, ?, ?)", named)
    db.execute("INSERT INTO documents VALUES (?, ?)", [n, msgspec.json.encode(d)])
    db.executemany("INSERT OR IGNORE INTO tags VALUES (?, ?)", [(n, tag.casefold()) for tag in d.tags])
    db.executemany("INSERT OR IGNORE INTO files VALUES (?, ?, ?)", [(n, f, paths.base(f)) for f in d.files])
    answers = indexed(*([rival.final_answer for rival in d.rivals] or [d.final_answer]))
    question, rationale, options, tags = (
        indexed(d.question),
        indexed(d.rationale),
        indexed(*d.options),
        indexed(*d.tags),
    )
    columns = "rowid, question, answer, rationale, options, tags"
    db.execute(
        f"INSERT INTO words ({columns}) VALUES (?, ?, ?, ?, ?, ?)",
        [n, question, answers, rationale, options, tags],
    )
    if current and d.status is Status.RESOLVED:
        asked, answered = f"{question} {indexed(d.input_key)} {tags}", f"{answers} {options} {rationale}"
        db.execute("INSERT INTO stems (rowid, asked, answered) VALUES (?, ?, ?)", [n, asked, answered])
