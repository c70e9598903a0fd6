"""Whose decision it is, and what a call that says `by agent` may not do to a person's.

This guards against mistakes. A caller can say what it likes, so it is no access control.
"""

from decided.core.caller import is_an_agent, offered, saying_by
from decided.core.decision import Decision
from decided.core.details import EVERYWHERE, Decider, Details
from decided.core.errors import DecisionError, ErrorCode
from decided.core.ledger import Ledger
from decided.core.model import MCP_ACTOR, Origin, Status
from decided.core.paths import excluded, included
from decided.core.rules import on_its_files


def is_an_agents(decision: Decision) -> bool:
    """If it does not say, only what was recorded or reopened through MCP with no name is an agent's."""
    if decision.decided_by:
        return decision.decided_by is Decider.AGENT
    unnamed = decision.opened_by == MCP_ACTOR and decision.resolved_by in (None, MCP_ACTOR)
    is_reopened = bool(decision.supersedes) and decision.status is Status.OPEN
    return unnamed and (decision.origin is Origin.RECORDED or is_reopened) and not decision.imported


def waits_for_a_person(ledger: Ledger, decision_id: str) -> bool:
    """Whether this question reopened a person's decision, or a person deferred it to an owner."""
    asked = ledger.decision(decision_id)
    is_owned = asked.status is Status.DEFERRED and asked.owner and not is_an_agents(asked)
    replaced = map(ledger.decision, ledger.replaced(decision_id))
    return not asked.status.final and bool(is_owned or not all(map(is_an_agents, replaced)))


def refuse_closing(ledger: Ledger, decision_id: str, by: Decider | None, verb: str) -> None:
    """Raise if an agent would answer or end a question that waits for a person."""
    if _is_agent(by) and decision_id in ledger and waits_for_a_person(ledger, decision_id):
        asked = ledger.decision(decision_id)
        whose = "reopened a person's decision" if asked.supersedes else "was deferred by a person"
        raise _refusal(asked, whose, verb)


def refuse_ending(ledger: Ledger, decision_id: str, by: Decider | None, verb: str) -> None:
    """Raise if an agent would end a person's answer or deferral, also as one of several rivals."""
    if _is_agent(by):
        for each in [outcome.decision_id for outcome in ledger.standing(decision_id)] or [decision_id]:
            _refuse_if_a_persons(ledger.decision(each), verb)
        refuse_closing(ledger, decision_id, by, verb)


def refuse_weakening(decision: Decision, had: Details, wanted: Details, by: Decider | None) -> None:
    """Raise if an agent would take a rule or a file from a person's decision, or reassign their deferral."""
    lost, added = had.minus(wanted), wanted.minus(had)
    narrows = on_its_files(had.rules) and not included(had.files) and included(wanted.files)
    weakens = lost.rules or included(lost.files) or excluded(added.files)
    if _is_agent(by) and (weakens or (narrows and EVERYWHERE not in wanted.files)):
        _refuse_if_a_persons(decision, "weaken")
    is_reassigned = had.owner and (had.owner, had.due) != (wanted.owner, wanted.due)
    if _is_agent(by) and is_reassigned and decision.status is Status.DEFERRED:
        _refuse_if_a_persons(decision, "change the owner or the due date of")


def way_to_reopen(decision_id: str) -> str:
    command = f"reopen {decision_id}"
    return f"To ask a person again: {offered(f'decided {command} --rationale WHY', command)}"


def is_closed_to_the_caller(decision: Decision) -> bool:
    """Whether an agent calls and this is a person's, so that no hint may offer to replace or end it."""
    return is_an_agent() and decision.status is not Status.OPEN and not is_an_agents(decision)


def _is_agent(by: Decider | None) -> bool:
    return by is Decider.AGENT or is_an_agent()


def _refuse_if_a_persons(decision: Decision, verb: str) -> None:
    if decision.status is not Status.OPEN and not is_an_agents(decision):
        unsaid = "does not say who made it, and so counts as a person's"
        raise _refusal(decision, "is a person's" if decision.decided_by else unsaid, verb)


def _refusal(decision: Decision, whose: str, verb: str) -> DecisionError:
    its_id, waits = decision.decision_id, "Leave it for its owner, or ask a person"
    way_out = way_to_reopen(its_id) if decision.status.final else waits
    return DecisionError(
        ErrorCode.DECISION_TERMINAL_CONFLICT,
        f"Decision '{its_id}' {whose}. An agent may not {verb} it. {way_out}. If a person has told you to "
        f"make this change, give {saying_by('human')}.",
        {"decision_id": its_id, "existing_status": decision.status.value, "decided_by": decision.decided_by},
    )
