"""What each verb does to a ledger, or why it may not. `endings.py` has those that replace a decision."""

from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from decided.core.caller import argument
from decided.core.details import EVERYWHERE, NO_DETAILS, Details
from decided.core.errors import invalid
from decided.core.fold import Record
from decided.core.ledger import Ledger
from decided.core.model import RECORDED, Entry, Outcome, Status
from decided.core.refusals import already_closed, conflict, next_step


class Transition(Struct, frozen=True):
    """The state that a call leaves a decision in.

    `repeat` means that an earlier call did the same. It is saved anyway, in case that call was cut short.
    """

    record: Record
    repeat: bool = False
    details: Details = NO_DETAILS


def ask(ledger: Ledger, asked: Entry, deferral: Outcome | None = None) -> Transition:
    """Open a question, or find it again by its key. With a deferral, also defer it.

    If the answer under that key was reopened, the question that took its place is the one that is found.
    """
    found = ledger.find(asked.key)
    if found is None:
        return Transition(Record(asked).closed(deferral) if deferral else Record(asked))
    if (
        found.entry.status.final
        and not (latest := ledger[ledger.current(found.entry.decision_id)]).entry.status.final
    ):
        found = latest
    if deferral:
        deferral = replace(deferral, decision_id=found.entry.decision_id)
    if found.entry.status is not Status.OPEN:
        if deferral and repeats(found, deferral):
            return Transition(found, repeat=True)
        raise already_closed(ledger, found.entry)
    if not found.indexed and not found.entry.supersedes:
        # An event cannot tell a step id from a slot key, and the call can.
        found = replace(found, entry=replace(found.entry, step_id=asked.step_id, slot_key=asked.slot_key))
    return Transition(found.closed(deferral)) if deferral else Transition(found, repeat=True)


def close(ledger: Ledger, outcome: Outcome) -> Transition:
    """Resolve, defer or cancel. Only a deferred decision can be closed again: answered, or as a duplicate."""
    found = ledger[outcome.decision_id]
    entry = found.entry
    if outcome.rationale is None and _is_proposal(entry, outcome.final_answer):
        outcome = replace(outcome, rationale=entry.rationale)
    if _may_close(entry.status, outcome.status) or (
        not entry.status.final and ledger.cancels_duplicate(outcome)
    ):
        return Transition(found.closed(outcome))
    if repeats(found, outcome):
        return Transition(found, repeat=True)
    hint = next_step(ledger, entry)
    if entry.status is outcome.status is Status.DEFERRED:
        hint += ". To change its due date or its owner, amend it. To end it, withdraw it"
    state = f"Decision '{entry.decision_id}' is already in terminal state '{entry.status}'"
    raise conflict(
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
        raise conflict(ledger, entry, outcome.status, message)
    if ledger.superseded_by(entry.decision_id) is None:
        if not entry.status.final and entry.options[:1] == stated.options[:1]:
            if not leave_open:
                return Transition(found.closed(outcome))
            if entry.status is Status.DEFERRED or entry.rationale in (None, outcome.rationale):
                return Transition(found, repeat=True)
        elif repeats(found, outcome) or (leave_open and entry.final_answer == outcome.final_answer):
            return Transition(found, repeat=True)
    message = f"The key '{entry.input_key}' already holds another choice. {next_step(ledger, entry)}"
    raise conflict(ledger, entry, outcome.status, message)


def amend(ledger: Ledger, decision_id: str, added: Details, dropped: Details) -> Transition:
    """Change a decision's details. The result holds all of them, and not only what is new."""
    found, had = ledger[decision_id], ledger.details(decision_id)
    reasons = [found.entry.rationale] if found.entry.rationale else had.added_rationales
    if reasons and not set(added.added_rationales) <= set(reasons):
        message = f"Decision '{decision_id}' has a rationale, which is never rewritten."
        raise conflict(ledger, found.entry, found.entry.status, f"{message} {next_step(ledger, found.entry)}")
    unwanted = set(map(str.casefold, dropped.tags))
    dropped = replace(dropped, tags=tuple(tag for tag in had.tags if tag.casefold() in unwanted))
    wanted = had.minus(dropped).plus(replace(added, added_rationales=()) if reasons else added)
    if wanted.forbid and had.files and not wanted.files:
        raise invalid(
            "drop_files",
            "With no file left, what the decision forbids would apply to the whole repository. Also give its "
            f"new place with {argument('files', '--file')} ({EVERYWHERE} is the whole repository), or end "
            f"its patterns with {argument('drop_forbid')}.",
        )
    gone = dict.fromkeys((*had.dropped, *had.forbid, *had.files))
    wanted = replace(wanted, dropped=tuple(each for each in gone if each not in wanted.forbid + wanted.files))
    return Transition(found, repeat=wanted == had, details=wanted)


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


def repeats(found: Record, outcome: Outcome) -> bool:
    known = (*found.outcomes, found.entry.outcome)
    return outcome.status.progress == found.entry.status.progress and any(
        other and outcome.repeats(other) for other in known
    )
