"""`search` and `why`."""

import sqlite3
from typing import Unpack

from decided.core import inputs, limits
from decided.core.caller import Notify
from decided.core.errors import invalid
from decided.ledger.project import Project
from decided.recall import cache, paths
from decided.recall.filters import FilterArguments, Filters, takes_filters, where
from decided.recall.replies import Matches
from decided.recall.words import phrase
from decided.recall.words import words as words_of
from decided.system.root import StrPath, root_relative

DEFAULT_LIMIT = 50
_RANK = "bm25(words, 4, 3, 1, 1, 3) * (CASE WHEN current THEN 1 ELSE 0.5 END)"


@takes_filters
def search(
    root: StrPath | None,
    words: str,
    mission: str | None = None,
    *,
    limit: int | None = DEFAULT_LIMIT,
    notify: Notify | None = None,
    **filters: Unpack[FilterArguments],
) -> Matches:
    """Find the decisions that contain all of some words, best first.

    Args:
        root: The repository's root. None finds it as the command line does.
        words: Each must be the start of a word in the decision.
        mission: Only this mission, by its name, number or id. None means all.
        limit: The most to return. None means all.
        notify: Called with each message for the user, such as progress or a warning.
        **filters: `status`, `tags`, `since` and the others that the signature lists.
    """
    project, expression, limit = Project(root), every_word("words", words), inputs.limit(limit)
    wanted = Filters(project.root, **filters)
    within = mission_path(project, mission)

    def ask(db: sqlite3.Connection) -> Matches:
        condition, values = where({"words MATCH ?": [expression]} | wanted.as_sql(db, within))
        source = f"FROM words CROSS JOIN decisions ON n = words.rowid WHERE {condition}"
        most = -1 if limit is None else min(limit, 2**31)
        rows = db.execute(f"SELECT n {source} ORDER BY {_RANK}, created_at DESC LIMIT ?", [*values, most])
        found = cache.fetch(db, [n for (n,) in rows])
        total = len(found)
        if total == most:
            total = db.execute(f"SELECT count(*) {source}", values).fetchone()[0]
        return Matches(len(found), total, found)

    return cache.query(project, ask, notify) if expression else Matches(0, 0, [])


def why(
    root: StrPath | None,
    path: StrPath,
    mission: str | None = None,
    *,
    limit: int | None = DEFAULT_LIMIT,
    notify: Notify | None = None,
) -> Matches:
    """The current decisions whose files are this path, lie under it or cover it. The closest come first."""
    project, most = Project(root), inputs.limit(limit)
    wanted, within = root_relative(project.root, path), mission_path(project, mission)

    def ask(db: sqlite3.Connection) -> Matches:
        numbers = paths.concerning(db, [wanted], within)
        return Matches(len(numbers[:most]), len(numbers), cache.fetch(db, numbers[:most]))

    return cache.query(project, ask, notify)


def every_word(field: str, text: str) -> str:
    """A full-text query, which is empty if the text has no words."""
    wanted = dict.fromkeys(words_of(inputs.text(field, text)))
    if len(wanted) > limits.LIST_ITEMS:
        raise invalid(
            field, f"{field} is over the limit of {limits.LIST_ITEMS} words. Try `decided precedent`."
        )
    return " ".join(f"{phrase(word)}*" for word in wanted)


def mission_path(project: Project, handle: str | None) -> str | None:
    return None if handle is None else project.mission(handle).path
