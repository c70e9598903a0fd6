"""What the verbs that end a decision do to a ledger: supersede, link, reopen and withdraw.

None of them changes an answer. Each adds an entry whose slot key names the decision that it ends, so that two
branches which end the same decision share a key, and the gate sees both. What the new entry copies from
the old one has its secrets masked, so that ending a leaked answer does not write it again.
"""

from collections.abc import Callable

from msgspec.structs import replace

from decided.core import limits, secrets
from decided.core.caller import argument
from decided.core.details import NO_DETAILS, Details, Settled
from decided.core.errors import invalid
from decided.core.fold import Record
from decided.core.ledger import Ledger
from decided.core.links import Located
from decided.core.model import SUPERSEDES, Entry, Flow, Outcome, Status
from decided.core.refusals import conflict, next_step
from decided.core.text import one_line
from decided.core.transitions import Transition, repeats


def supersede(
    ledger: Ledger, old_id: str, outcome: Outcome, actor: str, *, keep_rules: bool = True
) -> Transition:
    """Add a decision, named by `outcome`, that replaces an old one and every rival of it."""
    old, inherited = ledger[old_id].entry, _files_and_tags(ledger, old_id)
    if earlier := _earlier_call(ledger, old, outcome.status, lambda found: repeats(found, outcome)):
        return Transition(earlier, repeat=True)
    if keep_rules:
        inherited = inherited.with_rules_of(rules_in_force(ledger, old_id))
    answers = (secrets.mask(old.final_answer), outcome.final_answer) if old.final_answer else ()
    entry = replace(
        _successor(ledger, old, outcome, actor),
        question=(outcome.final_answer if _asks_nothing(ledger, old) else None) or secrets.mask(old.question),
        options=tuple(dict.fromkeys(filter(None, answers))),
    )
    if len(seen := _seen(ledger, old_id)) > 1:
        inherited = replace(inherited, settles=seen)
    return Transition(Record(entry).closed(outcome), details=inherited)


def link(ledger: Ledger, old_id: str, new: Located, outcome: Outcome, actor: str) -> Transition:
    """Add a link, named by `outcome`, by which an existing decision replaces an old one."""
    old, outcome = ledger[old_id].entry, replace(outcome, final_answer=f"See decision {new.decision_id}")
    if old.origin_flow == Flow.CHARTER:
        way_out = f"Give its new answer with {argument('final_answer')}."
        raise invalid(
            "with", f"'{old_id}' is a question of the charter, which keeps its own answers. {way_out}"
        )
    if earlier := _earlier_call(ledger, old, outcome.status, lambda found: repeats(found, outcome)):
        return Transition(earlier, repeat=True)
    if new.decision_id in ledger.family(old_id):
        way_out = f"Name another, or give the answer that stands with {argument('final_answer')}."
        raise invalid("with", f"'{new.decision_id}' and '{old_id}' are on the same question. {way_out}")
    # Only a current decision may be linked to, and so no call can make a circle.
    if (state := new.decision().state) != Status.RESOLVED or not new.ledger.is_current(new.decision_id):
        entry = new.ledger[new.decision_id].entry
        message = f"Decision '{new.decision_id}' is {state}, so it cannot replace another."
        raise conflict(new.ledger, entry, outcome.status, f"{message} {next_step(new.ledger, entry)}")
    details = Details(settles=_seen(ledger, old_id), points_to=new.decision_id)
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
    details = replace(_files_and_tags(ledger, old_id), settles=_seen(ledger, old_id), reopened_because=reason)
    return Transition(Record(entry), details=details)


def withdraw(ledger: Ledger, old_id: str, outcome: Outcome, actor: str) -> Transition:
    """Cancel a waiting question, or put a canceled entry, named by `outcome`, in an answer's place."""
    found = ledger[old_id]
    if not found.entry.status.final:
        return Transition(found.closed(replace(outcome, decision_id=old_id)), details=Details(withdrawn=True))
    if found.entry.status is Status.CANCELED and not ledger.successor(old_id) and not ledger.disputed(old_id):
        return Transition(found, repeat=True)
    if earlier := _earlier_call(ledger, found.entry, outcome.status, lambda it: ledger.is_withdrawn(old_id)):
        return Transition(earlier, repeat=True)
    entry = _successor(ledger, found.entry, outcome, actor)
    return Transition(Record(entry).closed(outcome), details=Details(settles=_seen(ledger, old_id)))


def rules_in_force(ledger: Ledger, decision_id: str) -> Details:
    """The patterns of the answers that stand on this question, with their files."""
    rules = NO_DETAILS
    for outcome in ledger.standing(decision_id):
        if outcome.status is Status.RESOLVED:
            rules = rules.with_rules_of(ledger.details(outcome.decision_id))
    return rules


def _earlier_call(
    ledger: Ledger, old: Entry, wanted: Status, is_same: Callable[[Record], bool]
) -> Record | None:
    """The entry that an earlier call like this one added. Raises if the decision cannot be ended now."""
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
    raise conflict(ledger, old, wanted, f"{message} {next_step(ledger, old)}")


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


def _seen(ledger: Ledger, decision_id: str) -> tuple[Settled, ...]:
    return tuple(Settled(outcome.decision_id, outcome.at) for outcome in ledger.standing(decision_id))
