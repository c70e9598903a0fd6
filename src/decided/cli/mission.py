"""`mission new` and `mission list`."""

from decided.api.verbs import VERBS
from decided.cli import options as shared
from decided.cli.calls import Call
from decided.cli.groups import Command, group
from decided.cli.output import note, print_json, table
from decided.core.model import Status
from decided.recall.filters import for_people
from decided.recall.queries import list_missions

mission_app = group(
    "mission",
    "Make and list missions. A mission is one feature's folder.",
    [
        Command("new", "Commands", "mission:new", verb=VERBS["mission_new"]),
        Command("list", "Commands", "mission:list_"),
    ],
    example="decided mission new checkout",
)


def new(call: Call) -> None:
    """\b
    decided mission new checkout
    """
    call.reply(
        lambda made: (
            f"{'Already have' if made.idempotent else 'Made'} mission {made.mission_slug} in {made.path}"
        ),
        lambda made: f"write {made.path}/spec.md, and give each question an id with `decided open`.",
    )


def list_(*, root: shared.Root = None, as_json: shared.Json = False) -> None:
    """List missions, with their decisions counted by state.

    \b
    decided mission list
    """
    with for_people(not as_json):
        found = list_missions(root)
    if as_json:
        print_json(found)
    elif found.missions:
        rows = [(m.mission_slug, *(str(m.counts[status]) for status in Status)) for m in found.missions]
        table(("Mission", *(status.capitalize() for status in Status)), rows)
    else:
        note("There is no mission yet. Make one: decided mission new NAME")
