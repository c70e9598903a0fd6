"""The projects that are registered for capture, and the worktrees that belong to them."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import astuple, replace

from decided.capture import store
from decided.capture.replies import ProjectList, Registered
from decided.core import inputs
from decided.core.arguments import StrPath
from decided.core.caller import argument
from decided.core.errors import invalid
from decided.core.text import one_line
from decided.harnesses.transcript_format import ConversationStart
from decided.support import git
from decided.support.root import find_root, root_in_environment, working_directory
from decided.support.sqlite import Db, transaction

# Created when first needed. The store's version is not raised, since older releases ignore this table.
_WORKTREES_TABLE = "CREATE TABLE IF NOT EXISTS worktrees (path TEXT PRIMARY KEY, project TEXT)"
_USUAL_BRANCHES = ("HEAD", "main", "master", "trunk", "dev", "develop", "staging", "production", "release")
_WEEK = 7 * 24 * 3600
_REFLOG_ENTRY = r"(?m)^(\w+) (?:refs/heads/|refs/remotes/[^/]+/)?(\S+)@\{(\d+)\} (?:merge (\S+):)?"


class _Reflogs(NamedTuple):
    """The commits that a clone's branches have been at, and when each branch was moved or merged."""

    commits: set[str]
    branch_times: dict[str, list[int]]


def add_project(
    path: StrPath | None = None, *, name: str | None = None, mine: bool | None = None
) -> Registered:
    """Register a project, so that its conversations are captured. A repeat changes only the given values.

    Args:
        path: The project's folder. None takes the root around the working directory.
        name: What to call it. The default is the folder's name.
        mine: Whether a model may read its conversations, which sends text away and costs money. This is
            `--llm` on the command line.
    """
    if path is not None and not os.path.isdir(path):
        raise invalid("path", f"'{one_line(os.fspath(path))}' is no folder. Name the project's root.")
    root = find_root(path)
    with store.opened(create=True) as db, transaction(db):
        known = registered(db, removed_too=True)
        old = at(known, root)
        folder = old.path if old else inputs.key("path", str(root))
        name = inputs.optional_key("name", name) or (old.name if old else Path(folder).name or folder)
        if clash := next((project for project in known if project.name == name and project != old), None):
            raise invalid(
                "name",
                f"What was captured at {clash.path} is filed under '{name}'. "
                f"Give another with {argument('name')}, "
                "or delete that with `decided project remove NAME --purge`.",
            )
        new = Registered(
            name, folder, bool(old and old.mine if mine is None else mine), bool(old and old.paused)
        )
        db.execute("INSERT OR REPLACE INTO projects VALUES (?, ?, ?, ?, FALSE)", astuple(new))
        if old and old.name != name:
            _rename(db, old.name, name)
        remember_worktrees(db, registered(db))
    return new


def list_projects() -> ProjectList:
    """The registered projects, by name."""
    with store.opened() as db:
        projects = registered(db)
    return ProjectList(len(projects), projects)


def pause_project(project: str | None = None, *, paused: bool = True) -> Registered:
    """Stop or resume capturing a project. What was captured stays visible.

    Args:
        project: Its name or its folder. None takes the one around the working directory.
        paused: False resumes.
    """
    with store.opened() as db:
        found = find(db, project)
        db.execute("UPDATE projects SET paused = ? WHERE name = ?", [paused, found.name])
    return replace(found, paused=paused)


def remove_project(project: str | None = None, *, purge: bool = False) -> Registered:
    """Stop capturing a project for good.

    Args:
        project: Its name or its folder. None takes the one around the working directory.
        purge: Also delete what was captured.
    """
    with store.opened() as db, transaction(db):
        found = find(db, project, removed_too=True)
        purge = purge or not store.items(db, "project = ?", found.name)
        if purge:
            db.execute("DELETE FROM projects WHERE name = ?", [found.name])
        else:  # The name stays taken, so that no other project inherits the items.
            db.execute("UPDATE projects SET removed = 1, mine = 0, paused = 0 WHERE name = ?", [found.name])
        for table in store.captured_tables(db) if purge else ("transcripts",):
            db.execute(f"DELETE FROM {table} WHERE project = ?", [found.name])
    return found


def at(projects: list[Registered], root: Path) -> Registered | None:
    """The project registered at this folder, or at the same place in another work tree of its clone."""
    by_path = {Path(project.path): project for project in projects}
    return next(filter(None, map(by_path.get, git.checkouts_of(root))), None)


def registered(db: Db, *, removed_too: bool = False) -> list[Registered]:
    query = "SELECT name, path, mine, paused FROM projects WHERE removed <= ? ORDER BY name"
    rows = db.execute(query, [removed_too])
    return [Registered(name, path, bool(mine), bool(paused)) for name, path, mine, paused in rows]


