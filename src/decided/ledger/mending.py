"""What one mission's repair would change, worked out in memory."""

import re
from collections.abc import Callable
from functools import cache
from pathlib import Path

from msgspec.structs import replace

from decided.core.errors import DecisionError
from decided.core.fold import Record
from decided.core.model import DEFAULT_ACTOR, NO_DETAILS, Details, Settled
from decided.core.text import counted
from decided.ledger import atomic, details, files, log, page_reader, page_writer, salvage, salvage_index
from decided.ledger.index import Index
from decided.ledger.mission import DECISIONS, INDEX, LOG, META, Mission, MissionMeta
from decided.ledger.missions import id_for, stored_id
from decided.ledger.store import Draft

_BOTH_SIDES = "kept both sides of the merge"


class Mending:
    """First each unreadable file is made readable. Then the usual fold says what else is out of step."""

    def __init__(self, mission: Mission) -> None:
        self.changes: dict[Path, list[str]] = {}
        self.left_alone: dict[Path, list[str]] = {}
        self._mission = mission
        self._mended: dict[Path, bytes] = {}
        self._lost_entries = False
        mission.check_links()
        self._mend_meta()
        copies = mission.copies()
        logs = [self._mend_log(copy / LOG) for copy in copies]
        for copy in copies:
            self._mend_index(copy / DECISIONS / INDEX, logs)
        self._draft = Draft(mission, dry_run=False, mended=self._mended)
        self._take_stray_pages()
        ledger = self._draft.ledger
        for decision_id in ledger:
            self._mend_details(mission.details_file(decision_id))
        for record in ledger.records():
            self._bring_into_step(record)
        self.disputed = [decision_id for decision_id in ledger if ledger.disputed(decision_id)]

    def commit(self) -> None:
        """The log goes first: once the index is whole, a rival answer has no other home."""
        mission, draft = self._mission, self._draft
        for path in (mission.folder / META, *(copy.path for copy in draft.logs)):
            if path in self._mended:
                atomic.commit(mission.root, path.parent, [[(path, self._mended.pop(path))]])
        if draft.new_rows:
            atomic.commit(
                mission.root, mission.folder, [], append=(draft.logs[-1].path, b"".join(draft.new_rows))
            )
        wanted = self._mended | draft.new_details | dict(draft.new_index()) | draft.new_pages
        for folder in {path.parent for path in wanted}:
            atomic.commit(
                mission.root, folder, [[item for item in wanted.items() if item[0].parent == folder]]
            )

    def _mend_meta(self) -> None:
        mission, path = self._mission, self._mission.folder / META
        data = files.read(mission.root, path)
        if not (stored_id(mission) if data is None else _damaged(lambda: mission.meta)):
            return
        meta = salvage.meta_file(mission, path, data, lambda: id_for(mission))
        if meta is None:
            way_out = "Resolve it by hand, since the keys that differ are another program's."
            raise files.unreadable(
                mission.root, path, files.UNFINISHED_MERGE, way_out, files.conflict_line(data or b"")
            )
        self._mend(path, files.dump_json(meta), data, "rebuilt")
        mission.meta = files.parse_json(
            mission.root, path, self._mended[path], MissionMeta, "Correct it by hand."
        )

    def _mend_log(self, path: Path) -> log.Log:
        root = self._mission.root
        read = cache(lambda: log.read(root, path))
        if not _damaged(read) and not read().torn:
            return read()
        data = files.read(root, path) or b""
        whole, torn = salvage.log_rows(data)
        self._mend(
            path,
            whole,
            data,
            f"moved {counted(torn, 'torn line')} to the backup" if torn else "saved as UTF-8",
        )
        return log.Log(path, log.lines(whole))

    def _mend_index(self, path: Path, logs: list[log.Log]) -> None:
        mission = self._mission
        data = files.read(mission.root, path)
        missing = data is None and path.parent == mission.decisions and bool(self._page_ids())
        if missing or _damaged(lambda: Index(mission.root, path, data)):
            rebuilt, whole = salvage_index.rebuild(mission, path, data, logs)
            if data is not None or Index(mission.root, path, rebuilt).entries:
                self._mend(path, rebuilt, data, "rebuilt from what remains")
                self._lost_entries |= not whole

    def _mend_details(self, path: Path) -> None:
        root = self._mission.root
        data = files.read(root, path)
        if data is not None and _damaged(lambda: details.parse(root, path, data)):
            rebuilt = salvage.details_file(self._mission, path, data)
            if _damaged(lambda: details.parse(root, path, rebuilt)):
                rebuilt = files.dump_json({"version": 1})
            self._mend(path, rebuilt, data, "rebuilt from what remains")

    def _take_stray_pages(self) -> None:
        """A page with no entry and no event is left alone, unless a damaged index may have held it."""
        for decision_id in self._page_ids():
            if decision_id in self._draft.ledger:
                continue
            path = self._mission.page(decision_id)
            text = (
                salvage.page_file(self._mission, path, self._draft.read(path) or b"")
                if self._lost_entries
                else ""
            )
            if entry := page_reader.entry(decision_id, text):
                self._draft.ledger.put(Record(entry), NO_DETAILS)
                self._note(self._draft.index.path, f"took {decision_id} from its page, so check its wording")
            else:
                self.left_alone[path] = ["has no entry and no event"]

    def _bring_into_step(self, record: Record) -> None:
        draft, entry = self._draft, record.entry
        path = self._mission.page(entry.decision_id)
        if _damaged(lambda: draft.page_text(entry)):
            data = draft.read(path) or b""
            joined = salvage.page_file(self._mission, path, data)
            joined = page_writer.with_outcome(joined, record) if page_reader.bullets(joined) else joined
            self._mend(path, joined.encode(), data, "rebuilt")
        text = draft.page_text(entry)
        had = draft.ledger.details(entry.decision_id)
        wanted = self._with_shown_details(entry.decision_id, had, text)
        stale = text is None or not text.strip() or page_reader.is_behind(text, entry) or path in self._mended
        if any(o.status.final and o.verdict != (entry.status, entry.final_answer) for o in record.unlogged):
            draft.add_events(record, DEFAULT_ACTOR)
            self._note(draft.logs[-1].path, f"added the rival outcomes of {entry.decision_id}")
        if record.indexed and not stale and wanted == had:
            return
        draft.put(record, wanted)
        if not record.indexed and draft.index.path not in self._mended:
            self._note(draft.index.path, f"brought {entry.decision_id} up to date")
        if wanted != had:
            self._note(self._mission.details_file(entry.decision_id), "took details from the page")
        if path in draft.new_pages and path not in self._mended:
            self._note(path, "rebuilt" if text is None else "brought up to date")

    def _with_shown_details(self, decision_id: str, had: Details, text: str | None) -> Details:
        """A details file that was lost or damaged gets back what the page shows."""
        path, ledger = self._mission.details_file(decision_id), self._draft.ledger
        if text is None or (path not in self._mended and self._draft.read(path) is not None):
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

    def _page_ids(self) -> list[str]:
        names = sorted(files.names_in(self._mission.root, self._mission.decisions))
        return [found[1] for name in names if (found := re.fullmatch(r"DM-([0-9A-Z]{26})\.md", name))]

    def _mend(self, path: Path, data: bytes, before: bytes | None, how: str) -> None:
        self._mended[path] = data
        self._note(path, _BOTH_SIDES if files.conflict_line(before or b"") else how)

    def _note(self, path: Path, what: str) -> None:
        self.changes.setdefault(path, []).append(what)


def _damaged(read: Callable[[], object]) -> bool:
    """Whether reading fails in a way that `repair` mends. Any other failure is raised."""
    try:
        read()
    except DecisionError as error:
        if error.details.get("way_out") != files.RUN_REPAIR:
            raise
        return True
    return False
