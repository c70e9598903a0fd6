"""`serve`: the API and the pages, on this machine's loopback address."""

import errno
import mimetypes
import os
import re
import secrets
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import quote

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from decided.core import limits
from decided.core.arguments import StrPath
from decided.core.caller import Notify, argument, calls_from
from decided.core.errors import DecisionError, ErrorCode, invalid
from decided.ledger.project import Project
from decided.support.files import os_cause
from decided.web import DEFAULT_PORT, api, guard, pages, parameters
from decided.web.guard import Guard
from decided.web.workspace import Workspace


def serve(
    root: StrPath | None,
    *,
    port: int = DEFAULT_PORT,
    ready: Callable[[str], object],
    notify: Notify | None = None,
) -> None:
    """Serve the pages and the HTTP API on this machine, until interrupted.

    Args:
        root: The repository's root. None finds it as the command line does.
        port: The port. 0 takes any free one.
        ready: Called with the link that opens the page, once the server is listening.
        notify: Called with each message for the user, such as progress or a warning.
    """
    workspace, token = Workspace(Project(root).root, notify), _token()
    with _listening(port) as listener:
        port = listener.getsockname()[1]
        app = Guard(_application(workspace), token)
        settings = uvicorn.Config(
            app, log_config=None, access_log=False, lifespan="off", ws="none", timeout_graceful_shutdown=2
        )
        workspace.projects()  # Start indexing while the browser starts.
        ready(f"http://127.0.0.1:{port}/?token={quote(token, safe='')}")
        with calls_from(command_line=False):
            uvicorn.Server(settings).run([listener])


def _token() -> str:
    token = os.environ.get("DECIDED_TOKEN", "").strip() or secrets.token_urlsafe(24)
    if not re.fullmatch("[!-~]+", token):
        raise invalid(
            "DECIDED_TOKEN", "DECIDED_TOKEN must be ASCII with no spaces. Unset it for a random one."
        )
    return token


def _listening(port: int) -> socket.socket:
    if not 0 <= port <= 65535:
        raise invalid("port", "port must be from 1 to 65535, or 0 for any free one.")
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        in_use = error.errno == errno.EADDRINUSE
        cause = (
            "is already in use, perhaps by `decided serve`"
            if in_use
            else f"cannot be used: {os_cause(error)}"
        )
        raise invalid(
            "port", f"Port {port} {cause}. Give another {argument('port')}, or 0 for any free one."
        ) from None
    # asyncio sets TCP_NODELAY only on its own sockets. Without it, each response's body is 40 ms late.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _application(workspace: Workspace) -> Starlette:
    routes = [Route(each.path, _endpoint(workspace, each), methods=[each.method]) for each in api.OPERATIONS]
    # Windows takes these from its registry, where they are often wrong, and a browser then refuses the files.
    for kind, ending in (("text/javascript", ".js"), ("text/css", ".css"), ("image/svg+xml", ".svg")):
        mimetypes.add_type(kind, ending)
    static = Mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    failures = dict.fromkeys((DecisionError, HTTPException, Exception), _failure)
    app = Starlette(routes=[*routes, *pages.routes(workspace), static], exception_handlers=failures)
    app.router.redirect_slashes = False
    return app


def _endpoint(workspace: Workspace, operation: api.Operation) -> Callable[[Request], Awaitable[Response]]:
    query_kind, body_kind, _ = operation.types()

    async def endpoint(request: Request) -> Response:
        query = parameters.from_query(request.query_params.multi_items(), query_kind)
        body = [parameters.from_body(await _body(request), body_kind)] if body_kind else []
        reply = await run_in_threadpool(
            operation.call, workspace, query, *request.path_params.values(), *body
        )
        return guard.as_json(reply)

    return endpoint


async def _body(request: Request) -> bytes:
    data = b""
    try:
        async for chunk in request.stream():
            if len(data := data + chunk) > limits.REQUEST_BYTES:
                raise HTTPException(413, f"The body is over the limit of {limits.REQUEST_BYTES >> 20} MiB")
    except ClientDisconnect:
        raise invalid("body", "The connection closed before the whole body came. Send it again.") from None
    return data


def _failure(request: Request, error: Exception) -> Response:
    if isinstance(error, DecisionError):
        return guard.plain_failure(request, error, guard.status_of(error))
    if isinstance(error, HTTPException):
        refusal = invalid("request", f"{error.detail}. The timeline is at /, and the API under /api/.")
        response = guard.plain_failure(request, refusal, error.status_code)
        response.headers.update(error.headers or {})
        return response
    bug = DecisionError(
        ErrorCode.INTERNAL_ERROR, "This is a bug in decided. Please report what `serve` printed."
    )
    return guard.plain_failure(request, bug, 500)
