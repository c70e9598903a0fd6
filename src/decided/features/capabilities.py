"""Finding features by what changes say: one that adds a capability begins a feature, and others join it."""

from bisect import bisect, insort

from decided.features.model import ClosedTo, Clusters, Group
from decided.features.profiles import Profiles
from decided.features.terms import Terms
from decided.features.titles import Work

_DAY = 24 * 3600
_TO_JOIN_AS_A_CAPABILITY, _TO_JOIN, _TO_JOIN_AT_LAST = 0.45, 0.3, 0.22
"""The least fit with which a group joins a feature: if it adds a capability, if it does not, and on a second
try once every feature has begun."""
_NOTABLE, _MOST_HOLDERS = 0.2, 20
"""A term is compared only if it weighs this much in a change, and at most this many features have it."""
_SAME_DAY_BONUS = 0.5
"""The share by which a fit grows if the feature had another change at the same time. It halves in a day."""
_OF_THE_RUNNER_UP = 0.6
"""This share of the second best fit is taken off the best, so that a close call joins neither."""
_MOST_WEIGHED = 4
"""Only this many of the most similar features are weighed by time."""


def cluster(
    settled: Clusters, free: list[Group], closed_to: ClosedTo, terms: Terms
) -> tuple[Clusters, list[Group]]:
    """The free groups that begin a feature or join one, and then those that are left, oldest first."""
    features, waiting = _Features(terms, closed_to), []
    for name, groups in settled.items():
        for group in groups:
            features.learn(name, group)
    for group in free:
        if (kinds := set(map(terms.work, group))) == {Work.CHORE}:
            continue
        fit, name = features.best_fit(group)
        if Work.CAPABILITY in kinds:
            features.add(name if fit >= _TO_JOIN_AS_A_CAPABILITY else group[0].key, group)
        elif fit >= _TO_JOIN:
            features.add(name, group)
        else:
            waiting.append((group, (fit, name), features.groups_learnt))
    for group, first_try, learnt_by_then in waiting:
        fit, name = features.best_fit(group) if features.groups_learnt > learnt_by_then else first_try
        if fit >= _TO_JOIN_AT_LAST:
            features.found.setdefault(name, []).append(group)
    placed = {group[0] for groups in features.found.values() for group in groups}
    return features.found, [group for group in free if group[0] not in placed]


class _Features:
    def __init__(self, terms: Terms, closed_to: ClosedTo) -> None:
        self.found: Clusters = {}
        self.groups_learnt = 0
        self._terms, self._closed_to, self._profiles = terms, closed_to, Profiles(_NOTABLE, _MOST_HOLDERS)
        self._times: dict[str, list[int]] = {}

    def add(self, name: str, group: Group) -> None:
        self.found.setdefault(name, []).append(group)
        self.learn(name, group)

    def learn(self, name: str, group: Group) -> None:
        self.groups_learnt += 1
        for change in group:
            self._profiles.add(name, self._terms.of_group([change]))
            insort(self._times.setdefault(name, []), change.started)

    def best_fit(self, group: Group) -> tuple[float, str]:
        """How well the likeliest feature fits the group, less a part of the next one's fit, and its name."""
        alike = self._profiles.likeness(self._terms.of_group(group), self._closed_to(group))
        if not alike or max(alike.values()) * (1 + _SAME_DAY_BONUS) < _TO_JOIN_AT_LAST:
            return 0, ""
        at = group[0].started
        begun = [(likeness, name) for name, likeness in alike.items() if self._times[name][0] - _DAY <= at]
        fits = [(each * self._timeliness(name, at), name) for each, name in sorted(begun)[-_MOST_WEIGHED:]]
        (best, name), (second, _), *_ = *sorted(fits, reverse=True), (0, ""), (0, "")
        return best - _OF_THE_RUNNER_UP * second, name

    def _timeliness(self, name: str, at: int) -> float:
        """At least 1, and more the nearer this time is to another change of the feature."""
        times = self._times[name]
        after = bisect(times, at)
        gap = min(abs(at - time) for time in times[max(after - 1, 0) : after + 1])
        return 1 + _SAME_DAY_BONUS / (1 + gap / _DAY)
