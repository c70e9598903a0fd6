"""Gathering the changes, branches, missions and conversations that features are made of, and their links."""

from bisect import bisect_left
from collections.abc import Iterator
from functools import cached_property
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import replace

from decided.capture.traces import Trace, checksum
from decided.core.caller import Notify
from decided.core.decision import LEDGER, Decision
from decided.features import history, store
from decided.features.changes import changes_in
from decided.features.history import GitHistory, Tips
from decided.features.layout import is_housekeeping
from decided.features.missions import Missions
from decided.features.model import CodeChange, Commit, FeatureLog
from decided.features.pulls import Pull, with_pulls
from decided.features.replies import BuildReply
from decided.ledger.project import Project
from decided.recall.index import Index
from decided.recall.trailers import references_in
from decided.support import git
from decided.support.sqlite import Db

_MOST_COMPARED = 3
_AROUND_A_COMMAND, _AFTER_AN_EDIT = 15 * 60, 2 * 3600
_SHORT_HASH = 7


class Link(NamedTuple):
    """Evidence that a conversation with an agent worked on a change."""

    conversation_id: str
    harness: str
    change: CodeChange
    at: int
    method: Literal["committed", "edited"]


class Material(NamedTuple):
    changes: list[CodeChange]
    """All the changes, oldest first."""
    missions: dict[str, str]
    """Each change's mission, by the change's key."""
    links: list[Link]
    decisions: list[Decision]
    trailers: dict[str, list[CodeChange]]
    """The changes whose messages name each decision."""


def digest(project: Project, db: Db, tips: Tips, traces: list[Trace]) -> str:
    """Return a checksum of all that `gather` reads, or "" if a ledger file changed too recently to tell."""
    stamped = "SELECT path, stamp FROM stamps ORDER BY path"
    ledger = Index.query(project, lambda it: it.execute(stamped).fetchall(), None, documents="if imported")
    pulls = db.execute("SELECT json FROM kept WHERE name = 'github'").fetchall()
    # A mission that changed a moment ago has no stamp yet.
    unsettled = any(stamp is None for _, stamp in ledger)
    facts = msgspec.json.encode([tips, ledger, pulls, [trace.size for trace in traces]])
    return "" if unsettled else sha256(facts).hexdigest()


def gather(
    project: Project,
    db: Db,
    log: FeatureLog,
    tips: Tips,
    traces: list[Trace],
    reply: BuildReply,
    notify: Notify,
) -> Material:
    known = store.load(db, "history", GitHistory)
    if known.tips != tips:
        known, reply.new_commits = history.updated(project.root, known, tips, notify)
        store.save(db, "history", known)
    changes, log.branches = _follow_branches(project.root, changes_in(known), log.branches)
    pulls = [
        msgspec.json.decode(row, type=Pull) for (row,) in db.execute("SELECT json FROM pulls ORDER BY number")
    ]
    changes = with_pulls(changes, pulls, tips.trunk) if pulls else changes
    missions = Missions(project, changes)
    decisions, trailers = Index.query(
        project, lambda it: _decisions(it, missions.changes), notify, documents="if imported"
    )
    changes = sorted([*missions.planned(decisions), *missions.changes], key=lambda change: change.started)
    return Material(changes, missions.of_change, _conversation_links(changes, traces), decisions, trailers)


def _decisions(index: Index, changes: list[CodeChange]) -> tuple[list[Decision], dict[str, list[CodeChange]]]:
    decisions, trailers = index.select("source = ?", LEDGER)[::-1], dict[str, list[CodeChange]]()
    for change in changes if decisions else ():
        for body in {change.body, *(commit.body for commit in change.commits)}:
            for _, found in (
                references_in(index, f"{change.title}\n\n{body}") if "decision" in body.lower() else ()
            ):
                if len({decision.decision_id for decision in found}) == 1 and found[0].in_ledger:
                    trailers.setdefault(found[0].decision_id, []).append(change)
    return decisions, trailers


