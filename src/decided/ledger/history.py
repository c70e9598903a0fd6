"""A mission's ledger as earlier commits hold it: for restoring what a merge dropped, and finding reverts."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import NamedTuple

from decided.ledger.formats import log, loose
from decided.ledger.formats.details import ENTRY, Json
from decided.ledger.merge import conflicts, records
from decided.ledger.mission import DECISIONS, INDEX, LOG, Mission
from decided.support import git

_COMMITS_PER_DECISION = 20


class CommittedDecision(NamedTuple):
    """One decision in one commit."""

    entry: Json | None
    rows: list[bytes]
    details: Json


class RevertedRow(NamedTuple):
    row: bytes
    commit: str


class _Commit(NamedTuple):
    id: str
    deleted_lines: dict[str, int]
    """The number of lines deleted from each changed file, by its path within the mission."""


class LedgerHistory:
    """Reads git's history lazily. Without git or a history, it finds nothing."""

    def __init__(self, mission: Mission, former_paths: Iterable[str] = ()) -> None:
        """`former_paths` are where the mission was before it was renamed."""
        root = mission.root
        self._before_renames = [LedgerHistory(Mission(root, root / path)) for path in former_paths]
        # Git runs in the mission's folder, which may be a link, unless a merge has dropped that too.
        exists = os.path.isdir(mission.folder)
        self._folder, self._inside = (mission.folder, "") if exists else (mission.root, f"{mission.path}/")
        # Decisions that were lost together are mostly found in one commit, whose files are then read once.
        self._entries = lru_cache(4)(self._entries_at)
        self._rows = lru_cache(4)(self._rows_at)

    def versions(self, decision_id: str) -> Iterator[CommittedDecision]:
        """The decision in each commit of any branch that changed its own files, newest first."""
        for commit, _ in self._touching.get(decision_id, [])[:_COMMITS_PER_DECISION]:
            data = self._stored(commit, f"{DECISIONS}/DM-{decision_id}.json") or b""
            details = conflicts.whole_object(data) or {}
            own = details[ENTRY] if records.is_entry(details.get(ENTRY)) else None
            entry = own or self._entries(commit).get(decision_id)
            if entry is None or entry["decision_id"] == decision_id:
                yield CommittedDecision(
                    entry, [*self._rows(commit).get(decision_id, []), *loose.rows(details)], details
                )
        for earlier in self._before_renames:
            yield from earlier.versions(decision_id)

    def reverted_rows(self, decision_id: str) -> Iterator[RevertedRow]:
        """The decision's rows that a commit of this branch took out of the log while changing its page.

        A row that a later such commit put back was restored on purpose.
        """
        commits = self._changing_log_and_page.get(decision_id, [])
        restored: set[bytes] = set()
        for commit in commits if any(each.deleted_lines[LOG] for each in commits) else ():
            before, after = (
                {log.event_id(row): row for row in self._rows(at).get(decision_id, [])}
                for at in (f"{commit.id}^", commit.id)
            )
            removed = before.keys() - after.keys() - restored
            yield from (
                RevertedRow(row, commit.id) for event_id, row in before.items() if event_id in removed
            )
            restored |= after.keys() - before.keys()

    @cached_property
    def _touching(self) -> dict[str, list[_Commit]]:
        # With -c, a merge commit counts for what a repair or a person put into it.
        return _by_decision(self._commits("--all", "--reflog", "-c"), r"md|json")

    @cached_property
    def _changing_log_and_page(self) -> dict[str, list[_Commit]]:
        commits = self._commits("--no-merges", "--topo-order", "--ignore-missing", "HEAD", "MERGE_HEAD")
        return _by_decision((commit for commit in commits if LOG in commit.deleted_lines), r"md")

    def _commits(self, *chosen: str) -> list[_Commit]:
        form = [
            "--full-history",
            "--numstat",
            "--no-renames",
            "--no-relative",
            "--no-textconv",
            "-z",
        ]
        commits = []
        with suppress(git.GitError):
            start = git.prefix(self._folder) + self._inside
            paths = self._inside + LOG, self._inside + DECISIONS
            listed = git.run(self._folder, "log", *form, "--format=%x01%H", *chosen, "--", *paths)
            for each in listed.split("\x01")[1:]:
                changed = re.findall(r"[\d-]+\t([\d-]+)\t([^\0]*)", each)
                deleted = {path.removeprefix(start): int(count.replace("-", "1")) for count, path in changed}
                commits.append(_Commit(each.partition("\0")[0].strip(), deleted))
        return commits

    def _stored(self, commit: str, name: str) -> bytes | None:
        return git.stored(self._folder, commit, self._inside + name)

    def _entries_at(self, commit: str) -> dict[str, Json]:
        top = conflicts.whole_object(self._stored(commit, f"{DECISIONS}/{INDEX}") or b"")
        return {item["decision_id"]: item for item in records.entries_in(top)}

    def _rows_at(self, commit: str) -> dict[str, list[bytes]]:
        by_id: dict[str, list[bytes]] = {}
        for line in log.lines(self._stored(commit, LOG) or b""):
            if event := log.event_in(line):
                by_id.setdefault(event.decision_id, []).append(line + b"\n")
        return by_id


def _by_decision(commits: Iterable[_Commit], endings: str) -> dict[str, list[_Commit]]:
    """Group commits by the decisions whose files they changed. `endings` is a regex for the extension."""
    by_id: dict[str, list[_Commit]] = {}
    for commit in commits:
        found = (re.fullmatch(rf"{DECISIONS}/DM-(\w+)\.(?:{endings})", path) for path in commit.deleted_lines)
        for decision_id in {each[1] for each in found if each}:
            by_id.setdefault(decision_id, []).append(commit)
    return by_id
