"""Reading a change's title and paths: the terms to compare it by, its kind of work, and a clean title."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from enum import IntEnum, auto
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

from decided.features import layout
from decided.features.model import CodeChange, Group
from decided.features.topics import Topics, Vector, normalised
from decided.support.stems import stems_of
from decided.support.words import FILLERS, words

_WORDS_OF_ANY_CHANGE = """
add fix new support implement feat feature update remove change improve better test doc documentation
refs close chore wip merge branch pull request review address error allow ensure don work
"""
_TOPICS_WEIGHT = 1.5
"""The weight of a change's topics if no other change has them, where its words weigh at most 1."""
_FULL_TITLE, _FULL_TITLE_IN_A_FOLDER = 1.5, 3.7
"""How many words a title needs to count in full. It needs more if the change keeps to one folder."""
_FULL_AGREEMENT, _ASSUMED_REPEATS = 0.1, 5
"""Titles are trusted in full at this agreement with paths. A short history is assumed to have reached it."""
_SUBJECTS_WEIGHT, _FILE_NAMES_WEIGHT = 2, 0.3
"""Total weights of a change's commit subjects and of its file names, where its title weighs 1."""
_MOST_TERMS = 30
_FEW_COMMITS = 3
"""A change with more commits than this is taken to add something, even if its title does not say so."""
_VERSION_SUFFIX = re.compile(r"(?<=[a-zA-Z]{3})\d\w*")
_LABEL = re.compile(r"\W{0,4}?(?:\[[^\]]*\]:? *|(?P<type>[\w./-]+)(?:\((?P<scope>[^)]*)\))?!?: +)")
_NO_SUBJECT = re.compile(r"[^A-Z]*|WIP|[A-Z]+-\d+")  # `ui:` and `SHOP-3:` are labels, and `HTTP/2:` is not.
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
    """What a change's terms come from. `texts` has the stems and the weight of each text, the title first."""

    texts: tuple[tuple[frozenset[str], float], ...]
    paths: frozenset[str]
    topics: tuple[tuple[str, float], ...]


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
        self._topics = topics
        self.work, self._vector, self._words = cache(self._work), cache(self._weighed), cache(self._counted)
        texts = {change: _texts(change) for change in topics.changes}
        said = {text: words(_VERSION_SUFFIX.sub("", text)) for own in texts.values() for text, _ in own}
        said |= {name: layout.plain_file_name(name).split() for name in (*topics.paths, *topics.begun_by)}
        stem = _distinctive_stems({*chain.from_iterable(said.values())}).get
        self._stems = {text: frozenset(filter(None, map(stem, own))) for text, own in said.items()}
        self._facts = {
            change: _Facts(
                tuple([(self._stems[text], weight) for text, weight in texts[change]]),
                frozenset(topics.paths.intersection(change.paths)),
                tuple(topics.of_changes([change]).items()),
            )
            for change in topics.changes
        }

    def of_group(self, group: Group) -> Vector:
        first, *others = [self._vector(self._facts[each], self.says_little(each)) for each in group]
        sums = Counter(first if others else ())
        for vector in others:
            sums.update(vector)
        return normalised(dict(sums), _MOST_TERMS) if others else first

    def says_little(self, change: CodeChange) -> bool:
        return self.work(change) is not Work.CAPABILITY and self._title_weight(self._facts[change]) < 1

    def _work(self, change: CodeChange) -> Work:
        """Classify a change by its title or, if that does not say, by its files and its size."""
        stated, facts = _stated_work(change), self._facts[change]
        if stated is Work.CHORE or (not facts.paths and (change.paths or not change.number)):
            return Work.CHORE
        if stated is Work.FOLLOW_UP or (facts.paths and not any(map(layout.is_source, facts.paths))):
            return Work.FOLLOW_UP
        new = self._topics.new_files(change)
        announced = stated is Work.CAPABILITY or len(change.commits) > _FEW_COMMITS
        if not (announced or new):
            return Work.UNSTATED
        new += [topic for topic, _ in facts.topics if self._topics.begun_by[topic] is change]
        names_it = any(self._stems[name] & self._stems[change.title] for name in new)
        says_enough = self._title_weight(facts) >= (0.5 if announced else 1)
        return Work.CAPABILITY if names_it or says_enough else Work.UNSTATED

    def _title_weight(self, facts: _Facts) -> float:
        """How much a title says beyond the names of the change's folders, from 0 to 1."""
        folders = {topic: weight for topic, weight in facts.topics if topic in self._topics.folders}
        own = facts.texts[0][0].difference(*[self._stems[folder] for folder in folders])
        full = _FULL_TITLE + (_FULL_TITLE_IN_A_FOLDER - _FULL_TITLE) * max(folders.values(), default=0) ** 2
        return min(1, self._trust * len(own) / full)

    def _weighed(self, facts: _Facts, says_little: bool) -> Vector:
        """Weigh words by their rarity and the title's weight, and a topic less the more changes touch it."""
        said = {word: math.sqrt(count) * self._rarities[word] for word, count in self._words(facts).items()}
        scale = (self._title_weight(facts) if says_little else 1) / (math.hypot(*said.values()) or 1)
        topics = {f"/{t}": _TOPICS_WEIGHT * w / math.sqrt(self._topics.uses[t]) for t, w in facts.topics}
        return normalised({word: weight * scale for word, weight in said.items()} | topics, _MOST_TERMS)

    def _counted(self, facts: _Facts) -> Vector:
        names = [(self._stems[path], _FILE_NAMES_WEIGHT / len(facts.paths)) for path in sorted(facts.paths)]
        said: Vector = {}
        for stems, weight in (*facts.texts, *names):
            for word in stems:
                said[word] = said.get(word, 0) + weight
        return said

    @cached_property
    def _rarities(self) -> Vector:
        holders = Counter(chain.from_iterable(map(self._words, self._facts.values())))
        return {word: math.log((len(self._facts) + 1) / count) for word, count in holders.items()}

    @cached_property
    def _trust(self) -> float:
        """From 0 to 1: how far beyond chance changes that share a word of their titles also share a topic."""
        leads: dict[str, Counter[str]] = defaultdict(Counter)
        for facts, times in Counter(self._facts.values()).items():
            for word in ("", *facts.texts[0][0]) if facts.topics else ():  # Every title has "".
                leads[word][facts.topics[0][0]] += times
        agreed = {word: sum(n * (n - 1) for n in own.values()) / own.total() for word, own in leads.items()}
        chance = agreed.pop("", 0) / max(leads.pop("", Counter()).total() - 1, 1)
        repeats = sum(own.total() - 1 for own in leads.values())
        beyond = max(0, (sum(agreed.values()) - chance * repeats) / _FULL_AGREEMENT + _ASSUMED_REPEATS)
        return min(1, beyond / ((1 - chance) * repeats + _ASSUMED_REPEATS))


def best_title(changes: list[CodeChange]) -> str:
    """Return the cleaned title or commit subject of the first change that adds something, or "" if none."""
    cleaned = (
        clean_title(text, [each.branch, each.author, *(commit.author for commit in each.commits)])
        for each in sorted(changes[:20], key=_stated_work)
        for text in (each.title, *(c.subject for c in each.commits if len(c.parents) < 2))
    )
    return next(filter(None, cleaned), "")


def clean_title(title: str, names: Iterable[str | None] = ()) -> str:
    """The title without its label and its issue numbers. Empty if what is left says nothing, like "save".

    GitHub titles a branch `ann/cart` "Ann/cart". Such a start goes if it is a label or begins one of `names`.
    """
    label = _LABEL.match(title)
    if label and (_NO_SUBJECT.fullmatch(label["type"] or "") or label["type"].lower() in _WORK_BY_LABEL):
        title = title[label.end() :]
    start, _, rest = title.partition("/")
    known = {re.split("[ /]", name.lower())[0] for name in (*names, *_WORK_BY_LABEL) if name}
    text = _REFERENCES.sub("", rest if rest and start.lower() in known else title).strip().rstrip(" .")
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
