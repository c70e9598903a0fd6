"""`decisions/DM-<id>.json`: what the index has no room for. `loose.py` has the keys of a loose decision."""

from pathlib import Path
from typing import Any

import msgspec
from msgspec import Raw

from decided.core.details import NO_DETAILS, Details
from decided.core.rules import RULE_KINDS
from decided.core.times import as_utc, stamp
from decided.ledger import damage
from decided.support import files

Json = dict[str, Any]
ENTRY, HISTORY = "entry", "history"
LOOSE_VERSION, RULES_VERSION = 2, 3
_LATER_KINDS = [kind for kind in RULE_KINDS if kind != "forbid"]
_SIGN = "rules_beyond"


def parse(root: Path, path: Path, data: bytes | None) -> Details:
    if data is None:
        return NO_DETAILS
    raw: dict[str, Raw] = damage.parse_json(root, path, data, dict[str, Raw])
    stored = {
        key: damage.parse_json(root, path, bytes(raw[key]), Any)
        for key in ("version", *Details.__struct_fields__)
        if key in raw
    }
    files.check_version(root, path, stored.get("version"), RULES_VERSION)
    try:
        return msgspec.convert({key: value for key, value in stored.items() if value is not None}, Details)
    except msgspec.ValidationError as error:
        cause = f"it does not have the expected form ({error})"
        raise files.unreadable(root, path, cause, "Correct it by hand.") from None


def check_merged(root: Path, path: Path, data: bytes) -> None:
    """Refuse what git's merge of text can make of two branches' rules without a conflict."""
    damage.check_no_repeated_key(root, path, data)
    stored = damage.parse_json(root, path, data, dict[str, Raw])
    if any(kind in stored for kind in _LATER_KINDS) and bytes(stored.get("version", b"1")) in (b"1", b"2"):
        raise damage.repairable(root, path, "its format version is too low for its rules")


def load(root: Path, path: Path, data: bytes | None) -> Json:
    """The file's keys as they are stored, unknown ones too."""
    return {} if data is None else dict(damage.parse_json(root, path, data, Json))


def updated(stored: Json, before: Details, details: Details) -> Json:
    """The stored keys with these details in them. Unknown keys stay, also inside list items."""
    stored = stored.copy()
    for name in Details.__struct_fields__:
        old, new = getattr(before, name), getattr(details, name)
        if new != old and isinstance(new, tuple):
            dropped = [_plain(item) for item in old if item not in new]
            kept = [item for item in stored.get(name) or () if item not in dropped]
            stored[name] = kept + [_plain(item) for item in new if item not in old]
        elif new != old:
            stored[name] = msgspec.to_builtins(new)
    return stored


def dump(stored: Json) -> bytes:
    """Encode the file with the lowest version that holds it, so that earlier releases read what they can."""
    stored = {key: value for key, value in stored.items() if value or key not in _LATER_KINDS}
    listed = stored.get("files")
    has_exclusion = isinstance(listed, list) and any(str(each).startswith("!") for each in listed)
    if has_exclusion or any(kind in stored for kind in _LATER_KINDS):
        # An earlier release's `verify --changed` opens, and so refuses, only a file with the text `"forbid"`.
        return files.dump_json(stored | {_SIGN: "forbid", "version": RULES_VERSION})
    stored.pop(_SIGN, None)
    return files.dump_json(stored | {"version": LOOSE_VERSION if ENTRY in stored else 1})


def _plain(item: object) -> object:
    plain = msgspec.to_builtins(item)
    if at := getattr(item, "resolved_at", None):
        plain["resolved_at"] = stamp(as_utc(at))
    return plain
