"""Which conversations made which changes, and how that is known."""

from bisect import bisect_left
from collections.abc import Iterator
from typing import Literal, NamedTuple

from decided.capture.traces import Trace, checksum
from decided.features.layout import is_housekeeping
from decided.features.model import CodeChange, Commit

_AROUND_A_COMMAND, _AFTER_AN_EDIT = 15 * 60, 2 * 3600
_SHORT_HASH = 7


class Link(NamedTuple):
    conversation_id: str
    harness: str
    change: CodeChange
    at: int
    method: Literal["committed", "edited"]


def links(changes: list[CodeChange], traces: list[Trace]) -> list[Link]:
    """Oldest first. A commit that one conversation made is not credited to others for their edits."""
    if not any(trace.made or trace.edits for trace in traces):
        return []
    commits = sorted(
        ((c, change) for change in changes for c in (*change.commits, *change.drafts)), key=lambda p: p[0].at
    )
    found: dict[tuple[str, str], Link] = {}
    made = set()
    for trace, commit, change in _committed(commits, traces):
        made.add(commit.sha)
        link = Link(trace.conversation_id, trace.harness, change, commit.at, "committed")
        found.setdefault((trace.conversation_id, change.key), link)
    for trace, commit, change in _edited(commits, traces):
        if commit.sha not in made:
            link = Link(trace.conversation_id, trace.harness, change, commit.at, "edited")
            found.setdefault((trace.conversation_id, change.key), link)
    return sorted(found.values(), key=lambda link: link.at)


def _committed(
    commits: list[tuple[Commit, CodeChange]], traces: list[Trace]
) -> Iterator[tuple[Trace, Commit, CodeChange]]:
    """By the hash that git printed, else by subject and time, which a rebase keeps, else by the branch."""
    by_hash = {commit.sha[:_SHORT_HASH]: (commit, change) for commit, change in commits}
    by_subject: dict[int, list[tuple[Commit, CodeChange]]] = {}
    by_branch: dict[str | None, list[tuple[Commit, CodeChange]]] = {}
    for commit, change in commits:
        by_subject.setdefault(checksum(commit.subject), []).append((commit, change))
        by_branch.setdefault(change.branch, []).append((commit, change))
    for trace in traces:
        for made in trace.made:
            exact = by_hash.get((made.commit or "")[:_SHORT_HASH])
            alike = (pair for subject in made.subjects for pair in by_subject.get(subject, ()))
            near = (pair for pair in alike if abs(pair[0].at - made.at) <= _AROUND_A_COMMAND)
            squashed = (pair for pair in by_branch.get(made.branch or "", ()) if pair[0].at >= made.at)
            if exact and exact[0].sha.startswith(made.commit or ""):
                yield trace, *exact
            elif pair := min(near, key=lambda pair: abs(pair[0].at - made.at), default=None) or next(
                squashed, None
            ):
                yield trace, *pair


def _edited(
    commits: list[tuple[Commit, CodeChange]], traces: list[Trace]
) -> Iterator[tuple[Trace, Commit, CodeChange]]:
    """An edit belongs to the next commit of its file. A third of a commit's files make a link."""
    edited = {path for trace in traces for _, path in trace.edits if not is_housekeeping(path)}
    by_path: dict[str, list[int]] = {path: [] for path in edited}
    for number, (commit, _) in enumerate(commits):
        for path in edited.intersection(commit.paths):
            by_path[path].append(number)
    for trace in traces:
        files: dict[int, set[str]] = {}
        for at, path in trace.edits:
            numbers = by_path.get(path, [])
            following = bisect_left(numbers, at, key=lambda number: commits[number][0].at)
            if following < len(numbers) and commits[numbers[following]][0].at - at <= _AFTER_AN_EDIT:
                files.setdefault(numbers[following], set()).add(path)
        for number, paths in files.items():
            if 3 * len(paths) >= sum(not is_housekeeping(path) for path in commits[number][0].paths):
                yield trace, *commits[number]
