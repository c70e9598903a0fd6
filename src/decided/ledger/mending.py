"""What one mission's repair would change, worked out in memory."""

from pathlib import Path

from msgspec.structs import replace

from decided.core.fold import Record, fold
from decided.core.model import DEFAULT_ACTOR, Details, Opening, Settled
from decided.ledger import (
    atomic,
    details,
    files,
    log,
    loose,
    losses,
    page_reader,
    page_writer,
    restoring,
    salvage,
)
from decided.ledger.details import ENTRY, HISTORY, Json
from decided.ledger.draft import Draft
from decided.ledger.history import History
from decided.ledger.mended_files import MendedFiles, is_damaged
from decided.ledger.merge import conflicts, entries
from decided.ledger.mission import INDEX, LOG, META, Mission
from decided.ledger.store import Store


class Mending:
    """First each unreadable file is made readable. Then what a merge revived is taken out, and what it lost
    is put back. Last, the usual fold says what is out of step.
    """

    def __init__(self, mission: Mission) -> None:
        self.left_alone: dict[Path, list[str]] = {}
        self._mission = mission
        self._history = History(mission)
        self._files = MendedFiles(mission, self._history)
        self.changes = self._files.notes
        self._draft = self._read()
        for decision_id in self._draft.paged_ids:
            self._mend_page(decision_id)
        if self._drop_revived_rows():
            self._draft = self._read()
        if self._restore_what_pages_hold():
            self._draft = self._read()
        ledger = self._draft.ledger
        for record in ledger.records():
            self._bring_into_step(record)
        self.disputed = [decision_id for decision_id in ledger if ledger.disputed(decision_id)]

    def commit(self) -> None:
        """The log goes first: once the index is whole, a rival answer has no other home."""
        mission, draft, mended = self._mission, self._draft, self._files.contents
        for path in (mission.folder / META, *(copy.path for copy in draft.logs)):
            if path in mended:
                atomic.commit(mission.root, path.parent, [[(path, mended.pop(path))]])
        if draft.new_rows:
            atomic.commit(
                mission.root, mission.folder, [], append=(draft.logs[-1].path, b"".join(draft.new_rows))
            )
        wanted = mended | draft.new_details | dict(draft.new_index()) | draft.new_pages
        for folder in {path.parent for path in wanted}:
            # As in any write, details come before the index, and pages last.
            here = [(path, data) for path, data in wanted.items() if path.parent == folder]
            batches = [
                [each for each in here if each[0].match(kind)] for kind in ("DM-*.json", INDEX, "*.md")
            ]
            atomic.commit(mission.root, folder, batches)

    def as_store(self) -> Store:
        """The ledger as it would be after `commit`, apart from the rows that it appends."""
        draft = self._draft
        return Store(self._mission, self._files.contents | draft.new_details | dict(draft.new_index()))

    def _read(self) -> Draft:
        return Draft(self._mission, dry_run=False, mended=self._files.contents)

    def _mend_page(self, decision_id: str) -> None:
        """This waits for the entry, since a question can itself hold what looks like a conflict."""
        draft, path = self._draft, self._mission.page(decision_id)
        record, data = draft.ledger.get(decision_id), draft.read(path) or b""
        damaged = is_damaged(lambda: draft.page_text(record.entry)) if record else files.conflict_line(data)
        if damaged or page_reader.shows_two_states(draft.page_or_nothing(decision_id)):
            self._files.put(path, salvage.page_file(self._mission, decision_id, data).encode(), "rebuilt")

    def _drop_revived_rows(self) -> bool:
        draft, path = self._draft, self._mission.folder / LOG
        revived = [
            each
            for record in draft.ledger.records()
            for each in losses.revived_rows(
                draft, self._history, record, draft.page_or_nothing(record.entry.decision_id) or None
            )
        ]
        if not revived:
            return False
        unwanted = {log.event_id(each.row) for each in revived}
        kept = (
            line + b"\n" for line in log.lines(draft.read(path) or b"") if log.event_id(line) not in unwanted
        )
        commits = ", ".join(dict.fromkeys(each.commit[:10] for each in revived))
        self._files.put(path, b"".join(kept), f"took out what {commits} reverted and a merge brought back")
        events = [event for each in revived if (event := log.event_in(each.row))]
        gone = {(event.decision_id, None if isinstance(event, Opening) else event.at) for event in events}
        stale = {
            entry.decision_id
            for entry in draft.index.entries
            if {(entry.decision_id, None), (entry.decision_id, entry.resolved_at)} & gone
        }
        if stale:  # The events that remain give such an entry its state again.
            top, listed = self._index_as_stored()
            data = entries.assemble(top, (item for item in listed if item["decision_id"] not in stale))
            self._files.put(draft.index.path, data, "took out what was reverted")
        return True

    def _restore_what_pages_hold(self) -> bool:
        draft, mission = self._draft, self._mission
        to_index: list[Json] = []
        to_log: list[bytes] = []
        changed = False
        for decision_id in draft.paged_ids:
            record = draft.ledger.get(decision_id)
            page = draft.page_or_nothing(decision_id)
            lost = losses.lost_outcomes(record, page) if record else page_reader.closings(decision_id, page)
            if not lost if record else not page_reader.bullets(page):
                continue
            found = restoring.restore(
                mission, self._history, self._files.witnesses, decision_id, page, record, lost
            )
            if found is None:
                self.left_alone[mission.page(decision_id)] = [
                    "holds too little to restore its decision; correct or delete it"
                ]
                continue
            changed = True
            in_index = record is not None and draft.loose_part(decision_id) is None
            goes_loose = not in_index and (
                record or ENTRY in found.details or (mission.loose and not found.exact)
            )
            how = "from git's history" if found.exact else "from its page, so check its wording"
            if goes_loose:
                self._restore_loose(decision_id, found, f"restored {decision_id} {how}")
                continue
            to_index += found.entries
            to_log += found.rows
            self._files.note(draft.index.path, f"restored {decision_id} {how}")
            path = mission.details_file(decision_id)
            if loose.without_entry(found.details) and draft.read(path) is None:
                self._files.put(
                    path, details.dump(loose.without_entry(found.details)), "brought back from git"
                )
        if to_index:
            top, listed = self._index_as_stored()
            self._files.contents[draft.index.path] = entries.assemble(top, [*listed, *to_index])
        had = draft.read(mission.folder / LOG) or b""
        if rows := log.beyond(to_log, log.lines(had)):
            joint = b"\n" if had and not had.endswith(b"\n") else b""
            self._files.put(
                mission.folder / LOG, had + joint + b"".join(rows), "restored rows from git's history"
            )
        return changed

    def _restore_loose(self, decision_id: str, found: restoring.Restored, note: str) -> None:
        """The file has room for one entry, so each other outcome needs its row in the history."""
        draft, path = self._draft, self._mission.details_file(decision_id)
        stored = found.details | details.load(self._mission.root, path, draft.read(path))
        had = loose.rows(details.load(self._mission.root, path, draft.read(path)))
        rows = [*had, *log.beyond(found.rows, had)]
        items = [*found.entries, *([stored[ENTRY]] if decision_id in draft.ledger else [])]
        events = log.Log(path, rows)
        record = fold(
            list(map(entries.as_entry, items)),
            opening=next(iter(events.openings), None),
            closings=events.closings,
        )
        rows += draft.missing_rows(record, DEFAULT_ACTOR)
        base: Json = loose.without_entry(stored) | {ENTRY: items[0], HISTORY: []}
        self._files.put(path, details.dump(loose.with_entry(base, record.entry, rows)), note)

    def _index_as_stored(self) -> tuple[Json, list[Json]]:
        top = conflicts.whole_object(self._files.read(self._draft.index.path) or b"")
        return top or {"mission_id": self._mission.mission_id, "version": 1}, entries.listed_in(top)

    def _bring_into_step(self, record: Record) -> None:
        draft, entry, mended = self._draft, record.entry, self._files.contents
        decision_id = entry.decision_id
        path, details_path = self._mission.page(decision_id), self._mission.details_file(decision_id)
        text = draft.page_text(entry)
        if text and (command := losses.command_for_typed_outcome(entry, text)):
            self.left_alone[path] = [f"someone closed it by hand. To tell the ledger: {command}"]
            if record.indexed:
                return
        if text and path in mended and page_reader.bullets(text):
            mended[path] = (text := page_writer.with_outcome(text, record)).encode()
        had = draft.ledger.details(decision_id)
        wanted = self._with_shown_details(decision_id, had, text)
        stale = text is None or not text.strip() or page_reader.is_behind(text, entry) or path in mended
        has_unlogged_rival = any(
            o.status.final and o.verdict != (entry.status, entry.final_answer) for o in record.unlogged
        )
        if record.indexed and not stale and wanted == had and not has_unlogged_rival:
            return
        row_count = len(draft.new_rows)
        draft.put(record, wanted, draft.missing_rows(record, DEFAULT_ACTOR) if has_unlogged_rival else [])
        if len(draft.new_rows) > row_count:
            self._files.note(draft.logs[-1].path, f"added the rival outcomes of {decision_id}")
        if decision_id in draft.new_entries and draft.index.path not in mended:
            self._files.note(draft.index.path, f"brought {decision_id} up to date")
        if details_path in draft.new_details:
            self._files.note(
                details_path, "brought up to date" if wanted == had else "took details from the page"
            )
        if path in draft.new_pages and path not in mended:
            self._files.note(path, "rebuilt" if text is None else "brought up to date")

    def _with_shown_details(self, decision_id: str, had: Details, text: str | None) -> Details:
        """A details file that was lost or damaged gets back what the page shows."""
        path, ledger = self._mission.details_file(decision_id), self._draft.ledger
        if text is None or (path not in self._files.contents and self._draft.read(path) is not None):
            return had
        shown = page_reader.details(text)
        # The page names no times, so a decision with several outcomes cannot be settled again from it.
        settled = [
            ledger[item.decision_id].final_outcomes for item in shown.settles if item.decision_id in ledger
        ]
        settles = tuple(Settled(found[0].decision_id, found[0].at) for found in settled if len(found) == 1)
        return had.plus(
            replace(
                shown,
                settles=settles,
                due=had.due or shown.due,
                decided_by=had.decided_by or shown.decided_by,
            )
        )
