"""Who may make a request, and what every response tells the browser."""

import hmac
from base64 import b64encode
from hashlib import sha256
from urllib.parse import quote, unquote, urlencode

from markupsafe import Markup
from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from decided.core.errors import DecisionError, ErrorCode
from decided.web.rendering import POLICY, Templates
from decided.web.responses import is_to_the_api, plain_failure

_STYLE = (
    "html{color-scheme:light dark;font:16px/1.5 system-ui}body{max-width:34rem;margin:12vh auto;padding:1rem}"
    "input,button{box-sizing:border-box;width:100%;margin-top:.5rem;padding:.5rem;font:inherit}"
)
"""Of the page that asks for the token, which may not load a style sheet."""
_STYLE_HASH = b64encode(sha256(_STYLE.encode()).digest()).decode()
_SECONDS_TO_FIND_THE_LINK = 300
_HEADERS = {
    "Content-Security-Policy": POLICY.replace("style-src", f"style-src 'sha256-{_STYLE_HASH}'")
    + "; frame-ancestors 'none'",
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
        if reads and link and self._holds_the_token(link):
            return self._let_in(request)
        if scheme.lower() == "bearer" and _same(bearer.strip(), self._token):
            return None
        if link is None and _same(request.cookies.get(self._cookie, ""), self._pass):
            return None
        if reads and "text/html" in request.headers.get("accept", "") and not is_to_the_api(request):
            return self._ask_for_the_token(request, was_wrong=link is not None)
        message = (
            "This needs the token. Open the link that `decided serve` printed, or send it as a Bearer token."
        )
        return _denied(request, 401, message)

    def _holds_the_token(self, given: str) -> bool:
        """Whether this is the token, or the whole printed link, which people paste in its place."""
        in_link = unquote(given.partition("?token=")[2]).strip()
        return _same(given, self._token) or _same(in_link, self._token)

    def _ask_for_the_token(self, request: Request, *, was_wrong: bool) -> Response:
        """Where the link led is kept in the form, and in a cookie for whoever opens the printed link next."""
        values = {"filters": _filters(request), "was_wrong": was_wrong, "style": Markup(_STYLE)}
        response = HTMLResponse(
            Templates(None).render("token.html", **values), 401, {"WWW-Authenticate": "Bearer"}
        )
        wanted = quote(_address(request), safe="")
        response.set_cookie(f"{self._cookie}-wanted", wanted, _SECONDS_TO_FIND_THE_LINK, httponly=True)
        return response

    def _let_in(self, request: Request) -> Response:
        """Trade the token for a cookie, and take it out of the address bar."""
        wanted = unquote(request.cookies.get(f"{self._cookie}-wanted", ""))
        response = RedirectResponse(f"/{_address(request) or wanted.lstrip('/')}", 303)
        response.set_cookie(self._cookie, self._pass, httponly=True, samesite="lax")
        if wanted:
            response.delete_cookie(f"{self._cookie}-wanted")
        return response


def _filters(request: Request) -> list[tuple[str, str]]:
    return [pair for pair in request.query_params.multi_items() if pair[0] != "token"]


def _address(request: Request) -> str:
    """Its path and its query, with no token and no slash at the start."""
    return f"{quote(request.scope['path'].lstrip('/'))}?{urlencode(_filters(request))}".removesuffix("?")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def _denied(request: Request, status: int, message: str) -> Response:
    response = plain_failure(request, DecisionError(ErrorCode.ACCESS_DENIED, message), status)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response
