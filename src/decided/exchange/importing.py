"""`import`: other tools' decisions into the ledger, in one commit for each mission."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

from msgspec.structs import asdict, replace

from decided.catalogue.written import ImportProblem, WrittenDecision, signs_of
from decided.core import inputs, limits, secrets
from decided.core.caller import Notify
from decided.core.errors import DecisionError
from decided.core.model import DEFAULT_ACTOR, Flow, Status
from decided.exchange import sources
from decided.exchange.import_run import ImportRun
from decided.exchange.replies import ImportReply
from decided.ledger.drafting import drafting
from decided.ledger.mission import GENERAL, Mission
from decided.ledger.missions import mission_to_write_in, with_id
from decided.ledger.project import Project
from decided.ledger.walk import Walk
from decided.support import files
from decided.support.root import StrPath, root_relative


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
    items, problems = sources.read(Path(path))
    foreign = _without_own_exports(project, items)
    imported, updated, slugs, unchanged = [], [], [], len(items) - len(foreign)
    foreign = list(_without_secrets(foreign, problems))
    for home, group in ({None: foreign} if mission is not None else _by_mission(project, foreign)).items():
        pretend = dry_run or not group  # With nothing to import, no mission is made.
        if home:
            target = with_id(project, home, dry_run=pretend, notify=notify)
        else:
            target = mission_to_write_in(project, mission, lambda: GENERAL, dry_run=pretend, notify=notify)
        with drafting(target, dry_run=pretend) as draft:
            ordered = _superseded_first(group, problems)
            run = ImportRun(draft, flow, actor, ordered, problems)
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


def _without_own_exports(project: Project, items: list[WrittenDecision]) -> list[WrittenDecision]:
    """Leave out decisions that were exported from this repository, and so are in it already."""
    if not any(item.decision_id for item in items):
        return items
    here = set[str]().union(*Walk.over(project, set).complete().values())
    return [item for item in items if item.decision_id not in here]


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
    project: Project, items: list[WrittenDecision]
) -> dict[Mission | None, list[WrittenDecision]]:
    """Where each decision goes: where an earlier import put it, or else into the mission that its file is in.

    None stands for the mission that `record` would write in.
    """
    groups: dict[Mission | None, list[WrittenDecision]] = {}
    missions = {mission.folder: mission for mission in project.missions()}
    for item in items:
        above = Path(item.path).resolve().parents
        groups.setdefault(next((missions[each] for each in above if each in missions), None), []).append(item)
    wanted = {sign for item in items for sign in item.signs}
    walk = Walk.over(
        project,
        lambda ledger: wanted & {sign for r in ledger.records() for sign in signs_of(r.entry)},
    )
    earlier = {mission: had for mission, had in walk.complete().items() if had}
    homes: dict[Mission | None, list[WrittenDecision]] = {}
    for own, group in groups.items():
        signs = {sign for item in group for sign in item.signs}
        homes.setdefault(next((each for each, had in earlier.items() if had & signs), own), []).extend(group)
    return homes or {None: []}


def _take_all(
    project: Project, run: ImportRun, items: list[WrittenDecision], problems: list[ImportProblem]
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
