"""Planning and running `repair`: finish merges, rebuild damaged files, back up, and pack loose decisions."""

import tempfile
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

from msgspec.structs import replace

from decided.core.arguments import Argument, DryRun, OnlyMission, StrPath
from decided.core.details import NO_DETAILS, Details, Settled
from decided.core.errors import DecisionError
from decided.core.fold import Record
from decided.core.model import DEFAULT_ACTOR
from decided.core.text import counted
from decided.ledger import losses
from decided.ledger.draft import Draft, check_sizes
from decided.ledger.formats import details, log, loose, page_reader, page_writer
from decided.ledger.formats.details import ENTRY, Json
from decided.ledger.history import LedgerHistory
from decided.ledger.merge_losses import Dropped, dropped_by_mission
from decided.ledger.mission import INDEX, META, Mission, size_limit
from decided.ledger.project import Project
from decided.ledger.repair import recovery, salvage
from decided.ledger.repair.salvage import MendedFiles, is_damaged
from decided.ledger.replies import FileNote, RepairReply
from decided.ledger.store import Store
from decided.support import atomic, files
from decided.support.user_folders import state_folder


def repair(
    root: StrPath | None,
    mission: OnlyMission = None,
    *,
    dry_run: DryRun = False,
    pack: Annotated[bool, Argument("Also move loose decisions into the index and the log.")] = False,
) -> RepairReply:
    """Finish a merge of the ledger's files, and restore what is lost or damaged.

    A healthy ledger is left as it is. A copy of each replaced file is kept outside the work tree. Rival
    answers are kept, not settled. If one mission cannot be repaired, the others still are, and then its
    error is raised.
    """
    project = Project(root)
    backup = _Backup(project.root)
    done: list[_RepairPlan] = []
    failure = None
    missions, dropped = project.missions(mission), dropped_by_mission(project)
    if mission is None:  # A merge may have dropped a whole mission.
        gone = dropped.keys() - {each.path for each in missions}
        missions += [project.at(project.root / path) for path in sorted(gone)]
    for each in missions:
        try:
            done.append(_repair(each, dropped.get(each.path, []), backup, dry_run=dry_run, pack=pack))
        except DecisionError as error:
            failure = failure or error
    changes = [note for plan in done for note in _notes(project.root, plan.changes)]
    if failure:
        failure.details |= {"repaired": [note.path for note in changes], "backup": backup.path}
        raise failure
    return RepairReply(
        dry_run=dry_run,
        changed=bool(changes),
        changes=changes,
        left_alone=[note for plan in done for note in _notes(project.root, plan.left_alone)],
        disputed=[found for plan in done for found in plan.disputed],
        backup=backup.path,
    )


