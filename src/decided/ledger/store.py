"""Reading missions' files as ledgers: one mission, every mission, or the one that has a decision."""

import os
import re
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Generic, TypeVar

from decided.core import ids, limits
from decided.core.details import NO_DETAILS, Details
from decided.core.errors import DecisionError, ErrorCode, invalid, not_found
from decided.core.fold import Loose, PageFacts
from decided.core.ledger import Ledger, Sidecars
from decided.core.model import Entry
from decided.ledger import damage, stamps
from decided.ledger.damage import Damage
from decided.ledger.formats import details, log, loose, page_reader
from decided.ledger.formats.index import IndexFile
from decided.ledger.mission import DECISIONS, GENERAL, INDEX, LOG, Mission
from decided.ledger.project import Project, ambiguous
from decided.support import files

_Result = TypeVar("_Result")
_Read = TypeVar("_Read")


class Store(Sidecars):
    """What a mission's files held when they were read. Reading takes no lock and writes nothing."""

    def __init__(self, mission: Mission, mended: Mapping[Path, bytes] | None = None) -> None:
        """`mended` maps paths to repaired contents, which are read in place of the files."""
        self.mission = mission
        self._mended = {} if mended is None else mended
        self._pages_read: set[str] = set()
        self._other_ledgers: dict[str, Ledger | DecisionError | None] = {}
        self.stored_elsewhere: dict[Mission, bytes] | None = None
        """What `asked_before` has read of other missions."""
        self._put_entries: dict[str, Entry] = {}
        self._read_ledger()
        # `repair --pack` may have moved a loose decision into the index after we read the index.
        while self._found_details_without_entry and self.read(self.index.path) != self.index.data:
            self._read_ledger()

    def _read_ledger(self) -> None:
        mission, copies = self.mission, self.mission.copies()
        self._loose_files: dict[str, loose.LooseFile] = {}
        self._last_read: tuple[str, Path, bytes | None] | None = None
        self._found_details_without_entry = False
        # A commit writes the index first, so this order never sees an event or a page without its entry.
        self._names = files.names_in(mission.root, mission.decisions)
        if mended := {path.name for path in self._mended if path.parent == mission.decisions}:
            self._names = list(mended.union(self._names))
        self._details_names = {name for name in self._names if name.endswith(".json")}
        self.logs = [self._read_log(copy / LOG) for copy in copies]
        indexes = [copy / DECISIONS / INDEX for copy in copies]
        self.index, *mirrored = (IndexFile(mission.root, path, self.read(path)) for path in indexes)
        self.ledger = Ledger(
            mission.mission_id,
            mission.slug,
            self,
            entries=self.index.entries,
            mirrored=[entry for index in mirrored for entry in index.entries],
            openings=[opening for copy in self.logs for opening in copy.openings],
            closings=[closing for copy in self.logs for closing in copy.closings],
        )
        # A bad merge can fuse two entries. Checking is slow, so do it only if pages outnumber decisions.
        if len(self._names) - len(self._details_names) > len(self.ledger):
            damage.check_no_repeated_key(mission.root, self.index.path, self.index.data or b"")

    def entries(self) -> Iterator[Entry]:
        """The stored entries without a fold, for a quick look at their keys and questions. Ids may repeat."""
        yield from self.index.entries
        yield from (file.entry for file in self._loose_files.values() if file.entry)
        yield from self._put_entries.values()

    def read(self, path: Path) -> bytes | None:
        return self._mended[path] if self._mended and path in self._mended else self.mission.read(path)

    def _read_log(self, path: Path) -> log.EventLog:
        if path in self._mended:
            return log.EventLog(path, log.lines(self._mended[path]))
        return log.read(self.mission.root, path)

    @cached_property
    def paged_ids(self) -> list[str]:
        """The ids that have a page, whether or not the ledger has them."""
        return ids_in(self._names, ".md")

    @property
    def own_files(self) -> set[str]:
        """The files of single decisions that the ledger draws on: details files, and pages read so far."""
        return stamps.details_among(self._details_names) | self._pages_read

    def details(self, decision_id: str) -> Details:
        # Most decisions have no details file. Check the disk too: one may be newer than the listing.
        name = f"DM-{decision_id}.json"
        if name not in self._details_names and not os.path.lexists(f"{self.mission.decisions}/{name}"):
            return NO_DETAILS
        return details.parse(self.mission.root, *self._details_file(decision_id))

    def _details_file(self, decision_id: str) -> tuple[Path, bytes | None]:
        """Return the path and the bytes. The last file is cached, as a fold and `details` both read it."""
        if self._mended or self._last_read is None or self._last_read[0] != decision_id:
            path = self.mission.details_file(decision_id)
            self._last_read = decision_id, path, self.read(path)
        return self._last_read[1:]

    def loose_entries(self, leaving_out: Container[str]) -> list[Entry]:
        mission, entries, total = self.mission, [], 0
        wanted = ids_in([name for name in self._details_names if name[3:-5] not in leaving_out], ".json")
        names = (f"DM-{decision_id}.json" for decision_id in wanted)
        contents = (
            (self.read(mission.decisions / name) for name in names)
            if self._mended
            else files.read_each(mission.root, mission.decisions, names, limits.DETAILS_BYTES)
        )
        for decision_id, data in zip(wanted, contents, strict=True):
            file = self._loose_files[decision_id] = loose.parse(
                mission, decision_id, b"{}" if data is None else data
            )
            if file.entry:
                entries.append(file.entry)
            if (total := total + len(data or b"")) > limits.LEDGER_FILE_BYTES:
                raise files.too_large(mission.root, mission.decisions, limits.LEDGER_FILE_BYTES)
        self._found_details_without_entry = len(entries) < len(wanted)
        return entries

    def loose_part(self, decision_id: str) -> Loose | None:
        if f"DM-{decision_id}.json" not in self._details_names:
            return None
        if file := self._loose_files.get(decision_id):
            return loose.decoded(self.mission.root, self.mission.details_file(decision_id), file)
        path, data = self._details_file(decision_id)
        if data is None:
            return None
        return loose.decoded(self.mission.root, path, loose.parse(self.mission, decision_id, data))

    def page_path(self, decision_id: str) -> str:
        return f"{self.mission.path}/{DECISIONS}/DM-{decision_id}.md"

    def other_ledger(self, decision_id: str) -> Ledger | DecisionError | None:
        if decision_id not in self._other_ledgers:
            try:
                self._other_ledgers[decision_id] = _ledger_holding(self.mission.root, decision_id)
            except DecisionError as error:
                self._other_ledgers[decision_id] = error
        return self._other_ledgers[decision_id]

    def page_facts(self, decision_id: str) -> PageFacts:
        self._pages_read.add(self.mission.page(decision_id).name)
        return page_reader.facts(self.page_or_nothing(decision_id))

    def page_or_nothing(self, decision_id: str) -> str:
        """A page's text, whatever state it is in. Empty if it is missing or is not text."""
        with suppress(ValueError):
            return page_reader.text_of(self.read(self.mission.page(decision_id)) or b"")
        return ""

    def page_text(self, entry: Entry) -> str | None:
        path = self.mission.page(entry.decision_id)
        data = self.read(path)
        if data is None:
            return None
        line = files.conflict_line(data)
        if line and files.conflict_line(_without_texts(data, entry)):
            raise damage.repairable(self.mission.root, path, files.UNFINISHED_MERGE, line)
        try:
            return page_reader.text_of(data)
        except ValueError:
            raise damage.repairable(self.mission.root, path, "it is not text") from None


