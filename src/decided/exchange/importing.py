"""`import`: bringing the decisions of documents into the ledger."""

import os
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import cache
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from msgspec.structs import asdict, replace

from decided.catalogue import locations, registry
from decided.catalogue.copies import reconciled
from decided.catalogue.decisions import as_decisions
from decided.catalogue.written import (
    ImportProblem,
    WrittenDecision,
    number_in,
    parse_time,
)
from decided.core import inputs, limits, secrets, transitions
from decided.core.arguments import StrPath
from decided.core.caller import Notify
from decided.core.details import NO_DETAILS, Details, Settled
from decided.core.errors import DecisionError, invalid
from decided.core.fold import Record
from decided.core.ledger import Ledger
from decided.core.model import DEFAULT_ACTOR, IMPORT_KEY, RECORDED, SUPERSEDES, Entry, Flow, Outcome, Status
from decided.core.rules import RULE_KINDS, Rule
from decided.core.text import one_line
from decided.exchange.replies import ImportReply
from decided.ledger.draft import Draft, drafting, mint_id
from decided.ledger.mission import GENERAL, Mission
from decided.ledger.missions import mission_to_write_in, with_id
from decided.ledger.project import Project
from decided.recall.in_documents import copies_of
from decided.recall.index import Index
from decided.rules.kinds import usable
from decided.support import files, git
from decided.support.root import root_relative

_KINDS = ", or ".join(reader.description for reader in registry.READERS)


@inputs.refusing_secrets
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
    """Import the decisions that are new in a file or a folder. What cannot be read is reported.

    Args:
        root: The repository's root. None finds it as the command line does.
        path: The file or the folder.
        mission: The mission to write in. None takes that of an earlier import, or the one that a file is in,
            or else the one that `record_decision` would.
        origin_flow: The flow to file them under.
        actor: Who makes this call.
        dry_run: Check everything and write nothing.
        notify: Called with each message for the user, such as progress or a warning.
    """
    flow, actor, project = inputs.flow(origin_flow), inputs.key("actor", actor), Project(root)
    files.check_named(project.root, Path(path))
    items, problems = read(Path(path))
    imported, updated, slugs = [], [], []
    holders = _identify(project, items)
    foreign = [item for item in items if item.id_here]
    unchanged, foreign = len(items) - len(foreign), list(_without_secrets(foreign, problems))
    for home, group in _by_mission(project, foreign, holders, is_named=mission is not None).items():
        pretend = dry_run or not group  # With nothing to import, no mission is made.
        if home:
            target = with_id(project, home, dry_run=pretend, notify=notify)
        else:
            target = mission_to_write_in(project, mission, lambda: GENERAL, dry_run=pretend, notify=notify)
        with drafting(target, dry_run=pretend) as draft:
            ordered = _superseded_first(_with_own_keys(group, draft.ledger), problems)
            run = _ImportRun(draft, flow, actor, ordered, problems)
            _take_all(project, run, ordered, problems)
        imported += run.imported
        updated += run.updated
        unchanged += run.unchanged
        slugs.append(target.slug)
    problems.sort(key=lambda problem: (problem.path, problem.line))
    return ImportReply(
        dry_run=dry_run,
        mission_slug=slugs[0],
        imported=len(imported),
        updated=len(updated),
        unchanged=unchanged,
        decision_ids=[] if dry_run else imported + updated,
        problems=[replace(problem, detail=secrets.mask(problem.detail)) for problem in problems],
        missions=list(dict.fromkeys(slugs)),
    )


def read(source: Path) -> tuple[list[WrittenDecision], list[ImportProblem]]:
    """Read the decisions at a path. An undated one is dated by its file's first commit or last change."""
    if not source.exists():
        raise invalid("path", f"There is no {one_line(str(source))}. Give {_KINDS}.")
    paths = locations.files_under(source, registry.NAME_ENDINGS) if source.is_dir() else [source]
    opened, problems = [], []
    for path in paths:
        try:
            opened.append(registry.opened(path, was_named=path == source))
        except ValueError as error:
            problems.append(ImportProblem(path.as_posix(), 1, f"Not imported: {error}."))
    found = list(registry.read(opened))
    items = [each for each in found if isinstance(each, WrittenDecision)]
    problems += [each for each in found if isinstance(each, ImportProblem)]
    if not items:
        first = f" {problems[0].path}, line {problems[0].line}: {problems[0].detail}" if problems else ""
        raise invalid("path", f"Found no decision in {one_line(str(source))}. Give {_KINDS}.{first}")
    file_time = cache(_file_time)
    for item in items:
        item.at = item.at or file_time(item.path)
    return items, problems


