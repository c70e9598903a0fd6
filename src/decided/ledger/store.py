"""A mission's files as one ledger, and changes to them as one commit."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from msgspec.structs import replace

from decided.core.fold import PageFacts, Record
from decided.core.ledger import Ledger, Sidecars
from decided.core.model import DRY_RUN_ID, Decider, Details, Entry
from decided.core.text import decode
from decided.core.transitions import Step
from decided.ledger import atomic, details, files, log, page_reader, page_writer
from decided.ledger.index import Index
from decided.ledger.lock import locked
from decided.ledger.mission import DECISIONS, INDEX, LOG, Mission


def mint_id() -> str:
    from ulid import ULID

    return str(ULID())


class Store(Sidecars):
    """What a mission's files held when they were read. Reading takes no lock and writes nothing."""

    def __init__(self, mission: Mission, mended: Mapping[Path, bytes] | None = None) -> None:
        """`mended` stands in for files on disk."""
        self.mission = mission
        self._mended = {} if mended is None else mended
        copies = mission.copies()
        # A commit writes the index before the log, so this order never sees an event without its entry.
        self.logs = [self._read_log(copy / LOG) for copy in copies]
        indexes = [copy / DECISIONS / INDEX for copy in copies]
        self.index, *mirrored = (Index(mission.root, path, self.read(path)) for path in indexes)
        self.ledger = Ledger(
            mission.mission_id,
            mission.slug,
            self,
            entries=self.index.entries,
            mirrored=[entry for index in mirrored for entry in index.entries],
            openings=[opening for copy in self.logs for opening in copy.openings],
            closings=[closing for copy in self.logs for closing in copy.closings],
        )

    def read(self, path: Path) -> bytes | None:
        return self._mended[path] if path in self._mended else files.read(self.mission.root, path)

    def _read_log(self, path: Path) -> log.Log:
        if path in self._mended:
            return log.Log(path, log.lines(self._mended[path]))
        return log.read(self.mission.root, path)

    def details(self, decision_id: str) -> Details:
        path = self.mission.details_file(decision_id)
        return details.parse(self.mission.root, path, self.read(path))

    def page_path(self, decision_id: str) -> str:
        return f"{self.mission.path}/{DECISIONS}/DM-{decision_id}.md"

    def page_facts(self, decision_id: str) -> PageFacts:
        with suppress(ValueError):
            return page_reader.facts(decode(self.read(self.mission.page(decision_id)) or b""))
        return PageFacts()

    def page_text(self, entry: Entry) -> str | None:
        path = self.mission.page(entry.decision_id)
        data = self.read(path)
        if data is None:
            return None
        line = files.conflict_line(data)
        if line and files.conflict_line(_without_texts(data, entry)):
            raise files.unreadable(self.mission.root, path, files.UNFINISHED_MERGE, files.RUN_REPAIR, line)
        try:
            return decode(data)
        except ValueError:
            raise files.unreadable(self.mission.root, path, "it is not text", files.RUN_REPAIR) from None


def _without_texts(data: bytes, entry: Entry) -> bytes:
    """Spec Kitty copies text into a page unescaped, so a question about conflict markers looks like one."""
    for text in filter(None, (entry.question, *entry.options, entry.final_answer, entry.rationale)):
        if "<<<<<<<" in text:
            data = data.replace(text.encode(), b"")
    return data


class Draft(Store):
    """A store that gathers changes and then commits them together."""

    def __init__(
        self, mission: Mission, *, dry_run: bool, mended: Mapping[Path, bytes] | None = None
    ) -> None:
        super().__init__(mission, mended)
        self.dry_run = dry_run
        self.now = datetime.now(UTC)
        self.new_entries: dict[str, Entry] = {}
        self.new_details: dict[Path, bytes] = {}
        self.new_pages: dict[Path, bytes] = {}
        self.new_rows: list[bytes] = []

    def new_id(self) -> str:
        return DRY_RUN_ID if self.dry_run else mint_id()

    def save(self, step: Step, given: Details, actor: str) -> int | None:
        """Commit one step. Returns the log's length in lines if it grew."""
        record = step.record
        added = step.details.plus(given)
        self.add_events(record, actor, by_agent=added.decided_by is Decider.AGENT)
        self.put(record, self.ledger.details(record.entry.decision_id).plus(added))
        return self.commit()

    def add_events(self, record: Record, actor: str, *, by_agent: bool = False) -> None:
        """Whichever of the decision's events the log lacks. A deferral that has been answered is past."""
        rows = [
            log.closing_row(self.mission, outcome, actor)
            for outcome in record.unlogged
            if outcome.status.progress == record.entry.status.progress
        ]
        if not record.opening_logged:
            rows.insert(0, log.opening_row(self.mission, record.entry, actor, by_agent=by_agent))
        self.new_rows += [log.dump(*row, mint_id(), datetime.now(UTC)) for row in rows]

    def put(self, record: Record, wanted: Details) -> None:
        """Bring the index, the details file and the page into step with a record."""
        mission, decision_id = self.mission, record.entry.decision_id
        entry = replace(
            record.entry,
            mission_id=record.entry.mission_id or mission.mission_id,
            mission_slug=record.entry.mission_slug or mission.slug,
        )
        earlier = [self.ledger[decision_id].entry] if decision_id in self.ledger else []
        if not record.indexed:
            self.new_entries[decision_id] = entry
        if wanted != self.ledger.details(decision_id):
            path = mission.details_file(decision_id)
            self.new_details[path] = details.dump(mission.root, path, self.read(path), wanted)
        record = replace(record, entry=entry, indexed=True)
        text = self.page_text(entry)
        fresh = (
            page_writer.render(entry, wanted)
            if text is None
            else page_writer.refresh(text, record, wanted, earlier)
        )
        if fresh != text:
            self.new_pages[mission.page(decision_id)] = fresh.encode()
        self.ledger.put(record, wanted)

    def new_index(self) -> list[atomic.Content]:
        if not self.new_entries:
            return []
        return [
            (self.index.path, self.index.with_entries(self.mission.mission_id, self.new_entries.values()))
        ]

    def commit(self) -> int | None:
        mission, target = self.mission, self.logs[-1]
        if self.dry_run:
            if self.new_entries or self.new_details or self.new_pages or self.new_rows:
                atomic.check_writable(mission.root, mission.decisions, target.path)
            return None
        self._drop_abandoned_details()
        atomic.commit(
            mission.root,
            mission.decisions,
            [list(self.new_details.items()), self.new_index(), list(self.new_pages.items())],
            append=(target.path, b"".join(self.new_rows)),
        )
        return target.line_count + len(self.new_rows) if self.new_rows else None

    def _drop_abandoned_details(self) -> None:
        """A call killed just before its decision came to exist has left that decision's details."""
        names = atomic.abandoned(self.mission.decisions) or []
        for name in names if INDEX in names else ():
            decision_id = name.removeprefix("DM-").removesuffix(".md")
            if name == f"DM-{decision_id}.md" and decision_id not in self.ledger:
                with suppress(OSError):
                    os.unlink(self.mission.details_file(decision_id))


@contextmanager
def drafting(mission: Mission, *, dry_run: bool) -> Iterator[Draft]:
    """Lock the mission and read it. A dry run takes no lock, since taking one can make a file."""
    mission.require_id()
    if dry_run:
        yield Draft(mission, dry_run=True)
    else:
        with locked(mission.root, mission.folder):
            yield Draft(mission, dry_run=False)
