"""Reading the ledgers of many missions.

There is one policy on damage. A mission that cannot be read does not stop the walk. But a result that such a
mission could have changed is refused, with that mission's error.
"""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from decided.core.errors import DecisionError
from decided.core.ledger import Ledger
from decided.ledger.mission import Mission
from decided.ledger.store import Store

_Result = TypeVar("_Result")


class Walk(Generic[_Result]):
    """Applies `read` to each mission's ledger. Only the results are kept, not the ledgers."""

    def __init__(self, missions: Iterable[Mission], read: Callable[[Ledger], _Result]) -> None:
        self.results: dict[Mission, _Result] = {}
        self.damaged: dict[Mission, DecisionError] = {}
        for mission in missions:
            try:
                self.results[mission] = read(Store(mission).ledger)
            except DecisionError as error:
                self.damaged[mission] = error

    def complete(self) -> dict[Mission, _Result]:
        """Every mission's result, for a listing. Raises if a mission is damaged."""
        if self.damaged:
            raise next(iter(self.damaged.values()))
        return self.results

    def found(self) -> dict[Mission, _Result]:
        """The results that are not empty, for a search. Raises if there are none and a mission is damaged."""
        found = {mission: result for mission, result in self.results.items() if result}
        if not found:
            self.complete()
        return found
