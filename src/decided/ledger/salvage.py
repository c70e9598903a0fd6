"""Getting back what a damaged file held, from what is left of it, from git and from the pages."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any

from decided.core.text import decode
from decided.ledger import files, git, log, page_reader
from decided.ledger.merge import conflicts, pages, rows, values
from decided.ledger.mission import Mission

Json = dict[str, Any]


def log_rows(data: bytes) -> tuple[bytes, int]:
    """The log with both sides of any conflict and no torn lines, and how many of those there were."""
    if log.is_utf16(data):
        data = data.decode("utf-16", "replace").encode()
    merged = reduce(
        lambda ours, theirs: rows.merge(b"", ours, theirs, keep_removed=True), conflicts.versions(data)
    )
    lines = [line for line in log.lines(merged) if line.strip()]
    whole = [line for line in lines if log.is_row(line)]
    return b"".join(line + b"\n" for line in whole), len(lines) - len(whole)


def details_file(mission: Mission, path: Path, data: bytes) -> bytes:
    """What this cannot find comes back from the page."""
    sides = [side for side in map(object_in, conflicts.versions(data)) if side] or [
        committed(mission, path) or {}
    ]
    return files.dump_json(joined(sides) | {"version": 1})


def page_file(mission: Mission, path: Path, data: bytes) -> str:
    """Both sides of a conflicted page. Empty if the file is not text at all."""
    try:
        texts = [decode(version) for version in conflicts.versions(data)]
        name = files.relative(mission.root, path)
        base, *exact = (decode(git.stored(mission.root, f":{stage}", name) or b"") for stage in (1, 2, 3))
    except ValueError:
        return ""
    # Git's own copies are exact, but lack whatever was typed into the conflicted file.
    if all(map(page_reader.bullets, exact)) and {*"\n".join(texts).split("\n")} <= {
        *"\n".join(exact).split("\n")
    }:
        return pages.merge(base, *exact)
    if all(map(page_reader.bullets, texts)):
        return reduce(lambda ours, theirs: pages.merge(None, ours, theirs), texts)
    return "\n".join(texts)


def meta_file(mission: Mission, path: Path, data: bytes | None, new_id: Callable[[], str]) -> Json | None:
    """None if it holds a conflict in another program's keys, which only a person can settle."""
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
    """A file that an editor saved in another encoding is whole, though Spec Kitty cannot read it."""
    with suppress(ValueError):
        return conflicts.json_object(decode(data).encode())
    return None


def committed(mission: Mission, path: Path) -> Json | None:
    return object_in(git.stored(mission.root, "HEAD", files.relative(mission.root, path)) or b"")
