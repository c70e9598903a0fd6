"""Everything that differs from one coding agent to the next. A harness is the program round the model."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from decided.core.model_call import AskAgent
from decided.harnesses.transcript_format import TranscriptFormat


class Edit(NamedTuple):
    """What a tool is about to do to one file. `old` is None if `new` is the whole file."""

    path: str
    old: str | None = None
    new: str = ""


class Hooks(NamedTuple):
    """How an agent calls `decided hook`."""

    file: str
    """The JSON file that lists its hooks."""
    edit_tools: tuple[str, ...]
    """The tools that edit files. An uninstall looks for exactly this list, so it must not change."""
    edits: Callable[[Any], list[Edit]]
    """Given a tool's input, what it is about to do."""
    next_step: str | None = None
    """What the user must do before the agent runs new hooks."""


class McpSettings(NamedTuple):
    """The file in which an agent lists its MCP servers."""

    file: str
    syntax: Literal["json", "toml"]


class Harness(NamedTuple):
    """One coding agent. Paths are relative to the repository's root. None means that it lacks the feature."""

    name: str
    """The agent's program. Users also write this after `init --agent`, and as the model's `backend`."""
    skills_folder: str
    instructions_file: str
    hooks: Hooks | None = None
    mcp: McpSettings | None = None
    transcripts: TranscriptFormat | None = None
    ask_model: AskAgent | None = None
