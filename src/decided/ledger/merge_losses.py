"""Finding the decisions, answers and rules that a merge dropped, in the history of decisions' own files.

Whatever a commit's parent had must still be in the ledger, unless a verb or a revert ended it. Only a page
or a details file that history has changed or deleted can have lost anything, so few files are ever read.
"""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from datetime import datetime
from functools import cached_property, reduce
from pathlib import Path
from typing import NamedTuple

from decided.core.arguments import StrPath
from decided.core.details import NO_DETAILS, Details
from decided.core.ledger import Ledger
from decided.core.model import Outcome
from decided.core.rules import RULE_KINDS, Rule
from decided.ledger import losses
from decided.ledger.formats import page_reader
from decided.ledger.merge import conflicts, pages
from decided.ledger.mission import DECISIONS
from decided.ledger.project import Project
from decided.ledger.store import Store
from decided.support import files, git, git_log
from decided.support.git_log import FileChange

_OWN_FILE = re.compile(rf"(.+)/{DECISIONS}/DM-\w+\.(?:md|json)")

_Fact = tuple[str, str | datetime]
"""One thing that a file holds: that the decision exists, the time of a closing, a rule or its path."""
_EXISTS: _Fact = ("exists", "")


class _Drop(NamedTuple):
    """What one change took out of one file. `page` is the file as it was, if it is a page."""

    change: FileChange
    facts: frozenset[_Fact]
    page: str | None


class Dropped(NamedTuple):
    """What a decision's files lost without a verb or a revert. The ledger may have regained it since."""

    decision_id: str
    repository: Path
    change: FileChange
    """The latest change that dropped some of it."""
    facts: frozenset[_Fact]
    pages: list[str]
    """The earlier versions of its page that held a dropped outcome."""
    whole_page: str | None
    """The last undamaged version of its page, if the page itself was dropped."""

    @property
    def rules(self) -> Details:
        facts = sorted((kind, str(value)) for kind, value in self.facts)
        rules = [Rule(*fact) for fact in facts if fact[0] in RULE_KINDS]
        return Details.holding(rules, (value for kind, value in facts if kind == "files"))

    @property
    def mission_path(self) -> str:
        """Where its mission was at the time."""
        return self.change.path.rpartition(f"/{DECISIONS}/")[0]

    def joined_page(self, store: Store) -> str:
        """The decision's page as it is now, with the closings of the earlier versions."""
        versions = filter(None, [*self.pages, store.page_or_nothing(self.decision_id)])
        return reduce(lambda one, other: pages.merge(None, one, other), versions)

    def missing_outcomes(self, store: Store) -> list[Outcome]:
        """The dropped outcomes that the ledger still lacks, unless the decision was ended after the drop."""
        record = store.ledger.get(self.decision_id)
        lost = losses.lost_outcomes(record, self.joined_page(store)) if record and self.pages else []
        commit, successor = self.change.commit, lost and store.ledger.successor(self.decision_id)
        page = f"{self.mission_path}/{DECISIONS}/DM-{successor}.md"
        ended_later = commit and successor and not git.stored(self.repository, commit, page)
        return [] if ended_later else lost

    def missing_rules(self, ledger: Ledger) -> Details:
        """The dropped rules and files that a current decision lacks, though `amend` did not drop them."""
        if self.decision_id not in ledger or not ledger.is_current(self.decision_id):
            return NO_DETAILS
        now = ledger.details(self.decision_id)
        return self.rules.minus(now).minus(now.dropped_details)


def dropped_by_mission(
    project: Project, repository: StrPath | None = None, base: str | None = None, head: str | None = None
) -> dict[str, list[Dropped]]:
    """Find what was dropped since `base`, or ever, grouped by the path of the mission that should have it.

    `head` names the commit in `repository` of which the project is a copy. Without git, nothing is found.
    """
    history = _History(project, repository, head)
    found: dict[str, list[Dropped]] = {}
    # A partial clone would fetch all history one object at a time. Allow that only for a branch's.
    with suppress(git.GitError), nullcontext() if base else git.offline():
        for dropped in history.dropped_since(base):
            if path := history.mission_to_hold(dropped):
                found.setdefault(path, []).append(dropped)
    return found


