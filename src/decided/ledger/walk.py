"""Reading the ledgers of many missions. One that cannot be read does not stop the walk: see `damage.py`."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from decided.core.errors import DecisionError
from decided.core.ledger import Ledger
from decided.ledger.damage import Damage
from decided.ledger.mission import Mission
from decided.ledger.project import Project
from decided.ledger.store import Store

_Result = TypeVar("_Result")
_Read = TypeVar("_Read")


class Walk(Generic[_Result]):
    """Applies `read` to each mission's ledger. Only the results are kept, not the ledgers."""

    def __init__(self, missions: Iterable[Mission], read: Callable[[Ledger], _Result]) -> None:
        self.results: dict[Mission, _Result] = {}
        self.damaged: dict[Mission, DecisionError] = {}
        self._passed_over = Damage()
        for mission in missions:
            try:
                self.results[mission] = read(Store(mission).ledger)
            except DecisionError as error:
                self.damaged[mission] = error

    @staticmethod
    def over(project: Project, read: Callable[[Ledger], _Read], handle: str | None = None) -> "Walk[_Read]":
        """Of one mission or all. For all, a folder that cannot be looked into counts as a damaged mission."""
        walk = Walk(project.missions(handle), read)
        if handle is None:
            walk._passed_over = project.passed_over()
        return walk

    @property
    def damage(self) -> Damage:
        return Damage({mission.path: error for mission, error in self.damaged.items()} | self._passed_over)

    def complete(self) -> dict[Mission, _Result]:
        """Every mission's result, for a listing. Raises if a mission is damaged."""
        self.damage.refuse()
        return self.results

    def found(self) -> dict[Mission, _Result]:
        """The results that are not empty, for a search. Raises if there are none and a mission is damaged."""
        found = {mission: result for mission, result in self.results.items() if result}
        if not found:
            self.complete()
        return found
