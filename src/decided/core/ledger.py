"""One mission's decisions, and the links between decisions, which may lead to other missions.

A link is an entry of its own. It supersedes the old decision, and its details point to the new one. See
ADR/0014-ending-a-decision.md.
"""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple, TypeVar

from decided.core.decision import LEDGER, Decision, Rival
from decided.core.details import DETAIL_FIELDS, NO_DETAILS, Details
from decided.core.errors import DecisionError
from decided.core.fold import Loose, PageFacts, Record, fold
from decided.core.ids import is_file_safe
from decided.core.model import (
    IMPORT_KEY,
    IMPORTED,
    RECORDED,
    SUPERSEDES,
    Entry,
    Key,
    Opening,
    Outcome,
    Status,
)
from decided.core.times import as_utc, stamp

DUPLICATE_OF = "Duplicate of "
"""If two branches gave one question two ids, the duplicate is canceled with this reason and the other id."""
_DETAILS_IN_REPLY = [
    name for name in DETAIL_FIELDS if name in Decision.__struct_fields__ and name != "withdrawn"
]
_Row = TypeVar("_Row", Entry, Outcome)


class Sidecars:
    """Reads a decision's own files, its page and its details, on demand. This base class finds none."""

    def details(self, decision_id: str) -> Details:
        return NO_DETAILS

    def loose_entries(self, leaving_out: Container[str]) -> list[Entry]:
        return []

    def loose_part(self, decision_id: str) -> Loose | None:
        return None

    def page_facts(self, decision_id: str) -> PageFacts:
        return PageFacts()

    def page_path(self, decision_id: str) -> str:
        return f"DM-{decision_id}.md"

    def other_ledger(self, decision_id: str) -> "Ledger | DecisionError | None":
        """Return the other mission's ledger that has this id, or the error of a damaged one that might."""
        return None


