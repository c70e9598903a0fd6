"""A feature's decisions as the ledger has them now, since an answer may be overruled after a build."""

import json

from msgspec.structs import replace

from decided.core.decision import Decision
from decided.core.links import with_successors
from decided.core.text import one_line
from decided.features.replies import Feature, KeyDecision, Step
from decided.ledger.damage import Damage
from decided.ledger.project import Project
from decided.recall.index import Index

MOST_KEY_DECISIONS = 3


class Decisions:
    """The decisions of some features, with whatever has superseded them."""

    def __init__(self, project: Project, features: list[Feature]) -> None:
        wanted = {decision_id for feature in features for decision_id in feature.decisions}
        self.left_out = Damage()
        self._by_id = (
            Index.query(project, lambda index: _with_successors(index, wanted), None, left_out=self.left_out)
            if wanted
            else {}
        )

    def of(self, feature: Feature) -> list[Decision]:
        chains = (with_successors(each, self._by_id.get) for each in feature.decisions)
        return list({decision.decision_id: decision for chain in chains for decision in chain}.values())

    def with_key_decisions(self, feature: Feature) -> Feature:
        """The model's choice, less what no longer holds. Else reversals first, then reasoned choices."""
        own = self.of(feature)
        holding = {decision.decision_id: decision for decision in own if decision.in_force}
        said = [each for each in feature.key_decisions if each.decision_id in (None, *holding)]
        ranked = sorted(
            holding.values(), key=lambda d: (d.supersedes is None, len(d.options) < 2, d.rationale is None)
        )
        chosen = [KeyDecision(_in_short(d), d.decision_id) for d in ranked[:MOST_KEY_DECISIONS]]
        key = said if said and feature.written_by_model else chosen
        matches = [
            step_of(self._by_id[step.ref], step.method) if step.kind == "decision" else step
            for step in feature.matches
            if step.kind != "decision" or step.ref in self._by_id
        ]
        return replace(feature, key_decisions=key, decisions=[d.decision_id for d in own], matches=matches)


def step_of(decision: Decision, method: str) -> Step:
    d = decision
    answer = None if d.final_answer == d.title else d.final_answer
    people = (d.resolved_by,) if d.resolved_by else ()
    return Step(
        d.resolved_at or d.created_at, "decision", d.decision_id, d.title, method, d.state, answer, people
    )


def _with_successors(index: Index, wanted: set[str]) -> dict[str, Decision]:
    found: dict[str, Decision] = {}
    while new := index.select("id IN (SELECT value FROM json_each(?))", json.dumps([*wanted])):
        found |= {decision.decision_id: decision for decision in new}
        wanted = {decision.superseded_by for decision in new if decision.superseded_by} - found.keys()
    return found


def _in_short(decision: Decision) -> str:
    """The question and the answer, or only one if they are the same, as a recorded decision's often are."""
    question, answer = one_line(decision.title, 160), one_line(decision.final_answer or "", 160)
    if answer in ("", question):
        return question
    return f"{question} {answer}" if question.endswith(("?", "\uff1f", ":", ".")) else f"{question}: {answer}"
