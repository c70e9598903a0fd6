"""Finding, in git's history or else on its page, a decision or an outcome that the ledger has lost."""

from datetime import datetime
from typing import NamedTuple

from msgspec.structs import replace

from decided.core.fold import Record, fold
from decided.core.model import Entry, Outcome, Status
from decided.ledger import losses
from decided.ledger.formats import index, log, page_reader
from decided.ledger.formats.details import Json
from decided.ledger.history import CommittedDecision, LedgerHistory
from decided.ledger.merge import entries
from decided.ledger.mission import Mission
from decided.ledger.repair.witnesses import Witnesses


class Restored(NamedTuple):
    """What to add to the ledger. The fold makes one decision of these entries and rows."""

    entries: list[Json]
    rows: list[bytes]
    details: Json
    """The details file as git had it, if it did."""
    exact: bool
    """False if some of it came from the page, which does not hold text exactly."""
    replaces_stored: bool = False
    """Whether the entry that the ledger has is to go, since a merge has mixed two outcomes in it."""


def restore(
    mission: Mission,
    history: LedgerHistory,
    witnesses: Witnesses,
    decision_id: str,
    page: str,
    record: Record | None,
    lost: list[Outcome],
) -> Restored | None:
    """What to add for a lost decision. `record` is what the ledger still has, and `lost` what it lacks."""
    shown = page_reader.entry(decision_id, page)
    wanted = {outcome.at: outcome for outcome in lost}
    on_page = set(page_reader.closing_times(page))
    items: list[Json] = []
    rows: list[bytes] = []
    details: Json = {}
    for stored in history.versions(decision_id):
        then = _folded(stored, witnesses)
        # A version with a closing that the page does not show is of another branch, or was reverted.
        if then is None or (then.entry.resolved_at and then.entry.resolved_at not in on_page):
            continue
        if losses.is_mixed(then, page):
            continue
        found = [outcome.at for outcome in then.outcomes if wanted.pop(outcome.at, None)]
        if found or not (record or items):
            if stored.entry:
                items.append(stored.entry)
            rows += [row for row in stored.rows if _belongs(row, on_page)]
            details = details or stored.details
        if not wanted and (record or items):
            return Restored(items, rows, details, exact=True)
    asked = record.entry if record else entries.as_entry(items[0]) if items else shown and _reopened(shown)
    if asked is None:
        return None
    asked = replace(asked, mission_id=mission.mission_id, mission_slug=mission.slug)
    states = [asked.closed(outcome) for outcome in wanted.values()] or [asked]
    return Restored([*items, *map(index.as_json, states)], rows, details, exact=False)


def _folded(stored: CommittedDecision, witnesses: Witnesses) -> Record | None:
    if stored.entry is None or witnesses.find_mixed([entry := entries.as_entry(stored.entry)]):
        return None
    closings = [event for row in stored.rows if isinstance(event := log.event_in(row), Outcome)]
    return fold([entry], closings=closings)


def _belongs(row: bytes, on_page: set[datetime]) -> bool:
    """Whether a row from git fits the page. A deferral always does, as a page shows only the latest state."""
    event = log.event_in(row)
    return not isinstance(event, Outcome) or event.at in on_page or not event.status.final


def _reopened(entry: Entry) -> Entry:
    """The entry as it was before any outcome. A proposal keeps its rationale."""
    rationale = entry.rationale if entry.status is Status.OPEN else None
    unanswered = replace(entry, final_answer=None, other_answer=False, resolved_at=None, resolved_by=None)
    return replace(unanswered, status=Status.OPEN, rationale=rationale)
