"""Combining GitHub's pull requests with the changes found in the clone."""

from collections import Counter
from typing import Annotated

from msgspec import Meta, Struct

from decided.core.times import seconds_of
from decided.features.changes import is_long_lived
from decided.features.history import is_bot
from decided.features.model import CodeChange

_MOST_STACKED = 8
"""A branch that more pull requests than this go into is a line of development, and not a feature."""


class _User(Struct):
    login: str = ""
    type: str = "User"


class _Repository(Struct):
    id: int | None = None


class _Side(Struct):
    repo: _Repository | None = None
    ref: str | None = None
    sha: str | None = None


class Pull(Struct):
    """A pull request, as GitHub's REST API lists it."""

    number: Annotated[int, Meta(gt=0, lt=2**31)]
    title: str
    state: str
    updated_at: str = ""
    created_at: str | None = None
    closed_at: str | None = None
    merged_at: str | None = None
    merge_commit_sha: str | None = None
    body: str | None = None
    html_url: str | None = None
    user: _User | None = None
    head: _Side | None = None
    base: _Side | None = None

    @property
    def own_branch(self) -> str | None:
        """Its branch, unless that is in a fork, where the same name means another branch."""
        forked = self.head and self.base and self.head.repo != self.base.repo
        return self.head.ref if self.head and not forked else None


def with_pulls(changes: list[CodeChange], pulls: list[Pull], trunk: str) -> list[CodeChange]:
    """Add the pull requests.

    Each replaces the branch or commit that it matches, or else is a change of its own.
    """
    by_key = {change.key: change for change in changes}
    parts = _Unnumbered(changes)
    # Newest first: if a branch name was used again, the branch belongs to the latest pull request.
    for pull in reversed(pulls):
        key = f"pr:{pull.number}"
        if pull.user and (pull.user.type == "Bot" or is_bot(pull.user.login)):
            by_key.pop(key, None)
            continue
        opened, change = seconds_of(pull.created_at or pull.updated_at) or 0, by_key.get(key)
        for part in parts.of(pull):
            del by_key[part.key]
            part.number, change = pull.number, _with_part(change or part, part)
        by_key[key] = _described(
            change or CodeChange(key, "", "open", [], [], opened, opened), key, pull, opened
        )
    _link_stacked(by_key, pulls, trunk)
    return list(by_key.values())


class _Unnumbered:
    """Matches pull requests to the clone's changes that have no pull request number."""

    def __init__(self, changes: list[CodeChange]) -> None:
        unnumbered = [change for change in changes if change.number is None]
        self._by_commit = {commit.sha: change for change in unnumbered for commit in change.commits}
        self._by_branch = {change.branch: change for change in unnumbered if change.state != "merged"}
        self._from_branch: dict[str, list[CodeChange]] = {}
        for change in unnumbered:
            for key in change.was:
                self._from_branch.setdefault(key, []).append(change)

    def of(self, pull: Pull) -> list[CodeChange]:
        """Return the pull request's changes.

        A merge by rebase names only its last commit, so the others are found only if their branch was seen.
        """
        head = pull.head or _Side()
        tip = self._by_commit.get(head.sha or "")
        merged = self._by_commit.get(pull.merge_commit_sha or "") if pull.merged_at else None
        found = (
            [each for key in merged.was for each in self._from_branch[key]]
            if merged and not merged.number
            else []
        )
        named = self._by_branch.get(pull.own_branch) if pull.own_branch and pull.state == "open" else None
        others = merged, tip if tip and (tip.state != "merged" or pull.merged_at) else None, named
        return [part for part in dict.fromkeys([*found, *others]) if part and part.number is None]


def _with_part(change: CodeChange, part: CodeChange) -> CodeChange:
    change.was += (part.key, *part.was)
    if part is not change and part.state == change.state == "merged":
        change.commits, change.ended = change.commits + part.commits, max(change.ended, part.ended)
        change.paths = list(dict.fromkeys(change.paths + part.paths))
    elif part is not change:
        change.drafts += tuple(part.commits)
    return change


def _described(change: CodeChange, key: str, pull: Pull, opened: int) -> CodeChange:
    change.key, change.title, change.body = key, pull.title, f"{pull.body or ''}\n{change.body}".strip()
    change.number, change.branch = pull.number, (pull.head and pull.head.ref) or change.branch
    change.author, change.url = pull.user.login if pull.user else None, pull.html_url
    if change.state != "merged":
        change.state = "merged" if pull.merged_at else "open" if pull.state == "open" else "closed"
    change.started = min(change.started, opened or change.started)
    change.ended = max(change.ended, seconds_of(pull.merged_at or pull.closed_at) or opened)
    return change


def _link_stacked(by_key: dict[str, CodeChange], pulls: list[Pull], trunk: str) -> None:
    bases = {f"pr:{pull.number}": pull.base.ref for pull in pulls if pull.base and pull.base.ref}
    uses, forked = Counter(bases.values()), {pull.number for pull in pulls if not pull.own_branch}
    heads: dict[str | None, list[CodeChange]] = {}
    for change in by_key.values():
        if change.branch in uses and change.number not in forked:
            heads.setdefault(change.branch, []).append(change)
    for key, base in bases.items():
        if key in by_key and base in heads and uses[base] <= _MOST_STACKED and not is_long_lived(base, trunk):
            upper = by_key[key]
            # Branch names are reused, so take the first pull request of that name that was still open then.
            lower = min(
                heads[base],
                key=lambda each: (each.state != "open" and each.ended < upper.started, each.started),
            )
            upper.base = lower.key
            if upper.state == "merged":  # A stacked pull request ships only when the one below it does.
                upper.state = lower.state
