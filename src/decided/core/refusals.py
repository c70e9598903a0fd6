"""The errors for a call that a decision's state does not allow, each with the call to make instead."""

from typing import Any

from msgspec import to_builtins

from decided.core.caller import worded
from decided.core.errors import DecisionError, ErrorCode
from decided.core.ledger import Ledger, as_rival
from decided.core.links import in_force
from decided.core.marker import marker_for
from decided.core.model import Entry, Status
from decided.core.text import one_line


def next_step(ledger: Ledger, entry: Entry) -> str:
    """A sentence on how to go on from the decision that is in force in this one's place."""
    ledger, current = in_force(ledger, entry.decision_id, or_fail=True)
    if not ledger[current].entry.status.final:
        return worded(
            command_line=f"To answer it: decided resolve {current} --final-answer TEXT",
            elsewhere=f"To answer it, resolve {current}",
        )
    if ledger.is_withdrawn(current):
        return worded(
            command_line=f"It was withdrawn. To take it up again: decided reopen {current} --rationale WHY",
            elsewhere=f"It was withdrawn. To take it up again, reopen {current}",
        )
    command = f"decided supersede {current} --final-answer TEXT --rationale WHY"
    return worded(
        command_line=f"To change the current decision: {command}",
        elsewhere=f"To change the current decision, supersede {current}",
    )


def already_closed(ledger: Ledger, entry: Entry) -> DecisionError:
    """The refusal of `open`. Many callers read only `final_answer`, so that is never an ended answer."""
    latest = in_force(ledger, entry.decision_id).decision()
    holds = latest.current and not latest.disputed and latest.status is not Status.OPEN
    verdict = "Do not ask again." if holds else "No answer holds."
    if latest.withdrawn:
        verdict = f"No answer holds ({one_line(latest.rationale or '', 300)})."
    elif latest.disputed:
        verdict = "Merged branches answered it differently, and no answer holds until that is settled."
    details: dict[str, Any] = {
        "decision_id": entry.decision_id,
        "status": entry.status.value,
        "final_answer": latest.final_answer if holds else None,
        "rationale": latest.rationale if holds else None,
        "withdrawn": latest.withdrawn,
        "current": None,
        "hint": f"{verdict} {next_step(ledger, entry)}",
        **_what_replaced(ledger, entry),
    }
    if entry.status is Status.DEFERRED:
        details["marker"] = marker_for(entry.question, entry.decision_id)
    if rivals := ledger.rivals(entry.decision_id):
        details["rivals"] = to_builtins([as_rival(rival) for rival in rivals])
    message = f"Decision '{entry.decision_id}' is already in terminal state '{entry.status}'"
    return DecisionError(ErrorCode.DECISION_ALREADY_CLOSED, message, details)


def conflict(ledger: Ledger, entry: Entry, wanted: Status, message: str, **more: str) -> DecisionError:
    details: dict[str, Any] = {
        "decision_id": entry.decision_id,
        "existing_status": entry.status.value,
        "requested_status": wanted.value,
        **more,
        **_what_replaced(ledger, entry),
    }
    return DecisionError(ErrorCode.DECISION_TERMINAL_CONFLICT, message, details)


def _what_replaced(ledger: Ledger, entry: Entry) -> dict[str, Any]:
    if not ledger.superseded_by(entry.decision_id):
        return {}
    return {"current": to_builtins(in_force(ledger, entry.decision_id, or_fail=True).decision())}
