"""The tree of commands."""

import io
import os
import sys
from typing import Annotated

import typer

from decided.api.verbs import VERBS, Verb
from decided.cli.failures import handled
from decided.cli.groups import Command, group
from decided.core.version import __version__

_LEDGER_COMMANDS = tuple(
    Command(
        name,
        verb.topic.capitalize(),
        f"{verb.topic}:{name}_" if name in ("open", "list") else f"{verb.topic}:{name}",
        only_json=name == "batch",
        brief=verb.brief,
        verb=verb,
    )
    for name, verb in VERBS.items()
    if verb.topic
)
_OTHER_COMMANDS = (
    Command("init", "Set up", "init:init"),
    Command("doctor", "Set up", "init:doctor"),
    Command("mission", "Set up", "mission:mission_app"),
    Command("charter", "Set up", "charter:charter_app"),
    Command("review", "Reflect", "reflect:review", brief=True),
    Command("stats", "Reflect", "reflect:stats"),
    Command("check-commit", "Reflect", "reflect:check_commit"),
    Command("import", "Exchange", "exchange:import_"),
    Command("export", "Exchange", "exchange:export", verb=Verb("web.export:export", "adds")),
    Command("project", "Capture", "project:project_app"),
    Command("capture", "Capture", "capture:capture"),
    Command("inbox", "Capture", "capture:inbox"),
    Command("promote", "Capture", "capture:promote", brief=True),
    Command("dismiss", "Capture", "capture:dismiss"),
    Command("journal", "Capture", "capture:journal"),
    Command("costs", "Capture", "capture:costs"),
    Command("serve", "Browse", "serve:serve"),
    Command("features", "Browse", "features:features_app"),
    Command("mcp", "Plumbing", "plumbing:mcp"),
    # A usage error exits 2, and that would block the agent's prompt or tool.
    Command("hook", "Plumbing", "plumbing:hook", lenient=True),
    Command("merge-driver", "Plumbing", "plumbing:merge_driver"),
    Command("agent", "Plumbing", "program:agent_app"),
)
_EVERYDAY = {
    "list": "List the decisions, in the ledger and in documents.",
    "why": "Explain a file, a line or a question, also from commits.",
    "search": "Find the decisions that hold all of some exact words.",
    "precedent": "Find the decisions nearest to a question, before asking it.",
    "open": "Give a question its id. For JSON: `agent decision open`.",
    "resolve": "Answer a question.",
    "defer": "Put a question off, and get its marker for the spec.",
    "record": "Write down a choice that nobody was asked about.",
    "verify": "The gate: fail if the ledger, specs and code disagree.",
    "diff": "Summarise a pull request's decisions. (`review` does not.)",
    "init": "Set up git, coding agents, CI and capture of conversations.",
    "serve": "Show it all in a browser.",
}

decision_app = group(
    "decision", "The ledger's verbs, printing JSON unless --no-json.", _LEDGER_COMMANDS, json_by_default=True
)
agent_app = group(
    "agent",
    "The same verbs, printing JSON.",
    [Command("decision", "Commands", "program:decision_app")],
    example="decided agent decision list --status open",
)
app = group(
    "decided",
    "Give each question a durable id, keep its answer in git, and block a merge while ledger and spec "
    "disagree. With no command, say what is decided here and what waits.",
    _LEDGER_COMMANDS + _OTHER_COMMANDS,
    everyday=_EVERYDAY,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"decided {__version__}")
        raise typer.Exit


@app.callback(invoke_without_command=True)
def _options(
    context: typer.Context,
    root: Annotated[str | None, typer.Option(metavar="DIR", help="The repository's root.")] = None,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    context.meta["decided.root"] = root
    if context.invoked_subcommand is None:
        from decided.cli.overview import print_overview

        with handled(as_json=False):
            print_overview(root)


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows a pipe defaults to the legacy code page, but agents and other readers expect UTF-8.
            legacy = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if legacy else None, errors="backslashreplace")
    # On Windows, Typer would otherwise expand `*` and `%NAME%` inside people's answers.
    app(prog_name="decided", windows_expand_args=False)
