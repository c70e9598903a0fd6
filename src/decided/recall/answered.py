"""What the ledger already holds on a question that an agent is about to ask."""

import re
import unicodedata
from contextlib import suppress
from typing import NamedTuple

from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.model import Status
from decided.ledger.damage import Damage
from decided.ledger.mission import GENERAL
from decided.ledger.project import Project
from decided.recall import ranking
from decided.recall.index import Index
from decided.recall.leads import Finder
from decided.recall.precedent import nearest
from decided.support.words import phrase, words

_MOST_NEAR = 2
_MEANINGFUL = (
    r"[^\W_\u0e00-\u17ff\u3000-\U0003ffff]+",  # A word. Thai and East Asian scripts go sign by sign.
    r"(?<=\d)[.,:-](?=\d)",  # 1.5, 10:30
    r"(?<![a-z\d.-])(?:-+(?=[a-z\d.])|\.+(?=[a-z\d/]))",  # -1, --force, .env, ../lib
    r"!(?==)|(?<!\w)!(?=[a-z])",  # !=, !important
    r"(?<![a-z\d][\"'`])(?<=[\"'`])[^\w\s\"'`]{1,3}(?=[\"'`])",  # A sign that is itself quoted.
    r"[#%&*@/\\_\[\]{}]",  # Unicode counts these as punctuation.
)


class Earlier(NamedTuple):
    """`answer` is in force, and its question has the same words. Without one, `near` may be worth reading."""

    question: str
    answer: Decision | None
    near: list[Decision]


def earlier_decisions(project: Project, questions: list[str], left_out: Damage) -> list[Earlier]:
    """For each question, what this mission, `general` and the charter hold."""
    missions = [
        mission.path for handle in (_own_handle(project), GENERAL) if (mission := project.find(handle))
    ]
    condition = f"(flow = 'charter' OR mission IN ({', '.join('?' * len(missions))}))"
    scope = ranking.Scope({condition: missions, "NOT disputed": []}, None)

    def about(index: Index, question: str, waiting: list[Decision]) -> Earlier:
        wanted = _wording(question)
        if same := [each for each in waiting if _wording(each.question) == wanted]:
            return Earlier(question, None, [each for each in same if each.status is Status.DEFERRED])
        near = nearest(index, question, scope, ranking.CANDIDATES, Finder(0, None)).decisions
        # Ranking ignores common words, and a question may have no others.
        verbatim = ranking.matching(index, phrase(" ".join(words(question))), scope, ranking.CANDIDATES)
        for each in (*near, *index.fetch(verbatim)):
            if each.in_force and _wording(each.question) == wanted:
                return Earlier(question, each, [])
        return Earlier(question, None, near[:_MOST_NEAR])

    def about_all(index: Index) -> list[Earlier]:
        waiting = index.select(f"waiting AND {condition}", *missions)
        return [about(index, question, waiting) for question in questions]

    return Index.query(project, about_all, None, left_out=left_out) if questions else []


def _own_handle(project: Project) -> str:
    with suppress(DecisionError):
        return project.implied_handle() or project.sole_handle()
    return GENERAL


def _wording(question: str) -> list[str]:
    """Its words and symbols in order, without case or punctuation. `C++` is not `C`, nor is `1.5` `15`."""
    text = unicodedata.normalize("NFKC", question).casefold()
    text = re.sub(r"(?<=[a-z])['\u2019](?=[a-z])", "", text)
    return [
        meaningful or sign
        for meaningful, sign in re.findall(rf"({'|'.join(_MEANINGFUL)})|([^\s`])", text)
        if meaningful or not unicodedata.category(sign).startswith("P")
    ]
