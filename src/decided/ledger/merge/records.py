"""Three-way merges of the ledger's JSON: indexes, logs, details files and `meta.json`."""

import heapq
import json
from collections import Counter
from collections.abc import Iterable
from itertools import takewhile
from typing import Any, NamedTuple

import msgspec

from decided.core import ids
from decided.core.details import DETAIL_FIELDS, Detail
from decided.core.fold import fold
from decided.core.model import Entry
from decided.ledger.formats import details, index, log, loose
from decided.ledger.formats.details import ENTRY, HISTORY, Json

_OUTCOME_KEYS = ("status", "final_answer", "other_answer", "rationale", "resolved_at", "resolved_by")
_ABSENT: Any = object()


class MergedIndex(NamedTuple):
    top: Json
    """The index's keys other than its entries."""
    entries: list[Json]
    displaced: list[Json]
    """Entries with a rival outcome, for which the index has no room. Each needs its row in the log."""


def merge_indexes(base: Json, ours: Json, theirs: Json) -> MergedIndex:
    """A three-way merge of two indexes, by id. Raises `ValueError` on a bad entry."""
    old, mine, other = (_by_id(side.get("entries", [])) for side in (base, ours, theirs))
    kept, displaced = [], []
    for decision_id in mine | other:
        was, versions = old.get(decision_id, []), mine.get(decision_id, []) + other.get(decision_id, [])
        removed = decision_id not in mine or decision_id not in other
        if not (removed and all(stored in was for stored in versions)):
            winner, rivals = _merge_entry(was[0] if was else {}, versions)
            kept.append(winner)
            displaced += rivals
    top = merge_objects(*({**side, "entries": None} for side in (base, ours, theirs)))
    if None not in (ids := {ours.get("mission_id"), theirs.get("mission_id")}) and len(ids) > 1:
        # Both branches made the mission.
        kept = [stored | {"mission_id": top["mission_id"]} for stored in kept]
    return MergedIndex(top, kept, displaced)


def assemble_index(top: Json, stored: Iterable[Json]) -> bytes:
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


def entries_in(top: Json | None) -> list[Json]:
    """The well-formed entries of an index."""
    listed = top.get("entries") if top else None
    return list(filter(is_entry, listed)) if isinstance(listed, list) else []


def merge_logs(base: bytes, ours: bytes, theirs: bytes) -> bytes:
    """Merge two logs: their common start, then the other rows by time. Each side keeps its own order."""
    gone = removed_rows(base, ours, theirs)
    mine, other = (
        [line for line in log.lines(side) if line.strip() and line not in gone] for side in (ours, theirs)
    )
    shared = sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(mine, other, strict=False)))
    rest = heapq.merge(
        mine[shared:], _additional(other[shared:], mine[shared:]), key=lambda line: (log.time_of(line), line)
    )
    return b"".join(line + b"\n" for line in (*mine[:shared], *rest))


def removed_rows(base: bytes, ours: bytes, theirs: bytes) -> set[bytes]:
    """The lines that either side took out, as a revert does."""
    return set(log.lines(base)) - (set(log.lines(ours)) & set(log.lines(theirs)))


def merge_details(base: Json, ours: Json, theirs: Json) -> Json:
    """Merge three versions of a details file. Raises `ValueError` if an entry is malformed.

    An entry holds one answer, so a rival answer is kept in the history.
    """
    sides = base, ours, theirs
    merged = merge_objects(*map(loose.without_entry, sides))
    versions = [side[ENTRY] for side in (ours, theirs) if ENTRY in side]
    if len(versions) < 2 and all(_loose_part(side) in (_loose_part(base), {}) for side in (ours, theirs)):
        return merged  # One side packed the decision, and the other did not change it.
    # If a side packed the decision, its rows are missing because they moved, not because of a revert.
    logs = (b"".join(loose.rows(side if ENTRY in side else base)) for side in sides)
    entry, _ = _merge_entry(base.get(ENTRY) or {}, versions)
    return merged | {ENTRY: entry, HISTORY: loose.history_of(log.lines(merge_logs(*logs)))}


def is_details_of(decision_id: str, stored: Json) -> bool:
    """Whether the file is this decision's. Git can mistake two similar details files for a rename."""
    entry = stored.get(ENTRY, {"decision_id": decision_id})
    return isinstance(entry, dict) and entry.get("decision_id") == decision_id


def is_sound_details(decision_id: str, stored: Json) -> bool:
    """Whether a details file's entry is well-formed, and its entry and events belong to this decision."""
    if ENTRY not in stored:
        return HISTORY not in stored and stored.get("version") != details.LOOSE_VERSION
    events = filter(None, map(log.event_in, loose.rows(stored)))
    own = is_details_of(decision_id, stored) and all(event.decision_id == decision_id for event in events)
    return own and is_entry(stored[ENTRY]) and isinstance(stored.get(HISTORY, []), list)


def is_known_version(stored: Json) -> bool:
    return stored.get("version", 1) in (1, details.LOOSE_VERSION, details.RULES_VERSION)


def merge_objects(base: dict[str, Any], ours: dict[str, Any], theirs: dict[str, Any]) -> dict[str, Any]:
    """Merge JSON objects three ways. A change made by only one side is kept, and lists merge by item."""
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


def _merge_entry(base: Json, versions: list[Json]) -> tuple[Json, list[Json]]:
    """Merge the versions of one entry. Also returns the versions whose outcome lost and disagrees.

    The outcome merges as a whole, so that an answer never gets another's rationale. If several versions
    changed it, the furthest wins, and then the earliest.
    """
    # Sort, so that a tie has the same winner whichever branch is merged into the other.
    versions = sorted(versions, key=index.dump)
    changed = [stored for stored in versions if _outcome(stored) != _outcome(base)] or versions
    answers = {stored.get("final_answer") for stored in changed} - {base.get("final_answer")}
    if len(answers) < 2 and all(
        stored.get("resolved_at") == base.get("resolved_at", "") for stored in changed
    ):
        # The versions only correct the same outcome, so their corrections can be combined.
        changed = [_merge_keys(base, changed)]
    parsed = [as_entry(stored) for stored in changed]
    first = fold(parsed).entry
    rivals = [
        stored
        for stored, entry in zip(changed, parsed, strict=True)
        if entry.status.final and (entry.status, entry.final_answer) != (first.status, first.final_answer)
    ]
    asked = {key: value for key, value in _merge_keys(base, versions).items() if key not in _OUTCOME_KEYS}
    return asked | _outcome(changed[parsed.index(first)]), rivals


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


def _additional(lines: list[bytes], had: list[bytes]) -> Iterable[bytes]:
    """Yield the lines that `had` lacks. Repeats are counted, since another program may write a row twice."""
    spare = Counter(had)
    for line in lines:
        spare[line] -= 1
        if spare[line] < 0:
            yield line


def _loose_part(stored: Json) -> Json:
    return {key: stored[key] for key in (ENTRY, HISTORY) if key in stored}


def _merge_lists(base: list[Any], ours: list[Any], theirs: list[Any]) -> list[Any]:
    old, mine, other = ({_text(item): item for item in side} for side in (base, ours, theirs))
    removed = old.keys() - (mine.keys() & other.keys())
    return [item for text, item in sorted((mine | other).items()) if text not in removed]


def _text(value: object) -> str:
    return json.dumps(value, sort_keys=True)
