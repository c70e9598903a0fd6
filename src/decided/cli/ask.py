"""`open`, `resolve`, `defer` and `cancel`."""

from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.options import Stdin, flag, paths, text_option
from decided.cli.output import LEADS, done, lead_lines, matching, note, reply, warn
from decided.core import inputs
from decided.core.inputs import options_from_json
from decided.core.limits import DEFAULT_LEADS
from decided.core.model import DEFAULT_ACTOR
from decided.core.text import one_line
from decided.ledger.ask import cancel_decision, defer_decision, open_decision, resolve_decision
from decided.ledger.replies import CloseReply, OpenReply


def open_(
    asked: Annotated[
        str | None, typer.Argument(metavar="[QUESTION]", help="The same as --question.", show_default=False)
    ] = None,
    *,
    mission: shared.Mission = None,
    key: Annotated[
        str | None, text_option("--key", "A short name for the question, in place of the next four.", "KEY")
    ] = None,
    flow: Annotated[
        str | None, text_option("--flow", "The interview: charter, specify or plan.", "FLOW")
    ] = None,
    step_id: Annotated[
        str | None, text_option("--step-id", "The interview's step, if it has steps.", "KEY")
    ] = None,
    slot_key: Annotated[
        str | None, text_option("--slot-key", "Otherwise required: a stable name for the topic.", "KEY")
    ] = None,
    input_key: Annotated[
        str | None, text_option("--input-key", "The name of the value that is asked for.", "KEY")
    ] = None,
    question: Annotated[
        str | None, text_option("--question", "The question; - reads it from standard input.")
    ] = None,
    option: Annotated[list[str] | None, text_option("--option", "A possible answer. Repeatable.")] = None,
    options: Annotated[
        str | None, text_option("--options", "Possible answers, as a JSON array.", "JSON")
    ] = None,
    defer: Annotated[
        str | None, text_option("--defer", "Also defer it, for this reason, and print its marker.")
    ] = None,
    due: shared.Due = None,
    owner: shared.Owner = None,
    precedents: Annotated[
        bool, flag("--precedents", "Also give the nearest earlier decisions, and leads.")
    ] = False,
    leads: shared.Leads = DEFAULT_LEADS,
    file: shared.Files = None,
    tag: shared.Tags = None,
    by: shared.By = None,
    actor: shared.Actor = DEFAULT_ACTOR,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Give a question its id, before asking it.

    Its key identifies the question: opening it again gives the same id, or its answer if it has one. That is
    --key, or in an interview the flow, the step id or slot key, and the input key.

    \b
    decided open 'Which database?' --key db
    decided open --flow plan --slot-key plan.storage --input-key db --question 'Which database?'
    """
    if asked is not None and question is not None:
        raise typer.BadParameter(
            f"The question is given twice. Put it in quotes, or remove '{one_line(asked, 40)}'."
        )
    if (question := asked if question is None else question) is None:
        raise shared.missing("--question")
    if key is None and None in (flow, input_key):
        raise shared.missing("--key", "--flow" if flow is None else "--input-key")
    stdin = Stdin()
    question = stdin("question", question)
    inputs.lead_count(leads)  # A bad value must be refused before anything is written.
    listed = [] if options is None else options_from_json(stdin("options", options))
    opened = open_decision(
        root,
        mission,
        key=key,
        origin_flow=flow,
        step_id=step_id,
        slot_key=slot_key,
        input_key=input_key,
        question=question,
        options=listed + [stdin("options", text) for text in option or ()],
        defer=stdin("defer", defer),
        due=due,
        owner=owner,
        files=paths(root, file),
        tags=tag,
        by=by,
        actor=actor,
        dry_run=dry_run,
        notify=note,
    )
    if precedents:
        from decided.recall.precedent import with_precedents

        opened = with_precedents(root, opened, question, leads=leads, notify=note)
    answer_it = f"decided resolve {opened.decision_id} --final-answer TEXT (or defer, or cancel)"
    warn(opened.warnings)
    reply(opened, as_json, lambda it: _opened(it, dry_run), None if dry_run or opened.marker else answer_it)


def resolve(
    decision_id: shared.Id,
    *,
    mission: shared.Mission = None,
    final_answer: Annotated[
        str, text_option("--final-answer", "The answer; - reads it from standard input.")
    ],
    other_answer: Annotated[bool, flag("--other-answer", "The answer is none of the options.")] = False,
    rationale: Annotated[
        str | None, text_option("--rationale", "Why; - reads it from standard input.")
    ] = None,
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
    """Answer an open or deferred question.

    \b
    decided resolve ID --final-answer PostgreSQL --rationale 'We already run it'
    """
    stdin = Stdin()
    closed = resolve_decision(
        root,
        mission,
        decision_id,
        final_answer=stdin("final_answer", final_answer),
        other_answer=other_answer,
        rationale=stdin("rationale", rationale),
        resolved_by=resolved_by,
        files=paths(root, file),
        tags=tag,
        forbid=forbid,
        by=by,
        actor=actor,
        dry_run=dry_run,
    )
    warn(closed.warnings)
    reply(closed, as_json, lambda closed: _closed(closed, dry_run))


def defer(
    decision_id: shared.Id,
    *,
    mission: shared.Mission = None,
    rationale: shared.Reason,
    due: shared.Due = None,
    owner: shared.Owner = None,
    resolved_by: shared.ResolvedBy = None,
    file: shared.Files = None,
    tag: shared.Tags = None,
    by: shared.By = None,
    actor: shared.Actor = DEFAULT_ACTOR,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Put a question off, and print the marker that stands for it.

    \b
    decided defer ID --rationale 'Needs load figures' --due 2027-01-31
    """
    closed = defer_decision(
        root,
        mission,
        decision_id,
        rationale=Stdin()("rationale", rationale),
        due=due,
        owner=owner,
        resolved_by=resolved_by,
        files=paths(root, file),
        tags=tag,
        by=by,
        actor=actor,
        dry_run=dry_run,
    )
    warn(closed.warnings)
    reply(closed, as_json, lambda closed: _closed(closed, dry_run))


def cancel(
    decision_id: shared.Id,
    *,
    mission: shared.Mission = None,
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
    """Close an open question that needs no answer.

    \b
    decided cancel ID --rationale 'Out of scope'
    """
    closed = cancel_decision(
        root,
        mission,
        decision_id,
        rationale=Stdin()("rationale", rationale),
        resolved_by=resolved_by,
        files=paths(root, file),
        tags=tag,
        by=by,
        actor=actor,
        dry_run=dry_run,
    )
    warn(closed.warnings)
    reply(closed, as_json, lambda closed: _closed(closed, dry_run))


def _opened(opened: OpenReply, dry_run: bool) -> str:
    what = "Deferred" if opened.marker else "Opened"
    slug = opened.recovery.idempotency_key.mission_slug
    lines = [
        f"{done(what, opened.idempotent, dry_run)} {opened.decision_id} in {slug}{_paste(opened.marker)}"
    ]
    for each in opened.precedents or ():
        question, answer = (one_line(text or "", 100) for text in (each.title, each.final_answer))
        lines.append(f"Precedent {each.decision_id}: {question} -> {answer}")
    if opened.leads:
        lines.append(lead_lines(LEADS, opened.leads))
    return "\n".join(lines)


def _closed(closed: CloseReply, dry_run: bool) -> str:
    said = f"{done(closed.status, closed.idempotent, dry_run)} {closed.decision_id}"
    return said + _paste(closed.marker) + matching(closed.already_matching)


def _paste(marker: str | None) -> str:
    return f"\nPaste this into spec.md or plan.md:\n{marker}" if marker else ""
