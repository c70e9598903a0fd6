"""Printing a list of decisions."""

import typer

from decided.cli.output import LEADS, is_brief, lead_lines, name_unreadable, note, print_json, say, table
from decided.core import times
from decided.core.brief import brief
from decided.core.decision import Decision, Lead
from decided.recall.replies import DecisionList, Matches


def print_found(found: DecisionList | Matches, as_json: bool, if_none: str, exit_code: bool = False) -> None:
    leads, unreadable = (found.leads, found.unreadable) if isinstance(found, Matches) else ([], [])
    if as_json:
        print_json(found)
    elif is_brief.get() and (found.decisions or leads):
        say(brief_lines([*found.decisions, *leads]))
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


def brief_lines(found: list[Decision | Lead]) -> str:
    lines = []
    for each in brief(found):
        place = each.get("decision_id") or f"{each['path']}:{each['line']}"
        lines.append("\t".join([place, each.get("state", "lead"), each["question"], each["answer"] or ""]))
    return "\n".join(lines)


def _print_table(found: DecisionList | Matches, if_none: str) -> None:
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
    if rows:
        table(("Id", "Opened", "Status", "Mission", "Question", "Answer"), rows)
    elif not found.total:
        note(if_none)
