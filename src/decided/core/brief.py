"""Replies cut down to what an agent needs, so that they take little of its context."""

import json
from typing import Any

from msgspec import Struct, to_builtins

from decided.core.decision import Decision, Lead
from decided.core.text import one_line

_DECISION_BYTES, _LEAD_BYTES = 165, 90
"""For a question and its answer together, inside JSON. Ten decisions and five leads then stay under 4 KB."""
_LEFT_OUT = {*Decision.__struct_fields__, "history", "chain"}


def brief(reply: object) -> Any:
    """A reply as JSON's values, with each decision as its `decision_id`, `state`, `question` and `answer`.

    The texts are cut short. A lead in a document has its `path` and `line` in place of the first two.

    Args:
        reply: What any of the other functions returned.
    """
    if isinstance(reply, list):
        return list(map(brief, reply))
    if not isinstance(reply, Struct):
        return to_builtins(reply)
    whole = to_builtins(reply)
    parts = {
        key: brief(getattr(reply, name))
        for name, key in zip(reply.__struct_fields__, reply.__struct_encode_fields__, strict=True)
        if key in whole
    }
    if isinstance(reply, Decision):
        answer = " or ".join(rival.final_answer or "" for rival in reply.rivals) or reply.final_answer
        own = {
            "decision_id": reply.decision_id,
            "state": reply.state,
            **_texts(reply.title, answer, _DECISION_BYTES),
        }
    elif isinstance(reply, Lead):
        place = (
            {"decision_id": reply.decision_id}
            if reply.decision_id
            else {"path": reply.path, "line": reply.line}
        )
        own = {**place, **_texts(reply.question, reply.answer, _LEAD_BYTES)}
    else:
        return parts
    left_out = _LEFT_OUT if isinstance(reply, Decision) else Lead.__struct_fields__
    return own | {key: value for key, value in parts.items() if key not in left_out}


def _texts(question: str, answer: str | None, room: int) -> dict[str, Any]:
    """Each has half of the room, and whatever the other leaves."""
    asked = _cut(question, max(room // 2, room - _size(one_line(answer or "", room))))
    return {"question": asked, "answer": answer and _cut(answer, room - _size(asked))}


def _cut(text: str, room: int) -> str:
    widths = (one_line(text[: 4 * room], width) for width in range(room, 0, -1))
    return next(each for each in widths if _size(each) <= room)


def _size(text: str) -> int:
    return len(json.dumps(text)) - 2
