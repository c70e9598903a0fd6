"""The server's queries: pages of decisions in order of time, and the counts for its filters.

Checking the files for changes takes far longer than a query, so one check serves every request that arrived
before it began.
"""

import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec import Struct

from decided.core import ids
from decided.core.caller import Notify, Progress
from decided.core.decision import Decision
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.recall.filters import Conditions, Filters, among, bounded, in_any_state, numbered, where
from decided.recall.index import Index, State
from decided.recall.leads import Finder
from decided.recall.search import every_word

_Result = TypeVar("_Result")
_arrived_at: ContextVar[int | None] = ContextVar("arrived_at", default=None)


class Order(StrEnum):
    """Whether decisions are ordered, and matched to a period, by their question's time or their latest
    answer's. `answered` is as `changed`, but leaves out those that have no answer.
    """

    OPENED = "opened"
    CHANGED = "changed"
    ANSWERED = "answered"


_COLUMNS = {Order.OPENED: "created_at", Order.CHANGED: "changed_at", Order.ANSWERED: "changed_at"}


class Place(NamedTuple):
    """A decision's position in the timeline. It is unique across projects, and so can serve as a cursor."""

    at: str
    decision_id: str
    mission: str
    project: str


class Selection(Struct, frozen=True, kw_only=True):
    """Which decisions to show. `start` (inclusive) and `end` (exclusive) bound the time that `order` names.

    A decision must have one of `states`, as for `in_any_state`. `file` may be a bare name.
    """

    filters: Filters
    order: Order = Order.OPENED
    start: datetime | None = None
    end: datetime | None = None
    words: str | None = None
    states: frozenset[str] = frozenset()
    file: str | None = None
    waiting: bool = False
    overdue: bool = False


class Timeline:
    def __init__(self, index: Index, selection: Selection, missions: list[str]) -> None:
        """`missions` are paths. With none, every mission is shown."""
        self._index, self._time = index, _COLUMNS[selection.order]
        self._where, self._values = where(
            selection.filters.as_sql(index, None) | self._conditions(selection, missions)
        )

    def total(self) -> int:
        return self._index.count(self._where, *self._values)

    def page(self, project: str, after: Place | None, limit: int) -> list[tuple[Place, Decision, list[str]]]:
        """Return the decisions after the cursor `after`, newest first, with their places and people."""
        time = self._time
        following = f"AND {time} <= ? AND ({time}, id, mission, ?) < (?, ?, ?, ?)" if after else ""
        rows = self._index.execute(
            f"SELECT n, {time}, id, mission FROM decisions WHERE {self._where or 1} {following} "
            f"ORDER BY {time} DESC, id DESC, mission DESC LIMIT ?",
            [*self._values, *([after.at, project, *after] if after else []), limit],
        ).fetchall()
        decisions = self._index.fetch([n for n, *_ in rows])
        return [
            (Place(at, decision_id, mission, project), decision, self._people(n))
            for (n, at, decision_id, mission), decision in zip(rows, decisions, strict=True)
        ]

    def by_day(self) -> Counter[str]:
        """Count the decisions of each day, in local time."""
        day = f"coalesce(date({self._time}, 'localtime'), substr({self._time}, 1, 10))"
        query = f"SELECT {day}, count(*) FROM decisions WHERE {self._where or 1} GROUP BY 1"
        return Counter(dict(self._index.execute(query, self._values)))

    def _people(self, n: int) -> list[str]:
        return [name for (name,) in self._index.execute("SELECT name FROM people WHERE n = ?", [n])]

    def _conditions(self, wanted: Selection, missions: list[str]) -> Conditions:
        conditions = (
            among("mission", missions)
            | in_any_state(wanted.states)
            | bounded(f"{self._time} >=", wanted.start)
            | bounded(f"{self._time} <", wanted.end)
        )
        if wanted.waiting:
            conditions["waiting"] = []
        if wanted.order is Order.ANSWERED:
            conditions["status = 'resolved'"] = []
        if wanted.file:
            ending = f"/{wanted.file}"
            by_name = self._index.execute(
                "SELECT n FROM files WHERE base NOT NULL AND substr(pattern, ?) = ?", [-len(ending), ending]
            )
            by_path = self._index.concerning([wanted.file], current=False)
            conditions |= numbered([*by_path, *(n for (n,) in by_name)])
        if wanted.overdue:
            conditions["waiting AND status IN ('open', 'deferred') AND due < date('now', 'localtime')"] = []
        if wanted.words:
            # A pasted id, or a part of one, finds its decision. Punctuation alone finds nothing.
            part = ids.bare(wanted.words)
            named = self._index.with_id(part) if part.isalnum() and not part.isalpha() else []
            conditions[f"(n IN (SELECT rowid FROM words(?)) OR id IN ({', '.join('?' * len(named))}))"] = [
                every_word("q", wanted.words) or '""',
                *(decision.decision_id.upper() for decision in named),
            ]
        return conditions


