"""`mission new` and `mission list`."""

from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.groups import Verb, group
from decided.cli.output import note, print_json, reply, table
from decided.core.model import Status
from decided.ledger.missions import new_mission
from decided.recall.queries import list_missions

mission_app = group(
    "mission",
    "Make and list missions. A mission is one feature's folder.",
    [Verb("new", "Commands", "mission:new"), Verb("list", "Commands", "mission:list_")],
    example="decided mission new checkout",
)


def new(
    name: Annotated[
        str, typer.Argument(metavar="NAME", help="The mission's name, which becomes its folder's.")
    ],
    *,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Make a mission, or give an existing folder the id that it lacks. Safe to repeat.

    \b
    decided mission new checkout
    """
    mission = new_mission(root, name, notify=note)
    reply(
        mission,
        as_json,
        lambda m: f"{'Already have' if m.idempotent else 'Made'} mission {m.mission_slug} in {m.path}",
        f"write {mission.path}/spec.md, and give each question an id with `decided open`.",
    )


def list_(*, root: shared.Root = None, as_json: shared.Json = False) -> None:
    """List missions, with their decisions counted by state.

    \b
    decided mission list
    """
    found = list_missions(root)
    if as_json:
        print_json(found)
    elif found.missions:
        rows = [(m.mission_slug, *(str(m.counts[status]) for status in Status)) for m in found.missions]
        table(("Mission", *(status.capitalize() for status in Status)), rows)
    else:
        note("There is no mission yet. Make one: decided mission new NAME")
