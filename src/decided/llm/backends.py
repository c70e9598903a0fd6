"""The back ends that can answer a request: an OpenAI-compatible URL, or a coding agent's program."""

import json
import os
from collections.abc import Callable, Mapping
from functools import partial

from decided.core import limits
from decided.core.model_call import AskAgent, Request, Result
from decided.core.untyped_json import as_count, as_map, as_maps, as_number, as_text, parse
from decided.llm.settings import ModelSettings
from decided.system import http, programs

Backend = Callable[[Request], Result]


def available(settings: ModelSettings, agents: Mapping[str, AskAgent]) -> dict[str, Backend]:
    """The back ends to try, in order. `agents` is keyed by the name of each agent's program."""
    if settings.backend == "url":
        return {"url": partial(_ask_url, settings)}
    return {
        name: partial(_ask_agent, ask, settings)
        for name, ask in agents.items()
        if settings.backend in (name, "auto") and programs.find(name)
    }


def _ask_agent(ask: AskAgent, settings: ModelSettings, request: Request) -> Result:
    return ask(request, settings.name)


def _ask_url(settings: ModelSettings, request: Request) -> Result:
    body = {
        "model": settings.name or "default",
        "messages": [
            {"role": "system", "content": request.instructions},
            {"role": "user", "content": request.text},
        ],
        "response_format": {
            "type": "json_schema",
            "json_schema": {"name": "reply", "strict": True, "schema": request.schema},
        },
    }
    headers = {"Content-Type": "application/json"}
    if key := os.environ.get("DECIDED_MODEL_API_KEY", "").strip():
        headers["Authorization"] = f"Bearer {key}"
    url = (settings.url or "").rstrip("/").removesuffix("/chat/completions") + "/chat/completions"
    try:
        response = http.request(url, headers, limits.MODEL_SECONDS, json.dumps(body).encode())
    except http.UnreachableError as error:
        return Result(error=f"the server could not be reached ({error})")
    if response.status >= 300:
        return Result(error=f"HTTP {response.status}: {response.body[:500].decode(errors='replace')}")
    reply = as_map(parse(response.body))
    usage, choice = as_map(reply.get("usage")), next(iter(as_maps(reply.get("choices"))), {})
    # Some servers ignore the schema, and their models put the JSON in a code fence.
    content = as_text(as_map(choice.get("message")).get("content")).strip().strip("`").removeprefix("json")
    value = parse(content)
    cut_off = value is None and choice.get("finish_reason") == "length"
    fault = "its reply was cut off; raise the server's context size or output limit" if cut_off else None
    return Result(
        value,
        fault,
        input_tokens=as_count(usage.get("prompt_tokens")),
        output_tokens=as_count(usage.get("completion_tokens")),
        cost_usd=as_number(usage.get("cost")),
    )
