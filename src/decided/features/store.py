"""A repository's feature log, in the user's state folder. All of a clone's worktrees share it."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from hashlib import sha256
from pathlib import Path
from typing import TypeVar

import msgspec

from decided.core import limits
from decided.core.errors import DecisionError, ErrorCode
from decided.support import git
from decided.support.lock import try_exclusive
from decided.support.sqlite import Db, private_database
from decided.support.user_folders import state_folder

_Kept = TypeVar("_Kept")

_WAY_OUT = "Move it aside and run `decided features build`. Your manual moves and merges will be lost."
_SCHEMA = """
CREATE TABLE IF NOT EXISTS kept (name TEXT PRIMARY KEY, json BLOB);
CREATE TABLE IF NOT EXISTS pulls (number INTEGER PRIMARY KEY, json BLOB);
CREATE TABLE IF NOT EXISTS answers (request TEXT PRIMARY KEY, json BLOB);
CREATE TABLE IF NOT EXISTS features (id TEXT PRIMARY KEY, head BLOB, words TEXT, paths BLOB, story BLOB);
CREATE TABLE IF NOT EXISTS survivors (id TEXT PRIMARY KEY, survivor TEXT);
"""


class LastBuild(msgspec.Struct):
    """Where and when a log was last built, which lets a clone that has moved find its log again."""

    clone: bytes = b""
    subfolder: bytes = b""
    tips: list[str] = []
    """The commits at the tip of the main branch."""
    built_at: str | None = None


def whereabouts(root: Path) -> tuple[bytes, bytes]:
    """The clone's git folder, and the project's folder inside the clone."""
    top = next((each for each in (root, *root.parents) if os.path.lexists(each / ".git")), root)
    return os.fsencode(os.path.realpath(git.common_dir(root) or root)), os.fsencode(root.relative_to(top))


def path(root: Path) -> Path:
    name = sha256(b" ".join(whereabouts(root))).hexdigest()[:24]
    return state_folder() / "features" / f"{name}.sqlite3"


def exists(root: Path) -> bool:
    return _path_after_a_move(root).exists()


def opened(root: Path, *, create: bool = False) -> AbstractContextManager[Db]:
    return private_database(_path_after_a_move(root), _SCHEMA, _WAY_OUT, create=create)


def _path_after_a_move(root: Path) -> Path:
    """Return the log's path. If the clone has moved, first move its latest log to that path."""
    place = path(root)
    if not place.exists() and (left_behind := sorted(_logs_left_behind(root))):
        with suppress(OSError):  # Another process may have just done the same.
            left_behind[-1][1].rename(place)
    return place


def _logs_left_behind(root: Path) -> Iterator[tuple[str | None, Path]]:
    """Yield the build time and path of each log whose clone is gone, and whose last commit this clone has."""
    _, subfolder = whereabouts(root)
    for place in path(root).parent.glob("*.sqlite3"):
        with suppress(DecisionError):  # Some other project's log may be damaged.
            with private_database(place, _SCHEMA, _WAY_OUT, create=False) as db:
                old = load(db, "origin", LastBuild)
            gone = old.subfolder == subfolder and not os.path.exists(old.clone)
            if gone and any(git.commit_id(root, tip) for tip in old.tips):
                yield old.built_at, place


@contextmanager
def editing(root: Path, *, dry_run: bool) -> Iterator[Db]:
    """Open the log for editing, by one process at a time. A dry run edits a copy in memory."""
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
