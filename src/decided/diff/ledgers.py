"""Comparing the ledgers of the base with those of the head."""

from collections.abc import Iterable

from decided.core import links
from decided.core.caller import Notify
from decided.core.decision import Decision
from decided.core.ledger import Ledger
from decided.core.links import Located
from decided.core.model import Status
from decided.diff.replies import OldAndNew
from decided.ledger.damage import Damage
from decided.ledger.mission import Mission
from decided.ledger.walk import Walk


class LedgerChanges:
    """The net change: a decision that was both made and replaced since the base is not part of it.

    Decisions are matched by id, so a mission may be moved. One that is unreadable on either side is added
    to `left_out`, and none of those is compared.
    """

    def __init__(
        self, then: Iterable[Mission], now: Iterable[Mission], left_out: Damage, notify: Notify
    ) -> None:
        self.decided: list[Decision] = []
        self.reversed: list[OldAndNew] = []
        self.waiting: list[Decision] = []
        self.amended: list[OldAndNew] = []
        walks = [Walk(missions, _read_whole) for missions in (then, now)]
        for walk in walks:
            left_out.update(walk.damage)
        for path, error in left_out.items():
            notify(f"The decisions of {path} were not compared. {error.message}")
        before, after = (
            {
                each: Located(ledger, each)
                for mission, ledger in walk.results.items()
                if mission.path not in left_out
                for each in ledger
            }
            for walk in walks
        )
        self.removed = [each.decision() for i, each in before.items() if i not in after and _is_listed(each)]
        for each in sorted(filter(_is_listed, after.values()), key=lambda each: each.decision().created_at):
            earlier = before.get(each.decision_id)
            self._compare(earlier.decision() if earlier else None, each)

    def _compare(self, old: Decision | None, located: Located) -> None:
        new = located.decision()
        if not new.current:
            if old and old.current and (old.status.final or new.withdrawn):
                successor = links.in_force(*located).decision()
                self.reversed.append(OldAndNew(new, successor if successor.current else None))
            return
        is_news = not (
            old and old.current and (old.status, old.final_answer) == (new.status, new.final_answer)
        )
        if is_news and new.status is Status.RESOLVED:
            self.decided.append(new)
        elif is_news and not new.status.final:
            self.waiting.append(new)
        if old and is_news and old.in_force:  # A revert, or an edit by hand, has changed it under its own id.
            self.reversed.append(OldAndNew(old, new))
        elif old and not is_news and (old.files, old.forbid) != (new.files, new.forbid):
            self.amended.append(OldAndNew(old, new))


def _read_whole(ledger: Ledger) -> Ledger:
    """Details files are read on demand. Damage in one must show during the walk."""
    ledger.records()
    return ledger


def _is_listed(located: Located) -> bool:
    return not located.ledger.is_link(located.decision_id)
