"""`project add`, `list`, `remove`, `pause` and `resume`."""

import os
from typing import Annotated

import typer

from decided.capture.projects import add_project, handle_for, list_projects, pause_project, remove_project
from decided.cli import options as shared
from decided.cli.groups import Command, group
from decided.cli.options import flag, text_option
from decided.cli.output import note, print_json, reply, table

project_app = group(
    "project",
    "Choose the projects whose conversations are captured.",
    [
        Command(name.rstrip("_"), "Commands", f"project:{name}")
        for name in ("add", "list_", "remove", "pause", "resume")
    ],
    example="decided project add",
)
Which = Annotated[
    str | None, typer.Argument(metavar="[PROJECT]", help="Its name or folder, if not the one around here.")
]


def add(
    path: Annotated[
        str | None, typer.Argument(metavar="[PATH]", help="Its folder, if not the root around here.")
    ] = None,
    *,
    name: Annotated[
        str | None, text_option("--name", "What to call it, if not by its folder.", "NAME")
    ] = None,
    mine: Annotated[
        bool | None,
        typer.Option(
            "--llm/--no-llm",
            help="Let a model read its conversations, at your cost.",
            show_default=False,
        ),
    ] = None,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Capture a project's conversations, those of its subfolders and worktrees too.

    \b
    decided project add
    """
    if path and root and os.path.realpath(path) != os.path.realpath(root):
        raise typer.BadParameter("Give the folder once: as PATH or with --root.")
    added = add_project(path or root, name=name, mine=mine)
    model = "A model reads its conversations" if added.mine else "No model reads it without --llm"
    state = "is paused; `decided project resume` starts it again" if added.paused else "is being captured"
    reply(
        added,
        as_json,
        lambda p: f"{p.name} ({p.path}) {state}. {model}.",
        None if added.paused else "decided capture",
    )


def list_(*, as_json: shared.Json = False) -> None:
    """List the registered projects.

    \b
    decided project list
    """
    found = list_projects()
    if as_json:
        print_json(found)
    elif found.projects:
        rows = [
            (p.name, "paused" if p.paused else "active", "yes" if p.mine else "no", p.path)
            for p in found.projects
        ]
        table(("Project", "State", "Model", "Folder"), rows)
    else:
        note("No project is registered. Add one: decided project add")


def remove(
    project: Which = None,
    *,
    purge: Annotated[bool, flag("--purge", "Also delete what was captured from it.")] = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Stop capturing a project for good.

    \b
    decided project remove shop --purge
    """
    fate = "is deleted" if purge else "stays in the inbox and the journal"
    reply(
        remove_project(handle_for(project, root), purge=purge),
        as_json,
        lambda p: f"Removed {p.name}. What was captured {fate}.",
    )


def pause(project: Which = None, *, root: shared.Root = None, as_json: shared.Json = False) -> None:
    """Stop capturing a project until it is resumed. Nothing captured is hidden.

    \b
    decided project pause shop
    """
    reply(
        pause_project(handle_for(project, root)),
        as_json,
        lambda p: f"Paused {p.name}. Resuming takes what was said meanwhile too.",
    )


def resume(project: Which = None, *, root: shared.Root = None, as_json: shared.Json = False) -> None:
    """Capture a paused project again, from where it stopped.

    \b
    decided project resume shop
    """
    reply(pause_project(handle_for(project, root), paused=False), as_json, lambda p: f"Resumed {p.name}.")
