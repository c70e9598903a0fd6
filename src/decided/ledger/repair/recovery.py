"""Undoing what a bad merge did to readable files: rows that it revived, and decisions that it lost."""

from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from msgspec.structs import replace

from decided.core.fold import Record, fold
from decided.core.model import DEFAULT_ACTOR, Entry, Opening, Outcome, Status
from decided.ledger import losses
from decided.ledger.draft import Draft
from decided.ledger.formats import details, index, log, loose, page_reader
from decided.ledger.formats.details import ENTRY, Json
from decided.ledger.history import CommittedDecision, LedgerHistory
from decided.ledger.losses import Witnesses
from decided.ledger.merge import conflicts, records
from decided.ledger.mission import LOG, Mission
from decided.ledger.repair.salvage import MendedFiles
from decided.support import files, git


class Restored(NamedTuple):
    """What to add to the ledger. The fold makes one decision of these entries and rows."""

    entries: list[Json]
    rows: list[bytes]
    details: Json
    """The details file as git had it, if it did."""
    exact: bool
    """False if some of it came from the page, which does not hold text exactly."""
    replaces_stored: bool = False
    """Whether to discard the stored entry, because a merge has mixed two outcomes in it."""


def drop_revived_rows(draft: Draft, mended: MendedFiles, history: LedgerHistory) -> bool:
    """Take out what a commit reverted and a merge brought back. Returns whether there was any."""
    revived = [
        each
        for record in draft.ledger.records()
        for each in losses.revived_rows(
            draft, history, record, draft.page_or_nothing(record.entry.decision_id) or None
        )
    ]
    if not revived:
        return False
    path, unwanted = draft.mission.folder / LOG, {log.event_id(each.row) for each in revived}
    kept = (line + b"\n" for line in log.lines(draft.read(path) or b"") if log.event_id(line) not in unwanted)
    commits = ", ".join(dict.fromkeys(each.commit[:10] for each in revived))
    mended.put(path, b"".join(kept), f"took out what {commits} reverted and a merge brought back")
    events = [event for each in revived if (event := log.event_in(each.row))]
    unopened = {event.decision_id for event in events if isinstance(event, Opening)}
    unclosed = {(event.decision_id, event.at) for event in events}
    stale = {
        e.decision_id
        for e in draft.index.entries
        if e.decision_id in unopened or (e.decision_id, e.resolved_at) in unclosed
    }
    if stale:  # The events that remain give such an entry its state again.
        top, listed = _index_as_stored(draft)
        data = records.assemble_index(top, (item for item in listed if item["decision_id"] not in stale))
        mended.put(draft.index.path, data, "took out what was reverted")
    return True


def restore_what_pages_hold(
    draft: Draft, mended: MendedFiles, history: LedgerHistory
) -> tuple[bool, list[Path]]:
    """Restore what only pages still show. Returns whether anything changed, and the unusable pages."""
    mission, hopeless = draft.mission, []
    witnesses = Witnesses(draft.logs, draft.paged_ids, draft.page_or_nothing)
    restored, for_index = False, dict[str, Restored]()
    for decision_id in draft.paged_ids:
        record, page = draft.ledger.get(decision_id), draft.page_or_nothing(decision_id)
        lost = losses.lost_outcomes(record, page) if record else page_reader.closings(decision_id, page)
        if not (lost or (record is None and page_reader.bullets(page))):
            continue
        trusted = None if record and losses.is_mixed(record, page) else record
        found = _restore(mission, history, witnesses, decision_id, page, trusted, lost)
        if found is None:
            hopeless.append(mission.page(decision_id))
            continue
        if lost and not found.exact:
            _refuse_to_guess(
                mission, decision_id, page, was_merged=mission.page(decision_id) in mended.contents
            )
        found = found._replace(replaces_stored=trusted is None)
        restored = True
        # Restore a decision as loose or indexed, as it was. If that is unknown, treat it like a new one.
        was_loose = ENTRY in found.details or (mission.loose and not found.exact)
        if draft.loose_part(decision_id) if record else was_loose:
            _put_loose(draft, mended, decision_id, found)
        else:
            for_index[decision_id] = found
    if for_index:
        _put_in_index(draft, mended, for_index)
    return restored, hopeless


def _refuse_to_guess(mission: Mission, decision_id: str, page: str, *, was_merged: bool) -> None:
    """Raise if the page is unsafe to restore from: the clone is shallow, or two branches closed it."""
    closings = page_reader.closings(decision_id, page)
    if git.is_shallow(mission.root):
        way_out = "Run `git fetch --unshallow`, and then `decided repair` again."
    elif was_merged or sum(closing.status.final for closing in closings) > 1:
        way_out = (
            "Fetch the branch that was merged, and run `decided repair` again. If that branch is gone, "
            "keep one side of each conflict by hand, and settle the answer with `decided supersede`."
        )
    else:
        return
    cause = "it shows an outcome that no commit in this clone holds exactly"
    raise files.unreadable(mission.root, mission.page(decision_id), cause, way_out)


