"""The printers of `open`, `resolve`, `defer`, `cancel` and `batch`."""

import json
import sys
from typing import Annotated, Any

import msgspec
import typer

from decided.cli import options as shared
from decided.cli.calls import Call
from decided.cli.options import text_option
from decided.cli.output import LEADS, lead_lines, matching, print_json
from decided.core import limits
from decided.core.errors import invalid
from decided.core.inputs import options_from_json
from decided.core.text import one_line
from decided.ledger.replies import CloseReply, OpenReply
from decided.support.memory import collect_garbage_promptly


def open_(
    call: Call,
    asked: Annotated[
        str | None, typer.Argument(metavar="[QUESTION]", help="The same as --question.", show_default=False)
    ] = None,
    question: Annotated[
        str | None, text_option("--question", "The question; - reads standard input.")
    ] = None,
    listed: Annotated[
        str | None, text_option("--options", "Possible answers, as a JSON array.", "JSON")
    ] = None,
) -> None:
    """Its key identifies the question: opening it again gives the same id, or its answer if it has one.
    That is --key, or in an interview the flow, the step id or slot key, and the input key.

    \b
    decided open 'Which database?' --key db
    decided open --flow plan --slot-key plan.storage --input-key db --question 'Which database?'
    """
    given = call.given
    if asked is not None and question is not None:
        raise typer.BadParameter(
            f"The question is given twice. Put it in quotes, or remove '{one_line(asked, 40)}'."
        )
    if (question := asked if question is None else question) is None:
        raise shared.missing("--question")
    if given["key"] is None and None in (given["origin_flow"], given["input_key"]):
        raise shared.missing("--key", "--flow" if given["origin_flow"] is None else "--input-key")
    given["question"] = call.stdin("question", question)
    if listed is not None:
        given["options"] = options_from_json(call.stdin("options", listed)) + given["options"]

    def answer_it(opened: OpenReply) -> str | None:
        command = (
            f"decided resolve {opened.decision_id} --final-answer TEXT{call.by_agent} (or defer, or cancel)"
        )
        if opened.asked_before:
            why = f"--rationale 'Asked before'{call.by_agent}"
            command = f"decided cancel {opened.decision_id} {why} (if it is the same)"
        return None if given["dry_run"] or opened.marker else command

    call.reply(lambda opened: _opened(call, opened), answer_it)


def resolve(call: Call) -> None:
    """\b
    decided resolve ID --final-answer PostgreSQL --rationale 'We already run it'
    """
    call.reply(lambda closed: _closed(call, closed))


def defer(call: Call) -> None:
    """\b
    decided defer ID --rationale 'Needs load figures' --due 2027-01-31
    """
    call.reply(lambda closed: _closed(call, closed))


def cancel(call: Call) -> None:
    """\b
    decided cancel ID --rationale 'Out of scope'
    """
    call.reply(lambda closed: _closed(call, closed))


def batch(call: Call) -> None:
    """The calls are a JSON array on standard input. Each, such as {"verb": "open", "key": "db", "question":
    "Which database?"}, has a verb that asks or declares, and that verb's arguments under their names in MCP.
    It prints JSON, and exits 1 if a call failed.

    \b
    decided batch --brief --mission checkout
    """
    collect_garbage_promptly()
    call.given["calls"] = _calls_given()
    print_json(done := call.run())
    if done.failed:
        raise typer.Exit(1)


def _calls_given() -> list[Any]:
    data = sys.stdin.buffer.read(limits.BATCH_BYTES + 1)
    if len(data) > limits.BATCH_BYTES:
        raise invalid("calls", f"The batch is over the limit of {limits.BATCH_BYTES >> 20} MiB. Split it.")
    try:
        return msgspec.convert(json.loads(data), list[Any])
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise invalid(
            "calls", f"Standard input must be a JSON array of calls: {error}. Nothing was written."
        ) from None


def _opened(call: Call, opened: OpenReply) -> str:
    what = "Deferred" if opened.marker else "Opened"
    slug = opened.recovery.idempotency_key.mission_slug
    lines = [f"{call.done(what, opened.idempotent)} {opened.decision_id} in {slug}{_paste(opened.marker)}"]
    for each in opened.asked_before:
        owner = f" for {one_line(each.owner, 60)}" if each.owner else ""
        state = (
            f"answered: {one_line(each.final_answer, 100)}" if each.final_answer else f"{each.state}{owner}"
        )
        lines.append(f"Asked before as {each.decision_id} in {each.mission_slug}, and {state}")
    for each in opened.precedents or ():
        question, answer = (one_line(text or "", 100) for text in (each.title, each.final_answer))
        lines.append(f"Precedent {each.decision_id}: {question} -> {answer}")
    if opened.leads:
        lines.append(lead_lines(LEADS, opened.leads))
    return "\n".join(lines)


def _closed(call: Call, closed: CloseReply) -> str:
    said = f"{call.done(closed.status, closed.idempotent)} {closed.decision_id}"
    return said + _paste(closed.marker) + matching(closed.already_matching)


def _paste(marker: str | None) -> str:
    return f"\nPaste this into spec.md or plan.md:\n{marker}" if marker else ""
