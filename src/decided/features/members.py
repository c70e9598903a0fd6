"""What belongs to each feature: its changes, and the conversations and decisions that follow them."""

from collections import Counter
from collections.abc import Iterator
from functools import cached_property

from decided.core.decision import Decision
from decided.core.times import seconds_of
from decided.features.gathering import Material
from decided.features.links import Link
from decided.features.model import UNPLACED, CodeChange, FeatureLog
from decided.features.topics import Topics
from decided.ledger.mission import GENERAL

_MOST_PAGES = 10
"""A change with more decisions' pages than this imported or moved them."""


class Members:
    def __init__(self, topics: Topics) -> None:
        self.changes: list[CodeChange] = []
        self.mission: CodeChange | None = None
        """The first, if a person has merged several."""
        self.links: list[Link] = []
        self.decisions: dict[str, tuple[Decision, str]] = {}
        """Each with how it came here."""
        self._topics = topics

    @cached_property
    def paths(self) -> Counter[str]:
        """How many of its changes touched each path that says something."""
        touched = [path for change in self.changes for path in change.paths]
        return Counter(filter(self._topics.paths.__contains__, touched))


def members(log: FeatureLog, material: Material, topics: Topics) -> dict[str, Members]:
    """By the feature's id, with `UNPLACED` for the rest."""
    found = {UNPLACED: Members(topics)}
    homes: dict[str, Members] = {}
    for change in material.changes:
        feature = placement.feature if (placement := log.placements.get(change.key)) else UNPLACED
        if feature not in found:
            found[feature] = Members(topics)
        home = homes[change.key] = found[feature]
        home.changes.append(change)
        if change.state == "planned":
            home.mission = home.mission or change
    for link in material.links:
        homes[link.change.key].links.append(link)
    for decision, key, method in _followers(material) if material.decisions else ():
        if key in homes:
            homes[key].decisions.setdefault(decision.decision_id, (decision, method))
    return found


def _followers(material: Material) -> Iterator[tuple[Decision, str, str]]:
    """Each decision with the key of each change that it follows, and why."""
    talks: dict[str | None, list[Link]] = {}
    for link in material.links:
        talks.setdefault(link.conversation_id, []).append(link)
    pages = {decision.path for decision in material.decisions if decision.mission_slug == GENERAL}
    committed: dict[str, CodeChange] = {}
    for change in material.changes if pages else ():
        if len(own := pages.intersection(change.paths)) <= _MOST_PAGES:
            committed |= {path: change for path in own if path not in committed}
    for decision in material.decisions:
        keys = {f"mission:{decision.mission_slug}": "mission"} if decision.mission_slug != GENERAL else {}
        keys |= {change.key: "trailer" for change in material.trailers.get(decision.decision_id, ())}
        for evidence in decision.evidence:
            if made := talks.get(evidence.conversation_id):
                at = seconds_of(evidence.at or decision.created_at) or 0
                keys.setdefault(
                    next((each for each in made if each.at >= at), made[-1]).change.key, "conversation"
                )
        if not keys and decision.path in committed:
            keys[committed[decision.path].key] = "commit"
        yield from ((decision, key, method) for key, method in keys.items())