def _put_loose(draft: Draft, mended: MendedFiles, decision_id: str, found: Restored) -> None:
    """Restore a decision into its details file. Outcomes other than the entry's go into the history."""
    path = draft.mission.details_file(decision_id)
    now = details.load(draft.mission.root, path, draft.read(path))
    if found.replaces_stored:
        now = loose.without_entry(now)
    rows = [*loose.rows(now), *log.new_rows_among(found.rows, loose.rows(now))]
    items = [*found.entries, *filter(None, [now.get(ENTRY)])]
    events = log.EventLog(path, rows)
    opening = next(iter(events.openings), None)
    record = fold(list(map(records.as_entry, items)), opening=opening, closings=events.closings)
    rows += draft.missing_rows(record, DEFAULT_ACTOR)
    stored = loose.without_entry(found.details | now) | {ENTRY: items[0]}
    mended.put(path, details.dump(loose.with_entry(stored, record.entry, rows)), _note(decision_id, found))


def _put_in_index(draft: Draft, mended: MendedFiles, restored: dict[str, Restored]) -> None:
    """Add restored entries to the index. If an id then has several, the fold reduces them to one."""
    top, listed = _index_as_stored(draft)
    replaced = {decision_id for decision_id, found in restored.items() if found.replaces_stored}
    listed = [item for item in listed if item["decision_id"] not in replaced]
    for decision_id, found in restored.items():
        listed += found.entries
        mended.note(draft.index.path, _note(decision_id, found))
        path, kept = draft.mission.details_file(decision_id), loose.without_entry(found.details)
        if kept and draft.read(path) is None:
            mended.put(path, details.dump(kept), "brought back from git")
    mended.contents[draft.index.path] = records.assemble_index(top, listed)
    path = draft.mission.folder / LOG
    had = draft.read(path) or b""
    if rows := log.new_rows_among((row for found in restored.values() for row in found.rows), log.lines(had)):
        joint = b"\n" if had and not had.endswith(b"\n") else b""
        mended.put(path, had + joint + b"".join(rows), "restored rows from git's history")


def _note(decision_id: str, found: Restored) -> str:
    source = "git's history" if found.exact else "its page, so check its wording"
    return f"restored {decision_id} from {source}"


def _index_as_stored(draft: Draft) -> tuple[Json, list[Json]]:
    top = conflicts.whole_object(draft.index.data or b"")
    return top or {"mission_id": draft.mission.mission_id, "version": 1}, records.entries_in(top)


def _restore(
    mission: Mission,
    history: LedgerHistory,
    witnesses: Witnesses,
    decision_id: str,
    page: str,
    record: Record | None,
    lost: list[Outcome],
) -> Restored | None:
    """Work out what to restore. `record` is what the ledger still has, and `lost` the outcomes it lacks."""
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
            rows += [row for row in stored.rows if _fits_page(row, on_page)]
            details = details or stored.details
        if not wanted and (record or items):
            return Restored(items, rows, details, exact=True)
    asked = (
        record.entry if record else records.as_entry(items[0]) if items else shown and _without_outcome(shown)
    )
    if asked is None:
        return None
    asked = replace(asked, mission_id=mission.mission_id, mission_slug=mission.slug)
    states = [asked.closed(outcome) for outcome in wanted.values()] or [asked]
    return Restored([*items, *map(index.as_json, states)], rows, details, exact=False)


def _folded(stored: CommittedDecision, witnesses: Witnesses) -> Record | None:
    if stored.entry is None or witnesses.find_mixed([entry := records.as_entry(stored.entry)]):
        return None
    closings = [event for row in stored.rows if isinstance(event := log.event_in(row), Outcome)]
    return fold([entry], closings=closings)


def _fits_page(row: bytes, on_page: set[datetime]) -> bool:
    """Whether a row from git fits the page. A deferral always does, as a page shows only the latest state."""
    event = log.event_in(row)
    return not isinstance(event, Outcome) or event.at in on_page or not event.status.final


def _without_outcome(entry: Entry) -> Entry:
    """The entry as it was before any outcome. A proposal keeps its rationale."""
    rationale = entry.rationale if entry.status is Status.OPEN else None
    unanswered = replace(entry, final_answer=None, other_answer=False, resolved_at=None, resolved_by=None)
    return replace(unanswered, status=Status.OPEN, rationale=rationale)
