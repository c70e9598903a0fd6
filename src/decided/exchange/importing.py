"""`import`: other tools' decisions into the ledger, in one commit."""

from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from msgspec.structs import replace

from decided.core import inputs, limits, transitions
from decided.core.caller import Notify
from decided.core.details import NO_DETAILS, Details, Settled
from decided.core.errors import DecisionError
from decided.core.fold import Record
from decided.core.model import DEFAULT_ACTOR, IMPORTED, RECORDED, SUPERSEDES, Entry, Flow, Outcome, Status
from decided.core.text import one_line
from decided.documents.written import ImportProblem, WrittenDecision, number_in
from decided.exchange import sources
from decided.exchange.replies import ImportReply
from decided.ledger.draft import Draft, drafting, mint_id
from decided.ledger.mission import GENERAL
from decided.ledger.missions import mission_to_write_in
from decided.ledger.project import Project
from decided.ledger.walk import Walk
from decided.system import files
from decided.system.root import StrPath, root_relative

_KEY_PREFIX = IMPORTED.removeprefix(RECORDED)


def import_decisions(
    root: StrPath | None,
    path: StrPath,
    mission: str | None = None,
    *,
    origin_flow: str = Flow.PLAN,
    actor: str = DEFAULT_ACTOR,
    dry_run: bool = False,
    notify: Notify | None = None,
) -> ImportReply:
    """Import what is new in a file or a folder. What cannot be read is reported, and the rest is taken."""
    flow, actor, project = inputs.flow(origin_flow), inputs.key("actor", actor), Project(root)
    files.check_named(project.root, Path(path))
    items, problems = sources.read(Path(path))
    foreign = _not_from_here(project, items)
    mission = _earlier_home(project, foreign) if mission is None else mission
    target = mission_to_write_in(project, mission, lambda: GENERAL, dry_run=dry_run, notify=notify)
    with drafting(target, dry_run=dry_run) as draft:
        ordered = _oldest_link_first(foreign, problems)
        run = _Import(draft, flow, actor, ordered, problems)
        for item in ordered:
            try:
                run.take(_checked(project, item, problems))
            except DecisionError as error:
                if "field" not in error.details:
                    raise
                problems.append(item.problem(f"Not imported: {error.message.partition('. ')[0]}."))
        run.finish()
    problems.sort(key=lambda problem: (problem.path, problem.line))
    return ImportReply(
        dry_run=dry_run,
        mission_slug=target.slug,
        imported=len(run.imported),
        updated=len(run.updated),
        unchanged=run.unchanged + len(items) - len(foreign),
        decision_ids=[] if dry_run else run.imported + run.updated,
        problems=problems,
    )


def _not_from_here(project: Project, items: list[WrittenDecision]) -> list[WrittenDecision]:
    """An export of this very repository holds nothing new, whichever mission its decisions are in."""
    if not any(item.decision_id for item in items):
        return items
    here = set[str]().union(*Walk(project.missions(), set).complete().values())
    return [item for item in items if item.decision_id not in here]


def _earlier_home(project: Project, items: list[WrittenDecision]) -> str | None:
    """A repeat goes where the first import went, whichever mission the branch names by now."""
    keys = {_KEY_PREFIX + item.key for item in items}
    walk = Walk(project.missions(), lambda ledger: any(r.entry.input_key in keys for r in ledger.records()))
    return next((mission.handle for mission in walk.found()), None)


