"""Carrying placements and feature ids from one build to the next."""

from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from decided.features.model import UNPLACED, CodeChange, FeatureLog


def inherit(log: FeatureLog, changes: list[CodeChange]) -> None:
    """Give each change the placement that it had, or that what it came from had."""
    if not (old := log.absent | log.placements):
        return
    gone = log.placements.keys() - {change.key for change in changes}
    amended = {key.rpartition(":")[0]: key for key in gone if key.startswith("commit:")}
    log.placements = {}
    for change in changes:
        if change.key not in old and (earlier := amended.pop(change.key.rpartition(":")[0], None)):
            change.was += (earlier,)
        known = [old[key] for key in (change.key, *change.was) if key in old]
        # A guess from a title is dropped once the paths are known.
        known = [each for each in known if each.method != "title" or not change.paths]
        if known:
            best = next((each for each in known if each.pinned), known[0])
            log.placements[change.key] = replace(best, feature=log.survivors.get(best.feature, best.feature))
    log.absent = {key: placement for key, placement in old.items() if key not in log.placements}


def note_survivors(log: FeatureLog, before: dict[str, str], changes: Iterable[CodeChange]) -> None:
    """Redirect the id of a feature that has lost all its changes to the feature that got most of them."""
    alive = {placement.feature for placement in log.placements.values()}
    went: dict[str, Counter[str]] = {}
    for change in changes if before else ():
        if (now := log.placements.get(change.key)) and now.feature != UNPLACED:
            for old in {before.get(key, "") for key in (change.key, *change.was)} - alive:
                went.setdefault(old, Counter())[now.feature] += 1
    log.merge({old: went[old].most_common(1)[0][0] for old in went.keys() & log.features.keys()})
