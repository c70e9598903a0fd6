"""What each verb does to a ledger, or why it may not."""

from datetime import datetime
from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from decided.core.caller import argument, worded
from decided.core.details import NO_DETAILS, Details, Settled
from decided.core.errors import DecisionError, ErrorCode
from decided.core.fold import Record
from decided.core.ledger import Ledger, as_rival
from decided.core.marker import marker_for
from decided.core.model import RECORDED, SUPERSEDES, Entry, Outcome, Status
from decided.core.text import one_line


class Transition(Struct, frozen=True):
    """The state that a call leaves a decision in.

    `repeat` means that an earlier call did the same. It is saved anyway, in case that call was cut short.
    """

    record: Record
    repeat: bool = False
    details: Details = NO_DETAILS


def ask(ledger: Ledger, asked: Entry, deferral: Outcome | None = None) -> Transition:
    """Open a question, or find it again by its key. With a deferral, also defer it."""
    found = ledger.find(asked.key)
    if found is None:
        return Transition(Record(asked).closed(deferral) if deferral else Record(asked))
    if deferral:
        deferral = replace(deferral, decision_id=found.entry.decision_id)
    if found.entry.status is not Status.OPEN:
        if deferral and _repeats(found, deferral):
            return Transition(found, repeat=True)
        raise _already_closed(ledger, found.entry)
    if not found.indexed:
        # An event cannot tell a step id from a slot key, and the call can.
        found = replace(found, entry=replace(found.entry, step_id=asked.step_id, slot_key=asked.slot_key))
    return Transition(found.closed(deferral)) if deferral else Transition(found, repeat=True)


def close(ledger: Ledger, outcome: Outcome) -> Transition:
    """Resolve, defer or cancel. Only a deferred decision can be closed again, to answer or withdraw it."""
    found = ledger[outcome.decision_id]
    entry = found.entry
    if outcome.rationale is None and _is_proposal(entry, outcome.final_answer):
        outcome = replace(outcome, rationale=entry.rationale)
    if _may_close(entry.status, outcome.status) or (
        not entry.status.final and ledger.cancels_duplicate(outcome)
    ):
        return Transition(found.closed(outcome))
    if _repeats(found, outcome):
        return Transition(found, repeat=True)
    hint = _next_step(ledger, entry)
    if entry.status is outcome.status is Status.DEFERRED:
        hint += f". To change its due date, repeat its rationale: {one_line(entry.rationale or '', 200)}"
    state = f"Decision '{entry.decision_id}' is already in terminal state '{entry.status}'"
    raise _conflict(
        ledger, entry, outcome.status, f"{state}; cannot transition to '{outcome.status}'", hint=hint
    )


def record(ledger: Ledger, stated: Entry, outcome: Outcome, *, leave_open: bool, own_key: bool) -> Transition:
    """Write down a choice. The statement is the entry's first option and the outcome's answer."""
    found = ledger.find(stated.key)
    if found is None:
        proposal = Record(replace(stated, rationale=outcome.rationale))
        return Transition(proposal if leave_open else proposal.closed(outcome))
    entry = found.entry
    outcome = replace(outcome, decision_id=entry.decision_id)
    if not own_key and entry.question != stated.question:
        way_out = f"Give this one its own {argument('key')}."
        message = f"Decision '{entry.decision_id}' has this statement for another question. {way_out}"
        raise _conflict(ledger, entry, outcome.status, message)
    if ledger.superseded_by(entry.decision_id) is None:
        if not entry.status.final and entry.options[:1] == stated.options[:1]:
            if not leave_open:
                return Transition(found.closed(outcome))
            if entry.status is Status.DEFERRED or entry.rationale in (None, outcome.rationale):
                return Transition(found, repeat=True)
        elif _repeats(found, outcome) or (leave_open and entry.final_answer == outcome.final_answer):
            return Transition(found, repeat=True)
    message = f"The key '{entry.input_key}' already holds another choice. {_next_step(ledger, entry)}"
    raise _conflict(ledger, entry, outcome.status, message)


def supersede(ledger: Ledger, old_id: str, outcome: Outcome, actor: str) -> Transition:
    """Add a decision, named by `outcome`, that replaces an old one and every rival of it."""
    old = ledger[old_id].entry
    if not old.status.final:
        message = (
            f"Decision '{old_id}' is {old.status}, so it has nothing to replace. {_next_step(ledger, old)}"
        )
        raise _conflict(ledger, old, outcome.status, message)
    old_details = ledger.details(old_id)
    inherited = Details(files=old_details.files, tags=old_details.tags)
    if ledger.superseded_by(old_id) and not ledger.disputed(old_id):
        for successor in (ledger[replacer] for replacer in reversed(ledger.replacers(old_id))):
            if successor.entry.supersedes == old_id and _repeats(successor, outcome):
                return Transition(successor, repeat=True, details=inherited)
        message = f"Decision '{old_id}' is already superseded. {_next_step(ledger, old)}"
        raise _conflict(ledger, old, outcome.status, message)
    answers = (old.final_answer, outcome.final_answer) if old.final_answer else ()
    entry = Entry(
        decision_id=outcome.decision_id,
        origin_flow=old.origin_flow,
        input_key=old.input_key,
        question=old.question,
        status=Status.OPEN,
        created_at=outcome.at,
        slot_key=SUPERSEDES + old_id,
        options=tuple(dict.fromkeys(filter(None, answers))),
        opened_by=actor,
    )
    seen = ledger.standing(old_id)
    if len(seen) > 1:
        inherited = replace(inherited, settles=tuple(Settled(o.decision_id, o.at) for o in seen))
    return Transition(Record(entry).closed(outcome), details=inherited)


