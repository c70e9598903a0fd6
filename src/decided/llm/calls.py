"""Asking a model: choosing the backend, waiting out its limits, and checking its reply."""

import time
import zlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Protocol

from decided.core.errors import DecisionError
from decided.core.model_call import AskAgent, Request, Result
from decided.core.text import one_line
from decided.core.times import shown, stamp_of
from decided.llm import settings
from decided.llm.settings import ModelSettings
from decided.support import programs
from decided.support.masking import mask
from decided.support.user_folders import cache_folder

Backend = Callable[[Request], Result]


class ModelError(Exception):
    """No back end gave a valid reply."""


class ModelBusyError(ModelError):
    """The server has asked us to wait. The request is not at fault, so this counts as no failure."""


class AttemptLog(Protocol):
    """Where each attempt to ask a back end is recorded."""

    def begin(self, backend: str, project: str | None, conversation_id: str | None) -> int:
        """Record an attempt that is about to be made, and return its number."""

    def finish(self, number: int, result: Result) -> None:
        """Record how the attempt ended."""


class Model:
    """The model that the user's settings name."""

    def __init__(self, agents: Mapping[str, AskAgent], attempts: AttemptLog) -> None:
        self._attempts = attempts
        try:
            self.settings, fault = settings.load(agents), None
        except DecisionError as error:  # Capturing people's answers needs no model, and must go on.
            self.settings, fault = settings.ModelSettings(backend="none"), error.message
        self._backends = _available_backends(self.settings, agents)
        if not (fault or self._backends):
            fault = f"no back end: install {' or '.join(agents)}, or set a URL in {settings.path()}"
        self._fault = fault
        self.calls = 0
        self.fingerprint = zlib.crc32(repr(self.settings).encode())
        """Stored with a skipped conversation or a cached reply, so that new settings cause a new attempt."""

    @property
    def why_unavailable(self) -> str | None:
        return self._fault or _current_wait(self.fingerprint)

    def too_long(self, request: Request) -> str | None:
        """Why the request is too long to send, or None if it fits."""
        tokens, most = estimated_tokens(request), self.settings.max_input_tokens
        return f"about {tokens:,} tokens, over the model's limit of {most:,}" if tokens > most else None

    def ask(self, request: Request, project: str | None = None, conversation_id: str | None = None) -> Any:
        """Return the first valid reply from the back ends. The one that gave it is tried first next time."""
        if wait := _current_wait(self.fingerprint):
            raise ModelBusyError(wait)
        errors = []
        for name, backend in list(self._backends.items()):
            self.calls += 1
            number = self._attempts.begin(name, project, conversation_id)
            result = backend(request)
            error = result.error or _reply_fault(result.value, request.schema)
            error = error and one_line(mask(error), 300)
            self._attempts.finish(number, result._replace(error=error))
            if not error:
                self._backends = {name: backend} | self._backends
                return result.value
            if result.retry_after is not None:
                raise ModelBusyError(f"{_begin_wait(self.fingerprint, result.retry_after)} ({error})")
            errors.append(f"{name}: {error}")
        raise ModelError("; ".join(errors))


def estimated_tokens(request: Request) -> int:
    """A token count that is too high for English and for code, and about right for Chinese."""
    return len(f"{request.instructions}{request.text}".encode()) // 3


def object_schema(**properties: Any) -> dict[str, Any]:
    """An object's schema as strict mode needs it, with every property required, and no other allowed."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def _reply_fault(value: object, schema: dict[str, Any]) -> str | None:
    from jsonschema import Draft202012Validator

    if value is None:
        return "its reply is not JSON; the model must support structured output"
    error = next(Draft202012Validator(schema).iter_errors(value), None)
    return error and f"its reply breaks the schema at {error.json_path} ({error.validator})"


def _available_backends(settings: ModelSettings, agents: Mapping[str, AskAgent]) -> dict[str, Backend]:
    """The back ends to try, in order. `agents` is keyed by the name of each agent's program."""
    if settings.backend == "url":
        from decided.llm import chat_server  # Its HTTP client would slow every capture's start.

        return {"url": partial(chat_server.ask, settings)}
    return {
        name: partial(_ask_agent, ask, settings)
        for name, ask in agents.items()
        if settings.backend in (name, "auto") and programs.find(name)
    }


def _ask_agent(ask: AskAgent, settings: ModelSettings, request: Request) -> Result:
    return ask(request, settings.name)


def _begin_wait(fingerprint: int, seconds: int) -> str:
    """Start a wait for the model with these settings, and return its description."""
    until = int(time.time()) + seconds
    with suppress(OSError):  # If the wait is forgotten, the server will ask for it again.
        _wait_file(fingerprint).parent.mkdir(parents=True, exist_ok=True)
        _wait_file(fingerprint).write_text(str(until))
    return _wait_message(until)


def _current_wait(fingerprint: int) -> str | None:
    """The description of a wait that has not ended, if there is one."""
    try:
        until = int(_wait_file(fingerprint).read_bytes())
    except (OSError, ValueError):
        return None
    return _wait_message(until) if until > time.time() else None


def _wait_message(until: int) -> str:
    return f"the model's server asked us to wait until {shown(stamp_of(until))}"


def _wait_file(fingerprint: int) -> Path:
    return cache_folder() / "model-waits" / str(fingerprint)
