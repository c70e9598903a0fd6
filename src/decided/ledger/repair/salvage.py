"""Getting back what a damaged file held, from what is left of it, from git and from the pages."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import reduce
from io import BytesIO
from pathlib import Path

from decided.ledger.formats import details, log, loose, page_reader
from decided.ledger.formats.details import ENTRY, HISTORY, Json
from decided.ledger.history import LedgerHistory
from decided.ledger.merge import conflicts, details_files, pages, rows, values
from decided.ledger.mission import DECISIONS, Mission
from decided.ledger.repair import git_copies
from decided.support import files, git
from decided.support.text import decode


def log_rows(path: Path, data: bytes) -> tuple[bytes, int]:
    """The log with any conflict merged and no torn lines, and how many of those there were."""
    if log.is_utf16(data):
        data = data.decode("utf-16", "replace").encode()
    versions, removed = conflicts.versions(data), set()
    if len(versions) > 1 and (sides := git_copies.last_whole(path.parent, path.name, _has_no_conflict)):
        removed = rows.removed(*sides)
    merged = reduce(lambda ours, theirs: rows.merge(b"", ours, theirs), versions)
    whole, torn = BytesIO(), 0
    for line in log.lines(merged):
        if line in removed or not line.strip():
            continue
        if log.is_row(line):
            whole.write(line + b"\n")
        else:
            torn += 1
    return whole.getvalue(), torn


def details_file(mission: Mission, history: LedgerHistory, decision_id: str, data: bytes) -> bytes:
    """Rebuild a details file.

    Its entry and events come only from an undamaged copy, and the rest from the page.
    """

    def whole(copy: bytes) -> Json | None:
        stored = conflicts.whole_object(copy)
        return stored if stored and details_files.is_sound(decision_id, stored) else None

    if stored := whole(data):  # It was only saved in another encoding.
        return details.dump(stored)
    name = f"{DECISIONS}/DM-{decision_id}.json"
    sides = git_copies.last_whole(mission.folder, name, lambda copy: whole(copy) is not None)
    stored = details_files.merge(*(whole(side) or {} for side in sides)) if sides else {}
    if not (sides and sides.differ):
        remains = filter(None, map(object_in, conflicts.versions(data)))
        stored = joined([stored, *map(loose.without_entry, remains)])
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


def page_file(mission: Mission, decision_id: str, data: bytes) -> str:
    """Both sides of a page that a merge has damaged. Empty if the file is not text at all."""

    def is_whole(copy: bytes) -> bool:
        with suppress(ValueError):
            return _has_no_conflict(copy) and not page_reader.shows_two_states(page_reader.text_of(copy))
        return False

    try:
        texts = [page_reader.text_of(version) for version in conflicts.versions(data)]
    except ValueError:
        return ""
    sides = git_copies.last_whole(mission.folder, f"{DECISIONS}/DM-{decision_id}.md", is_whole)
    base, *exact = map(page_reader.text_of, sides or (b"", b"", b""))
    # Git's own copies are exact, but lack whatever was typed into the conflicted file.
    nothing_typed = {*"\n".join(texts).split("\n")} <= {*"\n".join([base, *exact]).split("\n")}
    if nothing_typed and all(map(page_reader.bullets, exact)):
        return pages.merge(base, *exact)
    if all(map(page_reader.bullets, texts)):
        return reduce(lambda ours, theirs: pages.merge(None, ours, theirs), texts)
    return "\n".join(texts)


def meta_file(mission: Mission, path: Path, data: bytes | None, new_id: Callable[[], str]) -> Json | None:
    """Rebuild a `meta.json`. None if another program's keys conflict, which only a person can settle."""
    ours, *others = [object_in(version) for version in conflicts.versions(data or b"")]
    if others:
        for theirs in others:
            ours = values.merge_metas(ours, theirs) if ours and theirs else None
        return ours
    meta = ours or committed(mission, path) or {"mission_slug": mission.slug}
    meta = {key: value for key, value in meta.items() if key != "mission_type" or isinstance(value, str)}
    return meta if isinstance(meta.get("mission_id"), str) else meta | {"mission_id": new_id()}


def joined(sides: Iterable[Json]) -> Json:
    merged: Json = {}
    for side in sides:
        merged = values.merge_objects({}, merged, side)
    return merged


def object_in(data: bytes) -> Json | None:
    """The JSON object in a file that was only saved in another encoding, which Spec Kitty cannot read."""
    with suppress(ValueError):
        return conflicts.json_object(decode(data).encode())
    return None


def committed(mission: Mission, path: Path) -> Json | None:
    return object_in(git.stored(mission.root, "HEAD", files.relative(mission.root, path)) or b"")


def _has_no_conflict(data: bytes) -> bool:
    return files.conflict_line(data) is None
