"""Following the links that `supersede --with` makes between decisions, which may be in different missions.

A link is an entry of its own. It supersedes the old decision, and its details point to the new one. See
ADR/0014-ending-a-decision.md.
"""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from decided.core.decision import Decision
    from decided.core.ledger import Ledger


class Located(NamedTuple):
    """A decision's id, with the ledger that has it."""

    ledger: "Ledger"
    decision_id: str

    def decision(self) -> "Decision":
        return self.ledger.decision(self.decision_id)


def in_force(ledger: "Ledger", decision_id: str, *, or_fail: bool = False) -> Located:
    """The decision that now stands in this one's place, in whichever mission it is.

    If a link leads into a damaged mission, this is the last decision before it, or with `or_fail` an error.
    """
    seen = set()
    while (decision_id := ledger.current(decision_id)) not in seen:
        seen.add(decision_id)
        target = ledger.superseded_by(decision_id)
        if target and (holder := ledger.holder_of(target, or_fail=or_fail)):
            ledger, decision_id = holder, target
    return Located(ledger, decision_id)


def with_successors(decision_id: str, find: Callable[[str], "Decision | None"]) -> Iterator["Decision"]:
    """Yield a decision, then the one that superseded it, and so on while `find` knows the id."""
    seen = set()
    decision = find(decision_id)
    while decision and decision.decision_id not in seen:
        seen.add(decision.decision_id)
        yield decision
        decision = find(decision.superseded_by) if decision.superseded_by else None


def closes_circle(ledger: "Ledger", old: str, new: str) -> bool:
    """Whether a link from `old` to `new` is the one to ignore, in a circle that a merge has made.

    Ids grow with time, so every circle has a link that leads to a smaller id. Only those are checked, and so
    the usual link, from an older decision to a newer, costs no reading of other missions.
    """
    queue, seen = [(ledger, new)] if new <= old else [], {new}
    while queue:
        near, decision_id = queue.pop()
        if holder := near.holder_of(decision_id):
            following = {*holder.replacers(decision_id), holder.details(decision_id).points_to or decision_id}
            queue += [(holder, each) for each in following - seen]
            seen |= following
    return old in seen


def whole_chain(ledger: "Ledger", decision_id: str) -> list[Located]:
    """Every decision on this question and on those linked to it, each after those that it replaces."""
    chain: list[Located] = []
    seen: set[str] = set()
    queue = [(ledger, decision_id, True)]
    while queue:
        near, start, is_later = queue.pop(0)
        if start not in seen and (holder := near.holder_of(start, or_fail=True)):
            members = holder.chain(start)
            seen.update(members)
            shown = [Located(holder, each) for each in members if not holder.is_link(each)]
            chain = chain + shown if is_later else shown + chain
            queue += [(holder, old, False) for each in members for old in holder.linked_from(each)]
            queue += [(holder, new, True) for each in members if (new := holder.details(each).points_to)]
    return chain
