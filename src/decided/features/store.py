"""A repository's feature log, in the user's state folder. All of a clone's worktrees share it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec

from decided.core import limits
from decided.core.errors import DecisionError, ErrorCode
from decided.system import git
from decided.system.lock import try_exclusive
from decided.system.sqlite import Db, private_database
from decided.system.user_folders import state_folder

_Kept = TypeVar("_Kept")

_SCHEMA = """
CREATE TABLE IF NOT EXISTS kept (name TEXT PRIMARY KEY, json BLOB);
CREATE TABLE IF NOT EXISTS pulls (number INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE IF NOT EXISTS answers (request TEXT PRIMARY KEY, json BLOB);
CREATE TABLE IF NOT EXISTS features (id TEXT PRIMARY KEY, head BLOB, words TEXT, paths BLOB, story BLOB);
CREATE TABLE IF NOT EXISTS survivors (id TEXT PRIMARY KEY, survivor TEXT);
"""


def path(root: Path) -> Path:
    clone = os.path.realpath(git.common_dir(root) or root)
    top = next((each for each in (root, *root.parents) if os.path.lexists(each / ".git")), root)
    name = sha256(os.fsencode(f"{clone} {root.relative_to(top)}")).hexdigest()[:24]
    return state_folder() / "features" / f"{name}.sqlite3"


def opened(root: Path, *, create: bool = False) -> AbstractContextManager[Db]:
    way_out = "Move it aside and run `decided features build`. Your manual moves and merges will be lost."
    return private_database(path(root), _SCHEMA, way_out, create=create)


@contextmanager
def editing(root: Path, *, dry_run: bool) -> Iterator[Db]:
    """One process edits a log at a time. A dry run edits a copy in memory."""
    if dry_run:
        with opened(root) as db, closing(sqlite3.connect(":memory:", isolation_level=None)) as copy:
            db.backup(copy)
            yield copy
        return
    with opened(root, create=True) as db, try_exclusive(path(root).stem, limits.LOCK_WAIT_SECONDS) as free:
        if not free:
            message = "Another program is building this feature log. Run this again once it is done."
            raise DecisionError(ErrorCode.DECISION_LOCK_TIMEOUT, message, {"path": str(path(root))})
        yield db


def load(db: Db, name: str, kind: type[_Kept]) -> _Kept:
    row = db.execute("SELECT json FROM kept WHERE name = ?", [name]).fetchone()
    return msgspec.json.decode(row[0], type=kind) if row else kind()


def save(db: Db, name: str, value: object) -> None:
    db.execute("INSERT OR REPLACE INTO kept VALUES (?, ?)", [name, msgspec.json.encode(value)])
