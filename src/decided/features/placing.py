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
_TO_JOIN_AS_A_CAPABILITY, _TO_JOIN = 0.45, 0.25
"""The least fit with which a group joins a feature: if it adds a capability, and if it does not."""
_NOTABLE, _MOST_HOLDERS = 0.2, 20
"""A term is compared only if it weighs this much in a change, and at most this many features have it."""
_RUNNER_UP_SHARE = 0.6
"""This share of the second best fit is taken off the best, so that a close call joins neither."""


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

    by_words, left = _cluster_by_capability(others, free, closed_to, topics, terms)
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
    settled: Clusters, free: list[Group], closed_to: ClosedTo, topics: Topics, terms: Terms
) -> tuple[Clusters, list[Group]]:
    """Cluster the free groups into features. Also return the groups that are left over, oldest first.

    Only capabilities shape a feature, so a fix that joins it cannot draw in others that are like the fix.
    """
    features, found, left = _Features(topics, terms), Clusters(), []
    for name, groups in settled.items():
        for group in groups:
            features.learn(name, group)
    adding = {group[0]: group for group in free if Work.CAPABILITY in map(terms.work, group)}
    for first, group in adding.items():
        name = features.best_fit(group, _TO_JOIN_AS_A_CAPABILITY, closed_to(group)) or first.key
        found.setdefault(name, []).append(group)
        features.learn(name, group)
    for group in (group for group in free if group[0] not in adding):
        may_join = (found or settled) and set(map(terms.work, group)) != {Work.CHORE}
        if may_join and (joined := features.best_fit(group, _TO_JOIN, closed_to(group))):
            found.setdefault(joined, []).append(group)
        else:
            left.append(group)
    return found, left


class _Features:
    def __init__(self, topics: Topics, terms: Terms) -> None:
        self._topics, self._terms, self._profiles = topics, terms, Profiles(_NOTABLE, _MOST_HOLDERS)
        self._times: dict[str, list[int]] = {}
        self._touched: dict[str, set[str]] = {}
        self._owners: dict[str, str] = {}
        """For a topic, the feature that began it, unless another feature is also mainly about it."""

    def learn(self, name: str, group: Group) -> None:
        if name not in self._times:
            lead = self._topics.leading(group)
            self._owners[lead] = name if self._topics.begun_by.get(lead) in group else ""
        for change in group:
            self._profiles.add(name, self._terms.of_group([change]))
            self._touched.setdefault(name, set()).update(self._topics.of_changes([change]))
            insort(self._times.setdefault(name, []), change.started)

    def best_fit(self, group: Group, least: float, closed: Container[str]) -> str | None:
        """Return a clearly nearest feature, else the owner of the group's topic if its titles say little."""
        alike, at = self._profiles.likeness(self._terms.of_group(group), closed), group[0].started
        begun = [name for name in alike if self._times[name][0] - _DAY <= at]
        fits = [(alike[name] * self._nearness(name, group), name) for name in begun]
        (best, name), (second, _), *_ = *sorted(fits, reverse=True), (0, ""), (0, "")
        if best - _RUNNER_UP_SHARE * second >= least:
            return name
        owner = self._owners.get(self._topics.leading(group))
        return owner if owner and owner not in closed and all(map(self._terms.says_little, group)) else None

    def _nearness(self, name: str, group: Group) -> float:
        """Return a factor: up to 2 near the time of a feature's change, and halved if they share no topic."""
        times, at = self._times[name], group[0].started
        after = bisect(times, at)
        gap = min(abs(at - time) for time in times[max(after - 1, 0) : after + 1])
        elsewhere = self._touched[name].isdisjoint(self._topics.of_changes(group))
        return (1 + 1 / (1 + gap / _DAY)) / (2 if elsewhere else 1)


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
    return {n: own for n, own in found.items() if n in settled or not _is_a_lone_fix(own, topics, terms)}


def _is_a_lone_fix(groups: list[Group], topics: Topics, terms: Terms) -> bool:
    [change, *_] = groups[0]
    is_a_fix = change.state == "merged" and terms.work(change) is Work.FOLLOW_UP
    return len(groups) == len(groups[0]) == 1 and is_a_fix and not topics.new_files(change)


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
