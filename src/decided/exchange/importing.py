"""`import`: other tools' decisions into the ledger, in one commit."""

from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from msgspec.structs import replace

from decided.core import inputs, limits
from decided.core.caller import Notify
from decided.core.errors import DecisionError
from decided.core.model import DEFAULT_ACTOR, Flow, Status
from decided.documents.written import ImportProblem, WrittenDecision
from decided.exchange import sources
from decided.exchange.import_run import KEY_PREFIX, ImportRun
from decided.exchange.replies import ImportReply
from decided.ledger.draft import drafting
from decided.ledger.mission import GENERAL
from decided.ledger.missions import mission_to_write_in
from decided.ledger.project import Project
from decided.ledger.walk import Walk
from decided.system import files
from decided.system.root import StrPath, root_relative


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
        mission: The mission to write in. None takes that of an earlier import, or else as `record_decision`
            does.
        origin_flow: The flow to file them under.
        actor: Who makes this call.
        dry_run: Check everything and write nothing.
        notify: Called with each message for the user, such as progress or a warning.
    """
    flow, actor, project = inputs.flow(origin_flow), inputs.key("actor", actor), Project(root)
    files.check_named(project.root, Path(path))
    items, problems = sources.read(Path(path))
    foreign = _without_own_exports(project, items)
    mission = _mission_of_earlier_import(project, foreign) if mission is None else mission
    target = mission_to_write_in(project, mission, lambda: GENERAL, dry_run=dry_run, notify=notify)
    with drafting(target, dry_run=dry_run) as draft:
        ordered = _superseded_first(foreign, problems)
        run = ImportRun(draft, flow, actor, ordered, problems)
        for item in ordered:
            try:
                run.take(_checked(project, item, problems))
            except DecisionError as error:
                if "field" not in error.details:
                    raise
                cause = error.message.partition(". ")[0]  # The rest is advice on arguments, not on files.
                problems.append(item.problem(f"Not imported: {cause}."))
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


def _without_own_exports(project: Project, items: list[WrittenDecision]) -> list[WrittenDecision]:
    """Leave out decisions that were exported from this repository, and so are in it already."""
    if not any(item.decision_id for item in items):
        return items
    here = set[str]().union(*Walk(project.missions(), set).complete().values())
    return [item for item in items if item.decision_id not in here]


def _mission_of_earlier_import(project: Project, items: list[WrittenDecision]) -> str | None:
    """A repeated import goes into the same mission, even if the branch now names another."""
    keys = {KEY_PREFIX + item.key for item in items}
    walk = Walk(project.missions(), lambda ledger: any(r.entry.input_key in keys for r in ledger.records()))
    return next((mission.handle for mission in walk.found()), None)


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


def _superseded_first(items: list[WrittenDecision], problems: list[ImportProblem]) -> list[WrittenDecision]:
    by_key: dict[str, WrittenDecision] = {}
    for item in items:
        if (
            first := by_key.get(item.key)
        ) and first.answer != item.answer:  # Two folders may each have a record of this name.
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
