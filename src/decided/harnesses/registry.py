"""The coding agents that we know. No code outside this package names one."""

from decided.core.model_call import AskAgent
from decided.harnesses.claude import CLAUDE
from decided.harnesses.codex import CODEX
from decided.harnesses.harness import Harness
from decided.harnesses.transcript_format import TranscriptFormat

HARNESSES: list[Harness] = [CLAUDE, CODEX]


def names() -> list[str]:
    return [harness.name for harness in HARNESSES]


def transcript_formats() -> dict[str, TranscriptFormat]:
    """By the name that is stored with a captured answer."""
    return {each.transcripts.name: each.transcripts for each in HARNESSES if each.transcripts}


def model_backends() -> dict[str, AskAgent]:
    """The agents whose model can be asked, by name, in the order to try them."""
    return {each.name: each.ask_model for each in HARNESSES if each.ask_model}