def people(index: Index) -> Counter[str]:
    return Counter(dict(index.execute("SELECT min(name), count(*) FROM people GROUP BY folded")))


def owners(index: Index) -> Counter[str]:
    rows = index.execute("SELECT min(n), count(*) FROM decisions WHERE owner != '' GROUP BY owner").fetchall()
    first = index.fetch([n for n, _ in rows])
    return Counter({decision.owner or "": count for decision, (_, count) in zip(first, rows, strict=True)})


def tags(index: Index) -> Counter[str]:
    return Counter(dict(index.execute("SELECT tag, count(*) FROM tags GROUP BY tag")))


def missions(index: Index) -> Counter[str]:
    rows = index.execute("SELECT mission, count(*) FROM decisions GROUP BY mission")
    return Counter({path.rpartition("/")[2]: count for path, count in rows})


def files(index: Index) -> Counter[str]:
    """Count decisions by each path that they name, and by each folder above it (with a final slash)."""
    found: Counter[str] = Counter()
    for pattern, count in index.execute(
        "SELECT pattern, count(*) FROM files WHERE base NOT NULL GROUP BY pattern"
    ):
        for path in (*(pattern[: at + 1] for at, char in enumerate(pattern) if char == "/"), pattern):
            found[path] += count
    return found


def people_of(index: Index, decision: Decision) -> list[str]:
    """Whoever closed or opened a decision, the latest first."""
    named = "SELECT name FROM people WHERE n = (SELECT n FROM decisions WHERE id = ?) ORDER BY place"
    return [name for (name,) in index.execute(named, [decision.decision_id.upper()])]


@contextmanager
def one_request() -> Iterator[None]:
    """Let the queries in this block share one check of the files. Do not write and then read inside it."""
    token = _arrived_at.set(_arrived_at.get() or time.perf_counter_ns())
    try:
        yield
    finally:
        _arrived_at.reset(token)


class Watched:
    """One repository's index. Its queries leave out damaged missions, which the caller must name."""

    def __init__(self, root: Path, notify: Notify | None) -> None:
        self.root = root
        self.quoting = threading.Lock()
        """Held while passages are found."""
        self._notify = notify
        self._checking = threading.Lock()
        self._checked_at = 0
        self._state: State | None = None
        self._damage = Damage()

    def check(self) -> Damage:
        """Bring the index up to date, and return the missions that cannot be read."""
        arrived_at = _arrived_at.get() or time.perf_counter_ns()
        with self._checking:
            if self._checked_at <= arrived_at:
                started, damage = time.perf_counter_ns(), Damage()
                self._state = Index.query(
                    Project(self.root), Index.state, self._notify_progress, left_out=damage
                )
                self._checked_at, self._damage = started, damage
            return self._damage

    def query(
        self, ask: Callable[[Index], _Result], prepare: Callable[[Index], object] | None = None
    ) -> _Result:
        self.check()
        return Index.query(
            Project(self.root), ask, None, left_out=Damage(), checked=self._state, prepare=prepare
        )

    def query_with_leads(self, most: int, ask: Callable[[Finder, Index], _Result]) -> _Result:
        finder = Finder(most, self._notify)
        return self.query(partial(ask, finder), finder.prepare)

    def _notify_progress(self, message: str) -> None:
        """Pass on only progress. Each reply names the damage, and repeating it would fill the terminal."""
        if self._notify and isinstance(message, Progress):
            self._notify(message)
