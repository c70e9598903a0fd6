"""`decisions/DM-<id>.json`: what the index has no room for."""

from pathlib import Path
from typing import Any

import msgspec

from decided.core.model import NO_DETAILS, Details
from decided.core.times import as_utc, stamp
from decided.ledger import files


def parse(root: Path, path: Path, data: bytes | None) -> Details:
    if data is None:
        return NO_DETAILS
    stored = _stored(root, path, data)
    files.check_version(root, path, stored.get("version"))
    try:
        return msgspec.convert({key: value for key, value in stored.items() if value is not None}, Details)
    except msgspec.ValidationError as error:
        cause = f"it does not have the expected form ({error})"
        raise files.unreadable(root, path, cause, "Correct it by hand.") from None


def dump(root: Path, path: Path, data: bytes | None, details: Details) -> bytes:
    """The file with these details in it. Unknown keys stay, also inside list items that were there."""
    stored = {} if data is None else _stored(root, path, data)
    before = parse(root, path, data)
    for name in Details.__struct_fields__:
        old, new = getattr(before, name), getattr(details, name)
        if new != old and isinstance(new, tuple):
            stored[name] = (stored.get(name) or []) + [_plain(item) for item in new if item not in old]
        elif new != old:
            stored[name] = msgspec.to_builtins(new)
    return files.dump_json(stored | {"version": 1})


def _stored(root: Path, path: Path, data: bytes) -> dict[str, Any]:
    stored: dict[str, Any] = files.parse_json(root, path, data, dict[str, Any], files.RUN_REPAIR)
    return stored


def _plain(item: object) -> object:
    plain = msgspec.to_builtins(item)
    if at := getattr(item, "resolved_at", None):
        plain["resolved_at"] = stamp(as_utc(at))
    return plain
