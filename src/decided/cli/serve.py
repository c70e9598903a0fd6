"""`serve`."""

import threading
import webbrowser
from typing import Annotated

import typer

from decided.cli import options as shared
from decided.cli.options import flag
from decided.cli.output import note, reply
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
    from decided.web import server

    def ready(url: str) -> None:
        reply({"url": url}, as_json, lambda _: f"The timeline is at {url}\nCtrl-C stops it.")
        if not no_open:  # Opening a text browser returns only when that ends.
            threading.Thread(target=webbrowser.open, args=[url], daemon=True).start()

    server.serve(root, port=port, ready=ready, notify=note)
