"""Merging event logs."""

import heapq
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile

from decided.ledger.formats import log


def merge(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Merge two logs: their common start, then the other rows by time. Each side keeps its own order."""
    gone = removed(base, ours, theirs)
    mine, other = (
        [line for line in log.lines(side) if line.strip() and line not in gone] for side in (ours, theirs)
    )
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(mine, other, strict=False)))
    rest = heapq.merge(
        mine[shared:], _additional(other[shared:], mine[shared:]), key=lambda line: (log.time_of(line), line)
    )
    return b"".join(line + b"\n" for line in (*mine[:shared], *rest))


def removed(base: bytes, ours: bytes, theirs: bytes) -> set[bytes]:
    """The lines that either side took out, as a revert does."""
    return set(log.lines(base)) - (set(log.lines(ours)) & set(log.lines(theirs)))


def _additional(lines: list[bytes], had: list[bytes]) -> Iterable[bytes]:
    """The lines beyond those in `had`. Repeats are counted, since another program may write a row twice."""
    spare = Counter(had)
    for line in lines:
        spare[line] -= 1
        if spare[line] < 0:
            yield line
