"""Replies cut short, for an agent's context."""

from typing import Any

from decided.core import decision

ONLY_IN_A_WHOLE_OPEN = ("contract", "mission_id", "artifact_path", "event_lamport", "recovery")


def brief(reply: object) -> Any:
    """A reply as JSON's values, with each decision as its `decision_id`, `state`, `question` and `answer`.

    The texts are cut short. A lead has no `state`, and one in a document has its `path` and `line` too. The
    reply of `open` loses its `contract`, `mission_id`, `artifact_path`, `event_lamport` and `recovery`.

    Args:
        reply: What any of the other functions returned.
    """
    short = decision.brief(reply)
    for each in short if isinstance(short, list) else [short, *_results(short)]:
        if isinstance(each, dict) and "recovery" in each:
            for key in ONLY_IN_A_WHOLE_OPEN:
                del each[key]
    return short


def _results(short: Any) -> Any:
    return short.get("results", ()) if isinstance(short, dict) else ()
