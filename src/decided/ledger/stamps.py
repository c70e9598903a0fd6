"""Telling that a mission has changed without reading it."""

import os
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from decided.ledger.mission import DECISIONS, INDEX, LOG, META, Mission

_WATCHED = (META, LOG, DECISIONS, f"{DECISIONS}/{INDEX}")
_SECOND = 10**9
_LONGEST_TICK = 2 * _SECOND


def of_mission(root: Path, path: str, mirror: str | None, *, settled_only: bool = False) -> int | None:
    """A number that changes when the mission does, made from the sizes, times and inodes of its shared files.

    Each decision's own files are left out, since 100,000 of them take over half a second to check. A write
    renames one into `decisions/`, which changes that folder's times.

    File times move in ticks, so a second change within one tick might not show. With `settled_only`, the
    result is None while that can still happen.
    """
    return of_files((f"{root}/{path}", mirror) if mirror else (f"{root}/{path}",), _WATCHED, settled_only)


def of_files(folders: Iterable[str], names: Sequence[str], settled_only: bool) -> int | None:
    facts: list[int] = []
    now = time.time_ns()
    for folder in folders:
        for name in names:
            try:
                status = os.stat(f"{folder}/{name}")
            except OSError:
                facts.append(0)
                continue
            # Both times count, since on Windows `ctime` is the time of creation.
            times = status.st_mtime_ns, status.st_ctime_ns
            facts += status.st_ino, status.st_size, *times
            if settled_only and now - max(times) < _LONGEST_TICK and any(map(_is_recent, times)):
                return None
    return hash(tuple(facts))


def last_written(mission: Mission) -> float:
    """Roughly when a decision was last written here, or failing that when the mission was."""
    for folder in (mission.decisions, mission.folder):
        with suppress(OSError):
            return os.path.getmtime(folder)
    return 0


def _is_recent(changed_at: int) -> bool:
    tick = _SECOND // 20 if changed_at % _SECOND else _LONGEST_TICK
    return abs(time.time_ns() - changed_at) < tick
