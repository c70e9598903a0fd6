"""Ranking the ledger's and the documents' decisions by the words that they share with a question."""

import json
import re
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from decided.recall.filters import Conditions, where
from decided.recall.in_documents import FIRST_NUMBER, NOT_IN_THE_LEDGER
from decided.recall.index import Index
from decided.support.words import FILLERS, SYNONYMS, phrase, words

_MOST_TERMS, _MOST_RANKED = 40, 20_000
CANDIDATES = 40
LISTED = "(SELECT value FROM json_each(?))"
"""The right side of an SQL `IN`. Its parameter is a JSON array."""
_SCORE = "-bm25(stems, 3, 1, 1)"


class Scope(NamedTuple):
    """Which decisions may be offered, as conditions on the index's tables."""

    ledger: Conditions | None
    documents: Conditions | None
    """None, here or in `ledger`, excludes all decisions of that kind."""

    @classmethod
    def of_mission(cls, path: str | None) -> "Scope":
        condition = {"mission = ?": [path]} if path else {}
        return cls(condition, condition)

    def parts(self) -> list[tuple[str, str, list[str]]]:
        """Return (table, condition, values) for the ledger and for the documents, unless excluded."""
        parts = []
        if self.ledger is not None:
            parts.append(("decisions", *where({"current AND status = 'resolved'": []} | self.ledger)))
        if self.documents is not None:
            parts.append(("written", *where({NOT_IN_THE_LEDGER: []} | self.documents)))
        return parts


def terms_of(question: str, *, as_prefixes: bool = False) -> list[str]:
    """Return a full-text expression for each meaningful word, which matches its synonyms too."""
    terms = []
    for word in words(question):
        if " " in word:
            # In an unspaced script, each pair of characters counts as a word. Hiragana is mostly grammar.
            for characters in map(str.split, re.split("[\u3041-\u309f]", word)):
                terms += [phrase(" ".join(pair)) for pair in pairwise(characters)] or list(
                    map(phrase, characters)
                )
        elif word not in FILLERS:
            alike = SYNONYMS.get(word) or SYNONYMS.get(word.removesuffix("s")) or [word]
            ending = "*" if as_prefixes and len(word) > 2 else ""
            terms.append(
                f"({' OR '.join(phrase(each) + (ending if each == word else '') for each in alike)})"
            )
    return list(dict.fromkeys(terms))[:_MOST_TERMS]


def counts_in_ledger(index: Index, terms: list[str]) -> dict[str, int]:
    counting = f"SELECT count(*) FROM stems(?) WHERE rowid < {FIRST_NUMBER}"
    return {term: index.execute(counting, [term]).fetchone()[0] for term in terms}


def by_words(index: Index, counts: dict[str, int], scope: Scope, most: int) -> dict[int, float]:
    """The best rows of the ledger and of the documents, `most` of each, with their BM25 scores.

    Ranking costs time for each row that matches, so in a large ledger only the rarer terms are used.
    """
    rarest: list[str] = []
    for term in sorted(counts, key=counts.__getitem__):
        so_far = sum(counts[each] for each in rarest)
        if not so_far or so_far + counts[term] <= _MOST_RANKED:
            rarest.append(term)
    return matching(index, " OR ".join(rarest), scope, most) if rarest else {}


def matching(index: Index, expression: str, scope: Scope, most: int) -> dict[int, float]:
    scores: dict[int, float] = {}
    for table, condition, values in scope.parts():
        side = "<" if table == "decisions" else ">="
        scores |= index.execute(
            f"SELECT n, {_SCORE} AS score FROM stems(?) CROSS JOIN {table} ON n = stems.rowid "
            f"WHERE stems.rowid {side} {FIRST_NUMBER} AND {condition} ORDER BY score DESC, n DESC LIMIT ?",
            [expression, *values, min(most, 2**31)],
        ).fetchall()
    return scores


def within(index: Index, numbers: Iterable[int], scope: Scope) -> list[int]:
    """Return the row numbers that are within the scope."""
    listed = json.dumps(list(numbers))
    return [
        n
        for table, condition, values in scope.parts()
        for (n,) in index.execute(
            f"SELECT n FROM {table} WHERE n IN {LISTED} AND {condition}", [listed, *values]
        )
    ]


def scores_of(index: Index, numbers: list[int], terms: list[str]) -> dict[int, float]:
    """The BM25 score of each of these rows that holds any of the terms."""
    if not terms:
        return {}
    # The plus keeps SQLite from running the search anew for each row.
    query = f"SELECT rowid, {_SCORE} FROM stems(?) WHERE +rowid IN {LISTED}"
    return dict(index.execute(query, [" OR ".join(terms), json.dumps(numbers)]).fetchall())
