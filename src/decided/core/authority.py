"""Whose decision it is, and what a call that says `by agent` may not do to a person's.

This guards against mistakes. A caller can say what it likes, so it is no access control.
"""

from decided.core.caller import argument, worded
from decided.core.decision import Decision
from decided.core.details import EVERYWHERE, Decider, Details
from decided.core.errors import DecisionError, ErrorCode
from decided.core.ledger import Ledger
from decided.core.model import MCP_ACTOR, Origin, Status
from decided.core.paths import excluded, included
from decided.core.rules import on_its_files


def is_an_agents(decision: Decision) -> bool:
    """If it does not say, only a choice that was recorded through MCP with no person's name is an agent's."""
    if decision.decided_by:
        return decision.decided_by is Decider.AGENT
    unnamed = decision.opened_by == MCP_ACTOR and decision.resolved_by in (None, MCP_ACTOR)
    return unnamed and decision.origin is Origin.RECORDED and not decision.imported


def refuse_ending(ledger: Ledger, decision_id: str, by: Decider | None, verb: str) -> None:
    """Raise if an agent would end a person's answer or deferral, also as one of several rivals."""
    if by is Decider.AGENT:
        for each in [outcome.decision_id for outcome in ledger.standing(decision_id)] or [decision_id]:
            _refuse_if_a_persons(ledger.decision(each), verb)


def refuse_weakening(decision: Decision, had: Details, wanted: Details, by: Decider | None) -> None:
    """Raise if an agent would take a rule or a file from a person's decision, or leave files out of it."""
    lost, added = had.minus(wanted), wanted.minus(had)
    narrows = on_its_files(had.rules) and not included(had.files) and included(wanted.files)
    weakens = lost.rules or included(lost.files) or excluded(added.files)
    if by is Decider.AGENT and (weakens or (narrows and EVERYWHERE not in wanted.files)):
        _refuse_if_a_persons(decision, "weaken")


def _refuse_if_a_persons(decision: Decision, verb: str) -> None:
    if decision.status is Status.OPEN or is_an_agents(decision):
        return
    its_id = decision.decision_id
    reopen = worded(
        command_line=f"decided reopen {its_id} --rationale WHY --by agent", elsewhere=f"reopen {its_id}"
    )
    way_out = f"To ask a person again: {reopen}" if decision.status.final else "Leave it for its owner"
    whose = (
        "is a person's" if decision.decided_by else "does not say who made it, and so counts as a person's"
    )
    raise DecisionError(
        ErrorCode.DECISION_TERMINAL_CONFLICT,
        f"Decision '{its_id}' {whose}. An agent may not {verb} it. {way_out}. If a person has told you to "
        f"make this change, give {argument('by')} human.",
        {"decision_id": its_id, "existing_status": decision.status.value, "decided_by": decision.decided_by},
    )
