"""Merging details files, with the entry and the history of a loose decision."""

from decided.ledger.formats import details, log, loose
from decided.ledger.formats.details import ENTRY, HISTORY, Json
from decided.ledger.merge import entries, rows, values


def merge(base: Json, ours: Json, theirs: Json) -> Json:
    """Merge three versions of a details file. Raises `ValueError` if an entry is malformed.

    An entry holds one answer, so a rival answer is kept in the history.
    """
    sides = base, ours, theirs
    merged = values.merge_objects(*map(loose.without_entry, sides))
    versions = [side[ENTRY] for side in (ours, theirs) if ENTRY in side]
    if len(versions) < 2 and all(_loose_part(side) in (_loose_part(base), {}) for side in (ours, theirs)):
        return merged  # One side packed the decision, and the other did not change it.
    # If a side packed the decision, its rows are missing because they moved, not because of a revert.
    logs = (b"".join(loose.rows(side if ENTRY in side else base)) for side in sides)
    entry, _ = entries.merge_entry(base.get(ENTRY) or {}, versions)
    return merged | {ENTRY: entry, HISTORY: loose.history_of(log.lines(rows.merge(*logs)))}


def is_of(decision_id: str, stored: Json) -> bool:
    """Whether the file is this decision's.

    Details files look so alike that git can mistake one for a rename.
    """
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
