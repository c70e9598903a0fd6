"""Working out a decision's state from its entries and events.

The index, the log and the loose files may each hold only part of a decision. Every reader and writer combines
them through `fold`, so no two can disagree.
"""

from collections.abc import Callable, Sequence
from datetime import datetime

from msgspec import Struct
from msgspec.structs import replace

from decided.core.model import DEFAULT_ACTOR, RESERVED_SLOTS, Entry, Opening, Outcome, Status


class PageFacts(Struct, frozen=True):
    """What a decision's page shows, including what its events leave out."""

    step_id: str | None = None
    slot_key: str | None = None
    status: str | None = None
    resolved_at: datetime | None = None
    resolved_by: str | None = None


class Loose(Struct, frozen=True):
    """The entry and events of a loose decision: one that is kept in its own details file, not the index."""

    entry: Entry
    opening: Opening | None
    closings: Sequence[Outcome]


class Record(Struct, frozen=True):
    """A decision's state, and how much of it each file already holds."""

    entry: Entry
    outcomes: tuple[Outcome, ...] = ()
    """Every closing, oldest first, including deferrals and rival answers."""
    indexed: bool = False
    """Whether the stored entry is exactly `entry`, so that the index need not be written."""
    opening_logged: bool = False
    unlogged: tuple[Outcome, ...] = ()
    """The outcomes that have no event in the log yet."""

    def closed(self, outcome: Outcome) -> "Record":
        return replace(
            self,
            entry=self.entry.closed(outcome),
            outcomes=(*self.outcomes, outcome),
            indexed=False,
            unlogged=(*self.unlogged, outcome),
        )

    @property
    def final_outcomes(self) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.status.final]

    @property
    def people(self) -> list[str]:
        """The names of the people who closed or opened the decision, the latest first."""
        names = self.entry.resolved_by, *(o.resolved_by for o in self.outcomes[::-1]), self.entry.opened_by
        return [name for name in dict.fromkeys(names) if name and name != DEFAULT_ACTOR]


def fold(
    entries: Sequence[Entry],
    mirrored: Sequence[Entry] = (),
    opening: Opening | None = None,
    closings: Sequence[Outcome] = (),
    page: Callable[[], PageFacts] = PageFacts,
    loose: Loose | None = None,
) -> Record:
    """Compute one decision's state. The outcome with the highest `progress` wins, then the earliest.

    `entries` come from the mission's index, and `mirrored` from a second copy of that index. `page` reads the
    decision's page, and is called only if the index is behind the log.
    """
    own = list(entries)
    if loose:
        if loose.entry not in own:
            own.append(loose.entry)
        opening, closings = opening or loose.opening, [*closings, *loose.closings]
    held = [*own, *mirrored] or ([_entry_from(opening, page())] if opening else [])
    entry = min(held, key=_entry_precedence)
    unlogged = [o for e in held if (o := e.outcome) and not any(_is_row_of(row, o) for row in closings)]
    outcomes = sorted({_precedence(o): o for o in (*unlogged, *closings)}.values(), key=_order)
    if outcomes:
        first = min(outcomes, key=_precedence)
        if first.verdict != (entry.status, entry.final_answer):
            entry = entry.closed(replace(first, resolved_by=_named_resolver(first, page())))
    return Record(
        entry,
        tuple(outcomes),
        indexed=own == [entry],
        opening_logged=opening is not None,
        unlogged=tuple(outcome for outcome in outcomes if outcome in unlogged),
    )


def _order(outcome: Outcome) -> tuple[datetime, Status, str]:
    return outcome.at, outcome.status, outcome.final_answer or ""


def _precedence(outcome: Outcome) -> tuple[int, datetime, Status, str]:
    return -outcome.status.progress, *_order(outcome)


def _entry_precedence(entry: Entry) -> tuple[int, datetime, Status, str]:
    outcome = entry.outcome
    return _precedence(outcome) if outcome else (0, entry.created_at, entry.status, "")


def _is_row_of(row: Outcome, outcome: Outcome) -> bool:
    return row.verdict == outcome.verdict and (row.at == outcome.at or row.repeats(outcome))


def _entry_from(opening: Opening, page: PageFacts) -> Entry:
    only_slot = opening.step_id.startswith(RESERVED_SLOTS) or (page.slot_key and not page.step_id)
    return Entry(
        decision_id=opening.decision_id,
        origin_flow=opening.origin_flow,
        input_key=opening.input_key,
        question=opening.question,
        status=Status.OPEN,
        created_at=opening.at,
        step_id=None if only_slot else opening.step_id,
        slot_key=opening.step_id if only_slot else page.slot_key,
        options=opening.options,
        opened_by=opening.actor_id,
    )


def _named_resolver(closing: Outcome, page: PageFacts) -> str | None:
    """Who resolved it, for an entry that is rebuilt from an event.

    If no resolver was given, the event names the actor instead, while the entry and the page name nobody.
    """
    if page.resolved_at == closing.at and page.resolved_by is None:
        return None
    return closing.resolved_by if page.resolved_by or closing.resolved_by != DEFAULT_ACTOR else None