class _RepairPlan:
    """The changes that would repair one mission. Nothing is written until `commit`.

    It first makes each damaged file readable. It then removes what a merge revived, and restores what a merge
    lost. Last, it brings the index, the log and the pages into step.
    """

    def __init__(self, mission: Mission, dropped: list[Dropped]) -> None:
        self.left_alone: dict[Path, list[str]] = {}
        self._mission = mission
        history = LedgerHistory(mission, {each.mission_path for each in dropped} - {mission.path})
        self._files = MendedFiles(mission, history, dropped)
        self.changes = self._files.notes
        self._draft = self._read()
        for decision_id in self._draft.paged_ids:
            self._mend_page(decision_id)
        if recovery.drop_revived_rows(self._draft, self._files, history):
            self._draft = self._read()
        for each in dropped:
            if each.missing_outcomes(self._draft):
                page = each.joined_page(self._draft).encode()
                self._files.put(
                    mission.page(each.decision_id), page, "added the outcome that a merge dropped"
                )
        restored, hopeless = recovery.restore_what_pages_hold(self._draft, self._files, history)
        if restored:
            self._draft = self._read()
        self._lost_rules = {each.decision_id: each.missing_rules(self._draft.ledger) for each in dropped}
        for path in hopeless:
            self.left_alone[path] = ["holds too little to restore its decision; correct or delete it"]
        ledger = self._draft.ledger
        for record in ledger.records():
            self._bring_into_step(record)
        self.disputed = [decision_id for decision_id in ledger if ledger.disputed(decision_id)]

    def commit(self) -> None:
        """Write the changes. The log goes first, since it is the only place that can hold a rival answer."""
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
        """Repair a page with a conflict in it.

        This needs the entry, as a question may quote conflict markers.
        """
        draft, path = self._draft, self._mission.page(decision_id)
        record, data = draft.ledger.get(decision_id), draft.read(path) or b""
        damaged = is_damaged(lambda: draft.page_text(record.entry)) if record else files.conflict_line(data)
        if damaged or page_reader.shows_two_states(draft.page_or_nothing(decision_id)):
            self._files.put(path, salvage.rebuild_page(self._mission, decision_id, data).encode(), "rebuilt")

    def _bring_into_step(self, record: Record) -> None:
        draft, entry, mended = self._draft, record.entry, self._files.contents
        decision_id = entry.decision_id
        path, details_path = self._mission.page(decision_id), self._mission.details_file(decision_id)
        text = draft.page_text(entry)
        if text and (command := losses.command_for_typed_outcome(entry, text)):
            self.left_alone[path] = [f"someone closed it by hand. To tell the ledger: {command}"]
            if record.indexed:
                return
        had = draft.ledger.details(decision_id)
        if text and path in mended and page_reader.bullets(text):
            shown = replace(record, entry=page_writer.as_shown(entry, had))
            mended[path] = (text := page_writer.with_outcome(text, shown)).encode()
        lost_rules = self._lost_rules.get(decision_id, NO_DETAILS)
        lost_rules = lost_rules.plus(losses.lost_rules(draft.ledger, decision_id, text or ""))
        wanted = self._with_shown_details(decision_id, had, text).plus(lost_rules)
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
        if lost_rules != NO_DETAILS:
            self._files.note(details_path, "restored the rules that it had lost")
        elif details_path in draft.new_details:
            self._files.note(
                details_path, "brought up to date" if wanted == had else "took details from the page"
            )
        if path in draft.new_pages and path not in mended:
            self._files.note(path, "rebuilt" if text is None else "brought up to date")

    def _with_shown_details(self, decision_id: str, had: Details, text: str | None) -> Details:
        """Add the details that the page shows, if the details file was lost or damaged."""
        path, ledger = self._mission.details_file(decision_id), self._draft.ledger
        if text is None or (path not in self._files.contents and self._draft.read(path) is not None):
            return had
        shown = page_reader.details(text)
        # The page gives ids and not times, which is too little if a settled decision has several outcomes.
        settled = [
            ledger[item.decision_id].final_outcomes for item in shown.settles if item.decision_id in ledger
        ]
        settles = tuple(Settled(found[0].decision_id, found[0].at) for found in settled if len(found) == 1)
        evidence = () if had.evidence else shown.evidence  # The page has only the quotes.
        entry = ledger[decision_id].entry
        # The page does not say that a successor inherits rules. That is safe to assume if it lacks none.
        if shown != NO_DETAILS and entry.supersedes and entry.options[-1:] == (entry.final_answer,):
            lacking = shown.unaccounted_for(ledger.details(entry.supersedes))
            shown = replace(shown, inherits_rules=lacking == NO_DETAILS or None)
        # Adding the file's own details again lets its single values win over the page's.
        return had.plus(replace(shown, settles=settles, evidence=evidence)).plus(had)


