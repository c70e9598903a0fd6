"""`precedent`: has this been answered already?

SQLite stems the words and ranks candidates. A candidate counts only if it holds enough of the question,
where a word weighs more the rarer it is in the ledger, and more in a question than in an answer.
"""

import math
import re
import sqlite3
from itertools import pairwise

from msgspec.structs import replace

from decided.core import inputs
from decided.core.caller import Notify
from decided.ledger.project import Project
from decided.ledger.replies import OpenReply
from decided.recall import cache
from decided.recall.replies import Matches
from decided.recall.search import mission_path
from decided.recall.vocabulary import FILLERS, SYNONYMS
from decided.recall.words import phrase, words
from decided.system.root import StrPath

DEFAULT_LIMIT = 5
_MOST_TERMS, _CANDIDATES, _MOST_RANKED = 40, 40, 20_000
_IN_ANSWER, _FLOOR = 0.4, 0.61
"""Set on the tuning questions of benchmarks/precedent_quality.py."""
_SMALLEST_LEDGER = 30
"""In a smaller ledger, how often a word occurs says little about it."""


def precedent(
    root: StrPath | None,
    question: str,
    mission: str | None = None,
    *,
    limit: int | None = DEFAULT_LIMIT,
    notify: Notify | None = None,
) -> Matches:
    """Find current, resolved decisions that may answer a question, best first. Often there are none.

    Args:
        root: The repository's root. None finds it as the command line does.
        question: The question, in any words.
        mission: Only this mission, by its name, number or id. None means all.
        limit: The most to return. None means all.
        notify: Called with each message for the user, such as progress or a warning.
    """
    expressions, most = _expressions(inputs.text("question", question)), inputs.limit(limit)
    project = Project(root)
    within = mission_path(project, mission)

    def ask(db: sqlite3.Connection) -> Matches:
        scores = _scores(db, expressions, within)
        best = sorted((n for n, score in scores.items() if score >= _FLOOR), key=lambda n: -scores[n])
        return Matches(len(best[:most]), len(best), cache.fetch(db, best[:most]))

    return cache.query(project, ask, notify)


def with_precedents(
    root: StrPath | None, opened: OpenReply, question: str, *, notify: Notify | None = None
) -> OpenReply:
    """Add the best few precedents of a question to the reply of `open_decision`.

    Args:
        root: The repository's root. None finds it as the command line does.
        opened: That reply.
        question: The question that was opened.
        notify: Called with each message for the user, such as progress or a warning.
    """
    return replace(opened, precedents=precedent(root, question, limit=3, notify=notify).decisions)


def _expressions(question: str) -> list[str]:
    terms = []
    for word in words(question):
        if " " in word:
            # With no spaces to go by, each pair of signs stands for a word. Hiragana is mostly grammar.
            for signs in map(str.split, re.split("[\u3041-\u309f]", word)):
                terms += [phrase(" ".join(pair)) for pair in pairwise(signs)] or list(map(phrase, signs))
        elif word not in FILLERS:
            alike = SYNONYMS.get(word) or SYNONYMS.get(word.removesuffix("s")) or [word]
            terms.append(f"({' OR '.join(map(phrase, alike))})")
    return list(dict.fromkeys(terms))[:_MOST_TERMS]


def _scores(db: sqlite3.Connection, expressions: list[str], mission: str | None) -> dict[int, float]:
    """For each candidate, best ranked first, how much of the question it holds.

    The score is divided by the square root of the total weight, so that long questions are penalised less.
    """
    counts = {e: db.execute("SELECT count(*) FROM stems(?)", [e]).fetchone()[0] for e in expressions}
    size = max(_SMALLEST_LEDGER, db.execute("SELECT count(*) FROM decisions").fetchone()[0])
    weights = {expression: math.log(1 + size / (count + 1), 1 + size) for expression, count in counts.items()}
    scores = {}
    for n in _candidates(db, counts, mission):
        held = {e: share for e in expressions if counts[e] and (share := _share(db, n, e))}
        if len(held) >= min(2, len(expressions)):
            scores[n] = sum(weights[e] * share for e, share in held.items()) / math.sqrt(
                sum(weights.values())
            )
    return scores


def _candidates(db: sqlite3.Connection, counts: dict[str, int], mission: str | None) -> list[int]:
    """Ranking costs time for each row that matches, so in a large ledger only the rarer words find rows."""
    rarest: list[str] = []
    for expression in sorted(filter(counts.get, counts), key=counts.__getitem__):
        if not rarest or sum(counts[e] for e in (*rarest, expression)) <= _MOST_RANKED:
            rarest.append(expression)
    if not rarest:
        return []
    rows = db.execute(
        "SELECT n FROM stems(?) CROSS JOIN decisions ON n = stems.rowid WHERE mission = coalesce(?, mission) "
        "ORDER BY bm25(stems, 3, 1), created_at DESC LIMIT ?",
        [" OR ".join(rarest), mission, _CANDIDATES],
    )
    return [n for (n,) in rows]


def _share(db: sqlite3.Connection, n: int, expression: str) -> float:
    for column, share in (("asked", 1), ("answered", _IN_ANSWER)):
        if db.execute("SELECT 1 FROM stems(?) WHERE rowid = ?", [f"{column}: {expression}", n]).fetchone():
            return share
    return 0
