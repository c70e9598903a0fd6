"""Telling that a mission has changed without reading it."""

import os
from contextlib import suppress
from pathlib import Path

from decided.ledger.mission import DECISIONS, INDEX, LOG, META, Mission
from decided.system.stamps import of_files

_WATCHED = (META, LOG, DECISIONS, f"{DECISIONS}/{INDEX}")


def of_mission(root: Path, path: str, mirror: str | None, *, settled_only: bool = False) -> int | None:
    """A number that changes when the mission does, made from the sizes, times and inodes of its shared files.

    Each decision's own files are left out, since 100,000 of them take over half a second to check. A write
    renames one into `decisions/`, which changes that folder's times.
    """
    return of_files((f"{root}/{path}", mirror) if mirror else (f"{root}/{path}",), _WATCHED, settled_only)


def last_written(mission: Mission) -> float:
    """Roughly when a decision was last written here, or failing that when the mission was."""
    for folder in (mission.decisions, mission.folder):
        with suppress(OSError):
            return os.path.getmtime(folder)
    return 0
