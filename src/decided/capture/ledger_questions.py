"""Finding the decision in a repository that an inbox item is about."""

from decided.capture.replies import Item
from decided.core.ledger import Ledger
from decided.core.model import CAPTURED, Entry
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.ledger.walk import Walk


class LedgerQuestions:
    """A repository's decisions by their questions' words, and by the items that they came from."""

    def __init__(self, project: Project) -> None:
        self._by_question: dict[str, list[tuple[Mission, Entry]]] = {}
        self._by_slot: dict[str | None, tuple[Mission, Entry]] = {}
        for mission, records in Walk(project.missions(), Ledger.records).complete().items():
            for record in records:
                self.add(mission, record.entry)

    def add(self, mission: Mission, entry: Entry) -> None:
        self._by_slot[entry.slot_key] = mission, entry
        self._by_question.setdefault(comparable(entry.question), []).append((mission, entry))

    def find(
        self, item: Item, *, by_question: bool = True, within: str | None = None
    ) -> tuple[Mission, Entry] | None:
        """The decision that was made from this item, or else one with the same question.

        Of several with the question, one with the item's answer is preferred, and then the newest.
        """
        alike = self._by_question.get(comparable(item.question), []) if by_question else []
        alike = [found for found in alike if within in (None, found[0].handle)]
        best = max(
            alike, key=lambda found: (found[1].final_answer == item.answer, found[1].created_at), default=None
        )
        return self._by_slot.get(CAPTURED + item.id, best)


def comparable(text: str) -> str:
    """Text without the differences of case, spacing and punctuation that leave its meaning alone."""
    return " ".join(text.casefold().split()).removesuffix("(recommended)").rstrip("?. ")
