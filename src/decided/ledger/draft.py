"""Changes to a mission's ledger, gathered under its lock and then written as one commit."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path

from msgspec.structs import replace

from decided.core import authority, caller, limits
from decided.core.details import Decider, Details
from decided.core.errors import DecisionError, ErrorCode
from decided.core.fold import Record
from decided.core.model import DRY_RUN_ID, Entry, Status
from decided.core.transitions import Transition
from decided.ledger.damage import RepairableError
from decided.ledger.formats import details, log, loose, page_reader, page_writer
from decided.ledger.mission import INDEX, LOG, Mission, exceeded_count_limit, refuse_missing, size_limit
from decided.ledger.store import Store
from decided.support import atomic, files

_sharing: ContextVar["_Sharing | None"] = ContextVar("sharing", default=None)


def mint_id() -> str:
    from ulid import ULID

    return str(ULID())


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
        self._known_before: list[str] = []
        self._replacers: list[str] = []

    def new_id(self) -> str:
        return DRY_RUN_ID if self.dry_run else mint_id()

    def save(self, transition: Transition, given: Details, actor: str) -> int | None:
        """Write one transition. Returns the log's new number of lines, or None if no event was added."""
        self.stage(transition, given, actor)
        return self.commit()

    def save_details(self, record: Record, wanted: Details) -> None:
        """Write these as all of a decision's details, with no event."""
        self.put(record, wanted, [])
        self.commit()

    def stage(self, transition: Transition, given: Details, actor: str) -> None:
        """Queue one transition for `commit`."""
        record = transition.record
        added, had = transition.details.plus(given), self.ledger.details(record.entry.decision_id)
        by_agent = added.decided_by is Decider.AGENT or caller.is_an_agent()
        if transition.repeat and by_agent and record.entry.status is not Status.OPEN:
            # Repeating a person's decision does not make it the agent's.
            stored = self.ledger.decision(record.entry.decision_id)
            authority.refuse_weakening(stored, had, had.plus(added), added.decided_by)
            added = added if authority.is_an_agents(stored) else replace(added, decided_by=None)
        rows = self.missing_rows(record, actor, by_agent=added.decided_by is Decider.AGENT)
        self.put(record, had.plus(added), rows)

    def missing_rows(self, record: Record, actor: str, *, by_agent: bool = False) -> list[bytes]:
        """The decision's events that are not stored yet. A deferral that was later answered is skipped."""
        rows = [
            log.closing_row(self.mission, outcome, actor)
            for outcome in record.unlogged
            if outcome.status.progress == record.entry.status.progress
        ]
        if not record.opening_logged:
            rows.insert(0, log.opening_row(self.mission, record.entry, actor, by_agent=by_agent))
        return [log.dump(*row, mint_id(), datetime.now(UTC)) for row in rows]

    def put(self, record: Record, wanted: Details, rows: list[bytes]) -> None:
        """Queue these log rows, and the changes that make the entry, details and page match the record."""
        mission, decision_id = self.mission, record.entry.decision_id
        entry = replace(
            record.entry,
            mission_id=record.entry.mission_id or mission.mission_id,
            mission_slug=record.entry.mission_slug or mission.slug,
        )
        earlier = [self.ledger[decision_id].entry] if decision_id in self.ledger else []
        self._known_before += [each.decision_id for each in earlier]
        is_loose = mission.loose or self.loose_part(decision_id) is not None
        # Even in a loose mission, update an entry that the index has. Git merges such edits cleanly.
        if not record.indexed and (not is_loose or (earlier and decision_id in self._in_index_or_log)):
            self.new_entries[decision_id] = entry
        # Spec Kitty's merge discards what is uncommitted in its worktree, so such rows are kept here too.
        goes_to_worktree = len(self.logs) > 1 and not mission.loose
        if goes_to_worktree or not is_loose:
            self.new_rows += rows
        loose_entry = entry if (is_loose or goes_to_worktree) and (rows or not record.indexed) else None
        self._put_details(decision_id, wanted, loose_entry, rows)
        record = replace(record, entry=entry, indexed=True)
        text, had = self.page_text(entry), self.ledger.details(decision_id)
        self.ledger.put(record, wanted)
        self._put_entries[decision_id] = entry
        fresh = page_writer.refresh(text or "", record, had, wanted, earlier)
        if earlier and not page_reader.bullets(text or ""):  # A lost page has been made again.
            fresh = self._with_notice(fresh, decision_id)
        if fresh != text:
            self.new_pages[mission.page(decision_id)] = fresh.encode()
        if entry.supersedes or wanted.settles:
            self._replacers.append(decision_id)

    def _put_notices(self) -> None:
        """Add a notice to the page of each replaced decision. A damaged page is left for `repair`."""
        for old in (old for new in self._replacers for old in self.ledger.replaced(new)):
            path = self.mission.page(old)
            with suppress(RepairableError):
                queued = self.new_pages.get(path)
                text = queued.decode() if queued else self.page_text(self.ledger[old].entry)
                if text and (fresh := self._with_notice(text, old)) != text:
                    self.new_pages[path] = fresh.encode()

    def _with_notice(self, text: str, decision_id: str) -> str:
        return page_writer.with_notice(text, self.ledger, decision_id, loose=self.mission.loose)

    def _put_details(
        self, decision_id: str, wanted: Details, loose_entry: Entry | None, rows: list[bytes]
    ) -> None:
        path, had = self.mission.details_file(decision_id), self.ledger.details(decision_id)
        if loose_entry or wanted != had:
            stored = details.updated(details.load(self.mission.root, path, self.read(path)), had, wanted)
            self.new_details[path] = details.dump(
                loose.with_entry(stored, loose_entry, rows) if loose_entry else stored
            )

    @cached_property
    def _in_index_or_log(self) -> set[str]:
        opened = {opening.decision_id for copy in self.logs for opening in copy.openings}
        return opened | {entry.decision_id for entry in self.index.entries}

    def new_index(self) -> list[atomic.Content]:
        if not self.new_entries:
            return []
        return [
            (self.index.path, self.index.with_entries(self.mission.mission_id, self.new_entries.values()))
        ]

    def commit(self) -> int | None:
        self._put_notices()
        mission, target, rows = self.mission, self.logs[-1], b"".join(self.new_rows)
        batches: list[Sequence[atomic.Replacement]] = [
            list(self.new_details.items()),
            self.new_index(),
            list(self.new_pages.items()),
        ]
        check_sizes(mission, [content for batch in batches for content in batch], target, rows)
        self._refuse_missing_files()
        if self.dry_run:
            if rows or any(batches):
                atomic.check_writable(mission.root, mission.decisions, target.path)
            return None
        self._drop_abandoned_details()
        # Appending nothing still syncs the log, in case a killed call did not. Loose missions never touch it.
        append = (target.path, rows) if rows or not mission.loose else None
        atomic.commit(mission.root, mission.decisions, batches, append)
        return target.line_count + len(self.new_rows) if self.new_rows else None

    def _refuse_missing_files(self) -> None:
        """Refuse to recreate a missing file that git tracks: the next commit would lose its old content."""
        mission = self.mission
        own = (
            path for each in self._known_before for path in (mission.page(each), mission.details_file(each))
        )
        written = [path for path in own if path in self.new_pages or path in self.new_details]
        refuse_missing(
            mission.root, mission.folder, [mission.decisions, self.index.path, mission.folder / LOG, *written]
        )

    def _drop_abandoned_details(self) -> None:
        """Remove the details file of a decision whose first write was killed before it reached the index."""
        names = atomic.abandoned(self.mission.decisions) or []
        for name in names if INDEX in names else ():
            decision_id = name.removeprefix("DM-").removesuffix(".md")
            if name == f"DM-{decision_id}.md" and decision_id not in self.ledger:
                with suppress(OSError):
                    os.unlink(self.mission.details_file(decision_id))


