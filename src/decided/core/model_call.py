"""One call of a language model: what is sent, and what comes back."""

from collections.abc import Callable
from typing import Any, NamedTuple


class Request(NamedTuple):
    instructions: str
    text: str
    schema: dict[str, Any]
    """The JSON Schema that the reply must fit."""


class Result(NamedTuple):
    """The model's reply, or the reason that there is none. A failed call may have a cost too."""

    value: Any = None
    error: str | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost_usd: float | None = None
    retry_after: int | None = None
    """The seconds for which a busy server has asked not to be called."""


AskAgent = Callable[[Request, str | None], Result]
"""Sends a request to a coding agent's CLI. The second argument overrides its default model."""