def find(db: Db, handle: str | None, *, removed_too: bool = False) -> Registered:
    """The project with this name or folder.

    With no `handle`, the one for the root or the working directory.
    """
    projects = registered(db, removed_too=removed_too)
    place = (
        root_in_environment() or str(working_directory()) if handle is None else inputs.key("project", handle)
    )
    folder = os.path.abspath(place)
    found = next((project for project in projects if project.name == handle), None)
    if found := found or (owners(projects)(folder) if os.path.isdir(folder) else None):
        return found
    known = ", ".join(project.name for project in projects) or "none; `decided project add` adds one"
    raise invalid("project", f"'{one_line(handle or folder)}' is no registered project. These are: {known}.")


def handle_for(project: str | None, root: StrPath | None) -> str | None:
    """The name or folder to pass to `find`, for a caller that may have a name, a root, or both."""
    if not root:
        return project
    with store.opened() as db:
        there = find(db, str(find_root(root)), removed_too=True)
        if project is not None and (named := find(db, project, removed_too=True)) != there:
            raise invalid(
                "root", f"The root is in '{there.name}', not in '{named.name}'. Give one of the two."
            )
    return there.name


def filed_under(db: Db, handle: str | None) -> str | None:
    """Resolve a `--project` filter to a name. It may name a removed project, whose items remain."""
    return handle and find(db, handle, removed_too=True).name


def owners(projects: list[Registered]) -> Callable[[str], Registered | None]:
    """Return a function that gives the innermost project whose folder or worktree contains a folder."""
    homes = [(checkout, project) for project in projects for checkout in git.checkouts_of(Path(project.path))]
    homes.sort(key=lambda home: (-len(home[0].parts), str(home[0]) != home[1].path))

    @cache
    def owner(folder: str) -> Registered | None:
        if not os.path.isabs(folder) or not folder.isprintable():
            return None
        real = Path(os.path.realpath(folder))
        return next((project for checkout, project in homes if real.is_relative_to(checkout)), None)

    return owner


def remember_worktrees(db: Db, projects: list[Registered]) -> None:
    """Note each project's worktrees, since git forgets one when it is removed."""
    known = _known_worktrees(db)
    now = {
        str(folder): project.name
        for project in projects
        for folder in git.checkouts_of(Path(project.path))[1:]
        if str(folder).isprintable()
    }
    reused = [(path,) for path in known.keys() - now.keys() if os.path.exists(path)]
    if reused or now.items() - known.items():
        db.execute(_WORKTREES_TABLE)
        db.executemany("DELETE FROM worktrees WHERE path = ?", reused)
        db.executemany("INSERT OR REPLACE INTO worktrees VALUES (?, ?)", now.items())


class RemovedWorktrees:
    """Finds the project of a removed worktree. It needs evidence, as conversations may be sent to a model."""

    def __init__(self, db: Db, projects: list[Registered]) -> None:
        self._projects, self._known_worktrees = projects, _known_worktrees(db)
        self._reflogs = cache(_reflogs)

    def project_name(self, start: ConversationStart, changed_at: float) -> str | None:
        """The project that had this worktree, or else the only one that had its commit or branch."""
        if not os.path.isabs(start.cwd) or not start.cwd.isprintable() or os.path.exists(start.cwd):
            return None
        folder = Path(os.path.realpath(start.cwd))
        if name := next(
            filter(None, map(self._known_worktrees.get, map(str, (folder, *folder.parents)))), None
        ):
            return name
        names = [project.name for project in self._projects if self._had(project, start, changed_at)]
        return names[0] if len(names) == 1 else None

    def _had(self, project: Registered, start: ConversationStart, changed_at: float) -> bool:
        if start.commit:
            return start.commit in self._reflogs(project.path).commits
        if not start.branch or start.branch in _USUAL_BRANCHES:
            return False
        times = self._reflogs(project.path).branch_times.get(start.branch, [])
        return any(abs(at - changed_at) < _WEEK for at in times)


def _rename(db: Db, old: str, new: str) -> None:
    for item in store.items(db, "project = ?", old):
        store.update_item(db, replace(item, project=new))
    for table in (*store.captured_tables(db), "attempts"):
        db.execute(f"UPDATE {table} SET project = ? WHERE project = ?", [new, old])


def _known_worktrees(db: Db) -> dict[str, str]:
    return (
        dict(db.execute("SELECT path, project FROM worktrees"))
        if "worktrees" in store.captured_tables(db)
        else {}
    )


def _reflogs(folder: str) -> _Reflogs:
    """Read a clone's reflogs. A project in a subfolder gets none: the branches say nothing about it."""
    found = _Reflogs(set(), {})
    with suppress(git.GitError):
        if Path(folder, ".git").exists():
            listed = git.run(
                Path(folder), "log", "--walk-reflogs", "--all", "--date=unix", "--format=%H %gD %gs"
            )
            for commit, moved, at, merged in re.findall(_REFLOG_ENTRY, listed):
                found.commits.add(commit)
                for branch in (moved, merged):
                    found.branch_times.setdefault(branch, []).append(int(at))
    return found
