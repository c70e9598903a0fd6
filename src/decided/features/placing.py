"""Giving each group of changes a feature, with no model.

What a person, the model or a mission placed stays. The rest is guessed afresh in every build, first by what
the changes say, and what is then left by where in the code they are.
"""

from collections import Counter
from collections.abc import Container

from decided.features import areas, capabilities
from decided.features.model import UNPLACED, Clusters, FeatureLog, Group, Placement
from decided.features.replies import Method
from decided.features.terms import Terms
from decided.features.topics import Topics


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
        """Moving one change into a feature must not draw in others that already had a place."""
        return corrected if corrected and any(change.key in earlier for change in group) else ()

    by_words, left = capabilities.cluster(others, free, closed_to, terms)
    by_paths = areas.cluster(settled_areas, left, closed_to, topics, terms)
    new = {name: own for name, own in (by_words | by_paths).items() if name not in settled}
    ids = _heirs(new, earlier, log.features.keys() - settled.keys())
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
    """The feature that a person put one of the group in, or else its mission's, or the model's choice."""
    if len(group) == 1 and group[0].key not in log.placements and not group[0].mission:
        return None
    placed = [(change, log.placements[change.key]) for change in group if change.key in log.placements]
    fixed = [each.feature for _, each in placed if each.pinned]
    fixed += [each.feature for change, each in placed if change.mission]
    if fixed:
        return fixed[0]
    if mission := next((change for change in group if change.mission), None):
        # A new mission takes over only a feature that is all its own.
        own = Counter(earlier[change.key] for change in group if change.key in earlier)
        sizes = Counter(earlier.values()) if own else own
        whole = (each for each, count in own.items() if count == sizes[each] and each != UNPLACED)
        return next(whole, None) or log.create_feature(mission.key)
    chosen = [each.feature for _, each in placed]
    return next((each for each in chosen if each != UNPLACED), next(iter(chosen), None))


def _heirs(clusters: Clusters, earlier: dict[str, str], vacant: set[str]) -> dict[str, str]:
    """For each cluster, the id of the earlier feature that it shares most changes with, if that is free."""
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