class _Import:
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
        self._draft, self._ledger, self._flow, self._actor, self._problems = (
            draft,
            draft.ledger,
            flow,
            actor,
            problems,
        )
        self._records: dict[str, tuple[Record, Details]] = {}
        # A later `supersede` inherits the input key, and is not the imported decision.
        entries = (
            record.entry
            for record in self._ledger.records()
            if record.entry.input_key.startswith(_KEY_PREFIX)
        )
        self._ids = {
            e.input_key.removeprefix(_KEY_PREFIX): e.decision_id for e in entries if not self._inherited(e)
        }

        keys = {item.key for item in items}
        self._to_be_replaced = {
            key for item in items if item.status is Status.RESOLVED for key in item.supersedes
        }
        self._elsewhere: dict[str | int, list[str]] = {}
        """The ids of earlier imports that are not in this source, by name and by an ADR's number."""
        for key, decision_id in self._ids.items():
            for name in _names(key.rpartition(".")[0]) if key not in keys else ():
                self._elsewhere.setdefault(name, []).append(decision_id)
        self._replaced: dict[str, WrittenDecision] = {}

    def take(self, item: WrittenDecision) -> None:
        known = self._ids.get(item.key)
        before = self._get(known) if known else None
        # A proposal supersedes nothing until it is accepted.
        older = self._older(item) if item.status is Status.RESOLVED else []
        record = self._brought_up(before[0], item) if before else self._new(item, older)
        entry = record.entry
        for namesake in (
            ()
            if before or not item.name.startswith(("adr-", "log-"))
            else self._elsewhere.get(item.name, [])[:1]
        ):
            self._problems.append(
                item.problem(f"Imported as new, though {namesake} had this name with other words.")
            )
        ended = [self._end(old, item) for old in older if entry.status is Status.RESOLVED]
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

    def _brought_up(self, record: Record, item: WrittenDecision) -> Record:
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
        """Unchanged decisions are saved too, which finishes an import that was killed."""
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

    def _older(self, item: WrittenDecision) -> list[str]:
        found = []
        for key in dict.fromkeys(item.supersedes):
            known = (
                [self._ids[key]]
                if key in self._ids
                else next(filter(None, map(self._elsewhere.get, _names(key))), [])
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
        input_key = _KEY_PREFIX + item.key
        flow = self._get(older[0])[0].entry.origin_flow if older else self._flow
        slot_key = SUPERSEDES + older[0] if older else RECORDED + input_key
        # An open record's first option is its proposal, as in `record --open`.
        proposal = (
            [item.answer] if item.answer and item.status is Status.OPEN and not item.decision_id else []
        )
        options = tuple(dict.fromkeys([*proposal, *item.options]))
        entry = Entry(
            mint_id(), flow, input_key, item.question, Status.OPEN, item.at, None, slot_key, options
        )
        record = Record(replace(entry, rationale=item.rationale, opened_by=self._actor))
        return record if item.status is Status.OPEN else record.closed(_outcome(entry.decision_id, item))

    def _end(self, decision_id: str, successor: WrittenDecision) -> Entry:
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


def _checked(project: Project, item: WrittenDecision, problems: list[ImportProblem]) -> WrittenDecision:
    inputs.key("its name", item.key)
    inputs.text("its question", item.question)
    (inputs.text if item.status is Status.RESOLVED else inputs.optional_text)("its answer", item.answer)
    inputs.optional_text("its rationale", item.rationale)
    inputs.optional_key("its decider", item.who)
    paths = []
    for path in item.files:
        try:
            paths.append(root_relative(project.root, path))
        except DecisionError as error:
            problems.append(item.problem(f"Imported without one of its files. {error.message}"))
    options = inputs.options([option for option in item.options if option.strip()][: limits.LIST_ITEMS])
    return replace(item, files=paths, options=list(options), tags=list(inputs.one_or_many("tags", item.tags)))


def _oldest_link_first(items: list[WrittenDecision], problems: list[ImportProblem]) -> list[WrittenDecision]:
    by_key: dict[str, WrittenDecision] = {}
    for item in items:
        if (
            first := by_key.get(item.key)
        ) and first.answer != item.answer:  # Each service has its "Database".
            item.variant = f"{item.question} {item.answer}"
        by_key.setdefault(item.key, item)
    by_name = {item.name: key for key, item in reversed(by_key.items())}
    for item in by_key.values():
        item.supersedes = [by_name.get(older, older) for older in item.supersedes]
    while True:
        try:
            order = TopologicalSorter({key: item.supersedes for key, item in by_key.items()}).static_order()
            return [by_key[key] for key in order if key in by_key]
        except CycleError as error:
            older, newer = error.args[1][:2]
            by_key[newer].supersedes = [key for key in by_key[newer].supersedes if key != older]
            problems.append(by_key[newer].problem("Its links form a circle. Imported without one of them."))
