"""Whether a decision's files concern a path. All paths start at the root."""

import sqlite3
from collections.abc import Iterable
from fnmatch import fnmatchcase
from itertools import accumulate, takewhile


def base(pattern: str) -> str:
    """The parts before the first wildcard."""
    return "/".join(takewhile(lambda part: set(part).isdisjoint("*?["), _parts(pattern)))


def with_ancestors(path: str) -> list[str]:
    return ["", *accumulate(_parts(path), lambda folder, name: f"{folder}/{name}")]


def concerns(pattern: str, path: str) -> bool:
    """Whether the pattern is the path, lies under it, or covers it as a folder or a glob.

    `*` stays within one folder and `**` spans any number. A glob with no slash applies at any depth.
    """
    wanted, parts = _parts(path), _parts(pattern)
    if parts[: len(wanted)] == wanted:
        return True
    if len(parts) == 1 and base(pattern) == "":
        parts = ["**", *parts]
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(wanted) + 1))
        else:  # A real name may hold brackets, as `[id].tsx` does.
            reached = {at + 1 for at in reached if at < len(wanted) and _fits(wanted[at], part)}
        if not reached:
            return False
    return True


def concerning(
    db: sqlite3.Connection, wanted: Iterable[str], mission: str | None = None, *, current: bool = True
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
            if pattern == start or concerns(pattern, path):
                rank = len(own) + 1 if start == own else min(len(start), len(own)), created_at
                ranks[n] = max(rank, ranks.get(n, rank))
    return sorted(ranks, key=ranks.__getitem__, reverse=True)


def _fits(name: str, part: str) -> bool:
    return name == part or fnmatchcase(name, part)


def _parts(path: str) -> list[str]:
    return [part for part in path.split("/") if part not in ("", ".")]
