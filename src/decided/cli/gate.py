"""`verify`."""

from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.options import flag, text_option
from decided.cli.output import print_json, say
from decided.gate import formats
from decided.gate.formats import ReportFormat
from decided.gate.verify import verify as verify_ledger
from decided.system.root import find_root


def verify(
    *,
    mission: shared.Mission = None,
    changed: Annotated[
        str | None, text_option("--changed", "Only what has changed since the merge base with REF.", "REF")
    ] = None,
    strict: Annotated[
        bool, flag("--strict", "Make warnings errors, and validate the files' formats.")
    ] = False,
    allow_empty: Annotated[bool, flag("--allow-empty", "Pass when there is no mission at all.")] = False,
    format_: Annotated[
        ReportFormat | None, typer.Option("--format", case_sensitive=False, help="How to print the report.")
    ] = None,
    fail_on_stale: Annotated[
        bool, typer.Option("--fail-on-stale/--no-fail-on-stale", help="Exit 1 on drift.")
    ] = True,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Check that the specs, the plans, the code and the ledger agree. Exits 1 if not.

    \b
    decided verify
    decided verify --changed origin/main --format github
    """
    report = verify_ledger(root, mission, strict=strict, changed=changed, allow_empty=allow_empty)
    form = format_ or (ReportFormat.JSON if as_json else ReportFormat.TEXT)
    if form is ReportFormat.JSON:
        print_json(report)
    else:
        say(formats.render(report, form, find_root(root)))
    if report.findings and fail_on_stale:
        raise typer.Exit(1)
