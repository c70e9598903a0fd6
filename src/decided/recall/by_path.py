"""Finding the cache's decisions that concern a path."""

import sqlite3
from collections.abc import Iterable
from pathlib import Path

from decided.core.paths import concerns, with_ancestors
from decided.system.work_tree import as_meant


def concerning(
    db: sqlite3.Connection,
    root: Path,
    wanted: Iterable[str],
    mission: str | None = None,
    *,
    current: bool = True,
) -> list[int]:
    """The numbers of the cache's decisions that concern any of these paths, the closest first."""
    ranks: dict[int, tuple[int, str]] = {}
    for path in wanted:
        *folders, own = with_ancestors(path)
        below = (f"{own}/", f"{own}0") if own else ("", "\U0010ffff")  # "0" is the character after "/".
        rows = db.execute(
            "SELECT n, pattern, base, created_at FROM files CROSS JOIN decisions USING (n) "
            f"WHERE (base IN ({'?, ' * len(folders)}?) OR base >= ? AND base < ?) "
            "AND current >= ? AND mission = coalesce(?, mission)",
            [*folders, own, *below, current, mission],
        )
        for n, pattern, start, created_at in rows:
            if pattern == start or concerns(as_meant(root, pattern), path):
                rank = len(own) + 1 if start == own else min(len(start), len(own)), created_at
                ranks[n] = max(rank, ranks.get(n, rank))
    return sorted(ranks, key=ranks.__getitem__, reverse=True)
