"""Splitting a git history into changes: pull requests, branches and plain commits. Bots' work is left out."""

import re
import zlib
from collections.abc import Iterator
from typing import Literal

from decided.features.history import GitHistory
from decided.features.model import CodeChange, Commit

_State = Literal["merged", "open"]

_SQUASHED = re.compile(r"\s*\((?:pull request )?[#!]([1-9]\d{0,8})\)$")
# Merge subjects as GitHub, Bitbucket, Azure and git itself word them. GitLab gives its number in the body.
_MERGES = [
    re.compile(pattern)
    for pattern in (
        r"Merge pull request #(?P<number>\d{1,9})(?: from (?:[^/\s]+/)?(?P<branch>\S+))?",
        r"Merged in (?P<branch>\S+)(?: \(pull request #(?P<number>\d{1,9})\))?",
        r"Merged PR (?P<number>\d{1,9}): (?P<title>.*)",
        r"Merge (?:remote-tracking branch '[^/']+/|branch ')(?P<branch>[^']+)'",
    )
]
_MERGE_REQUEST = re.compile(r"See merge request \S*!(\d{1,9})")
_LONG_LIVED = re.compile(r"develop(?:ment)?|dev|staging|next|production|stable|release[-/].*|v?\d[\d.x]*")
_IDLE_SECONDS = 90 * 24 * 3600


def is_long_lived(branch: str | None, trunk: str) -> bool:
    """Whether a branch is one like `main` or `develop`, which carries many changes and is not itself one."""
    return branch in (trunk, "main", "master") or _LONG_LIVED.fullmatch(branch or "") is not None


def changes_in(history: GitHistory) -> list[CodeChange]:
    """The changes in a history.

    A branch counts as closed after the main branch has gone 90 days without it.
    """
    walk, (trunk, branches) = _Walk(history), (history.tips.trunk, history.tips.branches)
    for tip in branches.get(trunk, ()):
        walk.take(tip, None, "merged")
    ends = [history.commits[tip] for tip in branches.get(trunk, ()) if tip in history.commits]
    lines = {name: max(map(walk.unseen, tips), key=len) for name, tips in branches.items()}
    # Take shorter branches first: of two stacked branches, the shorter is the base of the other.
    # Skip a branch that has its own root commit, since it holds a website or the like.
    for name in sorted(lines, key=lambda name: (not is_long_lived(name, trunk), len(lines[name]), name)):
        if lines[name] and lines[name][0].parents:
            own = None if is_long_lived(name, trunk) else walk.branch(name, lines[name])
            for tip in branches[name]:
                walk.take(tip, own, "open")
    changes = [change for change in walk.changes.values() if _fill_in(change)]
    for change in changes:
        if change.state == "open" and ends and _is_left_behind(change, ends):
            change.state = "closed"
    return changes


def _is_left_behind(change: CodeChange, ends: list[Commit]) -> bool:
    idle = max(end.rewritten_at for end in ends) - max(commit.rewritten_at for commit in change.commits)
    return idle > _IDLE_SECONDS and not any(
        end.sha in commit.parents for end in ends for commit in change.commits
    )


