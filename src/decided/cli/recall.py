"""`list` and `show`."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.options import flag, text_option
from decided.cli.output import note, print_json, reply, table
from decided.core.replies import Change, Decision, Rival, ShownDecision
from decided.core.text import one_line
from decided.recall.queries import list_decisions, show_decision

_LABEL_WIDTH = 15


def list_(
    *,
    mission: shared.Mission = None,
    status: Annotated[
        list[str] | None,
        text_option("--status", "open, deferred, resolved or canceled. Repeatable.", "STATUS"),
    ] = None,
    flow: Annotated[
        list[str] | None, text_option("--flow", "charter, specify or plan. Repeatable.", "FLOW")
    ] = None,
    tag: Annotated[
        list[str] | None, text_option("--tag", "A tag that it must have. Repeatable.", "TAG")
    ] = None,
    since: Annotated[
        str | None, text_option("--since", "Opened on or after this date, time or age (7d).", "WHEN")
    ] = None,
    until: Annotated[
        str | None, text_option("--until", "Opened on or before this date, time or age.", "WHEN")
    ] = None,
    current: Annotated[bool, flag("--current", "Leave out superseded decisions.")] = False,
    limit: Annotated[int | None, text_option("--limit", "Show at most this many.", "N")] = None,
    exit_code: Annotated[bool, flag("--exit-code", "Exit 1 if anything matched.")] = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """List decisions, newest first.

    \b
    decided list --status open --status deferred
    """
    found = list_decisions(
        root,
        mission,
        status=status,
        flow=flow,
        tags=tag,
        since=since,
        until=until,
        current=current,
        limit=limit,
    )
    if as_json:
        print_json(found)
    elif found.decisions:
        print_decisions(found.decisions)
        if found.total > found.count:
            note(f"{found.count} of {found.total} shown.")
    elif not found.total:
        note("No decisions match. `decided open` and `decided record` make them.")
    if exit_code and found.total:
        raise typer.Exit(1)


def show(
    decision_id: shared.Id,
    *,
    mission: shared.Mission = None,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Show a decision with its history and its chain of supersessions.

    \b
    decided show ID
    """
    reply(show_decision(root, mission, decision_id), as_json, _shown)


def print_decisions(decisions: list[Decision]) -> None:
    rows = [
        (
            d.decision_id,
            _local(d.created_at)[:10],
            _state(d),
            d.mission_slug,
            d.question,
            d.final_answer or "",
        )
        for d in decisions
    ]
    table(("Id", "Opened", "Status", "Mission", "Question", "Answer"), rows)


def _shown(decision: ShownDecision) -> str:
    indent = "\n" + " " * _LABEL_WIDTH
    lines = [
        f"{label:{_LABEL_WIDTH}}" + value.replace("\n", indent) for label, value in _fields(decision) if value
    ]
    return "\n".join(lines)


def _fields(decision: ShownDecision) -> Iterator[tuple[str, str | None]]:
    yield "Decision", decision.decision_id
    yield (
        "Status",
        decision.status if _state(decision) == decision.status else f"{decision.status}, {_state(decision)}",
    )
    yield "Question", decision.question
    yield "Options", "\n".join(f"{'*' if o == decision.final_answer else '-'} {o}" for o in decision.options)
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
    yield "Key", f"{decision.origin_flow} / {decision.step_id or decision.slot_key} / {decision.input_key}"
    yield "Decided by", decision.decided_by
    yield "Due", decision.due
    yield "Files", ", ".join(decision.files)
    yield "Tags", ", ".join(decision.tags)
    yield "Supersedes", decision.supersedes
    yield "Superseded by", decision.superseded_by
    yield "Page", decision.path
    yield "History", "\n".join(_outcome(change.at, change.by, change) for change in decision.history)
    if len(decision.chain) > 1:
        links = (
            f"{d.decision_id}  {_state(d):10}  {one_line(d.final_answer or '', 60)}" for d in decision.chain
        )
        yield "Chain", "\n".join(link.rstrip() for link in links)


def _outcome(at: str, by: str | None, what: Change | Rival) -> str:
    said = one_line(what.final_answer or what.rationale or "", 80)
    verb = "opened" if what.status == "open" else what.status
    return f"{_local(at)}  {verb}" + (f" by {one_line(by)}" if by else "") + (f": {said}" if said else "")


def _state(decision: Decision) -> str:
    return "disputed" if decision.disputed else "superseded" if decision.superseded_by else decision.status


def _local(stamp: str) -> str:
    try:
        return datetime.fromisoformat(stamp).astimezone().strftime("%Y-%m-%d %H:%M")
    except (OverflowError, OSError, ValueError):
        return stamp
