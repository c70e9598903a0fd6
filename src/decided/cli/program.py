"""The tree of commands."""

import io
import os
import sys
from typing import Annotated

import typer

from decided.cli.groups import Verb, group
from decided.core.version import __version__

_LEDGER_VERBS = (
    Verb("open", "Ask", "ask:open_", brief=True),
    Verb("resolve", "Ask", "ask:resolve"),
    Verb("defer", "Ask", "ask:defer"),
    Verb("cancel", "Ask", "ask:cancel"),
    Verb("batch", "Ask", "batch:batch", only_json=True, brief=True),
    Verb("verify", "Gate", "gate:verify"),
    Verb("diff", "Gate", "diff:diff", brief=True),
    Verb("repair", "Gate", "repair:repair"),
    Verb("record", "Declare", "declare:record", brief=True),
    Verb("supersede", "Declare", "ending:supersede", brief=True),
    Verb("amend", "Declare", "declare:amend", brief=True),
    Verb("reopen", "Declare", "ending:reopen", brief=True),
    Verb("withdraw", "Declare", "ending:withdraw", brief=True),
    Verb("list", "Recall", "recall:list_", brief=True),
    Verb("show", "Recall", "recall:show", brief=True),
    Verb("search", "Recall", "find:search", brief=True),
    Verb("why", "Recall", "find:why", brief=True),
    Verb("precedent", "Recall", "find:precedent", brief=True),
    Verb("recall", "Recall", "find:recall"),
)
_OTHER_VERBS = (
    Verb("init", "Set up", "init:init"),
    Verb("doctor", "Set up", "init:doctor"),
    Verb("mission", "Set up", "mission:mission_app"),
    Verb("charter", "Set up", "charter:charter_app"),
    Verb("review", "Reflect", "reflect:review", brief=True),
    Verb("stats", "Reflect", "reflect:stats"),
    Verb("check-commit", "Reflect", "reflect:check_commit"),
    Verb("import", "Exchange", "exchange:import_"),
    Verb("export", "Exchange", "exchange:export"),
    Verb("project", "Capture", "project:project_app"),
    Verb("capture", "Capture", "capture:capture"),
    Verb("inbox", "Capture", "inbox:inbox"),
    Verb("promote", "Capture", "inbox:promote", brief=True),
    Verb("dismiss", "Capture", "inbox:dismiss"),
    Verb("journal", "Capture", "capture:journal"),
    Verb("costs", "Capture", "capture:costs"),
    Verb("serve", "Browse", "serve:serve"),
    Verb("features", "Browse", "features:features_app"),
    Verb("mcp", "Plumbing", "plumbing:mcp"),
    # A usage error exits 2, and that would block the agent's prompt or tool.
    Verb("hook", "Plumbing", "plumbing:hook", lenient=True),
    Verb("merge-driver", "Plumbing", "repair:merge_driver"),
    Verb("agent", "Plumbing", "program:agent_app"),
)

decision_app = group(
    "decision", "The ledger's verbs, printing JSON unless --no-json.", _LEDGER_VERBS, json_by_default=True
)
agent_app = group(
    "agent",
    "The same verbs, printing JSON.",
    [Verb("decision", "Commands", "program:decision_app")],
    example="decided agent decision list --status open",
)
app = group(
    "decided",
    "Give each question a durable id, keep its answer in git, and block a merge while ledger and spec "
    "disagree.",
    _LEDGER_VERBS + _OTHER_VERBS,
    completion=True,
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"decided {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    root: Annotated[str | None, typer.Option(metavar="DIR", help="The repository's root.")] = None,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    context.meta["decided.root"] = root


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # On Windows a pipe has the old code page, and what reads ours, such as an agent, expects UTF-8.
            legacy = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
            stream.reconfigure(encoding="utf-8" if legacy else None, errors="backslashreplace")
    # On Windows, Typer would otherwise expand `*` and `%NAME%` inside people's answers.
    app(prog_name="decided", windows_expand_args=False)
