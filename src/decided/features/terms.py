"""What a change is about, from its words and its files. A term weighs more the fewer changes have it."""

import math
from collections import Counter
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from decided.features import layout, titles
from decided.features.model import CodeChange, Group
from decided.features.titles import Work
from decided.features.topics import Topics, Vector
from decided.support.stems import stems_of
from decided.support.vocabulary import FILLERS
from decided.support.words import words

_WORDS_OF_ANY_CHANGE = """
add fix new support implement feat feature update remove change improve better test doc documentation
refs close chore wip merge branch pull request review address error allow ensure don
"""
_FILES_WEIGHT = 0.6
"""The weight of all of a change's files, beside 1 for all of its words."""
_SUBJECTS_WEIGHT, _FILE_NAMES_WEIGHT = 2, 0.3
"""A title's words count once. These weights are shared out among a change's commits, and among its files."""
_MOST_TERMS = 30
_FEW_COMMITS = 3
"""A change with more commits than this is taken to add something, even if its title does not say so."""


class _Facts(NamedTuple):
    """What a change's terms come from. `texts` has the stems of each text, and how much they count."""

    texts: tuple[tuple[frozenset[str], float], ...]
    paths: frozenset[str]
    topics: tuple[str, ...]


class Terms:
    def __init__(self, topics: Topics) -> None:
        self._changes, self._topics = topics.changes, topics
        self.work, self._vector, self._counts = cache(self._work), cache(self._weighed), cache(self._counted)
        texts = {change: _texts(change) for change in self._changes}
        said = {text: words(text) for own in texts.values() for text, _ in own}
        said |= {path: layout.plain_file_name(path).split() for path in topics.paths}
        stem = _telling_stems({*chain.from_iterable(said.values())}).get
        self._stems = {text: frozenset(filter(None, map(stem, own))) for text, own in said.items()}
        self._facts = {
            change: _Facts(
                tuple([(self._stems[text], weight) for text, weight in texts[change]]),
                frozenset(topics.paths.intersection(change.paths)),
                tuple(topics.of_changes([change])),
            )
            for change in self._changes
        }

    def of_group(self, group: Group) -> Vector:
        if len(group) == 1:
            return self._vector(self._facts[group[0]])
        sums: Counter[str] = Counter()
        for change in group:
            sums.update(self._vector(self._facts[change]))
        return _heaviest(dict(sums))

    def adds_a_file(self, change: CodeChange) -> bool:
        """Whether it is the first to touch some source file."""
        return change in self._first_to_touch

    def _work(self, change: CodeChange) -> Work:
        """The kind of work that a change is. Where its title does not say, its files and its size do."""
        stated = titles.stated_work(change)
        telling = self._facts[change].paths
        if stated is Work.CHORE or (not telling and (change.paths or not change.number)):
            return Work.CHORE
        if stated is Work.FOLLOW_UP or (telling and not any(map(layout.is_source, telling))):
            return Work.FOLLOW_UP
        if stated is Work.CAPABILITY or len(change.commits) > _FEW_COMMITS or self.adds_a_file(change):
            return Work.CAPABILITY if self._has_own_words(change) else Work.UNSTATED
        return Work.UNSTATED

    def _has_own_words(self, change: CodeChange) -> bool:
        """Whether its title says something that most others do not."""
        most = max(2, len(self._changes) / 2)
        own = any(self._titled[word] <= most for word in self._stems[change.title])
        return own and bool(titles.for_people(change.title))

    def _weighed(self, facts: _Facts) -> Vector:
        weights: Vector = {}
        for counts, share in zip(self._counts(facts), (1, _FILES_WEIGHT), strict=True):
            own = [math.sqrt(count) * self._rarities[term] for term, count in counts.items()]
            scale = share / (math.hypot(*own) or 1)
            weights.update(zip(counts, [weight * scale for weight in own], strict=True))
        return _heaviest(weights)

    def _counted(self, facts: _Facts) -> tuple[Vector, Vector]:
        """How much a change has of each word, and of each file and topic."""
        names = [(self._stems[path], _FILE_NAMES_WEIGHT / len(facts.paths)) for path in sorted(facts.paths)]
        said: Vector = {}
        for stems, weight in (*facts.texts, *names):
            for word in stems:
                said[word] = said.get(word, 0) + weight
        return said, {f"/{place}": 1 for place in (*facts.paths, *facts.topics)}

    @cached_property
    def _rarities(self) -> Vector:
        holders = Counter(chain.from_iterable(chain.from_iterable(map(self._counts, self._facts.values()))))
        return {term: math.log((len(self._changes) + 1) / count) for term, count in holders.items()}

    @cached_property
    def _titled(self) -> Counter[str]:
        return Counter(chain.from_iterable([self._stems[change.title] for change in self._changes]))

    @cached_property
    def _first_to_touch(self) -> set[CodeChange]:
        first = {path: change for change in reversed(self._changes) for path in change.paths}
        return {first[path] for path in filter(layout.is_source, self._topics.paths)}


def _telling_stems(found: set[str]) -> dict[str, str]:
    """The stem of each word that can tell one change from another."""
    stems = stems_of(word for word in found if len(word) > 1 and not word.isdigit() and word not in FILLERS)
    dull = set(stems_of(_WORDS_OF_ANY_CHANGE.split()).values())
    return {word: stem for word, stem in stems.items() if stem not in dull}


def _texts(change: CodeChange) -> list[tuple[str, float]]:
    texts = [(change.title, 1.0)]
    if change.branch:
        texts.append((change.branch.rpartition("/")[2], 1))
    if len(change.commits) > 1:
        texts += [
            (c.subject, _SUBJECTS_WEIGHT / len(change.commits)) for c in change.commits if len(c.parents) < 2
        ]
    return texts


def _heaviest(weights: Vector) -> Vector:
    kept = sorted([(-weight, term) for term, weight in weights.items()])[:_MOST_TERMS]
    length = math.hypot(*[weight for weight, _ in kept])
    return {term: -weight / length for weight, term in kept}
