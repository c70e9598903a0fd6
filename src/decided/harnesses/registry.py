"""The coding agents that we know. No code outside this package names one."""

from decided.core.model_call import AskAgent
from decided.harnesses.claude import CLAUDE
from decided.harnesses.codex import CODEX
from decided.harnesses.copilot import COPILOT
from decided.harnesses.cursor import CURSOR
from decided.harnesses.gemini import GEMINI
from decided.harnesses.harness import Harness, Hooks
from decided.harnesses.hook_events import Event
from decided.harnesses.opencode import OPENCODE
from decided.harnesses.transcript_format import TranscriptFormat

HARNESSES: list[Harness] = [CLAUDE, CODEX, CURSOR, GEMINI, COPILOT, OPENCODE]
"""Every known agent, in the order in which they are tried as the sender of an event."""
MEANT_BY_ALL = [CLAUDE, CODEX]
"""The agents that `init --agent all` sets up. The others must be named, or found by `auto`."""


def names() -> list[str]:
    return [harness.name for harness in HARNESSES]


def all_hooks() -> list[Hooks]:
    return [harness.hooks for harness in HARNESSES if harness.hooks]


def hooks_of_sender(event: Event) -> Hooks:
    """Return the hooks of the agent that sent an event. Events name none, so the default is Claude Code."""
    return next((hooks for hooks in all_hooks() if hooks.sent and hooks.sent(event)), all_hooks()[0])


def transcript_formats() -> dict[str, TranscriptFormat]:
    """Return the transcript formats, by the name that is stored with a captured answer."""
    return {each.transcripts.name: each.transcripts for each in HARNESSES if each.transcripts}


def model_backends() -> dict[str, AskAgent]:
    """The agents whose model can be asked, by name, in the order to try them."""
    return {each.name: each.ask_model for each in HARNESSES if each.ask_model}
