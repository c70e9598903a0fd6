"""Getting a damaged or conflicted index's entries back, without guessing which text belongs to which id."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from decided.ledger.formats import index
from decided.ledger.formats.details import Json
from decided.ledger.merge import conflicts, entries
from decided.ledger.mission import DECISIONS, INDEX, Mission
from decided.ledger.repair import git_copies
from decided.ledger.repair.salvage import joined, object_in
from decided.ledger.repair.witnesses import Witnesses


def rebuild(mission: Mission, path: Path, data: bytes, witnesses: Witnesses) -> bytes:
    """An index with each entry that is known exactly, rivals included.

    Those come from git's copies, or from the remains where the log or the page confirms them. Any other
    decision is left out, and comes back from its events or its page.
    """

    def whole(copy: bytes) -> Json | None:
        top = conflicts.whole_object(copy)
        listed = entries.listed_in(top)
        complete = top is not None and top.get("entries") == listed
        return top if complete and not witnesses.find_mixed(list(map(entries.as_entry, listed))) else None

    if top := whole(data):  # It was only saved in another encoding.
        return _assembled(mission, top, top["entries"])
    versions = conflicts.versions(data)
    remains = [
        item
        for version in versions
        for item in _fragments(version)
        if witnesses.confirm(entries.as_entry(item))
    ]
    sides = git_copies.last_whole(path.parents[1], f"{DECISIONS}/{INDEX}", lambda copy: bool(whole(copy)))
    tops = [whole(side) or {} for side in sides or (b"", b"", b"")]
    merged = entries.merge(*tops)
    # A decision that has no page, no event and no trace in the remains was removed on purpose.
    named = {each.decode() for each in re.findall(rb'"decision_id": "([\w-]*)"', data)}
    from_git = [
        item
        for item in (*merged.entries, *merged.displaced)
        if item["decision_id"] in named or witnesses.know(item["decision_id"])
    ]
    if sides and sides.differ:  # The remains are of these sides, and may hold what one of them reverted.
        found = from_git + _without(remains, [item for top in tops for item in entries.listed_in(top)])
    else:  # The remains are newer than git's copy.
        found = remains + _without(from_git, remains)
    top = joined(side | {"entries": None} for side in (merged.top, *filter(None, map(object_in, versions))))
    return _assembled(mission, top, found)


def _assembled(mission: Mission, top: Json, found: list[Json]) -> bytes:
    if len({item.get("mission_id") for item in found} - {None}) > 1:  # Both branches made the mission.
        found = [item | {"mission_id": mission.mission_id} for item in found]
    unique = {index.dump(item): item for item in found}.values()
    return entries.assemble(top | {"mission_id": mission.mission_id, "version": 1}, unique)


def _without(items: list[Json], others: list[Json]) -> list[Json]:
    taken = {other["decision_id"] for other in others}
    return [item for item in items if item["decision_id"] not in taken]


def _fragments(data: bytes) -> Iterator[Json]:
    """The entries that still stand whole, each with its own keys once, in an index that is damaged."""
    yield from entries.listed_in(conflicts.whole_object(data))
    decoder = json.JSONDecoder(object_pairs_hook=conflicts.refuse_repeated_keys)
    for chunk in re.split(r"(?m)^ {4}(?=\{)", data.decode(errors="replace")):
        with suppress(ValueError, RecursionError):
            item, _ = decoder.raw_decode(chunk)
            if entries.is_entry(item):
                yield item
