"""`diff`."""

from enum import StrEnum
from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.options import flag
from decided.cli.output import note, print_json, say
from decided.diff import hosts, summary
from decided.diff.run import diff_decisions
from decided.system.github import GitHubError
from decided.system.root import find_root


class DiffFormat(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    JSON = "json"


def diff(
    refs: Annotated[
        str | None,
        typer.Argument(metavar="[BASE[..HEAD]]", help="By default, the default branch and the work tree."),
    ] = None,
    *,
    format_: Annotated[
        DiffFormat | None, typer.Option("--format", case_sensitive=False, help="How to print it.")
    ] = None,
    comment: Annotated[
        bool, flag("--comment", "In GitHub Actions, also keep one comment on the pull request.")
    ] = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Show what a branch or a release decided, reversed, left waiting and touched.

    \b
    decided diff
    decided diff v1.0..v2.0 --format markdown
    """
    found = diff_decisions(root, refs, notify=note)
    form = format_ or (DiffFormat.JSON if as_json else DiffFormat.TEXT)
    markdown = hosts.diff_as_markdown(root, found) if comment or form is DiffFormat.MARKDOWN else ""
    if form is DiffFormat.JSON:
        print_json(found)
    else:
        say(summary.as_text(found) if form is DiffFormat.TEXT else markdown)
    if comment:
        try:
            hosts.keep_comment(find_root(root), markdown)
        except GitHubError as error:
            note(f"warning: Went on without a comment: {error}.")
