"""`record` and `supersede`."""

from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.options import Stdin, flag, paths, text_option
from decided.cli.output import done, lead_lines, note, reply
from decided.core.model import DEFAULT_ACTOR, Flow
from decided.core.text import one_line
from decided.ledger.declare import record_decision
from decided.ledger.replies import DeclaredDecision


def record(
    statement: Annotated[
        str, typer.Argument(metavar="STATEMENT", help="What was chosen; - reads it from standard input.")
    ],
    *,
    mission: shared.Mission = None,
    rationale: shared.Reason,
    question: Annotated[str | None, text_option("--question", "The question that it answers.")] = None,
    rejected: Annotated[
        list[str] | None, text_option("--rejected", "An alternative turned down. Repeatable.")
    ] = None,
    key: Annotated[
        str | None, text_option("--key", "Its identity, if not the whole statement.", "KEY")
    ] = None,
    leave_open: Annotated[bool, flag("--open", "Leave it open, as a proposal to resolve.")] = False,
    flow: shared.Flow = Flow.PLAN.value,
    resolved_by: shared.ResolvedBy = None,
    file: shared.Files = None,
    tag: shared.Tags = None,
    by: shared.By = None,
    actor: shared.Actor = DEFAULT_ACTOR,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Write down a choice that nobody was asked about.

    Unless something names a mission, it goes into the mission `general`.

    \b
    decided record 'Store times in UTC' --rationale 'Shops span zones' --rejected 'Local time'
    """
    from decided.recall.precedent import with_similar  # `supersede` has no use for the cache.

    stdin = Stdin()
    recorded = record_decision(
        root,
        mission,
        stdin("statement", statement),
        rationale=stdin("rationale", rationale),
        question=stdin("question", question),
        rejected=[stdin("rejected", text) for text in rejected or ()],
        key=key,
        leave_open=leave_open,
        origin_flow=flow,
        resolved_by=resolved_by,
        files=paths(root, file),
        tags=tag,
        by=by,
        actor=actor,
        dry_run=dry_run,
        notify=note,
    )
    reply(with_similar(root, recorded), as_json, lambda recorded: _declared(recorded, dry_run))


def supersede(
    decision_id: shared.Id,
    *,
    mission: shared.Mission = None,
    final_answer: shared.Answer,
    rationale: shared.Reason,
    resolved_by: shared.ResolvedBy = None,
    file: shared.Files = None,
    tag: shared.Tags = None,
    by: shared.By = None,
    actor: shared.Actor = DEFAULT_ACTOR,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Change a resolved or canceled decision by adding one that replaces it.

    The old decision is not touched. After a merge, this also settles rival answers. It lists
    the lines of specs and plans that cite the old decision.

    \b
    decided supersede ID --final-answer SQLite --rationale 'One node is enough'
    """
    from decided.gate.supersession import supersede_decision  # `record` need not wait for the scanner.

    stdin = Stdin()
    successor = supersede_decision(
        root,
        mission,
        decision_id,
        final_answer=stdin("final_answer", final_answer),
        rationale=stdin("rationale", rationale),
        resolved_by=resolved_by,
        files=paths(root, file),
        tags=tag,
        by=by,
        actor=actor,
        dry_run=dry_run,
    )
    reply(successor, as_json, lambda successor: _declared(successor, dry_run))


def _declared(decision: DeclaredDecision, dry_run: bool) -> str:
    said = (
        f"{done('recorded', decision.idempotent, dry_run)} {decision.decision_id} in {decision.mission_slug}"
    )
    if decision.supersedes:
        lines = [
            f"  {each.path}:{each.line}: {one_line(each.source_line)}" for each in decision.outdated_lines
        ]
        heading = ["These lines cite what it replaces, and now need changing:"]
        return "\n".join([f"{said}, superseding {decision.supersedes}", *(heading if lines else []), *lines])
    said = said if decision.status.final else f"{said}, still {decision.status}"
    advice = "These current decisions look like it. If it changes one, `decided supersede` that:"
    return f"{said}\n{lead_lines(advice, decision.similar)}" if decision.similar else said
