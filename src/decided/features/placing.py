"""Placing the changes that no evidence ties to a feature: by capability, by likeness, or in an area.

A change that a person, the model or a mission placed stays where it is. The others are placed afresh in every
build: first by their words, and failing that by their paths.
"""

from bisect import bisect, insort
from collections import Counter
from collections.abc import Container

from decided.features.model import UNPLACED, ClosedTo, Clusters, FeatureLog, Group, Placement
from decided.features.profiles import ALIKE, Profiles
from decided.features.replies import Method
from decided.features.terms import Terms, Work
from decided.features.topics import Topics

_DAY = 24 * 3600
_TO_JOIN_AS_A_CAPABILITY, _TO_JOIN, _TO_JOIN_ON_RETRY = 0.45, 0.3, 0.22
"""The least fit with which a group joins a feature: if it adds a capability, if it does not, and on a second
try once every feature has begun."""
_NOTABLE, _MOST_HOLDERS = 0.2, 20
"""A term is compared only if it weighs this much in a change, and at most this many features have it."""
_SAME_DAY_BONUS = 0.5
"""The share by which a fit grows if the feature had another change at the same time. It halves in a day."""
_RUNNER_UP_SHARE = 0.6
"""This share of the second best fit is taken off the best, so that a close call joins neither."""
_MOST_WEIGHED = 4
"""Only this many of the most similar features are weighed by time."""


def place(log: FeatureLog, groups: list[Group], methods: dict[str, Method], topics: Topics) -> None:
    """Put each group into a feature or an area, if any fits. `methods` has the evidence for each change."""
    earlier = {key: placement.feature for key, placement in log.placements.items()}
    _forget_guesses(log)
    settled, free = Clusters(), []
    for group in groups:
        if feature := _settled_feature(log, group, earlier):
            _put(log, [group], feature, methods, "words")
            settled.setdefault(feature, []).append(group)
        else:
            free.append(group)
    settled.pop(UNPLACED, None)
    settled_areas = {feature: own for feature, own in settled.items() if log.features[feature].is_area}
    others = {feature: own for feature, own in settled.items() if feature not in settled_areas}
    terms = Terms(topics)
    corrected = log.corrected()

    def closed_to(group: Group) -> Container[str]:
        """Keep groups that had a place out of corrected features, so that a manual move draws in no more."""
        return corrected if corrected and any(change.key in earlier for change in group) else ()

    by_words, left = _cluster_by_capability(others, free, closed_to, terms)
    by_paths = _cluster_by_area(settled_areas, left, closed_to, topics, terms)
    new = {name: own for name, own in (by_words | by_paths).items() if name not in settled}
    ids = _inherited_ids(new, earlier, log.features.keys() - settled.keys())
    for name in new:
        ids[name] = ids.get(name) or log.create_feature(name)
        log.features[ids[name]].area = name in by_paths
    for name, own in (by_words | by_paths).items():
        _put(log, own, ids.get(name, name), methods, "paths" if name in by_paths else "words")


def _forget_guesses(log: FeatureLog) -> None:
    corrected = log.corrected() - {UNPLACED}
    log.placements = {
        key: each
        for key, each in log.placements.items()
        if each.pinned or each.reviewed or key.startswith("mission:") or each.feature in corrected
    }


def _settled_feature(log: FeatureLog, group: Group, earlier: dict[str, str]) -> str | None:
    """Return the group's fixed feature: a person's choice, else its mission's, else the model's choice."""
    if len(group) == 1 and group[0].key not in log.placements and not group[0].mission:
        return None
    placed = [(change, log.placements[change.key]) for change in group if change.key in log.placements]
    fixed = [each.feature for _, each in placed if each.pinned]
    fixed += [each.feature for change, each in placed if change.mission]
    if fixed:
        return fixed[0]
    if mission := next((change for change in group if change.mission), None):
        # A new mission takes over an earlier feature only if all of that feature's changes are in the group.
        own = Counter(earlier[change.key] for change in group if change.key in earlier)
        sizes = Counter(earlier.values()) if own else own
        whole = (each for each, count in own.items() if count == sizes[each] and each != UNPLACED)
        return next(whole, None) or log.create_feature(mission.key)
    chosen = [each.feature for _, each in placed]
    return next((each for each in chosen if each != UNPLACED), next(iter(chosen), None))


def _inherited_ids(clusters: Clusters, earlier: dict[str, str], vacant: set[str]) -> dict[str, str]:
    """Give each cluster the id of the earlier feature that it shares most changes with, if still vacant."""
    shared = Counter(
        (name, earlier[change.key])
        for name, groups in (clusters.items() if earlier else ())
        for group in groups
        for change in group
        if earlier.get(change.key) in vacant
    )
    heirs: dict[str, str] = {}
    for (name, feature), _ in shared.most_common():
        if name not in heirs and feature in vacant:
            heirs[name] = feature
            vacant.remove(feature)
    return heirs


