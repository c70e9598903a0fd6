"""`init`."""

from typing import Annotated

from decided.cli import options as shared
from decided.cli.options import flag, text_option
from decided.cli.output import file_notes, note, reply
from decided.harnesses import registry
from decided.install.init import init as set_up
from decided.install.replies import InitReply


def init(
    *,
    agent: Annotated[
        list[str] | None, text_option("--agent", f"Also set up {', '.join(registry.names())} or all.", "NAME")
    ] = None,
    capture: Annotated[
        bool, flag("--capture", "Also register the project, and capture after each turn.")
    ] = False,
    semantic: Annotated[
        bool, flag("--semantic", "Also download a model that finds leads by meaning.")
    ] = False,
    ci: Annotated[
        str | None, text_option("--ci", "Also write the CI job for github or gitlab.", "HOST")
    ] = None,
    uninstall: Annotated[bool, flag("--uninstall", "Remove what init added. The ledger stays.")] = False,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Set up merging in git, and the skills, hooks and MCP server for coding agents.

    Safe to repeat: it upgrades what it wrote before, and leaves alone what you have edited.

    \b
    decided init --agent all
    decided init --uninstall
    """
    done = set_up(
        root,
        agent=agent,
        capture=capture,
        semantic=semantic,
        ci=ci,
        uninstall=uninstall,
        dry_run=dry_run,
        notify=note,
    )
    then = "commit the changed files, and try `decided charter interview` or `decided mission new NAME`."
    reply(done, as_json, _done, then if done.changed and not (uninstall or dry_run) else None)


def _done(done: InitReply) -> str:
    lines = file_notes(done.changes, done.left_alone, done.dry_run)
    return "\n".join(lines if done.changed else [*lines, "Nothing to change."])
