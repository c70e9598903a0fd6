"""Turning the decisions that were read from a source into records of one ledger."""

from decided.catalogue.written import KEY_PREFIX, ImportProblem, WrittenDecision, number_in, signs_of
from decided.core import transitions
from decided.core.details import NO_DETAILS, Details, Settled
from decided.core.fold import Record
from decided.core.model import RECORDED, SUPERSEDES, Entry, Flow, Outcome, Status
from decided.core.text import one_line
from decided.ledger.draft import Draft, mint_id


class ImportRun:
    """One import: `take` each decision, superseded ones first, and then `finish`."""

    def __init__(
        self,
        draft: Draft,
        flow: Flow,
        actor: str,
        items: list[WrittenDecision],
        problems: list[ImportProblem],
    ) -> None:
        self.imported: list[str] = []
        self.updated: list[str] = []
        self.unchanged = 0
        self._draft, self._ledger = draft, draft.ledger
        self._flow, self._actor = flow, actor
        self._problems = problems
        self._records: dict[str, tuple[Record, Details]] = {}
        # A later `supersede` inherits the input key, and is not the imported decision.
        entries = (
            record.entry for record in self._ledger.records() if record.entry.input_key.startswith(KEY_PREFIX)
        )
        self._ids = {
            e.input_key.removeprefix(KEY_PREFIX): e.decision_id for e in entries if not self._inherited(e)
        }

        keys = {item.key for item in items}
        self._to_be_replaced = {
            key for item in items if item.status is Status.RESOLVED for key in item.supersedes
        }
        self._earlier_imports: dict[str | int, list[str]] = {}
        """The ids of earlier imports that are not in this source, by name and by an ADR's number."""
        for key, decision_id in self._ids.items():
            for name in _names(key.rpartition(".")[0]) if key not in keys else ():
                self._earlier_imports.setdefault(name, []).append(decision_id)
        self._unclaimed = {
            sign: decision_id
            for key, decision_id in self._ids.items()
            if key not in keys
            for sign in signs_of(self._ledger[decision_id].entry)
        }
        """The same ids by their signs, for finding a record that has been renamed since."""
        self._replaced: dict[str, WrittenDecision] = {}

    def take(self, item: WrittenDecision) -> None:
        known = self._ids.get(item.key) or self._before_its_renaming(item)
        before = self._get(known) if known else None
        # A proposal supersedes nothing until it is accepted. A reopening in our own export does.
        older = self._superseded_ids(item) if item.status is Status.RESOLVED or item.decision_id else []
        record = self._updated(before[0], item) if before else self._new(item, older)
        entry = record.entry
        namesakes = self._earlier_imports.get(item.name)
        if namesakes and not before and item.name.startswith(("adr-", "log-")):
            note = f"Imported as new, though {namesakes[0]} had this name with other words."
            self._problems.append(item.problem(note))
        ended = [self._cancel_if_waiting(old, item) for old in older if entry.status is Status.RESOLVED]
        settles = tuple(
            Settled(e.decision_id, e.resolved_at) for e in ended if e.decision_id != entry.supersedes
        )
        details = Details(files=tuple(item.files), tags=tuple(item.tags), settles=settles)
        after = record, (before[1] if before else NO_DETAILS).plus(details)
        if after == before:
            self.unchanged += 1
        else:
            (self.updated if before else self.imported).append(entry.decision_id)
        self._ids[item.key], self._records[entry.decision_id] = entry.decision_id, after

    def _before_its_renaming(self, item: WrittenDecision) -> str | None:
        ids = (self._unclaimed[sign] for sign in item.signs if sign in self._unclaimed)
        return next((each for each in ids if each not in self._records), None)

    def _updated(self, record: Record, item: WrittenDecision) -> Record:
        """The record with its source's present state. If it cannot take that, a problem is reported."""
        entry = record.entry
        if followed := transitions.follow_source(record, _outcome(entry.decision_id, item)):
            return followed
        if not self._ledger.superseded_by(entry.decision_id) and item.key not in self._to_be_replaced:
            verb = "supersede" if entry.status.final else "resolve"
            advice = f"If it was decided anew, use `decided {verb} {entry.decision_id}`."
            self._problems.append(item.problem(f"It differs from what was imported, which stays. {advice}"))
        return record

    def finish(self) -> None:
        """Commit. Unchanged decisions are saved too, which completes an earlier import that was killed."""
        for record, details in self._records.values():
            self._draft.put(record, details, self._draft.missing_rows(record, self._actor))
        self._draft.commit()

    def _get(self, decision_id: str) -> tuple[Record, Details]:
        return self._records.get(decision_id) or (
            self._ledger[decision_id],
            self._ledger.details(decision_id),
        )

    def _inherited(self, entry: Entry) -> bool:
        older = entry.supersedes or ""
        return older in self._ledger and self._ledger[older].entry.input_key == entry.input_key

    def _superseded_ids(self, item: WrittenDecision) -> list[str]:
        found = []
        for key in dict.fromkeys(item.supersedes):
            known = (
                [self._ids[key]]
                if key in self._ids
                else next(filter(None, map(self._earlier_imports.get, _names(key))), [])
            )
            if len(known) != 1:
                lack = f"It supersedes {key.partition('-')[2] or key}, which was not found."
            elif (first := self._replaced.setdefault(known[0], item)) is not item and not item.decision_id:
                # Two successors of one decision would be rivals, though here both stand.
                lack = f"What it supersedes is superseded by '{one_line(first.question, 60)}' too."
            else:
                found.append(known[0])
                continue
            self._problems.append(item.problem(f"{lack} Imported without that link."))
        return list(dict.fromkeys(found))

    def _new(self, item: WrittenDecision, older: list[str]) -> Record:
        assert item.at is not None
        input_key = KEY_PREFIX + item.key
        flow = self._get(older[0])[0].entry.origin_flow if older else self._flow
        slot_key = SUPERSEDES + older[0] if older else RECORDED + input_key
        # An open record's first option is its proposal, as in `record --open`.
        proposal = (
            [item.answer] if item.answer and item.status is Status.OPEN and not item.decision_id else []
        )
        options = tuple(dict.fromkeys([*proposal, *item.options]))
        entry = Entry(
            decision_id=mint_id(),
            origin_flow=flow,
            slot_key=slot_key,
            input_key=input_key,
            question=item.question,
            options=options,
            status=Status.OPEN,
            created_at=item.at,
            rationale=item.rationale,
            opened_by=self._actor,
        )
        record = Record(entry)
        return record if item.status is Status.OPEN else record.closed(_outcome(entry.decision_id, item))

    def _cancel_if_waiting(self, decision_id: str, successor: WrittenDecision) -> Entry:
        """The entry of a decision that `successor` supersedes, canceled first if it still waits."""
        record, details = self._get(decision_id)
        assert successor.at is not None
        if (ended := transitions.cancel_if_waiting(record, successor.at)) is not record:
            self._records[decision_id] = ended, details
        return ended.entry


def _names(name: str) -> list[str | int]:
    number = number_in(name.removeprefix("adr-")) if name.startswith("adr-") else None
    return [name] if number is None else [name, number]


def _outcome(decision_id: str, item: WrittenDecision) -> Outcome:
    at, resolved = item.closed_at or item.at, item.status is Status.RESOLVED
    assert at is not None
    reason = item.rationale if resolved else item.rationale or f"{item.status.capitalize()} in its source"
    answer = item.answer if resolved or item.status is Status.OPEN else None
    return Outcome(decision_id, item.status, at, final_answer=answer, rationale=reason, resolved_by=item.who)
