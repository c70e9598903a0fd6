"""Reading a change's title and paths: the terms to compare it by, its kind of work, and a clean title."""

import math
import re
from collections import Counter
from enum import IntEnum, auto
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from decided.features import layout
from decided.features.model import CodeChange, Group
from decided.features.topics import Topics, Vector
from decided.support.stems import stems_of
from decided.support.words import FILLERS, words

_WORDS_OF_ANY_CHANGE = """
add fix new support implement feat feature update remove change improve better test doc documentation
refs close chore wip merge branch pull request review address error allow ensure don
"""
_FILES_WEIGHT = 0.6
"""The total weight of a change's files, where the total weight of its words is 1."""
_SUBJECTS_WEIGHT, _FILE_NAMES_WEIGHT = 2, 0.3
"""Total weights of a change's commit subjects and of its file names, where its title weighs 1."""
_MOST_TERMS = 30
_FEW_COMMITS = 3
"""A change with more commits than this is taken to add something, even if its title does not say so."""
_LABEL = re.compile(r"\W{0,4}?(?:\[[^\]]*\]:? *|(?P<type>[\w./-]+)(?:\((?P<scope>[^)]*)\))?!?: +)")
_CHORE = re.compile(
    r"^\W*(?:(?:bump|reformat|upgrade|pin|release|merge|initial commit)\b|(?:version )?v?\d+\.\d)"
    r"|^\W*format\W*$|\b(?:\d+\.\d+\.\d+|typos?|whitespace|changelog|readme|release notes|lint(?:er|ing)?|ci"
    r"|gitignore|dependenc(?:y|ies))\b"
)
_FOLLOW_UP = re.compile(
    r"^(?:\w+/)?\W*(?:(?:fix|correct|revert|refactor|remov|delet|drop|renam|mov|clean|tid|simplif|updat|improv|tweak"
    r"|rewrit|adjust|clarif|ensur|avoid|prevent|stop"
    r"|handl|restor|address|explain|document|test)(?:e|es|ed|s|ing|y)?"
    r"|don'?t|do not|better)\b"
    r"|\b(?:tests?|docs?|documentation|docstrings?|type hints?|annotations?|missing|bugs?"
    r"|fix(?:es|ed)? (?!#))\b"
)
_CAPABILITY = re.compile(
    r"^\W*(?:add|implement|introduc|support|creat|allow|new)(?:e|es|ed|s|ing)?\b|\bsupport\b"
)
_SAYS_NOTHING = re.compile(
    r"(?i)\W*(?:(?:wip|commit|save|main|master|dev(?:elop)?|patch|changes?|updates?|fix(?:es)?|misc|work|stuff|"
    r"more|temp|tmp|init(?:ial)?|first|version|checkpoint|\d+)\b\W*)*"
)
_REFERENCES = re.compile(
    r"(?i)[,;( -]{0,4}(?:\b(?:refs?|clos\w+|fix\w*|resolv\w+|pr):? +)?#\d+\)?| \([A-Z]+-?\d[^()]*\)$"
)


class _Facts(NamedTuple):
    """What a change's terms come from. `texts` has the stems of each text, and how much they count."""

    texts: tuple[tuple[frozenset[str], float], ...]
    paths: frozenset[str]
    topics: tuple[str, ...]


class Work(IntEnum):
    """The kinds of work, ordered from the likeliest to name a feature to the least likely."""

    CAPABILITY = auto()
    """The change adds something, and so may begin a feature."""
    UNSTATED = auto()
    FOLLOW_UP = auto()
    """The change fixes, tests, documents or tidies something, and so may only join a feature."""
    CHORE = auto()


_WORK_BY_LABEL = {
    word: work
    for work, listed in {
        Work.CAPABILITY: "feat feature",
        Work.FOLLOW_UP: "fix bugfix hotfix bug docs doc test tests refactor perf review revert",
        Work.CHORE: "chore style ci build deps release",
    }.items()
    for word in listed.split()
}


class Terms:
    def __init__(self, topics: Topics) -> None:
        self._changes, self._topics = topics.changes, topics
        self.work, self._vector, self._counts = cache(self._work), cache(self._weighed), cache(self._counted)
        texts = {change: _texts(change) for change in self._changes}
        said = {text: words(text) for own in texts.values() for text, _ in own}
        said |= {path: layout.plain_file_name(path).split() for path in topics.paths}
        stem = _distinctive_stems({*chain.from_iterable(said.values())}).get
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
        """Whether the change is the first to touch some source file."""
        return change in self._first_to_touch

    def _work(self, change: CodeChange) -> Work:
        """Classify a change by its title or, if that does not say, by its files and its size."""
        stated = _stated_work(change)
        telling = self._facts[change].paths
        if stated is Work.CHORE or (not telling and (change.paths or not change.number)):
            return Work.CHORE
        if stated is Work.FOLLOW_UP or (telling and not any(map(layout.is_source, telling))):
            return Work.FOLLOW_UP
        if stated is Work.CAPABILITY or len(change.commits) > _FEW_COMMITS or self.adds_a_file(change):
            return Work.CAPABILITY if self._has_own_words(change) else Work.UNSTATED
        return Work.UNSTATED

    def _has_own_words(self, change: CodeChange) -> bool:
        """Whether the change's title has a word that most other titles lack."""
        most = max(2, len(self._changes) / 2)
        own = any(self._titled[word] <= most for word in self._stems[change.title])
        return own and bool(clean_title(change.title))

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


def best_title(changes: list[CodeChange]) -> str:
    """Return the cleaned title or commit subject of the first change that adds something, or "" if none."""
    ranked = sorted(changes[:20], key=_stated_work)
    written = (
        text
        for each in ranked
        for text in (each.title, *(c.subject for c in each.commits if len(c.parents) < 2))
    )
    return next(filter(None, map(clean_title, written)), "")


def clean_title(title: str) -> str:
    """The title without its label and its issue numbers. Empty if what is left says nothing, like "save"."""
    label = _LABEL.match(title)
    text = _REFERENCES.sub("", title[label.end() :] if label else title).strip(" .")
    text = re.sub(r"^\w+/(?=[\w -]+$)", "", text)  # GitHub makes `Ann/new cart` of a branch's name.
    return "" if _SAYS_NOTHING.fullmatch(text) else capitalised(text)


def capitalised(text: str) -> str:
    """Capitalise the first letter, unless the text begins with a name from code such as `iOS` or `my_var`."""
    return re.sub(r"^[a-z](?=[a-z-]*(?:[ ,:]|$))", lambda letter: letter[0].upper(), text)


def _distinctive_stems(found: set[str]) -> dict[str, str]:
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


def _stated_work(change: CodeChange) -> Work:
    """Classify a change by its label (`fix(ui):`), else by its words, else by its branch (`feat/cart`)."""
    label = _LABEL.match(change.title)
    labelled = _WORK_BY_LABEL.get((label["type"] or "").lower()) if label else None
    if labelled is not None:
        return Work.CHORE if label and _WORK_BY_LABEL.get(label["scope"]) is Work.CHORE else labelled
    text = change.title[label.end() if label else 0 :].lower()
    if _CHORE.search(text):
        return Work.CHORE
    by_branch = _WORK_BY_LABEL.get(change.branch.partition("/")[0]) if change.branch else None
    if _FOLLOW_UP.search(text):
        return Work.FOLLOW_UP
    return by_branch or (Work.CAPABILITY if _CAPABILITY.search(text) else Work.UNSTATED)
