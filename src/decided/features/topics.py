"""What a change is about, from its paths alone.

A topic weighs less the more features touch it. The features are not known yet, so each change's strongest
topic stands in for its feature.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, cached_property

from decided.features import layout
from decided.features.model import CodeChange

Vector = dict[str, float]
"""A weight for each topic, heaviest first. Its length is 1, unless it is empty."""

_ONE_OFF_WEIGHT = 0.35
"""The weight of a topic that only one change has. Such a topic says little of where the change belongs."""


class Topics:
    def __init__(self, changes: Sequence[CodeChange], leaving_out: Iterable[str]) -> None:
        self.changes = changes
        outside = tuple(f"{folder}/" for folder in leaving_out)
        touched = self._first_to_touch = {path: each for each in reversed(changes) for path in each.paths}
        self.paths = {
            path for path in touched if not path.startswith(outside) and not layout.is_housekeeping(path)
        }
        """The paths that can show a topic: all but housekeeping files and those under `leaving_out`."""
        self._of, self.folders = layout.topics_of(self.paths, [change.paths for change in changes])
        topic = self._of.get
        self._signatures = {
            change.key: tuple(sorted(filter(None, map(topic, change.paths)))) for change in changes
        }
        self.begun_by = {t: change for change in reversed(changes) for t in self._signatures[change.key]}
        signatures = Counter(self._signatures.values())
        self._weights, self.uses = _weights(signatures)
        self._vector = cache(self._weighed)

    def of_changes(self, changes: Sequence[CodeChange]) -> Vector:
        """Return the changes' topics. Without paths, as in an unfetched pull request, titles are used."""
        if len(changes) == 1 and changes[0].paths:
            return self._vector(self._signatures[changes[0].key])
        topics = [topic for change in changes for topic in self._signatures[change.key]]
        if not any(change.paths for change in changes):
            topics = [
                word
                for change in changes
                for word in layout.plain_name(change.title).split()
                if word in self._weights
            ]
        return self._vector(tuple(sorted(topics)))

    def leading(self, changes: Sequence[CodeChange]) -> str:
        """Return the changes' heaviest topic, or "" if they have none."""
        return next(iter(self.of_changes(changes)), "")

    def new_files(self, change: CodeChange) -> list[str]:
        """Return the source files that the change is the first to touch."""
        first = (path for path in change.paths if self._first_to_touch[path] is change)
        return [path for path in first if path in self.paths and layout.is_source(path)]

    def of_paths(self, places: Sequence[str]) -> Vector:
        """Return the topics of these files, and of all the files in these folders."""
        folders = tuple(f"{place.rstrip('/')}/" for place in places)
        return self._vector(
            tuple(sorted(t for p, t in self._of.items() if p in places or p.startswith(folders)))
        )

    def most_telling(self, changes: Sequence[CodeChange], count: int) -> list[str]:
        """Return the changes' most distinctive paths: source first, then those that others touch least."""
        touched = (path for change in changes for commit in change.commits for path in commit.paths)
        own = Counter(filter(self.paths.__contains__, touched))
        ranked = sorted(own, key=lambda path: (not layout.is_source(path), self._touches[path] / own[path]))
        return ranked[:count]

    @cached_property
    def _touches(self) -> Counter[str]:
        return Counter(path for change in self.changes for path in change.paths)

    def spelled(self, topic: str) -> str:
        return layout.spelled(topic, self._examples[topic])

    @cached_property
    def _examples(self) -> dict[str, str]:
        return {topic: path for path, topic in sorted(self._of.items(), reverse=True)}

    def _weighed(self, signature: tuple[str, ...]) -> Vector:
        return normalised({t: math.sqrt(count) * self._weights[t] for t, count in _counts(signature).items()})


def normalised(weights: dict[str, float], most: int | None = None) -> Vector:
    """Make a vector of the `most` heaviest weights, or of all."""
    kept = sorted([(weight, term) for term, weight in weights.items() if weight], reverse=True)[:most]
    length = math.hypot(*[weight for weight, _ in kept])
    return {term: weight / length for weight, term in kept}


def _weights(signatures: Counter[tuple[str, ...]]) -> tuple[dict[str, float], dict[str, int]]:
    """Weigh each topic by 1 / the number of features with it. Also return how many changes have each."""
    counted = [
        (_counts(signature), len(signature), times) for signature, times in signatures.items() if signature
    ]
    changes: dict[str, int] = {}
    shares: dict[str, float] = {}
    for counts, size, times in counted:
        for topic, count in counts.items():
            changes[topic] = changes.get(topic, 0) + times
            shares[topic] = shares.get(topic, 0) + times * count / size
    # A feature's own topic often makes up most of a change. A shared file is a small part, or in nearly all.
    total = signatures.total()
    strength = {
        t: shares[t] / n * (1 - n / total / 2) * (1 if n > 1 else _ONE_OFF_WEIGHT) for t, n in changes.items()
    }
    holders: dict[str, dict[str, int]] = {topic: {} for topic in changes}
    for counts, _, times in counted:
        _, lead = max([(count * strength[topic], topic) for topic, count in counts.items()])
        for topic in counts:
            holders[topic][lead] = holders[topic].get(lead, 0) + times
    weights = {t: sum(n * n for n in held.values()) / changes[t] ** 2 for t, held in holders.items()}
    return weights | {topic: _ONE_OFF_WEIGHT for topic, n in changes.items() if n == 1}, changes


def _counts(signature: tuple[str, ...]) -> dict[str, int]:
    counts = dict.fromkeys(signature, 0)  # A Counter takes several times as long to make.
    for topic in signature:
        counts[topic] += 1
    return counts
