"""`hook` and `mcp`, which coding agents run."""

import sys

from decided.cli import options as shared
from decided.cli.output import note, print_json
from decided.core import limits
from decided.core.errors import DecisionError


def hook(*, root: shared.Root = None) -> None:
    """Answer an agent's hook, whose JSON is on standard input. Always exits 0.

    A conversation's start gets `recall`, the first edit of a file gets `why`, and a turn's end
    starts a capture.

    \b
    decided hook < event.json
    """
    try:
        from decided.hooks.respond import respond

        if answer := respond(sys.stdin.buffer.read(limits.DOCUMENT_BYTES), root):
            print_json(answer)
    except DecisionError as error:
        note(f"decided: {error.message}")
    except Exception:  # Whatever went wrong, the agent's work must go on.
        return


def mcp(*, root: shared.Root = None) -> None:
    """Serve the ledger's verbs as MCP tools, on standard input and output.

    \b
    decided mcp
    """
    from decided.mcp.server import serve

    serve(root)
