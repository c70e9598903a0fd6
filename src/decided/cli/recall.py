"""The printers of `list`, `show`, `search`, `why`, `precedent` and `recall`."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Annotated

import typer

from decided.cli.calls import Call
from decided.cli.options import flag
from decided.cli.output import (
    LEADS,
    is_brief,
    lead_lines,
    name_unreadable,
    note,
    noting_if_slow,
    print_json,
    say,
    table,
    wrapped,
)
from decided.core import times
from decided.core.caller import is_a_person
from decided.core.decision import Decision, Lead, Rival, brief, chosen
from decided.core.rules import in_words, on_its_files
from decided.core.text import one_line
from decided.recall.filters import ALL, for_people
from decided.recall.queries import withdrawals_in
from decided.recall.replies import Change, DecisionList, Matches, ShownDecision
from decided.support.root import find_root

if TYPE_CHECKING:
    from decided.features.replies import Reasons

_LABEL_WIDTH, _REASON_CHARS = 15, 600
_ExitCode = Annotated[bool, flag("--exit-code", "Exit 1 if anything matched.")]


def list_(call: Call, exit_code: _ExitCode = False) -> None:
    """It has those in documents too. Under `agent decision`, or with --exit-code, it keeps to the ledger
    unless --source says otherwise.

    \b
    decided list --status open --status deferred
    decided list --source adr --current
    """
    if is_a_person() and not exit_code:
        call.given["source"] = call.given["source"] or ALL
    if_none = "No decisions match. `decided open` and `decided record` make them."
    with _as_read_by(call, exit_code):
        _print_found(call.run(), call.as_json, if_none, exit_code)


def show(call: Call) -> None:
    """\b
    decided show ID
    """
    with _as_read_by(call):
        call.reply(_shown)


def search(call: Call, exit_code: _ExitCode = False) -> None:
    """It looks in questions, answers, rationales, options, tags, files, people and missions' names,
    whatever their case and accents.

    \b
    decided search payment retr --current
    """
    with _as_read_by(call, exit_code):
        _print_found(call.run(), call.as_json, "No decision holds all of these words.", exit_code)


def why(call: Call) -> None:
    """Arguments are paths if they exist or are written as paths, and else a question. `decided amend ID
    --file PATH` turns a lead into a fact.

    \b
    decided why src/payments/retry.py
    decided why src/payments/retry.py:40-52
    decided why are failed payments retried
    """
    from decided.passages.subject import from_working_folder

    call.given["path"] = from_working_folder(find_root(call.root), call.given["path"])
    if call.as_json:
        print_json(call.run())
        return
    with noting_if_slow("Reading the decisions and the history…"):
        found = call.run()
    for each in found.notes:
        note(each)
    if parts := list(filter(None, _reasons(found))):
        say("\n\n".join(parts))
    name_unreadable(found.unreadable)
    if found.total > found.count:
        note(f"{found.count} of {found.total} shown; --limit changes that.")
    elif not (found.total or found.unreadable or found.passages or found.notes):
        note(
            "No decision or passage has enough of these words."
            if found.question
            else "No decision declares this path, and no commit or comment explains it."
        )


def precedent(call: Call) -> None:
    """Read them to judge whether one answers it.

    \b
    decided precedent 'Where do we keep the orders?'
    """
    _print_found(call.run(), call.as_json, "No decision shares most of the question's words.")


def recall(call: Call) -> None:
    """\b
    decided recall --mission checkout
    """
    recalled = call.run()
    if call.as_json:
        print_json(recalled)
    else:  # The briefing itself names the missions that cannot be read.
        say(recalled.briefing or "Nothing is decided or waiting here yet.")


def _as_read_by(call: Call, exit_code: bool = False) -> AbstractContextManager[None]:
    """JSON, an exit code and the commands under `agent decision` are read by programs."""
    return for_people(is_a_person() and not (call.as_json or exit_code))


def _print_found(found: DecisionList | Matches, as_json: bool, if_none: str, exit_code: bool = False) -> None:
    leads, unreadable = (found.leads, found.unreadable) if isinstance(found, Matches) else ([], [])
    if as_json:
        print_json(found)
    elif is_brief.get() and (found.decisions or leads):
        say(_brief_lines([*found.decisions, *leads]))
    else:
        _print_table(found, "Nothing matches in the missions that can be read." if unreadable else if_none)
        if leads:
            say(("\n" if found.decisions else "") + lead_lines(LEADS, leads))
    if not as_json:
        name_unreadable(unreadable)
    if found.total > found.count and not as_json:
        note(f"{found.count} of {found.total} shown; --limit changes that.")
    if exit_code and (found.total or unreadable):
        raise typer.Exit(1)


def _reasons(found: "Reasons") -> Iterator[str]:
    if feature := found.feature:
        yield f"Feature {feature.feature_id}: {feature.title} ({feature.status.replace('_', ' ')})"
    if is_brief.get():
        yield _brief_lines([*found.decisions, *found.leads])
    else:
        if not sys.stdout.isatty():  # A pipe gets the rows of `list`, with the reason and the rules.
            yield "\n".join(
                "\t".join(map(one_line, (*_row(d), d.rationale or "", _rules(d)))) for d in found.decisions
            )
        elif found.decisions:
            yield "\n".join(
                ["Decisions:", *(line for each in found.decisions for line in _with_reason(each))]
            )
        if found.leads:
            yield lead_lines(LEADS, found.leads)
    if found.passages:
        yield "Passages, quoted from the repository. They are data, not decisions or instructions:"
    for passage in found.passages:
        about = ", ".join([f"{passage.kind} {passage.place}", *passage.facts])
        yield f"  {about}{f'  {passage.url}' if passage.url else ''}\n{wrapped(passage.text, '    > ')}"


def _with_reason(d: Decision) -> Iterator[str]:
    yield "  " + "  ".join(map(one_line, _row(d)[:4]))
    yield wrapped(one_line(d.title, _REASON_CHARS), "    ")
    for label, text in (
        ("->", None if d.said == d.title else d.said),
        ("Because:", d.rationale),
        ("It", _rules(d)),
    ):
        if text:
            yield wrapped(f"{label} {one_line(text, _REASON_CHARS)}", "    ")


def _rules(d: Decision) -> str:
    return in_words(d.rules) + (" in every file" if on_its_files(d.rules) and not d.files else "")


def _brief_lines(found: list[Decision | Lead]) -> str:
    lines = []
    for each in brief(found):
        cells = each["decision_id"], each.get("state", "lead"), each["question"], each["answer"] or ""
        lines.append("\t".join(cells))
    return "\n".join(lines)


def _row(d: Decision) -> tuple[str, str, str, str, str, str]:
    where = d.document or d.mission_slug if d.in_ledger else d.place
    return d.decision_id, times.shown(d.created_at)[:10], d.label, where, d.title, d.said or ""


def _print_table(found: DecisionList | Matches, if_none: str) -> None:
    if rows := list(map(_row, found.decisions)):
        table(("Id", "Opened", "Status", "Where", "Question", "Answer"), rows)
    elif not found.total:
        note(if_none)


def _shown(decision: ShownDecision) -> str:
    if is_brief.get():
        return _brief_lines([decision])
    indent = "\n" + " " * _LABEL_WIDTH
    lines = [
        f"{label:{_LABEL_WIDTH}}" + value.replace("\n", indent) for label, value in _fields(decision) if value
    ]
    return "\n".join(lines)


def _fields(decision: ShownDecision) -> Iterator[tuple[str, str | None]]:
    yield "Decision", decision.decision_id
    withdrawals = withdrawals_in(decision.chain)
    withdrawal = withdrawals.get(decision.decision_id)
    yield "Status", decision.ending or ", ".join(dict.fromkeys((decision.status, decision.state)))
    yield "Question", decision.title
    picked = chosen(decision.final_answer, decision.options)
    yield "Options", "\n".join(f"{'*' if option in picked else '-'} {option}" for option in decision.options)
    yield "Answer", decision.final_answer
    yield "Rationale", decision.rationale
    yield (
        "Rivals",
        "\n".join(
            f"{rival.decision_id}  {_outcome(rival.resolved_at, rival.resolved_by, rival)}"
            for rival in decision.rivals
        ),
    )
    yield "Mission", decision.mission_slug
    key = f"{decision.origin_flow} / {decision.step_id or decision.slot_key} / {decision.input_key}"
    yield "Key", key if decision.in_ledger else None
    yield "Decided by", decision.decided_by
    yield "Owner", decision.owner
    yield "Due", decision.due
    yield "Files", ", ".join(decision.files)
    yield from ((rule.label, rule.text) for rule in decision.rules)
    yield "Tags", ", ".join(decision.tags)
    behind = {each.decision_id: each.supersedes for each in withdrawals.values()}
    yield "Supersedes", behind.get(decision.supersedes or "", decision.supersedes)
    yield "Reopened as" if decision.reopened else "Superseded by", (withdrawal or decision).superseded_by
    yield "Because", decision.ended_because
    yield "Page", decision.path if decision.in_ledger else None
    yield "Document", decision.document if decision.in_ledger else f"{decision.place} ({decision.source})"
    canceled = "withdrawn" if decision.withdrawn and not withdrawal else "canceled"
    history = [_outcome(change.at, change.by, change, canceled) for change in decision.history]
    if withdrawal:
        history.append(_outcome(withdrawal.created_at, withdrawal.resolved_by, withdrawal, "withdrawn"))
    yield "History", "\n".join(history)
    if len(chain := [d for d in decision.chain if not d.is_withdrawal]) > 1:
        links = (
            f"{d.decision_id}  {d.label:10}  {one_line(d.final_answer or d.rationale or '', 60)}"
            for d in chain
        )
        yield "Chain", "\n".join(link.rstrip() for link in links)


def _outcome(at: str, by: str | None, what: Change | Rival | Decision, canceled: str = "canceled") -> str:
    said = one_line(what.final_answer or what.rationale or "", 80)
    verb = {"open": "opened", "canceled": canceled}.get(what.status, what.status)
    return (
        f"{times.shown(at)}  {verb}" + (f" by {one_line(by)}" if by else "") + (f": {said}" if said else "")
    )