def ids_in(file_names: list[str], ending: str) -> list[str]:
    """Return the ids from the file names of the form `DM-<id><ending>`, sorted."""
    pattern = rf"(?<![^/])DM-([0-9A-Z]{{26}}){re.escape(ending)}(?![^/])"
    return sorted(set(re.findall(pattern, "/".join(file_names)))) if file_names else []


class Walk(Generic[_Result]):
    """Applies `read` to each mission's ledger. Only the results are kept, not the ledgers."""

    def __init__(self, missions: Iterable[Mission], read: Callable[[Ledger], _Result]) -> None:
        self.results: dict[Mission, _Result] = {}
        self.damaged: dict[Mission, DecisionError] = {}
        self._passed_over = Damage()
        for mission in missions:
            try:
                self.results[mission] = read(Store(mission).ledger)
            except DecisionError as error:
                self.damaged[mission] = error

    @staticmethod
    def over(project: Project, read: Callable[[Ledger], _Read], handle: str | None = None) -> "Walk[_Read]":
        """Walk the named mission, or all. For all, a folder that cannot be listed counts as damaged."""
        walk = Walk(project.missions(handle), read)
        if handle is None:
            walk._passed_over = project.passed_over()
        return walk

    @property
    def damage(self) -> Damage:
        return Damage({mission.path: error for mission, error in self.damaged.items()} | self._passed_over)

    def complete(self) -> dict[Mission, _Result]:
        """Every mission's result, for a listing. Raises if a mission is damaged."""
        self.damage.refuse()
        return self.results

    def found(self) -> dict[Mission, _Result]:
        """The results that are not empty, for a search. Raises if there are none and a mission is damaged."""
        found = {mission: result for mission, result in self.results.items() if result}
        if not found:
            self.complete()
        return found