def _put(
    log: FeatureLog, groups: list[Group], feature: str, methods: dict[str, Method], usual: Method
) -> None:
    for change in (change for group in groups for change in group):
        old = log.placements.get(change.key)
        if (
            old is None
            or old.feature != feature
            or (old.method in ("words", "paths") and change.key in methods)
        ):
            own: Method = "mission" if change.mission else usual if change.paths else "title"
            log.placements[change.key] = Placement(feature, methods.get(change.key, own))


def _cluster_by_capability(
    settled: Clusters, free: list[Group], closed_to: ClosedTo, terms: Terms
) -> tuple[Clusters, list[Group]]:
    """Cluster the free groups into features. Also return the groups that are left over, oldest first."""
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
        if fit >= _TO_JOIN_ON_RETRY:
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
        """Return the best feature's fit, reduced by a share of the runner-up's, and that feature's name."""
        alike = self._profiles.likeness(self._terms.of_group(group), self._closed_to(group))
        if not alike or max(alike.values()) * (1 + _SAME_DAY_BONUS) < _TO_JOIN_ON_RETRY:
            return 0, ""
        at = group[0].started
        begun = [(likeness, name) for name, likeness in alike.items() if self._times[name][0] - _DAY <= at]
        fits = [(each * self._timeliness(name, at), name) for each, name in sorted(begun)[-_MOST_WEIGHED:]]
        (best, name), (second, _), *_ = *sorted(fits, reverse=True), (0, ""), (0, "")
        return best - _RUNNER_UP_SHARE * second, name

    def _timeliness(self, name: str, at: int) -> float:
        """Return a factor of at least 1, which grows as `at` nears another change of the feature."""
        times = self._times[name]
        after = bisect(times, at)
        gap = min(abs(at - time) for time in times[max(after - 1, 0) : after + 1])
        return 1 + _SAME_DAY_BONUS / (1 + gap / _DAY)


def _cluster_by_area(
    settled: Clusters, free: list[Group], closed_to: ClosedTo, topics: Topics, terms: Terms
) -> Clusters:
    """Cluster the free groups into areas. A chore may join an area, but never begins one."""
    profiles, found = Profiles(), Clusters()
    homes = {group[0]: name for name, groups in settled.items() for group in groups}
    chores = {group[0]: group for group in free if {*map(terms.work, group)} == {Work.CHORE}}
    others = [group for groups in (*settled.values(), free) for group in groups if group[0] not in chores]
    # Go in order of time, so that a change is compared only with what each area was by then.
    waiting = [(change, group) for group in others for change in group]
    for change, group in sorted(waiting, key=lambda pair: pair[0].started):
        vector = topics.of_changes([change])
        if group[0] not in homes:
            nearest = profiles.nearest(vector or topics.of_changes(group), closed_to(group))
            homes[change] = nearest or change.key
            found.setdefault(homes[change], []).append(group)
        profiles.add(homes[group[0]], vector)
    guessed = [name for name, own in found.items() if name not in settled and max(map(len, own)) == 1]
    _join_alike(found, guessed, profiles)
    for group in chores.values():
        if nearest := profiles.nearest(topics.of_changes(group), closed_to(group)):
            found.setdefault(nearest, []).append(group)
    return {name: own for name, own in found.items() if name in settled or not _is_a_lone_fix(own, terms)}


def _is_a_lone_fix(groups: list[Group], terms: Terms) -> bool:
    [change, *_] = groups[0]
    is_alone = len(groups) == len(groups[0]) == 1
    return (
        is_alone
        and change.state == "merged"
        and terms.work(change) is Work.FOLLOW_UP
        and not terms.adds_a_file(change)
    )


def _join_alike(found: Clusters, oldest_first: list[str], profiles: Profiles) -> None:
    """Merge areas that began apart, if later changes show that their files change together."""
    ages = {name: age for age, name in enumerate(oldest_first)}
    for name in reversed(oldest_first):
        alike = profiles.likeness(profiles.of(name)) | dict.fromkeys(profiles.owner(name), 1.0)
        if others := [
            each for each, score in alike.items() if score >= ALIKE and each in ages and each != name
        ]:
            survivor, merged = sorted([name, max(others, key=alike.__getitem__)], key=ages.__getitem__)
            profiles.merge(merged, survivor)
            found[survivor] += found.pop(merged)
