"""A loose decision: its index entry and its log rows, kept in its own details file.

See ADR/0011-loose-decisions.md.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from msgspec import Raw, Struct

from decided.core.errors import DecisionError
from decided.core.fold import Loose
from decided.core.model import Entry, Opening, Outcome, Status
from decided.ledger import damage
from decided.ledger.formats import details, index, log
from decided.ledger.formats.details import ENTRY, HISTORY, Json
from decided.ledger.mission import Mission
from decided.support import files


class LooseFile(Struct, gc=False):
    """A details file's loose part. Rows are decoded only for a fold, since a write folds few decisions."""

    entry: Entry | None = None
    history: list[Raw] = []
    version: Any = 1


def parse(mission: Mission, decision_id: str, data: bytes) -> LooseFile:
    """Decode a details file. Its `entry` is None unless the decision is loose."""
    root, path = mission.root, mission.details_file(decision_id)
    try:
        file: LooseFile = damage.parse_json(root, path, data, LooseFile)
    except DecisionError:
        details.parse(root, path, data)  # A newer format explains any other failure.
        raise
    files.check_version(root, path, file.version, details.RULES_VERSION)
    if file.entry is None and (file.history or file.version == details.LOOSE_VERSION):
        raise damage.repairable(root, path, "it has no entry")
    if file.entry and file.entry.decision_id != decision_id:
        raise damage.repairable(root, path, "it holds another decision's entry")
    # Keeping both sides of a conflict can fuse two rows into one.
    if file.entry and data.count(b'"event_id"') > len(file.history):
        damage.check_no_repeated_key(root, path, data)
    return file


def decoded(root: Path, path: Path, file: LooseFile) -> Loose | None:
    if file.entry is None:
        return None
    events = [event for row in file.history if (event := log.event_in(bytes(row)))]
    if any(event.decision_id != file.entry.decision_id for event in events):
        raise damage.repairable(root, path, "it holds another decision's event")
    return Loose(
        file.entry,
        next((event for event in events if isinstance(event, Opening)), None),
        [event for event in events if isinstance(event, Outcome) and event.status is not Status.OPEN],
    )


def with_entry(stored: Json, entry: Entry, new_rows: Iterable[bytes]) -> Json:
    """Return a details file's JSON with this entry set and these log rows appended to its history."""
    history = [*stored.get(HISTORY, ()), *history_of(new_rows)]
    return stored | {ENTRY: index.as_json(entry, stored.get(ENTRY)), HISTORY: history}


def rows(stored: Json) -> list[bytes]:
    """A details file's history, as lines of the log."""
    history = stored.get(HISTORY)
    return list(map(log.as_line, history)) if isinstance(history, list) else []


def history_of(lines: Iterable[bytes]) -> list[object]:
    return list(map(json.loads, lines))


def without_entry(stored: Json) -> Json:
    return {key: value for key, value in stored.items() if key not in (ENTRY, HISTORY, "version")}
