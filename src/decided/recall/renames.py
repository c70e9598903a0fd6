"""The names that a file or a folder had before."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from decided.core.paths import other_names, with_ancestors
from decided.recall.history import renames_in
from decided.recall.index import Index
from decided.recall.sql import AT_OR_UNDER

_MOST_NAMES = 20


class FormerName(NamedTuple):
    path: str
    until: float
    """Seconds since 1970."""


def former_names(index: Index, root: Path, path: str) -> list[FormerName]:
    """The latest first. A file that came into a renamed folder has the name that it would have had."""
    found = [FormerName(path, math.inf)]
    for name in found:
        older = next(_renames_to(index, root, name), None)
        if older and len(found) < _MOST_NAMES and all(older.path != each.path for each in found):
            found.append(older)
    return found[1:]


def _renames_to(index: Index, root: Path, name: FormerName) -> Iterator[FormerName]:
    for commit, at in _arrival(index, "path = :path", name, latest=True):
        if old := renames_in(index, root, commit).get(name.path):
            yield FormerName(old, at)
    for folder in reversed(with_ancestors(name.path)[1:]):
        for commit, at in _arrival(index, AT_OR_UNDER, name._replace(path=folder), latest=False):
            for was in other_names(folder, renames_in(index, root, commit).items()):
                if not os.path.lexists(root / was):
                    yield FormerName(was + name.path.removeprefix(folder), at)


def _arrival(index: Index, where: str, name: FormerName, *, latest: bool) -> list[tuple[str, float]]:
    """The first or last commit that added such a path, if it also deleted one and so may hold a rename."""
    order = "at DESC" if latest else "at"
    rows = index.execute(
        f"SELECT id, at, deletes FROM added JOIN commits USING (c) WHERE {where} AND leads_to_head "
        f"AND at <= :until ORDER BY is_merge, {order} LIMIT 1",
        name._asdict(),
    )
    return [(commit, at) for commit, at, deletes in rows if deletes]