def _follow_branches(
    root: Path, changes: list[CodeChange], earlier: list[CodeChange]
) -> tuple[list[CodeChange], list[CodeChange]]:
    """Work out what became of each branch.

    Returns the changes, each branch once, and the branches to remember.
    """
    live = {change.key: change for change in changes if change.key.startswith("branch:")}
    gone = [replace(branch, state="closed") for branch in earlier if branch.key not in live]
    finder, remembered, dropped = _BranchFinder(root, changes), [], set()
    for branch in (*live.values(), *gone):
        heirs = finder.landed(branch, gone=branch.key not in live)
        renamed = [] if heirs or branch.key in live else finder.renamed(branch)
        if not renamed:
            remembered.append(replace(branch))
        for heir in heirs or renamed:
            dropped.add(branch.key)
            heir.was += (branch.key,)
            if len(heirs) == 1:
                heir.branch, heir.base = heir.branch or branch.branch, heir.base or branch.base
                heir.drafts += tuple(branch.commits)
    return [change for change in (*changes, *gone) if change.key not in dropped], remembered


class _BranchFinder:
    def __init__(self, root: Path, changes: list[CodeChange]) -> None:
        self._root, self._changes = root, changes

    def landed(self, branch: CodeChange, *, gone: bool) -> list[CodeChange]:
        """Return the merged changes that hold the branch's commits, or the one it was squashed into."""
        work = [commit for commit in branch.commits if len(commit.parents) < 2]
        # A branch that is still there may have had only its last commit picked.
        if all(_identity(commit) in self._merged for commit in (work[-1:] if gone else work)):
            return list(
                dict.fromkeys(self._merged[each] for each in map(_identity, work) if each in self._merged)
            )
        later = (
            each for each in self._squashes.get(frozenset(branch.paths), ()) if each.ended >= work[-1].at
        )
        for change in islice(later, _MOST_COMPARED):
            [squash] = change.commits
            named = any(commit.subject in f"{change.title}\n{change.body}" for commit in work)
            # A host's merge button squashes a pull request and deletes its branch, so look for that pattern.
            likely = gone and change.number and squash.author == work[-1].author
            if (
                named
                or likely
                or git.have_alike(self._root, branch.commits[-1].sha, squash.sha, branch.paths[:100])
            ):
                return [change]
        return []

    def renamed(self, gone: CodeChange) -> list[CodeChange]:
        """Find a vanished branch's successor, which has its commits, or its name and some of its files."""
        by_commit = (self._unmerged.get(_identity(commit)) for commit in gone.commits)
        named = self._unmerged.get(gone.branch)
        heir = next(filter(None, by_commit), named if named and set(gone.paths) & set(named.paths) else None)
        return [heir] if heir else []

    @cached_property
    def _unmerged(self) -> dict[object, CodeChange]:
        unmerged = (change for change in self._changes if change.state != "merged")
        return {name: each for each in unmerged for name in (each.branch, *map(_identity, each.commits))}

    @cached_property
    def _merged(self) -> dict[tuple[int, str], CodeChange]:
        merged = (change for change in self._changes if change.state == "merged")
        return {_identity(commit): change for change in merged for commit in change.commits}

    @cached_property
    def _squashes(self) -> dict[frozenset[str], list[CodeChange]]:
        by_paths: dict[frozenset[str], list[CodeChange]] = {}
        for change in self._changes:
            if change.state == "merged" and len(change.commits) == 1:
                by_paths.setdefault(frozenset(change.paths), []).append(change)
        return by_paths


def _identity(commit: Commit) -> tuple[int, str]:
    """A commit's author time and subject, which a rebase does not change."""
    return commit.at, commit.subject


def _conversation_links(changes: list[CodeChange], traces: list[Trace]) -> list[Link]:
    """Link conversations to the changes that they committed or edited, oldest first.

    A commit that one conversation made is not credited to others for their edits.
    """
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
    """Match each `git commit` call to a commit: by hash, else by subject and time, else by branch.

    A rebase changes the hash, but keeps the subject and the time.
    """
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
    """Match each edit to its file's next commit. Yield a commit if a third of its files were so edited."""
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
