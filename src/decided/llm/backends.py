"""The back ends that can answer a request: an OpenAI-compatible URL, or a coding agent's program."""

from collections.abc import Callable, Mapping
from functools import partial

from decided.core.model_call import AskAgent, Request, Result
from decided.llm.settings import ModelSettings
from decided.support import programs

Backend = Callable[[Request], Result]


def available(settings: ModelSettings, agents: Mapping[str, AskAgent]) -> dict[str, Backend]:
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
