"""`serve`."""

from contextlib import ExitStack
from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.failures import unwind_when_ended
from decided.cli.options import flag
from decided.cli.output import note, reply
from decided.support.memory import collect_garbage_promptly
from decided.web import DEFAULT_PORT


def serve(
    *,
    port: Annotated[int, typer.Option("--port", metavar="N", help="0 takes any free one.")] = DEFAULT_PORT,
    no_open: Annotated[bool, flag("--no-open", "Only print the link, and start no browser.")] = False,
    root: shared.Root = None,
    as_json: shared.Json = False,
) -> None:
    """Show this repository and the registered projects in a browser, until Ctrl-C.

    Only this machine can connect, and only with the token in the link. DECIDED_TOKEN sets that token.

    \b
    decided serve
    decided serve --port 0 --no-open
    """
    from decided.web import browser, server

    def ready(url: str) -> None:
        reply({"url": url}, as_json, lambda _: f"The timeline is at {url}\nCtrl-C stops it.")
        if not no_open:
            unwind_when_ended()  # So that SIGTERM also removes the file that opened the browser.
            opened.enter_context(browser.opening(url))

    collect_garbage_promptly()
    with ExitStack() as opened:
        server.serve(root, port=port, ready=ready, notify=note)
