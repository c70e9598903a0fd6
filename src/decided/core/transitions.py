"""What each verb does to a ledger, or the error that says why it may not.

No verb rewrites an answer. Ending one adds an entry whose slot key names the ended decision, so that two
branches which end the same decision share a key, and the gate sees both. What the new entry copies from
the old one has its secrets masked, so that ending a leaked answer does not write it again.
"""

from collections.abc import Callable, Iterable
from datetime import datetime
from typing import Any

from msgspec import Struct, to_builtins
from msgspec.structs import replace

from decided.core import authority, limits, secrets
from decided.core.caller import argument, is_an_agent, offered
from decided.core.decision import Decision
from decided.core.details import EVERYWHERE, NO_DETAILS, Details, Settled
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.core.fold import Record
from decided.core.ledger import Ledger, Located, as_rival, in_force
from decided.core.markdown import marker_for
from decided.core.model import RECORDED, SUPERSEDES, Entry, Flow, Outcome, Status
from decided.core.paths import excluded, included
from decided.core.rules import on_its_files
from decided.core.text import one_line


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
        if deferral and _repeats(found, deferral):
            return Transition(found, repeat=True)
        raise _already_closed(ledger, found.entry)
    if not found.indexed and not found.entry.supersedes:
        # An event cannot tell a step id from a slot key, and the call can.
        found = replace(found, entry=replace(found.entry, step_id=asked.step_id, slot_key=asked.slot_key))
    return Transition(found.closed(deferral)) if deferral else Transition(found, repeat=True)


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
    if _repeats(found, outcome):
        return Transition(found, repeat=True)
    hint = _next_step(ledger, entry)
    if authority.is_closed_to_the_caller(ledger.decision(entry.decision_id)):
        pass  # The other verbs would be refused too.
    elif entry.status is outcome.status is Status.DEFERRED:
        hint += ". To change its due date or its owner, amend it. To end it, withdraw it"
    elif ledger.is_current(entry.decision_id) and outcome.status is not Status.RESOLVED:
        verb, aim = (
            ("withdraw", "end it") if outcome.status is Status.CANCELED else ("reopen", "ask it again")
        )
        command = f"{verb} {entry.decision_id}"
        if (entry.status, verb) != (Status.CANCELED, "withdraw"):
            way = offered(f": decided {command} --rationale WHY", f", {command}")
            hint = f"To {aim}{way}. {hint}"
    state = f"Decision '{entry.decision_id}' is already in terminal state '{entry.status}'"
    raise _conflict(
        ledger, entry, outcome.status, f"{state}; cannot transition to '{outcome.status}'", hint=hint
    )


def as_imported(ledger: Ledger, written: Decision, actor: str) -> Transition:
    """Copy a document's decision into the ledger, under the id that it has, to hold its details."""
    key = written.input_key
    if ledger.find((written.origin_flow, written.slot_key, key)):  # Two folders may use one name.
        key = f"{key.rpartition('.')[0]}.{written.decision_id[-6:].lower()}"
    answer, reason, who = written.final_answer, written.rationale, written.resolved_by
    at = datetime.fromisoformat(written.created_at)
    entry = Entry(
        decision_id=written.decision_id,
        origin_flow=written.origin_flow,
        slot_key=RECORDED + key,
        input_key=key,
        question=written.question,
        options=tuple(written.options[: limits.LIST_ITEMS]),
        status=Status.OPEN,
        created_at=at,
        rationale=reason,
        opened_by=actor,
    )
    outcome = Outcome(entry.decision_id, written.status, at, answer, rationale=reason, resolved_by=who)
    record = Record(entry) if written.status is Status.OPEN else Record(entry).closed(outcome)
    return Transition(record, details=Details(tags=tuple(written.tags), synced_with=written.path))


