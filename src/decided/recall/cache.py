"""A SQLite copy of every mission's decisions, for queries that cannot wait to read them all.

It is checked against the files before each use, never flows back into the ledger, and may be deleted at any
time. Where it cannot be stored, it is built in memory.
"""

import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec

from decided.core import ids, limits
from decided.core.caller import Notify, Progress, ignore
from decided.core.decision import Decision
from decided.core.version import __version__
from decided.ledger import stamps
from decided.ledger.damage import Damage
from decided.ledger.mission import DECISIONS
from decided.ledger.project import Project
from decided.recall import indexing
from decided.settings import SETTINGS_FILE
from decided.system.sqlite import require_full_text_search, transaction
from decided.system.user_folders import cache_folder

_Result = TypeVar("_Result")
_LAYOUT = f"{__version__} 12"
"""Part of the file's name. Change the number with the schema or with how words are made."""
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
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(
    question, answer, rationale, options, tags, about, tokenize=ascii
);
CREATE VIRTUAL TABLE IF NOT EXISTS stems USING fts5(asked, answered, about, tokenize='porter ascii');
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


def query(
    project: Project,
    ask: Callable[[sqlite3.Connection], _Result],
    notify: Notify | None,
    *,
    left_out: Damage | None = None,
    within: str | None = None,
    prepare: Callable[[sqlite3.Connection], object] | None = None,
    in_a_hurry: bool = False,
    checked: State | None = None,
    keep: bool = True,
) -> _Result:
    """Run `ask` on an up-to-date cache.

    A mission that cannot be read fails the query. A caller that will name such missions in its reply gives
    `left_out`, which is filled before `ask` runs. `within` is the path of the one mission that is asked
    about: then only its damage counts, and it always fails the query.

    `prepare` may add to the cache before `ask` reads it. `in_a_hurry` leaves as it was whatever would take
    long to index, so the caller must read what it finds again from the files. `checked` is the `state` that
    a query has just seen, and spares checking the missions again. Without `keep` the cache is in memory, for
    a project that is about to go.
    """
    say = notify or ignore

    def attempt(place: Path | str) -> _Result:
        with closing(sqlite3.connect(place, timeout=5, isolation_level=None)) as db:
            db.execute("PRAGMA synchronous = NORMAL")
            db.execute("PRAGMA cache_size = -32000")
            if not db.execute("PRAGMA user_version").fetchone()[0]:
                require_full_text_search(db)
                db.executescript(
                    f"PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; "
                    f" BEGIN IMMEDIATE; {_SCHEMA} PRAGMA user_version = 1; COMMIT"
                )
            if checked is None or checked != state(db):
                _report(_refresh(db, project, say, in_a_hurry=in_a_hurry), left_out, within, say)
            if prepare:
                prepare(db)
            db.execute("BEGIN")
            result = ask(db)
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


def state(db: sqlite3.Connection) -> State:
    """Tells a cache that was checked from one that was not: one in memory, or one that is being rebuilt."""
    _, _, file = db.execute("PRAGMA database_list").fetchone()
    return file, db.execute("SELECT count(*) FROM missions").fetchone()[0]


def files_behind(db: sqlite3.Connection, project: Project) -> Iterator[str]:
    """The paths of which one changes whenever the ledgers in the cache become stale."""
    yield from map(str, (project.root / SETTINGS_FILE, *project.parents))
    for path, mirror, names in db.execute("SELECT path, mirror, own_files FROM stamps"):
        yield f"{project.root}/{path}"
        yield from stamps.stamped_paths(project.root, path, mirror, names.split("/") if names else ())


def is_fresh(db: sqlite3.Connection, project: Project) -> bool:
    return _stale(db, project) == ([], [])


