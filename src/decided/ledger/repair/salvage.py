"""Making each damaged file of a mission readable, from what is left of it, from git and from the pages."""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cache, reduce
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from decided.core.text import counted
from decided.ledger import damage
from decided.ledger.formats import details, index, log, loose, page_reader
from decided.ledger.formats.details import ENTRY, HISTORY, Json
from decided.ledger.formats.index import IndexFile
from decided.ledger.history import LedgerHistory
from decided.ledger.losses import Witnesses
from decided.ledger.merge import conflicts, pages, records
from decided.ledger.merge_losses import Dropped
from decided.ledger.mission import DECISIONS, INDEX, LOG, META, Mission, MissionMeta, checkout_gaps
from decided.ledger.missions import derived_id, stored_id
from decided.ledger.store import ids_in
from decided.support import files, git
from decided.support.files import decode

_BOTH_SIDES = "kept both sides of the merge"
_COMMITS_SEARCHED = 20


class Sides(NamedTuple):
    """A file's merge base and its two versions. A version is empty if that side lacks the file."""

    base: bytes
    ours: bytes
    theirs: bytes

    @property
    def differ(self) -> bool:
        return self.ours != self.theirs


class MendedFiles:
    """The repaired contents of a mission's damaged files, held in memory, with notes on what was done."""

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
        gaps = list(checkout_gaps(mission.root, mission.folder, [META, LOG, DECISIONS]))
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
        """Restore the pages that a merge dropped. `recovery` later rebuilds their decisions from them."""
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
            meta = _rebuild_meta(mission, path, data, lambda: stored_id(mission) or derived_id(mission))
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
        whole, torn = _rebuild_log(path, self.read(path) or b"")
        if whole != self.read(path):
            moved = f"moved {counted(torn, 'torn line')} to the backup"
            self.put(path, whole, moved if torn else "saved as UTF-8")
        return log.EventLog(path, log.lines(whole))

    def _mend_details(self, decision_id: str) -> None:
        mission, path = self._mission, self._mission.details_file(decision_id)

        def parse(data: bytes) -> None:
            loose.decoded(mission.root, path, loose.parse(mission, decision_id, data))
            details.parse(mission.root, path, data)
            details.check_merged(mission.root, path, data)

        data = self.read(path) or b""
        if is_damaged(lambda: parse(data)):
            rebuilt = _rebuild_details(mission, self._history, decision_id, data)
            still_damaged = is_damaged(lambda: parse(rebuilt))
            self.put(path, details.dump({}) if still_damaged else rebuilt, "rebuilt from what remains")

    def _mend_index(self, path: Path) -> None:
        root, data = self._mission.root, self.read(path)
        if data is not None and is_damaged(
            lambda: IndexFile(root, path, data).check_unmixed(self._witnesses.find_mixed)
        ):
            rebuilt = _rebuild_index(self._mission, path, data, self._witnesses)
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


def rebuild_page(mission: Mission, decision_id: str, data: bytes) -> str:
    """Merge both sides of a conflicted page. Returns an empty string if the file is not text."""

    def is_whole(copy: bytes) -> bool:
        with suppress(ValueError):
            return _has_no_conflict(copy) and not page_reader.shows_two_states(page_reader.text_of(copy))
        return False

    try:
        texts = [page_reader.text_of(version) for version in conflicts.versions(data)]
    except ValueError:
        return ""
    sides = _last_undamaged(mission.folder, f"{DECISIONS}/DM-{decision_id}.md", is_whole)
    base, *exact = map(page_reader.text_of, sides or (b"", b"", b""))
    # Git's own copies are exact, but lack whatever was typed into the conflicted file.
    nothing_typed = {*"\n".join(texts).split("\n")} <= {*"\n".join([base, *exact]).split("\n")}
    if nothing_typed and all(map(page_reader.bullets, exact)):
        return pages.merge(base, *exact)
    if all(map(page_reader.bullets, texts)):
        return reduce(lambda ours, theirs: pages.merge(None, ours, theirs), texts)
    return "\n".join(texts)


