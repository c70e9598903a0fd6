"""A mission's ledger as earlier commits hold it: for restoring what a merge dropped, and finding reverts."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from decided.ledger import git, log, loose
from decided.ledger.details import ENTRY, Json
from decided.ledger.merge import conflicts, entries
from decided.ledger.mission import DECISIONS, INDEX, LOG, Mission

_COMMITS_A_DECISION = 20


class Stored(NamedTuple):
    """One decision in one commit."""

    entry: Json | None
    rows: list[bytes]
    details: Json

    @property
    def is_loose(self) -> bool:
        return ENTRY in self.details


class RevertedRow(NamedTuple):
    row: bytes
    commit: str


class _Commit(NamedTuple):
    id: str
    deleted_lines: dict[str, int]
    """By the path in the mission of each file that it changed."""


class History:
    """Git is asked only when something is wanted, and without git or its history nothing is found."""

    def __init__(self, mission: Mission) -> None:
        self._folder = mission.folder
        # Decisions that were lost together are mostly found in one commit, whose files are then read once.
        self._entries = lru_cache(4)(self._entries_at)
        self._rows = lru_cache(4)(self._rows_at)

    def versions(self, decision_id: str) -> Iterator[Stored]:
        """The decision in each commit of any branch that changed its own files, newest first."""
        for commit in self._touching.get(decision_id, [])[:_COMMITS_A_DECISION]:
            data = git.stored(self._folder, commit, f"{DECISIONS}/DM-{decision_id}.json") or b""
            details = conflicts.whole_object(data) or {}
            own = details[ENTRY] if entries.is_entry(details.get(ENTRY)) else None
            entry = own or self._entries(commit).get(decision_id)
            if entry is None or entry["decision_id"] == decision_id:
                yield Stored(entry, [*self._rows(commit).get(decision_id, []), *loose.rows(details)], details)

    def reverted_rows(self, decision_id: str) -> Iterator[RevertedRow]:
        """The decision's rows that a commit of this branch took out of the log, while changing its page."""
        for commit in self._log_shrinking:
            if f"{DECISIONS}/DM-{decision_id}.md" in commit.deleted_lines:
                before, after = (self._rows(at).get(decision_id, []) for at in (f"{commit.id}^", commit.id))
                kept = set(map(log.event_id, after))
                yield from (RevertedRow(row, commit.id) for row in before if log.event_id(row) not in kept)

    @cached_property
    def _touching(self) -> dict[str, list[str]]:
        by_id: dict[str, list[str]] = {}
        # In a merge commit, what differs from both parents is what a repair or a person put there.
        for commit in self._commits("--all", "--reflog", "-c"):
            found = (
                re.fullmatch(rf"{DECISIONS}/DM-(\w+)\.(?:md|json)", path) for path in commit.deleted_lines
            )
            for decision_id in {each[1] for each in found if each}:
                by_id.setdefault(decision_id, []).append(commit.id)
        return by_id

    @cached_property
    def _log_shrinking(self) -> list[_Commit]:
        commits = self._commits("--no-merges", "--ignore-missing", "HEAD", "MERGE_HEAD")
        return [commit for commit in commits if commit.deleted_lines.get(LOG)]

    def _commits(self, *chosen: str) -> list[_Commit]:
        form = [
            "--full-history",
            "--numstat",
            "--no-renames",
            "--no-relative",
            "--no-textconv",
            "--no-show-signature",
            "-z",
        ]
        commits = []
        with suppress(git.GitError):
            start = git.prefix(self._folder)
            listed = git.run(self._folder, "log", *form, "--format=%x01%H", *chosen, "--", LOG, DECISIONS)
            for each in listed.split("\x01")[1:]:
                changed = re.findall(r"[\d-]+\t([\d-]+)\t([^\0]*)", each)
                deleted = {path.removeprefix(start): int(count.replace("-", "1")) for count, path in changed}
                commits.append(_Commit(each.partition("\0")[0].strip(), deleted))
        return commits

    def _entries_at(self, commit: str) -> dict[str, Json]:
        top = conflicts.whole_object(git.stored(self._folder, commit, f"{DECISIONS}/{INDEX}") or b"")
        return {item["decision_id"]: item for item in entries.listed_in(top)}

    def _rows_at(self, commit: str) -> dict[str, list[bytes]]:
        by_id: dict[str, list[bytes]] = {}
        for line in log.lines(git.stored(self._folder, commit, LOG) or b""):
            if event := log.event_in(line):
                by_id.setdefault(event.decision_id, []).append(line + b"\n")
        return by_id
