"""Printing a list of decisions."""

from datetime import datetime

import typer

from decided.cli.output import note, print_json, table
from decided.core.replies import Decision, DecisionList, Matches


def print_found(found: DecisionList | Matches, as_json: bool, if_none: str, exit_code: bool = False) -> None:
    if as_json:
        print_json(found)
    elif found.decisions:
        rows = [
            (
                d.decision_id,
                local(d.created_at)[:10],
                state(d),
                d.mission_slug,
                d.question,
                d.final_answer or "",
            )
            for d in found.decisions
        ]
        table(("Id", "Opened", "Status", "Mission", "Question", "Answer"), rows)
        if found.total > found.count:
            note(f"{found.count} of {found.total} shown; --limit changes that.")
    elif not found.total:
        note(if_none)
    if exit_code and found.total:
        raise typer.Exit(1)


def state(decision: Decision) -> str:
    return "disputed" if decision.disputed else "superseded" if decision.superseded_by else decision.status


def local(stamp: str) -> str:
    try:
        return datetime.fromisoformat(stamp).astimezone().strftime("%Y-%m-%d %H:%M")
    except (OverflowError, OSError, ValueError):
        return stamp
