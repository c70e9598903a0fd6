"""Reading JSON that another program wrote. Such formats change often, so any value may be of any type."""

import json
from contextlib import suppress
from typing import Any

Row = dict[str, Any]


def parse(line: bytes | str) -> Any:
    """The JSON value, or None if this is not JSON."""
    import msgspec  # It takes longer to load than a quiet hook takes to run.

    with suppress(msgspec.DecodeError, UnicodeError, RecursionError):
        return msgspec.json.decode(line)
    with suppress(ValueError, RecursionError):  # JavaScript writes half of an emoji when it cuts a string.
        return json.loads(line.decode("utf-8-sig", "replace") if isinstance(line, bytes) else line)
    return None


def as_map(value: object) -> Row:
    return value if isinstance(value, dict) else {}


def as_maps(value: object) -> list[Row]:
    return list(map(as_map, value)) if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def as_count(value: object) -> int | None:
    """A whole number from zero up that SQLite and JavaScript can both hold, or else None."""
    return value if isinstance(value, int) and 0 <= value < 2**53 else None


def as_number(value: object) -> float | None:
    return value if isinstance(value, int | float) else None
