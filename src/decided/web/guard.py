"""The server's access control, its security headers, and its JSON and error responses.

No cookie is set or read, since a browser sends a host's cookies to all of its ports. The page that the
printed link opens holds a "pass": a second secret, which its script stores and sends in the token's place.
A navigation cannot send that header, and so gets `entrance.html`: an empty page whose script fetches the
real page, or asks for the token.
"""

import hmac
import json
import secrets
from urllib.parse import unquote, urlencode

import msgspec
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from decided.core.errors import DecisionError, ErrorCode
from decided.core.text import printable
from decided.web.rendering import POLICY, Templates

_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
_STATUSES = {
    ErrorCode.DECISION_INVALID_INPUT: 400,
    ErrorCode.MISSION_AMBIGUOUS_SELECTOR: 400,
    ErrorCode.DECISION_NOT_FOUND: 404,
    ErrorCode.MISSION_NOT_FOUND: 404,
    ErrorCode.FEATURE_NOT_FOUND: 404,
    ErrorCode.DECISION_ALREADY_CLOSED: 409,
    ErrorCode.DECISION_TERMINAL_CONFLICT: 409,
    ErrorCode.DECISION_LOCK_TIMEOUT: 503,
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token
        # The next program on this port can read the browser's storage, so the pass lasts only for this run.
        self._pass = secrets.token_urlsafe(24)
        self._templates = Templates(None)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        name, _, port = host.partition(":")
        # Check the host name against DNS rebinding. Allow any port, since `ssh -L` changes it.
        if name not in ("127.0.0.1", "localhost") or not (port or "80").isdecimal():
            return _denied(request, 403, "This server answers only as 127.0.0.1 or localhost.")
        reads = request.method in ("GET", "HEAD")
        if not reads and request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _denied(request, 403, "A write must come from this server's own pages.")
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        link = request.query_params.get("token")
        filters = [pair for pair in request.query_params.multi_items() if pair[0] != "token"]
        if reads and link and self._holds_the_token(link):
            request.scope["query_string"] = urlencode(filters).encode()
            request.state.browser_pass = self._pass
            return None
        if scheme.lower() == "bearer" and any(_same(bearer.strip(), s) for s in (self._token, self._pass)):
            return None
        if reads and request.scope["path"].startswith("/static/"):  # The entrance needs these.
            return None
        if reads and "text/html" in request.headers.get("accept", "") and not _is_to_the_api(request):
            entrance = self._templates.render("entrance.html", filters=filters, was_wrong=link is not None)
            return HTMLResponse(entrance, 401, {"WWW-Authenticate": "Bearer"})
        message = (
            "This needs the token. Open the link that `decided serve` printed, or send it as a Bearer token."
        )
        return _denied(request, 401, message)

    def _holds_the_token(self, given: str) -> bool:
        """Whether this is the token, or the whole printed link, which people paste in its place."""
        in_link = unquote(given.partition("?token=")[2]).strip()
        return _same(given, self._token) or _same(in_link, self._token)


def as_json(value: object, status: int = 200) -> Response:
    text = json.dumps(msgspec.to_builtins(value), sort_keys=True)
    return Response(f"{text}\n", status, media_type="application/json")


def status_of(error: DecisionError) -> int:
    return _STATUSES.get(error.code, 500)


def plain_failure(request: Request, error: DecisionError, status: int) -> Response:
    """Return an error as the command line's JSON under /api/, and as plain text elsewhere."""
    if _is_to_the_api(request):
        return as_json(error.as_json(), status)
    return PlainTextResponse(printable(error.message), status)


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _denied(request: Request, status: int, message: str) -> Response:
    response = plain_failure(request, DecisionError(ErrorCode.ACCESS_DENIED, message), status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _is_to_the_api(request: Request) -> bool:
    return str(request.scope["path"]).startswith("/api/")
