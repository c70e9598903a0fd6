"""Merging details files, with the entry and the history of a loose decision."""

from decided.ledger.formats import details, log, loose
from decided.ledger.formats.details import ENTRY, HISTORY, Json
from decided.ledger.merge import entries, rows, values


def merge(base: Json, ours: Json, theirs: Json) -> Json:
    """Raises `ValueError` on a bad entry. An answer that the entry has no room for stays in the history."""
    sides = base, ours, theirs
    merged = values.merge_objects(*map(loose.without_entry, sides))
    versions = [side[ENTRY] for side in (ours, theirs) if ENTRY in side]
    if len(versions) < 2 and all(_loose_part(side) in (_loose_part(base), {}) for side in (ours, theirs)):
        return merged  # One side packed the decision, and the other did not change it.
    # A side that packed the decision has moved its rows, not taken them back.
    logs = (b"".join(loose.rows(side if ENTRY in side else base)) for side in sides)
    entry, _ = entries.merge_entry(base.get(ENTRY) or {}, versions)
    return merged | {ENTRY: entry, HISTORY: loose.history_of(log.lines(rows.merge(*logs)))}


def is_of(decision_id: str, stored: Json) -> bool:
    """False for another decision's file, which git may take for this one renamed since they look so alike."""
    entry = stored.get(ENTRY, {"decision_id": decision_id})
    return isinstance(entry, dict) and entry.get("decision_id") == decision_id


def is_sound(decision_id: str, stored: Json) -> bool:
    """Whether its entry is well-formed, and both that and its events are this decision's."""
    if ENTRY not in stored:
        return HISTORY not in stored and stored.get("version") != details.LOOSE_VERSION
    events = filter(None, map(log.event_in, loose.rows(stored)))
    own = is_of(decision_id, stored) and all(event.decision_id == decision_id for event in events)
    return own and entries.is_entry(stored[ENTRY]) and isinstance(stored.get(HISTORY, []), list)


def is_known_version(stored: Json) -> bool:
    return stored.get("version", 1) in (1, details.LOOSE_VERSION)


def _loose_part(stored: Json) -> Json:
    return {key: stored[key] for key in (ENTRY, HISTORY) if key in stored}
