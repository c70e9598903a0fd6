"""`hook` and `mcp`, which coding agents run, and `merge-driver`, which git runs."""

from pathlib import Path
from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.output import note


def hook(*, root: shared.Root = None) -> None:
    """Answer an agent's hook, whose JSON is on standard input. Always exits 0.

    A conversation's start gets `recall`, the first edit of a file gets `why`, a question that has an answer
    is refused once, and a turn's end starts a capture.

    \b
    decided hook < event.json
    """
    from decided.agents.hook import run

    run(root)


def mcp(*, root: shared.Root = None) -> None:
    """Serve the ledger's verbs as MCP tools, on standard input and output.

    \b
    decided mcp
    """
    from decided.mcp import serve
    from decided.support.memory import collect_garbage_promptly

    collect_garbage_promptly()
    serve(root)


def merge_driver(
    base: Annotated[Path, typer.Argument(metavar="BASE", help="The common ancestor's version.")],
    ours: Annotated[Path, typer.Argument(metavar="OURS", help="Our version, which becomes the result.")],
    theirs: Annotated[Path, typer.Argument(metavar="THEIRS", help="Their version.")],
    name: Annotated[str, typer.Argument(metavar="PATH", help="The file's path in the work tree.")],
) -> None:
    """Merge a ledger file or the charter's answers. Git runs this, once `init` has set it up.

    \b
    decided merge-driver %O %A %B %P
    """
    if Path(name).name == "answers.yaml":
        from decided.charter.merging import merge_answers

        merged = merge_answers(base, ours, theirs)
        way_out = "Keep either side, and settle it with `decided charter interview --revise KEY`."
    else:
        from decided.ledger.merge.driver import merge_file

        merged, way_out = merge_file(base, ours, theirs, name), "Run `decided repair`, and then `git add`."
    if not merged:
        note(f"decided: {name} has a conflict. {way_out}")
        raise typer.Exit(1)
