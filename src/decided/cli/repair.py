"""`repair` and `merge-driver`."""

from pathlib import Path
from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.output import file_notes, note, reply
from decided.ledger.merge.driver import merge_file
from decided.ledger.repair.run import repair as repair_ledger
from decided.ledger.replies import RepairReply


def repair(
    *,
    mission: shared.Mission = None,
    pack: Annotated[
        bool, shared.flag("--pack", "Also move loose decisions into the index and the log.")
    ] = False,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Finish a merge of the ledger's files, and restore what is lost, missing or damaged.

    Both sides of a conflict are kept, and so is a copy of each file that is replaced. Rival answers stay
    for `supersede` to settle.

    \b
    decided repair --dry-run
    decided repair --pack --mission general
    """
    done = repair_ledger(root, mission, dry_run=dry_run, pack=pack)
    then = (
        "run this again without --dry-run." if dry_run else "`decided verify`, and then `git add` the files."
    )
    reply(done, as_json, _repaired, then if done.changed else None)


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
        merged, way_out = merge_file(base, ours, theirs, name), "Run `decided repair`, and then `git add`."
    if not merged:
        note(f"decided: {name} has a conflict. {way_out}")
        raise typer.Exit(1)


def _repaired(done: RepairReply) -> str:
    lines = file_notes(done.changes, done.left_alone, done.dry_run) + (
        [] if done.changed else ["Nothing to repair."]
    )
    if done.backup:
        lines.append(f"The replaced files are kept in {done.backup}")
    if done.disputed:
        lines.append(f"Rival answers remain under {', '.join(done.disputed)}. `decided verify` shows them.")
    return "\n".join(lines)
