"""`init`."""

from typing import Annotated

from decided.agents.init import init as set_up
from decided.cli import options as shared
from decided.cli.options import flag
from decided.cli.output import file_notes, reply
from decided.core.replies import InitReply


def init(
    *,
    uninstall: Annotated[bool, flag("--uninstall", "Remove what init added. The ledger stays.")] = False,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Set this clone up, so that git merges the ledger by itself. Safe to repeat.

    \b
    decided init
    """
    reply(set_up(root, uninstall=uninstall, dry_run=dry_run), as_json, _done)


def _done(done: InitReply) -> str:
    lines = file_notes(done.changes, done.left_alone, done.dry_run)
    return "\n".join(lines if done.changed else [*lines, "Nothing to change."])
