"""Everything that differs from one coding agent to the next. A harness is the program round the model."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

from decided.core.model_call import AskAgent
from decided.core.untyped_json import Row
from decided.harnesses import hook_events
from decided.harnesses.hook_events import Answer, Edit, Event, usual_reply
from decided.harnesses.transcript_format import TranscriptFormat

HOOK_COMMAND = "decided hook; exit 0"
"""The command exits 0 even for a teammate who lacks `decided`, in a POSIX shell and in PowerShell."""
SERVER = {"command": "decided", "args": ["mcp"]}
SHARED_INSTRUCTIONS, SHARED_SKILLS = "AGENTS.md", ".agents/skills"

UsersText = Callable[[str], str | None]
"""Reads a file by its path, leaving out the block that we wrote. Returns None if there is no such file."""


def claude_style_entry(command: str, matcher: str | None, timeout: int) -> Row:
    """An entry of a hooks file in Claude Code's layout."""
    hooks = [{"type": "command", "command": command, "timeout": timeout}]
    return {"matcher": matcher, "hooks": hooks} if matcher else {"hooks": hooks}


class Hooks(NamedTuple):
    """How an agent calls `decided hook`. The defaults are Claude Code's."""

    file: str
    """The JSON file that lists its hooks, or else its plugin."""
    edit_tools: tuple[str, ...]
    edits: Callable[[Any], list[Edit]] = hook_events.edits
    question_tools: tuple[str, ...] = ()
    shell_tools: tuple[str, ...] = ()
    next_step: str | None = None
    """What the user must do before the agent runs new hooks."""
    plugin: str | None = None
    """The plugin's source file in `agents/texts`, for an agent that takes a plugin and no list of hooks."""
    version: int | None = None
    """What the file must state as its `version`."""
    entry: Callable[[str | None, int], Row] = lambda matcher, seconds: claude_style_entry(
        HOOK_COMMAND, matcher, seconds
    )
    """Our entry in the file, given the pattern for tools' names and the timeout in seconds."""
    earlier_commands: tuple[str, ...] = ()
    """What earlier releases wrote as an entry's only command, for `init` to replace."""
    shell_filter: str | None = None
    """A hook's `if` pattern, which keeps the hook from running before every shell command."""
    start_event: str = "SessionStart"
    tool_event: str = "PreToolUse"
    edit_event: str = "PreToolUse"
    """The event on which to give context for an edit. Some agents take it only after the tool has run."""
    capture_events: tuple[str, ...] = ()
    sent: Callable[[Event], bool] | None = None
    """Tests whether an event comes from this agent. Needed only if the agent has its own form of reply."""
    reply: Callable[[Event, Answer], Row] = usual_reply
    can_replace_commands: bool = False
    runs_others_hooks: bool = False
    """Whether it also runs Claude Code's hooks, and so may send each event twice."""


class McpSettings(NamedTuple):
    """A file in which an agent lists its MCP servers, under `key`."""

    file: str
    syntax: Literal["json", "toml"]
    key: str = "mcpServers"
    server: Row = SERVER


class Harness(NamedTuple):
    """One coding agent. Paths are relative to the repository's root. None means that it lacks the feature."""

    name: str
    """The agent's program. Users also write this after `init --agent`, and as the model's `backend`."""
    skills_folder: str
    instructions_file: str
    instructions_instead: Callable[[UsersText], str | None] = lambda users_text: None
    """Returns the instructions file that the agent reads in this repository, if not the usual one."""
    instructions_import: str | None = None
    """The line that makes `instructions_file` include the file from `instructions_instead`."""
    instructions_bytes: int | None = None
    """How many bytes of its instructions file the agent reads."""
    own_files: tuple[str, ...] = ()
    """The agent's own files and folders. If a repository has one, it is used with this agent."""
    hooks: Hooks | None = None
    mcp: tuple[McpSettings, ...] = ()
    transcripts: TranscriptFormat | None = None
    ask_model: AskAgent | None = None