class _Walk:
    def __init__(self, history: GitHistory) -> None:
        self.changes: dict[str, CodeChange] = {}
        self._commits, self._trunk = history.commits, history.tips.trunk
        self._owners: dict[str, CodeChange | None] = {}
        """Maps each commit seen so far to the change of its side branch, or to None if it is on none."""

    def unseen(self, tip: str) -> list[Commit]:
        """Return the first-parent commits from `tip` back to the first one already seen, oldest first."""
        line, commits, seen = [], self._commits, self._owners
        while tip not in seen and (commit := commits.get(tip)):
            line.append(commit)
            tip = commit.parents[0] if commit.parents else ""
        return line[::-1]

    def branch(self, name: str, line: list[Commit]) -> CodeChange:
        own = next((commit for commit in line if commit.sha not in self._owners), line[-1])
        return self._change(f"branch:{name}@{own.at}", "", "open", own.at, branch=name)

    def take(self, tip: str, owner: CodeChange | None, state: _State) -> None:
        """Assign the commits that `tip` reaches to changes.

        Merges can nest thousands deep, so this does not recurse.
        """
        stack = [self._line(tip, owner, state)]
        while stack:
            if side := next(stack[-1], None):
                stack.append(self._line(*side, state))
            else:
                stack.pop()

    def _line(
        self, tip: str, owner: CodeChange | None, state: _State
    ) -> Iterator[tuple[str, CodeChange | None]]:
        """Assign the first-parent commits from `tip` to changes, and yield each tip merged into them."""
        line = self.unseen(tip)
        if owner and line and line[0].parents and (base := self._owners.get(line[0].parents[0])):
            owner.base = owner.base or (None if base is owner else base.key)
        self._owners.update(dict.fromkeys([commit.sha for commit in line], owner))
        for commit in line:
            if len(commit.parents) > 1:
                merged = self._merge(commit, owner, state)
                yield from ((parent, merged) for parent in commit.parents[1:])
            elif commit.author and owner:
                owner.commits.append(commit)
            elif commit.author:
                self._add_plain_commit(commit, state)

    def _add_plain_commit(self, commit: Commit, state: _State) -> None:
        subject, at = commit.subject, commit.at
        if subject.endswith(")") and (found := _SQUASHED.match(subject, subject.rfind("("))):
            title, number = subject[: found.start()].rstrip(), int(found[1])
            change = self._change(f"pr:{number}", title, state, at, number)
            change.body = change.body or commit.body
            change.commits.append(commit)
            return
        key = f"commit:{at}:{zlib.crc32(subject.encode()):x}"
        key = f"commit:{at}:{commit.sha}" if key in self.changes else key
        self.changes[key] = CodeChange(key, subject, state, [commit], commit.paths, at, at, body=commit.body)

    def _merge(self, commit: Commit, owner: CodeChange | None, state: _State) -> CodeChange | None:
        found = next(filter(None, (pattern.match(commit.subject) for pattern in _MERGES)), None)
        said = found.groupdict() if found else {"title": _SQUASHED.sub("", commit.subject)}
        suffix = _SQUASHED.search(commit.subject) or _MERGE_REQUEST.search(commit.body)
        number, branch = int(said.get("number") or (suffix[1] if suffix else 0)), said.get("branch")
        # A fork's pull request often comes from a branch called main.
        carrier = is_long_lived(branch, self._trunk) and not (number and branch in ("main", "master"))
        if carrier or (not number and (owner or len(commit.parents) > 2)):
            return owner
        title, _, body = (f"{said['title']}\n{commit.body}" if "title" in said else commit.body).partition(
            "\n"
        )
        key = f"pr:{number}" if number else f"merge:{commit.at}:{zlib.crc32(commit.subject.encode()):x}"
        title = "" if title.startswith(("#", "* ", "Conflicts:", "See merge", "Merge ")) else title.strip()
        change = self._change(key, title, state, commit.at, number or None, branch)
        change.body, change.base = body, change.base or (owner.key if owner and owner is not change else None)
        change.commits.append(commit)
        return change

    def _change(
        self,
        key: str,
        title: str,
        state: _State,
        at: int,
        number: int | None = None,
        branch: str | None = None,
    ) -> CodeChange:
        """Get or create the change with this key, so a cherry-picked pull request stays one change."""
        if key not in self.changes:
            self.changes[key] = CodeChange(key, title, state, [], [], at, at, number, branch)
        return self.changes[key]


def _fill_in(change: CodeChange) -> bool:
    """Fill in a change's facts from its commits. Returns False if bots made them all."""
    commits = change.commits
    if len(commits) == 1 and len(commits[0].parents) < 2:
        change.paths, change.title = commits[0].paths, change.title or commits[0].subject
        return True
    if not (work := [commit for commit in commits if len(commit.parents) < 2]):
        return False
    commits.sort(key=lambda commit: (commit.at, len(commit.parents) > 1))
    change.paths = list(dict.fromkeys(path for commit in work for path in commit.paths))
    change.title = change.title or work[0].subject
    change.started, change.ended = commits[0].at, commits[-1].at
    return True
