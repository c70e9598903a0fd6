"""Joining the changes that hard evidence ties together: a mission, a stack, a conversation, a mention."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from decided.features.links import Link
from decided.features.model import CodeChange, Placement
from decided.features.replies import Method

_MENTION = re.compile(
    r"(?i)(?:\b(fix\w*|clos\w+|resolv\w+|refs?|see|issue|of|towards?):? +)?(?<![\w&/])#(\d{1,9})\b"
)
_MOST_MENTIONS, _MOST_SHARING = 3, 8
"""Release notes mention everything, and a long conversation or a tracking issue covers many features."""

_Tie = tuple[CodeChange, CodeChange, Method]


def groups(
    changes: list[CodeChange], missions: dict[str, str], links: list[Link], placements: dict[str, Placement]
) -> tuple[list[list[CodeChange]], dict[str, Method]]:
    """The groups of linked changes, oldest first, and the kind of evidence that linked each change.

    `missions` gives a change's mission by its key. Two missions are never joined. A change that a person
    placed is joined only by changes that have no feature yet.
    """
    by_key = {change.key: change for change in changes}
    joined: dict[str, _Group] = {}
    methods: dict[str, Method] = {}
    for one, other, method in _ties(by_key, missions, links):
        mine, theirs = (
            joined.get(each.key) or _Group(each, placements.get(each.key)) for each in (one, other)
        )
        if one is not other and mine is not theirs and mine.may_join(theirs):
            larger, smaller = (mine, theirs) if len(mine.keys) >= len(theirs.keys) else (theirs, mine)
            larger.take(smaller)
            joined.update(dict.fromkeys([larger.keys[0], *smaller.keys], larger))
            methods.setdefault(one.key, method)
            methods.setdefault(other.key, method)
    ordered: dict[object, list[CodeChange]] = {}
    for change in changes:
        ordered.setdefault(joined.get(change.key, change.key), []).append(change)
    return list(ordered.values()), methods


class _Group:
    def __init__(self, change: CodeChange, placement: Placement | None) -> None:
        self.keys = [change.key]
        self._placed = placement is not None
        self._pinned = placement is not None and placement.pinned
        self._anchored = self._pinned or change.mission is not None

    def may_join(self, other: "_Group") -> bool:
        would_move = (self._pinned or other._pinned) and self._placed and other._placed
        return not (would_move or (self._anchored and other._anchored))

    def take(self, other: "_Group") -> None:
        self.keys += other.keys
        self._placed |= other._placed
        self._pinned |= other._pinned
        self._anchored |= other._anchored


def _ties(by_key: dict[str, CodeChange], missions: dict[str, str], links: list[Link]) -> Iterator[_Tie]:
    """The strongest kind first."""
    for key, slug in missions.items():
        yield by_key[key], by_key[f"mission:{slug}"], "mission"
    stacked = [change for change in by_key.values() if change.base]
    former = {key: change for change in by_key.values() for key in change.was} if stacked else {}
    for change in stacked:
        if base := by_key.get(change.base or "") or former.get(change.base or ""):
            yield change, base, "stack"
    talks: dict[object, list[CodeChange]] = {}
    for link in links:
        talks.setdefault(link.conversation_id, []).append(link.change)
    yield from _sharing(talks, "conversation")
    issues: dict[object, list[CodeChange]] = {}
    mentions = [
        (change, _mentioned(change))
        for change in by_key.values()
        if "#" in change.title or "#" in change.body
    ]
    times = Counter(number for _, found in mentions for number in found)
    for change, found in mentions:
        for number, introduced in found.items():
            if f"pr:{number}" in by_key and times[number] <= _MOST_SHARING:
                yield change, by_key[f"pr:{number}"], "mention"
            elif introduced:
                issues.setdefault(number, []).append(change)
    yield from _sharing(issues, "mention")


def _sharing(sharers: dict[object, list[CodeChange]], method: Method) -> Iterator[_Tie]:
    for changes in sharers.values():
        if len(changes) <= _MOST_SHARING:
            yield from ((later, earlier, method) for earlier, later in pairwise(changes))


def _mentioned(change: CodeChange) -> dict[int, bool]:
    """Each number, and whether a word such as "fixes" shows it to be a reference."""
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", f"{change.title}\n{change.body}")
    found = {
        int(number): bool(word) for word, number in _MENTION.findall(text) if int(number) != change.number
    }
    return found if len(found) <= _MOST_MENTIONS else {}
