"""The projects that one server shows: the repository that it was started in, and the registered ones."""

import os
import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from msgspec.structs import replace

from decided.capture import projects
from decided.core.caller import Notify
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.text import one_line
from decided.ledger.project import Project
from decided.ledger.replies import Unreadable
from decided.recall.index import Index
from decided.recall.timeline import Watched
from decided.web.parameters import SharedFilters

_Result = TypeVar("_Result")
_Filters = TypeVar("_Filters", bound=SharedFilters)


class Shown(NamedTuple):
    name: str
    watched: Watched
    here: bool
    registered: bool


class Workspace:
    def __init__(self, root: Path, notify: Notify | None) -> None:
        self.root = root
        self._notify = notify
        self._watched: dict[Path, Watched] = {}
        self._lock = threading.Lock()

    def projects(self, name: str | None = None) -> list[Shown]:
        """Return the named project, or all with this repository first. The registry is read on each call."""
        try:
            known = projects.list_projects().projects
        except DecisionError:  # A damaged inbox, which its own page reports, must not hide the ledger.
            known = []
        own = projects.at(known, self.root)
        others = {each.name: Path(each.path) for each in known if each != own}
        own_name = own.name if own else one_line(self.root.name or "root")
        roots = {f"{own_name} (here)" if own_name in others else own_name: self.root} | others
        with self._lock:
            for gone in self._watched.keys() - roots.values():
                del self._watched[gone]
            for new in set(roots.values()) - self._watched.keys():
                self._watched[new] = Watched(new, self._notify)
            shown = [
                Shown(each, self._watched[root], each not in others, each in others or own is not None)
                for each, root in roots.items()
            ]
        if name is not None and name not in roots:
            raise invalid("project", f"project '{one_line(name, 60)}' is none of: {', '.join(roots)}.")
        return [each for each in shown if name in (None, each.name)]

    def narrowed(self, wanted: _Filters) -> _Filters:
        """If `file` is an absolute path, limit the filters to the project that holds it."""
        if wanted.project or not os.path.isabs(wanted.file or ""):
            return wanted
        path = Path(os.path.realpath(wanted.file or ""))
        holders = (each for each in self.projects() if path.is_relative_to(each.watched.root))
        innermost = max(holders, key=lambda each: each.watched.root, default=None)
        return replace(wanted, project=innermost.name) if innermost else wanted

    def gather(self, name: str | None, ask: Callable[[Shown, Index], _Result]) -> list[_Result]:
        """Ask each project's index."""
        return self.of_each(name, lambda each: each.watched.query(partial(ask, each)))

    def of_each(self, name: str | None, ask: Callable[[Shown], _Result]) -> list[_Result]:
        """Ask each project. If there are several, skip an unreadable one, which `unreadable` then lists."""
        shown, results = self.projects(name), []
        for each in shown:
            try:
                results.append(ask(each))
            except DecisionError as error:
                if len(shown) == 1 or error.details.get("field") not in (None, "root", "decided.toml"):
                    raise
        return results

    def unreadable(self, name: str | None) -> list[Unreadable]:
        """List what cannot be read in these projects. A whole project is listed with the path `.`."""
        found = []
        for each in self.projects(name):
            try:
                found += each.watched.check().named(each.name)
            except DecisionError as error:
                found.append(Unreadable(".", error.message, each.name))
        return found

    def no_such_mission(self, name: str | None, handle: str) -> DecisionError:
        """Return the error for a mission that was not found. It may be that a ledger is unreadable."""
        for each in self.projects(name):
            try:
                Project(each.watched.root).mission(handle)
            except DecisionError as error:
                if error.code is ErrorCode.LEDGER_UNREADABLE:
                    return error
        return invalid("mission", f"There is no mission '{one_line(handle, 60)}'. Check its name.")


def mission_path_in(project: Project, handle: str | None) -> str | None:
    """The path of the mission that a request names, or None if this project has no such mission."""
    try:
        return mission.path if handle and (mission := project.find(handle)) else None
    except DecisionError as error:
        raise invalid("mission", error.message) from None


def missions_like(project: Project, text: str | None) -> list[str]:
    """Return the path of the mission that `text` names, or else of all whose names contain it."""
    return [mission.path for mission in project.like(text)] if text else []
