"""Asking a server that speaks OpenAI's chat completions API."""

import json
import os
import re
import time
from typing import Any
from urllib.parse import urlsplit

from decided.core import limits
from decided.core.model_call import Request, Result
from decided.core.untyped_json import Row, as_count, as_map, as_maps, as_number, as_text, parse
from decided.llm.settings import ModelSettings
from decided.support import http

_ENDPOINT = "/chat/completions"
_MOST_SHORT_WAITS = 3
_SHORT_WAIT_SECONDS = 30
_FORMATS = ("json_schema", "json_object", None)
"""The ways to ask for JSON, strictest first. Whichever a server takes, the caller checks the reply."""
_ABOUT_THE_FORMAT = re.compile(rb"(?i)response.format|json.(?:schema|object|mode)|structured.output")


def ask(settings: ModelSettings, request: Request) -> Result:
    """Ask the server, in the strictest format that it takes."""
    try:
        for form in _FORMATS:
            response = _post_with_retries(settings, _body(settings, request, form))
            if response.status not in (400, 422) or not _ABOUT_THE_FORMAT.search(response.body):
                break
    except http.UnreachableError as error:
        return Result(error=f"the server could not be reached ({error})")
    if response.status >= 300:
        return Result(error=_status_error(response, settings), retry_after=_wait_asked_for(response))
    reply = as_map(parse(response.body))
    usage, choice = as_map(reply.get("usage")), next(iter(as_maps(reply.get("choices"))), {})
    value = _json_in(_parts(choice, "text"))
    return Result(
        value,
        _why_no_value(reply, choice) if value is None else None,
        input_tokens=as_count(usage.get("prompt_tokens")),
        output_tokens=as_count(usage.get("completion_tokens")),
        cost_usd=as_number(usage.get("cost")),
    )


def _body(settings: ModelSettings, request: Request, form: str | None) -> Row:
    body: Row = {"model": settings.name} if settings.name else {}
    instructions = request.instructions
    if form:
        body["response_format"] = {"type": form}
    if form == "json_schema":
        body["response_format"][form] = {"name": "reply", "strict": True, "schema": request.schema}
    else:
        instructions += f"\n\nReply with only a JSON object of this schema:\n{json.dumps(request.schema)}"
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": request.text}]
    return body | {"messages": messages}


def _post_with_retries(settings: ModelSettings, body: Row) -> http.Response:
    """Post the request. A short `Retry-After` is waited out here, and a long one is left to the caller."""
    response = _post(settings, body)
    for _ in range(_MOST_SHORT_WAITS):
        wait = _wait_asked_for(response)
        if wait is None or wait > _SHORT_WAIT_SECONDS:
            break
        time.sleep(wait)
        response = _post(settings, body)
    return response


def _post(settings: ModelSettings, body: Row) -> http.Response:
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("DECIDED_MODEL_API_KEY", "").strip():
        headers["Authorization"] = f"Bearer {key}"
    base = urlsplit(settings.url or "")
    url = base._replace(path=base.path.rstrip("/").removesuffix(_ENDPOINT) + _ENDPOINT).geturl()
    return http.request(url, headers, limits.MODEL_SECONDS, json.dumps(body).encode())


def _wait_asked_for(response: http.Response) -> int | None:
    return response.retry_after() if response.status == 429 or response.status >= 500 else None


def _status_error(response: http.Response, settings: ModelSettings) -> str:
    said = _error_in(as_map(parse(response.body))) or response.body[:500].decode(errors="replace")
    if not settings.name and response.status in (400, 404, 422):
        return f"HTTP {response.status} (if the server needs a model's name, set DECIDED_MODEL_NAME): {said}"
    return f"HTTP {response.status}: {said}"


def _error_in(reply: Row) -> str:
    return as_text(as_map(reply.get("error")).get("message")) or as_text(reply.get("error"))


def _parts(choice: Row, kind: str) -> str:
    """The message's `text` or `refusal`. Its content is either text or a list of typed parts."""
    message = as_map(choice.get("message"))
    pieces = [message.get("content" if kind == "text" else kind)]
    pieces += [part.get(kind) for part in as_maps(message.get("content")) if part.get("type") == kind]
    return "".join(piece for piece in pieces if isinstance(piece, str))


def _json_in(content: str) -> Any:
    """Parse a reply's JSON. Some servers leave the model's reasoning before it, or a code fence around it.

    The opening `<think>` may be part of the prompt, so only the closing tag is looked for.
    """
    for text in (content, content.partition("</think>")[2]):
        if (value := parse(text.strip().strip("`").removeprefix("json"))) is not None:
            return value
    return None


def _why_no_value(reply: Row, choice: Row) -> str | None:
    if refusal := _parts(choice, "refusal"):
        return f"the model refused: {refusal}"
    if choice.get("finish_reason") == "content_filter":
        return "the server's content filter withheld the reply"
    if choice.get("finish_reason") == "length":
        return "its reply was cut off; raise the server's context size or output limit"
    if error := _error_in(reply):
        return f"the server reported an error: {error}"
    if not choice:
        return "its reply is not a chat completion; check the URL, which usually ends in /v1"
    return None
