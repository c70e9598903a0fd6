"""Giving each group of changes a feature, with no model. A placed change moves only on new evidence."""

import re
from collections import Counter

from decided.features.model import UNPLACED, CodeChange, FeatureLog, Placement
from decided.features.profiles import ALIKE, Profiles
from decided.features.replies import Method
from decided.features.topics import Topics, Vector

CHORE = re.compile(
    r"(?i)\W*(?:(?:chore|style|ci|build|deps)(?:\(.*?\))?!?:|(?:bump|reformat|lint|initial commit)\b"
    r"|(?:(?:release|version) )?v?\d+\.\d|(?:release|format)\W*$|(?:up(?:date|grade)|pin) dep)"
    r"|.*\b(?:typos?|whitespace)\b"
)


def place(
    log: FeatureLog, groups: list[list[CodeChange]], methods: dict[str, Method], topics: Topics
) -> Profiles:
    """Put each group of changes into a feature, and return the features' profiles."""
    profiles, chores = Profiles(), []
    misread = _unplace_outdated_guesses(log, groups, topics)
    occupied = {placement.feature for placement in log.placements.values()}
    vacant = set(misread.values()) - occupied
    new_groups = _keep_earlier_places(log, groups, methods, topics, profiles)
    waiting = [(change, group) for group in new_groups for change in group]
    # Go in order of time, so that a change is compared only with what each feature was by then.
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
                _put(log, group, feature or log.create_feature((mission or change).key), methods)
            else:
                chores.append(group)
        if placement := log.placements.get(change.key):
            placement.topic = next(iter(vector), None)
            profiles.add(placement.feature, vector)
    for group in chores:  # Chores go last, since a chore's feature may have begun after it.
        if feature := profiles.nearest(topics.of_changes(group)):
            _put(log, group, feature, methods)
    _join_alike(log, profiles, first_build=not occupied)
    return profiles


def _keep_earlier_places(
    log: FeatureLog,
    groups: list[list[CodeChange]],
    methods: dict[str, Method],
    topics: Topics,
    profiles: Profiles,
) -> list[list[CodeChange]]:
    """Put each group that an earlier build placed into the same feature, and return the other groups."""
    sizes = Counter(placement.feature for placement in log.placements.values())
    new_groups = []
    for group in groups:
        if sizes and (feature := _earlier_feature(log, group, sizes)):
            _put(log, group, feature, methods)
            for change in group if feature != UNPLACED else ():
                profiles.add(feature, topics.of_changes([change]))
        else:
            new_groups.append(group)
    return new_groups


def _unplace_outdated_guesses(
    log: FeatureLog, groups: list[list[CodeChange]], topics: Topics
) -> dict[str, str]:
    """Remove placements made from a name that is no longer a topic. Returns each change's old feature."""
    taken = {}
    for change in (group[0] for group in groups if len(group) == 1) if log.placements else ():
        old = log.placements.get(change.key)
        if old and _is_a_guess(old) and old.topic and old.topic not in topics.of_changes([change]):
            taken[change.key] = log.placements.pop(change.key).feature
    return taken


def _join_alike(log: FeatureLog, profiles: Profiles, *, first_build: bool) -> None:
    """Merge features that began apart, if later changes show that their files change together."""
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


def _earlier_feature(log: FeatureLog, group: list[CodeChange], sizes: Counter[str]) -> str | None:
    """The feature that a person put one of the group in, or else its mission's, or its first change's."""
    placed = [(change, log.placements[change.key]) for change in group if change.key in log.placements]
    fixed = [each.feature for _, each in placed if each.pinned]
    fixed += [each.feature for change, each in placed if change.mission]
    if fixed:
        return fixed[0]
    own = Counter(placement.feature for _, placement in placed)
    if any(change.mission for change in group):
        # A new mission takes over only a feature that is all its own.
        return next((each for each, count in own.items() if count == sizes[each] and each != UNPLACED), None)
    return next((each for each in own if each != UNPLACED), next(iter(own), None))


def _put(log: FeatureLog, group: list[CodeChange], feature: str, methods: dict[str, Method]) -> None:
    for change in group:
        old = log.placements.get(change.key)
        if old is None or old.feature != feature or (old.method == "paths" and change.key in methods):
            usual: Method = "paths" if change.paths else "mission" if change.mission else "title"
            log.placements[change.key] = Placement(feature, methods.get(change.key, usual))


def _is_chore(group: list[CodeChange], vector: Vector) -> bool:
    """Whether a group is routine work, which may join a feature but never starts one."""
    if all(CHORE.match(change.title) or _only_tests(change) for change in group):
        return True
    return not vector and any(change.paths or change.number is None for change in group)


def _only_tests(change: CodeChange) -> bool:
    return 0 < len(change.paths) <= 2 and all(re.match("tests?/", path) for path in change.paths)
