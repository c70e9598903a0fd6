"""Giving each group of changes its feature, with no model. Only new evidence moves what has a place."""

import math
import re
from collections import Counter
from collections.abc import Iterable

from decided.features.model import UNPLACED, Change, Log, Placement
from decided.features.replies import Method
from decided.features.topics import Topics, Vector

ALIKE = 0.5
_NOTABLE = 0.3
CHORE = re.compile(
    r"(?i)\W*(?:(?:chore|style|ci|build|deps)(?:\(.*?\))?!?:|bump|release|version|v?\d+\.\d|re?format|lint|"
    r"(?:up(?:date|grade)|pin) dep|initial commit)|.*\b(?:typos?|whitespace|spelling)\b"
)


class Profiles:
    """What each feature is about: the sum of its changes' topics."""

    def __init__(self) -> None:
        self._sums: dict[str, Vector] = {}
        self._squares: dict[str, float] = {}
        self._holders: dict[str, dict[str, None]] = {}
        """The features in which a topic has ever been notable."""

    def add(self, feature: str, vector: Vector) -> None:
        sums, square = self._sums.setdefault(feature, {}), self._squares.get(feature, 0)
        for topic, weight in vector.items():
            old = sums.get(topic, 0)
            sums[topic] = old + weight
            square += weight * (2 * old + weight)
            if weight >= _NOTABLE:
                self._holders.setdefault(topic, {})[feature] = None
        self._squares[feature] = square

    def likeness(self, vector: Vector) -> dict[str, float]:
        """The cosine with each feature that shares a notable topic."""
        scores: dict[str, float] = {}
        for topic, weight in vector.items():
            if weight < _NOTABLE and scores:
                break
            for feature in self._holders.get(topic, ()):
                if feature not in scores:
                    held = self._sums[feature].get
                    product = sum([each * held(name, 0) for name, each in vector.items()])
                    scores[feature] = product / math.sqrt(self._squares[feature])
        return scores

    def nearest(self, vector: Vector) -> str | None:
        """Of features that are as alike, the latest."""
        best, least = None, ALIKE
        for feature, score in self.likeness(vector).items():
            if score >= least:
                best, least = feature, score - 0.02
        return best


def inherit(log: Log, changes: Iterable[Change]) -> None:
    """Keep just these changes' placements. One that was a branch has that branch's."""
    old, log.placements = log.placements, {}
    for change in changes if old else ():
        known = [old[key] for key in (change.key, *change.was) if key in old]
        # A guess from a title is dropped once the paths are known.
        known = [each for each in known if each.method != "title" or not change.paths]
        if known:
            best = next((each for each in known if each.method == "person"), known[0])
            log.placements[change.key] = Placement(best.feature, best.method, best.reviewed)


def place(log: Log, groups: list[list[Change]], methods: dict[str, Method], topics: Topics) -> Profiles:
    profiles, waiting, chores = Profiles(), list[tuple[Change, list[Change]]](), []
    sizes = Counter(placement.feature for placement in log.placements.values())
    for group in groups:
        if sizes and (feature := _home(log, group, sizes)):
            _put(log, group, feature, methods)
            for change in group if feature != UNPLACED else ():
                profiles.add(feature, topics.of_changes([change]))
        else:
            waiting += [(change, group) for change in group]
    # In order of time, so that what a feature touched later does not draw what came before.
    for change, group in sorted(waiting, key=lambda pair: pair[0].started):
        vector = topics.of_changes([change])
        if change is group[0]:
            about, mission = (
                vector or topics.of_changes(group),
                next((each for each in group if each.mission), None),
            )
            feature = None if mission else profiles.nearest(about)
            if feature or mission or not _is_chore(group, about):
                _put(log, group, feature or log.found((mission or change).key), methods)
            else:
                chores.append(group)
        if placement := log.placements.get(change.key):
            profiles.add(placement.feature, vector)
    for group in chores:  # Its feature may have begun after it.
        if feature := profiles.nearest(topics.of_changes(group)):
            _put(log, group, feature, methods)
    return profiles


def note_survivors(log: Log, before: dict[str, str], changes: Iterable[Change]) -> None:
    """The id of a feature that has lost all its changes leads to where most of them went."""
    alive = {placement.feature for placement in log.placements.values()}
    went: dict[str, Counter[str]] = {}
    for change in changes if before else ():
        if (now := log.placements.get(change.key)) and now.feature != UNPLACED:
            for old in {before.get(key, "") for key in (change.key, *change.was)} - alive:
                went.setdefault(old, Counter())[now.feature] += 1
    for old in went.keys() & log.features.keys():
        log.merge(old, went[old].most_common(1)[0][0])


def _home(log: Log, group: list[Change], sizes: Counter[str]) -> str | None:
    """Where a person put one of the group, else where its mission is, else where its first change is."""
    placed = [(change, log.placements[change.key]) for change in group if change.key in log.placements]
    pinned = (placement.feature for _, placement in placed if placement.method == "person")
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
            usual: Method = "mission" if change.mission else "paths" if change.paths else "title"
            log.placements[change.key] = Placement(feature, methods.get(change.key, usual))


def _is_chore(group: list[Change], vector: Vector) -> bool:
    """Such a change may join a feature, but begins none."""
    if all(CHORE.match(change.title) or _only_tests(change) for change in group):
        return True
    return not vector and any(change.paths or change.number is None for change in group)


def _only_tests(change: Change) -> bool:
    return 0 < len(change.paths) <= 2 and all(re.match("tests?/", path) for path in change.paths)
