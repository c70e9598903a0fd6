"""Having the model write each feature's title, summary and key decisions, when its facts change."""

import json
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from decided.features.adviser import OPTIONAL_TEXT, TEXT, Adviser, BuildState, cut, list_of
from decided.features.key_decisions import MOST_KEY_DECISIONS
from decided.features.members import Members
from decided.features.replies import KeyDecision
from decided.llm.calls import object_schema

_BATCH, _MOST_CHANGES, _MOST_DECISIONS = 8, 30, 20
_INSTRUCTIONS = (
    "For each feature, write a title of a few words, a summary of one or two sentences on what it does for "
    f"its users, and up to {MOST_KEY_DECISIONS} key decisions of one sentence each. Give a decision's id if "
    "it is one of those listed for that feature, and null if a change's text states it. Invent nothing: "
    "none is a good answer."
)
_DECISIONS = list_of(object_schema(text=TEXT, decision_id=OPTIONAL_TEXT))
_SCHEMA = object_schema(
    features=list_of(object_schema(id=TEXT, title=TEXT, summary=TEXT, key_decisions=_DECISIONS))
)


def describe(adviser: Adviser, state: BuildState) -> None:
    features = state.features()
    facts = {feature: _facts(feature, own) for feature, own in features.items()}
    digests = {feature: sha256(json.dumps(told).encode()).hexdigest() for feature, told in facts.items()}
    stale = [feature for feature in features if state.log.features[feature].digest != digests[feature]]

    def with_titles(batch: Sequence[str]) -> object:
        return {"features": [facts[each] | {"title": state.log.features[each].title} for each in batch]}

    for batch, told in adviser.batches(stale, _BATCH, with_titles):
        answer = adviser.ask("to describe features", _INSTRUCTIONS, told, _SCHEMA)
        said = {each["id"]: each for each in answer["features"]} if answer else {}
        for feature in filter(said.__contains__, batch):
            wording = state.log.features[feature]
            title, summary = cut(said[feature]["title"], 100), cut(said[feature]["summary"], 600)
            if title and summary:
                wording.title = wording.title if wording.own_title else title
                wording.summary, wording.digest = summary, digests[feature]
                wording.key_decisions = [
                    KeyDecision(text, each["decision_id"])
                    for each in said[feature]["key_decisions"]
                    if (text := cut(each["text"], 300))
                    and each["decision_id"] in (None, *features[feature].decisions)
                ][:MOST_KEY_DECISIONS]
        if answer and any(state.log.features[each].digest != digests[each] for each in batch):
            adviser.note("The model left some features undescribed. The next build asks again.")


def _facts(feature: str, own: Members) -> dict[str, Any]:
    ends = dict.fromkeys([*own.changes[:5], *own.changes[5 - _MOST_CHANGES :]])
    current = [d for d, _ in own.decisions.values() if d.in_force][-_MOST_DECISIONS:]
    return {
        "id": feature,
        "changes": [
            {"title": cut(c.title, 150), "description": cut(c.body, 300), "state": c.state} for c in ends
        ],
        "paths": [path for path, _ in own.paths.most_common(8)],
        "decisions": [
            {"id": d.decision_id, "question": cut(d.title, 200), "answer": cut(d.final_answer, 200, d.title)}
            | {"rationale": cut(d.rationale, 200, d.title)}
            for d in current
        ],
    }
