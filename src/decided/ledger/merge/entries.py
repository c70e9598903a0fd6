"""Merging indexes."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import msgspec

from decided.core import ids
from decided.core.fold import fold
from decided.core.model import Entry
from decided.ledger.formats import index
from decided.ledger.merge import values

Json = dict[str, Any]
_OUTCOME_KEYS = ("status", "final_answer", "other_answer", "rationale", "resolved_at", "resolved_by")


class Merged(NamedTuple):
    top: Json
    """The index's keys other than its entries."""
    entries: list[Json]
    displaced: list[Json]
    """Entries with a rival outcome, for which the index has no room. Each needs its row in the log."""


def merge(base: Json, ours: Json, theirs: Json) -> Merged:
    """A three-way merge of two indexes, by id. Raises `ValueError` on a bad entry."""
    old, mine, other = (_by_id(side.get("entries", [])) for side in (base, ours, theirs))
    kept, displaced = [], []
    for decision_id in mine | other:
        was, versions = old.get(decision_id, []), mine.get(decision_id, []) + other.get(decision_id, [])
        removed = decision_id not in mine or decision_id not in other
        if not (removed and all(stored in was for stored in versions)):
            winner, rivals = merge_entry(was[0] if was else {}, versions)
            kept.append(winner)
            displaced += rivals
    top = values.merge_objects(*({**side, "entries": None} for side in (base, ours, theirs)))
    if None not in (ids := {ours.get("mission_id"), theirs.get("mission_id")}) and len(ids) > 1:
        # Both branches made the mission.
        kept = [stored | {"mission_id": top["mission_id"]} for stored in kept]
    return Merged(top, kept, displaced)


def merge_entry(base: Json, versions: list[Json]) -> tuple[Json, list[Json]]:
    """Merge the versions of one entry. Also returns the versions whose outcome lost and disagrees.

    The outcome merges as a whole, so that an answer never gets another's rationale. If several versions
    changed it, the furthest wins, and then the earliest.
    """
    versions = sorted(
        versions, key=index.dump
    )  # Sort, so that a tie has the same winner whichever branch is merged into the other.
    changed = [stored for stored in versions if _outcome(stored) != _outcome(base)] or versions
    answers = {stored.get("final_answer") for stored in changed} - {base.get("final_answer")}
    if len(answers) < 2 and all(
        stored.get("resolved_at") == base.get("resolved_at", "") for stored in changed
    ):
        changed = [
            _merge_keys(base, changed)
        ]  # The versions only correct the same outcome, so their corrections can be combined.
    parsed = [as_entry(stored) for stored in changed]
    first = fold(parsed).entry
    rivals = [
        stored
        for stored, entry in zip(changed, parsed, strict=True)
        if entry.status.final and (entry.status, entry.final_answer) != (first.status, first.final_answer)
    ]
    asked = {key: value for key, value in _merge_keys(base, versions).items() if key not in _OUTCOME_KEYS}
    return asked | _outcome(changed[parsed.index(first)]), rivals


def assemble(top: Json, stored: Iterable[Json]) -> bytes:
    ordered = sorted(stored, key=lambda item: index.ORDER(as_entry(item)))
    return index.assemble(top, [index.dump(item) for item in ordered])


def as_entry(stored: object) -> Entry:
    try:
        return msgspec.convert(stored, Entry)
    except msgspec.ValidationError as error:
        raise ValueError(str(error)) from None


def is_entry(stored: object) -> bool:
    try:
        return ids.is_file_safe(as_entry(stored).decision_id)
    except ValueError:
        return False


def listed_in(top: Json | None) -> list[Json]:
    """The well-formed entries of an index."""
    listed = top.get("entries") if top else None
    return list(filter(is_entry, listed)) if isinstance(listed, list) else []


def _by_id(stored: object) -> dict[str, list[Json]]:
    if not isinstance(stored, list):
        raise ValueError("the entries are not a list")
    grouped: dict[str, list[Json]] = {}
    for item in stored:
        grouped.setdefault(as_entry(item).decision_id, []).append(item)
    return grouped


def _outcome(stored: Json) -> Json:
    return {key: stored[key] for key in _OUTCOME_KEYS if key in stored}


def _merge_keys(base: Json, versions: list[Json]) -> Json:
    """For each key, take the value from the first version that changed it."""
    merged = versions[0].copy()
    for stored in reversed(versions):
        merged |= {key: value for key, value in stored.items() if key not in base or base[key] != value}
    return {key: value for key, value in merged.items() if key not in base or _kept(key, base, versions)}


def _kept(key: str, base: Json, versions: list[Json]) -> bool:
    held = [stored[key] for stored in versions if key in stored]
    return len(held) == len(versions) or any(value != base[key] for value in held)
