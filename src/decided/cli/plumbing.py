"""`hook` and `mcp`, which coding agents run."""

from decided.cli import options as shared


def hook(*, root: shared.Root = None) -> None:
    """Answer an agent's hook, whose JSON is on standard input. Always exits 0.

    A conversation's start gets `recall`, the first edit of a file gets `why`, a question that has an answer
    is refused once, and a turn's end starts a capture.

    \b
    decided hook < event.json
    """
    from decided.hooks.respond import run

    run(root)


def mcp(*, root: shared.Root = None) -> None:
    """Serve the ledger's verbs as MCP tools, on standard input and output.

    \b
    decided mcp
    """
    from decided.mcp.server import serve
    from decided.system.memory import collect_garbage_promptly

    collect_garbage_promptly()
    serve(root)
