"""Finding the project of a conversation whose worktree has since been removed."""

import os
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

from decided.capture import store
from decided.capture.replies import Registered
from decided.harnesses.transcript_format import ConversationStart
from decided.support import git
from decided.support.sqlite import Db

# Made when it is first needed. The store's version stays, since an older program passes over it.
_TABLE = "CREATE TABLE IF NOT EXISTS worktrees (path TEXT PRIMARY KEY, project TEXT)"
_USUAL_BRANCHES = ("HEAD", "main", "master", "trunk", "dev", "develop", "staging", "production", "release")
_WEEK = 7 * 24 * 3600
_REFLOG_ENTRY = r"(?m)^(\w+) (?:refs/heads/|refs/remotes/[^/]+/)?(\S+)@\{(\d+)\} (?:merge (\S+):)?"


class _Reflogs(NamedTuple):
    """The commits that a clone's branches have been at, and when each branch was moved or merged."""

    commits: set[str]
    branch_times: dict[str, list[int]]


def remember(db: Db, projects: list[Registered]) -> None:
    """Note each project's worktrees, since git forgets one when it is removed."""
    known = _remembered(db)
    now = {
        str(folder): project.name
        for project in projects
        for folder in git.checkouts_of(Path(project.path))[1:]
        if str(folder).isprintable()
    }
    reused = [(path,) for path in known.keys() - now.keys() if os.path.exists(path)]
    if reused or now.items() - known.items():
        db.execute(_TABLE)
        db.executemany("DELETE FROM worktrees WHERE path = ?", reused)
        db.executemany("INSERT OR REPLACE INTO worktrees VALUES (?, ?)", now.items())


class RemovedWorktrees:
    """Names a project only on evidence, since its conversations may be sent to a model."""

    def __init__(self, db: Db, projects: list[Registered]) -> None:
        self._projects, self._remembered = projects, _remembered(db)
        self._reflogs = cache(_reflogs)

    def project_name(self, start: ConversationStart, changed_at: float) -> str | None:
        """The project that had this worktree, or else the only one that had its commit or branch."""
        if not os.path.isabs(start.cwd) or not start.cwd.isprintable() or os.path.exists(start.cwd):
            return None
        folder = Path(os.path.realpath(start.cwd))
        if name := next(filter(None, map(self._remembered.get, map(str, (folder, *folder.parents)))), None):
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


def _remembered(db: Db) -> dict[str, str]:
    return (
        dict(db.execute("SELECT path, project FROM worktrees"))
        if "worktrees" in store.captured_tables(db)
        else {}
    )


def _reflogs(folder: str) -> _Reflogs:
    """Empty for a project that is only a part of a repository, whose branches say nothing about that part."""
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
