"""Getting a damaged or conflicted index's entries back."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from decided.core import ids
from decided.core.model import Status
from decided.ledger import files, git, index
from decided.ledger.log import Log
from decided.ledger.merge import conflicts, entries
from decided.ledger.mission import Mission
from decided.ledger.salvage import Json, committed, joined, object_in


def rebuild(mission: Mission, path: Path, data: bytes | None, logs: list[Log]) -> tuple[bytes, bool]:
    """An index with every entry that can be found, rivals included, and whether none can be missing."""
    versions = conflicts.versions(data or b"")
    exact = _sides_in_git(mission, path, data or b"") if len(versions) > 1 else []
    sides = exact or [object_in(version) for version in versions]
    tops = [side for side in sides if side and isinstance(side.get("entries"), list)]
    listed = [item for top in tops for item in top["entries"]]
    found = [item for item in listed if _is_entry(item)]
    whole = len(tops) == len(sides) and len(found) == len(listed)
    if not whole:
        found += [item for version in versions for item in _fragments(version)]
    if len(versions) > 1 and not exact:
        found = list(_unmixed(found, logs))
    if not whole:
        # A decision whose page is gone too was removed on purpose.
        found += [
            item
            for item in _entries_of(committed(mission, path))
            if mission.page(item["decision_id"]).exists()
        ]
    top = joined(top | {"entries": None} for top in tops)
    if any(side.get("mission_id") != top.get("mission_id") for side in tops):  # Both branches made it.
        found = [item | {"mission_id": mission.mission_id} for item in found]
    unique = {index.dump(item): item for item in found}.values()
    return entries.assemble(top | {"mission_id": mission.mission_id, "version": 1}, unique), whole


def _sides_in_git(mission: Mission, path: Path, data: bytes) -> list[Json | None]:
    """The two indexes that were merged, if git has them and they hold every id in the conflicted file."""
    sides = [object_in(side) for side in git.merge_sides(mission.root, files.relative(mission.root, path))]
    held = {item["decision_id"].encode() for side in sides for item in _entries_of(side)}
    return sides if all(sides) and held >= set(re.findall(rb'"decision_id": "([^"]*)"', data)) else []


def _unmixed(found: list[Json], logs: list[Log]) -> Iterator[Json]:
    """Undo what git's line-by-line merge did, as far as the log can tell.

    Each side of a conflict gets the lines that only the other changed, and since entries look alike, a
    changed line can land in the wrong one. An entry that is dropped here comes back from its events.
    """
    steps = {opening.decision_id: opening.step_id for copy in logs for opening in copy.openings}
    rows = {(row.decision_id, row.at): row for copy in logs for row in copy.closings}
    times = {at for _, at in rows}
    for item in found:
        entry = stored = entries.as_entry(item)
        row = rows.get((entry.decision_id, entry.resolved_at)) if entry.resolved_at else None
        if entry.decision_id in steps:
            anothers = steps[entry.decision_id] != entry.key[1] or (not row and entry.resolved_at in times)
            if anothers or (entry.resolved_at is None) != (entry.status is Status.OPEN):
                continue
        if row:
            entry = entry.closed(replace(row, resolved_by=entry.resolved_by and row.resolved_by))
        elif entry.status is not Status.RESOLVED:
            entry = replace(entry, final_answer=None, other_answer=False)
        yield item if entry == stored else index.as_json(entry, item)


def _fragments(data: bytes) -> Iterator[Json]:
    """The entries that are still whole in an index that is cut short or garbled."""
    for chunk in re.split(r"(?m)^ {4}(?=\{)", data.decode(errors="replace")):
        with suppress(ValueError, RecursionError):
            item, _ = json.JSONDecoder().raw_decode(chunk)
            if _is_entry(item):
                yield item


def _entries_of(top: Json | None) -> list[Json]:
    listed = top.get("entries") if top else None
    return list(filter(_is_entry, listed)) if isinstance(listed, list) else []


def _is_entry(item: object) -> bool:
    try:
        return ids.is_file_safe(entries.as_entry(item).decision_id)
    except ValueError:
        return False