def remember(db: sqlite3.Connection, table: str, rows: list[tuple[object, ...]]) -> None:
    """Keep what a query has worked out, unless another call is writing."""
    with suppress(sqlite3.OperationalError):
        db.executemany(f"REPLACE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)


def fetch(db: sqlite3.Connection, numbers: Iterable[int]) -> list[Decision]:
    documents = (db.execute("SELECT json FROM as_json WHERE n = ?", [n]).fetchone() for n in numbers)
    return [msgspec.json.decode(row[0] if row else b"", type=Decision) for row in documents]


def select(db: sqlite3.Connection, condition: str, *values: object, limit: int = -1) -> list[Decision]:
    """The decisions that meet an SQL condition of ours, newest first."""
    rows = db.execute(
        f"SELECT n FROM decisions WHERE {condition} ORDER BY created_at DESC LIMIT ?", [*values, limit]
    )
    return fetch(db, [n for (n,) in rows])


def with_id(db: sqlite3.Connection, part: str) -> list[Decision]:
    """The decisions that have this id, or else a few whose id starts or ends so."""
    if len(part) < limits.SHORTEST_ID_CHARS or not ids.is_file_safe(part):
        return []
    return select(db, "id = ?", part) or select(db, "id GLOB ? OR id GLOB ?", f"{part}*", f"*{part}", limit=5)


def _refresh(db: sqlite3.Connection, project: Project, notify: Notify, *, in_a_hurry: bool) -> Damage:
    """Read the missions that have changed. One that cannot be read is not kept, and so is tried each time."""
    (stale, gone), damage = _stale(db, project), Damage()
    for path in gone:
        with transaction(db):
            indexing.forget(db, path)
    in_batches(
        db,
        _quick_to_read(project, stale) if in_a_hurry else stale,
        lambda some: indexing.reread(db, project, some, damage),
        notify,
        "missions",
        size=_MISSIONS_AT_ONCE,
    )
    return Damage(project.passed_over() | damage)


def _report(damage: Damage, left_out: Damage | None, within: str | None, notify: Notify) -> None:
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


def _stale(db: sqlite3.Connection, project: Project) -> tuple[list[str], list[str]]:
    """The missions that are new or changed, and those that are gone."""
    known = {row[0]: row[1:] for row in db.execute("SELECT * FROM stamps")}
    stale, candidates = [], project.top_paths()
    top_count = len(candidates)
    for number, path in enumerate(candidates):
        stamp, mirror, has_id, names = known.pop(path, (None, None, False, ""))
        own_files = names.split("/") if names else ()
        changed = stamp is None or stamp != stamps.of_mission(project.root, path, mirror, own_files)
        if changed:
            stale.append(path)
        # Looking into every folder would double a query's time. One with an id holds no other mission.
        if number < top_count and (changed or not has_id):
            candidates += project.paths_nested_in(path)
    return stale, list(known)


def _quick_to_read(project: Project, stale: list[str]) -> list[str]:
    """As many of these missions as have few decisions' files between them."""
    quick, room = [], _FILES_IN_A_HURRY
    for path in stale[:_FILES_IN_A_HURRY]:
        size = 2
        with suppress(OSError):
            size += len(os.listdir(project.root / path / DECISIONS))
        if size <= room:
            quick.append(path)
            room -= size
    return quick


def in_batches(
    db: sqlite3.Connection,
    items: Sequence[_Item],
    index: Callable[[Sequence[_Item]], object],
    notify: Notify,
    what: str,
    size: int = 1,
    *,
    in_a_hurry: bool = False,
) -> bool:
    """Index `size` items at a time. Short transactions let other calls in, and a killed run go on later.

    `in_a_hurry` stops after one transaction. The result says whether all were indexed.
    """
    done, told_at = 0, time.monotonic()
    while done < len(items):
        with transaction(db):
            deadline = time.monotonic() + _SECONDS_A_BATCH
            while done < len(items) and time.monotonic() < deadline:
                index(items[done : done + size])
                done = min(done + size, len(items))
        if in_a_hurry:
            break
        if time.monotonic() - told_at > 2:
            told_at = time.monotonic()
            notify(Progress(f"Indexed {done:,} of {len(items):,} {what}."))
    return done == len(items)