class Ledger:
    """A mission's index, log and loose decisions. Each is folded on demand, as a write needs only a few."""

    def __init__(
        self,
        mission_id: str | None,
        mission_slug: str,
        sidecars: Sidecars,
        entries: Sequence[Entry] = (),
        mirrored: Sequence[Entry] = (),
        openings: Sequence[Opening] = (),
        closings: Sequence[Outcome] = (),
    ) -> None:
        self.mission_id = mission_id
        self.mission_slug = mission_slug
        self.read_other_missions = False
        """Whether any result so far has depended on another mission's files."""
        self._sidecars = sidecars
        self._rows = entries, mirrored, closings
        self._openings = {opening.decision_id: opening for opening in reversed(openings)}
        self._records: dict[str, Record] = {}
        self._details: dict[str, Details] = {}
        self._rivals: dict[str, list[Outcome]] = {}
        # A decision's key and links never change, so they can be read from any entry without a fold.
        self._any_entry = {entry.decision_id: entry for entry in (*mirrored, *entries)}
        self._any_entry |= {entry.decision_id: entry for entry in sidecars.loose_entries(self._any_entry)}
        for decision_id in filter(is_file_safe, sorted(self._openings.keys() - self._any_entry.keys())):
            self._any_entry[decision_id] = self[decision_id].entry

    def __contains__(self, decision_id: object) -> bool:
        return decision_id in self._any_entry

    def __len__(self) -> int:
        return len(self._any_entry)

    def __iter__(self) -> Iterator[str]:
        return iter(self._any_entry)

    def __getitem__(self, decision_id: str) -> Record:
        if decision_id not in self._records:
            entries, mirrored, closings = self._rows_by_id
            self._records[decision_id] = fold(
                entries.get(decision_id, ()),
                mirrored.get(decision_id, ()),
                self._openings.get(decision_id),
                closings.get(decision_id, ()),
                lambda: self._sidecars.page_facts(decision_id),
                self._sidecars.loose_part(decision_id),
            )
        return self._records[decision_id]

    def get(self, decision_id: str) -> Record | None:
        return self[decision_id] if decision_id in self._any_entry else None

    def records(self) -> list[Record]:
        return [self[decision_id] for decision_id in self]

    def listed(self) -> list[str]:
        """Return the ids to list. Link entries are left out, as the two linked decisions show the link."""
        return [decision_id for decision_id in self if not self.is_link(decision_id)]

    def holder_of(self, decision_id: str, *, or_fail: bool = False) -> "Ledger | None":
        """The ledger that has a decision: this one, or another mission's.

        A damaged mission counts as absent, so that writes and repairs here go on. With `or_fail` it raises.
        """
        if decision_id in self:
            return self
        self.read_other_missions = True
        other = self._sidecars.other_ledger(decision_id)
        if or_fail and isinstance(other, DecisionError):
            raise other
        return other if isinstance(other, Ledger) else None

    def details(self, decision_id: str) -> Details:
        if decision_id not in self._details:
            known = decision_id in self
            self._details[decision_id] = self._sidecars.details(decision_id) if known else NO_DETAILS
        return self._details[decision_id]

    def put(self, record: Record, details: Details) -> None:
        """Update this view after a write, so that later reads see the change."""
        entry, decision_id = record.entry, record.entry.decision_id
        old = self._any_entry.get(decision_id)
        identity = entry.key, entry.slot_key, entry.created_at
        stays = old is not None and (old.key, old.slot_key, old.created_at) == identity
        # Finding twins and links takes a pass over all entries, and a repair or a batch may put thousands.
        outdated = ["_circular"]
        if not stays or self._details.get(decision_id) != details:
            outdated += ["_replacers", "_replaced", "_cut_off_from", "_linked_from"]
        if old is None and not _may_replace(entry):
            if "_by_key" in self.__dict__:
                self._by_key.setdefault(entry.key, []).append(decision_id)
        elif not stays:
            outdated += ["_by_key", "_replacing"]
        self._records[decision_id] = record
        self._any_entry[decision_id] = entry
        self._details[decision_id] = details
        self._rivals.clear()
        for derived in outdated:
            self.__dict__.pop(derived, None)

    def find(self, key: Key) -> Record | None:
        """Find the decision with this key. If a merge left several, prefer most progress, then the oldest."""
        records = [
            self[i] for i, head in self._any_entry.items() if head.input_key == key[2] and head.key == key
        ]
        return min(records, key=self._precedence, default=None)

    def twins(self, decision_id: str) -> list[str]:
        """Return the current ids that share this one's key, by precedence. Only a merge leaves several."""
        ids = self._by_key[self._any_entry[decision_id].key]
        records = [self[i] for i in ids if self.superseded_by(i) is None and not self._is_duplicate(self[i])]
        return [record.entry.decision_id for record in sorted(records, key=self._precedence)]

    def cancels_duplicate(self, outcome: Outcome) -> bool:
        """Whether this outcome only cancels a duplicate id, and so says nothing about the question."""
        twins = set(self._by_key[self._any_entry[outcome.decision_id].key]) - {outcome.decision_id}
        return outcome.status is Status.CANCELED and outcome.rationale in {DUPLICATE_OF + t for t in twins}

    def replacers(self, decision_id: str) -> list[str]:
        """The decisions that supersede this one or list it in `settles`, oldest first."""
        return self._replacers.get(decision_id, [])

    def replaced(self, decision_id: str) -> list[str]:
        """The decision that this one supersedes, and then the others that it settles."""
        return self._replaced.get(decision_id, [])

    def successor(self, decision_id: str) -> str | None:
        """Return the entry that ended this decision. Among several, prefer most progress, then the oldest."""
        if not (replacers := self.replacers(decision_id)):
            return None
        valid = (each for each in replacers if each not in self._circular)
        return min(valid, key=lambda each: self._precedence(self[each]), default=None)

    def superseded_by(self, decision_id: str) -> str | None:
        """Return the successor's id. If the successor is a link, return the id that it points to."""
        successor = self.successor(decision_id)
        return self.details(successor).points_to if successor and self.is_link(successor) else successor

    def is_link(self, decision_id: str) -> bool:
        """Whether this entry only joins two decisions. In a dispute it is a rival like any other."""
        points = self._any_entry[decision_id].supersedes and self.details(decision_id).points_to
        return bool(points) and not self.replacers(decision_id) and not self.disputed(decision_id)

    def linked_from(self, decision_id: str) -> list[str]:
        """The decisions that a link has replaced with this one, in any mission."""
        named = (*self._linked_from.get(decision_id, ()), *self.details(decision_id).replaces)
        return [
            old
            for old in dict.fromkeys(named)
            if (old < decision_id and old not in self)  # Such a link cannot be the one that closes a circle.
            or ((holder := self.holder_of(old)) and holder.superseded_by(old) == decision_id)
        ]

    def is_withdrawn(self, decision_id: str) -> bool:
        """Whether `withdraw` ended this decision, or this is the canceled entry that `withdraw` added."""
        last = self[self.successor(decision_id) or decision_id].entry
        if last.status is not Status.CANCELED or self.rivals(decision_id):
            return False
        return bool(last.supersedes or self.details(last.decision_id).withdrawn)

    def is_reopened(self, decision_id: str) -> bool:
        """Whether `reopen` ended this decision, or ended the entry that withdrew it."""
        successor = self.successor(decision_id)
        if successor and not self.details(successor).reopened_because and self.is_withdrawn(decision_id):
            successor = self.successor(successor)
        return bool(successor and self.details(successor).reopened_because)

    def is_current(self, decision_id: str) -> bool:
        return not (
            self.successor(decision_id) or self.is_withdrawn(decision_id) or self.is_link(decision_id)
        )

    def title(self, decision_id: str) -> str:
        """Return the question, or the answer if the question only repeats a possibly overruled statement."""
        entry = self[decision_id].entry
        inherited = entry.supersedes and (entry.input_key, entry.question) in self._statements
        return (entry.final_answer if entry.is_statement or inherited else None) or entry.question

    def current(self, decision_id: str) -> str:
        """Follow supersessions to the latest decision in this mission. `in_force` also crosses missions."""
        seen = {decision_id}
        while (successor := self.superseded_by(decision_id)) and successor in self and successor not in seen:
            seen.add(decision_id := successor)
        return decision_id

    def family(self, decision_id: str) -> list[str]:
        """Every decision on the same question: those reached through shared keys and supersessions."""
        found = {decision_id: None}
        queue = [decision_id]
        while queue:
            member = queue.pop()
            twins = self._by_key[self._any_entry[member].key]
            linked = *self.replacers(member), *self.replaced(member), *self._cut_off_from.get(member, ())
            for other in (*twins, *linked):
                if other not in found:
                    found[other] = None
                    queue.append(other)
        return sorted(found, key=lambda member: _age(self._any_entry[member]))

    def chain(self, decision_id: str) -> list[str]:
        """Sort the `family` by its links, not by date: each decision comes after those that it replaces."""
        from graphlib import CycleError, TopologicalSorter

        family = self.family(decision_id)
        try:
            return list(TopologicalSorter({m: self._replaced.get(m, ()) for m in family}).static_order())
        except CycleError:
            return family

    def standing(self, decision_id: str) -> list[Outcome]:
        """The answers and cancellations of this question that nothing has replaced."""
        outcomes = (outcome for member in self.family(decision_id) for outcome in self[member].final_outcomes)
        return [
            outcome for outcome in outcomes if self._stands(outcome) and not self.cancels_duplicate(outcome)
        ]

    def rivals(self, decision_id: str) -> list[Outcome]:
        """The standing outcomes of this question if they disagree, else nothing."""
        if decision_id not in self._rivals:
            if self._stands_alone(decision_id):
                return []
            standing = sorted(self.standing(decision_id), key=lambda o: (o.at, o.decision_id))
            rivals = standing if _disagree(standing) else []
            self._rivals.update(dict.fromkeys(self.family(decision_id), rivals))
        return self._rivals[decision_id]

    def disputed(self, decision_id: str) -> bool:
        return any(rival.decision_id == decision_id for rival in self.rivals(decision_id))

    def decision(self, decision_id: str) -> Decision:
        entry, details = self[decision_id].entry, self.details(decision_id)
        disputed, successor = self.disputed(decision_id), self.successor(decision_id)
        return Decision(
            decision_id=decision_id,
            mission_id=self.mission_id or entry.mission_id,
            mission_slug=self.mission_slug,
            origin_flow=entry.origin_flow,
            step_id=entry.step_id,
            slot_key=entry.slot_key,
            input_key=entry.input_key,
            question=entry.question,
            options=list(entry.options),
            status=entry.status,
            final_answer=entry.final_answer,
            other_answer=entry.other_answer,
            rationale=entry.rationale or details.added_rationale,
            created_at=stamp(entry.created_at),
            opened_by=entry.opened_by,
            resolved_at=stamp(entry.resolved_at) if entry.resolved_at else None,
            resolved_by=entry.resolved_by,
            summary_json=entry.summary_json,
            origin=entry.origin,
            **details.for_reply(_DETAILS_IN_REPLY),
            title=self.title(decision_id),
            withdrawn=self.is_withdrawn(decision_id),
            reopened=self.is_reopened(decision_id),
            ended_because=successor
            and (self.details(successor).reopened_because or self[successor].entry.rationale),
            supersedes=entry.supersedes
            or next(iter(self.replaced(decision_id) or self.linked_from(decision_id)), None),
            superseded_by=self.superseded_by(decision_id),
            disputed=disputed,
            rivals=[as_rival(rival) for rival in self.rivals(decision_id)] if disputed else [],
            path=self._sidecars.page_path(decision_id),
            source=LEDGER,
            line=None,
            written_status=None,
            imported=self.is_imported(decision_id),
            document=(details.synced_with or None) if self.is_imported(decision_id) else None,
        )

    def is_imported(self, decision_id: str) -> bool:
        """Whether `import` made it. What a verb later puts in its place has the same input key."""
        entry = self._any_entry[decision_id]
        if entry.supersedes and self._any_entry.get(entry.supersedes, entry).input_key == entry.input_key:
            return False
        return entry.input_key.startswith(IMPORT_KEY)

    def _stands_alone(self, decision_id: str) -> bool:
        """Whether the decision has no twin, no link and at most one outcome. Nearly all are like that."""
        is_linked = any(
            decision_id in links for links in (self._replacers, self._replaced, self._cut_off_from)
        )
        has_twins = len(self._by_key[self._any_entry[decision_id].key]) > 1
        return not (is_linked or has_twins) and len(self[decision_id].outcomes) < 2

    def _precedence(self, record: Record) -> tuple[object, ...]:
        return self._is_duplicate(record), -record.entry.status.progress, *_age(record.entry)

    def _stands(self, outcome: Outcome) -> bool:
        return not any(
            self._was_replaced_by(outcome, replacer)
            for replacer in self.replacers(outcome.decision_id)
            if replacer not in self._circular
        )

    def _was_replaced_by(self, outcome: Outcome, replacer: str) -> bool:
        """Whether `replacer` was made with this outcome in view. One from another branch was not."""
        outcomes, entry = self[outcome.decision_id].final_outcomes, self[replacer].entry
        named = [
            s.resolved_at for s in self.details(replacer).settles if s.decision_id == outcome.decision_id
        ]
        if named:
            seen = {as_utc(at) for at in named if at}
            return not _disagree(outcomes) or any(
                o.at in seen and o.verdict == outcome.verdict for o in outcomes
            )
        # `supersede` stores as its options the replaced answer, if there was one, and then the new answer.
        same_question = entry.input_key == self._any_entry[outcome.decision_id].input_key
        if same_question and len(entry.options) <= 2 and entry.options[-1:] == (entry.final_answer,):
            return entry.options[0] == outcome.final_answer
        return not _disagree(outcomes) or (not entry.options and outcome.status is Status.CANCELED)

    def _is_duplicate(self, record: Record) -> bool:
        entry = record.entry
        return entry.status is Status.CANCELED and all(map(self.cancels_duplicate, record.final_outcomes))

    @cached_property
    def _rows_by_id(self) -> tuple[dict[str, list[Entry]], dict[str, list[Entry]], dict[str, list[Outcome]]]:
        entries, mirrored, closings = self._rows
        return _by_id(entries), _by_id(mirrored), _by_id(closings)

    @cached_property
    def _by_key(self) -> dict[Key, list[str]]:
        by_key: dict[Key, list[str]] = {}
        for decision_id, entry in self._any_entry.items():
            by_key.setdefault(entry.key, []).append(decision_id)
        return by_key

    @cached_property
    def _replacing(self) -> list[Entry]:
        return sorted(filter(_may_replace, self._any_entry.values()), key=_age)

    @cached_property
    def _replaced(self) -> dict[str, list[str]]:
        """For each supersession, oldest first, the decisions that it replaces.

        An imported proposal that was accepted later has its links in `settles` alone.
        """
        replaced = {}
        for entry in self._replacing:
            settled = [item.decision_id for item in self.details(entry.decision_id).settles]
            targets = dict.fromkeys([entry.supersedes or "", *settled])
            replaced[entry.decision_id] = [t for t in targets if t in self and t != entry.decision_id]
        return replaced

    @cached_property
    def _cut_off_from(self) -> dict[str, list[str]]:
        """Map each decision to those on the same question that it is cut off from by a missing decision.

        A cherry-pick or a revert can leave a supersession without the decision that it replaced. It keeps
        the question's flow and input key, and usually its text, so those are matched.
        """
        joined: dict[str, list[str]] = {}
        for orphan in (self._any_entry[each] for each in self._replaced):
            if orphan.supersedes and orphan.supersedes not in self:
                alike = [
                    entry
                    for entry in self._any_entry.values()
                    if (entry.origin_flow, entry.input_key) == (orphan.origin_flow, orphan.input_key)
                    and entry is not orphan
                ]
                for entry in [each for each in alike if each.question == orphan.question] or alike:
                    joined.setdefault(entry.decision_id, []).append(orphan.decision_id)
                    joined.setdefault(orphan.decision_id, []).append(entry.decision_id)
        return joined

    @cached_property
    def _circular(self) -> set[str]:
        """The links that are ignored because they close a cycle. Each is a rival of what it would replace."""
        return {
            link
            for link, replaced in self._replaced.items()
            if replaced and (new := self.details(link).points_to) and _closes_cycle(self, replaced[0], new)
        }

    @cached_property
    def _linked_from(self) -> dict[str, list[str]]:
        linked: dict[str, list[str]] = {}
        for link, replaced in self._replaced.items():
            if new := self.details(link).points_to:
                linked.setdefault(new, []).extend(replaced[:1])
        return linked

    @cached_property
    def _statements(self) -> set[tuple[str, str]]:
        """The input key and the statement of each choice that was recorded with no question."""
        recorded = (e for e in self._any_entry.values() if (e.slot_key or "").startswith(RECORDED))
        return {(e.input_key, e.question) for e in recorded if e.is_statement}

    @cached_property
    def _replacers(self) -> dict[str, list[str]]:
        replacers: dict[str, list[str]] = {}
        for replacer, targets in self._replaced.items():
            for target in targets:
                replacers.setdefault(target, []).append(replacer)
        return replacers


