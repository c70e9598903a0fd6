"""Fingerprints that show whether a mission has changed, without reading its files."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from decided.ledger.mission import DECISIONS, INDEX, LOG, META, Mission
from decided.support.stamps import of_files

_SHARED = (META, LOG, DECISIONS, f"{DECISIONS}/{INDEX}")


def of_mission(
    root: Path, path: str, mirror: str | None, own_files: Iterable[str] = (), *, settled_only: bool = False
) -> int | None:
    """A number that changes when the mission does, made from the sizes, times and inodes of its files.

    `own_files` names the pages and details files to include. The times of `decisions/` show when one is added
    or removed, so the folder need not be listed, but they do not show when one is edited in place.
    """
    return of_files(stamped_paths(root, path, mirror, own_files), settled_only=settled_only)


def stamped_paths(root: Path, path: str, mirror: str | None, own_files: Iterable[str]) -> list[str]:
    paths = [f"{folder}/{name}" for folder in (f"{root}/{path}", mirror) if folder for name in _SHARED]
    own = f"{root}/{path}/{DECISIONS}/"
    return paths + [own + name for name in own_files]


def details_among(names: Iterable[str]) -> set[str]:
    """The names in `decisions/` that may be those of details files."""
    return {name for name in names if name.endswith(".json") and name != INDEX and name.isprintable()}


def last_written(mission: Mission) -> float:
    """Roughly when a decision was last written here, or failing that when the mission was."""
    for folder in (mission.decisions, mission.folder):
        with suppress(OSError):
            return os.path.getmtime(folder)
    return 0
