"""What each feature is about, and which feature a change is most like."""

import math
from collections.abc import Container

from decided.features.model import UNPLACED, FeatureLog
from decided.features.topics import Topics, Vector, normalised

ALIKE = 0.5
_NOTABLE = 0.3


class Profiles:
    """For each feature, the sum of its changes' topics."""

    def __init__(self, notable: float = _NOTABLE, most_holders: float = math.inf) -> None:
        """Compare only topics that weigh at least `notable` and that at most `most_holders` features have."""
        self._notable, self._most_holders = notable, most_holders
        self._sums: dict[str, Vector] = {}
        self._squares: dict[str, float] = {}
        self._holders: dict[str, dict[str, float]] = {}
        """The same sums by topic, for the features in which that topic has ever been notable."""

    @classmethod
    def of_features(cls, log: FeatureLog, topics: Topics) -> "Profiles":
        profiles = cls()
        for change in topics.changes:
            if (placement := log.placements.get(change.key)) and placement.feature != UNPLACED:
                profiles.add(placement.feature, topics.of_changes([change]))
        return profiles

    def add(self, feature: str, vector: Vector) -> None:
        sums, square = self._sums.setdefault(feature, {}), self._squares.get(feature, 0)
        for topic, weight in vector.items():
            old = sums.get(topic, 0)
            sums[topic] = old + weight
            square += weight * (2 * old + weight)
            if weight >= self._notable or feature in self._holders.get(topic, ()):
                self._holders.setdefault(topic, {})[feature] = old + weight
        self._squares[feature] = square

    def of(self, feature: str) -> Vector:
        return normalised(self._sums.get(feature, {}))

    def owner(self, feature: str) -> list[str]:
        """The feature, if any, that has done most of the work on this one's main topic.

        If only one other feature has the topic, a third of this feature's work on it is enough.
        """
        sums = self._sums.get(feature, {})
        topic = max(sums, key=sums.__getitem__, default="")
        others = {each: held for each, held in self._holders.get(topic, {}).items() if each != feature}
        if (best := max(others, key=others.__getitem__, default=None)) is None:
            return []
        does_most = others[best] >= max(2 * sums[topic], _NOTABLE * math.sqrt(self._squares[best]))
        shares = len(others) == 1 and 3 * others[best] >= sums[topic]
        return [best] if does_most or shares else []

    def merge(self, merged: str, survivor: str) -> None:
        sums = self._sums.pop(merged)
        for topic in sums:
            self._holders.get(topic, {}).pop(merged, None)
        self.add(survivor, sums)

    def likeness(self, vector: Vector, besides: Container[str] = ()) -> dict[str, float]:
        """The cosine similarity with each feature, counting only topics of some weight."""
        products: dict[str, float] = {}
        for topic in filter(self._holders.__contains__, vector):
            if (weight := vector[topic]) < self._notable and products:
                break
            if len(self._holders[topic]) <= self._most_holders:
                for feature, held in self._holders[topic].items():
                    products[feature] = products.get(feature, 0) + weight * held
        return {f: each / math.sqrt(self._squares[f]) for f, each in products.items() if f not in besides}

    def nearest(self, vector: Vector, besides: Container[str] = ()) -> str | None:
        """The most similar feature, if any is similar enough. A tie goes to the latest."""
        best, least = None, ALIKE
        for feature, likeness in self.likeness(vector, besides).items():
            if likeness >= least:
                best, least = feature, likeness - 0.02
        return best
