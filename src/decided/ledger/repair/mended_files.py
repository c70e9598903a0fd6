"""A mission's files as `repair` would leave them, with all but the pages made readable in memory."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

from decided.core.text import counted
from decided.ledger import checkout, damage
from decided.ledger.formats import details, log, loose, page_reader
from decided.ledger.formats.index import IndexFile
from decided.ledger.history import LedgerHistory
from decided.ledger.merge_losses import Dropped
from decided.ledger.mission import DECISIONS, INDEX, LOG, META, Mission, MissionMeta
from decided.ledger.missions import derived_id, stored_id
from decided.ledger.repair import salvage, salvage_index
from decided.ledger.repair.witnesses import Witnesses
from decided.ledger.store import ids_in
from decided.support import files, git

_BOTH_SIDES = "kept both sides of the merge"


class MendedFiles:
    def __init__(self, mission: Mission, history: LedgerHistory, dropped: list[Dropped]) -> None:
        self.contents: dict[Path, bytes] = {}
        self.notes: dict[Path, list[str]] = {}
        self._mission, self._history = mission, history
        mission.check_links()
        self._take_deleted_files_from_git()
        self._bring_back_pages(dropped)
        self._mend_meta()
        copies = mission.copies()
        logs = [self._mend_log(copy / LOG) for copy in copies]
        names = [*files.names_in(mission.root, mission.decisions), *(path.name for path in self.contents)]
        for decision_id in ids_in(names, ".json"):
            self._mend_details(decision_id)
        self._witnesses = Witnesses(logs, ids_in(names, ".md"), self._page_of)
        for copy in copies:
            self._mend_index(copy / DECISIONS / INDEX)

    def read(self, path: Path) -> bytes | None:
        return self.contents[path] if path in self.contents else self._mission.read(path)

    def put(self, path: Path, data: bytes, how: str) -> None:
        conflicted = path not in self.contents and files.conflict_line(self.read(path) or b"")
        self.contents[path] = data
        self.note(path, _BOTH_SIDES if conflicted else how)

    def note(self, path: Path, what: str) -> None:
        if what not in self.notes.setdefault(path, []):
            self.notes[path].append(what)

    def _take_deleted_files_from_git(self) -> None:
        """Restore the ledger files that were deleted, but not those that a sparse checkout leaves out."""
        mission = self._mission
        gaps = list(checkout.gaps(mission.root, mission.folder, [META, LOG, DECISIONS]))
        for gap in gaps:
            if not gap.deleted:
                raise gap.error
        shared = [mission.folder / META, mission.folder / LOG, mission.decisions / INDEX]
        deleted = {gap.path for gap in gaps}
        for path in filter(deleted.__contains__, shared):
            self._take_from_git(path)
        if own := deleted.difference(shared):
            names = " ".join(files.names_in(mission.root, mission.decisions)).encode()
            known = {
                *re.findall(rb"\b[0-9A-Z]{26}\b", b" ".join([names, *filter(None, map(self.read, shared))]))
            }
            for path in sorted(own):
                # Restore only the files of a decision that is still known. Other deletions were deliberate.
                if path.suffix in (".md", ".json") and path.stem.removeprefix("DM-").encode() in known:
                    self._take_from_git(path)

    def _take_from_git(self, path: Path) -> None:
        folder = self._mission.folder
        if (data := git.stored(folder, ":0", files.relative(folder, path))) is not None:
            self.put(path, data, "brought back from git")

    def _bring_back_pages(self, dropped: list[Dropped]) -> None:
        """A decision that a merge dropped whole is then restored like any other that only its page has."""
        mission, meta = self._mission, self._mission.folder / META
        for each in dropped:
            if each.whole_page and self.read(mission.page(each.decision_id)) is None:
                self.put(mission.page(each.decision_id), each.whole_page.encode(), "brought back from git")
                for parent in each.change.parents if self.read(meta) is None else ():
                    if data := git.stored(mission.root, parent, files.relative(mission.root, meta)):
                        self.put(meta, data, "brought back from git")

    def _mend_meta(self) -> None:
        mission, path = self._mission, self._mission.folder / META
        data = self.read(path)

        def parse() -> None:
            text = self.read(path) or b"{}"
            mission.meta = damage.parse_json(mission.root, path, text, MissionMeta)

        if stored_id(mission) if data is None else is_damaged(parse):
            meta = salvage.meta_file(mission, path, data, lambda: stored_id(mission) or derived_id(mission))
            if meta is None:
                way_out = "Resolve it by hand, since the keys that differ are another program's."
                line = files.conflict_line(data or b"")
                raise files.unreadable(mission.root, path, files.UNFINISHED_MERGE, way_out, line)
            self.put(path, files.dump_json(meta), "rebuilt")
            mission.meta = files.parse_json(
                mission.root, path, self.contents[path], MissionMeta, "Correct it by hand."
            )

    def _mend_log(self, path: Path) -> log.EventLog:
        read = cache(lambda: log.read(self._mission.root, path))
        if path not in self.contents and not is_damaged(read) and not read().torn:
            return read()
        whole, torn = salvage.log_rows(path, self.read(path) or b"")
        if whole != self.read(path):
            moved = f"moved {counted(torn, 'torn line')} to the backup"
            self.put(path, whole, moved if torn else "saved as UTF-8")
        return log.EventLog(path, log.lines(whole))

    def _mend_details(self, decision_id: str) -> None:
        mission, path = self._mission, self._mission.details_file(decision_id)

        def parse(data: bytes) -> None:
            loose.decoded(mission.root, path, loose.parse(mission, decision_id, data))
            details.parse(mission.root, path, data)
            damage.check_no_repeated_key(mission.root, path, data)

        data = self.read(path) or b""
        if is_damaged(lambda: parse(data)):
            rebuilt = salvage.details_file(mission, self._history, decision_id, data)
            still_damaged = is_damaged(lambda: parse(rebuilt))
            self.put(path, details.dump({}) if still_damaged else rebuilt, "rebuilt from what remains")

    def _mend_index(self, path: Path) -> None:
        root, data = self._mission.root, self.read(path)
        if data is not None and is_damaged(
            lambda: IndexFile(root, path, data).check_unmixed(self._witnesses.find_mixed)
        ):
            rebuilt = salvage_index.rebuild(self._mission, path, data, self._witnesses)
            self.put(path, rebuilt, "rebuilt from what remains")

    def _page_of(self, decision_id: str) -> str:
        with suppress(ValueError):
            return page_reader.text_of(self.read(self._mission.page(decision_id)) or b"")
        return ""


def is_damaged(read: Callable[[], object]) -> bool:
    """Whether reading fails in a way that `repair` mends. Any other failure is raised."""
    try:
        read()
    except damage.RepairableError:
        return True
    return False
