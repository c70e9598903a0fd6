"""Telling that a mission has changed without reading it."""

import os
import time
from pathlib import Path

from decided.ledger.mission import DECISIONS, INDEX, LOG, META

_WATCHED = (META, LOG, DECISIONS, f"{DECISIONS}/{INDEX}")
_SECOND = 10**9


def of_mission(root: Path, path: str, mirror: str | None, *, settled_only: bool = False) -> int | None:
    """A number made of the sizes, times and inodes of the mission's shared files.

    Each decision's own files are left out, since 100,000 of them take over half a second to check. A write
    renames one into `decisions/`, which changes that folder's times.

    File times move in ticks, so a change within the tick of the last one might not show. `settled_only`
    gives None while that can still happen.
    """
    facts: list[int] = []
    for folder in (f"{root}/{path}", mirror) if mirror else (f"{root}/{path}",):
        for name in _WATCHED:
            try:
                status = os.stat(f"{folder}/{name}")
            except OSError:
                facts.append(0)
                continue
            facts += status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
            if settled_only and _is_recent(status.st_ctime_ns):
                return None
    return hash(tuple(facts))


def _is_recent(changed_at: int) -> bool:
    tick = _SECOND // 20 if changed_at % _SECOND else 2 * _SECOND
    return abs(time.time_ns() - changed_at) < tick
