"""Merging indexes."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from decided.core.fold import fold
from decided.core.model import Entry, Outcome
from decided.ledger import index
from decided.ledger.merge import values

Json = dict[str, Any]


class Merged(NamedTuple):
    data: bytes
    displaced: list[Outcome]
    """Rival outcomes that the index no longer holds. Each needs its row in the log."""


def merge(base: Json, ours: Json, theirs: Json, *, keep_removed: bool) -> Merged:
    """Under each id the furthest entry wins, then the earliest. Raises `ValueError` on a bad entry."""
    old, mine, other = (_by_id(side.get("entries", [])) for side in (base, ours, theirs))
    kept, displaced = [], []
    for decision_id in mine | other:
        versions = mine.get(decision_id, []) + other.get(decision_id, [])
        changed = [stored for stored in versions if stored not in old.get(decision_id, [])]
        if not changed and not keep_removed and not (decision_id in mine and decision_id in other):
            continue
        winner, rivals = _pick(versions if keep_removed else [], changed or versions)
        kept.append(winner)
        displaced += rivals
    top = values.merge_objects(*({**side, "entries": None} for side in (base, ours, theirs)))
    if ours.get("mission_id") != theirs.get("mission_id"):  # Both branches made the mission.
        kept = [stored | {"mission_id": top["mission_id"]} for stored in kept]
    return Merged(assemble(top, kept), displaced)


def assemble(top: Json, stored: Iterable[Json]) -> bytes:
    ordered = sorted(stored, key=lambda item: index.ORDER(as_entry(item)))
    return index.assemble(top, [index.dump(item) for item in ordered])


def as_entry(stored: object) -> Entry:
    try:
        return msgspec.convert(stored, Entry)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def _by_id(stored: object) -> dict[str, list[Json]]:
    if not isinstance(stored, list):
        raise ValueError("the entries are not a list")
    grouped: dict[str, list[Json]] = {}
    for item in stored:
        grouped.setdefault(as_entry(item).decision_id, []).append(item)
    return grouped


def _pick(unchanged_too: list[Json], changed: list[Json]) -> tuple[Json, list[Outcome]]:
    # Sorting makes a tie fall the same way on both sides, and an edit wins a tie with what it edited.
    candidates = sorted(changed, key=index.dump) + unchanged_too
    entries = [as_entry(stored) for stored in candidates]
    record = fold(entries)
    winner = candidates[entries.index(record.entry)]
    unknown = {k: v for stored in changed for k, v in stored.items() if k not in Entry.__struct_fields__}
    verdict = record.entry.status, record.entry.final_answer
    return unknown | winner, [outcome for outcome in record.final_outcomes if outcome.verdict != verdict]