def amend(
    ledger: Ledger, found: Record, had: Details, added: Details, dropped: Details, cleared: Iterable[str] = ()
) -> Transition:
    """Change a decision's details, and empty the `cleared` ones. The result holds all, not only the new."""
    decision_id = found.entry.decision_id
    reasons = [found.entry.rationale] if found.entry.rationale else had.added_rationales
    if reasons and not set(added.added_rationales) <= set(reasons):
        message = f"Decision '{decision_id}' has a rationale, which is never rewritten."
        raise _conflict(
            ledger, found.entry, found.entry.status, f"{message} {_next_step(ledger, found.entry)}"
        )
    unwanted = set(map(str.casefold, dropped.tags))
    dropped = replace(dropped, tags=tuple(tag for tag in had.tags if tag.casefold() in unwanted))
    wanted = had.minus(dropped).plus(replace(added, added_rationales=()) if reasons else added)
    if (
        (on_its_files(wanted.rules) or excluded(wanted.files))
        and included(had.files)
        and not included(wanted.files)
    ):
        raise invalid(
            "drop_files",
            "With no file left, the decision would apply to the whole repository. Also give its new place "
            f"with {argument('files', '--file')} ({EVERYWHERE} is the whole repository), or drop its "
            f"exclusions too and end its rules with {argument('drop_rule')}.",
        )
    before, kept = ([*(rule.text for rule in each.rules), *each.files] for each in (had, wanted))
    gone = dict.fromkeys((*had.dropped, *before))
    wanted = replace(wanted, dropped=tuple(it for it in gone if it not in kept), **dict.fromkeys(cleared))
    return Transition(found, repeat=wanted == had, details=wanted)


def promote(ledger: Ledger, asked: Entry, answer: Outcome, linked_id: str | None = None) -> Transition:
    """Add a question that was answered in a conversation.

    If the ledger has that question, as `linked_id` or under the same key, the answer goes there, unless the
    question is already resolved or canceled.
    """
    found = ledger[linked_id] if linked_id else ledger.find(asked.key)
    if found and found.entry.status.final:
        return Transition(found, repeat=True)
    found = found or Record(asked)
    return Transition(found.closed(replace(answer, decision_id=found.entry.decision_id)))


def follow_source(imported: Record, outcome: Outcome) -> Record | None:
    """Update an imported decision to its source's state. Returns None if that would rewrite the ledger.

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


def supersede(
    ledger: Ledger, old_id: str, outcome: Outcome, actor: str, *, keep_rules: bool = True
) -> Transition:
    """Add a decision that replaces an old one and all of its rivals. `outcome` has the new id."""
    old, inherited = ledger[old_id].entry, _files_and_tags(ledger, old_id)
    if earlier := _earlier_call(ledger, old, outcome.status, lambda found: _repeats(found, outcome)):
        return Transition(earlier, repeat=True)
    rules = rules_in_force(ledger, old_id)
    inherited = (inherited.with_rules_of(rules) if keep_rules else inherited).plus(_heir(rules, keep_rules))
    answers = (secrets.mask(old.final_answer), outcome.final_answer) if old.final_answer else ()
    entry = replace(
        _successor(ledger, old, outcome, actor),
        question=(outcome.final_answer if _asks_nothing(ledger, old) else None) or secrets.mask(old.question),
        options=tuple(dict.fromkeys(filter(None, answers))),
    )
    if len(seen := _standing_outcomes(ledger, old_id)) > 1:
        inherited = replace(inherited, settles=seen)
    return Transition(Record(entry).closed(outcome), details=inherited)


def link(
    ledger: Ledger, old_id: str, new: Located, outcome: Outcome, actor: str, *, keep_rules: bool = True
) -> Transition:
    """Add a link entry by which an existing decision replaces an old one. `outcome` has the link's id."""
    old, outcome = ledger[old_id].entry, replace(outcome, final_answer=f"See decision {new.decision_id}")
    if old.origin_flow == Flow.CHARTER:
        way_out = f"Give its new answer with {argument('final_answer')}."
        raise invalid(
            "with", f"'{old_id}' is a question of the charter, which keeps its own answers. {way_out}"
        )
    if earlier := _earlier_call(ledger, old, outcome.status, lambda found: _repeats(found, outcome)):
        return Transition(earlier, repeat=True)
    if new.decision_id in ledger.family(old_id):
        way_out = f"Name another, or give the answer that stands with {argument('final_answer')}."
        raise invalid("with", f"'{new.decision_id}' and '{old_id}' are on the same question. {way_out}")
    # Only a current decision may be linked to, so no call can make a cycle.
    if (state := new.decision().state) != Status.RESOLVED or not new.ledger.is_current(new.decision_id):
        entry = new.ledger[new.decision_id].entry
        message = f"Decision '{new.decision_id}' is {state}, so it cannot replace another."
        raise _conflict(new.ledger, entry, outcome.status, f"{message} {_next_step(new.ledger, entry)}")
    details = Details(settles=_standing_outcomes(ledger, old_id), points_to=new.decision_id)
    details = details.plus(_heir(rules_in_force(ledger, old_id), keep_rules))
    return Transition(Record(_successor(ledger, old, outcome, actor)).closed(outcome), details=details)