class _History:
    def __init__(self, project: Project, repository: StrPath | None, head: str | None) -> None:
        self._project, self._head = project, head
        self._repository = project.root / (repository or "")
        parents = (re.sub(r"[][*?\\]", r"\\\g<0>", each) for each in project.settings.mission_folders)
        self._everywhere = [f":(glob){parent}/**/{DECISIONS}/DM-*" for parent in parents]
        self._emptied: set[str] = set()
        """The missions from which an ordinary commit has deleted a decision's file."""

    def dropped_since(self, base: str | None) -> list[Dropped]:
        if git.git_dir(self._repository) is None:
            return []
        found = self._dropped(self._everywhere, base)
        if base and found:  # The revert that explains a drop may be older than the base.
            names = {_decision_id(each.change) for each in found}
            folders = sorted({f":(literal){each.change.path.rpartition('/')[0]}" for each in found})
            found = [each for each in self._dropped(folders, None) if _decision_id(each.change) in names]
        by_id: dict[str, list[_Drop]] = {}
        for each in filter(lambda each: self._has_merge_base(each.change), found):
            by_id.setdefault(_decision_id(each.change), []).append(each)
        return [
            Dropped(
                decision_id,
                self._repository,
                drops[0].change,
                frozenset().union(*(each.facts for each in drops)),
                [each.page for each in drops if each.page and each.facts - {_EXISTS}],
                next((each.page for each in drops if _EXISTS in each.facts), None),
            )
            for decision_id, drops in by_id.items()
        ]

    def mission_to_hold(self, dropped: Dropped) -> str | None:
        """The mission that has the decision now, or else had it. None if someone has removed that mission."""
        root, page = self._project.root, f"{DECISIONS}/DM-{dropped.decision_id}.md"
        path = dropped.mission_path
        if os.path.lexists(root / path / page):
            return path
        for mission in self._project.missions():
            if os.path.lexists(mission.folder / page):
                return mission.path
        if git.run(self._repository, "ls-files", "--", f":(glob)**/{page}", f":(exclude,literal){path}"):
            return None  # It was moved out of the mission folders, or came with a subtree.
        return path if os.path.isdir(root / path) or path not in self._emptied else None

    def _dropped(self, pathspecs: Sequence[str], base: str | None) -> list[_Drop]:
        by_name: dict[str, list[FileChange]] = {}
        for change in _with_moves_joined(self._changes(pathspecs, base)):
            by_name.setdefault(change.path.rpartition("/")[2], []).append(change)
        histories = [changes for changes in by_name.values() if any(change.old for change in changes)]
        blob_ids = {
            blob for changes in histories for each in changes for blob in (each.old, each.new) if blob
        }
        contents = git.blobs(self._repository, blob_ids)
        return [
            dropped
            for changes in histories
            if all(blob in contents for each in changes for blob in (each.old, each.new) if blob)
            for dropped in self._dropped_from_file(changes, contents)
        ]

    def _changes(self, pathspecs: Sequence[str], base: str | None) -> Iterator[FileChange]:
        """The changes to decisions' own files, newest first, starting with an unfinished merge or pick."""
        folder, tips = self._repository, [self._head or "HEAD"]
        found = []
        if self._head is None:
            merged = git.under_way(folder, "MERGE_HEAD")
            picked = git.under_way(folder, "CHERRY_PICK_HEAD") or git.under_way(folder, "REBASE_HEAD")
            squashed = git.being_squashed(folder)
            tips += filter(None, [merged, picked])
            for parent in tips if merged or picked or squashed else ():
                found += git_log.changes_in_work_tree(folder, parent, pathspecs)
            if picked:  # A pick brings only what its own commit changed.
                own = git_log.file_changes(folder, [f"{picked}^!"], pathspecs)
                brought = {change.path for change in own}
                found = [each for each in found if each.parents != (picked,) or each.path in brought] + own
                tips.pop()
            tips += filter(None, [squashed])  # Its commits show which removals are deliberate.
        found += git_log.file_changes(folder, [*tips, *([f"^{base}"] if base else [])], pathspecs)
        for change in found:
            if own_file := _OWN_FILE.fullmatch(change.path):
                if change.is_ordinary and not change.new:
                    self._emptied.add(own_file[1])
                yield change

    def _dropped_from_file(self, changes: list[FileChange], contents: dict[str, bytes]) -> Iterator[_Drop]:
        """Yield what one file lost. A fact is not lost if the last non-merge change removed it on purpose."""
        name = changes[0].path.rpartition("/")[2]
        blobs = {blob for change in changes for blob in (change.old, change.new)}
        facts = {blob: _facts(name, contents.get(blob)) for blob in blobs}
        ended: dict[_Fact, bool] = {}
        dropped_by: dict[_Fact, FileChange] = {}
        for place, change in enumerate(changes):
            before, after = facts[change.old] or frozenset(), facts[change.new]
            gone = before - (after or frozenset())
            if change.is_ordinary:
                on_purpose = gone and after is not None and not self._is_bad_pick(changes[place:], facts)
                ended = dict.fromkeys((after or frozenset()) - before, False) | ended
                ended = dict.fromkeys(gone if on_purpose else (), True) | ended
            dropped_by = dict.fromkeys(gone, change) | dropped_by
        for change in dict.fromkeys(dropped_by.values()):
            if lost := frozenset(f for f, by in dropped_by.items() if by is change and not ended.get(f)):
                page = page_reader.text_of(contents[change.old]) if name.endswith(".md") else None
                yield _Drop(change, lost, page)

    def _is_bad_pick(self, changes: list[FileChange], facts: dict[str, frozenset[_Fact] | None]) -> bool:
        """Whether the first of these changes overwrote what its author never saw, as a rebase or squash can.

        The author of a verb or a revert sees what it removes. A bad pick either brings an outcome older
        than one that it removes, or has an original on another branch that never had the removed facts.
        """
        change, *older = changes
        if not change.new or any(change.new in (each.old, each.new) for each in older):
            return False
        before, after = facts[change.old] or frozenset(), facts[change.new] or frozenset()
        gone, added = before - after, after - before
        if not added:
            return False
        brought, removed = ([at for _, at in some if isinstance(at, datetime)] for some in (added, gone))
        if brought and removed and min(brought) < max(removed):
            return True
        others = [each for each in self._on_other_branches if each.path == change.path and each.is_ordinary]
        contents = git.blobs(self._repository, {blob for e in others for blob in (e.old, e.new) if blob})
        has_original = False
        for other in others:
            had, has = (_facts(other.path, contents.get(blob)) for blob in (other.old, other.new))
            if had is None or has is None:
                continue
            is_alike = bool(added & (has - had))
            if gone & (had - has) and not is_alike:
                return False  # That branch took it away in a commit of its own, before it was squashed.
            has_original |= is_alike and not gone & had
        return has_original

    @cached_property
    def _on_other_branches(self) -> list[FileChange]:
        revisions = ["--all", "--reflog", f"^{self._head or 'HEAD'}"]
        with suppress(git.GitError), git.offline():
            return git_log.file_changes(self._repository, revisions, self._everywhere)
        return []

    def _has_merge_base(self, change: FileChange) -> bool:
        """Whether the clone has the merge base of this change. A shallow clone may lack it."""
        try:
            return len(change.parents) < 2 or bool(git.merge_base(self._repository, *change.parents))
        except git.GitError:
            return False


