"""`supersede`, `reopen` and `withdraw`, with the lines of the specs and plans that they outdate."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec.structs import replace

from decided.core import inputs
from decided.core.caller import argument
from decided.core.errors import DecisionError, invalid
from decided.core.model import DEFAULT_ACTOR
from decided.gate.reading import mentions
from decided.ledger.detail_inputs import given_details
from decided.ledger.ending import Ended, Ending
from decided.ledger.project import Project
from decided.ledger.replies import DeclaredDecision, OutdatedLine, Withdrawn
from decided.system.root import StrPath


@inputs.refusing_secrets
def supersede_decision(
    root: StrPath | None,
    mission: str | None,
    decision_id: str,
    *,
    rationale: str,
    final_answer: str | None = None,
    with_id: str | None = None,
    resolved_by: str | None = None,
    actor: str = DEFAULT_ACTOR,
    files: Iterable[StrPath] | None = (),
    tags: Iterable[str] | None = (),
    forbid: Iterable[str] | None = (),
    drop_rules: bool = False,
    by: str | None = None,
    dry_run: bool = False,
) -> DeclaredDecision:
    """Replace a resolved or canceled decision with a new answer, or with a decision that exists.

    This also settles a dispute. The reply is the decision that takes its place, and its `outdated_lines` are
    the lines, in any mission, that still cite the old one.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The decision's mission. None finds it from the id.
        decision_id: The decision's id, or 6 or more characters of either end.
        rationale: Why it changed.
        final_answer: The new answer.
        with_id: Instead of an answer, the id of the current decision that replaces it, in any mission.
        resolved_by: Who decided, if not the actor.
        actor: Who makes this call.
        files: Files, folders or globs that the decision concerns, relative to the root.
        tags: Tags to add.
        forbid: Regular expressions that no line of its files may match. With no files, of any tracked file.
        drop_rules: End what the old decision forbids. Otherwise its successor forbids it too.
        by: Who decides: `human` or `agent`.
        dry_run: Check everything and write nothing.
    """
    project = Project(root)
    ending = Ending(
        project,
        rationale,
        actor,
        given_details(project, files, tags, by, forbid=forbid),
        resolved_by,
        dry_run=dry_run,
    )
    if final_answer is not None and with_id is None:
        ended = ending.supersede(mission, decision_id, final_answer, keep_rules=not drop_rules)
    elif with_id is not None and final_answer is None:
        ended = ending.link(mission, decision_id, with_id, keep_rules=not drop_rules)
    else:
        either = f"{argument('final_answer')} with the new answer, or {argument('with')} with a decision's id"
        raise invalid("final_answer", f"Give either {either}.")
    return _with_outdated_lines(project, [ended])[0]


@inputs.refusing_secrets
def reopen_decision(
    root: StrPath | None,
    mission: str | None,
    decision_id: str,
    *,
    rationale: str,
    question: str | None = None,
    owner: str | None = None,
    actor: str = DEFAULT_ACTOR,
    files: Iterable[StrPath] | None = (),
    tags: Iterable[str] | None = (),
    by: str | None = None,
    dry_run: bool = False,
) -> DeclaredDecision:
    """Replace a resolved or canceled decision with an open question, which is the reply.

    Opening the original key then gives the new id, so that the question is asked again.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The decision's mission. None finds it from the id.
        decision_id: The decision's id, or 6 or more characters of either end.
        rationale: Why it must be asked again.
        question: New words for the question.
        owner: Who should answer it.
        actor: Who makes this call.
        files: Files, folders or globs that the decision concerns, relative to the root.
        tags: Tags to add.
        by: Who decides: `human` or `agent`.
        dry_run: Check everything and write nothing.
    """
    project = Project(root)
    ending = Ending(
        project, rationale, actor, given_details(project, files, tags, by, owner=owner), dry_run=dry_run
    )
    return _with_outdated_lines(project, [ending.reopen(mission, decision_id, question)])[0]


@inputs.refusing_secrets
def withdraw_decisions(
    root: StrPath | None,
    mission: str | None,
    decision_ids: str | Iterable[str] | None = (),
    *,
    rationale: str,
    waiting: bool = False,
    resolved_by: str | None = None,
    actor: str = DEFAULT_ACTOR,
    by: str | None = None,
    dry_run: bool = False,
) -> Withdrawn:
    """End decisions with nothing in their place.

    An open or deferred question becomes canceled. A resolved decision stays as it is and stops being current.
    If one of them cannot be withdrawn, none is.

    Args:
        root: The repository's root. None finds it as the command line does.
        mission: The decisions' mission. None finds it from each id.
        decision_ids: Their ids, or 6 or more characters of either end.
        rationale: Why they no longer matter.
        waiting: Instead of ids, take every open and deferred question of the mission.
        resolved_by: Who decided, if not the actor.
        actor: Who makes this call.
        by: Who decides: `human` or `agent`.
        dry_run: Check everything and write nothing.
    """
    project, named = Project(root), inputs.one_or_many("decision_ids", decision_ids)
    ending = Ending(
        project, rationale, actor, given_details(project, (), (), by), resolved_by, dry_run=dry_run
    )
    if named and not waiting:
        ended = ending.withdraw(mission, named)
    elif waiting and mission is not None and not named:
        ended = ending.withdraw_waiting(mission)
    else:
        raise invalid(
            "decision_ids", f"Give either ids, or {argument('waiting')} with {argument('mission')}."
        )
    decisions = _with_outdated_lines(project, ended)
    return Withdrawn(len(decisions), all(each.idempotent for each in decisions), decisions)


def _with_outdated_lines(project: Project, ended: list[Ended]) -> list[DeclaredDecision]:
    cited: dict[str, list[OutdatedLine]] = {}
    with suppress(DecisionError):  # The change is already stored, so go on. `verify` will report the damage.
        for mission in project.missions() if ended else ():
            for decision_id, places in mentions(mission, project.settings.documents).items():
                cited.setdefault(decision_id, []).extend(
                    OutdatedLine(p.path, p.line, p.source_line) for p in places
                )
    decisions = []
    for decision, replaced in ended:
        lines = [line for old in replaced for line in cited.get(old.upper(), ())]
        decisions.append(replace(decision, outdated_lines=sorted(lines, key=lambda it: (it.path, it.line))))
    return decisions
