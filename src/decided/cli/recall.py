"""`list` and `show`."""

from collections.abc import Iterator
from typing import Any

from decided.cli import options as shared
from decided.cli.filters import filter_options, for_library
from decided.cli.listing import brief_lines, print_found
from decided.cli.output import is_brief, reply
from decided.core import times
from decided.core.decision import Rival
from decided.core.options import chosen
from decided.core.text import one_line
from decided.recall.queries import list_decisions, show_decision
from decided.recall.replies import Change, ShownDecision

_LABEL_WIDTH = 15


@filter_options
def list_(
    *,
    mission: shared.Mission = None,
    limit: shared.Limit = None,
    exit_code: shared.ExitCode = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
    **filters: Any,
) -> None:
    """List decisions, the last opened first.

    \b
    decided list --status open --status deferred
    """
    found = list_decisions(root, mission, limit=limit, **for_library(root, filters))
    print_found(
        found, as_json, "No decisions match. `decided open` and `decided record` make them.", exit_code
    )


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


def _shown(decision: ShownDecision) -> str:
    if is_brief.get():
        return brief_lines([decision])
    indent = "\n" + " " * _LABEL_WIDTH
    lines = [
        f"{label:{_LABEL_WIDTH}}" + value.replace("\n", indent) for label, value in _fields(decision) if value
    ]
    return "\n".join(lines)


def _fields(decision: ShownDecision) -> Iterator[tuple[str, str | None]]:
    yield "Decision", decision.decision_id
    yield (
        "Status",
        decision.status if decision.state == decision.status else f"{decision.status}, {decision.state}",
    )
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
    yield "Key", f"{decision.origin_flow} / {decision.step_id or decision.slot_key} / {decision.input_key}"
    yield "Decided by", decision.decided_by
    yield "Owner", decision.owner
    yield "Due", decision.due
    yield "Files", ", ".join(decision.files)
    yield "Forbids", "\n".join(decision.forbid)
    yield "Tags", ", ".join(decision.tags)
    yield "Supersedes", decision.supersedes
    yield "Withdrawn in" if decision.withdrawn else "Superseded by", decision.superseded_by
    yield "Because", decision.ended_because
    yield "Page", decision.path
    yield "History", "\n".join(_outcome(change.at, change.by, change) for change in decision.history)
    if len(decision.chain) > 1:
        links = (
            f"{d.decision_id}  {d.state:10}  {one_line(d.final_answer or d.rationale or '', 60)}"
            for d in decision.chain
        )
        yield "Chain", "\n".join(link.rstrip() for link in links)


def _outcome(at: str, by: str | None, what: Change | Rival) -> str:
    said = one_line(what.final_answer or what.rationale or "", 80)
    verb = "opened" if what.status == "open" else what.status
    return (
        f"{times.shown(at)}  {verb}" + (f" by {one_line(by)}" if by else "") + (f": {said}" if said else "")
    )
