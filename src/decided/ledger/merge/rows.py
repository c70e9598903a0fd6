"""Merging event logs."""

import heapq
import re
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile

from decided.ledger import log


def merge(base: bytes, ours: bytes, theirs: bytes, *, keep_removed: bool) -> bytes:
    """What both sides start with, then the rest in order of time. Each side's own order is kept."""
    old, mine, other = ([line for line in log.lines(data) if line.strip()] for data in (base, ours, theirs))
    removed = set(old) - (set(mine) & set(other))
    if keep_removed:  # Only a torn line, which `repair` took out, stays out.
        removed = {line for line in removed if not log.is_row(line)}
    mine, other = ([line for line in side if line not in removed] for side in (mine, other))
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(mine, other, strict=False)))
    rest = heapq.merge(mine[shared:], _beyond(other[shared:], mine[shared:]), key=_time)
    return b"".join(line + b"\n" for line in (*mine[:shared], *rest))


def _beyond(lines: list[bytes], had: list[bytes]) -> Iterable[bytes]:
    """Another program may write the same row twice, so rows are counted and not just compared."""
    spare = Counter(had)
    for line in lines:
        spare[line] -= 1
        if spare[line] < 0:
            yield line


def _time(line: bytes) -> tuple[bytes, bytes]:
    found = re.search(rb'"(?:at|timestamp)": ?"([^"]*)"', line)
    return found[1] if found else b"", line
