"""Printing a list of decisions."""

import typer

from decided.cli.output import LEADS, lead_lines, note, print_json, say, table
from decided.core import times
from decided.recall.replies import DecisionList, Matches


def print_found(found: DecisionList | Matches, as_json: bool, if_none: str, exit_code: bool = False) -> None:
    if as_json:
        print_json(found)
    elif found.decisions:
        rows = [
            (
                d.decision_id,
                times.shown(d.created_at)[:10],
                d.state,
                d.mission_slug,
                d.title,
                d.final_answer or "",
            )
            for d in found.decisions
        ]
        table(("Id", "Opened", "Status", "Mission", "Question", "Answer"), rows)
        if found.total > found.count:
            note(f"{found.count} of {found.total} shown; --limit changes that.")
    elif not found.total:
        note(if_none)
    if isinstance(found, Matches) and found.leads and not as_json:
        say(("\n" if found.decisions else "") + lead_lines(LEADS, found.leads))
    if exit_code and found.total:
        raise typer.Exit(1)
