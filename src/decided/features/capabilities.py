"""Finding features by what changes say: one that adds a capability begins a feature, and others join it."""

from bisect import bisect, insort

from decided.features.model import ClosedTo, Clusters, Group
from decided.features.profiles import Profiles
from decided.features.terms import Terms
from decided.features.titles import Work

_DAY = 24 * 3600
_TO_JOIN_AS_A_CAPABILITY, _TO_JOIN, _TO_JOIN_AT_LAST = 0.45, 0.3, 0.22
"""The least fit with which a group joins a feature. At last, the features have all their other changes."""
_NOTABLE, _MOST_HOLDERS = 0.2, 20
_SAME_DAY_BONUS, _OF_THE_RUNNER_UP, _MOST_WEIGHED = 0.5, 0.6, 4


def cluster(
    settled: Clusters, free: list[Group], closed_to: ClosedTo, terms: Terms
) -> tuple[Clusters, list[Group]]:
    """The free groups that begin a feature or join one, and then those that are left, oldest first."""
    features, waiting = _Features(terms, closed_to), list[Group]()
    for name, groups in settled.items():
        for group in groups:
            features.learn(name, group)
    for group in free:
        kinds = set(map(terms.work, group))
        if Work.CAPABILITY in kinds:
            features.add(features.fitting(group, _TO_JOIN_AS_A_CAPABILITY) or group[0].key, group)
        elif kinds != {Work.CHORE} and (fitting := features.fitting(group, _TO_JOIN)):
            features.add(fitting, group)
        elif kinds != {Work.CHORE}:
            waiting.append(group)
    for group in waiting:
        if fitting := features.fitting(group, _TO_JOIN_AT_LAST):
            features.found.setdefault(fitting, []).append(group)
    placed = {group[0] for groups in features.found.values() for group in groups}
    return features.found, [group for group in free if group[0] not in placed]


class _Features:
    def __init__(self, terms: Terms, closed_to: ClosedTo) -> None:
        self.found: Clusters = {}
        self._terms, self._closed_to, self._profiles = terms, closed_to, Profiles(_NOTABLE, _MOST_HOLDERS)
        self._times: dict[str, list[int]] = {}

    def add(self, name: str, group: Group) -> None:
        self.found.setdefault(name, []).append(group)
        self.learn(name, group)

    def learn(self, name: str, group: Group) -> None:
        for change in group:
            self._profiles.add(name, self._terms.of_group([change]))
            insort(self._times.setdefault(name, []), change.started)

    def fitting(self, group: Group, least: float) -> str | None:
        """The feature that is most like the group, if by enough, and clearly more than the next."""
        alike = self._profiles.likeness(self._terms.of_group(group), self._closed_to(group))
        if not alike or max(alike.values()) * (1 + _SAME_DAY_BONUS) < least:
            return None
        at = group[0].started
        begun = [(likeness, name) for name, likeness in alike.items() if self._times[name][0] - _DAY <= at]
        fits = [(each * self._timeliness(name, at), name) for each, name in sorted(begun)[-_MOST_WEIGHED:]]
        (best, name), (second, _), *_ = *sorted(fits, reverse=True), (0, ""), (0, "")
        return name if best - _OF_THE_RUNNER_UP * second >= least else None

    def _timeliness(self, name: str, at: int) -> float:
        """At least 1, and more the nearer this time is to another change of the feature."""
        times = self._times[name]
        after = bisect(times, at)
        gap = min(abs(at - time) for time in times[max(after - 1, 0) : after + 1])
        return 1 + _SAME_DAY_BONUS / (1 + gap / _DAY)
