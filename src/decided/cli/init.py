"""`init` and `doctor`."""

from typing import Annotated

import typer

from decided.agents.init import check_setup
from decided.agents.init import init as set_up
from decided.agents.plan import InitReply
from decided.cli import options as shared
from decided.cli.options import flag, text_option
from decided.cli.output import file_notes, note, reply, warn
from decided.harnesses import registry

_AGENTS = f"{', '.join(registry.names())}; all for the first two; or auto for those that are in use here"


def init(
    *,
    agent: Annotated[
        list[str] | None, text_option("--agent", f"Also set up {_AGENTS}. Repeatable.", "NAME")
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

    With --capture, what you decide in conversations goes to a private inbox. Safe to repeat: it upgrades
    what it wrote before, and leaves alone what you have edited.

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
    if not capture:
        then += " `decided init --capture` also keeps what you decide in conversations, in a private inbox."
    warn(done.warnings)
    reply(done, as_json, _done, then if done.changed and not (uninstall or dry_run) else None)


def doctor(*, root: shared.Root = None, as_json: shared.Json = False) -> None:
    """Check this clone's set-up, and give a fix for each problem. Exits 1 if there is one.

    \b
    decided doctor
    """
    checkup = check_setup(root)
    lines = [f"{problem.detail}\n    fix: {problem.fix}" for problem in checkup.problems]
    reply(checkup, as_json, lambda _: "\n".join(lines) or "This clone is set up.")
    if checkup.problems:
        raise typer.Exit(1)


def _done(done: InitReply) -> str:
    lines = file_notes(done.changes, done.left_alone, done.dry_run)
    return "\n".join(lines if done.changed else [*lines, "Nothing to change."])
