"""Finding the answer to a question that has been asked before in nearly the same words."""

import re
import sqlite3
from contextlib import suppress
from functools import partial
from itertools import pairwise

from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.ledger.damage import Damage
from decided.ledger.mission import GENERAL
from decided.ledger.project import Project
from decided.recall import cache, ranking
from decided.recall.vocabulary import FILLERS
from decided.recall.words import words

_MEANINGLESS = FILLERS - {"who", "when", "where", "why", "how", "before", "after", "not", "without"}
_ENOUGH_IF_ADDED, _ENOUGH_IF_CHANGED = 0.75, 0.85
"""The share of words in common. A changed word alters a question more than an added one does."""


def already_answered(project: Project, questions: list[str], left_out: Damage) -> list[tuple[str, Decision]]:
    """Each question that this mission, `general` or the charter answers, unless one like it waits there."""
    missions = [
        mission.path for handle in (_own_handle(project), GENERAL) if (mission := project.find(handle))
    ]
    condition = f"(flow = 'charter' OR mission IN ({', '.join('?' * len(missions))}))"
    scope = ranking.Scope({condition: missions, "NOT disputed": []}, None)

    def ask(db: sqlite3.Connection) -> list[tuple[str, Decision]]:
        waiting, found = cache.select(db, f"waiting AND {condition}", *missions), []
        for question in questions:
            counts = ranking.counts_in_ledger(db, ranking.terms_of(question))
            near = cache.fetch(db, ranking.by_words(db, counts, scope, ranking.CANDIDATES))
            best = max(near, key=partial(_likeness, question), default=None)
            if best and _likeness(question, best) and not any(_likeness(question, each) for each in waiting):
                found.append((question, best))
        return found

    return cache.query(project, ask, None, left_out=left_out) if questions else []


def _own_handle(project: Project) -> str:
    with suppress(DecisionError):
        return project.implied_handle() or project.sole_handle()
    return GENERAL


def _likeness(question: str, decision: Decision) -> float:
    """The share of their words that two questions have in common, or 0 if that is too little."""
    ours, theirs = _gist(question), _gist(decision.question)
    share = len(ours & theirs) / (len(ours | theirs) or 1)
    return (
        share
        if share >= (_ENOUGH_IF_ADDED if ours <= theirs or theirs <= ours else _ENOUGH_IF_CHANGED)
        else 0
    )


def _gist(question: str) -> set[str]:
    """Its words without their endings. In a script with no spaces, each pair of signs stands for a word."""
    found: set[str] = set()
    for word in words(question):
        if " " in word:
            found.update(map("".join, pairwise(word.split())))
        elif word not in _MEANINGLESS:
            found.add(re.sub(r"(?<=\w{3})(?:ies|y|ing|ed|es|e|s)$", "", word))
    return found
