"""What decisions forbid, and the lines of the work tree that hold it."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from msgspec.structs import replace

from decided.core import limits, paths
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.text import with_lf
from decided.ledger.mission import DECISIONS, INDEX, LOG, META, Mission
from decided.ledger.project import Project
from decided.ledger.store import Store
from decided.system import files
from decided.system.moved_files import MovedFiles
from decided.system.work_tree import Listing, TextReader, listing

EXCUSE = "decided: ignore"
_OWN_FILE = re.compile(rf"/(?:{META}|{LOG}|{DECISIONS}/(?:{INDEX}|DM-[^/]*))\Z")


class Violation(NamedTuple):
    decision: Decision
    pattern: str
    path: str
    line: int
    source_line: str


def is_ledger_file(project: Project, path: str) -> bool:
    folders = tuple(f"{folder}/" for folder in project.settings.mission_folders)
    return path.startswith(folders) and _OWN_FILE.search(path) is not None


def in_force(mission: Mission) -> list[Decision]:
    """The mission's decisions that forbid something now. Most missions have none, and are not parsed."""
    names = [
        name
        for name in files.names_in(mission.root, mission.decisions)
        if name.startswith("DM-") and name.endswith(".json")
    ]
    contents = files.read_each(mission.root, mission.decisions, names, limits.DETAILS_BYTES)
    named = [name[3:-5] for name, data in zip(names, contents, strict=True) if b'"forbid"' in (data or b"")]
    if not named:
        return []
    ledger = Store(mission).ledger
    decisions = (ledger.decision(decision_id) for decision_id in named if decision_id in ledger)
    return [d for d in decisions if d.forbid and d.in_force]


def fault_in(pattern: str) -> str | None:
    """Why a pattern cannot be used, if it cannot."""
    from decided.system.line_search import LineSearch  # RE2 is loaded only when there is a pattern.

    try:
        LineSearch([pattern])
    except ValueError as error:
        return str(error)
    return None


def count_matching(project: Project, decisions: Sequence[Decision]) -> list[int]:
    """For each decision, how many lines of the work tree hold what it forbids."""
    # A search tells decisions apart by their paths, and one may be here twice with different patterns.
    numbered = [replace(decision, path=str(n)) for n, decision in enumerate(decisions)]
    found = Prohibitions(project, numbered).in_work_tree(listing(project.root))
    counts = Counter(violation.decision.path for violation in found)
    return [counts[decision.path] for decision in numbered]


class Prohibitions:
    """Searches for what some decisions forbid. A pattern that cannot be used is kept in `faulty`."""

    def __init__(self, project: Project, decisions: Sequence[Decision]) -> None:
        from decided.system.line_search import LineSearch

        self._project, self._decisions = project, _following_renames(project, decisions)
        self._by_pattern: dict[str, list[Decision]] = {}
        self.faulty: list[tuple[Decision, str, str]] = []
        self.unread: list[DecisionError] = []
        for decision in self._decisions:
            for pattern in decision.forbid:
                if fault := fault_in(pattern):
                    self.faulty.append((decision, pattern, fault))
                else:
                    self._by_pattern.setdefault(pattern, []).append(decision)
        self._search = LineSearch(self._by_pattern)
        self._bases = {paths.base(each) for decision in self._decisions for each in decision.files or [""]}

    def in_work_tree(self, listed: Listing) -> Iterator[Violation]:
        """A file that git does not track yet counts only for a decision that names it."""
        if absent := next((path for path in listed.left_out if self._covers(path)), None):
            cause = "a decision forbids something in it, and this sparse checkout leaves it out"
            way_out = "Check it out, or use --changed."
            self.unread.append(
                files.unreadable(self._project.root, self._project.root / absent, cause, way_out)
            )
        yield from self.in_files(listed.tracked)
        yield from (found for found in self.in_files(listed.untracked) if found.decision.files)

    def in_files(
        self, wanted: Iterable[str], former_names: Mapping[str, str] | None = None
    ) -> Iterator[Violation]:
        """A file that was renamed also counts for the decisions about its former name."""
        reader = TextReader(self._project.root, limits.SEARCHED_FILE_BYTES)
        for path in wanted:
            former = (former_names or {}).get(path, path)
            if self._may_cover(path) or self._may_cover(former):
                try:
                    yield from self.in_text(path, reader.read(path), former)
                except DecisionError as error:
                    self.unread += [error] if self._covers(path) else []

    def in_text(self, path: str, text: bytes, former_name: str | None = None) -> Iterator[Violation]:
        """`text` is what the file at `path` holds or is about to."""
        concerned: dict[str, bool] = {}
        for match in self._search.in_text(text) if self._by_pattern else ():
            if EXCUSE in match.line or is_ledger_file(self._project, path):
                continue
            broken = {d.path: (d, pattern) for pattern in match.patterns for d in self._by_pattern[pattern]}
            for page, (decision, pattern) in broken.items():
                if page not in concerned:
                    concerned[page] = _concerns(decision, path) or _concerns(decision, former_name or path)
                if concerned[page]:
                    yield Violation(decision, pattern, path, match.number, match.line)

    def added_by_edit(self, path: str, old: str | None, new: str, known_as: str) -> Iterator[Violation]:
        """The lines that would be new if `new` took the place of `old`, or with None of the whole file."""
        before = b""
        with suppress(DecisionError):
            before = TextReader(self._project.root, limits.DOCUMENT_BYTES).read(path)
        replaced, after = (with_lf(text).encode(errors="replace") for text in (old or "", new))
        if replaced and replaced in before:  # The rest of the line can complete a match, or excuse it.
            after = before.replace(replaced, after, 1)
        elif old is not None:
            before = replaced
        had = Counter(
            (each.decision.path, each.source_line.strip()) for each in self.in_text(known_as, before)
        )
        for found in self.in_text(known_as, after):
            had[key := (found.decision.path, found.source_line.strip())] -= 1
            if had[key] < 0:
                yield found

    def _may_cover(self, path: str) -> bool:
        """A quick test that spares reading most of the files that no decision names."""
        return "" in self._bases or not self._bases.isdisjoint(paths.with_ancestors(path))

    def _covers(self, path: str) -> bool:
        return not is_ledger_file(self._project, path) and any(_concerns(d, path) for d in self._decisions)


def _following_renames(project: Project, decisions: Sequence[Decision]) -> list[Decision]:
    """Otherwise a rename would silently end what a decision forbids."""
    tree, named = MovedFiles(project.root), {each for decision in decisions for each in decision.files}
    moved = {each: tree.moved(each) for each in named if not os.path.lexists(project.root / paths.base(each))}
    return [replace(d, files=[*d.files, *filter(None, map(moved.get, d.files))]) for d in decisions]


def _concerns(decision: Decision, path: str) -> bool:
    return not decision.files or any(paths.concerns(pattern, path) for pattern in decision.files)