def _rebuild_log(path: Path, data: bytes) -> tuple[bytes, int]:
    """Return the log with conflicts merged and torn lines removed, and the number of torn lines."""
    if log.is_utf16(data):
        data = data.decode("utf-16", "replace").encode()
    versions, removed = conflicts.versions(data), set()
    if len(versions) > 1 and (sides := _last_undamaged(path.parent, path.name, _has_no_conflict)):
        removed = records.removed_rows(*sides)
    merged = reduce(lambda ours, theirs: records.merge_logs(b"", ours, theirs), versions)
    whole, torn = BytesIO(), 0
    for line in log.lines(merged):
        if line in removed or not line.strip():
            continue
        if log.is_row(line):
            whole.write(line + b"\n")
        else:
            torn += 1
    return whole.getvalue(), torn


def _rebuild_details(mission: Mission, history: LedgerHistory, decision_id: str, data: bytes) -> bytes:
    """Rebuild a details file.

    Its entry and events come only from an undamaged copy, and the rest from the page.
    """

    def whole(copy: bytes) -> Json | None:
        stored = conflicts.whole_object(copy)
        return stored if stored and records.is_sound_details(decision_id, stored) else None

    if stored := whole(data):  # It was only saved in another encoding.
        return details.dump(stored)
    name = f"{DECISIONS}/DM-{decision_id}.json"
    sides = _last_undamaged(mission.folder, name, lambda copy: whole(copy) is not None)
    stored = records.merge_details(*(whole(side) or {} for side in sides)) if sides else {}
    if not (sides and sides.differ):
        remains = filter(None, map(_object_in, conflicts.versions(data)))
        stored = _joined([stored, *map(loose.without_entry, remains)])
    if ENTRY in stored:
        # After a rebase or a squash the other side is not a parent commit, so search for its event ids.
        missing = set(re.findall(rb'"event_id": "([^"]*)"', data)) - set(
            map(log.event_id, loose.rows(stored))
        )
        missing -= set(map(log.event_id, loose.rows(whole(sides.base) or {}))) if sides else set()
        older = (row for version in history.versions(decision_id) for row in version.rows) if missing else ()
        found = {log.event_id(row): row for row in older if log.event_id(row) in missing}
        stored[HISTORY] = [*stored.get(HISTORY, ()), *loose.history_of(found.values())]
    return details.dump(stored)


def _rebuild_meta(mission: Mission, path: Path, data: bytes | None, new_id: Callable[[], str]) -> Json | None:
    """Rebuild a `meta.json`. None if another program's keys conflict, which only a person can settle."""
    ours, *others = [_object_in(version) for version in conflicts.versions(data or b"")]
    if others:
        for theirs in others:
            ours = records.merge_metas(ours, theirs) if ours and theirs else None
        return ours
    meta = ours or _committed(mission, path) or {"mission_slug": mission.slug}
    meta = {key: value for key, value in meta.items() if key != "mission_type" or isinstance(value, str)}
    return meta if isinstance(meta.get("mission_id"), str) else meta | {"mission_id": new_id()}


def _joined(sides: Iterable[Json]) -> Json:
    merged: Json = {}
    for side in sides:
        merged = records.merge_objects({}, merged, side)
    return merged


def _object_in(data: bytes) -> Json | None:
    """Parse a JSON object in any encoding. An editor may have saved it in one that Spec Kitty cannot read."""
    with suppress(ValueError):
        return conflicts.json_object(decode(data).encode())
    return None


def _committed(mission: Mission, path: Path) -> Json | None:
    return _object_in(git.stored(mission.root, "HEAD", files.relative(mission.root, path)) or b"")


def _has_no_conflict(data: bytes) -> bool:
    return files.conflict_line(data) is None


