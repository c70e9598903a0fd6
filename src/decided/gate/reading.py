"""Reading a mission's documents, and where they mention each decision."""

import os
from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from decided.core import ids, limits
from decided.core.errors import DecisionError
from decided.core.text import decode
from decided.gate.scanner import Citation, Marker, Scan, scan
from decided.ledger import files
from decided.ledger.mission import Mission


class Mention(Struct, frozen=True):
    """A line of a spec or a plan with a decision's anchor. `marker` says that it still asks the question."""

    path: str
    line: int
    source_line: str
    marker: bool


def scan_documents(mission: Mission, patterns: Sequence[str]) -> tuple[dict[str, Scan], list[DecisionError]]:
    """Each document's scan by its name in the mission, and why others could not be read."""
    scans: dict[str, Scan] = {}
    damage: list[DecisionError] = []
    try:
        mission.check_links()
        names = _names(mission, patterns)
    except DecisionError as error:
        return scans, [error]
    for name in names:
        try:
            if (text := _read(mission, mission.folder / name)) is not None:
                scans[name] = scan(text)
        except DecisionError as error:
            damage.append(error)
    return scans, damage


def mentions(mission: Mission, patterns: Sequence[str]) -> dict[str, list[Mention]]:
    """By the decision's id, in upper case."""
    found: dict[str, list[Mention]] = {}
    for name, scanned in scan_documents(mission, patterns)[0].items():
        places: list[Marker | Citation] = [*scanned.markers, *scanned.citations]
        for place in places:
            if place.anchor:
                path, live = f"{mission.path}/{name}", isinstance(place, Marker)
                mention = Mention(path, place.line, place.source_line, live)
                found.setdefault(ids.bare(place.anchor), []).append(mention)
    return found


def _names(mission: Mission, patterns: Sequence[str]) -> list[str]:
    """Plain names match in any letter case, so that a check on Linux sees what macOS and Windows do."""
    present = sorted(files.names_in(mission.root, mission.folder))
    names: list[str] = []
    for pattern in patterns:
        if set(pattern).isdisjoint("/*?["):
            names += [name for name in present if name.lower() == pattern.lower()]
            continue
        for path in sorted(mission.folder.glob(pattern)):
            files.check_inside(mission.root, path.parent)
            if not os.path.isdir(path) and path.parent != mission.decisions:
                names.append(files.relative(mission.folder, path))
    return list(dict.fromkeys(names))


def _read(mission: Mission, path: Path) -> str | None:
    data = files.read(mission.root, path, limits.DOCUMENT_BYTES, links=True)
    try:
        return None if data is None else decode(data)
    except ValueError:
        cause = "it is not text in UTF-8, UTF-16 or Windows-1252"
        raise files.unreadable(mission.root, path, cause, "Save it as UTF-8.") from None
