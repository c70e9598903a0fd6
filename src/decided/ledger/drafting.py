"""Getting a draft to write in: under the mission's lock, for one call or shared by the calls of a batch."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime

from decided.core.details import Details
from decided.core.errors import DecisionError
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
def shared_drafts() -> Iterator[None]:
    """Write the saves inside this block together, with one commit for each stretch of them in one mission.

    A save is durable only once the block has ended without an error.
    """
    with ExitStack() as lock:
        token = _sharing.set(sharing := _Sharing(lock))
        try:
            yield
            sharing.commit()
        finally:
            _sharing.reset(token)


class CannotShareError(Exception):
    """The calls inside `shared_drafts` cannot be written as one commit. Each is safe to make again."""


class _SharedDraft(Draft):
    """A draft that several calls save to in turn. It still reads the files as they were before the first."""

    def __init__(self, mission: Mission) -> None:
        super().__init__(mission, dry_run=False)
        self.saved: set[str] = set()

    def save(self, transition: Transition, given: Details, actor: str) -> int | None:
        decision_id, rows_before = transition.record.entry.decision_id, len(self.new_rows)
        if decision_id in self.saved:
            raise CannotShareError
        self.saved.add(decision_id)
        try:
            self.stage(transition, given, actor)
        except DecisionError:
            raise CannotShareError from None
        return self.logs[-1].line_count + len(self.new_rows) if len(self.new_rows) > rows_before else None


class _Sharing:
    """Holds one mission's lock and draft at a time."""

    def __init__(self, lock: ExitStack) -> None:
        self._lock = lock
        self._draft: _SharedDraft | None = None

    def draft_of(self, mission: Mission) -> Draft:
        if self._draft is None or self._draft.mission.folder != mission.folder:
            self.commit()
            self._lock.enter_context(mission.locked())
            self._draft = _SharedDraft(mission)
        self._draft.now = datetime.now(UTC)
        return self._draft

    def commit(self) -> None:
        draft, self._draft = self._draft, None
        try:
            if draft and draft.saved:
                draft.commit()
        except DecisionError:
            raise CannotShareError from None
        finally:
            self._lock.close()