def _identify(project: Project, items: list[WrittenDecision]) -> dict[str, Mission]:
    """Set each decision's `id_here`, and return the mission of each id that was imported before.

    A decision gets none if it repeats another, or was exported from this ledger.
    """
    paths = {item.path: _from_the_root(project, item.path) for item in items}
    own = as_decisions([replace(item, path=paths[item.path]) for item in items], "", _file_time)
    for n, item in enumerate(items):
        mission = project.mission_containing(Path(item.path).resolve().parent)
        own[n] = replace(own[n], mission_slug=mission.slug if mission else "")
    alike = Index.query(project, lambda index: copies_of(index, [*own, *copies_of(index, own)]), None)
    # An earlier import may have been of another document that is much like one of these.
    others = [each for each in alike if each.in_ledger or each.path not in paths.values()]
    decisions = dict(enumerate([*own, *others]))
    found = reconciled(decisions)
    for n, item in enumerate(items):
        same = decisions.get(found.same_as.get(n, -1))
        if same and same.in_ledger:
            item.id_here = same.decision_id if n in found.imported else ""
        elif not same or found.same_as[n] >= len(items):
            is_outside = os.path.isabs(paths[item.path])
            item.id_here = mint_id() if is_outside else found.changed.get(n, own[n]).decision_id
    return {d.decision_id: project.at((project.root / d.path).parents[1]) for d in others if d.in_ledger}


def _from_the_root(project: Project, path: str) -> str:
    """The path from the root, or the whole path of a file outside the repository."""
    whole = Path(path).resolve()
    return (whole.relative_to(project.root) if whole.is_relative_to(project.root) else whole).as_posix()


def _without_secrets(
    items: list[WrittenDecision], problems: list[ImportProblem]
) -> Iterator[WrittenDecision]:
    for item in items:
        try:
            for field, value in asdict(item).items():
                inputs.refuse_secret(f"its {'decider' if field == 'who' else field}", value)
        except DecisionError as error:
            problems.append(item.problem(f"Not imported: {error.message}"))
        else:
            yield item


def _by_mission(
    project: Project, items: list[WrittenDecision], holders: dict[str, Mission], *, is_named: bool
) -> dict[Mission | None, list[WrittenDecision]]:
    """Group decisions by mission. One that was imported before stays where it is.

    None stands for the mission that the call names, or else the one that `record` would write in. Unless
    one `is_named`, a new decision joins an earlier import from the same place, or the mission of its file.
    """
    places = [project.mission_containing(Path(item.path).resolve().parent) for item in items]
    earlier = {
        own: holders[item.id_here] for item, own in zip(items, places, strict=True) if item.id_here in holders
    }
    groups: dict[Mission | None, list[WrittenDecision]] = {}
    for item, own in zip(items, places, strict=True):
        usual = None if is_named else earlier.get(own, own)
        groups.setdefault(holders.get(item.id_here, usual), []).append(item)
    return groups or {None: []}


def _with_own_keys(items: list[WrittenDecision], ledger: Ledger) -> list[WrittenDecision]:
    """Give another key to a new decision whose key is taken, as by a record of its name in another folder."""
    taken = {record.entry.input_key.removeprefix(IMPORT_KEY) for record in ledger.records()}
    seen: set[str] = set()
    for item in items:
        if (old := item.key) in seen or (old in taken and item.id_here not in ledger):
            item.variant = f"{item.question} {item.id_here}"
            for other in (each for each in items if Path(each.path).parent == Path(item.path).parent):
                other.supersedes = [item.key if key == old else key for key in other.supersedes]
        seen.add(item.key)
    return items


