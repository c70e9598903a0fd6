"""The private store, in the user's state folder. It holds decisions and positions, never a transcript."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path

import msgspec

from decided.capture.replies import Item
from decided.core.errors import DecisionError, ErrorCode
from decided.system import atomic, files
from decided.system.lock import locked
from decided.system.user_folders import state_folder

Db = sqlite3.Connection
_SCHEMA = """
CREATE TABLE IF NOT EXISTS projects (
    name TEXT PRIMARY KEY, path TEXT UNIQUE, mine INTEGER, paused INTEGER, removed INTEGER
);
CREATE TABLE IF NOT EXISTS transcripts (path TEXT PRIMARY KEY, project TEXT, position BLOB);
CREATE TABLE IF NOT EXISTS passes (conversation TEXT PRIMARY KEY, project TEXT, progress BLOB);
CREATE TABLE IF NOT EXISTS items (id TEXT PRIMARY KEY, project TEXT, ts TEXT, json BLOB);
CREATE INDEX IF NOT EXISTS items_by_time ON items (ts);
CREATE TABLE IF NOT EXISTS attempts (
    n INTEGER PRIMARY KEY, at TEXT, project TEXT, conversation_id TEXT, backend TEXT, state TEXT,
    input_tokens INTEGER, output_tokens INTEGER, cost_usd REAL, error TEXT
);
"""


def path() -> Path:
    return state_folder() / "capture.sqlite3"


def opened(*, create: bool = False) -> AbstractContextManager[Db]:
    """Until a project is added there is no file, and the store is an empty one in memory."""
    way_out = "Move it aside and add the projects again; transcripts that still exist are then read afresh."
    return private_database(path(), _SCHEMA, way_out, create=create)


@contextmanager
def private_database(place: Path, schema: str, if_damaged: str, *, create: bool) -> Iterator[Db]:
    """A file in the state folder that only its user can read."""
    try:
        if create:
            for folder in dict.fromkeys((state_folder(), place.parent)):
                folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                folder.chmod(0o700)
            if not place.exists():  # SQLite gives its other files the same permissions.
                os.close(os.open(place, os.O_CREAT | os.O_WRONLY, 0o600))
        source = place if place.exists() else ":memory:"
    except OSError as error:
        raise atomic.write_failed(None, place, error) from None
    try:
        with closing(sqlite3.connect(source, timeout=30, isolation_level=None)) as db:
            db.execute("PRAGMA secure_delete = ON")
            version = db.execute("PRAGMA user_version").fetchone()[0]
            files.check_version(None, place, version)
            if not version:
                db.executescript(f"BEGIN IMMEDIATE; {schema} PRAGMA user_version = 1; COMMIT;")
            yield db
    except sqlite3.OperationalError as error:
        message = f"Cannot use {place}: {error}. Check the disk and the permissions, then run this again."
        raise DecisionError(ErrorCode.LEDGER_WRITE_FAILED, message, {"path": str(place)}) from None
    except (sqlite3.DatabaseError, msgspec.DecodeError) as error:
        raise files.unreadable(None, place, str(error), if_damaged) from None


@contextmanager
def transaction(db: Db) -> Iterator[None]:
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


@contextmanager
def alone(job: str, wait: float = 0) -> Iterator[bool]:
    """Whether this process is the only one at the job. The system ends its claim when it dies."""
    folder = state_folder() / "locks" / job
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.parent.chmod(0o700)
    except OSError as error:
        raise atomic.write_failed(None, folder, error) from None
    with ExitStack() as held:
        try:
            held.enter_context(locked(folder, folder, has_log=False, wait=wait))
        except DecisionError as error:
            if error.code is not ErrorCode.DECISION_LOCK_TIMEOUT:
                raise
            yield False
        else:
            yield True


def captured_tables(db: Db) -> list[str]:
    """Those that hold what was read from a project's conversations."""
    names = "'items', 'transcripts', 'passes', 'traces'"
    return [name for (name,) in db.execute(f"SELECT name FROM sqlite_master WHERE name IN ({names})")]


def add_item(db: Db, item: Item) -> bool:
    """False if it is there already."""
    row = item.id, item.project, item.ts, msgspec.json.encode(item)
    return db.execute("INSERT OR IGNORE INTO items VALUES (?, ?, ?, ?)", row).rowcount > 0


def update_item(db: Db, item: Item) -> None:
    db.execute(
        "UPDATE items SET ts = ?, json = ? WHERE id = ?", [item.ts, msgspec.json.encode(item), item.id]
    )


def items(db: Db, condition: str = "1", *values: object) -> list[Item]:
    """Those that meet an SQL condition of ours, oldest first."""
    rows = db.execute(f"SELECT json FROM items WHERE {condition} ORDER BY ts, rowid", values)
    return [msgspec.json.decode(document, type=Item) for (document,) in rows]
