"""What a change is about, from its words and its files. A term weighs more the fewer changes have it."""

import math
from collections import Counter
from functools import cache, cached_property

from decided.features import layout, titles
from decided.features.model import CodeChange, Group
from decided.features.stems import stems_of
from decided.features.titles import Work
from decided.features.topics import Topics, Vector
from decided.recall.vocabulary import FILLERS
from decided.recall.words import words

_OF_ANY_CHANGE = """
add fix new support implement feat feature update remove change improve better test doc documentation
refs close chore wip merge branch pull request review address error allow ensure don
"""
_OF_FILES = 0.6
"""The weight of all of a change's files, beside 1 for all of its words."""
_OF_SUBJECTS, _OF_FILE_NAMES = 2, 0.3
"""How often the words of all its commits, and of all its files' names, count beside once for its title."""
_MOST_TERMS, _FEW_COMMITS = 30, 3


class Terms:
    def __init__(self, topics: Topics) -> None:
        self._changes, self._topics = topics.changes, topics
        self.work = cache(self._work)
        self._stemmed = cache(lambda text: {*filter(None, map(self._stems.get, words(text)))})
        self._vector = cache(self._weighed)

    def of_group(self, group: Group) -> Vector:
        if len(group) == 1:
            return self._vector(group[0])
        sums: Counter[str] = Counter()
        for change in group:
            sums.update(self._vector(change))
        return _heaviest(dict(sums))

    def adds_a_file(self, change: CodeChange) -> bool:
        """Whether it is the first to touch some source file."""
        return any(self._first_to_touch.get(path) is change for path in change.paths)

    def _work(self, change: CodeChange) -> Work:
        """The kind of work that a change is. Where its title does not say, its files and its size do."""
        stated = titles.stated_work(change)
        telling = self._topics.paths.intersection(change.paths)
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
        own = any(self._titled[word] <= most for word in self._stemmed(change.title))
        return own and bool(titles.for_people(change.title))

    def _weighed(self, change: CodeChange) -> Vector:
        weights: Vector = {}
        for counts, share in zip(self._counts[change], (1, _OF_FILES), strict=True):
            own = {term: math.sqrt(count) * self._rarities[term] for term, count in counts.items()}
            length = math.hypot(*own.values())
            weights |= {term: share * weight / length for term, weight in own.items()}
        return _heaviest(weights)

    @cached_property
    def _counts(self) -> dict[CodeChange, tuple[Vector, Vector]]:
        """How much each change has of each word, and of each file and topic."""
        found = {}
        for change in self._changes:
            paths = sorted(self._topics.paths.intersection(change.paths))
            said: Vector = {}
            for text, weight in (*_texts(change), *((_name(p), _OF_FILE_NAMES / len(paths)) for p in paths)):
                for word in self._stemmed(text):
                    said[word] = said.get(word, 0) + weight
            places = (*paths, *self._topics.of_changes([change]))
            found[change] = said, {f"/{place}": 1.0 for place in places}
        return found

    @cached_property
    def _rarities(self) -> Vector:
        holders = Counter(term for parts in self._counts.values() for counts in parts for term in counts)
        return {term: math.log((len(self._changes) + 1) / count) for term, count in holders.items()}

    @cached_property
    def _titled(self) -> Counter[str]:
        return Counter(word for change in self._changes for word in self._stemmed(change.title))

    @cached_property
    def _first_to_touch(self) -> dict[str, CodeChange]:
        first = {path: change for change in reversed(self._changes) for path in change.paths}
        return {path: first[path] for path in filter(layout.is_source, self._topics.paths)}

    @cached_property
    def _stems(self) -> dict[str, str]:
        """Of each word that can tell one change from another."""
        texts = [text for change in self._changes for text, _ in _texts(change)]
        found = {word for text in (*texts, *map(_name, self._topics.paths)) for word in words(text)}
        stems = stems_of(
            word for word in found if len(word) > 1 and not word.isdigit() and word not in FILLERS
        )
        dull = set(stems_of(_OF_ANY_CHANGE.split()).values())
        return {word: stem for word, stem in stems.items() if stem not in dull}


def _texts(change: CodeChange) -> list[tuple[str, float]]:
    texts = [(change.title, 1.0)]
    if change.branch:
        texts.append((change.branch.rpartition("/")[2], 1))
    if len(change.commits) > 1:
        texts += [
            (c.subject, _OF_SUBJECTS / len(change.commits)) for c in change.commits if len(c.parents) < 2
        ]
    return texts


def _name(path: str) -> str:
    return layout.plain_name(path.rpartition("/")[2].partition(".")[0])


def _heaviest(weights: Vector) -> Vector:
    kept = sorted([(-weight, term) for term, weight in weights.items()])[:_MOST_TERMS]
    length = math.hypot(*[weight for weight, _ in kept])
    return {term: -weight / length for weight, term in kept}
