"""Fingerprints that show whether files have changed, without reading them."""

import os
import time
from collections.abc import Iterable

_SECOND = 10**9
_LONGEST_TICK = 2 * _SECOND


def of_files(paths: Iterable[str], *, settled_only: bool) -> int | None:
    """A number made from the sizes, times and inodes of these files.

    A program can put back the time of modification, as `cp -p` does, but not the time of change (`ctime`).
    File times move in ticks, so a second change within one tick might not show. With `settled_only`, the
    result is None while that can still happen.
    """
    facts: list[int] = []
    now = time.time_ns()
    for path in paths:
        try:
            status = os.stat(path)
        except OSError as error:
            facts.append(error.errno or 0)
            continue
        # Both times count, since on Windows `ctime` is the time of creation.
        times = status.st_mtime_ns, status.st_ctime_ns
        facts += status.st_ino, status.st_size, *times
        if settled_only and now - max(times) < _LONGEST_TICK and any(_is_recent(at, now) for at in times):
            return None
    return hash(tuple(facts))


def _is_recent(changed_at: int, now: int) -> bool:
    tick = _SECOND // 20 if changed_at % _SECOND else _LONGEST_TICK
    return now - tick < changed_at < time.time_ns() + tick
