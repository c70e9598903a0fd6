"""SQLite databases in the user's own folders."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import msgspec

from decided.core.errors import DecisionError, ErrorCode
from decided.support import atomic, files
from decided.support.user_folders import state_folder

Db = sqlite3.Connection


@contextmanager
def private_database(place: Path, schema: str, if_damaged: str, *, create: bool) -> Iterator[Db]:
    """Open a database that only its user can read, and give a new one its `schema`.

    If the file is missing and `create` is false, the database is an empty one in memory. `if_damaged` is the
    way out that an error suggests.
    """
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
    """Take the write lock at once. Commit at the end, or roll back on an error."""
    db.execute("BEGIN IMMEDIATE")
    with db:
        yield


def has_full_text_search(db: Db) -> bool:
    return bool(db.execute("SELECT sqlite_compileoption_used('ENABLE_FTS5')").fetchone()[0])


def require_full_text_search(db: Db) -> None:
    """Raise a plain error if this Python's SQLite was built without FTS5."""
    if not has_full_text_search(db):
        raise DecisionError(
            ErrorCode.UNSUPPORTED_PLATFORM,
            f"Searching needs SQLite's full-text extension, FTS5, and this Python's SQLite "
            f"({sqlite3.sqlite_version}) was built without it. Install decided under a Python that has it, "
            "such as one from python.org. Asking, recording, listing and verifying work without it.",
            {"needs": "FTS5"},
        )
