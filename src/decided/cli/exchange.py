"""`import` and `export`."""

import sys
from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.calls import Call
from decided.cli.options import text_option
from decided.cli.output import note, reply
from decided.core.model import DEFAULT_ACTOR, Flow
from decided.core.text import counted
from decided.exchange.exporting import FORMATS
from decided.exchange.importing import import_decisions
from decided.exchange.replies import ImportReply


def import_(
    path: Annotated[
        str,
        typer.Argument(metavar="PATH", help="ADRs, a spec.md, a research.md, a decisions.txt, or a folder."),
    ],
    *,
    mission: shared.Mission = None,
    flow: shared.Flow = Flow.PLAN.value,
    actor: shared.Actor = DEFAULT_ACTOR,
    dry_run: shared.DryRun = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Bring in decisions that another tool kept. Safe to repeat: only what is new is taken.

    \b
    decided import docs/adr --dry-run
    """
    done = import_decisions(root, path, mission, origin_flow=flow, actor=actor, dry_run=dry_run, notify=note)
    listing = "decided list" if len(done.missions) > 1 else f"decided list --mission {done.mission_slug}"
    then = "run this again without --dry-run." if dry_run else listing
    reply(done, as_json, _imported, then if done.imported or done.updated else None)


def export(
    call: Call,
    *,
    format_: Annotated[str, text_option("--format", f"One of {', '.join(FORMATS)}.", "FORMAT")],
    out: Annotated[
        str | None, text_option("--out", "The file to write, or for html and madr the folder.", "PATH")
    ] = None,
) -> None:
    """\b
    decided export --format csv --out decisions.csv
    decided export --format markdown --owner dana --status open --status deferred
    decided export --format html --out site
    decided export --format madr --out docs/decisions
    """
    call.given |= {"format": format_, "out": out}
    done, as_json = call.run(), call.as_json
    if done.text is not None and (not as_json or format_ == "json"):
        sys.stdout.buffer.write(done.text.encode())
        sys.stdout.buffer.flush()
    else:
        reply(
            done,
            as_json,
            lambda done: f"Exported {counted(done.count, 'decision')} to {out}",
            f"open {done.files[-1]} in a browser." if format_.strip().lower() == "html" else None,
        )


def _imported(done: ImportReply) -> str:
    lines = [f"{problem.path}:{problem.line}: {problem.detail}" for problem in done.problems]
    taken = f"{'Would import' if done.dry_run else 'Imported'} {counted(done.imported, 'decision')}"
    where = counted(len(done.missions), "mission") if len(done.missions) > 1 else done.mission_slug
    rest = f"{done.updated} updated, {done.unchanged} already there, {counted(len(lines), 'problem')}"
    return "\n".join([*lines, f"{taken} into {where}: {rest}"])
