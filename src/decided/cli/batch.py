"""`batch`."""

import json
import sys
from typing import Any

import msgspec
import typer

from decided.calls.batch import run_batch
from decided.cli import options as shared
from decided.cli.output import print_json
from decided.core import limits
from decided.core.errors import invalid
from decided.core.model import DEFAULT_ACTOR
from decided.system.memory import collect_garbage_promptly


def batch(
    *,
    mission: shared.Mission = None,
    actor: shared.Actor = DEFAULT_ACTOR,
    root: shared.Root = None,
    as_json: shared.Json = True,
) -> None:
    """Make the calls of a JSON array on standard input. Prints JSON, and exits 1 if one failed.

    A call, such as {"verb": "open", "key": "db", "question": "Which database?"}, has a verb that asks or
    declares, and that verb's arguments under their names in MCP. One failure stops no other call, and the
    batch is safe to repeat.

    \b
    decided batch --brief --mission checkout
    """
    collect_garbage_promptly()
    done = run_batch(root, _calls_given(), mission, actor=actor)
    print_json(done)
    if done.failed:
        raise typer.Exit(1)


def _calls_given() -> list[Any]:
    data = sys.stdin.buffer.read(limits.BATCH_BYTES + 1)
    if len(data) > limits.BATCH_BYTES:
        raise invalid("calls", f"The batch is over the limit of {limits.BATCH_BYTES >> 20} MiB. Split it.")
    try:
        return msgspec.convert(json.loads(data), list[Any])
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise invalid(
            "calls", f"Standard input must be a JSON array of calls: {error}. Nothing was written."
        ) from None