def check_sizes(
    mission: Mission, contents: Iterable[atomic.Replacement], target: log.EventLog, rows: bytes
) -> None:
    """Refuse a write that would take a file past the limits for reading it."""
    for path, data in contents:
        if data and (len(data) > size_limit(path.name) or exceeded_count_limit(path.name, data)):
            raise _too_large(mission, path)
    had = target.path.stat().st_size if rows and target.line_count else 0
    if had + len(rows) > size_limit(LOG) or max(map(len, log.lines(rows)), default=0) >= limits.LOG_ROW_BYTES:
        raise _too_large(mission, target.path)


def _too_large(mission: Mission, path: Path) -> DecisionError:
    shown = files.relative(mission.root, path)
    message = (
        f"Cannot write {shown}: it would be over the limit. Shorten the texts, or go on in a new mission."
    )
    return DecisionError(ErrorCode.LEDGER_WRITE_FAILED, message, {"path": shown})


@contextmanager
def drafting(mission: Mission, *, dry_run: bool) -> Iterator[Draft]:
    """Lock the mission and read it. A dry run takes no lock, since taking one can make a file."""
    mission.require_id()
    if dry_run:
        yield Draft(mission, dry_run=True)
    elif sharing := _sharing.get():
        yield sharing.draft_of(mission)
    else:
        with mission.locked():
            yield Draft(mission, dry_run=False)


