"""The printers of `verify`, `diff` and `repair`."""

from enum import StrEnum
from typing import Annotated

import typer

from decided.cli.calls import Call
from decided.cli.options import flag
from decided.cli.output import file_notes, note, print_json, say
from decided.gate import formats
from decided.gate.formats import ReportFormat
from decided.ledger.replies import RepairReply
from decided.support.root import find_root


class DiffFormat(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"


def verify(
    call: Call,
    format_: Annotated[
        ReportFormat | None, typer.Option("--format", case_sensitive=False, help="How to print the report.")
    ] = None,
    fail_on_stale: Annotated[
        bool, typer.Option("--fail-on-stale/--no-fail-on-stale", help="Exit 1 on drift.")
    ] = True,
) -> None:
    """It exits 1 if they do not.

    \b
    decided verify
    decided verify --changed origin/main --format github
    """
    report = call.run()
    form = format_ or (ReportFormat.JSON if call.as_json else ReportFormat.TEXT)
    if form is ReportFormat.JSON:
        print_json(report)
    else:
        say(formats.render(report, form, find_root(call.root)))
    if report.findings and fail_on_stale:
        raise typer.Exit(1)


def diff(
    call: Call,
    format_: Annotated[
        DiffFormat | None, typer.Option("--format", case_sensitive=False, help="How to print it.")
    ] = None,
    comment: Annotated[
        bool, flag("--comment", "In GitHub Actions, also keep one comment on the pull request.")
    ] = False,
) -> None:
    """\b
    decided diff
    decided diff v1.0..v2.0 --format markdown
    """
    from decided.gate import summary
    from decided.support.github import GitHubError

    found, root = call.run(), call.root
    form = format_ or (DiffFormat.JSON if call.as_json else DiffFormat.TEXT)
    markdown = summary.diff_as_markdown(root, found) if comment or form is DiffFormat.MARKDOWN else ""
    if form is DiffFormat.JSON:
        print_json(found)
    else:
        say(summary.as_text(found) if form is DiffFormat.TEXT else markdown)
    if comment:
        try:
            summary.keep_comment(find_root(root), markdown)
        except GitHubError as error:
            note(f"warning: Went on without a comment: {error}.")


def repair(call: Call) -> None:
    """Both sides of a conflict are kept, and so is a copy of each file that is replaced. Rival answers stay
    for `supersede` to settle.

    \b
    decided repair --dry-run
    decided repair --pack --mission general
    """
    dry_run = call.given["dry_run"]
    then = (
        "run this again without --dry-run." if dry_run else "`decided verify`, and then `git add` the files."
    )
    call.reply(_repaired, lambda done: then if done.changed else None)


def _repaired(done: RepairReply) -> str:
    lines = file_notes(done.changes, done.left_alone, done.dry_run) + (
        [] if done.changed else ["Nothing to repair."]
    )
    if done.backup:
        lines.append(f"The replaced files are kept in {done.backup}")
    if done.disputed:
        lines.append(f"Rival answers remain under {', '.join(done.disputed)}. `decided verify` shows them.")
    return "\n".join(lines)
