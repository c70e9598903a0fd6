"""Finding the lines of the work tree that match a pattern which a decision forbids."""

import json
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from decided.core import limits, paths
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.text import with_lf
from decided.ledger.mission import DECISIONS, INDEX, LOG, META, Mission
from decided.ledger.project import Project
from decided.ledger.store import Store
from decided.support import files, git, seals
from decided.support.moved_files import MovedFiles
from decided.support.settings import INITIAL_SETTINGS
from decided.support.work_tree import Listing, TextReader, listing

EXCUSE = "decided: ignore"
_OWN_FILE = re.compile(rf"/(?:{META}|{LOG}|{DECISIONS}/(?:{INDEX}|DM-[\w-]+\.(?:md|json)))\Z")
_WHERE_INIT_WRITES = r"\..+|[^/]+\.(?:md|json|toml)"


class Violation(NamedTuple):
    decision: Decision
    pattern: str
    path: str
    line: int
    source_line: str
    excused: bool = False


def is_ledger_file(project: Project, path: str) -> bool:
    folders = tuple(f"{folder}/" for folder in project.settings.mission_folders)
    return path.startswith(folders) and _OWN_FILE.search(path) is not None


def in_force(mission: Mission) -> list[Decision]:
    """Return the mission's decisions that forbid something now. A mission with none is not parsed.

    An imported decision's status is its document's, which the caller must look up.
    """
    names = [
        name
        for name in files.names_in(mission.root, mission.decisions)
        if name.startswith("DM-") and name.endswith(".json")
    ]
    contents = files.read_each(mission.root, mission.decisions, names, limits.DETAILS_BYTES)
    may_forbid = re.compile(rb'"forbid"|\\u00[67]').search  # JSON can spell a key with escapes.
    named = [name[3:-5] for name, data in zip(names, contents, strict=True) if may_forbid(data or b"")]
    if not named:
        return []
    ledger = Store(mission).ledger
    decisions = (ledger.decision(decision_id) for decision_id in named if decision_id in ledger)
    return [d for d in decisions if d.forbid and (d.in_force or (d.imported and d.current))]


def fault_in(pattern: str) -> str | None:
    """Return the reason why a pattern cannot be used, or None if it can."""
    from decided.rules.line_search import LineSearch  # RE2 is loaded only when there is a pattern.

    try:
        LineSearch([pattern])
    except ValueError as error:
        return str(error)
    return None


def count_matching(project: Project, decisions: Sequence[Decision]) -> list[int]:
    """Count, for each decision, the lines of the work tree that match its forbidden patterns."""
    # The search identifies decisions by path, and a decision may be listed twice with different patterns.
    numbered = [replace(decision, path=str(n)) for n, decision in enumerate(decisions)]
    found = Prohibitions(project, numbered).in_work_tree(listing(project.root))
    counts = Counter(violation.decision.path for violation in found)
    return [counts[decision.path] for decision in numbered]


