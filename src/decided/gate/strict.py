"""Validating a mission's files against the JSON Schemas in `contracts/`."""

import codecs
import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

import msgspec
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from decided.core.errors import DecisionError
from decided.core.text import one_line
from decided.ledger.formats import log
from decided.ledger.formats.details import ENTRY, HISTORY
from decided.ledger.store import Store
from decided.support import files

_ENTRIES_PER_PART = 10_000
_EVENT_SCHEMAS = {log.OPENED: "event-opened", log.RESOLVED: "event-resolved"}


def breaches(store: Store) -> Iterator[DecisionError]:
    for schema, path, line, value in _documents(store):
        if error := best_match(_validator(schema).iter_errors(value)):
            cause = f"it breaks {schema}.schema.json at {error.json_path}: {one_line(error.message, 200)}"
            yield files.unreadable(store.mission.root, path, cause, "Correct that value by hand.", line)


def _documents(store: Store) -> Iterator[tuple[str, Path, int | None, Any]]:
    for part in _index_in_parts(store.index.data) if store.index.data is not None else ():
        yield "index", store.index.path, None, part
    for path in map(store.mission.details_file, store.ledger):
        if (data := store.read(path)) is not None:
            stored = _load(data)
            yield "details", path, None, stored
            if ENTRY in stored:
                frame = {"mission_id": store.mission.mission_id, "version": 1}
                yield "index", path, None, frame | {"entries": [stored[ENTRY]]}
                yield from (
                    (schema, path, None, row)
                    for row in stored.get(HISTORY, ())
                    if (schema := _schema_of(row))
                )
    for copy in store.logs:
        for number, line in enumerate(log.lines(store.read(copy.path) or b""), 1):
            row = _load(line) if b"DecisionPoint" in line and log.is_row(line) else None
            if schema := _schema_of(row):
                yield schema, copy.path, number, row


def _index_in_parts(data: bytes) -> Iterator[Any]:
    """Yield the index with one slice of its entries at a time, since a large index would fill the memory."""
    top = msgspec.json.decode(data.removeprefix(codecs.BOM_UTF8), type=dict[str, msgspec.Raw])
    listed = msgspec.json.decode(top.pop("entries"), type=list[msgspec.Raw])
    frame = {key: _load(bytes(value)) for key, value in top.items()}
    for start in range(0, len(listed) or 1, _ENTRIES_PER_PART):
        yield frame | {"entries": [_load(bytes(raw)) for raw in listed[start : start + _ENTRIES_PER_PART]]}


def _schema_of(row: object) -> str | None:
    if isinstance(row, dict) and isinstance(payload := row.get("payload"), dict):
        ours = payload.get("origin_surface") == log.SURFACE
        return _EVENT_SCHEMAS.get(str(row.get("event_type"))) if ours else None
    return None


def _load(data: bytes) -> Any:
    """Parse JSON. Numbers are cut to 100 digits: Python refuses thousands, and no schema needs them."""
    return json.loads(data.removeprefix(codecs.BOM_UTF8), parse_int=lambda digits: int(digits[:100]))


@cache
def _validator(name: str) -> Draft202012Validator:
    package = Path(__file__).parents[1]
    # A wheel carries the schemas in the package; a checkout has them at its top.
    folder = package / "contracts" if (package / "contracts").is_dir() else package.parents[1] / "contracts"
    return Draft202012Validator(_load((folder / f"{name}.schema.json").read_bytes()))
