"""Searching features by their words: which match, how well, and through which of their changes."""

from collections.abc import Iterable

import msgspec
from msgspec.structs import replace

from decided.features.replies import Feature, Step
from decided.support.sqlite import Db
from decided.support.stems import stems_of
from decided.support.words import words

_MOST_SHOWN = 3


def matching(db: Db, features: list[Feature], wanted: str) -> list[Feature]:
    """The features that hold every word, each with its `score` and the steps that matched."""
    texts = {key: _spaced(text) for key, text in db.execute("SELECT id, id || ' ' || words FROM features")}
    query = _Query(wanted, texts.values())
    found = []
    for feature in features:
        if query.share_in(texts[feature.feature_id]) == 1:
            [story] = db.execute("SELECT story FROM features WHERE id = ?", [feature.feature_id]).fetchone()
            found.append(_scored(feature, msgspec.json.decode(story, type=list[Step]), query))
    return found


class _Query:
    def __init__(self, wanted: str, texts: Iterable[str]) -> None:
        asked = words(wanted) or ["?"]
        stems = stems_of({*asked, *(word for text in texts for word in text.split())})
        self._forms = [
            [f" {word}", *(f" {other} " for other, stem in stems.items() if stem == stems[word])]
            for word in asked
        ]

    def share_in(self, spaced: str) -> float:
        """The share of its words that start a word of the text, or have the stem of one."""
        return sum(any(form in spaced for form in forms) for forms in self._forms) / len(self._forms)


def _scored(feature: Feature, story: list[Step], query: _Query) -> Feature:
    """The title counts most, then the best step, then how much of the story is about the words."""
    shares = {step: share for step in reversed(story) if (share := query.share_in(_spaced(step.title)))}
    score = 2 * query.share_in(_spaced(feature.title)) + max(shares.values(), default=0)
    score += sum(share**2 for share in shares.values()) / (len(story) + 3)
    best = sorted(shares, key=shares.__getitem__, reverse=True)[:_MOST_SHOWN]
    return replace(feature, score=round(score, 3), matches=best)


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "
