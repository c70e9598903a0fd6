"""`record` and `amend`."""

from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.options import Stdin, flag, paths, text_option
from decided.cli.output import done, lead_lines, matching, note, reply, warn
from decided.core.model import DEFAULT_ACTOR, Flow
from decided.ledger.amend import amend_decision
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
    forbid: shared.Forbid = None,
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
    decided record 'No naive times' --rationale 'Shops span zones' --forbid 'datetime[.]now[(][)]'
    """
    from decided.recall.precedent import with_similar  # `amend` has no use for the cache.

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
        forbid=forbid,
        by=by,
        actor=actor,
        dry_run=dry_run,
        notify=note,
    )
    warn(recorded.warnings)
    reply(with_similar(root, recorded), as_json, lambda recorded: _recorded(recorded, dry_run))


def amend(
    decision_id: shared.Id,
    *,
    mission: shared.Mission = None,
    file: shared.Files = None,
    drop_file: Annotated[
        list[str] | None, text_option("--drop-file", "A file to remove from it. Repeatable.", "PATH")
    ] = None,
    tag: shared.Tags = None,
    forbid: shared.Forbid = None,
    drop_tag: Annotated[
        list[str] | None, text_option("--drop-tag", "A tag to remove. Repeatable.", "TAG")
    ] = None,
    drop_forbid: Annotated[
        list[str] | None, text_option("--drop-forbid", "A pattern to remove. Repeatable.", "PATTERN")
    ] = None,
    owner: shared.Owner = None,
    due: shared.Due = None,
    rationale: Annotated[
        str | None, text_option("--rationale", "Why, if it has no rationale; - reads it from standard input.")
    ] = None,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Change a decision's files, tags, patterns, owner or due date, or add a missing rationale.

    Its question and its answer never change.

    \b
    decided amend ID --file src/db/ --tag storage
    """
    amended = amend_decision(
        root,
        mission,
        decision_id,
        files=paths(root, file),
        drop_files=paths(root, drop_file),
        tags=tag,
        forbid=forbid,
        drop_tags=drop_tag,
        drop_forbid=drop_forbid,
        owner=owner,
        due=due,
        rationale=Stdin()("rationale", rationale),
        dry_run=dry_run,
    )
    warn(amended.warnings)
    reply(
        amended,
        as_json,
        lambda it: (
            f"{done('amended', it.idempotent, dry_run)} {it.decision_id}{matching(it.already_matching)}"
        ),
    )


def _recorded(decision: DeclaredDecision, dry_run: bool) -> str:
    said = (
        f"{done('recorded', decision.idempotent, dry_run)} {decision.decision_id} in {decision.mission_slug}"
    )
    said = said if decision.status.final else f"{said}, still {decision.status}"
    said += matching(decision.already_matching)
    advice = "These current decisions look like it. If it replaces one: decided supersede ID --with"
    return (
        f"{said}\n{lead_lines(f'{advice} {decision.decision_id}', decision.similar)}"
        if decision.similar
        else said
    )
