"""Giving each group of changes its feature, with no model. Only new evidence moves what has a place."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import repeat

from msgspec.structs import replace

from decided.features.model import UNPLACED, Change, Log, Placement
from decided.features.profiles import ALIKE, Profiles
from decided.features.replies import Method
from decided.features.topics import Topics, Vector

CHORE = re.compile(
    r"(?i)\W*(?:(?:chore|style|ci|build|deps)(?:\(.*?\))?!?:|bump|release|version|v?\d+\.\d|re?format|lint|"
    r"(?:up(?:date|grade)|pin) dep|initial commit)|.*\b(?:typos?|whitespace|spelling)\b"
)


def inherit(log: Log, changes: list[Change]) -> None:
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


def place(log: Log, groups: list[list[Change]], methods: dict[str, Method], topics: Topics) -> Profiles:
    profiles, waiting, chores = Profiles(), list[tuple[Change, list[Change]]](), []
    misread = _misread(log, groups, topics)
    sizes = Counter(placement.feature for placement in log.placements.values())
    vacant = set(misread.values()) - sizes.keys()
    for group in groups:
        if sizes and (feature := _home(log, group, sizes)):
            _put(log, group, feature, methods)
            for change in group if feature != UNPLACED else ():
                profiles.add(feature, topics.of_changes([change]))
        else:
            waiting += zip(group, repeat(group))
    # In order of time, so that what a feature touched later does not draw what came before.
    for change, group in sorted(waiting, key=lambda pair: pair[0].started):
        vector = topics.of_changes([change])
        if change is group[0]:
            about = vector or topics.of_changes(group)
            mission = next((each for each in group if each.mission), None) if change.key in methods else None
            mission = change if change.state == "planned" else mission
            feature = None if mission else profiles.nearest(about)
            if feature or mission or not _is_chore(group, about):
                if feature is None and misread.get(change.key) in vacant:
                    vacant.remove(feature := misread[change.key])
                _put(log, group, feature or log.found((mission or change).key), methods)
            else:
                chores.append(group)
        if placement := log.placements.get(change.key):
            placement.topic = next(iter(vector), None)
            profiles.add(placement.feature, vector)
    for group in chores:  # Its feature may have begun after it.
        if feature := profiles.nearest(topics.of_changes(group)):
            _put(log, group, feature, methods)
    _join_alike(log, profiles, first_build=not sizes)
    return profiles


def _misread(log: Log, groups: list[list[Change]], topics: Topics) -> dict[str, str]:
    """Take out what was placed by a topic that has turned out to be none. Returns where it was."""
    taken = {}
    for change in (group[0] for group in groups if len(group) == 1) if log.placements else ():
        old = log.placements.get(change.key)
        if old and _is_a_guess(old) and old.topic and old.topic not in topics.of_changes([change]):
            taken[change.key] = log.placements.pop(change.key).feature
    return taken


def _join_alike(log: Log, profiles: Profiles, *, first_build: bool) -> None:
    """Two features may begin apart, and only later changes show that their files go together."""
    guessed = {placement.feature for placement in log.placements.values()}
    guessed -= {each.feature for each in log.placements.values() if not _is_a_guess(each)}
    ages = {feature: age for age, feature in enumerate(log.features) if feature in guessed}
    merges = {}
    for feature in reversed(ages):
        alike = profiles.likeness(profiles.of(feature))
        # In a later build, the features that were just begun have too few changes for the looser test.
        alike |= dict.fromkeys(profiles.owner(feature, if_only_other=first_build), 1.0)
        if others := [
            each for each, score in alike.items() if score >= ALIKE and each in ages and each != feature
        ]:
            survivor, merged = sorted([feature, max(others, key=alike.__getitem__)], key=ages.__getitem__)
            profiles.merge(merged, survivor)
            merges[merged] = survivor
    log.merge(merges)


def _is_a_guess(placement: Placement) -> bool:
    return placement.method == "paths" and not placement.reviewed


def note_survivors(log: Log, before: dict[str, str], changes: Iterable[Change]) -> None:
    """The id of a feature that has lost all its changes leads to where most of them went."""
    alive = {placement.feature for placement in log.placements.values()}
    went: dict[str, Counter[str]] = {}
    for change in changes if before else ():
        if (now := log.placements.get(change.key)) and now.feature != UNPLACED:
            for old in {before.get(key, "") for key in (change.key, *change.was)} - alive:
                went.setdefault(old, Counter())[now.feature] += 1
    log.merge({old: went[old].most_common(1)[0][0] for old in went.keys() & log.features.keys()})


def _home(log: Log, group: list[Change], sizes: Counter[str]) -> str | None:
    """Where a person put one of the group, else where its mission is, else where its first change is."""
    placed = [(change, log.placements[change.key]) for change in group if change.key in log.placements]
    pinned = (placement.feature for _, placement in placed if placement.pinned)
    if feature := next(pinned, None) or next(
        (each.feature for change, each in placed if change.mission), None
    ):
        return feature
    own = Counter(placement.feature for _, placement in placed)
    if any(
        change.mission for change in group
    ):  # A new mission takes over only a feature that is all its own.
        return next((each for each, count in own.items() if count == sizes[each] and each != UNPLACED), None)
    return next((each for each in own if each != UNPLACED), next(iter(own), None))


def _put(log: Log, group: list[Change], feature: str, methods: dict[str, Method]) -> None:
    for change in group:
        old = log.placements.get(change.key)
        if old is None or old.feature != feature or (old.method == "paths" and change.key in methods):
            usual: Method = "paths" if change.paths else "mission" if change.mission else "title"
            log.placements[change.key] = Placement(feature, methods.get(change.key, usual))


def _is_chore(group: list[Change], vector: Vector) -> bool:
    """Such a change may join a feature, but begins none."""
    if all(CHORE.match(change.title) or _only_tests(change) for change in group):
        return True
    return not vector and any(change.paths or change.number is None for change in group)


def _only_tests(change: Change) -> bool:
    return 0 < len(change.paths) <= 2 and all(re.match("tests?/", path) for path in change.paths)
