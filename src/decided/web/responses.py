"""Replies and errors as HTTP responses."""

import json

import msgspec
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response

from decided.core.errors import DecisionError, ErrorCode
from decided.core.text import printable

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


def as_json(value: object, status: int = 200) -> Response:
    text = json.dumps(msgspec.to_builtins(value), sort_keys=True)
    return Response(f"{text}\n", status, media_type="application/json")


def status_of(error: DecisionError) -> int:
    return _STATUSES.get(error.code, 500)


def is_to_the_api(request: Request) -> bool:
    return str(request.scope["path"]).startswith("/api/")


def plain_failure(request: Request, error: DecisionError, status: int) -> Response:
    """The command line's JSON for a program, and its message for a person."""
    if is_to_the_api(request):
        return as_json(error.as_json(), status)
    return PlainTextResponse(printable(error.message), status)