def _decision_id(change: FileChange) -> str:
    return change.path.rpartition("/DM-")[2].partition(".")[0]


def _with_moves_joined(changes: Iterator[FileChange]) -> list[FileChange]:
    """Join a commit's deletion and addition of one file into one change. Drop it if the file only moved."""
    joined: dict[tuple[int, str | None, tuple[str, ...], str], FileChange] = {}
    for change in changes:
        key = change.comparison, change.commit, change.parents, change.path.rpartition("/")[2]
        if other := joined.get(key):
            source = change if change.old else other
            change = source._replace(new=change.new or other.new)
        joined[key] = change
    return [change for change in joined.values() if change.old != change.new]


def _facts(name: str, data: bytes | None) -> frozenset[_Fact] | None:
    if data is None:
        return frozenset()
    return _facts_in_page(data) if name.endswith(".md") else _facts_in_details(data)


def _facts_in_page(data: bytes) -> frozenset[_Fact] | None:
    """Return a page's facts. None if it is damaged, or its header and change log disagree after a merge."""
    with suppress(ValueError):
        page = page_reader.text_of(data)
        shown, logged = page_reader.facts(page), page_reader.logged_closings(page)
        agrees = (
            logged.get(shown.resolved_at) == shown.status if shown.resolved_at else shown.status == "open"
        )
        if agrees and not (files.conflict_line(data) or page_reader.shows_two_states(page)):
            return frozenset({_EXISTS, *(("closed", at) for at in logged)})
    return None


def _facts_in_details(data: bytes) -> frozenset[_Fact] | None:
    """Return the rules and, if there are any, the files they cover. None if it is damaged."""
    stored = conflicts.whole_object(data)
    if stored is None:
        return None
    has_rules = any(map(stored.get, RULE_KINDS))
    lists = {field: stored.get(field) for field in (*RULE_KINDS, "files") if has_rules}
    return frozenset(
        (field, item)
        for field, items in lists.items()
        if isinstance(items, list)
        for item in items
        if isinstance(item, str)
    )