class Prohibitions:
    """Searches for what some decisions forbid. A pattern that cannot be used is kept in `faulty`.

    If the project is a partial copy of a clone, `repository` is that clone, where renames are looked up.
    """

    def __init__(
        self, project: Project, decisions: Sequence[Decision], repository: Path | None = None
    ) -> None:
        from decided.rules.line_search import LineSearch

        self._project, self._decisions = project, decisions
        self._repository = repository or project.root
        self._tree = MovedFiles(self._repository)
        self._by_pattern: dict[str, list[Decision]] = {}
        self.faulty: list[tuple[Decision, str, str]] = []
        self.unread: list[DecisionError] = []
        for decision in decisions:
            for pattern in decision.forbid:
                if fault := fault_in(pattern):
                    self.faulty.append((decision, pattern, fault))
                else:
                    self._by_pattern.setdefault(pattern, []).append(decision)
        self._search = LineSearch(self._by_pattern)

    def covering(self, path: str) -> list[Decision]:
        """The decisions whose patterns apply to a file."""
        if not self._may_cover(path) or is_ledger_file(self._project, path):
            return []
        return [decision for decision in self._decisions if self._concerns(decision, path)]

    def rooted_above(self, path: str) -> list[Decision]:
        """The decisions whose patterns would apply to some files under a path, if it were a folder."""
        above = set(paths.with_ancestors(path))
        return [
            d for d in self._decisions if above.intersection(map(paths.base, self._reach[d.path] or [""]))
        ]

    def has_lost_its_files(self, decision: Decision) -> bool:
        """Whether the decision's files once existed and are all gone. Files not yet created are not lost."""
        reach = self._reach[decision.path]
        return bool(reach) and not any(map(self._tree.has, reach)) and any(map(self._tree.removed, reach))

    def in_work_tree(self, listed: Listing, *, excused_too: bool = False) -> Iterator[Violation]:
        """Yield violations in the listed files. An untracked file counts only if the decision names it."""
        if absent := next((path for path in listed.left_out if self.covering(path)), None):
            cause = "a decision forbids something in it, and this sparse checkout leaves it out"
            way_out = "Check it out, or use --changed."
            self.unread.append(
                files.unreadable(self._project.root, self._project.root / absent, cause, way_out)
            )
        untracked = (found for found in self._in_files(listed.untracked) if found.decision.files)
        for found in (self._in_files(listed.tracked), untracked):
            yield from (each for each in found if excused_too or not each.excused)

    def in_text(self, path: str, text: bytes) -> Iterator[Violation]:
        """Yield the matching lines, excused or not. `text` is the present or proposed content of `path`."""
        covering: set[str] | None = None
        for match in self._search.in_text(text) if self._by_pattern else ():
            if covering is None:  # Most texts have no match, and then no rename need be traced.
                covering, of_init = (
                    {each.path for each in self.covering(path)},
                    _lines_written_by_init(path, text),
                )
            broken = {d.path: (d, pattern) for pattern in match.patterns for d in self._by_pattern[pattern]}
            for page, (decision, pattern) in broken.items():
                if page in covering and match.number not in of_init:
                    yield Violation(decision, pattern, path, match.number, match.line, EXCUSE in match.line)

    def added_by_edit(self, path: str, old: str | None, new: str, known_as: str) -> Iterator[Violation]:
        """Yield the violations added by replacing `old`, or the whole file if that is None, with `new`."""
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
            if had[key] < 0 and not found.excused:
                yield found

    def _in_files(self, wanted: Iterable[str]) -> Iterator[Violation]:
        reader = TextReader(self._project.root, limits.SEARCHED_FILE_BYTES)
        for path in filter(self._may_cover, wanted):
            try:
                yield from self.in_text(path, reader.read(path))
            except DecisionError as error:
                self.unread += [error] if self.covering(path) else []

    def _may_cover(self, path: str) -> bool:
        """A quick test that avoids reading most of the files that no decision names."""
        return "" in self._bases or not self._bases.isdisjoint(paths.with_ancestors(path))

    def _concerns(self, decision: Decision, path: str) -> bool:
        reach = self._reach[decision.path]
        return not reach or any(paths.concerns(pattern, path) for pattern in reach)

    @cached_property
    def _bases(self) -> set[str]:
        return {paths.base(each) for reach in self._reach.values() for each in reach or [""]}

    @cached_property
    def _reach(self) -> dict[str, list[str]]:
        """Map each decision's page to its files, including the names that they were later renamed to."""
        naming = [decision for decision in self._decisions if decision.files]
        # A successor inherits files that were named earlier, so its date cannot limit the search.
        since = (
            None if any(d.supersedes for d in naming) else min((d.created_at for d in naming), default=None)
        )
        later = self._tree.later_names({each for d in naming for each in d.files}, since, self._was_named)
        return {
            decision.path: [
                name for each in decision.files for name in (self._tree.as_meant(each), *later[each])
            ]
            for decision in self._decisions
        }

    def _was_named(self, commit: str, pattern: str) -> bool:
        return git.has_text(self._repository, commit, json.dumps(pattern), f":(glob)**/{DECISIONS}/DM-*.json")


def _lines_written_by_init(path: str, text: bytes) -> Container[int]:
    """The numbers of the lines that `init` wrote and nobody has edited."""
    if not re.fullmatch(_WHERE_INIT_WRITES, path) or not (b"decided" in text or path == "decided.toml"):
        return ()
    written = text.decode(errors="replace")
    with suppress(ValueError, RecursionError):
        if written == INITIAL_SETTINGS or (
            path.endswith(".json") and _has_only_our_entries(json.loads(written))
        ):
            return range(1, len(text) + 1)
    return seals.sealed_lines(written)


def _has_only_our_entries(settings: object, *, is_top: bool = True) -> bool:
    """Whether an agent's JSON settings hold only entries for decided. JSON cannot carry a seal."""
    if isinstance(settings, dict):
        values = [value for key, value in settings.items() if key not in ("version", "$schema")]
        if not is_top and any("decided" in str(settings.get(key)) for key in ("command", "bash")):
            return True
        # Skip the `matcher` beside a list of hooks: it only names the tool that they are for.
        settings = [
            value for value in values if is_top or "matcher" not in settings or isinstance(value, list)
        ]
    if isinstance(settings, list):
        return bool(settings) and all(_has_only_our_entries(each, is_top=False) for each in settings)
    return "decided" in str(settings)
