"""Getting a draft to write in: under the mission's lock, for one call or shared by the calls of a batch."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from decided.core.details import Details
from decided.core.errors import DecisionError
from decided.core.fold import Record
from decided.core.transitions import Transition
from decided.ledger.draft import Draft
from decided.ledger.mission import Mission

_sharing: ContextVar["_Sharing | None"] = ContextVar("sharing", default=None)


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
    """A draft that several calls save to in turn. It still reads the files as they were before the first."""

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
    """Locks and reads the mission of the first call that asks for a draft."""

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
