"""`inbox`, `promote` and `dismiss`."""

import sys
from functools import partial
from typing import Annotated

import typer

from decided.capture import inbox as waiting
from decided.capture import promotion
from decided.capture.projects import handle_for
from decided.capture.replies import Item, JournalEntry, Promoted
from decided.cli import options as shared
from decided.cli.options import flag
from decided.cli.output import note, print_json, reply, say, warn
from decided.core import times
from decided.core.details import Decider
from decided.core.errors import invalid
from decided.core.model import DEFAULT_ACTOR, DRY_RUN_ID
from decided.core.text import counted, one_line
from decided.ledger.replies import DeclaredDecision

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Items' ids, as `decided inbox` shows them.")]


def inbox(
    *,
    project: shared.Project = None,
    everything: Annotated[bool, flag("--all", "Also what is promoted, dismissed or obsolete.")] = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """List the captured decisions that wait to be promoted or dismissed.

    \b
    decided inbox
    """
    found = waiting.inbox(project=handle_for(project, root), everything=everything)
    reply(
        found,
        as_json,
        lambda found: (
            "\n".join(map(_item, found.items)) or "Nothing waits. `decided capture` looks for more."
        ),
        "`decided promote ID` or `decided dismiss ID`." if found.items else None,
    )


def promote(
    ids: Ids,
    *,
    mission: shared.Mission = None,
    new: Annotated[bool, flag("--new", "Make a decision even if the ledger has this question.")] = False,
    file: Annotated[
        list[str] | None, shared.text_option("--file", "A path from the project's root. Repeatable.", "PATH")
    ] = None,
    tag: shared.Tags = None,
    yes: Annotated[bool, flag("--yes", "Do not ask first. Needed without a terminal.")] = False,
    actor: shared.Actor = DEFAULT_ACTOR,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Put captured decisions into the ledger, and so into git, after showing them.

    \b
    decided promote ID --mission checkout
    """
    if not (yes or dry_run or (sys.stdin and sys.stdin.isatty())):
        raise invalid(
            "yes", "There is no terminal to ask at. See what would enter git with --dry-run, then add --yes."
        )
    run = partial(promotion.promote, root, mission, ids, link=not new, files=file, tags=tag, actor=actor)
    done = run(dry_run=dry_run or not as_json, notify=note)
    warn(warning for decision in done.decisions for warning in decision.warnings)
    if as_json:
        print_json(done.decisions[0] if len(ids) == 1 else done)
        return
    say("\n\n".join(map(_preview, done.decisions)))
    if not dry_run and (yes or typer.confirm("\nWrite this to the ledger?", abort=True)):
        say(_promoted(run()))


def dismiss(ids: Ids, *, as_json: shared.Json = False) -> None:
    """Take captured decisions out of the inbox. They stay in the journal.

    \b
    decided dismiss ID
    """
    done = waiting.dismiss(ids)
    text = f"Dismissed {counted(done.count, 'item')}."
    if done.count < len(set(ids)):
        text += " One that was promoted is in the ledger, where `decided supersede` changes it."
    reply(done, as_json, lambda _: text)


def answer_lines(entry: JournalEntry) -> list[str]:
    """The answer. If a model worded it, that is said, and what the person really wrote follows."""
    if not entry.citations:
        return [f"-> {entry.answer}"]
    own_words = [
        f'the person wrote: "{each.quote}"' for each in entry.citations if each.speaker is Decider.HUMAN
    ]
    return [f"-> (paraphrased) {entry.answer}", *own_words]


def _item(item: Item) -> str:
    notes: list[str] = [] if item.state == "new" else [item.state]
    if item.obsolete:
        notes.append("obsolete")
    if item.decision_id:
        notes.append(f"in {item.mission or 'the ledger'} as {item.decision_id}")
    head = "  ".join([item.id, times.shown(item.ts), item.project, item.source, *notes])
    return "\n  ".join([head, *(one_line(line, 200) for line in (item.question, *answer_lines(item)))])


def _preview(decision: DeclaredDecision) -> str:
    rows = {
        "Into": decision.mission_slug if decision.decision_id == DRY_RUN_ID else decision.path,
        "Question": decision.title,
        "Options": "; ".join(decision.options),
        "Answer": decision.final_answer,
        "Rationale": decision.rationale,
        "Files": ", ".join(decision.files),
        "Evidence": "\n".join(f"{e.harness} {e.conversation_id} {e.at}: {e}" for e in decision.evidence),
    }
    return "\n".join(
        f"{label:11}" + value.replace("\n", "\n" + " " * 11) for label, value in rows.items() if value
    )


def _promoted(done: Promoted) -> str:
    return "\n".join(
        f"{'The ledger already has' if d.idempotent else 'Promoted as'} {d.decision_id} in {d.mission_slug}"
        for d in done.decisions
    )