def reopen(
    ledger: Ledger, old_id: str, opening: Outcome, actor: str, question: str | None = None
) -> Transition:
    """Add an open question that replaces a decision. `opening` gives its id, its time and the reason."""
    if ledger.is_withdrawn(old_id):
        old_id = ledger.successor(old_id) or old_id
    old, reason = ledger[old_id].entry, opening.rationale

    def has_this_reason(found: Record) -> bool:
        return ledger.details(found.entry.decision_id).reopened_because == reason

    if earlier := _earlier_call(ledger, old, Status.OPEN, has_this_reason):
        return Transition(earlier, repeat=True)
    entry = _successor(ledger, old, opening, actor)
    options = dict.fromkeys(each for member in ledger.chain(old_id) for each in ledger[member].entry.options)
    entry = replace(
        entry,
        question=question or entry.question,
        options=tuple(map(secrets.mask, options))[: limits.LIST_ITEMS],
        rationale=reason,
    )
    details = replace(
        _files_and_tags(ledger, old_id),
        settles=_standing_outcomes(ledger, old_id),
        reopened_because=reason,
        owner=ledger.details(old_id).owner,
    )
    return Transition(Record(entry), details=details)


def withdraw(ledger: Ledger, old_id: str, outcome: Outcome, actor: str) -> Transition:
    """Cancel a waiting question, or replace an answer with a canceled entry whose id is in `outcome`."""
    found = ledger[old_id]
    if not found.entry.status.final:
        return Transition(found.closed(replace(outcome, decision_id=old_id)), details=Details(withdrawn=True))
    if found.entry.status is Status.CANCELED and not ledger.successor(old_id) and not ledger.disputed(old_id):
        return Transition(found, repeat=True)
    if earlier := _earlier_call(ledger, found.entry, outcome.status, lambda it: ledger.is_withdrawn(old_id)):
        return Transition(earlier, repeat=True)
    entry = _successor(ledger, found.entry, outcome, actor)
    return Transition(
        Record(entry).closed(outcome), details=Details(settles=_standing_outcomes(ledger, old_id))
    )


def rules_in_force(ledger: Ledger, decision_id: str) -> Details:
    """The rules of the answers that stand on this question, with their files."""
    rules = NO_DETAILS
    for outcome in ledger.standing(decision_id):
        if outcome.status is Status.RESOLVED:
            rules = rules.with_rules_of(ledger.details(outcome.decision_id))
    return rules


def rules_left_behind(ledger: Ledger, old_id: str) -> tuple[Located, Details] | None:
    """The successor in force, and what it needs to have the rules that a merge left on the old decision."""
    had = lacking = ledger.details(old_id)
    at, seen = Located(ledger, old_id), set()
    while had.rules and (step := at.ledger.successor(at.decision_id)) and step not in seen:
        seen.add(step)
        own, new_id = at.ledger.details(step), at.ledger.superseded_by(at.decision_id) or step
        if not own.inherits_rules or (holder := at.ledger.holder_of(new_id)) is None:
            return None
        at = Located(holder, new_id)
        ours = own.plus(holder.details(new_id)).unaccounted_for(had)
        lacking = ours.minus(ours.minus(lacking))
    if not seen or not at.decision().in_force:
        return None
    now = at.ledger.details(at.decision_id)
    if lacking.rules:
        return at, now.with_rules_of(replace(lacking, files=had.files)).minus(now).minus(now.dropped_details)
    is_narrower = lacking.files and included(now.files) and set(on_its_files(had.rules)) & set(now.rules)
    return (at, lacking) if is_narrower else None


