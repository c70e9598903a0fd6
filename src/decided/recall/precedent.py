"""Finding the decisions nearest to a question: for `precedent`, `open`, `record` and the question hook.

A decision is a plain match only if it contains enough of the question's words. Other near ones are leads.
"""

from contextlib import suppress
from typing import Annotated, NamedTuple

from msgspec.structs import replace

from decided.core import inputs
from decided.core.arguments import Argument, Leads, Limit, OnlyMission, StrPath
from decided.core.caller import Notify
from decided.core.decision import Decision
from decided.core.errors import DecisionError
from decided.core.limits import DEFAULT_LEADS
from decided.core.model import Status
from decided.core.questions import wording
from decided.ledger.damage import Damage
from decided.ledger.mission import GENERAL
from decided.ledger.project import Project
from decided.ledger.replies import DeclaredDecision, OpenReply
from decided.ledger.store import Walk
from decided.recall import ranking
from decided.recall.filters import Conditions, among
from decided.recall.index import Index
from decided.recall.leads import Finder, as_lead
from decided.recall.replies import Matches
from decided.recall.search import matches, mission_path
from decided.support.words import phrase, words

DEFAULT_LIMIT = 5
_MOST_IN_A_REPLY = 3
_LEAST_OVERLAP = 0.61
_MOST_NEAR = 2


class Earlier(NamedTuple):
    """What was decided before about a question.

    `answer` is a decision in force with the same wording. If there is none, `near` may be worth reading.
    """

    question: str
    answer: Decision | None
    near: list[Decision]


def precedent(
    root: StrPath | None,
    question: Annotated[str, Argument("The question, in any words.", "QUESTION")],
    mission: OnlyMission = None,
    *,
    limit: Limit = DEFAULT_LIMIT,
    leads: Leads = DEFAULT_LEADS,
    notify: Notify | None = None,
) -> Matches:
    """Find the decisions in force that are nearest to a question, best first.

    `decisions` share most of its words, and `leads` are the next nearest. Read them to judge whether one
    answers it.
    """
    question, most = inputs.text("question", question), inputs.limit(limit)
    project = Project(root)
    within, finder = mission_path(project, mission), Finder(leads, notify)
    scope = among("mission", [within])
    return matches(
        project, lambda index: nearest(index, question, scope, most, finder), within, notify, finder.prepare
    )


def with_precedents(
    root: StrPath | None,
    opened: OpenReply,
    question: str,
    *,
    leads: int = DEFAULT_LEADS,
    notify: Notify | None = None,
) -> OpenReply:
    """Add a question's nearest decisions and leads, by words alone, to the reply of `open_decision`.

    Args:
        root: The repository's root. None finds it as the command line does.
        opened: That reply.
        question: The question that was opened.
        leads: How many leads to give: decisions that are near but no sure hit.
        notify: Called with each message for the user, such as progress or a warning.
    """
    project = Project(root)
    finder = Finder(leads, notify, by_meaning=False)  # Loading a model would make `open` slow.
    found = matches(
        project,
        lambda index: nearest(index, question, {}, _MOST_IN_A_REPLY, finder),
        None,
        notify,
        finder.prepare,
    )
    return replace(opened, precedents=found.decisions, leads=found.leads, unreadable=found.unreadable)


def with_similar(root: StrPath | None, recorded: DeclaredDecision) -> DeclaredDecision:
    """Add the current decisions that look like a new one to the reply of `record_decision`.

    It does not wait for a large mission to be indexed, and so may miss that mission's latest decisions. Those
    that it gives are read from the files.

    Args:
        root: The repository's root. None finds it as the command line does.
        recorded: That reply.
    """
    return each_with_similar(root, [recorded])[0]


