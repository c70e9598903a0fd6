"""One schema-constrained call: through `claude -p`, `codex exec` or an OpenAI-compatible URL."""

import json
import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from decided.capture.conversations import OWN_CALL
from decided.core import limits
from decided.harnesses.rows import Row, as_map, as_maps, as_text, parse
from decided.llm.settings import ModelSettings
from decided.system import http, programs


class Request(NamedTuple):
    instructions: str
    text: str
    schema: dict[str, Any]


class Result(NamedTuple):
    """A failed call may have cost something too."""

    value: Any = None
    error: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None


Backend = Callable[[ModelSettings, Request], Result]


def available(settings: ModelSettings) -> dict[str, Backend]:
    """The back ends to try, in order."""
    if settings.backend == "url":
        return {"url": _url}
    agents: dict[str, Backend] = {"claude": _claude, "codex": _codex}
    return {
        name: call
        for name, call in agents.items()
        if settings.backend in (name, "auto") and programs.find(name)
    }


def _claude(settings: ModelSettings, request: Request) -> Result:
    arguments = ["-p", "--output-format", "json", "--json-schema", json.dumps(request.schema)]
    # On Windows, npm starts it through a batch file, which ends an argument at a line end.
    arguments += ["--system-prompt", " ".join(request.instructions.split())]
    arguments += ["--tools", "", "--strict-mcp-config", "--safe-mode"]
    arguments += ["--no-session-persistence", *(["--model", settings.name] if settings.name else [])]
    with tempfile.TemporaryDirectory(prefix=OWN_CALL) as folder:
        output, trouble = _run("claude", arguments, request.text, folder)
    printed = parse(output)
    reply = as_maps(printed)[-1] if as_maps(printed) else as_map(printed)  # In verbose mode it prints a list.
    usage, value = as_map(reply.get("usage")), reply.get("structured_output")
    parts = [_count(usage, f"{kind}input_tokens") for kind in ("", "cache_creation_", "cache_read_")]
    error = (
        (as_text(reply.get("result")) or trouble or "it gave no reply")
        if reply.get("is_error") or value is None
        else None
    )
    cost = reply.get("total_cost_usd")
    sent = None if parts[0] is None else sum(filter(None, parts))
    return Result(
        value, error, sent, _count(usage, "output_tokens"), cost if isinstance(cost, int | float) else None
    )


def _codex(settings: ModelSettings, request: Request) -> Result:
    with tempfile.TemporaryDirectory(prefix=OWN_CALL) as folder:
        schema = Path(folder, "schema.json")
        schema.write_text(json.dumps(request.schema))
        arguments = ["exec", "--json", "--output-schema", str(schema), "--ephemeral", "--skip-git-repo-check"]
        arguments += ["--disable", "hooks", "--disable", "shell_tool", "-s", "read-only"]
        arguments += ["-c", 'web_search="disabled"', "-c", "agents.enabled=false"]
        arguments += ["--model", settings.name] if settings.name else []
        output, trouble = _run(
            "codex", [*arguments, "-"], f"{request.instructions}\n\n{request.text}", folder
        )
    events = [as_map(parse(line)) for line in output.splitlines()]
    items = [as_map(event.get("item")) for event in events if event.get("type") == "item.completed"]
    texts = [as_text(item.get("text")) for item in items if item.get("type") == "agent_message"]
    last = {as_text(event.get("type")): event for event in events}
    usage = as_map(last.get("turn.completed", {}).get("usage"))
    failure = as_text(as_map(last.get("turn.failed", {}).get("error")).get("message")) or trouble
    value = parse(texts[-1]) if texts else None
    return Result(
        value,
        failure if value is None else None,
        _count(usage, "input_tokens"),
        _count(usage, "output_tokens"),
    )


def _run(name: str, arguments: list[str], text: str, folder: str) -> tuple[bytes, str | None]:
    """What the program printed, and its complaint if it failed."""
    command = [programs.find(name) or os.devnull, *arguments]
    pipes: dict[str, Any] = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    try:
        child = subprocess.Popen(command, cwd=folder, start_new_session=True, **pipes)
    except OSError as error:
        return b"", f"it could not be started ({error.strerror})"
    with child:
        try:
            output, complaint = child.communicate(text.encode(), timeout=limits.MODEL_SECONDS)
        except subprocess.TimeoutExpired:
            return b"", f"it took over {limits.MODEL_SECONDS} s"
        finally:
            # Both programs start others, which must not outlive a call that is cut short.
            with suppress(OSError):
                if sys.platform == "win32":
                    child.kill()
                else:
                    os.killpg(child.pid, signal.SIGKILL)
    last_line = complaint.decode(errors="replace").strip().rpartition("\n")[2]
    return output, f"it exited {child.returncode}: {last_line}" if child.returncode else None


def _url(settings: ModelSettings, request: Request) -> Result:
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
    # Some servers pass over the schema, and their models put the JSON in a code fence.
    content = as_text(as_map(choice.get("message")).get("content")).strip().strip("`").removeprefix("json")
    value, cost = parse(content), usage.get("cost")
    tokens = _count(usage, "prompt_tokens"), _count(usage, "completion_tokens")
    cut_off = value is None and choice.get("finish_reason") == "length"
    fault = "its reply was cut off; raise the server's context size or output limit" if cut_off else None
    return Result(value, fault, *tokens, cost if isinstance(cost, int | float) else None)


def _count(usage: Row, key: str) -> int | None:
    value = usage.get(key)
    return value if isinstance(value, int) and 0 <= value < 2**53 else None
