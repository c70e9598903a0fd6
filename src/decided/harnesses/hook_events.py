"""The events that agents send to a hook, the edits and questions in them, and the answers to them."""

import json
import os
import re
from codecs import BOM_UTF8
from typing import Any, NamedTuple

from decided.core.untyped_json import Row, as_map, as_maps, as_text, parse

EDIT_TOOLS = ("Edit", "Write", "MultiEdit", "NotebookEdit", "apply_patch")
"""The tools with which Claude Code and Codex edit files. Both are given this one list."""
CAPTURE_EVENTS = ("Stop", "PreCompact", "SessionEnd")
_PATH = ("file_path", "filePath", "notebook_path", "path")
_OLD = ("old_string", "oldString", "old_str")
_NEW = ("new_string", "newString", "new_str", "new_source")
_WHOLE = ("content", "contents", "file_text")
_MOST_FILES = 20


class Event(NamedTuple):
    """A hook event, with the fields that all agents send under various names. `payload` is all of it."""

    name: str
    folders: list[str]
    """Where the agent works: its shell's folder, or else each root of its workspace. There is always one."""
    session_id: str
    agent_id: str
    tool_name: str
    tool_input: Any
    payload: Row

    @classmethod
    def read(cls, data: bytes) -> "Event":
        payload = as_map(json.loads(data.lstrip(BOM_UTF8)))  # On Windows there can be two byte order marks.

        def first(*keys: str) -> Any:
            return next(filter(None, map(payload.get, keys)), None)

        given = first("tool_input", "toolArgs")
        return cls(
            name=as_text(first("hook_event_name", "hookEventName")) or _implied_name(payload),
            folders=_folders(payload),
            session_id=as_text(first("conversation_id", "session_id", "sessionId")),
            agent_id=as_text(first("agent_id")),
            tool_name=as_text(first("tool_name", "toolName")),
            tool_input=(parse(given.encode(errors="replace")) or given) if isinstance(given, str) else given,
            payload=payload,
        )

    def real_path(self, path: str) -> str:
        """The file that a tool's path leads to. A relative one starts at the first folder that has it."""
        places = [os.path.join(folder, _native(path)) for folder in self.folders]
        return os.path.realpath(next(filter(os.path.lexists, places), places[0]))

    def is_named(self, *names: str) -> bool:
        """Whether the event has one of these names. Case is ignored, since agents differ in it."""
        return self.name.lower() in map(str.lower, names)


class Answer(NamedTuple):
    """What the hook tells the agent. At most one field is set."""

    context: str = ""
    refusal: str = ""
    """Why the tool must not run."""
    command: str = ""
    """A shell command to run in place of the tool's."""


class Edit(NamedTuple):
    """What a tool is about to do to one file. `old` is None if `new` is the whole file.

    `new` is None if the file is deleted.
    """

    path: str
    old: str | None = None
    new: str | None = ""


def usual_reply(event: Event, answer: Answer) -> Row:
    """Format an answer in Claude Code's form, which other agents also read. It never grants a permission."""
    if answer.refusal:
        said: Row = {"permissionDecision": "deny", "permissionDecisionReason": answer.refusal}
    elif answer.command:
        said = {"updatedInput": event.tool_input | {"command": answer.command}}
    else:
        said = {"additionalContext": answer.context}
    return {"hookSpecificOutput": {"hookEventName": event.name, **said}}


def edits(tool_input: Any) -> list[Edit]:
    given = as_map(tool_input)
    found = [
        Edit(path, None, whole)
        if (whole := _text(each, _WHOLE)) or ("" in map(each.get, _WHOLE) and not _text(each, (*_OLD, *_NEW)))
        else Edit(path, _text(each, _OLD), _text(each, _NEW))
        for each in as_maps(given.get("edits") or given.get("replacements")) or [given]
        if (path := _text(each, _PATH) or _text(given, _PATH))
    ]
    return found or _in_patch("\n".join(map(as_text, given.values() or [tool_input])))


def questions(tool_input: Any) -> list[str]:
    given = as_map(tool_input)
    asked = (
        _text(each, ("question", "prompt", "message")) for each in as_maps(given.get("questions")) or [given]
    )
    return list(filter(None, asked))


def _folders(payload: Row) -> list[str]:
    if cwd := as_text(payload.get("cwd")):
        return [_native(cwd)]
    roots = (_native(as_text(root)) for root in payload.get("workspace_roots") or ())
    return list(filter(os.path.isdir, roots)) or [os.environ.get("CURSOR_PROJECT_DIR") or os.getcwd()]


def _native(path: str) -> str:
    """Return the path in native form. An editor on Windows may spell it as in a URL: `/c:/Users`."""
    return re.sub(r"^/(?=[A-Za-z]:)", "", path) if os.name == "nt" else path


def _implied_name(payload: Row) -> str:
    if "toolName" in payload:
        return "PostToolUse" if "toolResult" in payload else "PreToolUse"
    return "SessionStart" if "sessionId" in payload and "source" in payload else ""


def _in_patch(patch: str) -> list[Edit]:
    """Return the edits in an `apply_patch` text. A file that the patch moves counts under both names."""
    heading = r"(?m)^\*\*\* (Add File|Update File|Delete File|Move to): (.++)$"
    parts = re.split(heading, patch, maxsplit=_MOST_FILES + 1)[1 : 3 * _MOST_FILES + 1]
    found: list[Edit] = []
    for action, path, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        old, new = ("\n".join(re.findall(rf"(?m)^[{prefix}](.*)", body)) for prefix in "-+")
        if action == "Move to" and found:
            found[-1] = Edit(found[-1].path, None, None)
        is_whole = action in ("Add File", "Delete File") and not new
        found.append(Edit(path.strip(), None if is_whole else old, None if action == "Delete File" else new))
    return found


def _text(given: Row, keys: tuple[str, ...]) -> str:
    return next((value for value in map(given.get, keys) if value and isinstance(value, str)), "")
