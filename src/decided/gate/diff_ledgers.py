"""Comparing the ledgers of the base with those of the head."""

from collections.abc import Iterable, Iterator

from decided.core import links, paths
from decided.core.caller import Notify
from decided.core.decision import Decision
from decided.core.details import EVERYWHERE
from decided.core.ledger import Ledger
from decided.core.links import Located
from decided.core.model import Status
from decided.core.text import one_line
from decided.gate.diff_replies import OldAndNew
from decided.gate.replies import Weakening
from decided.ledger.damage import Damage
from decided.ledger.mission import Mission
from decided.ledger.walk import Walk
from decided.support.moved_files import MovedFiles


class LedgerChanges:
    """The net change: a decision that was both made and replaced since the base is not part of it.

    Decisions are matched by id, so a mission may be moved. One that is unreadable on either side is added
    to `left_out`, and none of those is compared.
    """

    def __init__(
        self,
        then: Iterable[Mission],
        now: Iterable[Mission],
        left_out: Damage,
        tree: MovedFiles,
        notify: Notify,
    ) -> None:
        self.decided: list[Decision] = []
        self.reversed: list[OldAndNew] = []
        self.waiting: list[Decision] = []
        self.amended: list[OldAndNew] = []
        self.weakened: list[Weakening] = []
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
            self.weakened += _given_up(earlier.decision() if earlier else None, each.decision())
        for decision_id, each in before.items():
            same = after.get(decision_id)
            if (old := each.decision()).forbid and old.in_force:
                self.weakened += _lessened(old, links.in_force(*same).decision() if same else None, tree)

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
        elif old and not is_news and OldAndNew(old, new).changed_fields:
            self.amended.append(OldAndNew(old, new))


def _given_up(old: Decision | None, new: Decision) -> Iterator[Weakening]:
    """A question that the change cancels or withdraws, whether it waited at the base or was asked since."""
    # An answer is withdrawn by a canceled entry that is made at the same moment, and that nobody asked.
    was_asked = new.created_at != new.resolved_at or not new.supersedes
    if was_asked and (new.status is Status.CANCELED or new.withdrawn) and not (old and old.status.final):
        verb, reason = "Withdrawn" if new.withdrawn else "Canceled", new.ended_because or new.rationale
        detail = f"{verb}: '{one_line(new.title, 160)}', because: {one_line(reason or '', 200)}"
        yield Weakening("question", detail, new.path, decision_id=new.decision_id)


def _lessened(old: Decision, new: Decision | None, tree: MovedFiles) -> Iterator[Weakening]:
    """Where the decision that now stands in an old one's place forbids less than that did."""
    title, path = one_line(old.title, 160), (new or old).path
    kept = [pattern for pattern in old.forbid if new and new.in_force and pattern in new.forbid]
    details = [
        f"'{title}' no longer forbids {one_line(each, 200)}" for each in old.forbid if each not in kept
    ]
    if kept and new and new.files:
        left = [each for each in old.files or [EVERYWHERE] if not any(_holds(now, each) for now in new.files)]
        moved = {each: tree.moved(each) for each in left if not tree.has(each)}
        left = [each for each in left if not any(_holds(now, moved.get(each) or each) for now in new.files)]
        places = ", ".join("the whole repository" if each == EVERYWHERE else each for each in left)
        now = f"It applies to {', '.join(new.files)}"
        if left:
            details.append(
                one_line(f"'{title}' no longer forbids {' or '.join(kept)} in {places}. {now}", 500)
            )
    yield from (Weakening("rule", detail, path, decision_id=old.decision_id) for detail in details)


def _holds(outer: str, inner: str) -> bool:
    """Whether one of a decision's files surely covers all that another does."""
    return outer == inner or paths.plain(outer) in paths.with_ancestors(paths.base(inner))


def _read_whole(ledger: Ledger) -> Ledger:
    """Details files are read on demand. Damage in one must show during the walk."""
    ledger.records()
    return ledger


def _is_listed(located: Located) -> bool:
    return not located.ledger.is_link(located.decision_id)