class _Backup:
    def __init__(self, root: Path) -> None:
        self._root = root
        self.path: str | None = None

    def keep(self, paths: Iterable[Path]) -> None:
        by_folder: dict[Path, list[atomic.Content]] = {}
        for path in paths:
            if (data := files.read(self._root, path, size_limit(path.name))) is not None:
                self.path = self.path or self._make_folder()
                copy = Path(self.path, files.relative(self._root, path))
                by_folder.setdefault(copy.parent, []).append((copy, data))
        for folder, copies in by_folder.items():
            atomic.commit(self._root, folder, [copies])

    def _make_folder(self) -> str:
        prefix = f"{datetime.now(UTC):%Y%m%d-%H%M%S}-{self._root.name}-"
        backups = state_folder() / "backups"
        with suppress(OSError):
            atomic.make_folder(backups)
            return tempfile.mkdtemp(prefix=prefix, dir=backups)
        try:  # An agent's sandbox may have a read-only home.
            return tempfile.mkdtemp(prefix=f"decided-{prefix}")
        except OSError as error:
            raise atomic.write_failed(self._root, backups, error) from None


class _PackPlan:
    """The plan for moving loose decisions into the index and the log. The ledger must need no repair."""

    def __init__(self, store: Store) -> None:
        mission, ledger = store.mission, store.ledger
        self._mission = mission
        self._log = store.logs[-1]
        self._details: dict[Path, bytes | None] = {}
        stored_entries: dict[str, Json] = {}
        rows: list[bytes] = []
        for decision_id in filter(store.loose_part, ledger):
            path = mission.details_file(decision_id)
            stored = details.load(mission.root, path, store.read(path))
            stored_entries[decision_id] = stored[ENTRY]
            rows += loose.rows(stored)
            rest = loose.without_entry(stored)
            self._details[path] = details.dump(rest) if rest else None
        self.changes: dict[Path, list[str]] = {}
        if not stored_entries:
            return
        moved = [replace(ledger[each].entry, mission_id=mission.mission_id) for each in stored_entries]
        self._index = store.index.path, store.index.with_entries(mission.mission_id, moved, stored_entries)
        had = (line for copy in store.logs for line in log.lines(store.read(copy.path) or b""))
        self._rows = b"".join(sorted(log.new_rows_among(rows, had), key=log.time_of))
        check_sizes(mission, [self._index], self._log, self._rows)
        self.changes[store.index.path] = [f"packed {counted(len(moved), 'loose decision')}"]
        self.changes |= {self._log.path: ["added their events"]} if self._rows else {}
        self.changes |= {
            path: ["removed" if data is None else "packed"] for path, data in self._details.items()
        }

    def commit(self) -> None:
        """Write the index and the log, and only then change the loose files, so that a kill loses nothing."""
        atomic.commit(
            self._mission.root,
            self._mission.decisions,
            [[self._index]],
            append=(self._log.path, self._rows),
            after_append=list(self._details.items()),
        )


def _repair(
    mission: Mission, dropped: list[Dropped], backup: "_Backup", *, dry_run: bool, pack: bool
) -> _RepairPlan:
    # Looking first, with no lock, leaves a healthy or read-only checkout untouched.
    plan = _RepairPlan(mission, dropped)
    packed = _PackPlan(plan.as_store()).changes if pack else {}
    if (plan.changes or packed) and not dry_run:
        try:
            atomic.make_folder(mission.folder)
        except OSError as error:
            raise atomic.write_failed(mission.root, mission.folder, error) from None
        with mission.locked():
            del plan  # Free its memory first: it may hold a very large log.
            plan = _RepairPlan(mission.reread(), dropped)
            backup.keep(plan.changes)
            plan.commit()
            # Packing only moves what is stored, so it needs no backup.
            if pack and (packed := (packing := _PackPlan(Store(mission.reread()))).changes):
                packing.commit()
    for path, notes in packed.items():
        plan.changes.setdefault(path, []).extend(notes)
    return plan


def _notes(root: Path, notes: dict[Path, list[str]]) -> list[FileNote]:
    return [FileNote(files.relative(root, path), "; ".join(said)) for path, said in notes.items()]
