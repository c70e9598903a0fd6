"""Queries for a long-running process, whose time does not grow with the number of missions.

Checking 5,000 missions takes 0.1 s, many times a query. So a query checks only the missions that were last
written to, and whether any came or went. A thread checks them all, using a tenth of a core at most.
"""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TypeVar

from decided.core.caller import Notify
from decided.core.errors import DecisionError
from decided.ledger.project import Project
from decided.recall import cache
from decided.recall.leads import Finder
from decided.system.stamps import of_files

_Result = TypeVar("_Result")

CHECKED_EACH_TIME = 100
_SHORTEST_PAUSE, _LONGEST_PAUSE = 1, 10


class Watched:
    def __init__(self, root: Path, notify: Notify | None) -> None:
        self.root = root
        self.problems: list[str] = []
        """Why some missions are left out, as of the last full check."""
        self._notify = notify
        self._checking = threading.Lock()
        self._stopped = threading.Event()
        self._listing: int | None = None
        threading.Thread(target=self._keep_checking, daemon=True).start()

    def query(
        self,
        ask: Callable[[Project, sqlite3.Connection], _Result],
        prepare: Callable[[sqlite3.Connection], object] | None = None,
    ) -> _Result:
        project = Project(self.root)
        if self._listing is None or self._listing != _listing(project):
            self._check_all()
        return cache.query(
            project, lambda db: ask(project, db), None, only_latest=CHECKED_EACH_TIME, prepare=prepare
        )

    def query_with_leads(
        self, most: int, ask: Callable[[Finder, Project, sqlite3.Connection], _Result]
    ) -> _Result:
        finder = Finder(Project(self.root), most, self._notify)
        return self.query(partial(ask, finder), finder.prepare)

    def stop(self) -> None:
        self._stopped.set()

    def _keep_checking(self) -> None:
        pause = 0.0
        while not self._stopped.wait(pause):
            started = time.monotonic()
            with suppress(
                DecisionError
            ):  # The next query will meet the same error, and can report it to a user.
                self._check_all()
            pause = min(max(_SHORTEST_PAUSE, 10 * (time.monotonic() - started)), _LONGEST_PAUSE)

    def _check_all(self) -> None:
        with self._checking:
            project = Project(self.root)
            listing, problems = _listing(project), list[str]()
            cache.query(project, lambda db: None, self._notify, left_out=problems.append)
            self._listing, self.problems = listing, problems


def _listing(project: Project) -> int | None:
    return of_files([str(project.root)], project.settings.mission_folders, settled_only=True)