class _ImportRun:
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
        entries = (self._ledger[each].entry for each in self._ledger if self._ledger.is_imported(each))
        self._ids = {entry.input_key.removeprefix(IMPORT_KEY): entry.decision_id for entry in entries}
        keys = {item.key for item in items}
        self._to_be_replaced = {
            key for item in items if item.status is Status.RESOLVED for key in item.supersedes
        }
        self._earlier_imports: dict[str | int, list[str]] = {}
        """The ids of earlier imports that are not in this source, by name and by an ADR's number."""
        for key, decision_id in self._ids.items():
            for name in _name_and_number(key.rpartition(".")[0]) if key not in keys else ():
                self._earlier_imports.setdefault(name, []).append(decision_id)
        self._replaced: dict[str, WrittenDecision] = {}

    def take(self, item: WrittenDecision) -> None:
        before = self._get(item.id_here) if item.id_here in self._ledger else None
        # A proposal supersedes nothing until it is accepted, but a reopened question in our own export does.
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
        had = before[1] if before else NO_DETAILS
        details = details.plus(Details.holding(item.rules).minus(had.dropped_details))
        if not (before or item.decision_id) and any(self._get(old)[1].rules for old in older):
            details = replace(details, inherits_rules=True)  # The gate then asks whether those rules go on.
        # A copy that `amend` made now stands without its document too.
        after = record, replace(had, synced_with=None).plus(details)
        if after == before:
            self.unchanged += 1
        else:
            (self.updated if before else self.imported).append(entry.decision_id)
        self._ids[item.key], self._records[entry.decision_id] = entry.decision_id, after

    def _updated(self, record: Record, item: WrittenDecision) -> Record:
        """Return the record updated to its source's state. If that is not allowed, report a problem."""
        entry = record.entry
        if followed := transitions.follow_source(record, _outcome(entry.decision_id, item)):
            return followed
        if not self._ledger.superseded_by(entry.decision_id) and item.key not in self._to_be_replaced:
            verb = "supersede" if entry.status.final else "resolve"
            advice = f"If it was decided anew, use `decided {verb} {entry.decision_id}`."
            self._problems.append(item.problem(f"It differs from the ledger's copy, which stays. {advice}"))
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

    def _superseded_ids(self, item: WrittenDecision) -> list[str]:
        found = []
        for key in dict.fromkeys(item.supersedes):
            known = (
                [self._ids[key]]
                if key in self._ids
                else next(filter(None, map(self._earlier_imports.get, _name_and_number(key))), [])
            )
            if len(known) != 1:
                lack = f"It supersedes {key.partition('-')[2] or key}, which was not found."
            elif (first := self._replaced.setdefault(known[0], item)) is not item and not item.decision_id:
                # The ledger would treat two successors as a dispute, though in the source both are in force.
                lack = f"What it supersedes is superseded by '{one_line(first.question, 60)}' too."
            else:
                found.append(known[0])
                continue
            self._problems.append(item.problem(f"{lack} Imported without that link."))
        return list(dict.fromkeys(found))

    def _new(self, item: WrittenDecision, older: list[str]) -> Record:
        assert item.at is not None
        input_key = IMPORT_KEY + item.key
        flow = self._get(older[0])[0].entry.origin_flow if older else self._flow
        slot_key = SUPERSEDES + older[0] if older else RECORDED + input_key
        # An open record's first option is its proposal, as in `record --open`.
        proposal = (
            [item.answer] if item.answer and item.status is Status.OPEN and not item.decision_id else []
        )
        options = tuple(dict.fromkeys([*proposal, *item.options]))
        entry = Entry(
            decision_id=item.id_here,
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
        """Cancel a decision that `successor` supersedes if it is still unanswered, and return its entry."""
        record, details = self._get(decision_id)
        assert successor.at is not None
        if (ended := transitions.cancel_if_waiting(record, successor.at)) is not record:
            self._records[decision_id] = ended, details
        return ended.entry


def _take_all(
    project: Project, run: _ImportRun, items: list[WrittenDecision], problems: list[ImportProblem]
) -> None:
    for item in items:
        try:
            run.take(_checked(project, item, problems))
        except DecisionError as error:
            if "field" not in error.details:
                raise
            cause = error.message.partition(". ")[0]  # The rest is advice on arguments, not on files.
            problems.append(item.problem(f"Not imported: {cause}."))
    run.finish()


def _checked(project: Project, item: WrittenDecision, problems: list[ImportProblem]) -> WrittenDecision:
    inputs.key("its name", item.key)
    for part in ("answer", "rationale"):
        if len(data := (getattr(item, part) or "").encode(errors="replace")) > limits.TEXT_BYTES:
            item = replace(item, **{part: data[: limits.TEXT_BYTES - 3].decode(errors="ignore") + "…"})
            problems.append(item.problem(f"Its {part} is cut to the limit of {limits.TEXT_BYTES >> 10} KiB."))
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
    rules = []
    for kind, text in inputs.items("its rules", item.rules):
        try:
            kind = inputs.one_of("A rule's kind", kind, RULE_KINDS)
            rules.append(usable(project.root, Rule(kind, inputs.key(kind, text))))
        except DecisionError as error:
            problems.append(item.problem(f"Imported without one of its rules. {error.message}"))
    tags = list(inputs.one_or_many("tags", item.tags))
    return replace(item, files=paths, options=list(options), tags=tags, rules=rules)


def _superseded_first(items: list[WrittenDecision], problems: list[ImportProblem]) -> list[WrittenDecision]:
    by_key = {item.key: item for item in items}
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


def _name_and_number(name: str) -> list[str | int]:
    number = number_in(name.removeprefix("adr-")) if name.startswith("adr-") else None
    return [name] if number is None else [name, number]


def _outcome(decision_id: str, item: WrittenDecision) -> Outcome:
    at, resolved = item.closed_at or item.at, item.status is Status.RESOLVED
    assert at is not None
    reason = item.rationale if resolved else item.rationale or f"{item.status.capitalize()} in its source"
    answer = item.answer if resolved or item.status is Status.OPEN else None
    return Outcome(decision_id, item.status, at, final_answer=answer, rationale=reason, resolved_by=item.who)


def _file_time(name: str) -> datetime:
    committed = parse_time(git.first_committed(Path(name).absolute()) or "")
    return committed or datetime.fromtimestamp(os.path.getmtime(name), UTC)
