"""`supersede`, `reopen` and `withdraw`."""

from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.options import Stdin, flag, paths, text_option
from decided.cli.output import done, matching, reply, warn
from decided.core.model import DEFAULT_ACTOR
from decided.core.text import one_line
from decided.gate.ending import reopen_decision, supersede_decision, withdraw_decisions
from decided.ledger.replies import DeclaredDecision, Withdrawn


def supersede(
    decision_id: shared.Id,
    *,
    mission: shared.Mission = None,
    final_answer: Annotated[
        str | None, text_option("--final-answer", "The new answer; - reads it from standard input.")
    ] = None,
    with_id: Annotated[
        str | None, text_option("--with", "Instead of an answer, the decision that replaces it.", "ID")
    ] = None,
    rationale: shared.Reason,
    resolved_by: shared.ResolvedBy = None,
    file: shared.Files = None,
    tag: shared.Tags = None,
    forbid: shared.Forbid = None,
    drop_rules: Annotated[bool, flag("--drop-rules", "End what the old decision forbids.")] = False,
    by: shared.By = None,
    actor: shared.Actor = DEFAULT_ACTOR,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Replace a resolved or canceled decision with a new answer, or with another decision.

    The old one stays in the history. The new one keeps its files and what it forbids. After a
    merge, this also settles rival answers. It lists the lines of specs and plans that cite the old decision.

    \b
    decided supersede ID --final-answer SQLite --rationale 'One node is enough'
    decided supersede ID --with OTHER --rationale 'Decided again in the billing mission'
    """
    if final_answer is None and with_id is None:
        raise shared.missing("--final-answer", "--with")
    stdin = Stdin()
    successor = supersede_decision(
        root,
        mission,
        decision_id,
        final_answer=stdin("final_answer", final_answer),
        with_id=with_id,
        rationale=stdin("rationale", rationale),
        resolved_by=resolved_by,
        files=paths(root, file),
        tags=tag,
        forbid=forbid,
        drop_rules=drop_rules,
        by=by,
        actor=actor,
        dry_run=dry_run,
    )
    said = done("linked" if with_id else "recorded", successor.idempotent, dry_run)
    said += f" {successor.decision_id} in {successor.mission_slug}"
    said += f", superseding {decision_id if with_id else successor.supersedes}"
    warn(successor.warnings)
    reply(
        successor,
        as_json,
        lambda it: said + matching(it.already_matching) + _consequences(it),
    )


def reopen(
    decision_id: shared.Id,
    *,
    mission: shared.Mission = None,
    rationale: shared.Reason,
    question: Annotated[str | None, text_option("--question", "New words for the question.")] = None,
    owner: shared.Owner = None,
    file: shared.Files = None,
    tag: shared.Tags = None,
    by: shared.By = None,
    actor: shared.Actor = DEFAULT_ACTOR,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Replace a decision with an open question, so that it is asked again.

    \b
    decided reopen ID --rationale 'The load has doubled' --owner dana
    """
    stdin = Stdin()
    opened = reopen_decision(
        root,
        mission,
        decision_id,
        rationale=stdin("rationale", rationale),
        question=stdin("question", question),
        owner=owner,
        files=paths(root, file),
        tags=tag,
        by=by,
        actor=actor,
        dry_run=dry_run,
    )
    said = done("reopened", opened.idempotent, dry_run)
    then = (
        None
        if dry_run or opened.status.final
        else f"decided resolve {opened.decision_id} --final-answer TEXT"
    )
    warn(opened.warnings)
    reply(opened, as_json, lambda it: f"{said} {it.supersedes} as {it.decision_id}{_consequences(it)}", then)


def withdraw(
    decision_ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID]...", help="Ids, or 6 or more characters of either end.", show_default=False
        ),
    ] = None,
    *,
    mission: shared.Mission = None,
    waiting: Annotated[
        bool, flag("--waiting", "Instead of ids, all that are open or deferred in --mission.")
    ] = False,
    rationale: shared.Reason,
    resolved_by: shared.ResolvedBy = None,
    by: shared.By = None,
    actor: shared.Actor = DEFAULT_ACTOR,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """End questions or decisions with nothing in their place.

    An open or deferred question becomes canceled. A resolved decision stops being current.

    \b
    decided withdraw ID --rationale 'The feature was dropped'
    decided withdraw --mission checkout --waiting --rationale 'It shipped without these'
    """
    withdrawn = withdraw_decisions(
        root,
        mission,
        decision_ids,
        waiting=waiting,
        rationale=Stdin()("rationale", rationale),
        resolved_by=resolved_by,
        by=by,
        actor=actor,
        dry_run=dry_run,
    )
    reply(withdrawn, as_json, lambda it: _withdrawn(it, dry_run))


def _withdrawn(withdrawn: Withdrawn, dry_run: bool) -> str:
    lines = [
        f"{done('withdrawn', d.idempotent, dry_run)} {d.decision_id}: {one_line(d.title, 80)}"
        + _consequences(d)
        for d in withdrawn.decisions
    ]
    return "\n".join(lines) or "No question waits in this mission."


def _consequences(decision: DeclaredDecision) -> str:
    lines = [
        f"Still forbidden: {one_line(each)} (end that with `amend --drop-forbid`)"
        for each in decision.kept_rules
    ]
    lines += [f"No longer forbidden: {one_line(each)}" for each in decision.ended_rules]
    if decision.outdated_lines:
        lines.append("These lines cite what has ended, and now need changing:")
        lines += [
            f"  {each.path}:{each.line}: {one_line(each.source_line)}" for each in decision.outdated_lines
        ]
    return "".join(f"\n{line}" for line in lines)