@contextmanager
def shared_draft() -> Iterator[None]:
    """Write the saves inside this block as one commit, under one lock.

    A save is durable only once the block has ended without an error.
    """
    with ExitStack() as lock:
        token = _sharing.set(sharing := _Sharing(lock))
        try:
            yield
            sharing.commit()
        finally:
            _sharing.reset(token)


class NeedsNextCommitError(Exception):
    """This call saved nothing: it is for another mission, or for a decision that the draft has changed."""


class CannotShareError(Exception):
    """The calls inside `shared_draft` cannot be written as one commit. Each is safe to make again."""


class _SharedDraft(Draft):
    """A draft that several calls save to in turn. Its file reads do not see their queued changes."""

    def __init__(self, mission: Mission) -> None:
        super().__init__(mission, dry_run=False)
        self.saved: set[str] = set()

    def save(self, transition: Transition, given: Details, actor: str) -> int | None:
        rows_before = len(self.new_rows)
        with self._saving(transition.record):
            self.stage(transition, given, actor)
        return self.logs[-1].line_count + len(self.new_rows) if len(self.new_rows) > rows_before else None

    def save_details(self, record: Record, wanted: Details) -> None:
        with self._saving(record):
            self.put(record, wanted, [])

    @contextmanager
    def _saving(self, record: Record) -> Iterator[None]:
        if record.entry.decision_id in self.saved:
            raise NeedsNextCommitError
        self.saved.add(record.entry.decision_id)
        try:
            yield
        except DecisionError:
            raise CannotShareError from None


class _Sharing:
    """Holds the shared draft. The first call that asks for it decides which mission is locked and read."""

    def __init__(self, lock: ExitStack) -> None:
        self._lock = lock
        self._draft: _SharedDraft | None = None

    def draft_of(self, mission: Mission) -> Draft:
        if self._draft is None:
            self._lock.close()  # An earlier call may have locked a mission that could not be read.
            self._lock.enter_context(mission.locked())
            self._draft = _SharedDraft(mission)
        elif self._draft.mission.folder != mission.folder:
            raise NeedsNextCommitError
        self._draft.now = datetime.now(UTC)
        return self._draft

    def commit(self) -> None:
        try:
            if self._draft and self._draft.saved:
                self._draft.commit()
        except DecisionError:
            raise CannotShareError from None
