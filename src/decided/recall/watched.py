"""Queries for a server, which asks several for one request and serves several requests at once.

Checking the files takes far longer than a query, so one check serves all that were asked before it began.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import TypeVar

from decided.core.caller import Notify, Progress
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.recall.index import Index, State
from decided.recall.leads import Finder

_Result = TypeVar("_Result")
_arrived_at: ContextVar[int | None] = ContextVar("arrived_at", default=None)


@contextmanager
def one_request() -> Iterator[None]:
    """The queries inside share one check of the files. Not for a request that writes and then reads."""
    token = _arrived_at.set(_arrived_at.get() or time.perf_counter_ns())
    try:
        yield
    finally:
        _arrived_at.reset(token)


class Watched:
    """One repository's index. Its queries leave out damaged missions, which the caller must name."""

    def __init__(self, root: Path, notify: Notify | None) -> None:
        self.root = root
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
                    Project(self.root), Index.state, self._tell_progress, left_out=damage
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

    def _tell_progress(self, message: str) -> None:
        """Damage is named in each reply, and would fill the terminal."""
        if self._notify and isinstance(message, Progress):
            self._notify(message)
