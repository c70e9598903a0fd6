"""Adding what GitHub knows of pull requests to what the clone does."""

from collections import Counter
from typing import Annotated

from msgspec import Meta, Struct

from decided.core.times import seconds_of
from decided.features.changes import is_long_lived
from decided.features.history import is_bot
from decided.features.model import Change

_MOST_STACKED = 8
"""A branch that more pull requests go into is a line of development, and no feature."""


class _User(Struct):
    login: str = ""
    type: str = "User"


class _Side(Struct):
    ref: str | None = None
    sha: str | None = None


class Pull(Struct):
    """As the REST API lists it."""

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


def with_pulls(changes: list[Change], pulls: list[Pull], trunk: str) -> list[Change]:
    """A pull request takes over the branch or the commit that it is, and else is a change with no commits."""
    by_key = {change.key: change for change in changes}
    unnumbered = [change for change in changes if change.number is None] if pulls else []
    by_commit = {commit.sha: change for change in unnumbered for commit in change.commits}
    by_branch = {change.branch: change for change in unnumbered if change.state != "merged"}
    for pull in reversed(pulls):  # A branch's name may have been used again, and is then the latest's.
        key, head = f"pr:{pull.number}", pull.head or _Side()
        if pull.user and (pull.user.type == "Bot" or is_bot(pull.user.login)):
            by_key.pop(key, None)
            continue
        candidates = [by_commit.get(pull.merge_commit_sha or "") if pull.merged_at else None]
        tip = by_commit.get(head.sha or "")
        candidates += [tip if tip and (tip.state != "merged" or pull.merged_at) else None]
        candidates += [by_branch.get(head.ref) if head.ref and pull.state == "open" else None]
        opened = seconds_of(pull.created_at or pull.updated_at) or 0
        change = by_key.get(key)
        for part in dict.fromkeys(part for part in candidates if part and part.number is None):
            del by_key[part.key]
            change = change or part
            change.was += (part.key, *part.was) if part is not change else (part.key,)
            change.drafts += tuple(part.commits) if part is not change else ()
            part.number = pull.number
        by_key[key] = _described(change or Change(key, "", "open", [], [], opened, opened), key, pull, opened)
    _stack(by_key, pulls, trunk)
    return list(by_key.values())


def _described(change: Change, key: str, pull: Pull, opened: int) -> Change:
    change.key, change.title, change.body = key, pull.title, f"{pull.body or ''}\n{change.body}".strip()
    change.number, change.branch = pull.number, (pull.head and pull.head.ref) or change.branch
    change.author, change.url = pull.user.login if pull.user else None, pull.html_url
    if change.state != "merged":
        change.state = "merged" if pull.merged_at else "open" if pull.state == "open" else "closed"
    change.started = min(change.started, opened or change.started)
    change.ended = max(change.ended, seconds_of(pull.merged_at or pull.closed_at) or opened)
    return change


def _stack(by_key: dict[str, Change], pulls: list[Pull], trunk: str) -> None:
    bases = {f"pr:{pull.number}": pull.base.ref for pull in pulls if pull.base and pull.base.ref}
    uses = Counter(bases.values())
    heads = (
        {change.branch: change for change in sorted(by_key.values(), key=lambda each: each.started)}
        if bases
        else {}
    )
    for key, base in bases.items():
        if key in by_key and base in heads and uses[base] <= _MOST_STACKED and not is_long_lived(base, trunk):
            by_key[key].base = heads[base].key
            if by_key[key].state == "merged":  # It ships when what it was merged into does.
                by_key[key].state = heads[base].state
