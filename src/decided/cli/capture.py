"""`capture`, `journal`, `costs`, and the commands of the inbox."""

import sys
import time
from functools import partial
from itertools import groupby
from typing import Annotated

import typer

from decided.capture import inbox as waiting
from decided.capture import promotion, run
from decided.capture.costs import costs as read_costs
from decided.capture.journal import journal as read_journal
from decided.capture.projects import handle_for
from decided.capture.replies import CaptureReply, Costs, Item, Journal, JournalEntry, Promoted
from decided.cli import options as shared
from decided.cli.failures import unwind_when_ended
from decided.cli.options import flag, text_option
from decided.cli.output import note, print_json, reply, say, warn
from decided.core import times
from decided.core.details import Decider
from decided.core.errors import invalid
from decided.core.model import DEFAULT_ACTOR, DRY_RUN_ID
from decided.core.text import counted, one_line
from decided.ledger.replies import DeclaredDecision

Ids = Annotated[list[str], typer.Argument(metavar="ID...", help="Items' ids, as `decided inbox` shows them.")]


def capture(
    *,
    project: shared.Project = None,
    no_llm: shared.NoModel = False,
    dry_run: Annotated[bool, flag("--dry-run", "Store and send nothing; show what would be sent.")] = False,
    watch: Annotated[
        bool, flag("--watch", "Keep capturing every 30 seconds, and keep feature logs current.")
    ] = False,
    scheduled: Annotated[
        bool, flag("--scheduled", "Ask the model only when --watch would, as hooks do.")
    ] = False,
    ended: Annotated[str | None, text_option("--ended", "A conversation that has just ended.", "ID")] = None,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Take the decisions in new conversations into the private inbox.

    \b
    decided capture
    decided capture --watch
    """
    unwind_when_ended()
    project = handle_for(project, root)
    if not watch:
        clock = time.time if scheduled else None
        done = run.capture_conversations(
            project=project, use_model=not no_llm, dry_run=dry_run, clock=clock, ended=ended, notify=note
        )
        reply(done, as_json, _captured)
        return
    if dry_run or project:
        raise invalid(
            "watch",
            "--watch takes every project and stores it all. Leave out --dry-run, --project and --root.",
        )

    def report(done: CaptureReply) -> None:
        if done.answers or done.model_calls:
            reply(done, as_json, _captured)

    from decided.features.upkeep import Upkeep

    run.watch(report, use_model=not no_llm, afterwards=Upkeep(use_model=not no_llm, notify=note), notify=note)
    note("Another `decided capture --watch` is already running, so this one is not needed.")


def journal(
    *,
    day: Annotated[str | None, text_option("--day", "A date, today or yesterday.", "DAY")] = None,
    week: Annotated[
        str | None, text_option("--week", "2027-W05, a date in it, this or last.", "WEEK")
    ] = None,
    since: shared.Since = None,
    until: shared.Until = None,
    project: shared.Project = None,
    no_llm: shared.NoModel = False,
    summary: Annotated[bool, flag("--summary", "Have the model write a short account.")] = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Show what was decided in conversations, by project and day. It captures what is new first.

    \b
    decided journal --since 7d
    """
    unwind_when_ended()
    project = handle_for(project, root)
    found = read_journal(
        day=day,
        week=week,
        since=since,
        until=until,
        project=project,
        use_model=not no_llm,
        summary=summary,
        notify=note,
    )
    if as_json and not summary:
        print_json(found.decisions)
    else:
        reply(found, as_json, _journal)


def costs(
    *,
    project: shared.Project = None,
    since: shared.Since = None,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Show the calls of a model, with their tokens and cost.

    \b
    decided costs --since 30d
    """
    reply(read_costs(project=handle_for(project, root), since=since), as_json, _costs)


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


def _captured(done: CaptureReply) -> str:
    lines = [f"Passed over the link {path}. To have it read, move its target there." for path in done.links]
    if not done.conversations:
        none = (
            "No conversation belongs to a project that is being captured. `decided project list` shows which "
            "are, `project add` adds one, and `project resume` ends a pause."
        )
        return "\n".join([*lines, none])
    lines += [
        f"=== {o.project} {o.conversation_id}: {o.bytes:,} bytes, about {o.tokens:,} tokens\n{o.text}\n"
        for o in done.would_send
    ]
    lines += [f"skipped {skip.project} {skip.conversation_id}: {skip.reason}" for skip in done.skipped]
    read = f"{counted(done.conversations, 'conversation')}, {counted(done.answers, 'new answer')} from people"
    if done.dry_run:
        size = sum(outgoing.bytes for outgoing in done.would_send)
        return "\n".join(
            [*lines, f"{read}; would send {size:,} bytes in {counted(len(done.would_send), 'call')}."]
        )
    model = (
        f"{counted(done.found, 'decision')} from {counted(done.model_calls, 'model call')}"
        if done.model_calls
        else "no model was asked"
    )
    dropped = {"decision": done.dropped_decisions, "quote": done.dropped_quotes, "file": done.dropped_files}
    if counts := ", ".join(counted(count, noun) for noun, count in dropped.items() if count):
        lines.append(f"Dropped, as the conversation does not bear them out: {counts}.")
    next_step = " See `decided inbox`." if done.answers or done.found else ""
    return "\n".join([*lines, f"{read}; {model}.{next_step}"])


def _journal(found: Journal) -> str:
    if found.summary or not found.decisions:
        return (
            found.summary
            or "No decision was captured in this period. Try an earlier --since, or `decided inbox --all`."
        )
    lines = []
    ordered = sorted(
        found.decisions, key=lambda each: (each.project, times.shown(each.ts)[:10], each.source != "human")
    )
    for (project, day), of_day in groupby(
        ordered, key=lambda each: (each.project, times.shown(each.ts)[:10])
    ):
        lines.append(f"\n{project}, {day}")
        for source, entries in groupby(of_day, key=lambda each: each.source):
            lines.append("  Decided by people" if source == "human" else "  Decided by agents")
            lines += map(_entry, entries)
    return "\n".join(lines).lstrip()


def _entry(entry: JournalEntry) -> str:
    head = f"    {times.shown(entry.ts)[11:]}  {one_line(entry.question)}"
    return "\n           ".join([head, *map(one_line, _answer_lines(entry))])


def _costs(found: Costs) -> str:
    if not found.count:
        return "No model has been called."
    lines = []
    for each in found.attempts[-20:]:
        tokens = (
            "tokens unknown"
            if each.input_tokens is None
            else f"{each.input_tokens:,} in, {each.output_tokens or 0:,} out"
        )
        cost = "cost unknown" if each.cost_usd is None else f"${each.cost_usd:.4f}"
        lines.append(
            "  ".join(
                filter(
                    None,
                    (times.shown(each.at), each.backend, each.state, each.project, tokens, cost, each.error),
                )
            )
        )
    states = ", ".join(f"{count} {state}" for state, count in found.by_state.items())
    parts = [] if found.cost_usd is None else [f"${found.cost_usd:.4f}"]
    if found.unknown_cost:
        parts.append(f"an unknown cost for {counted(found.unknown_cost, 'call')}")
    known = f"{found.input_tokens:,} tokens in, {found.output_tokens:,} out"
    totals = f"{known if found.input_tokens else 'tokens unknown'}; {' and '.join(parts)}"
    return "\n".join([*lines, f"{counted(found.count, 'call')} ({states}): {totals}"])


def _answer_lines(entry: JournalEntry) -> list[str]:
    """Return the answer's lines. A model's paraphrase is labelled, and the person's own words follow it."""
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
    return "\n  ".join([head, *(one_line(line, 200) for line in (item.question, *_answer_lines(item)))])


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
