"""What `capture --watch` does for the feature logs."""

import os
import time

from decided.capture import projects
from decided.capture.replies import Registered
from decided.capture.run import Clock
from decided.core.caller import Notify
from decided.core.errors import DecisionError
from decided.features import store
from decided.features.build import build
from decided.ledger.project import Project

_BETWEEN_REQUESTS = 300


class Upkeep:
    """Updates the existing feature logs, asking GitHub at most every 5 minutes and the model every hour."""

    def __init__(self, *, use_model: bool, clock: Clock = time.time, notify: Notify) -> None:
        self._use_model, self._clock, self._notify = use_model, clock, notify
        self._requested_at: dict[str, int] = {}
        self._reported: set[str] = set()

    def __call__(self) -> None:
        for each in projects.list_projects().projects:
            try:
                notes = self._update(each) if not each.paused and os.path.isdir(each.path) else []
            except DecisionError as error:
                notes = [error.message]
            for note in {f"{each.name}: {note}" for note in notes} - self._reported:
                self._reported.add(note)
                self._notify(note)

    def _update(self, registered: Registered) -> list[str]:
        project, now = Project(registered.path), int(self._clock())
        if not store.exists(project.root):
            return []
        online = now - self._requested_at.get(registered.name, 0) >= _BETWEEN_REQUESTS
        if online:
            self._requested_at[registered.name] = now
        use_model = self._use_model and registered.mine
        return build(project, now, None, use_model=use_model, online=online, scheduled=True).notes
