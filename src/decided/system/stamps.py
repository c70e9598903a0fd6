"""Telling that files have changed without reading them."""

import os
import time
from collections.abc import Iterable, Sequence

_SECOND = 10**9
_LONGEST_TICK = 2 * _SECOND


def of_files(folders: Iterable[str], names: Sequence[str], settled_only: bool) -> int | None:
    """A number made from the sizes, times and inodes of these names in each of these folders.

    File times move in ticks, so a second change within one tick might not show. With `settled_only`, the
    result is None while that can still happen.
    """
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


def _is_recent(changed_at: int) -> bool:
    tick = _SECOND // 20 if changed_at % _SECOND else _LONGEST_TICK
    return abs(time.time_ns() - changed_at) < tick
