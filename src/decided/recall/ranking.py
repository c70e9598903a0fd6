"""Ranking the decisions in force by the words that they share with a question."""

import json
import math
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from decided.core.decision import LEDGER
from decided.recall.filters import Conditions, where
from decided.recall.index import Index
from decided.support.words import FILLERS, SYNONYMS, phrase, words

_MOST_TERMS, _MOST_RANKED = 40, 20_000
CANDIDATES = 40
LISTED = "(SELECT value FROM json_each(?))"
"""The right side of an SQL `IN`. Its parameter is a JSON array."""
_IN_ANSWER = 0.4
_SMALLEST_CATALOGUE = 30
"""Among fewer decisions, how often a word occurs says little about it."""
_SCORE = "-bm25(stems, 3, 1, 1)"
_WEIGHT_OF_THE_LEDGER = 1.4
"""Documents often hold ten times as many decisions as the ledger, and would crowd it out."""


class Overlap(NamedTuple):
    """How much of a question a decision holds.

    A word weighs more if it is rare, and more in the decision's question than in its answer. The sum is
    divided by the square root of the question's whole weight, so that long questions are penalised less.
    """

    weight: float
    terms: int


class Candidates(NamedTuple):
    """Decisions by row number: their BM25 scores, best first, and their overlaps with the question."""

    scores: dict[int, float]
    overlaps: dict[int, Overlap]


def in_force(scope: Conditions) -> tuple[str, list[str]]:
    """The condition in SQL, and its values, for the decisions in this scope that may be offered."""
    return where({"current AND status = 'resolved'": []} | scope)


def terms_of(question: str, *, as_prefixes: bool = False) -> list[str]:
    """Return a full-text expression for each meaningful word, which matches its synonyms too."""
    terms = []
    for word, following in pairwise([*words(question), ""]):
        if " " in word:
            # In an unspaced script, each pair of characters counts as a word. Hiragana is mostly grammar.
            for characters in map(str.split, re.split("[\u3041-\u309f]", word)):
                terms += [phrase(" ".join(pair)) for pair in pairwise(characters)] or list(
                    map(phrase, characters)
                )
        elif word not in FILLERS:
            joined = [word + following] if following.isalpha() else []  # `log in` may be written `login`.
            alike = [each for form in (word, *joined) for each in _synonyms(form)]
            ending = "*" if as_prefixes and len(word) > 2 else ""
            terms.append(
                f"({' OR '.join(phrase(each) + (ending if each == word else '') for each in alike)})"
            )
    return list(dict.fromkeys(terms))[:_MOST_TERMS]


def _synonyms(word: str) -> list[str]:
    return SYNONYMS.get(word) or SYNONYMS.get(word.removesuffix("s")) or [word]


def candidates(index: Index, terms: list[str], scope: Conditions, most: int) -> Candidates:
    """Find the `most` decisions in force that fit these terms best."""
    counts = {term: index.execute("SELECT count(*) FROM stems(?)", [term]).fetchone()[0] for term in terms}
    scores = _by_rarer_terms(index, counts, scope, most)
    size = max(_SMALLEST_CATALOGUE, index.count())
    weights = {term: math.log(1 + size / (count + 1), 1 + size) for term, count in counts.items()}
    overlaps = {}
    for n in scores:
        held = {term: share for term in counts if counts[term] and (share := _term_share(index, n, term))}
        weight = sum(weights[term] * share for term, share in held.items()) / math.sqrt(sum(weights.values()))
        overlaps[n] = Overlap(weight, len(held))
    return Candidates(scores, overlaps)


def _term_share(index: Index, n: int, term: str) -> float:
    for column, share in (("asked", 1), ("{answered about}", _IN_ANSWER)):
        if index.execute("SELECT 1 FROM stems(?) WHERE rowid = ?", [f"{column}: {term}", n]).fetchone():
            return share
    return 0


def _by_rarer_terms(index: Index, counts: dict[str, int], scope: Conditions, most: int) -> dict[int, float]:
    """Ranking costs time for each row that matches, so in a large index only the rarer terms are used."""
    rarest: list[str] = []
    for term in sorted(counts, key=counts.__getitem__):
        so_far = sum(counts[each] for each in rarest)
        if not so_far or so_far + counts[term] <= _MOST_RANKED:
            rarest.append(term)
    return matching(index, " OR ".join(rarest), scope, most) if rarest else {}


def matching(index: Index, expression: str, scope: Conditions, most: int) -> dict[int, float]:
    condition, values = in_force(scope)
    weight = f"iif(source = '{LEDGER}', {_WEIGHT_OF_THE_LEDGER}, 1)"
    rows = index.execute(
        f"SELECT n, {_SCORE} * {weight} AS score FROM stems(?) CROSS JOIN decisions ON n = stems.rowid "
        f"WHERE {condition} ORDER BY score DESC, created_at DESC, id DESC LIMIT ?",
        [expression, *values, min(most, 2**31)],
    )
    return dict(rows.fetchall())


def within(index: Index, numbers: Iterable[int], scope: Conditions) -> dict[int, bool]:
    """Map each of these rows that may be offered to whether it is in the ledger."""
    condition, values = in_force(scope)
    query = f"SELECT n, source = '{LEDGER}' FROM decisions WHERE n IN {LISTED} AND {condition}"
    return dict(index.execute(query, [json.dumps(list(numbers)), *values]).fetchall())


def scores_of(index: Index, numbers: list[int], terms: list[str]) -> dict[int, float]:
    """The BM25 score of each of these rows that holds any of the terms."""
    if not terms:
        return {}
    # The plus keeps SQLite from running the search anew for each row.
    query = f"SELECT rowid, {_SCORE} FROM stems(?) WHERE +rowid IN {LISTED}"
    return dict(index.execute(query, [" OR ".join(terms), json.dumps(numbers)]).fetchall())
