"""`decisions/index.json`."""

import codecs
from collections.abc import Collection
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Raw, Struct

from decided.core import ids
from decided.core.errors import DecisionError
from decided.core.model import Entry
from decided.core.times import stamp
from decided.ledger import files

_USUAL_START = b'{\n  "entries": [\n    {\n      "'


class _File(Struct):
    entries: list[Entry]
    version: Literal[1] = 1


class _Version(Struct):
    version: Any = 1


class Index:
    """The entries, and the bytes that they came from."""

    def __init__(self, root: Path, path: Path, data: bytes | None) -> None:
        self.path = path
        self.data = data
        self.entries: list[Entry] = [] if data is None else _parse(root, path, data)

    def with_entries(self, mission_id: str | None, changed: Collection[Entry]) -> bytes:
        """The file with these entries put in. Other entries and unknown keys stay as they are."""
        data = (self.data or b'{"entries": []}').removeprefix(codecs.BOM_UTF8)
        top = msgspec.json.decode(data, type=dict[str, Raw])
        raws = msgspec.json.decode(top.pop("entries"), type=list[Raw])
        # Encoding 10,000 entries takes longer than the rest of a call, so those in the usual form are copied.
        usual = data.startswith(_USUAL_START) and data.isascii() and b"\r" not in data
        by_id = {entry.decision_id: entry for entry in changed}
        stored: dict[str, dict[str, Any]] = {}
        rows: list[tuple[datetime, str, Raw | bytes]] = []
        for entry, raw in zip(self.entries, raws, strict=True):
            if entry.decision_id in by_id:
                stored.setdefault(entry.decision_id, {}).update(msgspec.json.decode(raw))
            else:
                rows.append(
                    (entry.created_at, entry.decision_id, raw if usual else dump(msgspec.json.decode(raw)))
                )
        for entry in by_id.values():
            rows.append(
                (entry.created_at, entry.decision_id, dump(as_json(entry, stored.get(entry.decision_id))))
            )
        rows.sort(key=lambda row: row[:2])
        others = {key: msgspec.json.decode(value) for key, value in top.items()}
        return assemble({"mission_id": mission_id, "version": 1, **others}, [row[2] for row in rows])


def as_json(entry: Entry, stored: dict[str, Any] | None = None) -> dict[str, Any]:
    """The entry's keys over the stored ones. A key that was absent and has no value stays absent."""
    fields = msgspec.structs.asdict(entry)
    fields["created_at"] = stamp(entry.created_at)
    fields["resolved_at"] = stamp(entry.resolved_at) if entry.resolved_at else None
    if stored is None:
        return fields
    return stored | {key: value for key, value in fields.items() if value is not None or key in stored}


def dump(entry: dict[str, Any]) -> bytes:
    return files.dump_json(entry).rstrip().replace(b"\n", b"\n    ")


def assemble(others: dict[str, Any], entries: list[Raw | bytes]) -> bytes:
    frame = files.dump_json(others | {"entries": []})
    if not entries:
        return frame
    before, _, after = frame.partition(b'\n  "entries": []')
    parts = entries.copy()
    parts[0] = before + b'\n  "entries": [\n    ' + bytes(parts[0])
    parts[-1] = bytes(parts[-1]) + b"\n  ]" + after
    return b",\n    ".join(parts)


def _parse(root: Path, path: Path, data: bytes) -> list[Entry]:
    try:
        entries: list[Entry] = files.parse_json(root, path, data, _File, files.RUN_REPAIR).entries
    except DecisionError:
        # A newer format need not look like this one, so its version explains any other failure.
        files.check_version(
            root, path, files.parse_json(root, path, data, _Version, files.RUN_REPAIR).version
        )
        raise
    if not data.isascii():  # Decoding skips unknown keys unchecked, and a write has to copy them.
        files.parse_json(root, path, data, Any, files.RUN_REPAIR)
    for entry in entries:
        if not ids.is_file_safe(entry.decision_id):
            cause = f"{entry.decision_id[:60]!r} is not a decision id"
            raise files.unreadable(root, path, cause, "Correct it by hand.")
    return entries
