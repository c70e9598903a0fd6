"""Who may make a request, and what every response tells the browser."""

import hmac
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from decided.core.errors import DecisionError, ErrorCode
from decided.web.rendering import POLICY
from decided.web.responses import plain_failure

_HEADERS = {
    "Content-Security-Policy": f"{POLICY}; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        self._app, self._token = app, token
        # A browser sends a cookie to every port of a host, so each server needs a name of its own.
        self._cookie = f"decided-{port}"
        self._pass = hmac.new(token.encode(), b"cookie", "sha256").hexdigest()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._stop(Request(scope)) or self._app)(scope, receive, send_with_headers)

    def _stop(self, request: Request) -> Response | None:
        host = request.headers.get("host", "").lower()
        name, _, port = host.partition(":")
        # The name is what DNS rebinding changes. The port may differ, as it does behind `ssh -L`.
        if name not in ("127.0.0.1", "localhost") or not (port or "80").isdecimal():
            return _denied(request, 403, "This server answers only as 127.0.0.1 or localhost.")
        reads = request.method in ("GET", "HEAD")
        if not reads and request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return _denied(request, 403, "A write must come from this server's own pages.")
        scheme, _, bearer = request.headers.get("authorization", "").partition(" ")
        link = request.query_params.get("token")
        if reads and link is not None and _same(link, self._token):
            return self._let_in(request)
        if scheme.lower() == "bearer" and _same(bearer.strip(), self._token):
            return None
        if link is None and _same(request.cookies.get(self._cookie, ""), self._pass):
            return None
        message = (
            "This needs the token. Open the link that `decided serve` printed, or send it as a Bearer token."
        )
        return _denied(request, 401, message)

    def _let_in(self, request: Request) -> Response:
        """Trade the token for a cookie, and take it out of the address bar."""
        rest = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        path = quote(request.scope["path"].lstrip("/"))
        response = RedirectResponse(f"/{path}?{rest}".removesuffix("?"), 303)
        response.set_cookie(self._cookie, self._pass, httponly=True, samesite="lax")
        return response


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _denied(request: Request, status: int, message: str) -> Response:
    response = plain_failure(request, DecisionError(ErrorCode.ACCESS_DENIED, message), status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