def _rebuild_index(mission: Mission, path: Path, data: bytes, witnesses: Witnesses) -> bytes:
    """Rebuild an index from the entries that are known exactly, rivals included.

    They come from git, or from the damaged file where the log or the page confirms them. Any other
    decision is left out, and comes back from its events or its page.
    """

    def whole(copy: bytes) -> Json | None:
        top = conflicts.whole_object(copy)
        listed = records.entries_in(top)
        complete = top is not None and top.get("entries") == listed
        return top if complete and not witnesses.find_mixed(list(map(records.as_entry, listed))) else None

    if top := whole(data):  # It was only saved in another encoding.
        return _assembled(mission, top, top["entries"])
    versions = conflicts.versions(data)
    remains = [
        item
        for version in versions
        for item in _intact_entries(version)
        if witnesses.confirm(records.as_entry(item))
    ]
    sides = _last_undamaged(path.parents[1], f"{DECISIONS}/{INDEX}", lambda copy: bool(whole(copy)))
    tops = [whole(side) or {} for side in sides or (b"", b"", b"")]
    merged = records.merge_indexes(*tops)
    # A decision that has no page, no event and no trace in the remains was removed on purpose.
    named = {each.decode() for each in re.findall(rb'"decision_id": "([\w-]*)"', data)}
    from_git = [
        item
        for item in (*merged.entries, *merged.displaced)
        if item["decision_id"] in named or witnesses.know(item["decision_id"])
    ]
    if sides and sides.differ:  # The remains come from these sides, and may hold reverted entries.
        found = from_git + _without(remains, [item for top in tops for item in records.entries_in(top)])
    else:  # The remains are newer than git's copy.
        found = remains + _without(from_git, remains)
    top = _joined(side | {"entries": None} for side in (merged.top, *filter(None, map(_object_in, versions))))
    return _assembled(mission, top, found)


def _assembled(mission: Mission, top: Json, found: list[Json]) -> bytes:
    if len({item.get("mission_id") for item in found} - {None}) > 1:  # Both branches made the mission.
        found = [item | {"mission_id": mission.mission_id} for item in found]
    unique = {index.dump(item): item for item in found}.values()
    return records.assemble_index(top | {"mission_id": mission.mission_id, "version": 1}, unique)


def _without(items: list[Json], others: list[Json]) -> list[Json]:
    taken = {other["decision_id"] for other in others}
    return [item for item in items if item["decision_id"] not in taken]


def _intact_entries(data: bytes) -> Iterator[Json]:
    """Yield the entries of a damaged index that are still well-formed and have no repeated key."""
    yield from records.entries_in(conflicts.whole_object(data))
    decoder = json.JSONDecoder(object_pairs_hook=conflicts.refuse_repeated_keys)
    for chunk in re.split(r"(?m)^ {4}(?=\{)", data.decode(errors="replace")):
        with suppress(ValueError, RecursionError):
            item, _ = decoder.raw_decode(chunk)
            if records.is_entry(item):
                yield item


def _last_undamaged(folder: Path, name: str, is_whole: Callable[[bytes], bool]) -> Sides | None:
    """The undamaged versions that a damaged file came from, according to git.

    After a merge these are its base and its two sides; a side that is damaged itself counts as unchanged.
    Otherwise all three are the last good commit's copy.
    """
    with suppress(git.GitError):
        for base, ours, theirs in _candidates(folder, name):
            whole = [side for side in (ours, theirs) if side is not None and is_whole(side)]
            if whole:
                old = base if base is not None and is_whole(base) else b""
                return Sides(
                    old, *(side if side in whole else old if side else b"" for side in (ours, theirs))
                )
    return None


def _candidates(folder: Path, name: str) -> Iterator[tuple[bytes | None, ...]]:
    """Yield (base, ours, theirs) for the merge in progress, then for the file's latest commits."""

    def at(*commits: str | None) -> tuple[bytes | None, ...]:
        return tuple(git.stored(folder, commit, name) if commit else None for commit in commits)

    def merge_of(one: str, other: str) -> tuple[bytes | None, ...]:
        try:
            return at(git.merge_base(folder, one, other), one, other)
        except git.GitError:
            return at(None, one, other)

    yield at(":1", ":2", ":3")
    # `git add` forgets those three, but the commits that are being joined are still known.
    if git.under_way(folder, "MERGE_HEAD"):
        yield merge_of("HEAD", "MERGE_HEAD")
    for picked in ("CHERRY_PICK_HEAD", "REBASE_HEAD"):
        if git.under_way(folder, picked):
            yield at(f"{picked}^", "HEAD", picked)
    if git.under_way(folder, "REVERT_HEAD"):
        yield at("REVERT_HEAD", "HEAD", "REVERT_HEAD^")
    yield at(":0") * 3
    log = ["log", f"--max-count={_COMMITS_SEARCHED}", "--format=%H"]
    for commit in git.run(folder, *log, "--", f":(literal){name}").split():
        yield at(commit) * 3
        if git.commit_id(folder, f"{commit}^2"):
            yield merge_of(f"{commit}^1", f"{commit}^2")