def promote(ledger: Ledger, asked: Entry, answer: Outcome, linked_id: str | None = None) -> Transition:
    """Take in a question that was answered in a conversation.

    If the ledger has that question, as `linked_id` or under the same key, the answer goes there, unless the
    question is already resolved or canceled.
    """
    found = ledger[linked_id] if linked_id else ledger.find(asked.key)
    if found and found.entry.status.final:
        return Transition(found, repeat=True)
    found = found or Record(asked)
    return Transition(found.closed(replace(answer, decision_id=found.entry.decision_id)))


def follow_source(imported: Record, outcome: Outcome) -> Record | None:
    """An imported decision with the state that its source has now. None if the ledger cannot follow.

    `outcome` may have the status open, and then its answer is the source's proposal. A question that the
    source has since closed is closed here too, but what is closed here is never rewritten.
    """
    entry = imported.entry
    if outcome.status is Status.OPEN:
        return imported if entry.status.final or outcome.final_answer in (None, *entry.options) else None
    if outcome.verdict == (entry.status, entry.final_answer):
        return imported
    return imported.closed(outcome) if _may_close(entry.status, outcome.status) else None


def cancel_if_waiting(replaced: Record, at: datetime) -> Record:
    """End an imported question that its source supersedes before anyone has answered it."""
    entry = replaced.entry
    if entry.status.final:
        return replaced
    reason = f"Superseded before it was settled. {entry.rationale or ''}".strip()
    at = max(at, entry.resolved_at or entry.created_at)
    return replaced.closed(Outcome(entry.decision_id, Status.CANCELED, at, rationale=reason))


def _may_close(current: Status, wanted: Status) -> bool:
    return current is Status.OPEN or (current is Status.DEFERRED and wanted is Status.RESOLVED)


def _is_proposal(entry: Entry, answer: str | None) -> bool:
    """Whether this answer accepts what `record --open` proposed. Its rationale is then kept."""
    recorded = (entry.slot_key or "").startswith(RECORDED)
    return recorded and entry.status is not Status.DEFERRED and entry.options[:1] == (answer,)


def _repeats(found: Record, outcome: Outcome) -> bool:
    known = (*found.outcomes, found.entry.outcome)
    return outcome.status.progress == found.entry.status.progress and any(
        other and outcome.repeats(other) for other in known
    )


def _next_step(ledger: Ledger, entry: Entry) -> str:
    if not entry.status.final:
        return worded(
            command_line=f"To answer it: decided resolve {entry.decision_id} --final-answer TEXT",
            elsewhere=f"To answer it, resolve {entry.decision_id}",
        )
    current = ledger.current(entry.decision_id)
    command = f"decided supersede {current} --final-answer TEXT --rationale WHY"
    return worded(
        command_line=f"To change the current decision: {command}",
        elsewhere=f"To change the current decision, supersede {current}",
    )


def _already_closed(ledger: Ledger, entry: Entry) -> DecisionError:
    details: dict[str, Any] = {
        "decision_id": entry.decision_id,
        "status": entry.status.value,
        "final_answer": entry.final_answer,
        "rationale": entry.rationale,
        "current": None,
        "hint": f"Do not ask again. {_next_step(ledger, entry)}",
    }
    if ledger.superseded_by(entry.decision_id):
        details["current"] = to_builtins(ledger.decision(ledger.current(entry.decision_id)))
    if entry.status is Status.DEFERRED:
        details["marker"] = marker_for(entry.question, entry.decision_id)
    if rivals := ledger.rivals(entry.decision_id):
        details["rivals"] = to_builtins([as_rival(rival) for rival in rivals])
    message = f"Decision '{entry.decision_id}' is already in terminal state '{entry.status}'"
    return DecisionError(ErrorCode.DECISION_ALREADY_CLOSED, message, details)


def _conflict(ledger: Ledger, entry: Entry, wanted: Status, message: str, **more: str) -> DecisionError:
    details: dict[str, Any] = {
        "decision_id": entry.decision_id,
        "existing_status": entry.status.value,
        "requested_status": wanted.value,
        **more,
    }
    if ledger.superseded_by(entry.decision_id):
        details["current"] = to_builtins(ledger.decision(ledger.current(entry.decision_id)))
    return DecisionError(ErrorCode.DECISION_TERMINAL_CONFLICT, message, details)
