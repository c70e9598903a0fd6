"""What `decided` prints when it is given no command."""

import shlex
from collections.abc import Iterator

from decided.cli.output import name_unreadable, noting_if_slow, say
from decided.core.decision import Decision
from decided.core.text import counted, one_line
from decided.recall.overview import Overview, overview

_MOST_PLACES = 6


def print_overview(root: str | None) -> None:
    with noting_if_slow("Reading the decisions…"):
        found = overview(root)
    steps = list(_next_steps(found))[:2]
    width = max(len(command) for command, _ in steps)
    advice = [f"  {command:{width}}  {purpose}" for command, purpose in steps]
    say(
        "\n".join(
            [
                *_places(found),
                *_waiting(found),
                "",
                "Next:",
                *advice,
                "",
                "`decided --help` lists every command.",
            ]
        )
    )
    name_unreadable(found.unreadable[:3])


def _places(found: Overview) -> Iterator[str]:
    total = found.places.total()
    if not total:
        yield "No decisions were found in a ledger, ADRs, a decision log or a planning tool's files."
        return
    yield f"{counted(total, 'decision')}, {found.in_force:,} in force:"
    ranked = sorted(found.places.items(), key=lambda each: (-each[1], each[0]))
    yield from (f"  {count:5,}  {one_line(place, 70)}" for place, count in ranked[:_MOST_PLACES])
    if rest := ranked[_MOST_PLACES:]:
        yield f"  {sum(count for _, count in rest):5,}  in {counted(len(rest), 'other place')}"


def _waiting(found: Overview) -> Iterator[str]:
    if found.waiting:
        yield from ("", f"Waiting for an answer ({found.waiting_count:,}):")
        yield from (
            f"  {each.decision_id[-8:]}  {one_line(each.title, 50)}  ({_whose(each)})"
            for each in found.waiting
        )
        if more := found.waiting_count - len(found.waiting):
            yield f"  and {more:,} more"
    elif found.places:
        yield from ("", "Nothing waits for an answer.")


def _whose(waiting: Decision) -> str:
    owner = f"for {one_line(waiting.owner, 30)}" if waiting.owner else "no owner"
    return ", ".join(filter(None, [waiting.state, owner, waiting.due and f"due {waiting.due}"]))


def _next_steps(found: Overview) -> Iterator[tuple[str, str]]:
    if found.has_disputes:
        yield "decided list --disputed", "see the rival answers"
    if not all(each.disputed for each in found.waiting):
        yield "decided list --status open --status deferred", "see the unanswered questions"
    if found.in_force:
        yield "decided list --status resolved --current", "read what is decided"
    if found.main_folder:
        yield f"decided why {shlex.quote(found.main_folder)}/", "ask the decisions, commits and comments"
    if not found.has_a_ledger:
        yield "decided init --agent all", "have coding agents keep their questions here"
    yield "decided record 'A choice' --rationale 'Why'", "write a decision down"
