"""Merging the JSON objects of details files, key by key."""

import json
from typing import Any


def merge_objects(base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """Lists are joined. Where both sides set one value, the result does not depend on which is ours."""
    merged = {}
    for key in ours | theirs:
        held = [side[key] for side in (ours, theirs) if key in side]
        changed = [value for value in held if key not in base or value != base[key]] or held
        if len(changed) == 1 or changed[0] == changed[1]:
            merged[key] = changed[0]
        elif all(isinstance(value, list) for value in changed):
            items = {_text(item): item for value in changed for item in value}
            merged[key] = [items[text] for text in sorted(items)]
        elif key == "decided_by" and "human" in changed:
            merged[key] = "human"
        else:  # The earlier due date, or the older mission id.
            merged[key] = min((value for value in changed if value is not None), key=_text)
    return merged


def merge_metas(ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any] | None:
    """Two branches that both made a mission differ in its id alone. Any other difference is not ours."""
    if ours | {"mission_id": None} != theirs | {"mission_id": None}:
        return None
    return merge_objects({}, ours, theirs)


def _text(value: object) -> str:
    return json.dumps(value, sort_keys=True)
