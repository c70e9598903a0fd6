"""Reading and writing `decisions/index.json`, which holds an entry for each decision."""

import codecs
import json
from collections.abc import Callable, Collection, Mapping
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Raw, Struct

from decided.core import ids
from decided.core.errors import DecisionError
from decided.core.model import Entry
from decided.core.times import stamp
from decided.ledger import damage
from decided.support import files

_USUAL_START = b'{\n  "entries": [\n    {\n      "'
_BETWEEN = b",\n    "
ORDER = attrgetter("created_at", "decision_id")


class _File(Struct):
    entries: list[Entry]
    version: Literal[1] = 1


class _Version(Struct):
    version: Any = 1


class IndexFile:
    """The entries, and the bytes that they came from."""

    def __init__(self, root: Path, path: Path, data: bytes | None) -> None:
        self._root = root
        self.path = path
        self.data = data
        self.entries: list[Entry] = [] if data is None else _parse(root, path, data)

    def check_unmixed(self, find_mixed: Callable[[list[Entry]], Entry | None]) -> None:
        """Raise if a merge has mixed up the fields of two entries, which parsing alone may not notice."""
        damage.check_no_repeated_key(self._root, self.path, self.data or b"")
        if mixed := find_mixed(self.entries):
            cause = f"the entry of {mixed.decision_id} holds another decision's text, as after a bad merge"
            raise damage.repairable(self._root, self.path, cause)

    def with_entries(
        self,
        mission_id: str | None,
        changed: Collection[Entry],
        elsewhere: Mapping[str, dict[str, Any]] | None = None,
    ) -> bytes:
        """The file with these entries put in. Other entries and unknown keys stay as they are.

        `elsewhere` maps ids to the stored JSON of entries that are being moved in from another file.
        """
        data = (self.data or b'{"entries": []}').removeprefix(codecs.BOM_UTF8)
        # Encoding 10,000 entries takes longer than the rest of a call, so those in the usual form are copied.
        usual = data.startswith(_USUAL_START) and data.isascii() and b"\r" not in data
        by_id = {entry.decision_id: entry for entry in changed}
        top = msgspec.json.decode(data, type=dict[str, Raw])
        stored = {decision_id: keys.copy() for decision_id, keys in (elsewhere or {}).items()}
        rows: list[tuple[Entry, Raw | bytes]] = []
        for entry, raw in zip(
            self.entries, msgspec.json.decode(top.pop("entries"), type=list[Raw]), strict=True
        ):
            if entry.decision_id in by_id:
                stored.setdefault(entry.decision_id, {}).update(self._loaded(raw))
            else:
                rows.append((entry, raw if usual else dump(self._loaded(raw))))
        rows += [(entry, dump(as_json(entry, stored.get(entry.decision_id)))) for entry in changed]
        rows.sort(key=lambda row: ORDER(row[0]))
        others = {key: self._loaded(value) for key, value in top.items()}
        return assemble({"mission_id": mission_id, "version": 1, **others}, [text for _, text in rows])

    def _loaded(self, raw: Raw) -> Any:
        """Decode a stored value. The first read skipped unknown keys, so it may only now prove to be bad."""
        try:
            return json.loads(bytes(raw))
        except (ValueError, RecursionError):
            cause = "it holds a number that is too long, or a value that is nested too deeply"
            raise files.unreadable(self._root, self.path, cause, "Remove that value by hand.") from None


def as_json(entry: Entry, stored: dict[str, Any] | None = None) -> dict[str, Any]:
    """The entry as JSON, merged over its stored keys. A null is not added for a key that was absent."""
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
    return _BETWEEN.join(parts)


def _parse(root: Path, path: Path, data: bytes) -> list[Entry]:
    try:
        entries: list[Entry] = damage.parse_json(root, path, data, _File).entries
    except DecisionError:
        # A newer format need not look like this one, so its version explains any other failure.
        files.check_version(root, path, damage.parse_json(root, path, data, _Version).version)
        raise
    if entries and not ids.is_file_safe("".join([entry.decision_id or "?" for entry in entries])):
        bad = next(entry.decision_id for entry in entries if not ids.is_file_safe(entry.decision_id))
        raise files.unreadable(root, path, f"{bad[:60]!r} is not a decision id", "Correct it by hand.")
    return entries