def as_rival(outcome: Outcome) -> Rival:
    return Rival(
        outcome.decision_id,
        outcome.status,
        outcome.final_answer,
        outcome.rationale,
        stamp(outcome.at),
        outcome.resolved_by,
    )


class Located(NamedTuple):
    """A decision's id, with the ledger that has it."""

    ledger: Ledger
    decision_id: str

    def decision(self) -> Decision:
        return self.ledger.decision(self.decision_id)


def in_force(ledger: Ledger, decision_id: str, *, or_fail: bool = False) -> Located:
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


def with_successors(decision_id: str, find: Callable[[str], Decision | None]) -> Iterator[Decision]:
    """Yield a decision, then the one that superseded it, and so on while `find` knows the id."""
    seen = set()
    decision = find(decision_id)
    while decision and decision.decision_id not in seen:
        seen.add(decision.decision_id)
        yield decision
        decision = find(decision.superseded_by) if decision.superseded_by else None


def whole_chain(ledger: Ledger, decision_id: str) -> list[Located]:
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


def _may_replace(entry: Entry) -> bool:
    return (entry.slot_key or "").startswith((SUPERSEDES, IMPORTED))


def _age(entry: Entry) -> tuple[object, ...]:
    return entry.created_at, entry.decision_id


def _disagree(outcomes: Sequence[Outcome]) -> bool:
    return len({outcome.verdict for outcome in outcomes}) > 1


def _by_id(rows: Iterable[_Row]) -> dict[str, list[_Row]]:
    grouped: dict[str, list[_Row]] = {}
    for row in rows:
        grouped.setdefault(row.decision_id, []).append(row)
    return grouped


def _closes_cycle(ledger: Ledger, old: str, new: str) -> bool:
    """Whether the link from `old` to `new` must be ignored to break a cycle that a merge has made.

    Ids grow with time, so every cycle has a link that leads to a smaller id. Only those are checked, and so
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