def _heir(rules: Details, keeps_them: bool) -> Details:
    """Mark a successor, so that a rule which it never saw can be told from one that it ended on purpose."""
    return Details(inherits_rules=True, dropped=() if keeps_them else tuple(r.text for r in rules.rules))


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


def _earlier_call(
    ledger: Ledger, old: Entry, wanted: Status, is_same: Callable[[Record], bool]
) -> Record | None:
    """Find the entry that an identical earlier call added. Raises if the decision cannot be ended now."""
    old_id = old.decision_id
    if not old.status.final:
        message = f"Decision '{old_id}' is {old.status}, so it has nothing to replace."
    elif ledger.superseded_by(old_id) and not ledger.disputed(old_id):
        for successor in (ledger[replacer] for replacer in reversed(ledger.replacers(old_id))):
            if successor.entry.supersedes == old_id and is_same(successor):
                return successor
        message = f"Decision '{old_id}' is already superseded."
    else:
        return None
    raise _conflict(ledger, old, wanted, f"{message} {_next_step(ledger, old)}")


def _successor(ledger: Ledger, old: Entry, outcome: Outcome, actor: str) -> Entry:
    """An open entry that ends `old`."""
    title = one_line(ledger.title(old.decision_id), 200)
    question = f'What should replace "{title}"?' if _asks_nothing(ledger, old) else old.question
    return Entry(
        decision_id=outcome.decision_id,
        origin_flow=old.origin_flow,
        input_key=old.input_key,
        question=secrets.mask(question),
        status=Status.OPEN,
        created_at=outcome.at,
        slot_key=SUPERSEDES + old.decision_id,
        opened_by=actor,
    )


def _asks_nothing(ledger: Ledger, entry: Entry) -> bool:
    return entry.is_statement or ledger.title(entry.decision_id) != entry.question


def _files_and_tags(ledger: Ledger, decision_id: str) -> Details:
    details = ledger.details(decision_id)
    return Details(files=details.files, tags=details.tags)


def _standing_outcomes(ledger: Ledger, decision_id: str) -> tuple[Settled, ...]:
    return tuple(Settled(outcome.decision_id, outcome.at) for outcome in ledger.standing(decision_id))


def _next_step(ledger: Ledger, entry: Entry) -> str:
    """Return a hint that names the next command to run on the decision now in force."""
    ledger, current = in_force(ledger, entry.decision_id, or_fail=True)
    if not ledger[current].entry.status.final:
        must_ask = is_an_agent() and authority.waits_for_a_person(ledger, current)
        aim, by = ("To give a person's answer", "human") if must_ask else ("To answer it", "agent")
        return aim + offered(f": decided resolve {current} --final-answer TEXT", f", resolve {current}", by)
    if ledger.is_withdrawn(current):
        way = offered(f": decided reopen {current} --rationale WHY", f", reopen {current}")
        return f"It was withdrawn. To take it up again{way}"
    if authority.is_closed_to_the_caller(ledger.decision(current)):
        return authority.way_to_reopen(current)
    command = f"decided supersede {current} --final-answer TEXT --rationale WHY"
    return "To change the current decision" + offered(f": {command}", f", supersede {current}")


def _already_closed(ledger: Ledger, entry: Entry) -> DecisionError:
    """Build the error for `open`. Many callers read only `final_answer`, so it is null unless in force."""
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
        "hint": f"{verdict} {_next_step(ledger, entry)}",
        **_what_replaced(ledger, entry),
    }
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
        **_what_replaced(ledger, entry),
    }
    return DecisionError(ErrorCode.DECISION_TERMINAL_CONFLICT, message, details)


def _what_replaced(ledger: Ledger, entry: Entry) -> dict[str, Any]:
    if not ledger.superseded_by(entry.decision_id):
        return {}
    return {"current": to_builtins(in_force(ledger, entry.decision_id, or_fail=True).decision())}