def mission_of(project: Project, handle: str | None, part: str) -> Mission:
    """Return the mission that `handle` names, or else the one with an id that starts or ends with `part`."""
    if handle == GENERAL and project.find(handle) is None:
        raise not_found(part)
    if handle is not None:
        return project.mission(handle)
    # The id of a decision written in a document can name a different document in a submodule.
    skip_included = part.startswith(ids.WRITTEN_ID_START)
    missions = [each for each in project.missions() if not (skip_included and project.is_included(each))]
    if len(part) == ids.ULID_CHARS:
        paged = [mission for mission in missions if os.path.exists(mission.page(part))]
        if len(paged) == 1:
            return paged[0]
    walk = Walk.over(project, lambda ledger: ids.matching(part, ledger))
    searched = {each.path for each in missions}
    holders = {mission: found for mission, found in walk.found().items() if mission.path in searched}
    for mission, error in walk.damaged.items():  # A damaged mission's file names still show its ids.
        if ids.matching(part, ids_in(files.names_in(project.root, mission.decisions), ".md")):
            raise error
    for gap in () if holders else project.gaps(deleted_too=False):
        if ids.matching(part, ids_in([gap.path.name], ".md")):
            raise gap.error
    whole = only_id(part, sorted({found for matches in holders.values() for found in matches}))
    if len(holders) > 1:
        raise ambiguous(holders, f"Decision '{whole}' is in several missions.")
    return next(iter(holders))


def whole_id(ledger: Ledger, part: str) -> str:
    return part if part in ledger else only_id(part, ids.matching(part, ledger))


def only_id(part: str, matches: list[str]) -> str:
    if not matches:
        raise not_found(part)
    if len(matches) > 1:
        listed = ", ".join(matches[:5])
        message = f"'{part}' fits {len(matches)} decisions ({listed}). Give more of the id, or its end."
        raise invalid("decision_id", message, candidates=matches[:50])
    return matches[0]


def _without_texts(data: bytes, entry: Entry) -> bytes:
    """Remove the entry's texts that quote conflict markers. Spec Kitty copies them into a page unescaped."""
    for text in filter(None, (entry.question, *entry.options, entry.final_answer, entry.rationale)):
        if "<<<<<<<" in text:
            data = data.replace(text.encode(), b"")
    return data


def _ledger_holding(root: Path, decision_id: str) -> Ledger | None:
    """The ledger that has the decision with this whole id. Raises if a damaged mission may have it."""
    try:
        ledger = Store(mission_of(Project(root), None, ids.fragment(decision_id))).ledger
    except DecisionError as error:
        if error.code is ErrorCode.LEDGER_UNREADABLE:
            raise
        return None
    return ledger if decision_id in ledger else None
