"""`review`, `stats` and `check-commit`."""

from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.options import flag, text_option
from decided.cli.output import note, reply
from decided.core.text import counted, one_line
from decided.gate import commits
from decided.gate.replies import CommitCheck
from decided.recall import review as reviewing
from decided.recall.filters import for_people
from decided.recall.replies import Review, Spread, Stats


def review(
    *,
    mission: shared.Mission = None,
    apply: Annotated[
        bool, flag("--apply", "Add new drafts to the rules file, for a person to confirm.")
    ] = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Draft a rule for each topic that was reversed twice or more, and list what is stale or not yet so.

    \b
    decided review --apply
    """
    reply(reviewing.review(root, mission, apply=apply), as_json, _review_text)


def stats(*, mission: shared.Mission = None, root: shared.Root = None, as_json: shared.Json = False) -> None:
    """Count decisions, and show waiting times and the most reversed topics.

    \b
    decided stats
    """
    with for_people(not as_json):
        reply(reviewing.stats(root, mission), as_json, _stats_text)


def check_commit(
    file: Annotated[
        str | None, typer.Argument(metavar="[FILE]", help="A file that holds a commit message.")
    ] = None,
    *,
    range_: Annotated[str | None, text_option("--range", "Check these commits instead.", "A..B")] = None,
    require: Annotated[bool, flag("--require", "Each message must name a decision.")] = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Check that commit messages name only current decisions. Exits 1 if not.

    A message names one with a trailer `Decision: ID`, or with `(AREA: words of its question or answer)`.

    \b
    decided check-commit --range main..HEAD --require
    """
    check = commits.check_commit(root, file, commits=range_, require=require, notify=note)
    reply(check, as_json, _check_text)
    if not check.ok:
        raise typer.Exit(1)


def _review_text(done: Review) -> str:
    stale, unmet = list[str](), list[str]()
    for each in done.stale:
        (unmet if each.kind == "not_yet_so" else stale).append(
            f"{each.decision.decision_id}: {one_line(each.decision.title, 80)}\n"
            f"    {each.detail}\n    fix: {each.fix}"
        )
    sections = [[_drafts_text(done)], ["Stale:", *stale] if stale else ["Nothing has gone stale."]]
    if unmet:
        sections.append(["Decided, and not yet so:", *unmet])
    return "\n\n".join(map("\n".join, sections))


def _drafts_text(done: Review) -> str:
    if not done.drafts:
        return "No topic has been reversed twice."
    waiting = sum(not draft.in_file for draft in done.drafts)
    if done.added:
        advice = (
            f"Added {counted(len(done.added), 'draft')} to {done.path}. Tick a box there to confirm a rule."
        )
    else:
        advice = (
            f"--apply adds {counted(waiting, 'draft')} to {done.path}."
            if waiting
            else f"All are in {done.path}."
        )
    return "\n\n".join([*(draft.rule for draft in done.drafts), advice])


def _stats_text(found: Stats) -> str:
    missions = list(found.by_mission.items())
    by_mission = [f"{count} {name}" for name, count in missions[:10]]
    if len(missions) > 10:
        by_mission.append(f"and {len(missions) - 10} more")
    rows = {
        "Decisions": [f"{found.count} in the ledger, of which {found.superseded} superseded"],
        "By status": [", ".join(f"{count} {name}" for name, count in found.by_status.items())],
        "By flow": [", ".join(f"{count} {name}" for name, count in found.by_flow.items())],
        "By mission": by_mission,
        "Time to answer": _spread(found.time_to_answer),
        "Age of deferrals": _spread(found.deferral_age),
        "Most reversed": [
            f"{topic.reversals} {one_line(topic.subject, 80)}" for topic in found.most_reversed
        ],
    }
    return "\n".join(f"{label:18}" + f"\n{'':18}".join(lines) for label, lines in rows.items() if lines)


def _spread(spread: Spread) -> list[str]:
    if spread.median_seconds is None or spread.longest_seconds is None:
        return []
    median, longest = _duration(spread.median_seconds), _duration(spread.longest_seconds)
    return [f"median {median}, longest {longest}, of {spread.count}"]


def _duration(seconds: float) -> str:
    units = (("day", 86400), ("hour", 3600), ("minute", 60))
    name, length = next((unit for unit in units if seconds >= 2 * unit[1]), ("second", 1))
    return counted(round(seconds / length), name)


def _check_text(check: CommitCheck) -> str:
    lines = [f"{(problem.commit or 'error')[:12]}: {problem.detail}" for problem in check.problems]
    named = counted(len(check.decision_ids), "current decision")
    return "\n".join(
        [*lines, f"{counted(check.checked, 'message')}: {named} named, {counted(len(lines), 'problem')}"]
    )
