"""Grouping the changes that belong to no capability by the part of the code that they are in."""

from decided.features.model import Clusters, Group
from decided.features.profiles import ALIKE, Profiles
from decided.features.terms import Terms
from decided.features.titles import Work
from decided.features.topics import Topics


def cluster(settled: Clusters, free: list[Group], topics: Topics, terms: Terms) -> Clusters:
    """The free groups that begin an area or join one. A chore may join an area, but begins none."""
    profiles, found, chores = Profiles(), Clusters(), []
    for name, groups in settled.items():
        for change in (change for group in groups for change in group):
            profiles.add(name, topics.of_changes([change]))
    for group in free:
        vector = topics.of_changes(group)
        if all(terms.work(change) is Work.CHORE for change in group):
            chores.append(group)
        else:
            name = profiles.nearest(vector) or group[0].key
            found.setdefault(name, []).append(group)
            profiles.add(name, vector)
    for group in chores:  # These go last, since a chore's area may have begun after it.
        if nearest := profiles.nearest(topics.of_changes(group)):
            found.setdefault(nearest, []).append(group)
    _join_alike(found, [name for name in found if name not in settled], profiles)
    return found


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