def each_with_similar(root: StrPath | None, recorded: list[DeclaredDecision]) -> list[DeclaredDecision]:
    """`with_similar` for several replies, with one check of the index."""
    project = Project(root)
    finder, left_out = Finder(0, None), Damage()

    def others_near(index: Index, reply: DeclaredDecision) -> list[Decision]:
        text = " ".join(dict.fromkeys([reply.question, *reply.options[:1]]))
        found = nearest(index, text, {}, _MOST_IN_A_REPLY + 1, finder)
        return [each for each in found.decisions if each.decision_id != reply.decision_id]

    with suppress(DecisionError):  # The decisions are stored, and must not seem to have failed.
        near = Index.query(
            project,
            lambda index: [others_near(index, r) for r in recorded],
            None,
            left_out=left_out,
            in_a_hurry=True,
            documents="in a hurry",
        )
        fresh = _still_in_force(project, [each for found in near for each in found], left_out)
        return [
            replace(
                reply,
                similar=[as_lead(fresh[each.unique]) for each in found if each.unique in fresh][
                    :_MOST_IN_A_REPLY
                ],
                unreadable=left_out.named(),
            )
            for reply, found in zip(recorded, near, strict=True)
        ]
    return recorded


def nearest(index: Index, question: str, scope: Conditions, most: int | None, finder: Finder) -> Matches:
    """The plain matches of a question, and its leads."""
    terms = ranking.terms_of(question)
    in_words = ranking.candidates(index, terms, scope, ranking.CANDIDATES + finder.most)
    weights = {n: each.weight for n, each in in_words.overlaps.items() if each.terms >= min(2, len(terms))}
    best = sorted((n for n in weights if weights[n] >= _LEAST_OVERLAP), key=lambda n: -weights[n])
    decisions = index.fetch(best[:most])
    return Matches(
        len(decisions), len(best), decisions, leads=finder.near(index, question, in_words, scope, decisions)
    )


def earlier_decisions(project: Project, questions: list[str], left_out: Damage) -> list[Earlier]:
    """Look up each question in this mission, `general`, the charter and the documents outside missions."""
    own = project.find(_own_handle(project))
    missions = [f"{folder}/{GENERAL}" for folder in project.settings.mission_folders] + (
        [own.path] if own else []
    )
    condition = f"(flow = 'charter' OR mission IN (''{', ?' * len(missions)}))"
    scope = {condition: missions, "NOT disputed": []}

    def about(index: Index, question: str, waiting: list[Decision]) -> Earlier:
        wanted = wording(question)
        if same := [each for each in waiting if wording(each.question) == wanted]:
            return Earlier(question, None, [each for each in same if each.status is Status.DEFERRED])
        near = nearest(index, question, scope, ranking.CANDIDATES, Finder(0, None)).decisions
        # Ranking ignores common words, and a question may have no others.
        verbatim = ranking.matching(index, phrase(" ".join(words(question))), scope, ranking.CANDIDATES)
        for each in (*near, *index.fetch(verbatim)):
            if each.in_force and wording(each.question) == wanted:
                return Earlier(question, each, [])
        return Earlier(question, None, near[:_MOST_NEAR])

    def about_all(index: Index) -> list[Earlier]:
        waiting = index.select(f"waiting AND NOT proposed AND {condition}", *missions)
        return [about(index, question, waiting) for question in questions]

    if not questions:
        return []
    return Index.query(project, about_all, None, left_out=left_out, documents="in a hurry")


def _still_in_force(project: Project, cached: list[Decision], left_out: Damage) -> dict[str, Decision]:
    """Return the decisions by `unique`, without those that the ledger's files show to have ended since."""
    wanted = {each.decision_id for each in cached}
    folders = {(project.root / each.path).parents[1] for each in cached if each.in_ledger}
    walk = Walk(map(project.at, folders), lambda it: [it.decision(each) for each in wanted if each in it])
    left_out.update(walk.damage)
    stored = {each.path: each for own in walk.results.values() for each in own}
    fresh = {d.unique: d for d in cached if not d.in_ledger or (d.document and stored.get(d.path, d).current)}
    return {path: each for path, each in stored.items() if each.in_force} | fresh


def _own_handle(project: Project) -> str:
    with suppress(DecisionError):
        return project.implied_handle() or project.sole_handle()
    return GENERAL
