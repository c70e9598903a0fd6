"""Three-way merges of JSON values. The result does not depend on which side is ours."""

import json
from typing import Any

from decided.core.details import DETAIL_FIELDS, Detail

_ABSENT: Any = object()


def merge_objects(base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """What one side changed or removed, and the other left alone, stays that way. Lists merge by item."""
    merged = {}
    for key in ours | theirs:
        old, mine, other = (side.get(key, _ABSENT) for side in (base, ours, theirs))
        if mine == other or old in (mine, other):
            merged[key] = other if mine == old else mine
        elif all(isinstance(value, list) for value in (mine, other) if value is not _ABSENT):
            merged[key] = _merge_lists(*(v if isinstance(v, list) else [] for v in (old, mine, other)))
        elif (winner := DETAIL_FIELDS.get(key, Detail()).wins_merge) and winner in (mine, other):
            merged[key] = mine if mine == winner else other
        else:  # The earlier due date, or the older mission id.
            merged[key] = min((v for v in (mine, other) if v not in (None, _ABSENT)), key=_text, default=None)
    return {key: value for key, value in merged.items() if value is not _ABSENT}


def merge_metas(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any] | None:
    """Merge the `meta.json` of a mission that both branches made. None if more than the id differs."""
    if ours | {"mission_id": None} != theirs | {"mission_id": None}:
        return None
    return merge_objects({}, ours, theirs)


def _merge_lists(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    old, mine, other = ({_text(item): item for item in side} for side in (base, ours, theirs))
    removed = old.keys() - (mine.keys() & other.keys())
    return [item for text, item in sorted((mine | other).items()) if text not in removed]


def _text(value: object) -> str:
    return json.dumps(value, sort_keys=True)
