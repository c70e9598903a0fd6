"""Finding the decision in a repository that an inbox item is about."""

from datetime import datetime

from decided.capture.replies import Item
from decided.core.ledger import Ledger
from decided.core.model import CAPTURED, Entry
from decided.ledger.damage import Damage
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.ledger.walk import Walk


class LedgerQuestions:
    """A repository's decisions by their questions' words, and by the items that they came from."""

    def __init__(self, project: Project, left_out: Damage | None = None) -> None:
        """A damaged mission is an error, or is put into `left_out` if that is given."""
        self._by_question: dict[str, list[tuple[Mission, Entry]]] = {}
        self._by_slot: dict[str | None, tuple[Mission, Entry]] = {}
        self._replaced_at: dict[str, datetime] = {}
        walk = Walk.over(project, _entries)
        if left_out is not None:
            left_out.update(walk.damage)
        for mission, entries in (walk.complete() if left_out is None else walk.results).items():
            for entry, successor in entries:
                self.add(mission, entry)
                if successor:
                    self._replaced_at[entry.decision_id] = successor.created_at

    def add(self, mission: Mission, entry: Entry) -> None:
        self._by_slot[entry.slot_key] = mission, entry
        self._by_question.setdefault(comparable(entry.question), []).append((mission, entry))

    def find(
        self, item: Item, *, by_question: bool = True, within: str | None = None
    ) -> tuple[Mission, Entry] | None:
        """The decision that was made from this item, or else one with the same question.

        Of several with the question, one with the item's answer is preferred, and then the newest. One
        that had been replaced by then is passed over, since the item is a change of mind and not its source.
        """
        alike = self._by_question.get(comparable(item.question), []) if by_question else []
        at, answer = datetime.fromisoformat(item.ts), comparable(item.answer)
        alike = [
            (mission, entry)
            for mission, entry in alike
            if within in (None, mission.handle) and at <= self._replaced_at.get(entry.decision_id, at)
        ]
        best = max(
            alike,
            key=lambda found: (comparable(found[1].final_answer or "") == answer, found[1].created_at),
            default=None,
        )
        return self._by_slot.get(CAPTURED + item.id, best)


def _entries(ledger: Ledger) -> list[tuple[Entry, Entry | None]]:
    """Each entry, with the one that ended it, if any did."""
    successors = ((record.entry, ledger.successor(record.entry.decision_id)) for record in ledger.records())
    return [(entry, ledger[successor].entry if successor else None) for entry, successor in successors]


def comparable(text: str) -> str:
    """Text without the differences of case, spacing and punctuation that leave its meaning alone."""
    return " ".join(text.casefold().split()).removesuffix("(recommended)").rstrip("?. ")
