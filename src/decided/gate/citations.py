"""Checking that what a document cites still holds, in whichever mission it was decided."""

from functools import cached_property, lru_cache

from decided.core import ids
from decided.core.errors import DecisionError
from decided.core.ledger import DUPLICATE_OF, Ledger
from decided.core.links import in_force
from decided.core.marker import anchor_for, inert, marker_for
from decided.core.model import Status
from decided.core.text import one_line
from decided.gate.replies import FixAction
from decided.gate.scanner import CitedAnchor
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.ledger.store import Store
from decided.ledger.walk import Walk


class DecisionFinder:
    """Finds a decision in any mission. No ledger is read until an id is asked for."""

    def __init__(self, project: Project) -> None:
        self.missed = False
        """Whether a well-formed id was not found, which a ledger that cannot be read may hold."""
        self.unreadable: list[tuple[Mission, DecisionError]] = []
        self._project = project
        self._ledger_of = lru_cache(16)(lambda mission: Store(mission).ledger)

    def find(self, written_id: str) -> tuple[Ledger, str] | None:
        """The ledger that has the decision, and the id in that ledger's own letter case."""
        if found := self._by_id.get(ids.bare(written_id)):
            try:
                (ledger := self._ledger_of(found[0])).rivals(
                    found[1]
                )  # Read the related details files now, so that any damage in them is caught here.
                return ledger, found[1]
            except DecisionError as error:
                self.unreadable.append((found[0], error))
        self.missed |= ids.is_ulid(ids.bare(written_id))
        return None

    @cached_property
    def _by_id(self) -> dict[str, tuple[Mission, str]]:
        walk = Walk(self._project.missions(), list)
        self.unreadable += walk.damaged.items()
        return {each.upper(): (mission, each) for mission, held in walk.results.items() for each in held}


def outdated(citation: CitedAnchor, ledger: Ledger, decision_id: str) -> tuple[str, dict[str, object]] | None:
    """If the cited decision has ended, a sentence on what replaced it, and the fix to suggest."""
    old = ledger[decision_id].entry
    spare = old.outcome is not None and ledger.cancels_duplicate(old.outcome)
    if not spare and not ledger.superseded_by(decision_id):
        return None
    start = (old.rationale or "").removeprefix(DUPLICATE_OF) if spare else decision_id
    holder, new_id = in_force(ledger, start)
    new = holder[new_id].entry
    anchor, answer = anchor_for(new.decision_id), one_line(new.final_answer or "", 200)
    holds = f"now the answer is: {answer}" if new.status is Status.RESOLVED else f"that is {new.status}"
    detail = f"{decision_id} was replaced by {new.decision_id}, and {holds}"
    stated = f"{inert(old.final_answer or '')} {citation.text}"
    fix, action, target = anchor, FixAction.REPLACE, citation.text
    if holder.superseded_by(new_id):
        detail = f"{decision_id} was replaced by {holder.superseded_by(new_id)}, which no mission has"
        fix, action = "Bring that decision back, or reword this and delete its anchor.", FixAction.EDIT
    elif holder.is_withdrawn(new_id):
        detail = (
            f"{decision_id} was withdrawn, with nothing in its place: {one_line(new.rationale or '', 200)}"
        )
        fix, action = "Remove this statement, or reword it and delete its anchor.", FixAction.EDIT
    elif not new.status.final and not spare:
        detail = f"{decision_id} was reopened as {new_id}, which is {new.status}"
        marker = marker_for(new.question, new_id)
        fix, action = (
            f"Answer that and cite it, or defer it and put its marker here: {marker}",
            FixAction.EDIT,
        )
    elif holder.rivals(new_id):
        detail = f"{decision_id} was replaced, by decisions that disagree"
        fix, action = (
            "Settle the rival answers first. Then state the one that holds, and cite it.",
            FixAction.EDIT,
        )
    elif (
        old.final_answer
        and new.final_answer
        and old.final_answer != new.final_answer
        and f" {stated}" in f" {citation.source_line}"
    ):
        fix, target = f"{inert(new.final_answer)} {anchor}", stated
    elif {each.final_answer for each in ledger[decision_id].final_outcomes} - {
        new.final_answer
    } and not spare:
        # Changing the anchor alone would pass the gate with the old answer still in the document.
        fix, action = (
            f"Reword this to say what holds now, and replace its anchor with: {anchor}",
            FixAction.EDIT,
        )
    return detail, {"fix": fix, "fix_action": action, "fix_target": target}
