"""Grouping the changes that belong to no capability by the part of the code that they are in."""

from decided.features.model import ClosedTo, Clusters, Group
from decided.features.profiles import ALIKE, Profiles
from decided.features.terms import Terms
from decided.features.titles import Work
from decided.features.topics import Topics


def cluster(
    settled: Clusters, free: list[Group], closed_to: ClosedTo, topics: Topics, terms: Terms
) -> Clusters:
    """The free groups that begin an area or join one. A chore may join an area, but begins none."""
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
